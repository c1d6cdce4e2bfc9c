//! What the delivery of a task has more to do when the task is a plan's node.

use serde_json::{Value, json};

use super::{bind, no_plan};
use crate::contract::Timing;
use crate::server::engine::{Endpoint, Engine};
use crate::server::schema::too_deep;
use crate::store::{Node, Plan, Recorded, Run, Stored, Tx, hash};
use crate::{Decision, Problem};

/// The most that a task may cost. Only a node has such a bound.
pub(crate) struct Ceiling(Option<u64>);

impl Ceiling {
    pub fn admit(&self, decision: Decision) -> Result<Decision, Problem> {
        match decision.price.zip(self.0) {
            Some((price, most)) if price > most => {
                let detail = format!("The price is {price} now, and the plan allows {most}.");
                Err(Problem::conflict(detail).with_data(json!({"price": price, "maxPrice": most})))
            }
            _ => Ok(decision),
        }
    }
}

impl Engine {
    /// Binds a node's input, and validates it before the first attempt.
    pub(crate) async fn complete_node(
        &self,
        endpoint: &Endpoint,
        task: &Run,
        input: &mut Value,
    ) -> Result<Ceiling, Problem> {
        let (Some(plan_id), Some(node_id)) = (&task.plan_id, &task.node_id) else {
            return Ok(Ceiling(None));
        };
        let plan = self.store()?.plan(plan_id).await?.ok_or_else(no_plan)?;
        let node = plan.nodes.iter().find(|it| it.id == *node_id);
        let node = node.ok_or_else(no_plan)?;
        let first = task.attempt == 0;
        if first {
            self.may_take(endpoint, node).await?;
        }
        self.bind_outputs(&plan, node, endpoint, input).await?;
        let members = input
            .as_object_mut()
            .map(std::mem::take)
            .unwrap_or_default();
        if let Some(fault) = too_deep(&members, self.limits.max_depth) {
            return Err(Problem::faults(vec![fault]));
        }
        let faults;
        (*input, faults) = endpoint.as_sent(members);
        if first {
            drop(endpoint.accept(input, faults)?);
        }
        Ok(Ceiling(Some(node.max_price.unwrap_or(node.price))))
    }

    /// A worker with another descriptor leaves the node to one with the plan's, while one lives.
    async fn may_take(&self, endpoint: &Endpoint, node: &Node) -> Result<(), Problem> {
        if self.descriptors()?.get(&node.operation) == Some(&node.descriptor) {
            return Ok(());
        }
        let workers = self.store()?.live_workers().await?;
        if (workers.iter()).any(|it| it.get(&node.operation) == Some(&node.descriptor)) {
            return Err(Problem::unavailable("The node is left to another worker."));
        }
        match endpoint.descriptor.workflow {
            true => Ok(()),
            false => Err(Problem::forbidden(
                "The operation may no longer be in a plan.",
            )),
        }
    }

    /// A value that an output lacks is absent from the input too.
    async fn bind_outputs(
        &self,
        plan: &Plan,
        node: &Node,
        endpoint: &Endpoint,
        input: &mut Value,
    ) -> Result<(), Problem> {
        for (to, source) in bind::in_order(node) {
            let giver = self.store()?.run(&plan.task_of(&source.from)).await?;
            if let Some(Recorded::Output(mut output)) = giver.and_then(|it| it.answer)
                && let Some(value) = output.pointer_mut(&source.pointer)
                && let Some(path) = bind::path(to)
            {
                bind::place(&endpoint.input, input, &path, value.take())
                    .map_err(|why| Problem::invalid_input(to, why))?;
            }
        }
        Ok(())
    }

    /// Whether the task is a node that, like a direct call of its operation, must not run twice.
    pub(crate) fn runs_once(&self, task: &Run) -> bool {
        let record = self.contract.operation(&task.operation);
        task.node_id.is_some()
            && task.mutation
            && record.is_none_or(|it| it.task != Timing::Durable)
    }
}

impl Endpoint {
    /// Gives a node's run what its approval and its receipt say of the call.
    pub(crate) async fn describe_node(
        &self,
        tx: &mut Tx<'_>,
        run: &mut Run,
        input: &Value,
        shown: &Value,
    ) -> Stored<()> {
        if run.node_id.is_none() {
            return Ok(());
        }
        (run.filled_hash, run.shown_hash) = (hash(input), hash(shown));
        run.sent_hash.clone_from(&run.filled_hash);
        run.mutation = self.descriptor.mutates();
        run.receipted = run.mutation;
        tx.describe_node(run).await
    }
}
