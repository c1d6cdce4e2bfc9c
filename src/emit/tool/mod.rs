//! What a tool is made of, for MCP hosts and model vendors alike.

mod loosen;
mod portable;

use portable::Form;
pub use portable::Portable;
use serde_json::json;

use crate::diagnostic::{Code, Diagnostic, quote};
use crate::model::names::KEY_ARGUMENT;
use crate::model::schema::{self, Schema};
use crate::model::{Descriptor, Idempotency, Model, Subject};

/// The input schema of the tool `name`, and a warning for each thing that could not be rewritten.
pub fn input(
    model: &Model,
    portable: &Portable,
    op: &Descriptor,
    name: &str,
) -> (Schema, Vec<Diagnostic>) {
    let warning = |pointer: &str, fault: String, help: &str| {
        let subject = Subject::Operation(op.id.clone());
        let at = model.origins.locate(&subject, pointer);
        Diagnostic::new(Code::ToolSchemaUnportable, at, fault, help)
    };
    let rejected = match op.mcp_tool() {
        Some(_) => format!("some MCP hosts will reject the tool `{name}`"),
        None => format!("some model vendors will reject the tool `{name}`"),
    };
    let unportable = op.fields().filter(|(field, _)| !is_portable_name(field));
    let mut warnings = Vec::from_iter(unportable.map(|(field, _)| {
        warning(
            &format!(
                "/inputSchema/properties/{}",
                opgen::json::pointer_step(field)
            ),
            format!("{rejected}: the field name {field:?} is not 1 to 64 of `A-Za-z0-9_.-`"),
            "rename the field, and keep its name on the wire under `bindings.rest.fields`",
        )
    }));
    let (schema, form) = match op.policy.idempotency.takes_key() {
        true => portable.input(&keyed_input(op)),
        false => portable.input(&op.input_schema),
    };
    let fault = match form {
        Form::Inlined => None,
        Form::Referring => Some(format!(
            "{rejected}: its input is too large to spell out, so it keeps its references"
        )),
        Form::Abridged => Some(format!(
            "the input of the tool {} is too large, so a model is shown only its outer levels",
            quote(name)
        )),
    };
    let help = "give the operation a smaller input, or keep it from models with `stage: strict`";
    warnings.extend(fault.map(|fault| warning("/inputSchema", fault, help)));
    (schema, warnings)
}

fn is_portable_name(name: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    (1..=64).contains(&name.len()) && name.chars().all(allowed)
}

/// No tool protocol has an idempotency key, so a tool takes it as an argument.
fn keyed_input(op: &Descriptor) -> Schema {
    let mut input = op.input_schema.clone();
    if op.policy.idempotency == Idempotency::Required {
        let required: Vec<&str> = schema::required(&op.input_schema)
            .chain([KEY_ARGUMENT])
            .collect();
        input["required"] = json!(required);
    }
    if op.policy.idempotency.takes_key() {
        input["properties"][KEY_ARGUMENT] = json!({
            "type": "string",
            "description": "A new unique string for each new call. To retry a call, send the same one: the call then runs only once.",
        });
    }
    input
}

/// A tool has no member that marks it as deprecated. `tool_of` names its successor.
pub fn description(
    op: &Descriptor,
    tool_of: impl FnOnce(&str) -> Option<String>,
) -> Option<String> {
    let parts = Vec::from_iter(
        op.deprecated
            .notice(tool_of)
            .into_iter()
            .chain(op.description.clone()),
    );
    (!parts.is_empty()).then(|| parts.join(" "))
}
