//! Schemas as a contract holds them, and the ways to walk them.
//!
//! A contract's schema is plain JSON Schema 2020-12 with its keys in the order written. It has no
//! short forms and no `$defs` of its own, and each `$ref` is `#/$defs/KEY` for a key of
//! [`Definitions`]. Keys hold only `[A-Za-z0-9._-]`, so they need no escaping anywhere. No chain
//! of references leads back to itself without passing through a member or an item.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

pub type Schema = Value;
pub type Definitions = BTreeMap<String, Schema>;

pub const REF_PREFIX: &str = "#/$defs/";

pub const JSON_TYPES: [&str; 7] = [
    "array", "boolean", "integer", "null", "number", "object", "string",
];

/// Keywords whose value is one schema.
pub const HOLDS_ONE: [&str; 11] = [
    "additionalProperties",
    "contains",
    "contentSchema",
    "else",
    "if",
    "items",
    "not",
    "propertyNames",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];
/// Keywords whose value is a list of schemas.
pub const HOLDS_LIST: [&str; 4] = ["allOf", "anyOf", "oneOf", "prefixItems"];
/// Keywords whose value maps names to schemas.
pub const HOLDS_MAP: [&str; 3] = ["dependentSchemas", "patternProperties", "properties"];

/// A keyword's value. Most schemas have so few that a search is quicker than a hash.
pub fn get<'a>(schema: &'a Schema, keyword: &str) -> Option<&'a Value> {
    match schema.as_object()? {
        few if few.len() <= 12 => few.iter().find(|it| it.0 == keyword).map(|it| it.1),
        many => many.get(keyword),
    }
}

/// The value of a `$ref` to a definition.
pub fn reference(key: &str) -> String {
    format!("{REF_PREFIX}{key}")
}

/// The key of the definition that this schema's `$ref` names.
pub fn target(schema: &Schema) -> Option<&str> {
    get(schema, "$ref")?.as_str()?.strip_prefix(REF_PREFIX)
}

/// The definition that this schema's `$ref` names.
pub fn referent<'a>(schema: &Schema, definitions: &'a Definitions) -> Option<&'a Schema> {
    definitions.get(target(schema)?)
}

pub fn properties(schema: &Schema) -> impl Iterator<Item = (&String, &Schema)> {
    let members = get(schema, "properties").and_then(Value::as_object);
    members.into_iter().flatten()
}

pub fn required(schema: &Schema) -> impl Iterator<Item = &str> {
    list(schema, "required").iter().filter_map(Value::as_str)
}

/// The items of a keyword whose value is a list.
pub fn list<'a>(schema: &'a Schema, keyword: &str) -> &'a [Value] {
    let items = get(schema, keyword).and_then(Value::as_array);
    items.map_or(&[], Vec::as_slice)
}

/// The names in a schema's own `type`.
pub fn type_names(schema: &Schema) -> impl Iterator<Item = &str> {
    let one = get(schema, "type").and_then(Value::as_str);
    let many = list(schema, "type").iter().filter_map(Value::as_str);
    one.into_iter().chain(many)
}

/// The branches of a schema's `oneOf`, and those of its `anyOf`.
pub fn choices(schema: &Schema) -> impl Iterator<Item = &[Schema]> {
    let lists = [list(schema, "oneOf"), list(schema, "anyOf")];
    lists.into_iter().filter(|branches| !branches.is_empty())
}

/// Calls `visit` on a schema and on each one inside it, parents first. Follows no reference.
pub fn walk<'a>(schema: &'a Schema, visit: &mut impl FnMut(&'a Schema)) {
    visit(schema);
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let keyword = keyword.as_str();
        match value {
            Value::Array(items) if HOLDS_LIST.contains(&keyword) => {
                items.iter().for_each(|item| walk(item, visit));
            }
            Value::Object(named) if HOLDS_MAP.contains(&keyword) => {
                named.values().for_each(|item| walk(item, visit));
            }
            _ if HOLDS_ONE.contains(&keyword) => walk(value, visit),
            _ => {}
        }
    }
}

/// The schemas directly inside one.
pub fn children_mut(schema: &mut Schema) -> Vec<&mut Schema> {
    let keywords = schema.as_object_mut().into_iter().flatten();
    let held = keywords.filter_map(|(keyword, value)| held_mut(keyword, value));
    held.flatten().collect()
}

/// The schemas in a keyword's value, if the keyword holds schemas.
pub fn held_mut<'a>(keyword: &str, value: &'a mut Value) -> Option<Vec<&'a mut Schema>> {
    if HOLDS_ONE.contains(&keyword) {
        Some(vec![value])
    } else if HOLDS_LIST.contains(&keyword) {
        Some(value.as_array_mut()?.iter_mut().collect())
    } else if HOLDS_MAP.contains(&keyword) {
        Some(value.as_object_mut()?.values_mut().collect())
    } else {
        None
    }
}

/// Calls `change` on each schema inside one and on itself, children first.
pub fn rewrite(schema: &mut Schema, change: &mut impl FnMut(&mut Schema)) {
    for child in children_mut(schema) {
        rewrite(child, change);
    }
    change(schema);
}

/// The keys that a schema names itself.
pub fn references(schema: &Schema) -> Vec<&str> {
    let mut keys = Vec::new();
    walk(schema, &mut |inner| keys.extend(target(inner)));
    keys
}

/// The keys of the definitions that these schemas refer to, directly or not.
pub fn reachable<'a>(
    roots: impl IntoIterator<Item = &'a Schema>,
    definitions: &'a Definitions,
) -> BTreeSet<&'a str> {
    walk_reachable(roots, definitions, &mut |_| {})
}

/// Walks these schemas and the definitions that they reach, and gives those definitions' keys.
pub fn walk_reachable<'a>(
    roots: impl IntoIterator<Item = &'a Schema>,
    definitions: &'a Definitions,
    visit: &mut impl FnMut(&'a Schema),
) -> BTreeSet<&'a str> {
    let mut found = BTreeSet::new();
    let mut pending: Vec<&Schema> = roots.into_iter().collect();
    while let Some(schema) = pending.pop() {
        walk(schema, &mut |inner| {
            visit(inner);
            if let Some(key) = target(inner)
                && found.insert(key)
            {
                pending.extend(definitions.get(key));
            }
        });
    }
    found
}

/// Whether a schema, or one inside it or reached from it, has this keyword.
pub fn mentions(schema: &Schema, definitions: &Definitions, keyword: &str) -> bool {
    let mut found = false;
    walk_reachable([schema], definitions, &mut |it| {
        found |= get(it, keyword).is_some()
    });
    found
}

/// The definitions that these schemas reach, as a `$defs`.
pub fn needed<'a>(
    roots: impl IntoIterator<Item = &'a Schema>,
    definitions: &'a Definitions,
) -> Map<String, Value> {
    let keys = reachable(roots, definitions).into_iter();
    keys.filter_map(|key| Some((key.to_owned(), definitions.get(key)?.clone())))
        .collect()
}
