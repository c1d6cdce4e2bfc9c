//! Why a value does not fit. It visits only what is wrong, and stops when it has said enough.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::assertions::Failure;
use super::compiled::{Id, Validator, address, is_tag};
use super::judge::{Branches, Judge, Stuck};
use super::pattern::Budget;
use crate::json::{self, LONGEST_TEXT, Step, clip, parts};

/// How many of a union's alternatives one flaw speaks of.
const MOST_ALTERNATIVES: usize = 8;
/// How many alternatives are looked into for one value, since each may hold further unions.
const MOST_REASONS: usize = 2000;

/// One thing that is wrong with a value, in words that never quote it.
#[derive(Clone, PartialEq)]
pub struct Flaw {
    pub pointer: String,
    /// A sentence about the value there, without its subject.
    pub detail: String,
}

impl Validator<'_> {
    /// The first things that are wrong with a normalised value. `None` if a keyword is malformed.
    pub fn flaws(
        &self,
        schema: &Value,
        value: &Value,
        most: usize,
        budget: &Budget,
    ) -> Option<Vec<Flaw>> {
        flaws(Judge::new(self, budget), self.id(schema)?, value, most)
    }
}

fn flaws(mut judge: Judge, id: Id, value: &Value, most: usize) -> Option<Vec<Flaw>> {
    let mut fits = judge.fits(id, value);
    if fits && judge.met_overflow {
        // To `not`, `oneOf` and `if`, a whole number beyond 64 bits is an integer all the same.
        judge = Judge::new(judge.validator, judge.budget);
        judge.is_ranged = false;
        fits = judge.fits(id, value);
    }
    if fits {
        return Some(Vec::new());
    }
    let mut explainer = Explainer {
        judge,
        path: Vec::new(),
        report: Report::new(most),
        reasons: HashMap::new(),
    };
    explainer.explain(id, value);
    let mut flaws = explainer.report.flaws;
    let (place, detail) = match explainer.judge.stuck {
        None => return Some(flaws),
        Some(Stuck::Malformed) => return None,
        Some(Stuck::Text(at)) => (at, "takes too long to match its pattern"),
        Some(Stuck::Name(at)) => (at, "has a name that takes too long to match its pattern"),
    };
    let pointer = json::find(value, &|it| address(it) == place).pop();
    flaws.push(Flaw {
        pointer: pointer.unwrap_or_default(),
        detail: detail.to_owned(),
    });
    Some(flaws)
}

struct Explainer<'s, 'a, 'v> {
    judge: Judge<'s, 'a>,
    path: Vec<Step<'v>>,
    report: Report,
    /// The first flaw of each alternative that has been looked into.
    reasons: HashMap<(Id, usize), Option<Flaw>>,
}

struct Report {
    flaws: Vec<Flaw>,
    most: usize,
    /// Several schemas may apply the same one to the same value.
    told: HashSet<(Id, usize)>,
}

impl Report {
    fn new(most: usize) -> Self {
        Self {
            flaws: Vec::new(),
            most,
            told: HashSet::new(),
        }
    }
}

impl<'v> Explainer<'_, '_, 'v> {
    fn is_done(&self) -> bool {
        self.report.flaws.len() >= self.report.most || self.judge.is_stuck()
    }

    fn add(&mut self, flaw: Flaw) {
        if !self.is_done() {
            self.report.flaws.push(flaw);
        }
    }

    fn flaw(&self, detail: &str) -> Flaw {
        Flaw {
            pointer: json::pointer(&self.path),
            detail: clip(detail, LONGEST_TEXT).into_owned(),
        }
    }

    fn say(&mut self, detail: &str) {
        self.add(self.flaw(detail));
    }

    fn explain(&mut self, id: Id, value: &'v Value) {
        if self.is_done()
            || self.judge.fits(id, value)
            || !self.report.told.insert((id, address(value)))
        {
            return;
        }
        self.itself(id, value);
        if !self.is_done() {
            self.within(id, value);
        }
        if !self.is_done() {
            self.in_place(id, value);
        }
    }

    fn itself(&mut self, id: Id, value: &Value) {
        let validator = self.judge.validator;
        if validator.node(id).never {
            self.say("is not allowed");
        }
        let assertions = self.judge.assertions(id).into_iter();
        for (kind, detail) in assertions.flat_map(|it| it.failures(value)) {
            let mut flaw = self.flaw(detail);
            if let Failure::Missing(name) = kind {
                flaw.pointer = json::child_pointer(&flaw.pointer, name);
            }
            self.add(flaw);
        }
        if self.judge.overflows(id, value) {
            self.say("is beyond the range of its 64-bit type");
        }
        if self.judge.repeats(id, value) {
            self.say("has non-unique elements");
        }
        if !self.is_done() && self.judge.misses_pattern(id, value) {
            let pattern = validator.source(id)["pattern"].as_str().unwrap_or_default();
            self.say(&format!("does not match \"{pattern}\""));
        }
    }

