//! Compares listed values, and the constraints on strings and numbers.

use serde_json::Value;

use super::bounds::{self, Difference};
use super::fact::Shift;
use super::matching::{MOST_PAIRWISE, Pairing};
use super::oracle::Oracle;
use super::variant::{Case, Kind, Listed, listed, stated};
use super::{Graph, Parts};
use crate::diff::change::{canonical, code, codes};

const LISTS: [&str; 4] = ["enum", "const", "anyOf", "oneOf"];

/// Texts that tell the formats apart.
const PROBES: [&str; 11] = [
    "2026-01-31",
    "2026-01-31T10:00:00Z",
    "10:00:00Z",
    "P1D",
    "a@example.com",
    "example.com",
    "192.0.2.1",
    "2001:db8::1",
    "https://example.com/a",
    "/a",
    "123e4567-e89b-12d3-a456-426614174000",
];

type All<'a> = (Parts<'a>, Parts<'a>);

impl<'a> Graph<'a> {
    /// Both sides have at least one case.
    pub(super) fn scalars(&mut self, kind: Kind, old: &[Case], new: &[Case], all: &All<'a>) {
        let (before, after) = (self.unlisted(kind, old), self.unlisted(kind, new));
        let lost = self.refused(old, new);
        let gained = self.refused(new, old);
        match (before.is_empty(), after.is_empty()) {
            (true, false) => {
                self.values(&lost, &[], all);
                self.listing(None, all);
            }
            (false, true) => {
                self.values(&[], &gained, all);
                let values = new.iter().flat_map(|case| case.values.iter().flatten());
                self.listing(Some(values.map(|(text, _)| text.clone()).collect()), all);
            }
            _ if kind == Kind::Boolean && !gained.is_empty() && is_any_boolean(new) => {
                self.listing(None, all);
            }
            _ => {
                self.values(&lost, &gained, all);
                self.ranges(kind, &before, &after, all);
            }
        }
    }

    pub(super) fn listed_collections(&mut self, old: &Case, new: &Case, all: &All<'a>) {
        let only_in = |ours: &Listed, theirs: &Listed| -> Vec<String> {
            let texts = ours.keys().filter(|text| !theirs.contains_key(*text));
            texts.cloned().collect()
        };
        match (&old.values, &new.values) {
            (Some(old), Some(new)) => self.values(&only_in(old, new), &only_in(new, old), all),
            (None, Some(new)) => self.listing(Some(new.keys().cloned().collect()), all),
            (Some(_), None) => self.listing(None, all),
            (None, None) => {}
        }
    }

    fn values(&mut self, lost: &[String], gained: &[String], all: &All<'a>) {
        let both = [
            (lost, "loses", Shift::Narrower, "value-removed"),
            (gained, "gains", Shift::Grown, "value-added"),
        ];
        for (values, verb, shift, name) in both.into_iter().filter(|it| !it.0.is_empty()) {
            let noun = if values.len() == 1 { "value" } else { "values" };
            let text = format!("{verb} the {noun} {}", codes(values));
            self.tell(self.edited(&all.0, &all.1, &LISTS), shift, name, text);
        }
    }

    /// A list of values has come, or gone.
    fn listing(&mut self, now: Option<Vec<String>>, all: &All<'a>) {
        let (shift, text) = match now {
            Some(values) => (
                Shift::Narrower,
                format!("is now limited to {}", codes(&values)),
            ),
            None => (Shift::Wider, "is no longer limited to listed values".into()),
        };
        let at = self.edited(&all.0, &all.1, &LISTS);
        self.tell(at, shift, "constraint-changed", text);
    }

    /// The values that `ours` list and none of `theirs` admits.
    fn refused(&self, ours: &[Case], theirs: &[Case]) -> Vec<String> {
        fn merged<'a>(cases: &[Case<'_, 'a>]) -> Listed<'a> {
            let lists = cases.iter().filter_map(|case| case.values.clone());
            lists.flatten().collect()
        }
        let known = merged(theirs);
        let open: Vec<_> = theirs.iter().filter(|it| it.values.is_none()).collect();
        let refused = merged(ours).into_iter().filter(|(text, value)| {
            !known.contains_key(text) && !open.iter().any(|it| it.admits(text, value, &self.oracle))
        });
        refused.map(|(text, _)| text).collect()
    }

