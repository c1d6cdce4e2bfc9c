//! An operation's parameters and request body.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::exported;
use crate::emit::json::{members, stated};
use crate::model::schema::Schema;
use crate::model::{Contract, Descriptor, Domains, Idempotency, Kinds, Place, Rest, WireField};

/// 1 to 255 printable ASCII characters, bare or as a quoted string of RFC 8941.
const KEY_PATTERN: &str = r#"^([!#-~][ -~]{0,254}|"([ !#-\x5B\x5D-~]|\\["\\]){1,255}")$"#;

pub fn parameters(
    contract: &Contract,
    op: &Descriptor,
    rest: &Rest,
    path_names: &HashMap<&str, &str>,
) -> Vec<Value> {
    let fields = placed(op, rest).filter(|(_, wire, _)| wire.place != Place::Body);
    let mut parameters: Vec<Value> = fields
        .map(|(field, wire, schema)| {
            let renamed = path_names
                .get(wire.name.as_str())
                .filter(|_| wire.place == Place::Path);
            let mut parameter = members(&stated(json!({
                "name": renamed.copied().unwrap_or(&wire.name),
                "in": wire.place,
                "description": schema.get("description"),
                "required": op.requires(field).then_some(true),
            })));
            match text_form(contract, schema) {
                TextForm::Json => {
                    parameter.insert(
                        "content".into(),
                        json!({"application/json": {"schema": exported(schema)}}),
                    );
                }
                form => {
                    parameter.extend(style(form, wire));
                    parameter.insert("schema".into(), exported(schema));
                }
            }
            parameter.into()
        })
        .collect();
    if op.policy.idempotency.takes_key() {
        parameters.push(json!({
            "name": "Idempotency-Key",
            "in": "header",
            "description": "A repeat with the same key replays the first answer.",
            "required": op.policy.idempotency == Idempotency::Required,
            "schema": {"type": "string", "pattern": KEY_PATTERN},
        }));
    }
    parameters
}

pub fn body(op: &Descriptor, rest: &Rest) -> Option<Value> {
    let fields: Vec<_> = placed(op, rest)
        .filter(|(_, wire, _)| wire.place == Place::Body)
        .collect();
    let open = op.input_schema["additionalProperties"] != false;
    if fields.is_empty() && !(open && rest.method.default_place() == Place::Body) {
        return None;
    }
    let schema = match &rest.body {
        Some(field) => op.input_schema["properties"][field].clone(),
        None => body_object(op, &fields),
    };
    let mut media = json!({"schema": exported(&schema)});
    if rest.encoding.is_pairs() {
        let joined = fields.iter().filter(|(_, wire, _)| !wire.explode);
        let encoding: Map<_, _> = joined
            .map(|(_, wire, _)| (wire.name.clone(), json!({"explode": false})))
            .collect();
        if !encoding.is_empty() {
            media["encoding"] = encoding.into();
        }
    }
    Some(json!({
        "required": fields.iter().any(|(field, ..)| op.requires(field)),
        "content": {rest.media_type(): media},
    }))
}

type Placed<'a> = (&'a String, &'a WireField, &'a Schema);

fn placed<'a>(op: &'a Descriptor, rest: &'a Rest) -> impl Iterator<Item = Placed<'a>> {
    let wires = &rest.fields;
    op.fields()
        .filter_map(|(field, schema)| Some((field, wires.get(field)?, schema)))
}

fn body_object(op: &Descriptor, fields: &[Placed]) -> Schema {
    // Keywords that relate fields hold for the body only where it is the whole input.
    if fields.len() == op.fields().count() && fields.iter().all(|(f, wire, _)| **f == wire.name) {
        return op.input_schema.clone();
    }
    let required = fields.iter().filter(|(field, ..)| op.requires(field));
    let required: Vec<&str> = required.map(|(_, wire, _)| wire.name.as_str()).collect();
    let members: Map<_, _> = fields
        .iter()
        .map(|(_, wire, s)| (wire.name.clone(), (*s).clone()))
        .collect();
    stated(json!({
        "type": "object",
        "required": (!required.is_empty()).then_some(required),
        "properties": members,
        "patternProperties": op.input_schema.get("patternProperties"),
        "additionalProperties": op.input_schema.get("additionalProperties"),
    }))
}

/// How a value travels outside a JSON body.
#[derive(Clone, Copy, PartialEq)]
enum TextForm {
    Plain,
    List,
    Members,
    Json,
}

fn text_form(contract: &Contract, schema: &Schema) -> TextForm {
    let domains = Domains::new(&contract.definitions);
    let nested = |inner: &Schema| {
        let kinds = Domains::new(&contract.definitions).of(inner).kinds();
        kinds != Kinds::ANY && kinds.has(Kinds::OBJECT | Kinds::ARRAY)
    };
    let parts = crate::model::resolve::conjuncts(schema, &contract.definitions);
    match domains.of(schema).kinds().without(Kinds::NULL) {
        Kinds::ARRAY
            if parts
                .iter()
                .filter_map(|part| part.get("items"))
                .any(nested) =>
        {
            TextForm::Json
        }
        Kinds::ARRAY => TextForm::List,
        Kinds::OBJECT => TextForm::Members,
        _ => TextForm::Plain,
    }
}

fn style(form: TextForm, wire: &WireField) -> Map<String, Value> {
    members(&match (form, wire.place) {
        (TextForm::Members, Place::Query) => json!({"style": "deepObject", "explode": true}),
        (_, Place::Query) if !wire.explode => json!({"explode": false}),
        _ => json!({}),
    })
}
