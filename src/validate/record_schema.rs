//! The record format as a JSON Schema, with which editors complete and check records.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};

use super::schema::{derive_keywords, keyword_schemas};
use crate::model::schema::{JSON_TYPES, properties, rewrite};
use crate::model::{
    Binding, Bindings, Cli, DeclaredError, Denial, Deprecation, Descriptor, Example, Mcp,
    Pagination, Response, ResponseField, Rest, Rules, UpstreamRoute, WireField,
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
    "trait": a_trait(),
            "definitions": definitions(),
            "schema": schema(),
        },
    })
}

/// The keys that a record may write for one of the contract's structs, and any others after them.
macro_rules! keys {
    ($of:ty $(, $more:expr)*) => {{
        static KEYS: std::sync::LazyLock<Vec<&str>> =
            std::sync::LazyLock::new(|| $crate::validate::record_schema::keys_of::<$of>(&[$($more),*]));
        &KEYS
    }};
}
pub(super) use keys;

pub(super) fn keys_of<T: JsonSchema>(more: &[&'static str]) -> Vec<&'static str> {
    let schema = derived::<T>(&[]);
    let own = properties(&schema).map(|(key, _)| &*key.clone().leak());
    own.chain(more.iter().copied()).collect()
}

/// One of those structs as a record writes it: with no other key, and with only these required.
fn derived<T: JsonSchema>(required: &[&str]) -> Value {
    let settings = SchemaSettings::default().with(|it| it.inline_subschemas = true);
    let mut schema = T::json_schema(&mut settings.into_generator()).to_value();
    rewrite(&mut schema, &mut |schema| {
        let Some(keywords) = schema.as_object_mut() else {
            return;
        };
        keywords.retain(|keyword, _| !matches!(&**keyword, "default" | "format"));
        // A record leaves a key out where the struct has `None`.
        if let Some(Value::Array(types)) = keywords.get_mut("type") {
            keywords["type"] = types.remove(0);
        }
        if let Some(Value::Array(words)) = keywords.get_mut("enum") {
            words.retain(|it| !it.is_null());
        }
        if keywords.contains_key("properties") {
            keywords.insert("additionalProperties".to_owned(), false.into());
        }
    });
    with(schema, "required", json!(required))
}

/// Gives members the forms that a record may write. Each keeps its description.
fn written<const N: usize>(mut schema: Value, members: [(&str, Value); N]) -> Value {
    for (key, form) in members {
        let member = &mut schema["properties"][key];
        *member = with(form, "description", member["description"].take());
    }
    schema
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

fn with(mut schema: Value, keyword: &str, value: Value) -> Value {
    if let Some(members) = schema.as_object_mut() {
        members.insert(keyword.to_owned(), value);
    }
    schema
}

fn extensible(schema: Value) -> Value {
    with(schema, "patternProperties", json!({"^x-": true}))
}

/// The keys that an operation and a trait have.
fn keys_of_record() -> Value {
    let example = derived::<Example>(&[]);
    let id = json!({"type": "string", "pattern": "^[A-Za-z][A-Za-z0-9_-]*(\\.[A-Za-z][A-Za-z0-9_-]*)*$"});
    let forms = [
        ("formerly", with(names(), "items", id.clone())),
        ("id", id),
        (
            "deprecated",
            json!({"anyOf": [typed("boolean"), derived::<Deprecation>(&[])]}),
        ),
        ("inputSchema", any_schema()),
        ("outputSchema", any_schema()),
        ("bindings", bindings()),
        ("errors", names()),
        ("scopes", names()),
        ("examples", json!({"type": "array", "items": example})),
        ("pagination", derived::<Pagination>(&[])),
        ("rules", rules()),
        (
            "rateLimit",
            json!({"type": "string", "pattern": "^ *[0-9]+ */ *[smhd] *$"}),
        ),
    ];
    let mut record = extensible(written(derived::<Descriptor>(&[]), forms));
    record["properties"]["use"] = with(
        names(),
        "description",
        "The traits whose keys it has.".into(),
    );
    record
}

fn rules() -> Value {
    let (condition, price) = (
        json!({"type": ["string", "boolean"]}),
        json!({"type": ["string", "integer"]}),
    );
    let denial = written(
        derived::<Denial>(&["if", "reason"]),
        [("if", condition.clone())],
    );
    written(
        derived::<Rules>(&[]),
        [
            ("deny", json!({"type": "array", "items": denial})),
            ("hold", condition),
            ("price", price),
        ],
    )
}

/// What is required may come from a trait, if it uses any.
fn operation() -> Value {
    let mut operation = with(keys_of_record(), "required", json!(["id"]));
    let route =
        json!({"dependentRequired": {"method": ["path"], "path": ["method"]}, "minProperties": 1});
    operation["if"] = json!({"required": ["use"]});
    operation["else"] = json!({
        "required": ["effect", "bindings"],
        "properties": {"bindings": {"required": ["rest"], "properties": {"rest": route}}},
        "if": {"required": ["effect"], "properties": {"effect": {"const": "mutation"}}},
        "then": {"required": ["idempotency", "task", "approval", "programmatic"]},
    });
    operation
}

fn a_trait() -> Value {
    let mut schema = keys_of_record();
    schema["properties"]
        .as_object_mut()
        .map(|keys| keys.shift_remove("id"));
    schema
}

fn statuses(least: u16, most: u16) -> Value {
    json!({"type": "integer", "minimum": least, "maximum": most})
}

fn media_types() -> Value {
    json!({"anyOf": [typed("string"), names()]})
}

fn bindings() -> Value {
    let response = written(
        derived::<Response>(&[]),
        [
            ("status", statuses(200, 399)),
            ("contentType", media_types()),
        ],
    );
    let auth = json!({"type": ["string", "object", "array"]});
    let forms = [
        (
            "upstream",
            written(derived::<UpstreamRoute>(&[]), [("auth", auth.clone())]),
        ),
        ("path", json!({"type": "string", "pattern": "^/"})),
        ("status", statuses(200, 399)),
        ("contentType", media_types()),
        ("auth", auth),
        ("responseFields", map_of(derived::<ResponseField>(&["in"]))),
        ("responses", json!({"type": "array", "items": response})),
        ("fields", map_of(derived::<WireField>(&[]))),
    ];
    let rest = written(derived::<Rest>(&[]), forms);
    let omit = derived::<Binding<Mcp>>(&[])["anyOf"][0].take();
    let mcp = derived::<Mcp>(&["tool"]);
    let cli = written(derived::<Cli>(&[]), [("positional", names())]);
    let forms = [
        ("rest", json!({"anyOf": [typed("string"), rest, omit]})),
        ("mcp", json!({"anyOf": [typed("string"), mcp, omit]})),
        ("cli", json!({"anyOf": [typed("string"), cli, omit]})),
    ];
    written(derived::<Bindings>(&[]), forms)
}

fn definitions() -> Value {
    let error = derived::<DeclaredError>(&["status", "title"]);
    let forms = [
        ("status", statuses(400, 599)),
        ("contentType", media_types()),
        ("dataSchema", any_schema()),
    ];
    let error = written(error, forms);
    let map = |of, about: &str| with(map_of(of), "description", about.into());
    extensible(json!({
        "type": "object",
        "properties": {
            "types": map(any_schema(), "Schemas that any record can name."),
            "errors": map(error, "Errors that any operation can list."),
    "traits": map(json!({"$ref": "#/$defs/trait"}), "Keys that any operation can `use`."),
        },
        "additionalProperties": false,
    }))
}

fn schema() -> Value {
    let keywords = keyword_schemas(&any_schema())
        .chain(derive_keywords())
        .map(|(name, takes)| (name.to_owned(), takes));
    let object = json!({
        "type": "object",
        "properties": keywords.collect::<Map<_, _>>(),
        "additionalProperties": false,
    });
    let name = json!({"type": "string", "examples": JSON_TYPES});
    json!({"anyOf": [name, typed("boolean"), extensible(object)]})
}
