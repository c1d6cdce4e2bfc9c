//! Whether a value fits a schema, and which schemas apply to it and to its parts.

use std::collections::{HashMap, HashSet};
use std::ops::RangeInclusive;

use indexmap::IndexSet;
use serde_json::Value;

use super::assertions::Assertions;
use super::compiled::{Id, Validator, address};
use super::pattern::{Budget, Pattern};
use crate::json::{Step, parts};

/// A verdict is kept if it took this much work, which keeps both repeats and the table small.
const WORTH_KEEPING: usize = 64;
/// How many bytes of a text count as one schema's work.
const BYTES_A_UNIT: usize = 16;

/// Judges the parts of one value, which must outlive it, since it knows them by their addresses.
pub struct Judge<'s, 'a> {
    pub(super) validator: &'s Validator<'a>,
    verdicts: HashMap<(Id, usize), bool>,
    /// The work so far that no kept verdict stands for.
    work: usize,
    pub(super) budget: &'s Budget,
    /// Whether `integer` means one of 64 bits, and whether that has ruled a number out.
    pub(super) is_ranged: bool,
    pub(super) met_overflow: bool,
    /// Once this is set, no verdict means anything.
    pub(super) stuck: Option<Stuck>,
}

#[derive(Clone, Copy)]
pub(super) enum Stuck {
    /// The budget ran out at the string with this address.
    Text(usize),
    /// It ran out at the name of the member with this address.
    Name(usize),
    Malformed,
}

/// Which schemas count as applied, of those that apply only to some values.
#[derive(Clone, Copy, PartialEq)]
pub enum Branches {
    None,
    /// Those that this value selects. Where it fits no branch of a union, all of them.
    Taken,
    All,
}

impl<'s, 'a> Judge<'s, 'a> {
    pub fn new(validator: &'s Validator<'a>, budget: &'s Budget) -> Self {
        Self {
            validator,
            verdicts: HashMap::new(),
            work: 0,
            budget,
            is_ranged: true,
            met_overflow: false,
            stuck: None,
        }
    }

    pub fn is_stuck(&self) -> bool {
        self.stuck.is_some()
    }

    pub fn fits(&mut self, id: Id, value: &Value) -> bool {
        if self.is_stuck() {
            return false;
        }
        self.work += 1;
        let key = (id, address(value));
        if let Some(verdict) = self.verdicts.get(&key) {
            return *verdict;
        }
        let before = self.work;
        let verdict = self.fits_itself(id, value)
            && match self.validator.node(id).is_simple {
                true => self.parts_fit(id, value),
                false => self.fits_in_place(id, value) && self.fits_within(id, value),
            };
        if self.work - before >= WORTH_KEEPING {
            self.verdicts.insert(key, verdict);
            self.work = before;
        }
        verdict && !self.is_stuck()
    }

    fn fits_itself(&mut self, id: Id, value: &Value) -> bool {
        let node = self.validator.node(id);
        self.work += value.as_str().map_or(0, |it| it.len() / BYTES_A_UNIT);
        !node.never
            && (self.assertions(id)).is_none_or(|it| it.admit(value))
            && !self.overflows(id, value)
            && (node.tags.iter())
                .all(|(name, tag)| value.get(name).is_none_or(|it| self.fits(*tag, it)))
            && !self.repeats(id, value)
            && !self.misses_pattern(id, value)
    }

    /// What the next two come to for most schemas, with nothing allocated.
    fn parts_fit(&mut self, id: Id, value: &Value) -> bool {
        let node = self.validator.node(id);
        let mut fits = |schema: Option<Id>, part| {
            self.work += 1;
            schema.is_none_or(|it| self.fits(it, part))
        };
        match value {
            _ if !node.looks_into(value) => true,
            Value::Array(items) => items.iter().all(|it| fits(node.items, it)),
            Value::Object(members) => (members.iter()).all(|(name, it)| {
                fits(
                    node.properties
                        .get(name.as_str())
                        .copied()
                        .or(node.additional),
                    it,
                )
            }),
            _ => true,
        }
    }

