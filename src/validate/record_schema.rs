//! The record format as a JSON Schema, with which editors complete and check records.

use schemars::{JsonSchema, SchemaGenerator};
use serde_json::{Map, Value, json};

use super::schema::keyword_schemas;
use crate::model::schema::JSON_TYPES;
use crate::model::{
    Approval, Effect, Encoding, Idempotency, Method, Place, Programmatic, Stage, Task,
};

/// Admits an operation or definitions. It checks shapes only: `opgen check` has the last word.
pub fn record_schema() -> Value {
    json!({
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": "An opgen record",
        "if": {"required": ["id"]},
        "then": {"$ref": "#/$defs/operation"},
        "else": {"$ref": "#/$defs/definitions"},
        "$defs": {
            "operation": operation(),
            "definitions": definitions(),
            "schema": schema(),
        },
    })
}

fn words<T: JsonSchema>() -> Value {
    T::json_schema(&mut SchemaGenerator::default()).to_value()
}

fn typed(name: &str) -> Value {
    json!({"type": name})
}

fn any_schema() -> Value {
    json!({"$ref": "#/$defs/schema"})
}

fn names() -> Value {
    json!({"type": "array", "items": typed("string"), "uniqueItems": true})
}

fn map_of(values: Value) -> Value {
    json!({"type": "object", "additionalProperties": values})
}

/// An object with only these members: each a key, a schema and a description.
fn closed(required: &[&str], members: Vec<(&str, Value, &str)>) -> Value {
    let described = members
        .into_iter()
        .map(|(key, schema, description)| (key, with(schema, "description", description.into())));
    json!({
        "type": "object",
        "required": required,
        "properties": described.collect::<Value>(),
        "additionalProperties": false,
    })
}

fn with(mut schema: Value, keyword: &str, value: Value) -> Value {
    if let Some(members) = schema.as_object_mut() {
        members.insert(keyword.to_owned(), value);
    }
    schema
}

fn extensible(schema: Value) -> Value {
    with(schema, "patternProperties", json!({"^x-": true}))
}

#[rustfmt::skip]
fn operation() -> Value {
    let id = json!({"type": "string", "pattern": "^[A-Za-z][A-Za-z0-9_-]*(\\.[A-Za-z][A-Za-z0-9_-]*)*$"});
    let example = closed(&[], vec![
        ("input", typed("object"), "The call's fields."),
        ("output", json!({}), "The answer."),
        ("error", typed("string"), "In place of an output, one of the operation's errors."),
        ("data", json!({}), "That error's data."),
    ]);
    let pagination = closed(&["cursor", "next", "items"], vec![
        ("cursor", typed("string"), "The input field that says where to go on."),
        ("next", typed("string"), "The output field that holds the next cursor."),
        ("items", typed("string"), "The output field that holds the page."),
    ]);
    let operation = closed(&["id", "effect", "bindings"], vec![
        ("id", id, "Words joined by dots. The first of several is the group."),
        ("title", typed("string"), "A short name for people."),
        ("description", typed("string"), "What it does and when to use it."),
        ("deprecated", typed("boolean"), "Whether callers should move away from it."),
        ("effect", words::<Effect>(), "Whether it changes anything."),
        ("idempotency", words::<Idempotency>(), "Whether a call carries a key that makes it safe to repeat."),
        ("task", words::<Task>(), "Whether a call answers at once, or with a task."),
        ("approval", words::<Approval>(), "Whether a person must approve a call, or make it."),
        ("programmatic", words::<Programmatic>(), "Whether an agent's program may call it."),
        ("inputSchema", any_schema(), "An object with named fields."),
        ("outputSchema", any_schema(), "The answer, or a task's result."),
        ("bindings", bindings(), "Where it is on each interface."),
        ("errors", names(), "The errors that its handler may return."),
        ("examples", json!({"type": "array", "items": example}), "Calls and their answers."),
        ("scopes", names(), "The scopes that a caller must hold."),
        ("anonymous", typed("boolean"), "Whether it can be called with no token."),
        ("destructive", typed("boolean"), "MCP's hint that it may destroy something."),
        ("openWorld", typed("boolean"), "MCP's hint that it reaches outside the service."),
        ("secret", typed("boolean"), "Whether its output is shown once and never stored."),
        ("cost", json!({"type": "integer", "minimum": 0}), "The credits that a call costs."),
        ("workflow", typed("boolean"), "Whether it may be a node of a plan."),
        ("stage", words::<Stage>(), "How far it is opened to agents."),
        ("pagination", pagination, "The fields with which a caller pages through it."),
    ]);
    let mutation = json!({"required": ["effect"], "properties": {"effect": {"const": "mutation"}}});
    let decisions = json!({"required": ["idempotency", "task", "approval", "programmatic"]});
    with(with(extensible(operation), "if", mutation), "then", decisions)
}

#[rustfmt::skip]
fn bindings() -> Value {
    let field = closed(&[], vec![
        ("in", words::<Place>(), "Where the field travels."),
        ("name", typed("string"), "Its name there."),
        ("explode", typed("boolean"), "Whether a list repeats its key, or is joined by commas."),
    ]);
    let rest = closed(&["method", "path"], vec![
        ("method", words::<Method>(), "The HTTP method."),
        ("path", json!({"type": "string", "pattern": "^/"}), "A path, with `{field}` for a parameter."),
        ("status", json!({"type": "integer", "minimum": 200, "maximum": 299}), "The status of a success."),
        ("encoding", words::<Encoding>(), "How the request's body is written."),
        ("contentType", typed("string"), "The body's media type, if it is a variant of JSON."),
        ("body", typed("string"), "The field that is the whole body."),
        ("fields", map_of(field), "Fields that travel elsewhere, or under another name."),
        ("responseHeaders", map_of(typed("string")), "Output fields that are sent as headers too."),
    ]);
    let omit = closed(&["omit"], vec![("omit", typed("string"), "Why there is no such binding.")]);
    let mcp = closed(&["tool"], vec![("tool", typed("string"), "The tool's name.")]);
    let cli = closed(&["path"], vec![
        ("path", json!({"type": "array", "items": typed("string")}), "The command's words."),
        ("positional", names(), "The fields that are arguments."),
        ("flags", map_of(typed("string")), "Fields whose flag has another name."),
    ]);
    closed(&["rest"], vec![
        ("rest", json!({"anyOf": [typed("string"), rest]}), "A route, such as `GET /jars/{id}`."),
        ("mcp", json!({"anyOf": [typed("string"), mcp, omit]}), "A tool, such as `get_jar`."),
        ("cli", json!({"anyOf": [typed("string"), cli, omit]}), "A command, such as `jars get <id>`."),
    ])
}

#[rustfmt::skip]
fn definitions() -> Value {
    let error = closed(&["status", "title"], vec![
        ("status", json!({"type": "integer", "minimum": 400, "maximum": 599}), "The HTTP status."),
        ("title", typed("string"), "What went wrong, for people."),
        ("dataSchema", any_schema(), "The data that comes with it."),
    ]);
    extensible(closed(&[], vec![
        ("types", map_of(any_schema()), "Schemas that any record can name."),
        ("errors", map_of(error), "Errors that any operation can list."),
    ]))
}

fn schema() -> Value {
    let keywords = keyword_schemas(&any_schema()).map(|(name, takes)| (name.to_owned(), takes));
    let object = json!({
        "type": "object",
        "properties": keywords.collect::<Map<_, _>>(),
        "additionalProperties": false,
    });
    let name = json!({"type": "string", "examples": JSON_TYPES});
    json!({"anyOf": [name, typed("boolean"), extensible(object)]})
}
