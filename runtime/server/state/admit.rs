//! Replays a call whose key is known, and begins the run of any other.

use std::sync::Arc;

use serde_json::{Value, json};

use super::attempt::Live;
use super::code_mode::Count;
use super::gate::Gate;
use super::{plans, view};
use crate::contract::{Approval, Timing};
use crate::problem::Kind;
use crate::server::call::Answer;
use crate::server::engine::{Endpoint, Engine};
use crate::server::table::Bound;
use crate::store::{ApprovalStatus, Owner, Recorded, Run, Time, Tx, hash, new_id};
use crate::validator::Budget;
use crate::wire::literal::Literals;
use crate::{Caller, Decision, Problem, TaskStatus};

/// A call that keeps state, as far as it is known before validation.
pub(crate) struct Claim {
    endpoint: Arc<Endpoint>,
    caller: Caller,
    owner: Owner,
    key: Option<String>,
    request_id: String,
    sent_hash: String,
    filled_hash: String,
    /// What `sent_hash` is for a run whose long numbers were hashed as floats.
    float_hash: Option<String>,
    /// Whether it has a number that was rounded, so that the other hashes are of another input.
    is_rounded: bool,
}

impl Claim {
    /// `None` for an operation that keeps no state.
    pub fn of(
        endpoint: &Arc<Endpoint>,
        caller: &Caller,
        key: Option<String>,
        sent: &Value,
        request_id: &str,
    ) -> Option<Self> {
        endpoint.descriptor.keeps_state().then(|| Self {
            endpoint: Arc::clone(endpoint),
            caller: caller.clone(),
            owner: Owner::of(caller),
            key,
            request_id: request_id.to_owned(),
            sent_hash: hash(sent),
            filled_hash: endpoint.input.filled_hash(sent),
            float_hash: None,
            is_rounded: false,
        })
    }

    pub fn or_with_floats(mut self, sent: &mut Value, literals: &Literals) -> Self {
        self.float_hash = literals.as_floats(sent, hash);
        self.is_rounded = literals.has_rounded();
        self
    }

    /// Either spelling counts, so that a retry still matches after the defaults have changed.
    fn repeats(&self, run: &Run) -> bool {
        let known = |hash: &String| *hash == run.sent_hash || *hash == run.filled_hash;
        let as_written = !self.is_rounded && (known(&self.sent_hash) || known(&self.filled_hash));
        let as_floats = !run.exact && self.float_hash.iter().any(known);
        run.operation == self.endpoint.descriptor.id && (as_written || as_floats)
    }

    fn run(&self, shown: &Value, now: Time) -> Run {
        let operation = self.endpoint.descriptor;
        let durable = operation.task == Timing::Durable;
        let accountable = self.key.is_some()
            || operation.approval == Approval::PolicyMayRequire
            || operation.cost.is_some();
        Run {
            id: new_id(if durable { "task" } else { "call" }),
            operation: operation.id.clone(),
            owner: self.owner.clone(),
            kind: self.caller.kind(),
            credential: self.caller.credential_id().to_owned(),
            key: self.key.clone(),
            request_id: self.request_id.clone(),
            sent_hash: self.sent_hash.clone(),
            filled_hash: self.filled_hash.clone(),
            shown_hash: hash(shown),
            exact: true,
            durable,
            mutation: operation.mutates(),
            receipted: operation.mutates() && accountable,
            plan_id: None,
            node_id: None,
            created_at: now,
            status: TaskStatus::Queued,
            attempt: 0,
            uncertain: false,
            cancel_requested: false,
            due_at: Some(now),
            price: 0,
            held: 0,
            approval_id: None,
            approver: None,
            answer: None,
            receipt_id: None,
            ended_at: None,
        }
    }
}

/// What a call of this run is answered with now.
pub(super) fn answer_of(run: Run, replayed: bool) -> Answer {
    let result = match run.answer {
        _ if run.durable => Ok(view(&run)),
        Some(Recorded::Output(output)) => Ok(output),
        Some(Recorded::Problem(problem)) => Err(problem),
        None => return Err(Kind::InProgress.into()).into(),
    };
    Answer {
        result,
        receipt: run.receipt_id,
        replayed,
    }
}

