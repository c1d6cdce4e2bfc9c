//! Which JSON types a schema admits at a place in a value, and so what a text there means.

use std::borrow::Cow;
use std::collections::{BTreeMap, HashMap};
use std::ops::{BitAnd, BitOr};

use serde_json::Value;

use super::literal;
use crate::contract::Contract;
use crate::json::Step;

/// A set of JSON types.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Kinds(u8);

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

    fn named(name: &Value) -> Self {
        let found = NAMES.iter().find(|(known, _)| name == known);
        found.map_or(Self::ANY, |(_, kinds)| *kinds)
    }

    /// As a schema's `type` would list them.
    #[cfg(any(feature = "client", feature = "store"))]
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

    /// The value that `text` stands for. Text that fits none of the types stays a string.
    ///
    /// Where `5` would be read as a number, `"5"` with its quotes is the string. The value's
    /// numbers are yet to be settled.
    pub fn read(self, text: &str) -> Value {
        if self.without(Self::STRING) == Self::NONE {
            return text.into();
        }
        match parse(text) {
            Some(Value::String(inner))
                if inner.starts_with('"') || parse(&inner).is_some_and(|v| self.prefers(&v)) =>
            {
                inner.into()
            }
            Some(value) if self.prefers(&value) => match literal::mark(text) {
                Cow::Owned(marked) => parse(&marked).unwrap_or(value),
                Cow::Borrowed(_) => value,
            },
            _ => text.into(),
        }
    }

    /// Whether `value` is a better reading of its JSON text than that text as a string.
    fn prefers(self, value: &Value) -> bool {
        match Self::of(value) {
            Self::STRING => false,
            // `3.0` is an integer, and `3.5` is best refused as the number that it is.
            Self::FRACTION if !self.has(Self::STRING) => self.has(Self::NUMBER),
            kind => self.has(kind),
        }
    }
}

fn parse(text: &str) -> Option<Value> {
    let value: Value = serde_json::from_str(text).ok()?;
    (value.is_array() || value.is_object() || text.trim() == text).then_some(value)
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

fn union(kinds: impl IntoIterator<Item = Kinds>) -> Kinds {
    kinds.into_iter().fold(Kinds::NONE, BitOr::bitor)
}

/// A place in the values of a schema.
#[derive(Clone)]
pub(crate) struct Slot<'a> {
    definitions: &'a BTreeMap<String, Value>,
    root: &'a Value,
    steps: Vec<Step<'a>>,
}

/// What each definition gave with so many steps to go: a shared one is visited once.
type Visited<'a> = HashMap<(&'a str, usize), Kinds>;

impl<'a> Slot<'a> {
    pub fn new(contract: &'a Contract, root: &'a Value) -> Self {
        Self {
            definitions: &contract.definitions,
            root,
            steps: Vec::new(),
        }
    }

    pub fn member(&self, name: &'a str) -> Self {
        self.then(Step::Member(name))
    }

    pub fn item(&self, index: usize) -> Self {
        self.then(Step::Item(index))
    }

    fn then(&self, step: Step<'a>) -> Self {
        let mut next = self.clone();
        next.steps.push(step);
        next
    }

    pub fn kinds(&self) -> Kinds {
        self.under(self.root, &self.steps, &mut Visited::new())
    }

    fn under(&self, schema: &'a Value, steps: &[Step], visited: &mut Visited<'a>) -> Kinds {
        let mut kinds = self.stated(schema, steps, visited);
        let target = schema["$ref"].as_str();
        if let Some(key) = target.and_then(|target| target.strip_prefix("#/$defs/"))
            && let Some(definition) = self.definitions.get(key)
        {
            let known = visited.get(&(key, steps.len())).copied();
            let found = known.unwrap_or_else(|| self.under(definition, steps, visited));
            visited.insert((key, steps.len()), found);
            kinds = kinds & found;
        }
        for part in schema["allOf"].as_array().into_iter().flatten() {
            kinds = kinds & self.under(part, steps, visited);
        }
        for keyword in ["anyOf", "oneOf"] {
            if let Some(variants) = schema[keyword].as_array() {
                kinds = kinds & union(variants.iter().map(|v| self.under(v, steps, visited)));
            }
        }
        kinds
    }

    /// What the schema says by itself, without its references and variants.
    fn stated(&self, schema: &'a Value, steps: &[Step], visited: &mut Visited<'a>) -> Kinds {
        let own = own_kinds(schema);
        let Some((step, rest)) = steps.split_first() else {
            return own;
        };
        let children: Vec<&Value> = match *step {
            Step::Item(index) if own.has(Kinds::ARRAY) => {
                let item = schema["prefixItems"].get(index).or(schema.get("items"));
                item.into_iter().collect()
            }
            Step::Member(name) if own.has(Kinds::OBJECT) => match schema["properties"].get(name) {
                Some(member) => vec![member],
                None => {
                    let patterns = schema["patternProperties"].as_object();
                    let patterns = patterns.into_iter().flat_map(|named| named.values());
                    patterns.chain(schema.get("additionalProperties")).collect()
                }
            },
            _ => return Kinds::NONE,
        };
        if children.is_empty() {
            return Kinds::ANY;
        }
        union(children.iter().map(|c| self.under(c, rest, visited)))
    }
}

fn own_kinds(schema: &Value) -> Kinds {
    if *schema == false {
        return Kinds::NONE;
    }
    let typed = match &schema["type"] {
        Value::Array(names) => union(names.iter().map(Kinds::named)),
        name => Kinds::named(name),
    };
    let listed = match (schema.get("const"), schema["enum"].as_array()) {
        (Some(value), _) => std::slice::from_ref(value),
        (None, Some(values)) => values,
        (None, None) => return typed,
    };
    let kinds = listed.iter().map(|value| match Kinds::of(value) {
        Kinds::FRACTION => Kinds::NUMBER,
        kind => kind,
    });
    typed & union(kinds)
}
