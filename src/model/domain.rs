//! Which JSON values a schema can admit at all, judged by types and listed values alone.

use std::cell::RefCell;
use std::collections::HashMap;

use indexmap::IndexSet;
use opgen::contract::{Definitions, Kinds, Schema, schema};
use serde_json::Value;

/// No fewer values than a schema admits: any value of the `open` kinds, and the `listed` ones.
#[derive(Clone, Debug, Default)]
pub struct Domain<'a> {
    pub open: Kinds,
    /// Only strings, integers and booleans, for which `==` is JSON's equality.
    pub listed: IndexSet<&'a Value>,
}

impl<'a> Domain<'a> {
    pub fn of_kinds(open: Kinds) -> Self {
        Self {
            open,
            listed: IndexSet::new(),
        }
    }

    pub fn of_values(values: &'a [Value]) -> Self {
        let mut domain = Self::default();
        for value in values {
            if value.is_string() || value.is_boolean() || value.is_i64() || value.is_u64() {
                domain.listed.insert(value);
            } else {
                domain.open = domain.open | Kinds::admitting(value);
            }
        }
        domain
    }

    pub fn kinds(&self) -> Kinds {
        self.listed
            .iter()
            .fold(self.open, |kinds, value| kinds | Kinds::admitting(value))
    }

    fn admits(&self, value: &Value) -> bool {
        self.open.has(Kinds::admitting(value)) || self.listed.contains(value)
    }

    pub fn and(self, other: Self) -> Self {
        let values = self.listed.iter().chain(&other.listed).copied();
        Self {
            open: self.open & other.open,
            listed: values
                .filter(|v| self.admits(v) && other.admits(v))
                .collect(),
        }
    }

    fn or(mut self, other: Self) -> Self {
        self.open = self.open | other.open;
        self.listed.extend(other.listed);
        self
    }

    /// What a schema's own keywords admit, without its references and combinations.
    pub fn own(schema: &'a Schema) -> Self {
        let mut domain = Self::of_kinds(Kinds::typed(schema));
        if let Some(Value::Array(values)) = schema::get(schema, "enum") {
            domain = domain.and(Self::of_values(values));
        }
        if let Some(value) = schema::get(schema, "const") {
            domain = domain.and(Self::of_values(std::slice::from_ref(value)));
        }
        domain
    }
}

/// Works out domains, and each definition's only once.
pub struct Domains<'a> {
    definitions: &'a Definitions,
    known: RefCell<HashMap<&'a str, Domain<'a>>>,
}

impl<'a> Domains<'a> {
    pub fn new(definitions: &'a Definitions) -> Self {
        Self {
            definitions,
            known: RefCell::default(),
        }
    }

    pub fn of(&self, schema: &'a Schema) -> Domain<'a> {
        let referred = schema::target(schema).map(|key| self.of_definition(key));
        let all = schema::list(schema, "allOf")
            .iter()
            .map(|part| self.of(part));
        let any = schema::choices(schema).map(|branches| self.of_any(branches));
        referred
            .into_iter()
            .chain(all)
            .chain(any)
            .fold(Domain::own(schema), Domain::and)
    }

    pub fn of_any(&self, branches: &'a [Schema]) -> Domain<'a> {
        branches
            .iter()
            .map(|branch| self.of(branch))
            .fold(Domain::default(), Domain::or)
    }

    pub fn of_definition(&self, key: &'a str) -> Domain<'a> {
        if let Some(known) = self.known.borrow().get(key) {
            return known.clone();
        }
        let schema = self.definitions.get(key);
        let domain = schema.map_or(Domain::of_kinds(Kinds::ANY), |schema| self.of(schema));
        self.known.borrow_mut().insert(key, domain.clone());
        domain
    }
}
