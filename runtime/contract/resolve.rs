//! Which schemas apply to a value, and which to one of its members or items.
//!
//! This is what can be said with no value judged. The validator's `Judge` has the exact answer.

use std::collections::HashSet;

use super::names::ARTIFACT;
use super::schema::get;
use super::schema::{Definitions, Schema, choices, list, referent, target};
use crate::json::Step;

/// How schemas are listed. It decides whose default, description or field comes first.
#[derive(Clone, Copy)]
pub enum Order {
    /// By their distance from the start.
    Nearest,
    /// Each before what it brings, as a reader meets them.
    Written,
    /// Each after what it brings, so that inherited members precede its own.
    Inherited,
}

/// What a schema's `$ref` and `allOf` name.
pub fn brought<'a>(
    schema: &'a Schema,
    definitions: &'a Definitions,
) -> impl DoubleEndedIterator<Item = &'a Schema> {
    referent(schema, definitions)
        .into_iter()
        .chain(list(schema, "allOf"))
}

/// Follows `$ref` and `allOf`, and gives no schema twice.
pub struct Resolver<'a> {
    definitions: &'a Definitions,
    order: Order,
    seen: HashSet<*const Schema>,
}

impl<'a> Resolver<'a> {
    pub fn new(definitions: &'a Definitions, order: Order) -> Self {
        Self {
            definitions,
            order,
            seen: HashSet::new(),
        }
    }

    /// Leaves out schemas that were resolved earlier.
    pub fn besides(mut self, known: &[&'a Schema]) -> Self {
        self.seen
            .extend(known.iter().map(|it| std::ptr::from_ref(*it)));
        self
    }

    /// The schemas that a value must all satisfy if it satisfies these.
    pub fn all(&mut self, schemas: Vec<&'a Schema>) -> Vec<&'a Schema> {
        self.with(schemas, |_| None)
    }

    /// The same, and what `also` finds in each, such as the branches that may apply.
    pub fn with<I>(
        &mut self,
        mut pending: Vec<&'a Schema>,
        also: impl Fn(&'a Schema) -> I,
    ) -> Vec<&'a Schema>
    where
        I: IntoIterator<Item = &'a Schema, IntoIter: DoubleEndedIterator>,
    {
        let next = |schema| brought(schema, self.definitions).chain(also(schema));

        let mut is_new = |schema: &&Schema| self.seen.insert(*schema);
        if let Order::Nearest = self.order {
            pending.retain(&mut is_new);
            let mut done = 0;
            while let Some(&schema) = pending.get(done) {
                pending.extend(next(schema).filter(&mut is_new));
                done += 1;
            }
            return pending;
        }
        let mut found = Vec::new();
        let mut stack = Vec::from_iter(pending.into_iter().rev().map(|it| (it, false)));
        while let Some((schema, is_open)) = stack.pop() {
            if is_open {
                found.push(schema);
            } else if is_new(&schema) {
                match self.order {
                    Order::Inherited => stack.push((schema, true)),
                    Order::Nearest | Order::Written => found.push(schema),
                }
                stack.extend(next(schema).rev().map(|it| (it, false)));
            }
        }
        found
    }
}

/// A schema and all that it brings, in the [`Order::Inherited`].
pub fn conjuncts<'a>(schema: &'a Schema, definitions: &'a Definitions) -> Vec<&'a Schema> {
    Resolver::new(definitions, Order::Inherited).all(vec![schema])
}

/// What a schema's own keywords give a part by its name or its position.
pub fn named<'a>(schema: &'a Schema, step: Step) -> Option<&'a Schema> {
    match step {
        Step::Member(name) => get(schema, "properties")?.get(name),
        Step::Item(index) => list(schema, "prefixItems")
            .get(index)
            .or_else(|| get(schema, "items")),
    }
}

/// The same, or else the schemas for other members, of which the member's name selects some.
pub fn candidates<'a>(schema: &'a Schema, step: Step) -> Vec<&'a Schema> {
    match (named(schema, step), step) {
        (None, Step::Member(_)) => {
            let patterns = schema["patternProperties"]
                .as_object()
                .into_iter()
                .flatten();
            patterns
                .map(|(_, it)| it)
                .chain(get(schema, "additionalProperties"))
                .collect()
        }
        (own, _) => Vec::from_iter(own),
    }
}

/// These schemas, all that they bring, and each branch that a value may take.
pub fn possible<'a>(schemas: Vec<&'a Schema>, definitions: &'a Definitions) -> Vec<&'a Schema> {
    let branches = |it| Vec::from_iter(choices(it).flatten());
    Resolver::new(definitions, Order::Nearest).with(schemas, branches)
}

/// Whether a file may stand at this place in a schema's values.
pub fn has_file_at(schema: &Schema, steps: &[Step], definitions: &Definitions) -> bool {
    let applying = |schemas| possible(schemas, definitions);
    let inner = steps.iter().fold(applying(vec![schema]), |outer, step| {
        applying(
            outer
                .into_iter()
                .flat_map(|it| candidates(it, *step))
                .collect(),
        )
    });
    inner.into_iter().any(|it| target(it) == Some(ARTIFACT))
}
