//! What a part of a rule comes to: its shape and its claim, or a mistake.

use super::satisfy::Claim;
use super::shape::Shape;
use crate::model::Kinds;

pub(super) struct Mistake {
    pub message: String,
    pub help: String,
}

impl Mistake {
    pub fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            help: help.into(),
        }
    }
}

pub(super) type Checked<'a> = Result<(Shape<'a>, Claim), Mistake>;

pub(super) fn plain<'a>(kinds: Kinds) -> Checked<'a> {
    Ok((Shape::of(kinds), Claim::Unknown))
}

pub(super) fn condition<'a>(claim: Claim) -> Checked<'a> {
    Ok((Shape::of(Kinds::BOOLEAN), claim))
}

pub(super) fn require(shape: &Shape, kinds: Kinds, by: &str, help: &str) -> Result<(), Mistake> {
    match shape.kinds.has(kinds) {
        true => Ok(()),
        false => Err(Mistake::new(
            format!("{by} can't take {}", shape.described()),
            help,
        )),
    }
}

/// CEL adds no `int` to a `double`, and a `number` is always a `double`.
pub(super) fn computed(kinds: Kinds) -> Kinds {
    if kinds != Kinds::ANY && kinds.has(Kinds::FRACTION) {
        kinds.without(Kinds::INTEGER)
    } else {
        kinds
    }
}
