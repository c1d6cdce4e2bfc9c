//! Comparisons in a rule: whether their sides can ever agree, and what they claim of a call.

use std::cmp::Ordering::{self, Equal};
use std::rc::Rc;

use serde_json::Value;

use super::mistake::{Checked, Mistake, condition};
use super::satisfy::{Claim, Subject};
use super::shape::Shape;
use crate::diagnostic::quote;
use crate::model::Kinds;
use crate::validate::report::{Report, listed};
use crate::validate::schema::Types;

const MOST_LISTED: usize = 12;

/// What a rule is judged by.
#[derive(Clone, Copy)]
pub(super) struct Project<'a, 'r> {
    pub types: &'a Types,
    pub report: &'r Report,
}

/// CEL compares an `int` with a `double`.
fn comparable(kinds: Kinds) -> Kinds {
    if kinds.has(Kinds::NUMBER) {
        kinds | Kinds::NUMBER
    } else {
        kinds
    }
}

impl<'a> Project<'a, '_> {
    pub fn remedy(&self, wrong: &str, valid: &[&str], what: &str) -> String {
        match self.report.nearest(wrong, valid.iter().copied()) {
            Some(right) => format!("did you mean {}?", quote(right)),
            None if valid.is_empty() => format!("it has no {what}"),
            None if valid.len() > MOST_LISTED => format!(
                "among its {what} are {}",
                listed(valid[..MOST_LISTED].iter().copied(), "and")
            ),
            None => format!("its {what} are {}", listed(valid.iter().copied(), "and")),
        }
    }

    /// With the claim that it is true.
    pub fn as_condition(&self, shape: Shape<'a>) -> (Shape<'a>, Claim) {
        let claim = if shape.kinds == Kinds::BOOLEAN {
            self.compares(&shape, &[Equal], &true.into())
        } else {
            Claim::Unknown
        };
        (shape, claim)
    }

    pub fn compares(&self, shape: &Shape<'a>, ways: &'static [Ordering], value: &Value) -> Claim {
        let definitions = &self.types.definitions;
        let Some(path) = shape
            .path
            .clone()
            .or_else(|| Some(shape.literal.as_ref()?.to_string()))
            .filter(|_| !value.is_array())
        else {
            return Claim::Unknown;
        };
        let of_boolean = (shape.kinds == Kinds::BOOLEAN).then(|| vec![false.into(), true.into()]);
        let subject = Subject {
            path,
            listed: shape
                .literal
                .clone()
                .map(|it| vec![it])
                .or_else(|| shape.listed(definitions))
                .or(of_boolean),
            range: shape.range(definitions),
            is_whole: !shape.kinds.has(Kinds::FRACTION),
            may_be_other: !shape.kinds.within(Kinds::NUMBER),
        };
        Claim::Compares(Rc::new(subject), ways, value.clone())
    }

    pub fn equality(&self, left: &Shape<'a>, right: &Shape<'a>) -> Result<Claim, Mistake> {
        let (own, other) = if left.literal.is_some() {
            (right, left)
        } else {
            (left, right)
        };
        if !comparable(own.kinds).has(other.kinds) {
            let help = match other.kinds {
                Kinds::NULL => "`has(…)` says whether a field is there",
                _ if own.kinds.has(Kinds::ARRAY) => "`in` says whether a list has an item",
                _ => "compare values of one type",
            };
            return Err(Mistake::new(
                format!("{} can never equal {}", own.described(), other.described()),
                help,
            ));
        }
        let (Some(value), definitions) = (
            other.literal.as_ref().filter(|it| !it.is_array()),
            &self.types.definitions,
        ) else {
            return Ok(Claim::Unknown);
        };
        if own.may_be(value, definitions) {
            return Ok(self.compares(own, &[Equal], value));
        }
        let values = Vec::from_iter(
            own.listed(definitions)
                .iter()
                .flatten()
                .map(|it| it.as_str().map_or(it.to_string(), str::to_owned)),
        );
        let help = match values.is_empty() {
            true if own.folded.is_some() => {
                "write it in the case that the other side is turned to".to_owned()
            }
            true => "its schema refuses that value".to_owned(),
            false => self.remedy(
                value.as_str().unwrap_or_default(),
                &Vec::from_iter(values.iter().map(String::as_str)),
                "values",
            ),
        };
        Err(Mistake::new(
            format!("{} can never equal {}", own.name(), other.name()),
            help,
        ))
    }

    /// `ways` are how `left` is to stand to `right`, and `mirrored` how `right` then stands to it.
    pub fn order(
        &self,
        left: &Shape<'a>,
        right: &Shape<'a>,
        ways: &'static [Ordering],
        mirrored: &'static [Ordering],
    ) -> Checked<'a> {
        if !(comparable(left.kinds) & right.kinds)
            .has(Kinds::NUMBER | Kinds::STRING | Kinds::BOOLEAN)
        {
            return Err(Mistake::new(
                format!(
                    "{} and {} have no order",
                    left.described(),
                    right.described()
                ),
                "compare two numbers or two strings; `size(…)` gives a length",
            ));
        }
        condition(match (&left.literal, &right.literal) {
            (_, Some(value)) => self.compares(left, ways, value),
            (Some(value), None) => self.compares(right, mirrored, value),
            (None, None) => Claim::Unknown,
        })
    }
}
