//! Schemas as the model holds them, and the ways to walk them.
//!
//! A model's schema is plain JSON Schema 2020-12 with its keys in the order written. It has no
//! short forms and no `$defs` of its own, and each `$ref` is `#/$defs/KEY` for a key of
//! [`Definitions`]. Keys hold only `[A-Za-z0-9._-]`, so they need no escaping anywhere. No chain
//! of references leads back to itself without passing through a member or an item.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use serde_json::Value;

pub type Schema = Value;
pub type Definitions = BTreeMap<String, Schema>;

const REF_PREFIX: &str = "#/$defs/";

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

/// The value of a `$ref` to a definition.
pub fn reference(key: &str) -> String {
    format!("{REF_PREFIX}{key}")
}

/// The key of the definition that this schema's `$ref` names.
pub fn target(schema: &Schema) -> Option<&str> {
    schema.get("$ref")?.as_str()?.strip_prefix(REF_PREFIX)
}

pub fn properties(schema: &Schema) -> impl Iterator<Item = (&String, &Schema)> {
    let members = schema.get("properties").and_then(Value::as_object);
    members.into_iter().flatten()
}

pub fn required(schema: &Schema) -> impl Iterator<Item = &str> {
    list(schema, "required").iter().filter_map(Value::as_str)
}

/// The items of a keyword whose value is a list.
pub fn list<'a>(schema: &'a Schema, keyword: &str) -> &'a [Value] {
    let items = schema.get(keyword).and_then(Value::as_array);
    items.map_or(&[], Vec::as_slice)
}

/// The names in a schema's own `type`.
pub fn type_names(schema: &Schema) -> impl Iterator<Item = &str> {
    let one = schema.get("type").and_then(Value::as_str);
    let many = list(schema, "type").iter().filter_map(Value::as_str);
    one.into_iter().chain(many)
}

/// The branches of a schema's `oneOf`, and those of its `anyOf`.
pub fn choices(schema: &Schema) -> impl Iterator<Item = &[Schema]> {
    let lists = [list(schema, "oneOf"), list(schema, "anyOf")];
    lists.into_iter().filter(|branches| !branches.is_empty())
}

/// A member's name as one step of a JSON pointer.
pub fn pointer_step(name: &str) -> String {
    name.replace('~', "~0").replace('/', "~1")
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

/// Each key that leads to one of `ends`, with that end. An edge goes from a user to what it uses.
pub fn leading_to<'k>(
    edges: impl Iterator<Item = (&'k str, &'k str)>,
    ends: impl Iterator<Item = &'k str>,
) -> BTreeMap<&'k str, &'k str> {
    let mut users = HashMap::<&str, Vec<&str>>::new();
    edges.for_each(|(user, used)| users.entry(used).or_default().push(user));
    let mut pending: Vec<_> = ends.map(|end| (end, end)).collect();
    let mut found = BTreeMap::new();
    while let Some((key, end)) = pending.pop() {
        found.entry(key).or_insert(end);
        let users = users.remove(key).into_iter().flatten();
        pending.extend(users.map(|user| (user, end)));
    }
    found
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

/// The schemas that a value must all satisfy: this one, and what its `$ref` and `allOf` bring.
///
/// What a schema refers to comes before it, so inherited members precede its own.
pub fn conjuncts<'a>(schema: &'a Schema, definitions: &'a Definitions) -> Vec<&'a Schema> {
    let mut found = Vec::new();
    let mut seen = BTreeSet::new();
    let mut pending = vec![schema];
    while let Some(schema) = pending.pop() {
        found.push(schema);
        let key = target(schema).filter(|key| seen.insert(*key));
        pending.extend(key.and_then(|key| definitions.get(key)));
        pending.extend(list(schema, "allOf"));
    }
    found.reverse();
    found
}

/// The values that an `integer` can hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IntegerRange {
    Signed,
    Unsigned,
    /// The bounds reach below zero and above the signed range.
    Both,
}

impl IntegerRange {
    /// The range that the bounds and formats of these conjuncts need.
    pub fn of(conjuncts: &[&Schema]) -> Self {
        let stated = |keywords: [&'static str; 3]| {
            let values = conjuncts.iter().flat_map(move |schema| {
                let bounds = keywords
                    .into_iter()
                    .filter_map(|keyword| schema.get(keyword));
                bounds.chain(list(schema, "enum"))
            });
            values.filter_map(Value::as_number)
        };
        let formatted = conjuncts
            .iter()
            .any(|schema| matches!(schema["format"].as_str(), Some("uint" | "uint64")));
        let high = stated(["maximum", "exclusiveMaximum", "const"])
            .chain(stated(["minimum", "exclusiveMinimum", "const"]))
            .any(|n| n.as_i64().is_none() && n.as_f64() >= Some(i64::MAX as f64));
        let floored = conjuncts.iter().any(|schema| {
            schema["minimum"].as_f64() >= Some(0.0)
                || schema["exclusiveMinimum"].as_f64() >= Some(-1.0)
        });
        match (formatted, high, floored) {
            (true, _, _) | (_, true, true) => Self::Unsigned,
            (_, true, false) => Self::Both,
            _ => Self::Signed,
        }
    }

    pub fn limits(self) -> (i64, u64) {
        match self {
            Self::Signed => (i64::MIN, i64::MAX.unsigned_abs()),
            Self::Unsigned => (0, u64::MAX),
            Self::Both => (i64::MIN, u64::MAX),
        }
    }
}

/// Whether the only numbers that a schema's own `type` admits are integers.
pub fn is_integer(schema: &Schema) -> bool {
    let states = |name| type_names(schema).any(|stated| stated == name);
    states("integer") && !states("number")
}

/// Drops the bounds that an integer has anyway, so that stating them changes no contract.
pub fn drop_implied_bounds(schema: &mut Schema) {
    let alone = schema.get("$ref").is_none() && schema.get("allOf").is_none();
    if !alone || !is_integer(schema) {
        return;
    }
    let range = IntegerRange::of(&[schema]);
    let (low, high) = range.limits();
    for (keyword, limit) in [("minimum", Value::from(low)), ("maximum", high.into())] {
        if schema.get(keyword) == Some(&limit) {
            let mut without = schema.clone();
            if let Some(members) = without.as_object_mut() {
                members.shift_remove(keyword);
            }
            if IntegerRange::of(&[&without]) == range {
                *schema = without;
            }
        }
    }
}
