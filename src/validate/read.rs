//! Takes typed values out of nodes. Each `None` has been reported, so callers only skip it.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use super::report::{Report, did_you_mean, listed};
use crate::diagnostic::{Code, Fix, Help, Location, quote};
use crate::load::{Data, Entry, Node};

/// Among the known keys, this admits every key that starts with it.
pub(super) const EXTENSION: &str = "x-";

pub(super) const DEFINITIONS_APART: &str =
    "put definitions in a document with no `id`, after a line `---`";

/// The remedy for a key with no value that follows a comma.
pub(super) fn split_by_comma(entry: &Entry) -> Option<&'static str> {
    let before = entry.at.file.text.get(..entry.at.bytes.start)?;
    let split = entry.value.is_null() && before.trim_end().ends_with(',');
    split.then_some("within `{…}` a comma ends a value: put text that holds one in quotes")
}

/// The edit that makes text of a number, a boolean or `null`.
pub(super) fn quoting(node: &Node) -> Option<Fix> {
    let is_word = !node.is_map() && !node.is_list() && !node.at.text().starts_with('*');
    is_word.then(|| Fix::Write(node.at.clone(), format!("\"{}\"", node.at.text())))
}

/// A mapping whose keys have been checked.
pub(super) struct Keys<'a> {
    pub node: &'a Node,
    what: &'static str,
    /// Known keys that an unknown one was probably meant to be. Their values are not known.
    misspelt: Vec<&'static str>,
}

impl<'a> Keys<'a> {
    /// For a short form, which leaves every key of the long one at its default.
    pub fn none(node: &'a Node) -> Self {
        Self {
            node,
            what: "a short form",
            misspelt: Vec::new(),
        }
    }

    pub fn get(&self, key: &str) -> Option<&'a Node> {
        self.node.get(key)
    }

    /// The place of a key's value, or the mapping's if there is none.
    pub fn at(&self, key: &str) -> &'a Location {
        &self.get(key).unwrap_or(self.node).at
    }

    /// Whether the key is absent, and not just misspelt.
    pub fn lacks(&self, key: &str) -> bool {
        self.get(key).is_none() && !self.misspelt.contains(&key)
    }

    /// What `read` makes of a key's value, or `default` if the key is absent.
    pub fn or<T>(
        &self,
        key: &str,
        default: T,
        read: impl FnOnce(&'a Node) -> Option<T>,
    ) -> Option<T> {
        match self.get(key) {
            Some(node) => read(node),
            None => self.lacks(key).then_some(default),
        }
    }

    /// Like [`Self::or`], for a key that has no default.
    pub fn optional<T>(
        &self,
        key: &str,
        read: impl FnOnce(&'a Node) -> Option<T>,
    ) -> Option<Option<T>> {
        self.or(key, None, |node| read(node).map(Some))
    }

    /// The edit that gives an operation these entries, which it lacks or has only from a trait.
    pub fn addition(&self, entries: Vec<String>) -> Option<Fix> {
        let mut own = ["effect", "use", "id"]
            .into_iter()
            .filter_map(|key| self.node.entry(key));
        Some(Fix::Add(
            own.find(|it| it.at.via.is_none())?.at.clone(),
            entries,
        ))
    }

    /// The edit that gives a key of an operation this value.
    pub fn setting(&self, key: &str, word: &str) -> Option<Fix> {
        match self.get(key).filter(|it| it.at.via.is_none()) {
            Some(node) => Some(Fix::Write(node.at.clone(), word.to_owned())),
            None => self.addition(vec![format!("{key}: {word}")]),
        }
    }

    /// The edit that takes a key out of an operation. A trait's may be right for its other users.
    pub fn removal(&self, key: &str) -> Option<Fix> {
        let own = self.node.entry(key).filter(|it| it.at.via.is_none());
        own.map(|it| Fix::Remove(it.at.clone()))
    }

    pub fn need(&self, key: &str, example: &str, report: &mut Report) -> Option<&'a Node> {
        if self.lacks(key) {
            let message = format!("{} needs `{key}`", self.what);
            let help = format!("add it, as in `{key}: {example}`");
            report.add(Code::MissingKey, &self.node.at, message, help);
        }
        self.get(key)
    }
}