    fn within(&mut self, id: Id, value: &'v Value) {
        let validator = self.judge.validator;
        let node = validator.node(id);
        let beside = self.judge.beside(id, value, Branches::Taken);
        for (step, part) in parts(value) {
            if self.is_done() {
                return;
            }
            self.path.push(step);
            for schema in self.judge.of_part(id, &beside, value, step, part) {
                let is_rest = [node.additional, node.unevaluated_members].contains(&Some(schema));
                match is_rest && validator.node(schema).never {
                    true => self.say("is not a known field"),
                    false => self.explain(schema, part),
                }
            }
            self.path.pop();
        }
        if self.judge.lacks_items(id, value) {
            self.say(&match self.judge.contained(id).into_inner() {
                (1, u64::MAX) => "has no item of the kind that it must contain".to_owned(),
                (least, u64::MAX) => {
                    format!("must have at least {least} items that fit `contains`")
                }
                (least, most) => format!("must have {least} to {most} items that fit `contains`"),
            });
        }
        if let Some((rule, name)) = node.names.zip(self.judge.misnamed(id, value)) {
            let judge = Judge::new(validator, self.judge.budget);
            let first = flaws(judge, rule, &name, 1).and_then(|mut it| it.pop());
            let why = first.map_or_else(|| "is not allowed".to_owned(), |it| it.detail);
            self.say(&format!("has a name that {why}"));
        }
    }

    fn in_place(&mut self, id: Id, value: &'v Value) {
        let validator = self.judge.validator;
        let node = validator.node(id);
        for schema in self.judge.demanded(id, value) {
            self.explain(schema, value);
        }
        for (union, exclusive) in [(&node.any_of, false), (&node.one_of, true)] {
            match self.judge.fitting(union, value) {
                0 if !union.is_empty() && !self.is_done() => self.union(union, value),
                2 if exclusive => {
                    self.say("fits more than one alternative, and must fit exactly one")
                }
                _ => {}
            }
        }
        if let Some(not) = node.not.filter(|it| self.judge.fits(*it, value)) {
            self.say(&format!("must not fit {}", validator.source(not)));
        }
    }

    /// Reports the alternative that the value was plainly meant to be, else what each one lacks.
    fn union(&mut self, branches: &[Id], value: &'v Value) {
        let mut likely = branches.to_vec();
        likely.retain(|it| self.ruling_out(*it, value).is_none());
        let mut complete = likely.clone();
        complete.retain(|it| self.has_required(*it, value));
        let likely = if complete.is_empty() {
            likely
        } else {
            complete
        };
        if let [meant] = likely[..] {
            return self.explain(meant, value);
        }
        let mut reasons = |branches: &[Id]| {
            let shown = branches.iter().take(MOST_ALTERNATIVES);
            Vec::from_iter(shown.filter_map(|it| self.reason(*it, value)))
        };
        if let [first, others @ ..] = &reasons(&likely)[..]
            && others.len() + 1 == likely.len()
            && others.iter().all(|it| it == first)
        {
            return self.add(first.clone());
        }
        let reasons = reasons(branches);
        let at = json::pointer(&self.path);
        let reasons = Vec::from_iter(reasons.iter().map(|Flaw { pointer, detail }| {
            let member = pointer
                .strip_prefix(&at)
                .and_then(|it| it.strip_prefix('/'));
            format!("{} {detail}", member.unwrap_or("it"))
        }));
        let colon = if reasons.is_empty() { "" } else { ": " };
        let reasons = reasons.join("; or ");
        self.say(&format!("fits none of the alternatives{colon}{reasons}"));
    }

    /// The most telling flaw of an alternative.
    fn reason(&mut self, branch: Id, value: &'v Value) -> Option<Flaw> {
        let key = (branch, address(value));
        if let Some(known) = self.reasons.get(&key) {
            return known.clone();
        }
        if self.reasons.len() >= MOST_REASONS {
            return None;
        }
        let reason = self.ruling_out(branch, value).or_else(|| {
            let outer = std::mem::replace(&mut self.report, Report::new(1));
            self.explain(branch, value);
            std::mem::replace(&mut self.report, outer).flaws.pop()
        });
        self.reasons.insert(key, reason.clone());
        reason
    }

    /// The wrong type or the wrong tag that shows that the value is not meant as this alternative.
    fn ruling_out(&mut self, branch: Id, value: &'v Value) -> Option<Flaw> {
        let validator = self.judge.validator;
        let schemas = self.judge.applied(&[branch], value, Branches::None);
        let is_type = |it: &Failure| *it == Failure::Type;
        if let Some(flaw) = (schemas.iter()).find_map(|it| self.failed(*it, value, is_type)) {
            return Some(flaw);
        }
        let is_value = |it: &Failure| *it == Failure::Value;
        let declared = schemas.iter().filter_map(|&id| {
            let names = validator.source(id)["properties"].as_object()?.keys();
            Some(names.map(move |name| (name, validator.node(id).properties.get(name.as_str()))))
        });
        declared.flatten().find_map(|(name, schema)| {
            let (name, member) = value.as_object()?.get_key_value(name)?;
            let applied = self.judge.applied(&[*schema?], member, Branches::None);
            let mut tags = (applied.into_iter()).filter(|it| is_tag(validator.source(*it)));
            self.path.push(Step::Member(name));
            let flaw = tags.find_map(|it| self.failed(it, member, is_value));
            self.path.pop();
            flaw
        })
    }

    fn has_required(&mut self, branch: Id, value: &Value) -> bool {
        let schemas = self.judge.applied(&[branch], value, Branches::None);
        let is_missing = |it: &Failure| matches!(it, Failure::Missing(_));
        (schemas.iter()).all(|it| self.failed(*it, value, is_missing).is_none())
    }

    /// The flaw of this kind among a schema's own assertions.
    fn failed(&mut self, id: Id, value: &Value, kind: fn(&Failure) -> bool) -> Option<Flaw> {
        let mut failures = self.judge.assertions(id)?.failures(value);
        Some(self.flaw(failures.find(|it| kind(&it.0))?.1))
    }
}
