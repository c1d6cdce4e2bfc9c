//! `agent-tools/`: the operations at stage `agentic` or later, in each model vendor's tool shape.

use serde_json::{Value, json};

use super::json::stated;
use super::tool::{self, Portable};
use super::{Defect, Output};
use crate::model::{ARTIFACT, Model};

pub fn files(model: &Model, output: &mut Output) -> Result<(), Defect> {
    let mut definitions = model.contract.definitions.clone();
    if let Some(artifact) = definitions.get_mut(ARTIFACT) {
        artifact["properties"]["id"]["description"] = json!("The file's label, or its id.");
    }
    let (mut openai, mut anthropic) = (Vec::<Value>::new(), Vec::<Value>::new());
    for op in &model.contract.operations {
        let Some(name) = op.agent_tool() else {
            continue;
        };
        let schema = Portable::new(&tool::keyed_input(op), &definitions).schema;
        let about = tool::description(op);
        let function = stated(json!({"name": name, "description": about, "parameters": schema}));
        openai.push(json!({"type": "function", "function": function}));
        anthropic.push(stated(
            json!({"name": name, "description": about, "input_schema": schema}),
        ));
    }
    output.json("agent-tools/openai.json", &openai)?;
    output.json("agent-tools/anthropic.json", &anthropic)
}
