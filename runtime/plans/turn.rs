//! What the delivery of a task has more to do when the task is a plan's node.

use serde_json::{Value, json};

use super::ids::no_plan;
use super::{Presence, bind};
use crate::calls::{Bound, Endpoint, too_deep};
use crate::runs::Runs;
use crate::store::{Node, Plan, Recorded, Run};
use crate::{Caller, Decision, Problem};

pub(super) async fn examine_node(
    runs: &Runs,
    presence: &Presence,
    (endpoint, caller): (&Endpoint, &Caller),
    task: &Run,
    input: &mut Value,
) -> Result<(Bound, Decision), Problem> {
    let plan_id = task.plan_id().unwrap_or_default();
    let plan = runs.store.plan(plan_id).await?.ok_or_else(no_plan)?;
    let node = plan.nodes.iter().find(|it| task.node_id() == Some(&it.id));
    let node = node.ok_or_else(no_plan)?;
    may_take(runs, presence, endpoint, node).await?;
    bind_outputs(runs, &plan, node, endpoint, input).await?;
    let members = input.as_object_mut().map(std::mem::take);
    let members = members.unwrap_or_default();
    if let Some(fault) = too_deep(&members, runs.limits.max_depth) {
        return Err(Problem::faults(vec![fault]));
    }
    let faults;
    (*input, faults) = endpoint.as_sent(members);
    let (bound, decision) = runs.calls.examine(endpoint, caller, input, faults).await?;
    let most = node.max_price.unwrap_or(node.price);
    if let Some(price) = decision.price.filter(|price| *price > most) {
        let detail = format!("The price is {price} now, and the plan allows {most}.");
        let data = json!({"price": price, "maxPrice": most});
        return Err(Problem::conflict(detail).with_data(data));
    }
    Ok((bound, decision))
}

/// A worker with another descriptor leaves the node to one with the plan's, while one lives.
async fn may_take(
    runs: &Runs,
    presence: &Presence,
    endpoint: &Endpoint,
    node: &Node,
) -> Result<(), Problem> {
    if node.suits(presence.descriptors(runs)) {
        return Ok(());
    }
    let workers = runs.store.live_workers().await?;
    if (workers.iter()).any(|it| node.suits(it)) {
        return Err(Problem::unavailable("The node is left to another worker."));
    }
    match endpoint.duties.may_be_planned {
        true => Ok(()),
        false => Err(Problem::forbidden(
            "The operation may no longer be in a plan.",
        )),
    }
}

/// A value that an output lacks is absent from the input too.
async fn bind_outputs(
    runs: &Runs,
    plan: &Plan,
    node: &Node,
    endpoint: &Endpoint,
    input: &mut Value,
) -> Result<(), Problem> {
    for (to, source) in bind::in_order(node) {
        let giver = runs.store.run(&plan.task_of(&source.from)).await?;
        let Some((Recorded::Output(output), _)) = giver.as_ref().and_then(Run::ending) else {
            let detail = format!("The output of node `{}` can't be read.", source.from);
            return Err(Problem::conflict(detail));
        };
        if let Some(value) = output.pointer(&source.pointer)
            && let Some(path) = bind::path(to)
        {
            bind::place(&endpoint.input, input, &path, value.clone())
                .map_err(|why| Problem::invalid_input(to, why))?;
        }
    }
    Ok(())
}
