//! Compares the keywords that judge no value: defaults, `writeOnly`, descriptions.

use std::collections::{BTreeMap, BTreeSet};

use super::Graph;
use super::fact::{Shift, is_note};
use super::variant::stated;
use crate::diff::change::{canonical, code};
use crate::model::Schema;

impl Graph<'_> {
    /// The server fills in the outermost default, and none from a union's branch.
    pub(super) fn defaults(&mut self, old: &[&Schema], new: &[&Schema]) {
        let [was, is] = [old, new].map(|it| stated(it, "default").first().map(|it| canonical(it)));
        let text = match (&was, &is) {
            (Some(was), Some(is)) if was != is => {
                format!("changes its default from {} to {}", code(was), code(is))
            }
            (None, Some(is)) => format!("gains the default {}", code(is)),
            (Some(was), None) => format!("loses its default {}", code(was)),
            _ => return,
        };
        let at = self.edited(old, new, &["default"]);
        self.tell(at, Shift::Undecided, "default-changed", text);
    }

    pub(super) fn notes(&mut self, old: &[&Schema], new: &[&Schema]) {
        let [was, is] = [old, new].map(|parts| parts.iter().any(|it| it["writeOnly"] == true));
        if was != is {
            let (shift, text) = match is {
                true => (Shift::Harmless, "is now `writeOnly`"),
                false => (Shift::Revealed, "is no longer `writeOnly`"),
            };
            let at = self.edited(old, new, &["writeOnly"]);
            self.tell(at, shift, "write-only-changed", text.to_owned());
        }

        // A variant or a type brings its notes along, and takes them away.
        let told = |name: &str| {
            let mut facts = self.pairs[self.current].facts.iter();
            facts.any(|fact| fact.code.starts_with(name))
        };
        if told("variant-") || told("type-changed") {
            return;
        }
        let default_told = told("default-");
        let (before, after) = (self.wording(old), self.wording(new));
        let changed = before.symmetric_difference(&after).map(|(key, _)| *key);
        let mut by_place = BTreeMap::<_, Vec<_>>::new();
        for keyword in changed.collect::<BTreeSet<_>>() {
            if !(keyword == "default" && default_told) {
                let at = self.edited(old, new, &[keyword]);
                by_place.entry(at).or_default().push(keyword);
            }
        }
        for (at, keywords) in by_place {
            let text = format!("changes its {}", code(&keywords.join(", ")));
            self.tell(at, Shift::Wording, "wording-changed", text);
        }
    }

    fn wording<'s>(&self, parts: &[&'s Schema]) -> BTreeSet<(&'s str, String)> {
        let members = parts.iter().filter_map(|part| part.as_object()).flatten();
        let notes = members.filter(|(key, value)| match key.as_str() {
            "writeOnly" => false,
            "deprecated" | "readOnly" => **value != false,
            "format" => !self.oracle.asserts(value),
            key => is_note(key),
        });
        notes.map(|(k, v)| (k.as_str(), canonical(v))).collect()
    }
}
