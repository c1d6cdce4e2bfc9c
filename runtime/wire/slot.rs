//! Which JSON types a schema admits at a place in a value, and so what a text there means.

use std::borrow::Cow;
use std::collections::HashMap;

use serde_json::Value;

use super::literal;
use crate::contract::resolve::{brought, candidates, has_file_at};
use crate::contract::schema::choices;
use crate::contract::{Contract, Definitions, Kinds};
use crate::json::Step;

impl Kinds {
    /// The value that `text` stands for. Text that fits none of the types stays a string.
    ///
    /// Where `5` would be read as a number, `"5"` with its quotes is the string. The value's
    /// numbers are yet to be settled.
    pub(crate) fn read(self, text: &str) -> Value {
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

/// A place in the values of a schema.
#[derive(Clone)]
pub(crate) struct Slot<'a> {
    definitions: &'a Definitions,
    root: &'a Value,
    steps: Vec<Step<'a>>,
}

/// What each schema that another brings gave with so many steps to go, since many may share one.
type Visited = HashMap<(*const Value, usize), Kinds>;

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

    /// Whether a file, or a list of files, may stand here.
    pub fn holds_files(&self) -> bool {
        [self.clone(), self.item(0)]
            .iter()
            .any(|it| has_file_at(it.root, &it.steps, it.definitions))
    }

    /// Whether a file's part may hold a text in its place, such as a URL.
    pub fn holds_texts_too(&self) -> bool {
        let kinds = self.kinds().without(Kinds::NULL);
        if kinds == Kinds::ARRAY {
            self.item(0).kinds()
        } else {
            kinds
        }
        .has(Kinds::STRING)
    }

    pub fn kinds(&self) -> Kinds {
        self.under(self.root, &self.steps, &mut Visited::new())
    }

    fn under(&self, schema: &Value, steps: &[Step], visited: &mut Visited) -> Kinds {
        let mut kinds = self.stated(schema, steps, visited);
        for part in brought(schema, self.definitions) {
            let key = (std::ptr::from_ref(part), steps.len());
            let known = visited.get(&key).copied();
            let found = known.unwrap_or_else(|| self.under(part, steps, visited));
            visited.insert(key, found);
            kinds = kinds & found;
        }
        for branches in choices(schema) {
            kinds = kinds
                & branches
                    .iter()
                    .map(|it| self.under(it, steps, visited))
                    .collect();
        }
        kinds
    }

    /// What the schema says by itself, without its references and branches.
    fn stated(&self, schema: &Value, steps: &[Step], visited: &mut Visited) -> Kinds {
        let own = Kinds::stated(schema);
        let Some((&step, rest)) = steps.split_first() else {
            return own;
        };
        let holder = match step {
            Step::Item(_) => Kinds::ARRAY,
            Step::Member(_) => Kinds::OBJECT,
        };
        match candidates(schema, step) {
            _ if !own.has(holder) => Kinds::NONE,
            parts if parts.is_empty() => Kinds::ANY,
            parts => parts
                .iter()
                .map(|it| self.under(it, rest, visited))
                .collect(),
        }
    }
}
