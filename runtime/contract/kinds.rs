//! Which JSON types a schema admits.

use std::ops::{BitAnd, BitOr};

use serde_json::Value;

use super::schema::{Schema, get, type_names};

/// A set of JSON types, with whole numbers apart from the others.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Kinds(u8);

const NAMES: [(&str, Kinds); 7] = [
    ("null", Kinds::NULL),
    ("boolean", Kinds::BOOLEAN),
    ("integer", Kinds::INTEGER),
    ("number", Kinds::NUMBER),
    ("string", Kinds::STRING),
    ("array", Kinds::ARRAY),
    ("object", Kinds::OBJECT),
];

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const BOOLEAN: Self = Self(2);
    pub const INTEGER: Self = Self(4);
    pub const FRACTION: Self = Self(8);
    pub const NUMBER: Self = Self(Self::INTEGER.0 | Self::FRACTION.0);
    pub const STRING: Self = Self(16);
    pub const ARRAY: Self = Self(32);
    pub const OBJECT: Self = Self(64);
    pub const ANY: Self = Self(127);

    /// Whether it holds any of `other`.
    pub fn has(self, other: Self) -> bool {
        self & other != Self::NONE
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    /// By its spelling: `3.0` is a fraction.
    pub fn of(value: &Value) -> Self {
        match value {
            Value::Null => Self::NULL,
            Value::Bool(_) => Self::BOOLEAN,
            Value::Number(number) if number.is_f64() => Self::FRACTION,
            Value::Number(_) => Self::INTEGER,
            Value::String(_) => Self::STRING,
            Value::Array(_) => Self::ARRAY,
            Value::Object(_) => Self::OBJECT,
        }
    }

    pub fn named(name: &str) -> Self {
        let found = NAMES.iter().find(|(known, _)| name == *known);
        found.map_or(Self::ANY, |(_, kinds)| *kinds)
    }

    /// As a schema's `type` would list them.
    pub fn names(self) -> Vec<&'static str> {
        let numeric = self & Self::NUMBER;
        let held = NAMES
            .iter()
            .filter(|(_, kinds)| match kinds.has(Self::NUMBER) {
                true => *kinds == numeric,
                false => self.has(*kinds),
            });
        held.map(|(name, _)| *name).collect()
    }

    pub fn within(self, other: Self) -> bool {
        self & other == self
    }

    /// Those of the values that equal `value`, however they are spelt.
    pub fn admitting(value: &Value) -> Self {
        match value.as_f64() {
            Some(number) if number.fract() == 0.0 => Self::INTEGER,
            Some(_) => Self::NUMBER,
            None => Self::of(value),
        }
    }

    /// What a schema's own `type` admits.
    pub fn typed(schema: &Schema) -> Self {
        match type_names(schema).map(Self::named).reduce(BitOr::bitor) {
            None if *schema == false => Self::NONE,
            stated => stated.unwrap_or(Self::ANY),
        }
    }

    /// What its own `type`, `enum` and `const` admit together.
    pub fn stated(schema: &Schema) -> Self {
        let many = get(schema, "enum")
            .and_then(Value::as_array)
            .map(|it| it.iter().map(Self::admitting).collect());
        let one = get(schema, "const").map(Self::admitting);
        many.into_iter()
            .chain(one)
            .fold(Self::typed(schema), BitAnd::bitand)
    }
}

/// The union.
impl FromIterator<Self> for Kinds {
    fn from_iter<I: IntoIterator<Item = Self>>(all: I) -> Self {
        all.into_iter().fold(Self::NONE, BitOr::bitor)
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for Kinds {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}
