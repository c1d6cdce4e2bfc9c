//! Which old variant is which new one, and which variants can share no value.
//!
//! Any pairing is sound, since each pair is compared and each leftover reported. A good one is
//! what makes the report short and true to the edit.

use std::collections::{BTreeMap, BTreeSet, HashMap, HashSet, VecDeque};

use super::oracle::Oracle;
use super::variant::{Case, Listed, listed};
use crate::diff::change::{canonical, code};
use crate::model::Definitions;
use crate::model::resolve::conjuncts;
use crate::model::schema::{choices, properties, required, target};

/// Among more variants than this, none is tried against each of the others.
pub const MOST_PAIRWISE: usize = 100;

/// Pairs of indexes, and the indexes that have no partner yet.
pub struct Pairing {
    pub pairs: Vec<(usize, usize)>,
    pub old: Vec<usize>,
    pub new: Vec<usize>,
}

impl Pairing {
    pub fn new(old: usize, new: usize) -> Self {
        Self {
            pairs: Vec::new(),
            old: (0..old).collect(),
            new: (0..new).collect(),
        }
    }

    /// Pairs the leftovers that have the same key, in order.
    pub fn by<T>(mut self, old: &[T], new: &[T], key: impl Fn(&T) -> Option<String>) -> Self {
        let mut waiting = HashMap::<String, VecDeque<usize>>::new();
        for (key, at) in self
            .new
            .iter()
            .filter_map(|at| key(&new[*at]).zip(Some(*at)))
        {
            waiting.entry(key).or_default().push_back(at);
        }
        let mut taken = HashSet::new();
        self.old.retain(|at| {
            let partner = key(&old[*at]).and_then(|key| waiting.get_mut(&key)?.pop_front());
            self.pairs.extend(partner.map(|partner| (*at, partner)));
            taken.extend(partner);
            partner.is_none()
        });
        self.new.retain(|at| !taken.contains(at));
        self
    }

    pub fn in_order<T>(self, old: &[T], new: &[T]) -> Self {
        self.by(old, new, |_| Some(String::new()))
    }

    /// Pairs each old leftover with the new one that scores best, if any scores.
    pub fn by_score(mut self, score: impl Fn(usize, usize) -> Option<usize>) -> Self {
        if self.old.len().max(self.new.len()) <= MOST_PAIRWISE {
            self.old.retain(|old| {
                let scored = self.new.iter().enumerate().rev();
                let scored = scored.filter_map(|(at, new)| Some((at, score(*old, *new)?)));
                let best = scored.max_by_key(|(_, score)| *score);
                self.pairs
                    .extend(best.map(|(at, _)| (*old, self.new.remove(at))));
                best.is_none()
            });
        }
        self
    }
}

/// What tells a case from the others of its union.
pub struct Marks<'c, 'a> {
    case: &'c Case<'c, 'a>,
    fields: BTreeSet<&'a str>,
    required: BTreeSet<&'a str>,
    /// The fields whose values are listed.
    tags: BTreeMap<&'a str, Listed<'a>>,
}

impl<'c, 'a> Marks<'c, 'a> {
    /// Fields say nothing of a value that is no object.
    pub fn new(case: &'c Case<'c, 'a>, object: bool, definitions: &'a Definitions) -> Self {
        let parts = if object { case.parts() } else { &[] };
        let mut members = BTreeMap::<&str, Vec<_>>::new();
        for (name, schema) in parts.iter().flat_map(|part| properties(part)) {
            let known = members.entry(name).or_default();
            known.extend(conjuncts(schema, definitions));
        }
        let tags = members.iter();
        Self {
            case,
            fields: members.keys().copied().collect(),
            required: parts.iter().flat_map(|part| required(part)).collect(),
            tags: tags.filter_map(|(k, v)| Some((*k, listed(v)?))).collect(),
        }
    }

