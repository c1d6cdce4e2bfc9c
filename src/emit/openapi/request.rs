//! An operation's parameters and request body.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::{binary, exported, flattened};
use crate::emit::json::{holding, members, object, stated};
use crate::model::resolve::conjuncts;
use crate::model::schema::{Schema, held_mut, properties, reachable, target};
use crate::model::{
    ARTIFACT, Contract, Descriptor, Domains, Encoding, Idempotency, Kinds, Place, Rest, Spelling,
    WireField, media,
};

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
            let mut parameter = object([
                ("name", renamed.copied().unwrap_or(&wire.name).into()),
                ("in", json!(wire.place)),
                ("description", schema["description"].clone()),
                ("required", op.requires(field).then_some(true).into()),
            ]);
            match style(text_form(contract, schema), wire) {
                None => drop(parameter.insert(
                    "content".into(),
                    json!({media::JSON: {"schema": exported(schema)}}),
                )),
                Some(style) => parameter.extend(
                    style
                        .into_iter()
                        .chain([("schema".into(), exported(schema))]),
                ),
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

pub fn body(contract: &Contract, op: &Descriptor, rest: &Rest) -> Option<Value> {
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
    let content = rest.media_types().into_iter().map(|name| {
        let media = match rest.encoding_for(name).unwrap_or(rest.encoding) {
            Encoding::Raw => json!({"schema": binary()}),
            Encoding::Json | Encoding::Text => holding("schema", exported(&schema)),
            Encoding::Form => form(contract, rest, &schema, false),
            Encoding::Multipart => form(contract, rest, &with_content(contract, &schema, 3), true),
        };
        (name, media)
    });
    Some(Value::from_iter([
        (
            "required",
            fields.iter().any(|(field, ..)| op.requires(field)).into(),
        ),
        ("content", Value::from_iter(content)),
    ]))
}

/// A form's schema, and how each member that is no plain text is written.
fn form(contract: &Contract, rest: &Rest, schema: &Schema, has_parts: bool) -> Value {
    let members = conjuncts(schema, &contract.definitions)
        .into_iter()
        .flat_map(properties);
    let encodings = members.filter_map(|(name, member)| {
        let usual = WireField {
            place: Place::Body,
            name: name.clone(),
            explode: true,
            style: None,
        };
        let own = rest
            .fields
            .values()
            .find(|it| rest.body.is_none() && it.place == Place::Body && it.name == *name);
        let (wire, form) = (own.unwrap_or(&usual), text_form(contract, member));
        let is_usual = wire.explode && wire.style.is_none();
        let encoding = match style(form, wire) {
            _ if is_usual && (has_parts || form == TextForm::Plain) => return None,
            None => json!({"contentType": media::JSON}),
            Some(style) => Value::from_iter(
                [
                    ("style".into(), "form".into()),
                    ("explode".into(), true.into()),
                ]
                .into_iter()
                .chain(style),
            ),
        };
        Some((name.clone(), encoding))
    });
    let encodings = Map::from_iter(encodings);
    stated(
        json!({"schema": exported(schema), "encoding": (!encodings.is_empty()).then_some(encodings)}),
    )
}

/// A multipart body has a file's content where the input has its reference: as a member, or in a member's list.
fn with_content(contract: &Contract, schema: &Schema, levels: usize) -> Schema {
    let definitions = &contract.definitions;
    if conjuncts(schema, definitions)
        .iter()
        .any(|it| target(it) == Some(ARTIFACT))
    {
        let mut content = binary();
        content["description"] = schema["description"].clone();
        return stated(content);
    }
    if levels == 0 || !reachable([schema], definitions).contains(ARTIFACT) {
        return schema.clone();
    }
    flattened(contract, schema, |part| {
        for (keyword, value) in part {
            let below = if matches!(&**keyword, "anyOf" | "oneOf") {
                levels
            } else {
                levels - 1
            };
            for inner in held_mut(keyword, value).into_iter().flatten() {
                *inner = with_content(contract, inner, below);
            }
        }
    })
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
    Value::from(object([
        ("type", "object".into()),
        (
            "required",
            (!required.is_empty()).then_some(required).into(),
        ),
        ("properties", members.into()),
        (
            "patternProperties",
            op.input_schema["patternProperties"].clone(),
        ),
        (
            "additionalProperties",
            op.input_schema["additionalProperties"].clone(),
        ),
    ]))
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
    let parts = conjuncts(schema, &contract.definitions);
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

/// OpenAPI's `style` and `explode`, where they are not its defaults. `None` for a value that travels as JSON.
fn style(form: TextForm, wire: &WireField) -> Option<Map<String, Value>> {
    let in_pairs = matches!(wire.place, Place::Query | Place::Body);
    Some(members(&match (wire.style, form) {
        (Some(Spelling::Json), _) | (None, TextForm::Json) => return None,
        (None, TextForm::Members) if !in_pairs => return None,
        (Some(Spelling::DeepObject), _) | (None, TextForm::Members) => {
            json!({"style": "deepObject", "explode": true})
        }
        (Some(by @ (Spelling::Spaces | Spelling::Pipes)), _) if in_pairs => {
            json!({"style": by, "explode": false})
        }
        (Some(by @ (Spelling::Spaces | Spelling::Pipes | Spelling::Tabs)), _) => {
            json!({"explode": false, "x-style": by})
        }
        (_, TextForm::List | TextForm::Members) if wire.place == Place::Cookie => {
            json!({"explode": false})
        }
        (Some(Spelling::Plain), TextForm::Members) if !in_pairs => json!({"explode": wire.explode}),
        _ if in_pairs && !wire.explode => json!({"explode": false}),
        _ => json!({}),
    }))
}