    fn fits_in_place(&mut self, id: Id, value: &Value) -> bool {
        let node = self.validator.node(id);
        node.all.iter().all(|it| self.fits(*it, value))
            && (self.conditional(id, value).into_iter()).all(|it| self.fits(it, value))
            && (node.any_of.is_empty() || node.any_of.iter().any(|it| self.fits(*it, value)))
            && (node.one_of.is_empty() || self.fitting(&node.one_of, value) == 1)
            && node.not.is_none_or(|it| !self.fits(it, value))
    }

    fn fits_within(&mut self, id: Id, value: &Value) -> bool {
        let node = self.validator.node(id);
        if node.looks_into(value) {
            let beside = self.beside(id, value, Branches::Taken);
            for (step, part) in parts(value) {
                let schemas = self.of_part(id, &beside, value, step, part);
                if !schemas.into_iter().all(|it| self.fits(it, part)) {
                    return false;
                }
            }
        }
        !self.lacks_items(id, value) && self.misnamed(id, value).is_none()
    }

    pub(super) fn assertions(&mut self, id: Id) -> Option<&'s Assertions> {
        let compiled = self
            .validator
            .assertions(self.validator.node(id).assertions?);
        if compiled.is_none() {
            self.stuck = Some(Stuck::Malformed);
        }
        compiled
    }

    /// Normalising leaves a whole number a float only if it is beyond 64 bits.
    pub(super) fn overflows(&mut self, id: Id, value: &Value) -> bool {
        let overflows = self.is_ranged
            && self.validator.node(id).integer
            && value.is_f64()
            && value.as_f64().is_some_and(|it| it.fract() == 0.0);
        self.met_overflow |= overflows;
        overflows
    }

    pub(super) fn repeats(&mut self, id: Id, value: &Value) -> bool {
        let Some(items) = value.as_array().filter(|_| self.validator.node(id).unique) else {
            return false;
        };
        self.work += items.len();
        let mut seen = HashSet::new();
        !items.iter().all(|item| seen.insert(item))
    }

    pub(super) fn misses_pattern(&mut self, id: Id, value: &Value) -> bool {
        let pattern = self.validator.node(id).pattern.as_ref();
        (pattern.zip(value.as_str())).is_some_and(|(pattern, text)| {
            !self.matches(pattern, text, Stuck::Text(address(value)))
        })
    }

    fn matches(&mut self, pattern: &Pattern, text: &str, place: Stuck) -> bool {
        let matched = pattern.matches(text, self.budget);
        self.work += text.len() / BYTES_A_UNIT;
        if matched.is_none() {
            self.stuck.get_or_insert(place);
        }
        matched.unwrap_or(false)
    }

    /// Whether too few or too many items fit `contains`.
    pub(super) fn lacks_items(&mut self, id: Id, value: &Value) -> bool {
        let Some((kind, items)) = self.validator.node(id).contains.zip(value.as_array()) else {
            return false;
        };
        let count = items.iter().filter(|it| self.fits(kind, it)).count() as u64;
        !self.contained(id).contains(&count)
    }

    /// How many items must fit `contains`.
    pub(super) fn contained(&self, id: Id) -> RangeInclusive<u64> {
        let bound = |keyword: &str| self.validator.source(id)[keyword].as_u64();
        bound("minContains").unwrap_or(1)..=bound("maxContains").unwrap_or(u64::MAX)
    }

    /// The first name that `propertyNames` refuses.
    pub(super) fn misnamed(&mut self, id: Id, value: &Value) -> Option<Value> {
        let (rule, members) = self.validator.node(id).names.zip(value.as_object())?;
        members.iter().find_map(|(name, member)| {
            let name = Value::from(name.as_str());
            // The next name takes this one's address, so no verdict on it may stay.
            let verdicts = std::mem::take(&mut self.verdicts);
            let fits = self.fits(rule, &name);
            self.verdicts = verdicts;
            if matches!(self.stuck, Some(Stuck::Text(at)) if at == address(&name)) {
                self.stuck = Some(Stuck::Name(address(member)));
            }
            (!fits).then_some(name)
        })
    }

    /// How many of these schemas the value fits, counting no further than two.
    pub(super) fn fitting(&mut self, schemas: &[Id], value: &Value) -> usize {
        let fitting = schemas.iter().filter(|it| self.fits(**it, value));
        fitting.take(2).count()
    }

    /// The schemas that this one demands of the same value, its unions aside.
    pub(super) fn demanded(&mut self, id: Id, value: &Value) -> Vec<Id> {
        [
            self.validator.node(id).all.clone(),
            self.conditional(id, value),
        ]
        .concat()
    }

    /// Those of them that depend on the value.
    fn conditional(&mut self, id: Id, value: &Value) -> Vec<Id> {
        let node = self.validator.node(id);
        let mut demanded =
            Vec::from_iter(node.condition.and_then(|it| match self.fits(it, value) {
                true => node.then,
                false => node.otherwise,
            }));
        let present = (node.dependent.iter()).filter(|(name, _)| value.get(name).is_some());
        demanded.extend(present.map(|(_, id)| id));
        demanded
    }

    /// `schemas`, then each that they apply to the same value, once.
    pub fn applied(&mut self, schemas: &[Id], value: &Value, branches: Branches) -> IndexSet<Id> {
        let (mut applied, mut next) = (IndexSet::from_iter(schemas.iter().copied()), 0);
        while let Some(&id) = applied.get_index(next) {
            next += 1;
            let node = self.validator.node(id);
            applied.extend(&node.all);
            match branches {
                Branches::None => {}
                Branches::Taken => {
                    applied.extend(self.demanded(id, value));
                    applied.extend(node.condition.filter(|it| self.fits(*it, value)));
                    for union in [&node.any_of, &node.one_of] {
                        let mut taken = union.clone();
                        taken.retain(|it| self.fits(*it, value));
                        applied.extend(if taken.is_empty() { union } else { &taken });
                    }
                }
                Branches::All => {
                    applied.extend(node.any_of.iter().chain(&node.one_of));
                    applied.extend([node.condition, node.then, node.otherwise].iter().flatten());
                    applied.extend(node.dependent.iter().map(|(_, id)| id));
                }
            }
        }
        applied
    }

    /// The other schemas whose work this one's `unevaluated…` keyword leaves alone, if it has one.
    pub fn beside(&mut self, id: Id, value: &Value, branches: Branches) -> Vec<Id> {
        match self.validator.node(id).unevaluated(value) {
            Some(_) => Vec::from_iter(self.applied(&[id], value, branches).into_iter().skip(1)),
            None => Vec::new(),
        }
    }

    /// The schemas that this one demands of one part of `value`, given what is [`Self::beside`] it.
    pub fn of_part(
        &mut self,
        id: Id,
        beside: &[Id],
        value: &Value,
        step: Step,
        part: &Value,
    ) -> Vec<Id> {
        let validator = self.validator;
        self.work += 1;
        let mut schemas = self.declared(id, step, part);
        if let Some(rest) = validator.node(id).unevaluated(value)
            && schemas.is_empty()
            && !self.contains(id, step, part)
            && !beside.iter().any(|&other| {
                validator.node(other).unevaluated(value).is_some()
                    || !self.declared(other, step, part).is_empty()
                    || self.contains(other, step, part)
            })
        {
            schemas.push(rest);
        }
        schemas
    }

    fn contains(&mut self, id: Id, step: Step, part: &Value) -> bool {
        let kind = self.validator.node(id).contains;
        matches!(step, Step::Item(_)) && kind.is_some_and(|it| self.fits(it, part))
    }

    fn declared(&mut self, id: Id, step: Step, part: &Value) -> Vec<Id> {
        let node = self.validator.node(id);
        let name = match step {
            Step::Item(index) => {
                return Vec::from_iter(node.prefix.get(index).copied().or(node.items));
            }
            Step::Member(name) => name,
        };
        let mut schemas = Vec::from_iter(node.properties.get(name).copied());
        for (pattern, schema) in &node.patterned {
            if self.matches(pattern, name, Stuck::Name(address(part))) {
                schemas.push(*schema);
            }
        }
        schemas.extend(node.additional.filter(|_| schemas.is_empty()));
        schemas
    }
}
