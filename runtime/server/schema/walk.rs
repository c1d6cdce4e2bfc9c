//! Walks schemas, alone or beside a value.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use crate::contract::Contract;
use crate::json;

/// Visits each object in `from` and in the definitions that it reaches, and returns those.
pub(super) fn objects<'a>(
    contract: &'a Contract,
    from: &'a Value,
    visit: &mut dyn FnMut(&Map<String, Value>),
) -> BTreeMap<&'a String, &'a Value> {
    let mut reached = BTreeMap::new();
    let mut pending = vec![from];
    while let Some(value) = pending.pop() {
        if let Some((name, definition)) = contract.referent(value)
            && reached.insert(name, definition).is_none()
        {
            pending.push(definition);
        }
        match value {
            Value::Array(items) => pending.extend(items),
            Value::Object(members) => {
                visit(members);
                pending.extend(members.values());
            }
            _ => {}
        }
    }
    reached
}

/// `schemas`, then each that they apply to the same value through `$ref` or `keywords`, once.
pub(super) fn in_place<'a>(
    contract: &'a Contract,
    mut schemas: Vec<&'a Value>,
    keywords: &[&str],
) -> Vec<&'a Value> {
    let mut next = 0;
    while let Some(&schema) = schemas.get(next) {
        next += 1;
        let mut applied = Vec::from_iter(contract.referent(schema).map(|(_, it)| it));
        for &keyword in keywords {
            match schema.get(keyword) {
                Some(Value::Array(each)) => applied.extend(each),
                Some(Value::Object(each)) if keyword == "dependentSchemas" => {
                    applied.extend(each.values());
                }
                other => applied.extend(other),
            }
        }
        for schema in applied {
            if !schemas.iter().any(|known| std::ptr::eq(*known, schema)) {
                schemas.push(schema);
            }
        }
    }
    schemas
}

pub(super) fn of_member<'a>(schema: &'a Value, name: &str) -> Option<&'a Value> {
    schema.get("properties")?.get(name)
}

pub(super) fn of_item(schema: &Value, index: usize) -> Option<&Value> {
    let positional = schema.get("prefixItems").and_then(|each| each.get(index));
    positional.or_else(|| schema.get("items"))
}

/// Gives each absent member its default. A union has no say, since its branch may be unclear.
///
/// `open` holds the defaults that are being filled, so that a recursive one ends.
pub(super) fn fill_defaults<'a>(
    contract: &'a Contract,
    schemas: Vec<&'a Value>,
    value: &mut Value,
    open: &mut Vec<&'a Value>,
) {
    if schemas.is_empty() || !(value.is_object() || value.is_array()) {
        return;
    }
    let schemas = in_place(contract, schemas, &["allOf"]);
    let of = |name: &str| Vec::from_iter(schemas.iter().filter_map(|it| of_member(it, name)));
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                let applied = schemas.iter().filter_map(|it| of_item(it, index));
                fill_defaults(contract, applied.collect(), item, open);
            }
        }
        Value::Object(members) => {
            for (name, member) in members.iter_mut() {
                fill_defaults(contract, of(name), member, open);
            }
            let declared = schemas
                .iter()
                .filter_map(|it| it.get("properties")?.as_object());
            for name in declared.flat_map(Map::keys) {
                if members.contains_key(name) {
                    continue;
                }
                let applied = in_place(contract, of(name), &["allOf"]);
                if let Some(default) = applied.iter().find_map(|it| it.get("default"))
                    && !open.iter().any(|it| std::ptr::eq(*it, default))
                {
                    let mut member = default.clone();
                    json::normalise(&mut member);
                    open.push(default);
                    fill_defaults(contract, applied, &mut member, open);
                    open.pop();
                    members.insert(name.clone(), member);
                }
            }
        }
        _ => {}
    }
}

/// Takes out each member that equals its default.
#[cfg(feature = "store")]
pub(super) fn remove_defaults(contract: &Contract, schemas: Vec<&Value>, value: &mut Value) {
    let schemas = in_place(contract, schemas, &["allOf"]);
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                let applied = schemas.iter().filter_map(|it| of_item(it, index));
                remove_defaults(contract, applied.collect(), item);
            }
        }
        Value::Object(members) => members.retain(|name, member| {
            let applied = schemas.iter().filter_map(|it| of_member(it, name));
            let applied = in_place(contract, applied.collect(), &["allOf"]);
            let mut default = applied.iter().find_map(|it| it.get("default")).cloned();
            if let Some(default) = &mut default {
                json::normalise(default);
                fill_defaults(contract, applied.clone(), default, &mut Vec::new());
            }
            let is_default = default.as_ref() == Some(member);
            remove_defaults(contract, applied, member);
            !is_default
        }),
        _ => {}
    }
}

/// Hides each part of `value` that any schema which may apply to it calls `writeOnly`.
#[cfg(feature = "store")]
pub(super) fn mask<'a>(contract: &'a Contract, schemas: Vec<&'a Value>, value: &mut Value) {
    const APPLICATORS: [&str; 7] = [
        "allOf",
        "anyOf",
        "oneOf",
        "if",
        "then",
        "else",
        "dependentSchemas",
    ];
    let schemas = in_place(contract, schemas, &APPLICATORS);
    if (schemas.iter()).any(|it| it.get("writeOnly") == Some(&Value::Bool(true))) {
        *value = Value::from(super::HIDDEN);
        return;
    }
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                let applied = schemas.iter().flat_map(|it| {
                    let own = of_item(it, index).or_else(|| it.get("unevaluatedItems"));
                    own.into_iter().chain(it.get("contains"))
                });
                mask(contract, applied.collect(), item);
            }
        }
        Value::Object(members) => {
            for (name, member) in members {
                let applied = schemas.iter().flat_map(|it| {
                    let own = of_member(it, name)
                        .or_else(|| it.get("additionalProperties"))
                        .or_else(|| it.get("unevaluatedProperties"));
                    let patterns = it.get("patternProperties").and_then(Value::as_object);
                    (own.into_iter()).chain(patterns.into_iter().flat_map(Map::values))
                });
                mask(contract, applied.collect(), member);
            }
        }
        _ => {}
    }
}
