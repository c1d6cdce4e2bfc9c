//! `mcp.json`: exactly what `tools/list` answers.

use serde_json::{Value, json};

use super::json::{members, object};
use super::tool::{Portable, description, keyed_input};
use crate::diagnostic::{Code, Diagnostic};
use crate::model::reserved::POLICY_KEY;
use crate::model::schema::{self, Schema};
use crate::model::{Domains, Effect, Idempotency, Kinds, Model, Operation, Subject};

pub fn manifest(model: &Model, diagnostics: &mut Vec<Diagnostic>) -> Value {
    let domains = Domains::new(&model.contract.definitions);
    let operations = model.contract.operations.iter();
    let tools =
        operations.filter_map(|op| Some(tool(model, &domains, op, op.mcp_tool()?, diagnostics)));
    object([("tools", tools.collect())]).into()
}

fn tool<'a>(
    model: &Model,
    domains: &Domains<'a>,
    op: &'a Operation,
    name: &str,
    diagnostics: &mut Vec<Diagnostic>,
) -> Value {
    let mut warn = |pointer: String, fault: String, help: &str| {
        let location = model
            .origins
            .locate(&Subject::Operation(op.id.clone()), &pointer);
        let message = format!("some MCP hosts will reject the tool `{name}`: {fault}");
        diagnostics.push(Diagnostic::new(
            Code::ToolSchemaUnportable,
            location,
            message,
            help,
        ));
    };
    for (field, _) in op.fields().filter(|(field, _)| !is_portable_name(field)) {
        warn(
            format!("/inputSchema/properties/{}", schema::pointer_step(field)),
            format!("the field name {field:?} is not 1 to 64 of `A-Za-z0-9_.-`"),
            "rename the field, and keep its name on the wire under `bindings.rest.fields`",
        );
    }

    let definitions = &model.contract.definitions;
    let input = Portable::new(&keyed_input(op), definitions);
    if !input.inlined {
        warn(
            "/inputSchema".to_owned(),
            "its input is too large to spell out, so it keeps its references".to_owned(),
            "give the operation a smaller input, or leave it off MCP with `mcp: {omit: …}`",
        );
    }
    let answer = op.answer_schema();
    let wrapped = answer.is_some_and(|schema| domains.of(schema).kinds() != Kinds::OBJECT);
    let output = answer.map(|schema| match wrapped {
        true => Portable::new(&wrapper(schema), definitions).schema,
        false => Portable::new(schema, definitions).schema,
    });

    let mut policy = members(&op.policy);
    policy.shift_insert(0, "operation".to_owned(), json!(op.id));
    policy.extend(wrapped.then(|| ("wrapped".to_owned(), json!(true))));
    Value::from(object([
        ("name", name.into()),
        ("title", json!(op.title)),
        ("description", description(op).into()),
        ("inputSchema", input.schema),
        ("outputSchema", output.into()),
        ("annotations", annotations(op)),
        ("_meta", json!({POLICY_KEY: policy})),
    ]))
}

fn is_portable_name(name: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    (1..=64).contains(&name.len()) && name.chars().all(allowed)
}

fn wrapper(schema: &Schema) -> Schema {
    json!({"type": "object", "required": ["result"], "properties": {"result": schema}})
}

fn annotations(op: &Operation) -> Value {
    let policy = &op.policy;
    let read = policy.effect == Effect::Read;
    json!({
        "readOnlyHint": read,
        "destructiveHint": policy.destructive.unwrap_or(!read),
        "idempotentHint": read || policy.idempotency == Idempotency::Required,
        "openWorldHint": policy.open_world.unwrap_or(true),
    })
}