impl Engine {
    /// The answer that the key already has, if it is known.
    pub(crate) async fn replay(&self, claim: &Claim) -> Result<Option<Answer>, Problem> {
        let (store, Some(key)) = (self.store()?, &claim.key) else {
            return Ok(None);
        };
        let mut known = store.run_with_key(&claim.owner, key).await?;
        if let Some(run) = known.as_ref().filter(|it| self.has_lapsed(it, store.now())) {
            self.end_if_lapsed(&run.id).await?;
            known = store.run_with_key(&claim.owner, key).await?;
        }
        known.map(|run| repeat(claim, run)).transpose()
    }

    /// Claims the key, uses the approval and reserves the price, all or none. Then it runs an
    /// immediate call, and leaves a durable one to the worker.
    pub(crate) async fn admit(
        self: &Arc<Self>,
        claim: Claim,
        decision: Decision,
        input: &Value,
        bound: Bound,
    ) -> Result<Answer, Problem> {
        let shown = claim
            .endpoint
            .input
            .masked(input, true, &Budget::default())?;
        let plan = match claim.endpoint.descriptor.id == plans::APPLY {
            true => Some(self.plan_to_apply(&claim.caller, input).await?),
            false => None,
        };
        let mut tx = self.store()?.write_for(&claim.owner).await?;
        if let Some(key) = &claim.key
            && let Some(run) = tx.run_with_key(&claim.owner, key).await?
        {
            return repeat(&claim, run);
        }
        let mut run = claim.run(&shown, tx.now);
        if decision.needs_approval
            && let Some(twin) = waiting_twin(&mut tx, &run).await?
        {
            return Ok(answer_of(twin, true));
        }
        let count = Count::of(claim.endpoint.descriptor, &claim.caller);
        if let Some(count) = &count {
            count.take(&mut tx).await?;
        }
        let refusal = match self
            .gate(&mut tx, &mut run, decision, (input, &shown))
            .await?
        {
            Gate::Refused(problem) => Some(problem),
            Gate::Waiting if !run.durable => {
                let problem = Kind::ApprovalRequired
                    .because("Nothing was done. Repeat the call once a person has approved it.");
                Some(problem.with_data(json!({"approvalId": run.approval_id})))
            }
            Gate::Waiting | Gate::Open => None,
        };
        if let Some(problem) = refusal {
            if let Some(count) = &count {
                count.give_back(&mut tx).await?;
            }
            // What became of the approval is kept. The run, and so the key, is not.
            tx.commit().await?;
            return Err(problem);
        }
        if run.durable {
            if let Some(plan) = &plan {
                self.begin_plan(&mut tx, plan, &mut run).await?;
            } else {
                tx.save(&run).await?;
                tx.keep_input(&run.id, input, shown != *input).await?;
            }
            tx.commit_step("task").await?;
            self.state.wake.notify_one();
            return Ok(answer_of(run, false));
        }
        let live = Live::enter(self, &run.id).ok_or(Kind::Internal)?;
        self.begin_attempt(tx, &mut run).await?;
        Ok(live.run(&claim.endpoint, claim.caller, run, bound).await)
    }
}

fn repeat(claim: &Claim, run: Run) -> Result<Answer, Problem> {
    if run.owner != claim.owner {
        // It is from before the name had a tenant, so it may be this caller's or a namesake's.
        let kind = if run.mutation {
            Kind::OutcomeUnknown
        } else {
            Kind::Conflict
        };
        return Err(kind.because(
            "A caller of this name used the key before it had a tenant. The call is not run again, \
             and its answer is not shown until the operator assigns it to a tenant.",
        ));
    }
    if !claim.repeats(&run) {
        return Err(Kind::IdempotencyKeyReused.into());
    }
    Ok(answer_of(run, true))
}

/// The task of the same call that already waits for a person. Only a call with no key finds one.
async fn waiting_twin(tx: &mut Tx<'_>, run: &Run) -> Result<Option<Run>, Problem> {
    if !run.durable {
        return Ok(None);
    }
    let approvals = tx.approvals_of(run).await?.into_iter();
    let mut pending =
        approvals.filter(|it| it.status == ApprovalStatus::Pending && it.expires_at > tx.now);
    match pending.find_map(|approval| approval.task_id) {
        Some(id) => Ok(tx.run(&id).await?),
        None => Ok(None),
    }
}