    fn tag(&self) -> Option<String> {
        let single = self.tags.iter().filter(|(_, values)| values.len() == 1);
        let single = single.filter_map(|(name, values)| Some((name, values.first()?.0)));
        let tags: Vec<_> = single.map(|(k, v)| format!("{k}: {v}")).collect();
        (!tags.is_empty()).then(|| tags.join(", "))
    }

    /// The variant as a message names it.
    pub fn name(&self) -> String {
        let branch = self.case.variant.turns.last().map(|turn| turn.branch);
        let named = branch.and_then(target).map(str::to_owned);
        let name = named.or_else(|| self.tag());
        match name.or_else(|| branch.map(canonical)) {
            Some(name) => format!("the variant {}", code(&name)),
            None => "a variant".to_owned(),
        }
    }

    /// The fields that both list values for, and no value in common.
    fn clashes<'s>(&'s self, other: &'s Self) -> impl Iterator<Item = &'a str> + 's {
        self.tags.iter().filter_map(|(name, ours)| {
            let theirs = other.tags.get(name)?;
            (!ours.keys().any(|text| theirs.contains_key(text))).then_some(*name)
        })
    }

    pub fn is_tagged_against(&self, other: &Self) -> bool {
        self.clashes(other).next().is_some()
    }

    /// Whether no value can be of both. `false` where that is not plain.
    pub fn excludes(&self, other: &Self, oracle: &Oracle) -> bool {
        let needed = |name| self.required.contains(name) || other.required.contains(name);
        self.clashes(other).any(needed)
            || self.refuses(other, oracle)
            || other.refuses(self, oracle)
    }

    fn refuses(&self, other: &Self, oracle: &Oracle) -> bool {
        let mut closed = self.case.parts().iter().filter(|part| {
            part["additionalProperties"] == false && part.get("patternProperties").is_none()
        });
        let lacks_a_field = closed.any(|part| {
            let mut needed = other.required.iter();
            needed.any(|name| part["properties"].get(name).is_none())
        });
        let lacks_its_values = other.case.values.as_ref().is_some_and(|values| {
            let mut values = values.iter();
            values.all(|(text, value)| !self.case.admits(text, value, oracle))
        });
        lacks_a_field || lacks_its_values
    }
}

/// Whether their own values, or those of one required field, tell all the cases apart.
pub fn all_distinct(marks: &[Marks]) -> bool {
    fn distinct<'l>(mut lists: impl Iterator<Item = Option<&'l Listed<'l>>>) -> bool {
        let mut seen = HashSet::new();
        lists.all(|list| list.is_some_and(|list| list.keys().all(|text| seen.insert(text))))
    }
    let mut names = marks.iter().take(1).flat_map(|first| first.tags.keys());
    distinct(marks.iter().map(|it| it.case.values.as_ref()))
        || names.any(|name| {
            let tags = marks.iter();
            distinct(tags.map(|it| it.tags.get(name).filter(|_| it.required.contains(name))))
        })
}

pub fn pair_cases(old: &[Marks], new: &[Marks]) -> Pairing {
    let pairing = Pairing::new(old.len(), new.len());
    let spelling = |marks: &Marks| {
        let turns = marks.case.variant.turns.iter();
        let leaves = turns.filter(|turn| choices(turn.branch).count() == 0);
        Some(leaves.map(|turn| canonical(turn.branch)).collect())
    };
    let names = |marks: &Marks| format!("{:?}{:?}", marks.fields, marks.required);
    pairing
        .by(old, new, spelling)
        .by(old, new, |marks| Some(marks.tag()? + &names(marks)))
        .by(old, new, |marks| marks.tag())
        .by(old, new, |it| it.tags.is_empty().then(|| names(it)))
        .by_score(|before, after| {
            let (before, after) = (&old[before], &new[after]);
            let shared = before.fields.intersection(&after.fields).count();
            (!before.is_tagged_against(after)).then_some(shared)
        })
}
