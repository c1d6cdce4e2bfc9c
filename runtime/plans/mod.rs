//! Plans: jobs of several calls, checked as a whole and run a node at a time.
//!
//! A node whose turn has come is a task, and is delivered like any other. The task that applies
//! the plan is never delivered: the transaction that ends a node also starts the nodes that waited
//! for it, and ends that task after the last. So a plan holds no worker and has no state that a
//! crash could lose.

mod apply;
mod bind;
mod check;
mod descriptors;
mod graph;
mod ids;
mod prepare;
mod shape;
mod show;
mod turn;
mod workers;

pub(crate) use apply::corrected_ending;
use async_trait::async_trait;
pub(crate) use prepare::prepare;
use serde_json::Value;
pub(crate) use show::{require_plan_scopes, require_whole_plan, show_plan, summary};
pub(crate) use workers::Presence;

use crate::calls::{Bound, Endpoint};
use crate::runs::{Planner, Runs};
use crate::store::{Plan, Run, Tx};
use crate::{Caller, Decision, Problem};

#[async_trait]
impl Planner for Presence {
    async fn to_apply(&self, runs: &Runs, caller: &Caller, input: &Value) -> Result<Plan, Problem> {
        apply::plan_to_apply(runs, self, caller, input).await
    }

    async fn advance(&self, runs: &Runs, tx: &mut Tx, plan_id: &str) -> Result<(), Problem> {
        apply::advance(runs, tx, plan_id).await
    }

    async fn examine(
        &self,
        runs: &Runs,
        call: (&Endpoint, &Caller),
        node: &Run,
        input: &mut Value,
    ) -> Result<(Bound, Decision), Problem> {
        turn::examine_node(runs, self, call, node, input).await
    }
}
