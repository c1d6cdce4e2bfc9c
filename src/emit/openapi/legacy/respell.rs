//! A schema as OpenAPI 3.0 spells it. It never admits less than the original.

use std::collections::BTreeSet;

use serde_json::{Map, Value, json};

use crate::emit::openapi::COMPONENTS;
use crate::model::schema::{self, Definitions, Schema, children_mut};

/// Keywords that judge values, and that 3.0 has no spelling for.
pub const LOST: [&str; 13] = [
    "contains",
    "dependentRequired",
    "dependentSchemas",
    "else",
    "if",
    "maxContains",
    "minContains",
    "patternProperties",
    "prefixItems",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];
/// Keywords that only inform, which become extensions.
const SET_ASIDE: [&str; 4] = [
    "$comment",
    "contentEncoding",
    "contentMediaType",
    "contentSchema",
];

/// The keys of the definitions that admit more in 3.0.
pub type Loose<'a> = BTreeSet<&'a str>;

pub fn loose_definitions(definitions: &Definitions) -> Loose<'_> {
    let named = definitions.iter().map(|(key, it)| (key.as_str(), it));
    let edges = named
        .clone()
        .flat_map(|(key, it)| schema::references(it).into_iter().map(move |to| (key, to)));
    let ends = named.filter(|(_, it)| is_loose(it, &Loose::new()));
    crate::model::leading_to(edges, ends.map(|(key, _)| key))
        .into_keys()
        .collect()
}

fn is_loose(schema: &Schema, loose: &Loose) -> bool {
    let mut found = false;
    schema::walk(schema, &mut |inner| {
        let exported = inner["$ref"]
            .as_str()
            .and_then(|to| to.strip_prefix(COMPONENTS));
        found |= exported
            .or(schema::target(inner))
            .is_some_and(|key| loose.contains(key));
        found |= LOST.iter().any(|keyword| judges(inner, keyword));
    });
    found
}

pub fn judges(schema: &Schema, keyword: &str) -> bool {
    let always_true = keyword == "propertyNames" && schema[keyword] == json!({"type": "string"});
    schema.get(keyword).is_some() && !always_true
}

/// Whether a keyword would refuse valid values once what it holds admits more.
pub fn backfires(schema: &Schema, keyword: &str, loose: &Loose) -> bool {
    match (keyword, &schema[keyword]) {
        ("oneOf", Value::Array(branches)) => branches.iter().any(|b| is_loose(b, loose)),
        ("not", inner) => is_loose(inner, loose),
        _ => false,
    }
}

pub fn respell(schema: &mut Schema, loose: &Loose) {
    let [one_of, not] = ["oneOf", "not"].map(|keyword| backfires(schema, keyword, loose));
    let closed = schema
        .get("additionalProperties")
        .filter(|s| s.is_boolean())
        .cloned();
    let is_tuple = schema["items"] == false;
    children_mut(schema)
        .into_iter()
        .for_each(|child| respell(child, loose));
    let Value::Object(members) = schema else {
        *schema = if *schema == true {
            json!({})
        } else {
            json!({"not": {}})
        };
        return;
    };
    members.extend(closed.map(|closed| ("additionalProperties".to_owned(), closed)));
    if not {
        members.shift_remove("not");
    }
    if let Some(branches) = one_of.then(|| members.shift_remove("oneOf")).flatten() {
        also(members, "anyOf", branches);
    }
    if members.contains_key("patternProperties") {
        members.shift_remove("additionalProperties");
    }
    if let Some(Value::Array(mut first)) = members.shift_remove("prefixItems")
        && let Some(rest) = members.shift_remove("items")
    {
        match is_tuple {
            true => also(members, "maxItems", first.len().into()),
            false => first.push(rest),
        }
        members.insert("items".to_owned(), json!({"anyOf": first}));
    }
    members.retain(|keyword, _| !LOST.contains(&keyword.as_str()));
    if let Some(value) = members.shift_remove("const") {
        also(members, "enum", json!([value]));
    }
    annotations(members);
    bounds(members);
    types(members);
    if members.len() > 1
        && let Some(reference) = members.shift_remove("$ref")
    {
        conjoin(members, json!({"$ref": reference}));
    }
}

/// States a keyword, even if the schema has it already.
fn also(members: &mut Map<String, Value>, keyword: &str, value: Value) {
    match members.contains_key(keyword) {
        true => conjoin(members, json!({ keyword: value })),
        false => drop(members.insert(keyword.to_owned(), value)),
    }
}

fn conjoin(members: &mut Map<String, Value>, part: Schema) {
    if let Value::Array(parts) = members.entry("allOf").or_insert(json!([])) {
        parts.insert(0, part);
    }
}

fn annotations(members: &mut Map<String, Value>) {
    if let Some(Value::Array(examples)) = members.shift_remove("examples") {
        members.extend(
            examples
                .first()
                .map(|first| ("example".to_owned(), first.clone())),
        );
        members.extend((examples.len() > 1).then(|| ("x-examples".to_owned(), examples.into())));
    }
    for keyword in SET_ASIDE {
        let value = members.shift_remove(keyword);
        members.extend(value.map(|value| (format!("x-{keyword}"), value)));
    }
}

fn bounds(members: &mut Map<String, Value>) {
    for (flag, bound) in [
        ("exclusiveMinimum", "minimum"),
        ("exclusiveMaximum", "maximum"),
    ] {
        let Some(limit) = members.shift_remove(flag) else {
            continue;
        };
        if let Some(inclusive) = members.insert(bound.to_owned(), limit) {
            conjoin(members, json!({ bound: inclusive }));
        }
        members.insert(flag.to_owned(), true.into());
    }
}

/// 3.0 has one type to a schema, and `nullable` beside it.
fn types(members: &mut Map<String, Value>) {
    let stated = json!({"type": members.shift_remove("type")});
    let nullable = schema::type_names(&stated).any(|name| name == "null");
    let names = schema::type_names(&stated).filter(|name| *name != "null");
    let typed = |name: &str, members: &mut Map<String, Value>, nullable: bool| {
        members.insert("type".to_owned(), name.into());
        members.extend(nullable.then(|| ("nullable".to_owned(), true.into())));
        if name == "array" {
            members.entry("items").or_insert(json!({}));
        }
    };
    match names.collect::<Vec<_>>().as_slice() {
        [] if nullable => {
            typed("string", members, true);
            members.insert("enum".to_owned(), json!([null]));
        }
        [] => {}
        [name] => typed(name, members, nullable),
        several => {
            let branches = several.iter().map(|name| {
                let mut branch = Map::new();
                typed(name, &mut branch, nullable);
                Value::from(branch)
            });
            also(members, "anyOf", branches.collect());
        }
    }
}
