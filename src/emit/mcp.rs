//! `mcp.json`: exactly what `tools/list` answers.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::json::{Lazy, members, object};
use super::tool::{self, Portable, description};
use super::{Defect, Output};
use crate::diagnostic::Diagnostic;
use crate::model::names::{OUTPUT_KEY, POLICY_KEY};
use crate::model::{Descriptor, Domains, Effect, Idempotency, Kinds, Model, Schema, Timing};

pub fn manifest(model: &Model, output: &mut Output) -> Result<(), Defect> {
    let portable = Portable::new(&model.contract.definitions);
    let domains = Domains::new(&model.contract.definitions);
    let mut found = Vec::new();
    let operations = model.contract.operations.iter();
    let tools = operations.filter_map(|op| {
        Some(tool(
            model,
            &portable,
            &domains,
            op,
            op.mcp_tool()?,
            &mut found,
        ))
    });
    output.json("mcp.json", BTreeMap::from([("tools", Lazy::new(tools))]))?;
    output.diagnostics.extend(found);
    Ok(())
}

fn tool<'a>(
    model: &Model,
    portable: &Portable,
    domains: &Domains<'a>,
    op: &'a Descriptor,
    name: &str,
    diagnostics: &mut Vec<Diagnostic>,
) -> Value {
    let (input, warnings) = tool::input(model, portable, op, name);
    diagnostics.extend(warnings);
    let answer = op.answer_schema();
    let needs_wrapper = |schema| domains.of(schema).kinds() != Kinds::OBJECT;
    let wrapped = !op.policy.stream && answer.is_some_and(needs_wrapper);
    let mut output = answer.map(|schema| match wrapped {
        _ if op.policy.stream => portable.output(&gathered(schema)),
        true => portable.output(&wrapper(schema)),
        false => portable.output(schema),
    });

    let mut policy = members(&op.policy);
    policy.shift_insert(0, "operation".to_owned(), json!(op.id));
    policy.extend(wrapped.then(|| ("wrapped".to_owned(), json!(true))));
    let wraps_output =
        op.policy.task == Timing::Durable && op.output_schema.as_ref().is_some_and(needs_wrapper);
    policy.extend(wraps_output.then(|| ("taskWrapped".to_owned(), json!(true))));
    let mut meta = json!({POLICY_KEY: policy});
    if let Some(schema) = output.take_if(|_| model.contract.service.upstream.is_some()) {
        meta[OUTPUT_KEY] = schema;
    }
    Value::from(object([
        ("name", name.into()),
        ("title", json!(op.title)),
        (
            "description",
            description(op, |id| {
                Some(model.contract.operation(id)?.mcp_tool()?.to_owned())
            })
            .into(),
        ),
        ("inputSchema", input),
        ("outputSchema", output.into()),
        ("annotations", annotations(op)),
        ("_meta", meta),
    ]))
}

/// A tool gives the first items of a stream.
fn gathered(item: &Schema) -> Schema {
    json!({
        "type": "object",
        "required": ["items", "complete"],
        "properties": {
            "items": {"type": "array", "items": item},
            "complete": {"type": "boolean", "description": "Whether the stream ended with these items."},
            "problem": {"type": "object", "description": "The failure that ended it."},
        },
    })
}

fn wrapper(schema: &Schema) -> Schema {
    json!({"type": "object", "required": ["result"], "properties": {"result": schema}})
}

fn annotations(op: &Descriptor) -> Value {
    let policy = &op.policy;
    let read = policy.effect == Effect::Read;
    json!({
        "readOnlyHint": read,
        "destructiveHint": policy.is_destructive(),
        "idempotentHint": read || policy.idempotency == Idempotency::Required,
        "openWorldHint": policy.open_world.unwrap_or(true),
    })
}