impl Report {
    pub fn keys<'a>(
        &mut self,
        node: &'a Node,
        what: &'static str,
        known: &[&'static str],
    ) -> Option<Keys<'a>> {
        let mut misspelt = Vec::new();
        for entry in self.map(node)? {
            let key = &*entry.key;
            if known.contains(&key) || key.starts_with(EXTENSION) && known.contains(&EXTENSION) {
                continue;
            }
            let names = known.iter().copied().filter(|name| *name != EXTENSION);
            let nearest = self.nearest(key, names.clone());
            misspelt.extend(nearest);
            let help = split_by_comma(entry).map(Help::from);
            let help = match key {
                "traits" | "types" if known.contains(&"id") => Some(DEFINITIONS_APART.into()),
                _ => help.or(nearest.map(|right| did_you_mean(key, right))),
            };
            let help =
                help.unwrap_or_else(|| format!("the keys are {}", listed(names, "and")).into());
            let message = format!("{what} has no key {}", quote(key));
            self.add(Code::UnknownKey, &entry.at, message, help);
        }
        Some(Keys {
            node,
            what,
            misspelt,
        })
    }

    pub fn wrong_type<T>(
        &mut self,
        node: &Node,
        expected: &str,
        help: impl Into<Help>,
    ) -> Option<T> {
        let message = format!("expected {expected}, found {}", node.kind());
        let help = match node.data {
            Data::Null => "give it a value, or remove it".into(),
            _ => help.into(),
        };
        self.refuse(Code::WrongType, &node.at, message, help)
    }

    pub fn map<'a>(&mut self, node: &'a Node) -> Option<&'a [Entry]> {
        match &node.data {
            Data::Map(entries) => Some(entries),
            Data::Text(text) if text.contains(':') => {
                self.wrong_type(node, "a mapping", "put a plain space after the key's `:`")
            }
            _ => self.wrong_type(node, "a mapping", "write `key: value` pairs"),
        }
    }

    pub fn list<'a>(&mut self, node: &'a Node) -> Option<&'a [Node]> {
        match &node.data {
            Data::List(items) => Some(items),
            _ => self.wrong_type(node, "a list", "write `[a, b]`, or a `- item` on each line"),
        }
    }

    pub fn text<'a>(&mut self, node: &'a Node) -> Option<&'a str> {
        let text = node.text();
        text.or_else(|| {
            let help = "if it is meant as text, put it in quotes";
            self.wrong_type(node, "text", Help::with(help, quoting(node)))
        })
    }

    pub fn string(&mut self, node: &Node) -> Option<String> {
        self.text(node).map(str::to_owned)
    }

    pub fn boolean(&mut self, node: &Node) -> Option<bool> {
        match node.data {
            Data::Bool(value) => Some(value),
            _ => self.wrong_type(node, "a boolean", "write `true` or `false`, without quotes"),
        }
    }

    pub fn whole<T: TryFrom<u64>>(&mut self, node: &Node, range: RangeInclusive<u64>) -> Option<T> {
        let help = format!(
            "write a whole number from {} to {}, without quotes",
            range.start(),
            range.end()
        );
        let Data::Number(number) = &node.data else {
            return self.wrong_type(node, "a number", &help);
        };
        let value = number.as_u64().filter(|value| range.contains(value));
        value.and_then(|value| value.try_into().ok()).or_else(|| {
            let fault = if number.is_f64() {
                "not written as a whole one"
            } else {
                "out of range"
            };
            let message = format!("the number {number} is {fault}");
            self.refuse(Code::InvalidValue, &node.at, message, help)
        })
    }

    pub fn word<T: Copy>(&mut self, node: &Node, words: &[(&str, T)]) -> Option<T> {
        let names = words.iter().map(|(name, _)| *name);
        let choices = || format!("write {}", listed(names.clone(), "or"));
        let Some(text) = node.text() else {
            return self.wrong_type(node, "a word", choices());
        };
        let found = words.iter().find(|(name, _)| *name == text);
        found.map(|(_, value)| *value).or_else(|| {
            let help = self.suggest(text, names.clone(), &choices());
            let message = format!("unknown value {}", quote(text));
            self.refuse(Code::UnknownValue, &node.at, message, help)
        })
    }

    /// A list in which no text repeats, each with its place.
    pub fn names<'a>(&mut self, node: &'a Node) -> Option<Vec<(&'a str, &'a Location)>> {
        let mut seen = BTreeSet::new();
        every(self.list(node)?.iter().map(|item| {
            let name = self.text(item)?;
            if !seen.insert(name) {
                let message = format!("{} is in this list twice", quote(name));
                return self.refuse(Code::InvalidValue, &item.at, message, "remove one");
            }
            Some((name, &item.at))
        }))
    }
}

/// Like `collect`, but goes on after a `None`, so that each item gets its findings.
pub(super) fn every<T, C: FromIterator<T>>(items: impl Iterator<Item = Option<T>>) -> Option<C> {
    let items: Vec<Option<T>> = items.collect();
    items.into_iter().collect()
}
