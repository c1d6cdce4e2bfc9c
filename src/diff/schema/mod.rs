//! Compares schemas by the values that they admit.
//!
//! Each pair of an old and a new schema is compared once, and is a node of a graph whose edges
//! lead to the pairs inside it. So recursion ends, and a shared type costs the same as one use.
//!
//! The invariant: if the new schema refuses a value that the old one admits, some reachable fact
//! is not compatible for an input; and likewise the other way round for an output.

mod array;
mod bounds;
mod fact;
mod matching;
mod notes;
mod object;
mod opaque;
mod oracle;
mod pattern;
mod scalar;
mod side;
mod union;
mod variant;

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet};

pub use fact::{Direction, Fact};
use fact::{Shift, is_note};
use oracle::Oracle;
use side::Side;
use variant::Kind;

use super::spot::Spot;
use crate::model::schema::target;
use crate::model::{Contract, Schema};

/// Recursive conjunctions can combine in exponentially many ways. Past this many pairs for each
/// schema of the two contracts, the rest is undecided.
const PAIRS_PER_SCHEMA: usize = 200;

/// Schemas that a value must all satisfy.
type Parts<'a> = Vec<&'a Schema>;
type Address = *const Schema;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Mode {
    /// Everything about the schemas, with their unions multiplied out.
    Whole,
    /// The same, for the branches of a union that is too large to multiply out.
    Branch,
    /// The members or items alone. The parts are complete: nothing is left to follow.
    Inside(Kind),
}

#[derive(Default)]
struct Pair {
    facts: Vec<Fact>,
    inner: Vec<usize>,
    /// Facts that hold if another pair differs in meaning.
    guards: Vec<(usize, Fact)>,
}

pub struct Graph<'a> {
    old: Side<'a>,
    new: Side<'a>,
    /// The definitions that are spelt the same on both sides, as is all that they reach.
    settled: BTreeSet<&'a str>,
    oracle: Oracle,
    pairs: Vec<Pair>,
    known: HashMap<(Mode, Vec<Address>, Vec<Address>), usize>,
    pending: Vec<(usize, Mode, Parts<'a>, Parts<'a>, Spot)>,
    /// The `oneOf`s that each pair has guarded already.
    overlaps: HashSet<(usize, (Address, Address))>,
    /// The pair that is being compared, and its place.
    current: usize,
    at: Spot,
}

/// What each pair differs in, once all are compared.
pub struct Findings {
    pairs: Vec<Pair>,
}

impl<'a> Graph<'a> {
    pub fn new(old: &'a Contract, new: &'a Contract) -> Self {
        Self {
            old: Side::new(old),
            new: Side::new(new),
            settled: side::settled(&old.definitions, &new.definitions),
            oracle: Oracle::default(),
            pairs: Vec::new(),
            known: HashMap::new(),
            pending: Vec::new(),
            overlaps: HashSet::new(),
            current: 0,
            at: Spot::service(),
        }
    }

    /// Asks for two schemas of the contracts to be compared. The number is for [`Findings::of`].
    pub fn root(&mut self, old: &'a Schema, new: &'a Schema) -> usize {
        self.pair(Mode::Whole, vec![old], vec![new], "")
    }

    pub fn finish(mut self) -> Findings {
        let most = PAIRS_PER_SCHEMA * (self.old.len() + self.new.len());
        while let Some((index, mode, old, new, at)) = self.pending.pop() {
            (self.current, self.at) = (index, at);
            match mode {
                _ if self.is_settled(&old, &new) => {}
                _ if self.pairs.len() > most => {
                    let text = "is too intricate to compare".to_owned();
                    self.tell(self.at.clone(), Shift::Undecided, "schema-changed", text);
                }
                Mode::Inside(Kind::Object) => self.objects(&old, &new),
                Mode::Inside(_) => self.arrays(&old, &new),
                _ => match self.same_reference(&old, &new) {
                    Some((old, new)) => self.descend(mode, vec![old], vec![new], ""),
                    None => self.wholes(&old, &new, mode),
                },
            }
        }
        Findings::new(self.pairs)
    }

    fn is_settled(&self, old: &[&'a Schema], new: &[&'a Schema]) -> bool {
        let refers_to_settled = |part: &&Schema| side::targets(part).is_subset(&self.settled);
        old == new && new.iter().all(refers_to_settled)
    }

