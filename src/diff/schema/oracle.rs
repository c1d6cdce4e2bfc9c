//! Asks the validator what single keywords mean, so that no second opinion on them exists.

use std::cell::RefCell;
use std::collections::HashMap;

use opgen::validator::{Assertions, Patterns};
use serde_json::{Value, json};

use super::fact::Shift;
use super::pattern::lost_and_gained;
use crate::model::Schema;

/// The keywords that constrain a string or a number.
pub const SCALAR: [&str; 9] = [
    "exclusiveMaximum",
    "exclusiveMinimum",
    "format",
    "maxLength",
    "maximum",
    "minLength",
    "minimum",
    "multipleOf",
    "pattern",
];

#[derive(Default)]
pub struct Oracle {
    assertions: RefCell<HashMap<Value, Option<Assertions>>>,
    /// Whether the validator knows each format.
    formats: RefCell<HashMap<Value, bool>>,
    patterns: RefCell<Patterns>,
    shifts: RefCell<HashMap<String, Shift>>,
}

impl Oracle {
    fn ask(&self, keyword: &str, argument: &Value, value: &Value) -> Option<bool> {
        if let ("pattern", Some(pattern), Some(text)) = (keyword, argument.as_str(), value.as_str())
        {
            let mut patterns = self.patterns.borrow_mut();
            patterns.compile(pattern)?;
            return Some(patterns.matches(pattern, text));
        }
        let mut schema = json!({ keyword: argument });
        opgen::json::normalise(&mut schema);
        let mut known = self.assertions.borrow_mut();
        let assertions = known.entry(schema).or_insert_with_key(Assertions::new);
        Some(assertions.as_ref()?.admit(value))
    }

    pub fn passes(&self, keyword: &str, argument: &Value, value: &Value) -> bool {
        self.ask(keyword, argument, value).unwrap_or(true)
    }

    /// What it means that a text must match all of `new` in place of all of `old`.
    pub fn patterns(&self, old: &[&str], new: &[&str]) -> Shift {
        let mut known = self.shifts.borrow_mut();
        *known
            .entry(json!([old, new]).to_string())
            .or_insert_with(|| match lost_and_gained(old, new) {
                Some((lost, gained)) => Shift::of(lost, gained).unwrap_or(Shift::Harmless),
                None => Shift::Repatterned,
            })
    }

    pub fn asserts(&self, format: &Value) -> bool {
        *self
            .formats
            .borrow_mut()
            .entry(format.clone())
            .or_insert_with(|| {
                let options = jsonschema::draft202012::options()
                    .offline()
                    .should_validate_formats(true);
                options
                    .should_ignore_unknown_formats(false)
                    .build(&json!({"format": format}))
                    .is_ok()
            })
    }

    /// Whether a value passes the [`SCALAR`] keywords of all these schemas.
    pub fn admits(&self, parts: &[&Schema], value: &Value) -> bool {
        let mut stated = parts
            .iter()
            .flat_map(|part| SCALAR.iter().filter_map(|key| Some((key, part.get(key)?))));
        stated.all(|(keyword, argument)| self.passes(keyword, argument, value))
    }
}
