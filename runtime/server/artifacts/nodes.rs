//! The artifacts of a plan's node, when the plan is prepared. They are checked again at its turn.

use serde_json::Value;

use crate::server::engine::{Endpoint, Engine};
use crate::store::Node;
use crate::validator::Budget;
use crate::{Caller, Problem};

impl Engine {
    /// The input that a node is quoted for. Only the files that it names itself must exist,
    /// since a bound id is a stand-in.
    pub(crate) async fn resolve_supposed(
        &self,
        endpoint: &Endpoint,
        caller: &Caller,
        node: &Node,
        supposed: &Value,
        budget: &Budget,
    ) -> Result<Value, Problem> {
        let (mut given, mut input) = (node.input.clone(), supposed.clone());
        let resolved = self
            .resolve_artifacts(endpoint, caller, &mut given, budget)
            .await?;
        resolved.refuse_missing()?;
        self.resolve_artifacts(endpoint, caller, &mut input, budget)
            .await?;
        Ok(input)
    }
}
