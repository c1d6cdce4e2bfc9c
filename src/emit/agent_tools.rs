//! `agent-tools/`: the operations at stage `agentic` or later, in each model vendor's tool shape.

use serde_json::{Value, json};

use super::json::{Lazy, object};
use super::tool::{self, Portable};
use super::{Defect, Output};
use crate::model::{ARTIFACT, Model};

pub fn files(model: &Model, output: &mut Output) -> Result<(), Defect> {
    let mut definitions = model.contract.definitions.clone();
    if let Some(artifact) = definitions.get_mut(ARTIFACT) {
        artifact["properties"]["id"]["description"] = json!("The file's label, or its id.");
    }
    let portable = Portable::new(&definitions);
    // The schema's key is the vendor's own.
    let tools = |key: &'static str| {
        let portable = &portable;
        model.contract.operations.iter().filter_map(move |op| {
            let name = op.agent_tool()?;
            let (schema, mut warnings) = tool::input(model, portable, op, &name);
            // Those of an MCP tool are given with `mcp.json`.
            warnings.retain(|_| op.mcp_tool().is_none());
            let about = json!(tool::description(op, |id| model
                .contract
                .operation(id)?
                .agent_tool()));
            let tool = object([("name", name.into()), ("description", about), (key, schema)]);
            Some((Value::from(tool), warnings))
        })
    };
    let openai = tools("parameters")
        .map(|(function, _)| object([("type", "function".into()), ("function", function)]));
    output.json("agent-tools/openai.json", Lazy::new(openai))?;
    let mut found = Vec::new();
    let anthropic = tools("input_schema").map(|(tool, warnings)| {
        found.extend(warnings);
        tool
    });
    output.json("agent-tools/anthropic.json", Lazy::new(anthropic))?;
    output.diagnostics.extend(found);
    Ok(())
}
