//! Checks written values against schemas, as the server would.
//!
//! All the checks of a run share one validator, so a definition is compiled once however many
//! examples reach it, and not at all if none does.

use std::collections::HashMap;

use opgen::json::{self, ROUNDED};
use opgen::validator::{Budget, Flaw, Validator};
use serde_json::Value;

use super::{Types, cycles, is_broken};
use crate::diagnostic::{Code, excerpt};
use crate::load::Node;
use crate::model::integers::bounded;
use crate::model::schema::{reachable, target, walk};
use crate::model::{Definitions, Schema};
use crate::validate::report::Report;

/// How many faults of one value are shown.
const FAULTS_SHOWN: usize = 10;

/// Stands for a schema that values are checked against.
#[derive(Clone, Copy)]
pub struct Slot(usize);

struct Check {
    slot: Slot,
    node: Node,
    /// One of them must pass. `None` for the node's own value, which is built only in its turn.
    candidates: Option<Vec<Value>>,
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
        self.checks.push(Check {
            slot,
            node: node.clone(),
            candidates: None,
            code,
            what,
        });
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
            candidates: Some(candidates),
            code,
            what,
        });
    }

    pub fn run(self, types: &Types, report: &mut Report) {
        let Some(first) = self.checks.first().map(|it| it.node.at.clone()) else {
            return;
        };
        let all = &types.definitions;
        let unsound = cycles::leading_to(all, holds_error);
        let sound = self.schemas.iter().enumerate().filter(|(_, schema)| {
            let mut targets = Vec::new();
            !holds_error(schema, &mut targets) && !targets.iter().any(|key| unsound.contains(key))
        });
        let slots: HashMap<usize, Schema> = sound
            .map(|(index, schema)| (index, bounded(schema, true, all)))
            .collect();
        let definitions = reachable(slots.values(), all).into_iter();
        let definitions: Definitions = definitions
            .filter_map(|key| Some((key.to_owned(), bounded(all.get(key)?, false, all))))
            .collect();
        let validator = Validator::new(slots.values(), &definitions, &mut types.patterns.clone());
        let mut budget = Budget::default();
        let judged = validator.ok().and_then(|validator| {
            self.checks.into_iter().try_for_each(|check| {
                // Each value has a request's budget, until one runs out and the run has failed.
                if !budget.is_spent() {
                    budget = Budget::default();
                }
                let schema = slots.get(&check.slot.0);
                schema.map_or(Some(()), |it| check.run(&validator, it, &budget, report))
            })
        });
        if judged.is_none() {
            let help = "simplify the schemas that this value is checked against";
            let message = "a schema can't be compiled";
            report.add(Code::InvalidSchema, &first, message, help);
        }
    }
}

impl Check {
    /// `None` if the schema is malformed.
    fn run(
        self,
        validator: &Validator,
        schema: &Schema,
        budget: &Budget,
        report: &mut Report,
    ) -> Option<()> {
        let mut first = None;
        for mut value in self.candidates.unwrap_or_else(|| vec![self.node.to_json()]) {
            json::normalise(&mut value);
            let mut flaws = validator.flaws(schema, &value, FAULTS_SHOWN, budget)?;
            if flaws.is_empty() && self.code != Code::EmptySchema {
                let rounded = self.node.rounded().into_iter().take(FAULTS_SHOWN);
                flaws.extend(rounded.map(|(pointer, _)| Flaw {
                    pointer,
                    detail: ROUNDED.to_owned(),
                }));
            }
            if flaws.is_empty() {
                return Some(());
            }
            first.get_or_insert((value, flaws));
        }
        let Some((value, flaws)) = first else {
            return Some(());
        };
        for Flaw { pointer, detail } in flaws {
            let place = match pointer.as_str() {
                "" => String::new(),
                _ => format!(" at {}", excerpt(&pointer, 80)),
            };
            let at = &self.node.nearest(&pointer).at;
            let subject = value.pointer(&pointer).map(|it| match it {
                Value::Number(_) if at.text().parse::<f64>().is_ok() => at.text().to_owned(),
                _ => it.to_string(),
            });
            let subject = excerpt(subject.as_deref().unwrap_or("the member"), 60);
            let (what, why) = (self.what, excerpt(&format!("{subject} {detail}"), 240));
            let message = format!("{what} fails its schema{place}: {why}");
            report.add(self.code, at, message, "change the value or the schema");
        }
        Some(())
    }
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
