//! Compares two whole schemas: kind by kind, and within a kind variant by variant.

use std::collections::HashSet;

use super::fact::{Fact, Shift};
use super::matching::{MOST_PAIRWISE, Marks, all_distinct, pair_cases};
use super::opaque::{self, Opaque};
use super::variant::{Case, Kind, Turn, Variant};
use super::{Address, Graph, Mode, Parts, array, object};
use crate::diff::change::{code, series};
use crate::model::schema::target;
use crate::model::{Definitions, Schema};

const UNIONS: [&str; 2] = ["anyOf", "oneOf"];

impl<'a> Graph<'a> {
    pub(super) fn wholes(&mut self, old: &[&'a Schema], new: &[&'a Schema], mode: Mode) {
        let (old_types, new_types) = (self.old.definitions, self.new.definitions);
        let trunks = (
            Variant::trunk(old, old_types),
            Variant::trunk(new, new_types),
        );
        let multiplied = (mode == Mode::Whole).then(|| {
            let before = trunks.0.multiplied(old_types)?;
            Some((before, trunks.1.multiplied(new_types)?))
        });
        let whole = || (vec![trunks.0.clone()], vec![trunks.1.clone()]);
        let (before, after) = multiplied.flatten().unwrap_or_else(whole);
        let all = (all_parts(&trunks.0, &before), all_parts(&trunks.1, &after));

        let (mut lost, mut gained) = (Vec::new(), Vec::new());
        for kind in Kind::ALL {
            let (before, after) = (self.cases(&before, kind), self.cases(&after, kind));
            match (before.is_empty(), after.is_empty()) {
                (true, true) => {}
                (false, true) => lost.push(noun(kind, &before)),
                (true, false) => gained.push(noun(kind, &after)),
                (false, false) => self.kind(kind, &before, &after, &all),
            }
        }
        if let Some(shift) = Shift::of(!lost.is_empty(), !gained.is_empty()) {
            let (lost, gained) = (series(&lost, "or"), series(&gained, "or"));
            let text = match shift {
                Shift::Narrower => format!("can no longer be {lost}"),
                Shift::Wider => format!("may now be {gained}"),
                _ => format!("changes from {lost} to {gained}"),
            };
            let at = self.edited(&all.0, &all.1, &["type", "enum", "const", "anyOf", "oneOf"]);
            self.tell(at, shift, "type-changed", text);
        }
        self.defaults(&trunks.0.parts, &trunks.1.parts);
        self.notes(&all.0, &all.1);
        self.exchanged_type(old, new);
    }

    fn cases<'v>(&self, variants: &'v [Variant<'a>], kind: Kind) -> Vec<Case<'v, 'a>> {
        let cases = variants.iter().map(|it| it.case(kind, &self.oracle));
        cases.flatten().collect()
    }

    /// The differences between two types that both existed are told at those types, where nobody
    /// edited anything. This points at the edit.
    fn exchanged_type(&mut self, old: &[&Schema], new: &[&Schema]) {
        if let ([old], [new]) = (old, new)
            && let Some(now) = target(new).filter(|key| self.old.definition(key).is_some())
            && target(old) != Some(now)
        {
            let text = format!("now has the type {}", code(now));
            let fact = Fact::new(self.at.clone(), Shift::Harmless, "type-exchanged", text);
            self.pairs[self.current].guards.push((self.current, fact));
        }
    }

    fn kind(
        &mut self,
        kind: Kind,
        old: &[Case<'_, 'a>],
        new: &[Case<'_, 'a>],
        all: &(Parts<'a>, Parts<'a>),
    ) {
        let alone = old.len() == 1 && new.len() == 1;
        let (old_types, new_types) = (self.old.definitions, self.new.definitions);
        let fields = kind == Kind::Object && !alone;
        let marks = (marks(old, fields, old_types), marks(new, fields, new_types));
        let before = self.opaque_of(kind, old, &marks.0, old_types);
        let after = self.opaque_of(kind, new, &marks.1, new_types);
        if kind.is_scalar() && before.iter().chain(&after).all(Vec::is_empty) {
            return self.scalars(kind, old, new, all);
        }

        let mut pairing = pair_cases(&marks.0, &marks.1);
        if alone {
            pairing = pairing.in_order(old, new);
        }
        for (was, is) in pairing.pairs {
            self.opaque(&before[was], &after[is]);
            if kind.is_scalar() {
                self.scalars(kind, &old[was..=was], &new[is..=is], all);
            } else {
                self.collections(kind, &old[was], &new[is], all);
            }
        }
        if pairing.old.is_empty() && pairing.new.is_empty() {
            return;
        }
        let at = self.edited(&all.0, &all.1, &UNIONS);
        for was in pairing.old {
            let text = format!("loses {}", marks.0[was].name());
            self.tell(at.clone(), Shift::Narrower, "variant-removed", text);
        }
        for added in pairing.new.into_iter().map(|is| &marks.1[is]) {
            let tagged = marks.0.iter().all(|other| added.is_tagged_against(other));
            let shift = if tagged { Shift::Grown } else { Shift::Wider };
            let text = format!("gains {}", added.name());
            self.tell(at.clone(), shift, "variant-added", text);
        }
    }

