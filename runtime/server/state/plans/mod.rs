//! Plans: jobs of several calls, checked as a whole and run a node at a time.
//!
//! A node whose turn has come is a task, and is delivered like any other. The task that applies
//! the plan is never delivered: the transaction that ends a node also starts the nodes that waited
//! for it, and ends that task after the last. So a plan holds no worker and has no state that a
//! crash could lose.

mod apply;
mod bind;
mod check;
mod graph;
mod prepare;
mod show;
mod turn;
mod workers;

use serde_json::{Map, Value, json};

use crate::server::Table;
use crate::server::builtins::Id;
use crate::store::{Plan, hash};
use crate::{Context, Problem};
pub(super) use workers::Presence;

pub(super) const APPLY: &str = "ops.plans.apply";

pub(super) fn register(table: &mut Table) {
    table.built_in("ops.plans.prepare", prepare::prepare);
    table.built_in("ops.plans.get", |context: Context, Id { id }| async move {
        context.engine().show_plan(context.caller(), &id).await
    });
    table.built_in(APPLY, |_, _: Value| {
        std::future::ready(Err(Problem::internal("a plan's task was delivered")))
    });
}

fn no_plan() -> Problem {
    Problem::not_found("No plan has this id.")
}

/// Says which node a problem is about.
fn of_node(node_id: &str, mut problem: Problem) -> Problem {
    let cause = problem.detail().unwrap_or(problem.title());
    problem.0.detail = Some(format!("Node `{node_id}`: {cause}"));
    problem.with_data(json!({"nodeId": node_id}))
}

impl Plan {
    /// No caller's key holds a line break.
    fn key_of(&self, node_id: &str) -> String {
        format!("{}\n{node_id}", self.id)
    }

    fn task_of(&self, node_id: &str) -> String {
        let digest = hash(&self.key_of(node_id).into());
        let digits = digest.chars().skip("sha256:".len()).take(32);
        format!("task_{}", String::from_iter(digits))
    }

    /// What the signature covers, besides the id of its key.
    fn signed(&self) -> Map<String, Value> {
        let members = [
            ("id", self.id.clone()),
            ("caller", self.owner.name.clone()),
            ("digest", self.digest.clone()),
            ("expiresAt", self.expires_at.rfc3339()),
        ];
        (members
            .into_iter()
            .map(|(name, it)| (name.into(), it.into())))
        .collect()
    }

    fn sealed(&self) -> Map<String, Value> {
        let mut sealed = self.signed();
        sealed.insert("keyId".into(), self.key_id.as_str().into());
        sealed.insert("signature".into(), self.signature.as_str().into());
        sealed
    }
}
