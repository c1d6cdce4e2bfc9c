//! The keywords that judge one value and hold no schema.

use std::cmp::Ordering::{self, Equal, Greater, Less};
use std::collections::HashSet;

use serde_json::{Number, Value};

use super::formats::Delegated;
use crate::contract::Kinds;
use crate::json::{self, compare};

/// In the order in which their flaws are told.
pub(super) const KEYWORDS: [&str; 17] = [
    "type",
    "const",
    "enum",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "minItems",
    "maxItems",
    "minProperties",
    "maxProperties",
    "required",
    "dependentRequired",
    "format",
];

/// Those keywords of one schema.
pub struct Assertions(Vec<Assertion>);

struct Assertion {
    test: Test,
    /// What is said of a value that fails it.
    detail: String,
}

enum Test {
    Type(Kinds),
    /// The scalars, and the lists and objects.
    Among(HashSet<Value>, Vec<Value>),
    /// A number may not compare with the limit in either of these ways.
    Bound(Number, [Ordering; 2]),
    /// The size of a value of this kind may not compare with the limit in this way.
    Size(Kinds, u64, Ordering),
    /// An object has the first member, or lacks the second if there is one.
    Has(String, Option<String>),
    Delegated(Delegated),
}

/// What kind of keyword a value has failed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Failure<'a> {
    Type,
    Value,
    Missing(&'a str),
    Other,
}

impl Assertions {
    /// `schema` is normalised. `None` if a keyword is malformed.
    pub fn new(schema: &Value) -> Option<Self> {
        let mut all = Vec::new();
        for (keyword, argument) in KEYWORDS
            .iter()
            .filter_map(|it| Some((*it, schema.get(it)?)))
        {
            let mut add = |test, detail| all.push(Assertion { test, detail });
            let names = |list: &Value| serde_json::from_value::<Vec<String>>(list.clone()).ok();
            match keyword {
                "type" => {
                    let kinds = Kinds::typed(schema);
                    let plural = if kinds.names().len() == 1 { "" } else { "s" };
                    let detail = format!(
                        "is not of type{plural} \"{}\"",
                        kinds.names().join("\", \"")
                    );
                    add(Test::Type(kinds), detail);
                }
                "const" => add(
                    among(std::slice::from_ref(argument)),
                    format!("must be {argument}"),
                ),
                "enum" => add(
                    among(argument.as_array()?),
                    format!("must be one of {argument}"),
                ),
                "required" | "dependentRequired" => {
                    let lists = match argument.as_object() {
                        Some(lists) => {
                            Vec::from_iter(lists.iter().map(|(key, it)| (Some(key), it)))
                        }
                        None => vec![(None, argument)],
                    };
                    for (given, list) in lists {
                        for name in names(list)? {
                            add(Test::Has(name, given.cloned()), "is required".to_owned());
                        }
                    }
                }
                "multipleOf" | "format" => {
                    let detail = match argument {
                        Value::String(format) => format!("is not a valid {format}"),
                        factor => format!("is not a multiple of {factor}"),
                    };
                    add(Test::Delegated(Delegated::new(keyword, argument)?), detail);
                }
                _ => all.push(
                    bound(keyword, argument.as_number()?).or_else(|| size(keyword, argument))?,
                ),
            }
        }
        Some(Self(all))
    }

    pub fn admit(&self, value: &Value) -> bool {
        self.0.iter().all(|it| it.test.passes(value))
    }

    /// Each with a sentence about the value, or about its missing member, without the subject.
    pub(super) fn failures<'a>(
        &'a self,
        value: &'a Value,
    ) -> impl Iterator<Item = (Failure<'a>, &'a str)> {
        let failed = self.0.iter().filter(|it| !it.test.passes(value));
        failed.map(|Assertion { test, detail }| {
            let kind = match test {
                Test::Type(_) => Failure::Type,
                Test::Among(..) => Failure::Value,
                Test::Has(name, _) => Failure::Missing(name),
                Test::Bound(..) | Test::Size(..) | Test::Delegated(_) => Failure::Other,
            };
            (kind, detail.as_str())
        })
    }
}

fn among(values: &[Value]) -> Test {
    let (nested, scalars): (Vec<_>, Vec<_>) = values
        .iter()
        .cloned()
        .partition(|it| it.is_array() || it.is_object());
    Test::Among(HashSet::from_iter(scalars), nested)
}

fn bound(keyword: &str, limit: &Number) -> Option<Assertion> {
    let (refused, words) = match keyword {
        "minimum" => ([Less, Less], "less than the minimum"),
        "maximum" => ([Greater, Greater], "greater than the maximum"),
        "exclusiveMinimum" => ([Less, Equal], "less than or equal to the minimum"),
        "exclusiveMaximum" => ([Greater, Equal], "greater than or equal to the maximum"),
        _ => return None,
    };
    Some(Assertion {
        test: Test::Bound(limit.clone(), refused),
        detail: format!("is {words} of {limit}"),
    })
}

fn size(keyword: &str, limit: &Value) -> Option<Assertion> {
    let limit = limit
        .as_u64()
        .or(limit.as_f64().filter(|it| *it >= 0.0).map(|it| it as u64))?;
    let (end, what) = keyword.split_at_checked(3)?;
    let (kinds, words, units) = match what {
        "Length" => (
            Kinds::STRING,
            ["is shorter", "is longer"],
            ["character", "characters"],
        ),
        "Items" => (Kinds::ARRAY, ["has less", "has more"], ["item", "items"]),
        _ => (
            Kinds::OBJECT,
            ["has less", "has more"],
            ["property", "properties"],
        ),
    };
    let is_most = end == "max";
    Some(Assertion {
        test: Test::Size(kinds, limit, if is_most { Greater } else { Less }),
        detail: format!(
            "{} than {limit} {}",
            words[usize::from(is_most)],
            units[usize::from(limit != 1)]
        ),
    })
}

impl Test {
    fn passes(&self, value: &Value) -> bool {
        match (self, value) {
            (Self::Type(kinds), _) => Kinds::admitting(value).within(*kinds),
            (Self::Among(_, nested), Value::Array(_) | Value::Object(_)) => {
                nested.iter().any(|it| is_same(it, value))
            }
            (Self::Among(scalars, _), Value::Number(_)) => {
                let mut number = value.clone();
                json::normalise(&mut number);
                scalars.contains(&number)
            }
            (Self::Among(scalars, _), _) => scalars.contains(value),
            (Self::Bound(limit, refused), Value::Number(number)) => {
                !refused.contains(&compare(number, limit))
            }
            (Self::Size(kinds, limit, refused), _) if Kinds::of(value) == *kinds => {
                let size = match value {
                    Value::String(text) => text.chars().count(),
                    Value::Array(items) => items.len(),
                    other => other.as_object().map_or(0, |it| it.len()),
                };
                (size as u64).cmp(limit) != *refused
            }
            (Self::Has(name, given), Value::Object(members)) => {
                members.contains_key(name)
                    || given.as_ref().is_some_and(|it| !members.contains_key(it))
            }
            (Self::Delegated(test), _) => test.passes(value),
            (Self::Bound(..) | Self::Size(..) | Self::Has(..), _) => true,
        }
    }
}

fn is_same(one: &Value, other: &Value) -> bool {
    match (one, other) {
        (Value::Number(a), Value::Number(b)) => compare(a, b) == Equal,
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_same(a, b))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter()
                    .all(|(name, a)| b.get(name).is_some_and(|b| is_same(a, b)))
        }
        _ => one == other,
    }
}