    fn collections(
        &mut self,
        kind: Kind,
        old: &Case<'_, 'a>,
        new: &Case<'_, 'a>,
        all: &(Parts<'a>, Parts<'a>),
    ) {
        self.listed_collections(old, new, all);
        let keywords: &[&str] = match kind {
            Kind::Object => &object::KEYWORDS,
            _ => &array::KEYWORDS,
        };
        // Without the parts that say nothing of the inside, all uses of a type are one pair.
        let speaking = |case: &Case<'_, 'a>| {
            let parts = case.parts().iter().copied();
            let speaks = |part: &&Schema| keywords.iter().any(|key| part.get(key).is_some());
            parts.filter(speaks).collect()
        };
        self.descend(Mode::Inside(kind), speaking(old), speaking(new), "");
    }

    /// For each case, the constraints that are only compared for sameness.
    ///
    /// A `oneOf` is an `anyOf` where its branches exclude each other. Elsewhere it is both an
    /// `anyOf` and such a constraint.
    fn opaque_of(
        &self,
        kind: Kind,
        cases: &[Case<'_, 'a>],
        marks: &[Marks],
        definitions: &'a Definitions,
    ) -> Vec<Vec<Opaque<'a>>> {
        let exclusive = |at: usize| {
            let turns = cases[at].variant.turns.iter();
            turns.filter(|turn| turn.keyword == "oneOf")
        };
        let mut overlapping = HashSet::<Address>::new();
        let suspects = if all_distinct(marks) { 0 } else { cases.len() };
        for (at, turn) in (0..suspects).flat_map(|at| exclusive(at).map(move |turn| (at, turn))) {
            let rival = |other: &Turn| {
                std::ptr::eq(other.holder, turn.holder) && !std::ptr::eq(other.branch, turn.branch)
            };
            let overlaps = |other: usize| {
                exclusive(other).any(rival) && !marks[at].excludes(&marks[other], &self.oracle)
            };
            if cases.len() > MOST_PAIRWISE || (0..at).any(overlaps) {
                overlapping.insert(turn.holder);
            }
        }
        let each = cases.iter().enumerate().map(|(at, case)| {
            let mut found = opaque::of(case.variant, kind, definitions);
            let turns = exclusive(at).filter(|it| overlapping.contains(&(it.holder as Address)));
            found.extend(turns.map(|turn| Opaque::overlap(turn.holder)));
            found
        });
        each.collect()
    }
}

fn marks<'c, 'a>(
    cases: &'c [Case<'c, 'a>],
    fields: bool,
    definitions: &'a Definitions,
) -> Vec<Marks<'c, 'a>> {
    let each = cases.iter().map(|it| Marks::new(it, fields, definitions));
    each.collect()
}

fn all_parts<'a>(trunk: &Variant<'a>, variants: &[Variant<'a>]) -> Parts<'a> {
    let mut seen = HashSet::new();
    let parts = [trunk].into_iter().chain(variants).flat_map(|it| &it.parts);
    let parts = parts.filter(|part| seen.insert(**part as Address));
    parts.copied().collect()
}

fn noun(kind: Kind, cases: &[Case]) -> String {
    let noun = match kind {
        Kind::String => "a string",
        Kind::Number if cases.iter().all(|it| it.variant.only_integers()) => "an integer",
        Kind::Number => "a number",
        Kind::Boolean => "a boolean",
        Kind::Array => "a list",
        Kind::Object => "an object",
        Kind::Null => "null",
    };
    noun.to_owned()
}
