//! The members that several schemas name together, as a schema that refuses all others.
//!
//! `additionalProperties` sees only the names beside it, so an object that is put together from
//! parts can't be closed in any one of them.

use std::collections::HashSet;

use indexmap::IndexMap;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use super::applied;
use crate::model::schema::{children_mut, list, properties, reference, required, type_names};
use crate::model::{Definitions, Schema};

/// Recursive conjunctions can combine in exponentially many ways.
const MOST_VISITS: usize = 200_000;

type All<'a> = Vec<&'a Schema>;

/// What some schemas of one value say of its parts.
#[derive(Default)]
pub(super) struct Members<'a> {
    pub named: IndexMap<&'a str, All<'a>>,
    pub patterns: IndexMap<&'a str, All<'a>>,
    pub others: All<'a>,
    pub items: All<'a>,
}

impl<'a> Members<'a> {
    pub fn of(parts: &[&'a Schema]) -> Self {
        let mut all = Self::default();
        for part in parts {
            for (name, schema) in properties(part) {
                all.named.entry(name).or_default().push(schema);
            }
            let dependent = part["dependentRequired"].as_object().into_iter().flatten();
            let needed = dependent.flat_map(|(_, names)| names.as_array()).flatten();
            for name in required(part).chain(needed.filter_map(Value::as_str)) {
                all.named.entry(name).or_default();
            }
            for (pattern, schema) in part["patternProperties"].as_object().into_iter().flatten() {
                all.patterns.entry(pattern).or_default().push(schema);
            }
            let stated =
                |keywords: [&'static str; 2]| keywords.into_iter().filter_map(|it| part.get(it));
            all.others
                .extend(stated(["additionalProperties", "unevaluatedProperties"]));
            all.items
                .extend(stated(["items", "unevaluatedItems"]).chain(list(part, "prefixItems")));
        }
        all
    }

    pub fn is_empty(&self) -> bool {
        self.named.is_empty()
            && self.patterns.is_empty()
            && self.others.is_empty()
            && self.items.is_empty()
    }

    /// The schemas of a member, with those of every pattern, since any may match its name.
    fn with_patterns(&self, own: &All<'a>) -> All<'a> {
        own.iter()
            .chain(self.patterns.values().flatten())
            .copied()
            .collect()
    }

    fn inner(&self) -> Vec<All<'a>> {
        let named = self.named.values().map(|it| self.with_patterns(it));
        named
            .chain([
                self.with_patterns(&Vec::new()),
                self.others.clone(),
                self.items.clone(),
            ])
            .collect()
    }
}

fn is_object(schema: &Schema) -> bool {
    type_names(schema).any(|it| it == "object")
        || ["properties", "patternProperties"]
            .iter()
            .any(|it| schema.get(it).is_some())
}

/// Whether a schema is that of an object, or says something of a value's members or items.
pub(super) fn is_structured(schema: &Schema) -> bool {
    is_object(schema) || !Members::of(&[schema]).is_empty()
}

/// Whether these describe an object, and none says what becomes of its other members.
pub(super) fn is_open(parts: &[&Schema]) -> bool {
    let decides = |part: &&Schema| {
        let mut listed = list(part, "enum").iter().chain(part.get("const"));
        part.get("additionalProperties")
            .or(part.get("unevaluatedProperties"))
            .is_some()
            || listed.any(Value::is_object)
    };
    parts.iter().any(|part| is_object(part)) && !parts.iter().any(decides)
}

pub(super) struct Shapes<'a> {
    written: &'a Definitions,
    made: Definitions,
    /// The sets of parts below which no object is open.
    settled: HashSet<Vec<*const Schema>>,
    visits: usize,
}

impl<'a> Shapes<'a> {
    pub fn new(written: &'a Definitions) -> Self {
        Self {
            written,
            made: Definitions::new(),
            settled: HashSet::new(),
            visits: 0,
        }
    }

    pub fn are_too_many(&self) -> bool {
        self.visits > MOST_VISITS
    }

    pub fn finish(self) -> Definitions {
        self.made
    }

    fn parts(&mut self, schemas: All<'a>) -> All<'a> {
        let mut parts = applied(schemas, self.written);
        parts
            .retain(|part| is_structured(part) || part.get("const").or(part.get("enum")).is_some());
        self.visits += usize::from(parts.len() > 1);
        parts
    }

    /// What refuses, at any depth, the members that none of these schemas names, if any is open.
    pub fn of(&mut self, schemas: All<'a>) -> Option<Schema> {
        let parts = self.parts(schemas);
        if self.are_too_many() || !self.holds_open(&parts) {
            return None;
        }
        // Named by its source alone, so that no other record has a say in the name.
        let digest = hex::encode(Sha256::digest(json!(parts).to_string()));
        let mut key = format!("members.{}", &digest[..12]);
        while self.written.contains_key(&key) {
            key.push('_');
        }
        let named = json!({"$ref": reference(&key)});
        if self.made.contains_key(&key) {
            return Some(named);
        }
        self.made.insert(key.clone(), Value::Null);
        let members = Members::of(&parts);
        let mut below = |schemas| self.of(schemas).unwrap_or(true.into());
        let mut shape = Map::new();
        for (keyword, all) in [
            ("properties", &members.named),
            ("patternProperties", &members.patterns),
        ] {
            let each = all
                .iter()
                .map(|(name, it)| (*name, below(members.with_patterns(it))));
            shape.extend((!all.is_empty()).then(|| (keyword.to_owned(), each.collect())));
        }
        let others = if is_open(&parts) {
            false.into()
        } else {
            below(members.others.clone())
        };
        let rest = [
            ("additionalProperties", others),
            ("items", below(members.items.clone())),
        ];
        shape.extend(
            rest.into_iter()
                .filter(|(_, it)| *it != true)
                .map(|(k, it)| (k.to_owned(), it)),
        );
        let mut shape = Value::from(shape);
        // Only one that holds no other is spelt out, so that none is repeated level by level.
        if children_mut(&mut shape).iter().all(|it| it.is_boolean()) {
            self.made.remove(&key);
            return Some(shape);
        }
        self.made.insert(key, shape);
        Some(named)
    }

    fn holds_open(&mut self, parts: &All<'a>) -> bool {
        let (mut seen, mut pending) = (HashSet::new(), vec![parts.clone()]);
        while let Some(parts) = pending.pop().filter(|_| !self.are_too_many()) {
            if is_open(&parts) {
                return true;
            }
            let mut addresses = Vec::from_iter(parts.iter().map(|it| std::ptr::from_ref(*it)));
            addresses.sort();
            if !self.settled.contains(&addresses) && seen.insert(addresses) {
                let inner = Members::of(&parts).inner();
                pending.extend(inner.into_iter().map(|it| self.parts(it)));
            }
        }
        self.settled.extend(seen);
        false
    }
}
