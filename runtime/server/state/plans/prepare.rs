//! Checks, prices, signs and keeps a plan. No handler runs, and nothing is reserved or asked for.

use std::collections::{BTreeMap, BTreeSet};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::check::check;
use super::{of_node, show};
use crate::contract::Approval;
use crate::problem::Kind;
use crate::server::engine::{Endpoint, Engine};
use crate::server::state::too_deep_to_store;
use crate::server::table::Returned;
use crate::store::{Node, Owner, Plan, Source, hash, is_storable, new_id};
use crate::validator::Budget;
use crate::{Caller, CallerKind, Context, Problem};

#[derive(Deserialize)]
pub(super) struct Draft {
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
fn node(engine: &Engine, mut step: Step) -> Node {
    // A model is shown the names of tools, and no ids.
    if engine.endpoint(&step.operation).is_none()
        && let Some(op) = (engine.contract.operations.iter())
            .find(|op| op.mcp_tool() == Some(step.operation.as_str()))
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

pub(super) async fn prepare(context: Context, draft: Draft) -> Returned {
    let (engine, caller) = (context.engine(), context.caller());
    let mut nodes = Vec::from_iter(draft.nodes.into_iter().map(|it| node(engine, it)));
    let budget = &Budget::default();
    let calls = check(engine, &nodes, budget)?;
    let (descriptors, mut inputs) = (engine.descriptors()?, Vec::new());
    for (node, (endpoint, supposed)) in nodes.iter_mut().zip(calls) {
        let quoted = engine
            .quote(endpoint, caller, node, &supposed, budget)
            .await;
        quoted.map_err(|problem| of_node(&node.id, problem))?;
        node.descriptor = (descriptors.get(&node.operation).cloned()).unwrap_or_default();
        let shown = endpoint
            .input
            .masked(&node.input, node.bind.is_empty(), budget);
        let shown = shown.map_err(|problem| of_node(&node.id, problem))?;
        inputs.push(std::mem::replace(&mut node.input, shown));
    }
    engine.require_workers(&nodes).await?;

    if !is_storable(&json!(nodes), 0) || !inputs.iter().all(|it| is_storable(it, 0)) {
        return Err(too_deep_to_store());
    }

    let owner = Owner::of(caller);
    let mut tx = engine.store()?.write_for(&owner).await?;
    let most = engine.limits.max_open_plans;
    if tx.count_open_plans(&owner).await? >= most.into() {
        let detail = format!("The caller has {most} plans that it has not applied yet.");
        return Err(Problem::rate_limited(detail));
    }
    let mut plan = Plan {
        id: new_id("plan"),
        owner,
        kind: caller.kind(),
        digest: hash(&json!(nodes)),
        nodes,
        key_id: String::new(),
        signature: String::new(),
        expires_at: tx.now.plus(engine.limits.plan_expiry),
        applied: false,
    };
    let sealed = tx.signer().await?.sign(plan.signed());
    let text = |member: &str| sealed[member].as_str().unwrap_or_default().to_owned();
    (plan.key_id, plan.signature) = (text("keyId"), text("signature"));
    tx.add_plan(&plan).await?;
    for (node, input) in plan.nodes.iter().zip(&inputs) {
        let (task, sensitive) = (plan.task_of(&node.id), *input != node.input);
        tx.keep_input(&task, input, sensitive).await?;
    }
    let shown = show::plan(&plan, &[], tx.now);
    tx.commit_step("plan").await?;
    Ok(shown)
}

impl Engine {
    /// Gives `node` today's price and need of approval. `supposed` is its input with stand-ins.
    #[cfg_attr(not(feature = "artifacts"), allow(unused_variables))]
    async fn quote(
        &self,
        endpoint: &Endpoint,
        caller: &Caller,
        node: &mut Node,
        supposed: &Value,
        budget: &Budget,
    ) -> Result<(), Problem> {
        // Without a code-mode token's limits: a program may draft what it can't apply.
        let holder = Caller::new(caller.name(), caller.kind()).with_scopes(caller.scopes());
        endpoint.authorise(Some(holder))?;
        caller.may_plan(endpoint.descriptor)?;
        #[cfg(feature = "artifacts")]
        let supposed = &self
            .resolve_supposed(endpoint, caller, node, supposed, budget)
            .await?;
        // A record's limits on a file can be judged only now that it has been looked up.
        #[cfg(feature = "artifacts")]
        if endpoint.input.has_artifacts() {
            let mut faults = endpoint.input.faults(supposed, budget)?;
            faults.retain(|it| !super::bind::touches(node, &it.pointer));
            if !faults.is_empty() {
                return Err(Problem::faults(faults));
            }
        }
        let passing =
            |it: &Problem| matches!(it.kind(), Some(Kind::Unavailable | Kind::RateLimited));
        (node.price, node.needs_approval) = match self.decide(endpoint, caller, supposed).await {
            Ok(decision) => (decision.price.unwrap_or(0), decision.needs_approval),
            Err(problem) if node.bind.is_empty() || passing(&problem) => return Err(problem),
            // The policy may have refused only a stand-in. It sees the true input in time.
            Err(_) => {
                let record = endpoint.descriptor;
                let held = record.approval == Approval::PolicyMayRequire;
                let agent = caller.kind() == CallerKind::Agent;
                (record.cost.unwrap_or(0), held && agent)
            }
        };
        Ok(())
    }
}
