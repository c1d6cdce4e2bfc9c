//! Booleans, numbers and strings.

use std::collections::HashMap;

use serde_json::Value;

use super::{Conjunction, Lowered, Lowering};
use crate::emit::rust::items::{Body, Type};
use crate::model::Kinds;
use crate::model::integers::IntegerRange;
use crate::model::schema::{self, Schema};

const NUMBER: &str = "runtime::serde_json::Number";

/// Up to here an `f64` holds every integer.
const EXACT_FLOATS: f64 = (1u64 << 53) as f64;

impl<'a> Lowering<'a> {
    /// The type of a schema whose values are all of one scalar type.
    pub(super) fn scalar(&self, all: &Conjunction<'a>, kinds: Kinds) -> Option<Lowered> {
        let path = match kinds {
            Kinds::BOOLEAN => "bool",
            Kinds::INTEGER => self.integer(all),
            Kinds::NUMBER => number(all),
            Kinds::STRING => string(all),
            _ => return None,
        };
        let own_types = &self.model.options.rust_types;
        if let Some(own) = all.text("format").and_then(|format| own_types.get(format)) {
            return Some(Lowered::Plain(Type::path(own)));
        }
        let domain = all.domain(&self.domains);
        if kinds != Kinds::STRING || domain.open.has(Kinds::STRING) {
            return Some(Lowered::Plain(Type::path(path)));
        }
        let docs = value_docs(all);
        let words = domain.listed.iter().filter_map(|value| value.as_str());
        let words = words.map(|word| (word.to_owned(), docs.get(word).map(|&doc| doc.to_owned())));
        Some(Lowered::New(Body::Enum(words.collect())))
    }

    fn integer(&self, all: &Conjunction<'a>) -> &'static str {
        let branches = all.choices().flat_map(|(_, branches)| branches);
        let mut wide_branch = false;
        schema::walk_reachable(branches, &self.model.contract.definitions, &mut |inner| {
            wide_branch |= IntegerRange::of(&[inner]) != IntegerRange::Signed;
        });
        match IntegerRange::of(&all.own().collect::<Vec<_>>()) {
            IntegerRange::Unsigned => "u64",
            IntegerRange::Signed if !wide_branch => "i64",
            _ => NUMBER,
        }
    }
}

/// `f64` would round a large integer, unless the schema says that it is a float or rules it out.
fn number(all: &Conjunction) -> &'static str {
    let bounded = |keywords: [&str; 2]| {
        let bounds = keywords.into_iter().flat_map(|keyword| all.stated(keyword));
        bounds
            .filter_map(Value::as_f64)
            .any(|bound| bound.abs() < EXACT_FLOATS)
    };
    let small =
        bounded(["minimum", "exclusiveMinimum"]) && bounded(["maximum", "exclusiveMaximum"]);
    if small || matches!(all.text("format"), Some("float" | "double")) {
        "f64"
    } else {
        NUMBER
    }
}

fn string(all: &Conjunction) -> &'static str {
    // These types write a value in their own spelling, which such a constraint could reject.
    if all.states_any(&["pattern", "minLength", "maxLength"]) && all.text("format") != Some("date")
    {
        return "String";
    }
    match all.text("format") {
        Some("uuid") => "runtime::uuid::Uuid",
        Some("date") => "runtime::chrono::NaiveDate",
        Some("date-time") => "runtime::chrono::DateTime<runtime::chrono::FixedOffset>",
        _ => "String",
    }
}

/// The descriptions of the branches that stand for one string each.
fn value_docs<'a>(all: &Conjunction<'a>) -> HashMap<&'a str, &'a str> {
    let documented = |branch: &'a Schema| {
        let only = match schema::list(branch, "enum") {
            [only] => only,
            _ => branch.get("const")?,
        };
        Some((only.as_str()?, branch.get("description")?.as_str()?))
    };
    all.choices()
        .flat_map(|(_, branches)| branches)
        .filter_map(documented)
        .collect()
}