    /// The cases that list no values, without those that another of them covers.
    fn unlisted<'c, 'v, 's>(&self, kind: Kind, cases: &'c [Case<'v, 's>]) -> Vec<&'c Case<'v, 's>> {
        let open = cases.iter().filter(|case| case.values.is_none());
        if cases.len() > MOST_PAIRWISE {
            return open.collect();
        }
        let covers = |outer: &Case, inner: &Case| {
            let found = differences(kind, inner, outer, &self.oracle);
            found
                .iter()
                .all(|it| matches!(it.shift, Shift::Wider | Shift::Harmless))
        };
        let mut kept: Vec<&Case> = Vec::new();
        for case in open {
            if !kept.iter().any(|other| covers(other, case)) {
                kept.retain(|other| !covers(case, other));
                kept.push(case);
            }
        }
        kept
    }

    fn ranges(&mut self, kind: Kind, old: &[&Case], new: &[&Case], all: &All<'a>) {
        let found = |was: usize, is: usize| differences(kind, old[was], new[is], &self.oracle);
        let pairing = Pairing::new(old.len(), new.len())
            .by_score(|was, is| found(was, is).is_empty().then_some(0))
            .in_order(old, new);
        let mut told = Vec::new();
        for (was, is) in pairing.pairs {
            let place = |keywords| self.edited(old[was].parts(), new[is].parts(), keywords);
            told.extend(
                found(was, is)
                    .into_iter()
                    .map(|it| (place(it.keywords), it)),
            );
        }
        for (at, it) in told {
            self.tell(at, it.shift, it.code, it.text);
        }
        let gone = pairing.old.iter().map(|was| (old[*was], false));
        for (case, added) in gone.chain(pairing.new.iter().map(|is| (new[*is], true))) {
            let branch = case.variant.turns.last().map(|turn| canonical(turn.branch));
            let (shift, name, verb) = match added {
                true => (Shift::Wider, "variant-added", "gains"),
                false => (Shift::Narrower, "variant-removed", "loses"),
            };
            let text = format!("{verb} the variant {}", code(&branch.unwrap_or_default()));
            self.tell(self.edited(&all.0, &all.1, &LISTS), shift, name, text);
        }
    }
}

fn is_any_boolean(cases: &[Case]) -> bool {
    cases.iter().any(|case| listed(case.parts()).is_none())
}

fn differences(kind: Kind, old: &Case, new: &Case, oracle: &Oracle) -> Vec<Difference> {
    if kind == Kind::Number {
        return bounds::numbers(old.variant, new.variant, oracle);
    }
    let (old, new) = (old.parts(), new.parts());
    let mut found = bounds::counts(old, new, &["minLength", "maxLength"]);
    let patterns = (stated(old, "pattern"), stated(new, "pattern"));
    found.extend(texts(&["pattern"], &patterns.0, &patterns.1).map(|mut it| {
        if it.shift == Shift::Undecided {
            let [old, new] = [&patterns.0, &patterns.1]
                .map(|all| Vec::from_iter(all.iter().filter_map(|it| it.as_str())));
            it.shift = oracle.patterns(&old, &new);
        }
        it
    }));

    let mut formats = (stated(old, "format"), stated(new, "format"));
    formats.0.retain(|format| oracle.asserts(format));
    formats.1.retain(|format| oracle.asserts(format));
    let Some(format) = texts(&["format"], &formats.0, &formats.1) else {
        return found;
    };
    let refuses = |ours: &[&Value], theirs: &[&Value]| {
        PROBES.map(Value::from).iter().any(|probe| {
            let passes = |format: &&Value| oracle.passes("format", format, probe);
            ours.iter().all(passes) && !theirs.iter().all(passes)
        })
    };
    if format.shift == Shift::Undecided {
        let (old, new) = &formats;
        let shown = Shift::of(refuses(old, new), refuses(new, old));
        found.extend(shown.map(|shift| Difference {
            shift,
            ..format.clone()
        }));
    }
    found.push(format);
    found
}

/// Constraints of which only sameness can be told.
fn texts(keywords: &'static [&str; 1], old: &[&Value], new: &[&Value]) -> Option<Difference> {
    let only_in = |ours: &[&Value], theirs: &[&Value]| -> Vec<String> {
        let values = ours.iter().filter(|value| !theirs.contains(value));
        values.map(|it| it.as_str().unwrap_or("").into()).collect()
    };
    let (gone, added, [noun]) = (only_in(old, new), only_in(new, old), keywords);
    let (from, to) = (codes(&gone), codes(&added));
    let (shift, text) = match Shift::of(!added.is_empty(), !gone.is_empty())? {
        Shift::Narrower => (Shift::Narrower, format!("gains the {noun} {to}")),
        Shift::Wider => (Shift::Wider, format!("loses the {noun} {from}")),
        _ => (
            Shift::Undecided,
            format!("changes its {noun} from {from} to {to}"),
        ),
    };
    Some(Difference::new(keywords, shift, text))
}
