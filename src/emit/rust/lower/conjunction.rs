//! Several schemas that one value must all satisfy.

use std::collections::HashSet;

use serde_json::Value;

use crate::model::resolve::{Order, Resolver};
use crate::model::schema::{self, Definitions, Schema};
use crate::model::{Domain, Domains, Kinds};

/// Keywords that can make a type hold something, as opposed to holding less.
const STRUCTURE: [&str; 16] = [
    "additionalProperties",
    "contains",
    "dependentRequired",
    "dependentSchemas",
    "else",
    "if",
    "items",
    "minProperties",
    "not",
    "patternProperties",
    "prefixItems",
    "properties",
    "required",
    "then",
    "unevaluatedItems",
    "unevaluatedProperties",
];

#[derive(Clone, Copy)]
pub enum Part<'a> {
    /// A definition, by its key.
    Reference(&'a str),
    /// A schema's own keywords. Its `$ref`, `allOf`, `anyOf` and `oneOf` are parts of their own.
    Own(&'a Schema),
    /// The branches of an `anyOf` or a `oneOf`.
    Choice(&'a [Schema]),
}

impl<'a> Part<'a> {
    /// A schema without what it brings.
    fn within(schema: &'a Schema) -> impl Iterator<Item = Self> {
        [Self::Own(schema)]
            .into_iter()
            .chain(schema::choices(schema).map(Self::Choice))
    }

    /// Parts are the same when they are the same place in the contract.
    fn address(self) -> (u8, usize) {
        match self {
            Self::Reference(key) => (0, key.as_ptr().addr()),
            Self::Own(schema) => (1, std::ptr::from_ref(schema).addr()),
            Self::Choice(branches) => (2, branches.as_ptr().addr()),
        }
    }
}

#[derive(Clone, Default)]
pub struct Conjunction<'a> {
    pub parts: Vec<Part<'a>>,
}

impl<'a> Conjunction<'a> {
    pub fn of(schemas: impl IntoIterator<Item = &'a Schema>) -> Self {
        let mut all = Self::default();
        schemas.into_iter().for_each(|schema| all.push(schema));
        all
    }

    fn push(&mut self, schema: &'a Schema) {
        self.parts
            .extend(schema::target(schema).map(Part::Reference));
        schema::list(schema, "allOf")
            .iter()
            .for_each(|part| self.push(part));
        self.parts.extend(Part::within(schema));
    }

    /// The same, with one branch in place of the choice at `index`.
    pub fn choosing(&self, index: usize, branch: &'a Schema) -> Self {
        let mut chosen = self.clone();
        chosen.parts.remove(index);
        chosen.push(branch);
        chosen
    }

    /// The same, with each definition's parts in place of the reference to it.
    pub fn expanded(&self, definitions: &'a Definitions) -> Self {
        let mut resolver = Resolver::new(definitions, Order::Inherited);
        let mut parts = Vec::new();
        for &part in &self.parts {
            match part {
                Part::Reference(key) => {
                    let schemas = resolver.all(Vec::from_iter(definitions.get(key)));
                    parts.extend(schemas.into_iter().flat_map(Part::within));
                }
                Part::Own(_) | Part::Choice(_) => parts.push(part),
            }
        }
        let mut places = HashSet::new();
        parts.retain(|part| places.insert(part.address()));
        Self { parts }
    }

    pub fn own(&self) -> impl DoubleEndedIterator<Item = &'a Schema> {
        self.parts.iter().filter_map(|part| match part {
            Part::Own(schema) => Some(*schema),
            _ => None,
        })
    }

    pub fn references(&self) -> impl Iterator<Item = &'a str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Reference(key) => Some(*key),
            _ => None,
        })
    }

    /// Each choice, after its index among the parts.
    pub fn choices(&self) -> impl Iterator<Item = (usize, &'a [Schema])> {
        self.parts
            .iter()
            .enumerate()
            .filter_map(|(index, part)| match part {
                Part::Choice(branches) => Some((index, *branches)),
                _ => None,
            })
    }

    /// The values that the parts give a keyword.
    pub fn stated(&self, keyword: &str) -> impl DoubleEndedIterator<Item = &'a Value> {
        self.own()
            .filter_map(move |schema| schema::get(schema, keyword))
    }

    pub fn states_any(&self, keywords: &[&str]) -> bool {
        keywords
            .iter()
            .any(|keyword| self.stated(keyword).next().is_some())
    }

    /// The most specific text that the parts give a keyword.
    pub fn text(&self, keyword: &str) -> Option<&'a str> {
        self.stated(keyword).rev().find_map(Value::as_str)
    }

    pub fn description(&self) -> Option<String> {
        self.text("description")
            .or(self.text("title"))
            .map(str::to_owned)
    }

    pub fn has_structure(&self) -> bool {
        self.states_any(&STRUCTURE)
    }

    /// The one definition that this is, if the other parts only narrow its values.
    pub fn sole_reference(&self) -> Option<&'a str> {
        let key = self.references().next()?;
        let alone = self.references().all(|other| other == key) && self.choices().next().is_none();
        (alone && !self.has_structure()).then_some(key)
    }

    pub fn domain(&self, domains: &Domains<'a>) -> Domain<'a> {
        let each = self.parts.iter().map(|part| match *part {
            Part::Reference(key) => domains.of_definition(key),
            Part::Own(schema) => Domain::own(schema),
            Part::Choice(branches) => domains.of_any(branches),
        });
        each.fold(Domain::of_kinds(Kinds::ANY), Domain::and)
    }

    /// Equal for conjunctions of the same places, in any order.
    pub fn identity(&self) -> Vec<(u8, usize)> {
        let mut addresses: Vec<_> = self.parts.iter().map(|part| part.address()).collect();
        addresses.sort_unstable();
        addresses.dedup();
        addresses
    }
}

/// Whether a schema says anything about what is inside a value.
pub fn looks_inside(schema: &Schema) -> bool {
    let mut found = false;
    schema::walk(schema, &mut |inner| {
        found |= inner.get("$ref").is_some() || STRUCTURE.iter().any(|k| inner.get(k).is_some());
    });
    found
}
