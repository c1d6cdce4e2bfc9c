//! Checks written values against schemas, as the server would.
//!
//! All the checks of a run share one validator, so a definition is compiled once however many
//! examples reach it, and not at all if none does.

use std::collections::HashMap;

use jsonschema::error::ValidationErrorKind;
use jsonschema::{Draft, PatternCache, PatternOptions, ValidationError, Validator};
use serde_json::{Map, Value, json};

use super::{Types, cycles, is_broken};
use crate::diagnostic::{Code, excerpt};
use crate::load::Node;
use crate::model::schema::{
    IntegerRange, children_mut, conjuncts, is_integer, reachable, target, walk,
};
use crate::model::{Definitions, Schema};
use crate::validate::report::Report;

/// How many steps a pattern may backtrack for one text: the same as in the server.
const BACKTRACK_LIMIT: usize = 1_000_000;
/// How many faults of one value are shown.
const FAULTS_SHOWN: usize = 10;

/// The patterns that have been compiled.
#[derive(Default)]
pub(super) struct Patterns {
    cache: PatternCache,
    known: HashMap<String, Option<Validator>>,
}

impl Patterns {
    pub fn compiles(&mut self, pattern: &str) -> bool {
        if !self.known.contains_key(pattern) {
            let matcher = self.validator(&json!({"pattern": pattern})).ok();
            self.known.insert(pattern.to_owned(), matcher);
        }
        matches!(self.known.get(pattern), Some(Some(_)))
    }

    pub fn matches(&self, pattern: &str, text: &str) -> bool {
        let matcher = self.known.get(pattern).and_then(Option::as_ref);
        matcher.is_some_and(|matcher| matcher.is_valid(&text.into()))
    }

    fn validator(&self, schema: &Value) -> Result<Validator, ValidationError<'static>> {
        jsonschema::options()
            .with_draft(Draft::Draft202012)
            .offline()
            .should_validate_formats(true)
            .with_pattern_options(PatternOptions::fancy_regex().backtrack_limit(BACKTRACK_LIMIT))
            .with_pattern_cache(self.cache.clone())
            .build(schema)
    }
}

/// Stands for a schema that values are checked against.
#[derive(Clone, Copy)]
pub struct Slot(usize);

struct Check {
    slot: Slot,
    node: Node,
    /// One of them must pass.
    candidates: Vec<Value>,
    code: Code,
    what: &'static str,
}

/// The checks that wait for the validator.
#[derive(Default)]
pub struct Values {
    schemas: Vec<Schema>,
    checks: Vec<Check>,
}

impl Values {
    pub fn schema(&mut self, schema: &Schema) -> Slot {
        self.schemas.push(schema.clone());
        Slot(self.schemas.len() - 1)
    }

    pub fn expect(&mut self, slot: Slot, node: &Node, code: Code, what: &'static str) {
        self.expect_any(slot, vec![node.to_json()], node, code, what);
    }

    pub(super) fn expect_any(
        &mut self,
        slot: Slot,
        candidates: Vec<Value>,
        node: &Node,
        code: Code,
        what: &'static str,
    ) {
        let node = node.clone();
        self.checks.push(Check {
            slot,
            node,
            candidates,
            code,
            what,
        });
    }

    pub fn run(self, types: &Types, report: &mut Report) {
        let Some(first) = self.checks.first() else {
            return;
        };
        let all = &types.definitions;
        let unsound = cycles::leading_to(all, holds_error);
        let sound = self.schemas.iter().enumerate().filter(|(_, schema)| {
            let mut targets = Vec::new();
            !holds_error(schema, &mut targets) && !targets.iter().any(|key| unsound.contains(key))
        });
        let slots: Map<String, Value> = sound
            .map(|(index, schema)| (index.to_string(), bounded(schema, true, all)))
            .collect();
        let definitions = reachable(slots.values(), all).into_iter();
        let definitions =
            definitions.filter_map(|key| Some((key, bounded(all.get(key)?, false, all))));
        let mut root = Map::new();
        root.insert("$defs".to_owned(), definitions.collect());
        root.insert("properties".to_owned(), slots.into());
        match types.patterns.validator(&root.into()) {
            Ok(validator) => self
                .checks
                .iter()
                .for_each(|check| check.run(&validator, report)),
            Err(error) => {
                let message = format!("a schema can't be compiled: {}", describe(&error));
                let help = "simplify the schemas that this value is checked against";
                report.add(Code::InvalidSchema, &first.node.at, message, help);
            }
        }
    }
}

impl Check {
    fn run(&self, validator: &Validator, report: &mut Report) {
        let slot = self.slot.0.to_string();
        let placed = self.candidates.iter().map(|value| json!({ &slot: value }));
        let placed: Vec<Value> = placed.collect();
        if placed.iter().any(|value| validator.is_valid(value)) {
            return;
        }
        let Some(value) = placed.first() else { return };
        for error in validator.iter_errors(value).take(FAULTS_SHOWN) {
            let pointer = error.instance_path().as_str();
            let pointer = pointer.get(slot.len() + 1..).unwrap_or_default();
            let mut node = self.node.nearest(pointer);
            if let ValidationErrorKind::AdditionalProperties { unexpected } = error.kind() {
                node = unexpected
                    .first()
                    .and_then(|name| node.get(name))
                    .unwrap_or(node);
            }
            let place = match pointer {
                "" => String::new(),
                _ => format!(" at {}", excerpt(pointer, 80)),
            };
            let (what, why) = (self.what, describe(&error));
            let message = format!("{what} fails its schema{place}: {why}");
            report.add(
                self.code,
                &node.at,
                message,
                "change the value or the schema",
            );
        }
    }
}

fn describe(error: &ValidationError) -> String {
    let value = excerpt(&error.instance().to_string(), 60);
    excerpt(&error.masked_with(value).to_string(), 240)
}

/// Whether a schema has an error in it. `targets` are the definitions that it refers to.
fn holds_error<'a>(schema: &'a Schema, targets: &mut Vec<&'a str>) -> bool {
    let mut found = false;
    walk(schema, &mut |inner| {
        found |= is_broken(inner);
        targets.extend(target(inner));
    });
    found
}

/// A copy in which each integer states its 64-bit range.
fn bounded(schema: &Schema, whole: bool, definitions: &Definitions) -> Schema {
    let mut copy = schema.clone();
    bound(&mut copy, whole, definitions);
    copy
}

/// The range depends on all of a value's conjuncts, so only a `whole` schema states it.
fn bound(schema: &mut Schema, whole: bool, definitions: &Definitions) {
    let range = Some(conjuncts(schema, definitions))
        .filter(|parts| whole && parts.iter().any(|part| is_integer(part)))
        .map(|parts| IntegerRange::of(&parts).limits());
    let parts = schema
        .as_object_mut()
        .and_then(|members| members.remove("allOf"));
    for child in children_mut(schema) {
        bound(child, true, definitions);
    }
    let mut parts = match parts {
        Some(Value::Array(parts)) => parts,
        _ => Vec::new(),
    };
    parts
        .iter_mut()
        .for_each(|part| bound(part, false, definitions));
    parts.extend(range.map(|(low, high)| json!({"minimum": low, "maximum": high})));
    if let Some(members) = schema.as_object_mut().filter(|_| !parts.is_empty()) {
        members.insert("allOf".to_owned(), parts.into());
    }
}
