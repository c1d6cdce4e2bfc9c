//! The artifacts of a plan's node, when the plan is prepared. They are checked again at its turn.

use serde_json::Value;

use crate::server::engine::{Endpoint, Engine};
use crate::store::Node;
use crate::{Caller, Problem};

impl Engine {
    /// The input that a node is quoted for. Where it has bindings, an id may be only a stand-in.
    pub(crate) async fn resolve_supposed(
        &self,
        endpoint: &Endpoint,
        caller: &Caller,
        node: &Node,
        supposed: &Value,
    ) -> Result<Value, Problem> {
        let mut input = supposed.clone();
        let resolved = self.resolve_artifacts(endpoint, caller, &mut input).await?;
        if node.bind.is_empty() {
            resolved.refuse_missing()?;
        }
        Ok(input)
    }
}
