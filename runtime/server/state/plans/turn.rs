//! What the delivery of a task has more to do when the task is a plan's node.

use serde_json::{Value, json};

use super::{bind, no_plan};
use crate::contract::Timing;
use crate::server::engine::{Endpoint, Engine};
use crate::server::schema::too_deep;
use crate::server::table::Bound;
use crate::store::{Node, Plan, Recorded, Run, Stored, Tx, hash};
use crate::{Caller, Decision, Problem};

impl Engine {
    /// Before a node's first attempt: binds its input, and examines it like that of any call.
    pub(crate) async fn examine_node(
        &self,
        endpoint: &Endpoint,
        task: &Run,
        caller: &Caller,
        input: &mut Value,
    ) -> Result<(Bound, Decision), Problem> {
        let plan_id = task.plan_id.as_deref().unwrap_or_default();
        let plan = self.store()?.plan(plan_id).await?.ok_or_else(no_plan)?;
        let node = plan
            .nodes
            .iter()
            .find(|it| task.node_id.as_ref() == Some(&it.id));
        let node = node.ok_or_else(no_plan)?;
        self.may_take(endpoint, node).await?;
        self.bind_outputs(&plan, node, endpoint, input).await?;
        let members = input.as_object_mut().map(std::mem::take);
        let members = members.unwrap_or_default();
        if let Some(fault) = too_deep(&members, self.limits.max_depth) {
            return Err(Problem::faults(vec![fault]));
        }
        let faults;
        (*input, faults) = endpoint.as_sent(members);
        let (bound, decision) = self.examine(endpoint, caller, input, faults).await?;
        let most = node.max_price.unwrap_or(node.price);
        if let Some(price) = decision.price.filter(|price| *price > most) {
            let detail = format!("The price is {price} now, and the plan allows {most}.");
            let data = json!({"price": price, "maxPrice": most});
            return Err(Problem::conflict(detail).with_data(data));
        }
        Ok((bound, decision))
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
            let Some(Recorded::Output(mut output)) = giver.and_then(|it| it.answer) else {
                let detail = format!("The output of node `{}` can't be read.", source.from);
                return Err(Problem::conflict(detail));
            };
            if let Some(value) = output.pointer_mut(&source.pointer)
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
