//! One difference between two schemas, and what it means for an input and for an output.

use crate::diff::change::Class;
use crate::diff::spot::Spot;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Direction {
    Input,
    Output,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Shift {
    /// Fewer values are admitted.
    Narrower,
    /// More values are admitted.
    Wider,
    /// More are admitted, of a sort that readers are told to expect: a listed value, a variant.
    Grown,
    /// A field that is gone, or values that are both lost and gained.
    Different,
    Undecided,
    /// One pattern stands for another, and may admit more.
    Repatterned,
    /// A number keeps its values, but its `format` now asks a client for a wider type.
    Retyped,
    /// A field was named in an object that took any value under that name.
    Claimed,
    /// A field was named in an object that refused it.
    Admitted,
    /// An input is no longer hidden.
    Revealed,
    /// The same values are admitted.
    Harmless,
    Wording,
}

#[derive(Clone, Debug)]
pub struct Fact {
    pub at: Spot,
    pub shift: Shift,
    pub code: &'static str,
    /// What follows the place's name in a sentence.
    pub text: String,
}

impl Fact {
    /// The text for an object that is no longer closed.
    pub const OPENED: &str = "may now have fields that it doesn't name";

    pub(super) fn new(at: Spot, shift: Shift, code: &'static str, text: String) -> Self {
        Self {
            at,
            shift,
            code,
            text,
        }
    }

    pub(super) fn has_meaning(&self) -> bool {
        self.shift != Shift::Wording
    }

    /// The class, and the reason for it where the text leaves that open.
    pub fn verdict(&self, direction: Direction) -> (Class, &'static str) {
        use Direction::{Input, Output};
        match (self.shift, direction) {
            (Shift::Repatterned, Output) => (Class::Breaking, "; it is not known to admit no more"),
            (Shift::Retyped, Output) => (Class::Risky, "; a client's type may not hold it"),
            (Shift::Narrower, Input) | (Shift::Wider, Output) | (Shift::Different, _) => {
                (Class::Breaking, "")
            }
            (Shift::Admitted, Output) => (Class::Breaking, "; the object promised no other fields"),
            (Shift::Claimed, Input) => (Class::Risky, "; the open object took any value for it"),
            (Shift::Grown, Output) | (Shift::Undecided | Shift::Repatterned, _) => {
                (Class::Risky, "")
            }
            (Shift::Revealed, Input) => (Class::Weakened, "; logs and approvals will show it"),
            _ => (Class::Compatible, ""),
        }
    }
}

impl Shift {
    /// The shift of a set of values, from whether it lost some and whether it gained some.
    pub(super) fn of(lost: bool, gained: bool) -> Option<Self> {
        match (lost, gained) {
            (true, true) => Some(Self::Different),
            (true, false) => Some(Self::Narrower),
            (false, true) => Some(Self::Wider),
            (false, false) => None,
        }
    }
}

/// Whether a keyword judges no value.
pub(super) fn is_note(keyword: &str) -> bool {
    const NOTES: [&str; 11] = [
        "$comment",
        "contentEncoding",
        "contentMediaType",
        "contentSchema",
        "default",
        "deprecated",
        "description",
        "examples",
        "readOnly",
        "title",
        "writeOnly",
    ];
    keyword.starts_with("x-") || NOTES.contains(&keyword)
}