    /// The two versions of a definition, where both sides do nothing but name it.
    fn same_reference(
        &self,
        old: &[&'a Schema],
        new: &[&'a Schema],
    ) -> Option<(&'a Schema, &'a Schema)> {
        let ([old], [new]) = (old, new) else {
            return None;
        };
        let mut keys = new.as_object()?.keys();
        let key = target(new).filter(|_| old == new && keys.all(|k| k == "$ref" || is_note(k)))?;
        Some((self.old.definition(key)?, self.new.definition(key)?))
    }

    /// `step` leads from the current place to the pair's, for when the new side states nothing.
    fn pair(&mut self, mode: Mode, old: Parts<'a>, new: Parts<'a>, step: &str) -> usize {
        let addresses = |parts: &[&Schema]| parts.iter().map(|part| *part as Address).collect();
        let key = (mode, addresses(&old), addresses(&new));
        *self.known.entry(key).or_insert_with(|| {
            let stated = new.iter().find_map(|part| self.new.place(part)).cloned();
            let at = stated.unwrap_or_else(|| self.at.below(step));
            self.pending.push((self.pairs.len(), mode, old, new, at));
            self.pairs.push(Pair::default());
            self.pairs.len() - 1
        })
    }

    /// What the inner pair admits more or less of, the current pair does too.
    fn descend(&mut self, mode: Mode, old: Parts<'a>, new: Parts<'a>, step: &str) {
        let inner = self.pair(mode, old, new, step);
        self.pairs[self.current].inner.push(inner);
    }

    fn tell(&mut self, at: Spot, shift: Shift, code: &'static str, text: String) {
        let fact = Fact::new(at, shift, code, text);
        self.pairs[self.current].facts.push(fact);
    }

    /// Where the edit that changed one of these keywords was most likely made.
    fn edited(&self, old: &[&Schema], new: &[&Schema], keywords: &[&str]) -> Spot {
        let before = old.iter().filter_map(|p| Some((self.old.place(p)?, *p)));
        let before: BTreeMap<&Spot, &Schema> = before.collect();
        let placed = || new.iter().filter_map(|p| Some((self.new.place(p)?, *p)));
        let in_place = placed().find_map(|(place, part)| {
            let was = before.get(place)?;
            let keyword = keywords.iter().find(|k| was.get(**k) != part.get(**k))?;
            Some(place.on(keyword))
        });
        let in_new_part = || {
            let mut fresh = placed()
                .filter(|(place, _)| !before.contains_key(place) && !self.old.defines(place));
            fresh.find_map(|(place, part)| {
                Some(place.on(keywords.iter().find(|k| part.get(**k).is_some())?))
            })
        };
        in_place
            .or_else(in_new_part)
            .unwrap_or_else(|| self.at.clone())
    }
}

impl Findings {
    fn new(mut pairs: Vec<Pair>) -> Self {
        let differs = passing(&pairs, |pair| pair.facts.iter().any(Fact::has_meaning));
        for pair in &mut pairs {
            for (other, fact) in std::mem::take(&mut pair.guards) {
                if differs.contains(&other) {
                    pair.facts.push(fact);
                } else {
                    pair.inner.push(other);
                }
            }
        }
        let matters = passing(&pairs, |pair| !pair.facts.is_empty());
        for pair in &mut pairs {
            pair.inner.retain(|inner| matters.contains(inner));
        }
        Self { pairs }
    }

    /// The facts about a root and all that it holds.
    pub fn of(&self, root: usize) -> Vec<&Fact> {
        let (mut facts, mut seen, mut pending) = (Vec::new(), HashSet::from([root]), vec![root]);
        while let Some(pair) = pending.pop().map(|index| &self.pairs[index]) {
            facts.extend(&pair.facts);
            pending.extend(pair.inner.iter().filter(|inner| seen.insert(**inner)));
        }
        facts
    }
}

/// The pairs that pass the test, or lead to one that does.
fn passing(pairs: &[Pair], test: impl Fn(&Pair) -> bool) -> HashSet<usize> {
    let edges = pairs.iter().enumerate().flat_map(|(index, pair)| {
        let guarded = pair.guards.iter().map(|(other, _)| other);
        pair.inner
            .iter()
            .chain(guarded)
            .map(move |inner| (index, *inner))
    });
    let ends = (0..pairs.len()).filter(|at| test(&pairs[*at]));
    crate::model::leading_to(edges, ends).into_keys().collect()
}
