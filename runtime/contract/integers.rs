//! The 64-bit range that each `integer` has, stated or not.

use serde_json::{Value, json};

use super::resolve::conjuncts;
use super::schema::get;
use super::schema::{Definitions, Schema, children_mut, list, type_names};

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
                    .filter_map(|keyword| get(schema, keyword));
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
    let alone = get(schema, "$ref").is_none() && get(schema, "allOf").is_none();
    if !alone || !is_integer(schema) {
        return;
    }
    let range = IntegerRange::of(&[schema]);
    let (low, high) = range.limits();
    for (keyword, limit) in [("minimum", Value::from(low)), ("maximum", high.into())] {
        if get(schema, keyword) == Some(&limit) {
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

/// The `format` that says how wide an integer is, given its bounds, if 32 bits are too few.
pub fn implied_format(schema: &Schema) -> Option<&'static str> {
    let is_small = |keywords: [&str; 2]| {
        keywords.iter().any(|it| {
            schema[it]
                .as_i64()
                .is_some_and(|it| i32::try_from(it).is_ok())
        })
    };
    let is_plain = is_integer(schema)
        && ["enum", "const", "$ref", "allOf"]
            .iter()
            .all(|it| schema.get(it).is_none());
    let is_wide =
        !is_small(["minimum", "exclusiveMinimum"]) || !is_small(["maximum", "exclusiveMaximum"]);
    (is_plain && is_wide && IntegerRange::of(&[schema]) == IntegerRange::Signed).then_some("int64")
}

/// A copy in which each integer states its 64-bit range.
pub fn bounded(schema: &Schema, whole: bool, definitions: &Definitions) -> Schema {
    let mut copy = schema.clone();
    bound(&mut copy, whole, definitions);
    copy
}

/// The range depends on all of a value's conjuncts, so only a `whole` schema states it.
fn bound(schema: &mut Schema, whole: bool, definitions: &Definitions) {
    let range = Some(conjuncts(schema, definitions))
        .filter(|parts| whole && parts.iter().any(|part| is_integer(part)))
        .map(|parts| IntegerRange::of(&parts).limits());
    let parts = schema
        .as_object_mut()
        .and_then(|members| members.remove("allOf"));
    for child in children_mut(schema) {
        bound(child, true, definitions);
    }
    let mut parts = match parts {
        Some(Value::Array(parts)) => parts,
        _ => Vec::new(),
    };
    parts
        .iter_mut()
        .for_each(|part| bound(part, false, definitions));
    parts.extend(range.map(|(low, high)| json!({"minimum": low, "maximum": high})));
    if let Some(members) = schema.as_object_mut().filter(|_| !parts.is_empty()) {
        members.insert("allOf".to_owned(), parts.into());
    }
}
