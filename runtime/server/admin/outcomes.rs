//! The calls whose outcome is unknown, and their settlement.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::handle::Admin;
use crate::calls::{Root, Schema, outcome};
use crate::contract::Contract;
use crate::contract::problem::Kind;
use crate::json::is_storable;
use crate::runs::{Ending, correct};
use crate::store::{Role, Run, Turn, Tx};
use crate::{Problem, Recovery, plans};

const LONGEST_REASON: usize = 1000;

/// A call that may or may not have had its effect.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct UnknownOutcome {
    /// The `stable_key()` that its handler had. For a task it is the task's id.
    pub id: String,
    pub operation: String,
    pub tenant: Option<String>,
    pub caller: String,
    /// The idempotency key that its caller sent.
    pub key: Option<String>,
    pub request_id: String,
    pub price: u64,
    pub receipt_id: Option<String>,
    pub ended_at: chrono::DateTime<chrono::Utc>,
}

impl Admin {
    /// Up to `limit` of them, of all tenants, from the one `after` that id on.
    pub async fn unknown_outcomes(
        &self,
        after: Option<&str>,
        limit: u32,
    ) -> Result<Vec<UnknownOutcome>, Problem> {
        let runs = self
            .store
            .unknown_runs(after.unwrap_or_default(), limit.into())
            .await?;
        let shown = runs.into_iter().map(|run| UnknownOutcome {
            operation: self.contract.current_id(&run.operation).to_owned(),
            receipt_id: run
                .ending()
                .and_then(|(_, receipt)| receipt.map(str::to_owned)),
            ended_at: run.ended_at().unwrap_or(run.created_at).utc(),
            // That of a job or a node is the runtime's own.
            key: run.key.filter(|it| !it.contains(char::is_control)),
            id: run.id,
            tenant: run.owner.tenant,
            caller: run.owner.name,
            request_id: run.request_id,
            price: run.price,
        });
        Ok(shown.collect())
    }

    /// Says what came of such a call, and gives the signed receipt that corrects the first, if the
    /// operation leaves receipts. `Never` refunds its price and frees its key, so be sure that its
    /// handler can no longer have an effect.
    pub async fn settle(
        &self,
        id: &str,
        verdict: Recovery<Value>,
        reason: Option<&str>,
    ) -> Result<Option<Value>, Problem> {
        if reason.is_some_and(|it| it.chars().count() > LONGEST_REASON) {
            return Err(Kind::InvalidInput
                .because(format!("a reason has at most {LONGEST_REASON} characters")));
        }
        let seen = unknown(self.store.run(id).await?)?;
        let (ending, contract) = (self.ending(&seen, verdict)?, Arc::clone(&self.contract));
        let reason = reason.map(str::to_owned);
        self.store
            .write(Turn::of(&seen.owner), async move |tx| {
                let run = unknown(tx.run(&seen.id).await?.filter(|it| it.owner == seen.owner))?;
                settle(&contract, tx, run, ending.clone(), reason.as_deref()).await
            })
            .await
    }

    fn ending(&self, run: &Run, verdict: Recovery<Value>) -> Result<Ending, Problem> {
        let refusal = |why: &str| Kind::InvalidInput.because(why);
        let position = self.contract.position(&run.operation);
        let op = position.map(|it| &self.contract.operations[it]);
        let is_secret = op.is_some_and(|it| it.policy.secret);
        match verdict {
            Recovery::Never => Ok(Ending::never(run)),
            Recovery::Unknown => Err(refusal("the outcome is unknown already")),
            Recovery::Happened(_) | Recovery::SecretLost if is_secret => {
                Ok(Ending::Secret(Value::Null))
            }
            Recovery::SecretLost => Err(refusal("the operation's output is no secret; give it")),
            Recovery::Happened(output) if !is_storable(&output, 1) => {
                Err(refusal("the output nests too deep to be stored"))
            }
            Recovery::Happened(output) => {
                let Some((position, op)) = position.zip(op) else {
                    return Ok(Ending::Succeeded(output));
                };
                let schema = op
                    .output_schema
                    .as_ref()
                    .map(|_| Schema::new(&self.contract, Root::Output(position)));
                outcome::fitting(op, schema.as_ref(), output)
                    .map(Ending::Succeeded)
                    .map_err(|why| {
                        refusal(&format!(
                            "give the output that a repeat of `{}` is to get, with --output: {why}",
                            op.id
                        ))
                    })
            }
        }
    }
}

fn unknown(run: Option<Run>) -> Result<Run, Problem> {
    match run {
        Some(Run {
            role: Role::Plan(_),
            ..
        }) => Err(Problem::conflict(
            "that task applies a plan; settle its nodes",
        )),
        Some(run) if run.has_ended() && run.is_uncertain() => Ok(run),
        Some(_) => Err(Problem::conflict("the outcome of that call is not unknown")),
        None => Err(Problem::not_found(
            "no call has this id, or it is settled already; see `outcomes list`",
        )),
    }
}

async fn settle(
    contract: &Contract,
    tx: &mut Tx,
    run: Run,
    ending: Ending,
    reason: Option<&str>,
) -> Result<Option<Value>, Problem> {
    let plan = run.plan_id().map(str::to_owned);
    // Or the plan would start nodes whose inputs it has deleted.
    if let Some(plan) = &plan
        && tx
            .task_of_plan(plan)
            .await?
            .is_some_and(|it| !it.has_ended())
    {
        return Err(Problem::conflict(
            "that call's plan is still running; settle it when the plan has ended",
        ));
    }
    let receipt = correct(contract, tx, run, ending, reason).await?;
    if let Some(plan) = &plan
        && let Some((task, ending)) = plans::corrected_ending(tx, plan).await?
    {
        correct(contract, tx, task, ending, reason).await?;
    }
    Ok(receipt)
}
