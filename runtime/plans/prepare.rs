//! Checks, prices, signs and keeps a plan. No handler runs, and nothing is reserved or asked for.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::check::check;
use super::ids::of_node;
use super::{Presence, show};
use crate::calls::{Endpoint, Resolved, Returned, too_deep_to_store};
use crate::json::is_storable;
use crate::runs::Runs;
use crate::store::{Node, Owner, Plan, Source, Turn, Tx, hash, new_id};
use crate::validator::Budget;
use crate::{Caller, CallerKind, Problem};

#[derive(Deserialize)]
pub(crate) struct Draft {
    nodes: Vec<Step>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Step {
    id: String,
    operation: String,
    #[serde(default)]
    input: Map<String, Value>,
    #[serde(default)]
    bind: BTreeMap<String, Source>,
    #[serde(default)]
    after: BTreeSet<String>,
    max_price: Option<u64>,
}

/// Not priced yet, and with its true input.
fn node(runs: &Runs, caller: &Caller, mut step: Step) -> Node {
    let (contract, name) = (&runs.calls.contract, step.operation.as_str());
    // A model is shown the names of tools, and no ids.
    let by_tool = || {
        (contract.operations.iter()).find(|op| caller.may_know(op) && op.mcp_tool() == Some(name))
    };
    if let Some(op) = contract
        .operation(name)
        .filter(|op| caller.may_know(op))
        .or_else(by_tool)
    {
        step.operation.clone_from(&op.id);
    }
    (step.after).extend(step.bind.values().map(|it| it.from.clone()));
    Node {
        id: step.id,
        operation: step.operation,
        descriptor: String::new(),
        input: step.input.into(),
        bind: step.bind,
        depends_on: step.after.into_iter().collect(),
        price: 0,
        max_price: step.max_price,
        needs_approval: false,
    }
}

pub(crate) async fn prepare(
    runs: &Runs,
    presence: &Presence,
    caller: &Caller,
    draft: Draft,
) -> Returned {
    let mut nodes = Vec::from_iter(draft.nodes.into_iter().map(|it| node(runs, caller, it)));
    let budget = &Budget::default();
    let calls = check(&runs.calls, caller, &nodes, budget)?;
    let (descriptors, mut inputs) = (presence.descriptors(runs), Vec::new());
    for (node, (endpoint, supposed)) in nodes.iter_mut().zip(calls) {
        let quoted = quote(runs, endpoint, caller, node, &supposed, budget).await;
        quoted.map_err(|problem| of_node(&node.id, problem))?;
        node.descriptor = descriptors
            .get(&node.operation)
            .and_then(|it| it.first().cloned())
            .unwrap_or_default();
        let shown = endpoint
            .input
            .masked(&node.input, node.bind.is_empty(), budget);
        let shown = shown.map_err(|problem| of_node(&node.id, problem))?;
        inputs.push(std::mem::replace(&mut node.input, shown));
    }
    presence.require_workers(runs, &nodes).await?;

    if !is_storable(&json!(nodes), 0) || !inputs.iter().all(|it| is_storable(it, 0)) {
        return Err(too_deep_to_store());
    }

    let draft = Plan {
        id: new_id("plan"),
        owner: Owner::of(caller),
        kind: caller.kind(),
        digest: hash(&json!(nodes)),
        nodes,
        key_id: String::new(),
        signature: String::new(),
        expires_at: runs.store.now().plus(runs.limits.plan_expiry),
        applied: false,
    };
    let (turn, most) = (
        Turn::of(&draft.owner).admitting(),
        runs.limits.max_open_plans,
    );
    runs.store
        .write(turn, async move |tx| {
            keep(tx, draft.clone(), &inputs, most).await
        })
        .await
}

/// Signs and stores the plan, unless its owner has `most` already.
async fn keep(tx: &mut Tx, mut plan: Plan, inputs: &[Value], most: u32) -> Returned {
    if tx.count_open_plans(&plan.owner).await? >= most.into() {
        let detail = format!("The caller has {most} plans that it has not applied yet.");
        return Err(Problem::rate_limited(detail));
    }
    let sealed = tx.signer().await?.sign(plan.signed());
    let text = |member: &str| sealed[member].as_str().unwrap_or_default().to_owned();
    (plan.key_id, plan.signature) = (text("keyId"), text("signature"));
    tx.add_plan(&plan).await?;
    for (node, input) in plan.nodes.iter().zip(inputs) {
        let (task, sensitive) = (plan.task_of(&node.id), *input != node.input);
        tx.keep_input(&task, input, sensitive).await?;
    }
    tx.step = Some("plan");
    Ok(show::plan(&plan, &[], tx.now))
}

/// Gives `node` today's price and need of approval. `supposed` is its input with stand-ins.
async fn quote(
    runs: &Runs,
    endpoint: &Endpoint,
    caller: &Caller,
    node: &mut Node,
    supposed: &Value,
    budget: &Budget,
) -> Result<(), Problem> {
    // Without a code-mode token's limits: a program may draft what it can't apply.
    let holder = Caller::new(caller.name(), caller.kind()).with_scopes(caller.scopes());
    endpoint.duties.authorise(Some(holder))?;
    caller.may_plan(endpoint.descriptor())?;
    // Only the files that it names itself must exist, since a bound id is a stand-in.
    let (calls, given, supposed) = (&runs.calls, &mut node.input.clone(), &mut supposed.clone());
    let Resolved { missing, .. } = calls.resolve(endpoint, caller, given, budget).await?;
    missing.map_or(Ok(()), Err)?;
    calls.resolve(endpoint, caller, supposed, budget).await?;
    // A record's limits on a file can be judged only now that it has been looked up.
    if endpoint.input.has_artifacts() {
        let mut faults = endpoint.input.faults(supposed, budget)?;
        faults.retain(|it| !super::bind::touches(node, &it.pointer));
        if !faults.is_empty() {
            return Err(Problem::faults(faults));
        }
    }
    (node.price, node.needs_approval) = match runs.calls.decide(endpoint, caller, supposed).await {
        Ok(decision) => (decision.price.unwrap_or(0), decision.needs_approval),
        Err(problem) if node.bind.is_empty() || problem.is_passing() => return Err(problem),
        // The policy may have refused only a stand-in. It sees the true input in time.
        Err(_) => {
            let (duties, agent) = (&endpoint.duties, caller.kind() == CallerKind::Agent);
            (duties.cost.unwrap_or(0), duties.may_need_approval && agent)
        }
    };
    Ok(())
}
