//! Ends a run: its answer, its charge and its receipt, in one transaction.

use serde_json::{Map, Value, json};

use super::gate::unapproved;
use crate::problem::Kind;
use crate::server::call::Answer;
use crate::server::engine::Engine;
use crate::server::{context, outcome};
use crate::store::{ApprovalStatus, Recorded, Run, Time, Tx, hash, is_storable};
use crate::{Problem, TaskStatus};

pub(super) enum Ending {
    Succeeded(Value),
    /// Succeeded, with an output that is never stored or hashed.
    Secret(Value),
    /// The handler's error.
    Failed(Problem),
    /// Refused with no effect. After an attempt that may have had one, it is `Unknown`.
    NotRun(Problem),
    Unknown,
    /// Unknown, with a problem that says more than that.
    Unsettled(Problem),
}

impl Ending {
    pub fn cancelled() -> Self {
        Self::NotRun(context::cancelled())
    }

    /// An answer that could not be read back is not stored, and so not given either.
    fn storable(self, run: &Run) -> Self {
        let fits = match &self {
            Self::Succeeded(output) => is_storable(output, 1),
            Self::Failed(problem) | Self::NotRun(problem) | Self::Unsettled(problem) => {
                problem.data().is_none_or(|data| is_storable(data, 2))
            }
            Self::Secret(_) | Self::Unknown => true,
        };
        if fits {
            return self;
        }
        tracing::error!(
            operation = run.operation,
            id = run.id,
            "the answer nests too deep to store"
        );
        let mut problem = outcome::unknown(run.mutation);
        problem.0.detail = Some("The handler's answer nests too deep to be stored.".into());
        Self::Unsettled(problem)
    }
}

impl Engine {
    /// Returns what the call is answered with. `notes` are the handler's part of the receipt.
    pub(super) async fn end(
        &self,
        tx: &mut Tx<'_>,
        run: &mut Run,
        ending: Ending,
        notes: &Map<String, Value>,
    ) -> Result<Answer, Problem> {
        let secret = matches!(ending, Ending::Secret(_));
        // The receipt's word for it, where the handler had its say or may have had an effect.
        let (result, outcome) = match ending.storable(run) {
            Ending::Succeeded(output) | Ending::Secret(output) => (Ok(output), Some("succeeded")),
            Ending::Failed(problem) => (Err(problem), Some("failed")),
            Ending::NotRun(problem) if !run.uncertain => (Err(problem), None),
            Ending::NotRun(_) | Ending::Unknown => {
                (Err(outcome::unknown(run.mutation)), Some(UNKNOWN))
            }
            Ending::Unsettled(problem) => (Err(problem), Some(UNKNOWN)),
        };
        let unknown = outcome == Some(UNKNOWN);
        run.uncertain = unknown && run.mutation;
        run.status = match result {
            Ok(_) => TaskStatus::Succeeded,
            Err(_) if run.cancel_requested && !unknown => TaskStatus::Cancelled,
            Err(_) => TaskStatus::Failed,
        };
        let charged = if result.is_ok() || run.uncertain {
            run.held
        } else {
            0
        };
        if charged > 0 {
            tx.charge(&run.owner, charged).await?;
        }
        if let Some(outcome) = outcome.filter(|_| run.receipted) {
            let answer_hash = (!secret).then(|| match &result {
                Ok(output) => hash(output),
                Err(problem) => hash(&json!(problem)),
            });
            let mut members = self.receipt(run, outcome, answer_hash, charged);
            members.extend(notes.clone());
            run.receipt_id = Some(tx.issue(&run.owner, members).await?);
        }
        run.answer = Some(match &result {
            Ok(_) if secret => Recorded::Problem(already_delivered(run)),
            Ok(output) => Recorded::Output(output.clone()),
            Err(problem) => Recorded::Problem(problem.clone()),
        });
        (run.held, run.due_at, run.ended_at) = (0, None, Some(tx.now));

        if run.durable {
            tx.save(run).await?;
            tx.erase_input(&run.id).await?;
            for unused in [ApprovalStatus::Pending, ApprovalStatus::Approved] {
                if let Some(id) = &run.approval_id {
                    tx.mark(id, unused, ApprovalStatus::Closed).await?;
                }
            }
            if let (Some(plan_id), Some(_)) = (&run.plan_id, &run.node_id) {
                self.advance(tx, plan_id).await?;
            }
        } else if run.key.is_none() || (unknown && !run.mutation) {
            // Nothing will ask for it again, or it is a read that may simply be repeated.
            tx.forget(run).await?;
        } else {
            tx.save(run).await?;
        }
        Ok(Answer {
            result,
            receipt: run.receipt_id.clone(),
            replayed: false,
        })
    }

    /// Ends a run on which no handler is reporting, and commits.
    pub(super) async fn end_now(
        &self,
        mut tx: Tx<'_>,
        run: &mut Run,
        ending: Ending,
    ) -> Result<(), Problem> {
        let answer = self.end(&mut tx, run, ending, &Map::new()).await?;
        tx.commit_step("ending").await?;
        let code = answer.result.as_ref().err().map(Problem::code);
        let (operation, request) = (&run.operation, &run.request_id);
        tracing::info!(operation, id = run.id, request, code, "ended");
        Ok(())
    }

    /// Whether the process of an immediate run is gone, or a task's approval has expired.
    pub(super) fn has_lapsed(&self, run: &Run, now: Time) -> bool {
        run.due_at.is_some_and(|due| due <= now)
            && (!run.durable || run.status == TaskStatus::AwaitingApproval)
            && !self.live().contains_key(&run.id)
    }

    pub(super) async fn end_if_lapsed(&self, id: &str) -> Result<(), Problem> {
        let store = self.store()?;
        let Some(seen) = store.run(id).await? else {
            return Ok(());
        };
        let mut tx = store.write_for(&seen.owner).await?;
        let run = tx.run(id).await?;
        let Some(mut run) = run.filter(|run| self.has_lapsed(run, tx.now)) else {
            return Ok(());
        };
        let ending = if run.durable {
            Ending::NotRun(unapproved(
                Kind::ApprovalExpired,
                run.approval_id.as_deref(),
            ))
        } else {
            Ending::Unknown
        };
        self.end_now(tx, &mut run, ending).await
    }

    fn receipt(
        &self,
        run: &Run,
        outcome: &str,
        answer_hash: Option<String>,
        price: u64,
    ) -> Map<String, Value> {
        let members = [
            ("service", json!(self.contract.service.name)),
            ("operation", json!(run.operation)),
            ("tenant", json!(run.owner.tenant)),
            ("caller", json!(run.owner.name)),
            ("callerKind", json!(run.kind)),
            ("requestId", json!(run.request_id)),
            ("taskId", json!(run.durable.then_some(&run.id))),
            ("planId", json!(run.plan_id)),
            ("nodeId", json!(run.node_id)),
            ("outcome", json!(outcome)),
            ("inputHash", json!(run.shown_hash)),
            ("answerHash", json!(answer_hash)),
            ("price", json!(price)),
            ("approver", json!(run.approver)),
            ("log", json!([])),
        ];
        let present = members.into_iter().filter(|(_, value)| !value.is_null());
        present.map(|(name, value)| (name.into(), value)).collect()
    }
}

const UNKNOWN: &str = "unknown";

fn already_delivered(run: &Run) -> Problem {
    let mut problem = Problem::from(Kind::AlreadyDelivered);
    problem.0.data = (run.receipt_id.as_ref()).map(|id| json!({"receiptId": id}));
    problem
}
