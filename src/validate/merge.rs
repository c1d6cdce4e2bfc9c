//! An operation's record with its traits applied, as if all of it had been written there.

use std::sync::Arc;

use indexmap::IndexMap;

use super::report::Report;
use super::traits::Used;
use crate::diagnostic::{Code, Location, quote};
use crate::load::{Data, Entry, Node};

/// The mappings to which several may each give some keys. Any other value is one whole.
const SHARED: [&str; 8] = [
    "",
    "bindings",
    "bindings.cli",
    "bindings.cli.flags",
    "bindings.rest",
    "bindings.rest.fields",
    "bindings.rest.responseHeaders",
    "rules",
];

pub(super) struct Merged {
    pub node: Node,
    /// Where several give an input, it is their `allOf`. For each item, those that it overrides.
    pub input_layers: Vec<Vec<usize>>,
}

/// What a trait, or last the record itself, gives at one place.
type Given = (usize, Entry);

struct Merging<'a> {
    traits: &'a [Used<'a>],
    /// For each trait that no other uses, a bit for it and for each that it uses.
    families: Vec<u128>,
    input_layers: Vec<Vec<usize>>,
    report: &'a mut Report,
}

impl Merged {
    pub fn plain(record: &Node) -> Self {
        Self {
            node: record.clone(),
            input_layers: Vec::new(),
        }
    }

    /// `None` if two of the traits disagree.
    pub fn of(record: &Node, traits: &[Used], report: &mut Report) -> Option<Self> {
        let errors = report.errors;
        let given = traits
            .iter()
            .map(|it| through(&it.entry.value, &Arc::new(it.by.clone())));
        let given = Vec::from_iter(given.chain([record.clone()]).enumerate());
        let mut merging = Merging {
            traits,
            families: families(traits),
            input_layers: Vec::new(),
            report,
        };
        let node = Node {
            at: record.at.clone(),
            data: merging.members("", &given),
        };
        let input_layers = merging.input_layers;
        (report.errors == errors).then_some(Self { node, input_layers })
    }
}

fn families(traits: &[Used]) -> Vec<u128> {
    let is_outermost = |it: &&Used| {
        !traits
            .iter()
            .any(|other| other.over.contains(&it.entry.key))
    };
    let family = |head: &Used| {
        let has = |it: &Used| it.entry.key == head.entry.key || head.over.contains(&it.entry.key);
        traits
            .iter()
            .rev()
            .fold(0, |bits, it| bits << 1 | u128::from(has(it)))
    };
    traits.iter().filter(is_outermost).map(family).collect()
}

impl Merging<'_> {
    /// Whether a layer's value is the last word of the record, or else of a trait that no other uses.
    fn stands(&self, layer: usize, given: &[Given]) -> bool {
        let own = self.traits.len();
        if given.last().is_some_and(|it| it.0 == own) {
            return layer == own;
        }
        let above = given.iter().filter(|it| self.overrides(it.0, layer));
        let above = above.fold(0, |bits, it| bits | 1 << it.0);
        self.families
            .iter()
            .any(|it| it >> layer & 1 == 1 && it & above == 0)
    }

    fn overrides(&self, layer: usize, other: usize) -> bool {
        match (self.traits.get(layer), self.traits.get(other)) {
            (_, None) => false,
            (None, Some(_)) => true,
            (Some(own), Some(other)) => own.over.contains(&other.entry.key),
        }
    }

    fn members(&mut self, path: &str, maps: &[(usize, Node)]) -> Data {
        let mut keys = IndexMap::<&str, Vec<Given>>::new();
        for (layer, map) in maps {
            // The record's own `use` stays, as a place for an editor to add a key after.
            let is_trait = path.is_empty() && *layer < self.traits.len();
            for entry in map
                .entries()
                .iter()
                .filter(|it| !is_trait || &*it.key != "use")
            {
                keys.entry(&entry.key)
                    .or_default()
                    .push((*layer, entry.clone()));
            }
        }
        let entries = keys.into_iter().filter_map(|(key, given)| match path {
            "" => self.entry(key, given),
            _ => self.entry(&format!("{path}.{key}"), given),
        });
        Data::Map(entries.collect())
    }

    fn entry(&mut self, path: &str, given: Vec<Given>) -> Option<Entry> {
        let mut entry = given.last()?.1.clone();
        let values = || given.iter().map(|(_, it)| &it.value);
        let is_shared = !path.is_empty() && SHARED.contains(&path) && values().any(Node::is_map);
        entry.value.data = match path {
            _ if given.len() == 1 => return Some(entry),
            "scopes" | "errors" | "rules.deny" => {
                match given.iter().find(|(_, it)| !it.value.is_list()) {
                    Some((_, malformed)) => return Some(malformed.clone()),
                    None => added_up(&Vec::from_iter(values())),
                }
            }
            "inputSchema" => {
                let below = |layer| {
                    (0..given.len())
                        .filter(|it| self.overrides(layer, given[*it].0))
                        .collect()
                };
                self.input_layers = given.iter().map(|(layer, _)| below(*layer)).collect();
                mapping(
                    &entry.at,
                    [("allOf", Data::List(values().cloned().collect()))],
                )
            }
            _ => {
                let long = given
                    .iter()
                    .map(|(layer, it)| Some((*layer, long_form(path, &it.value)?)));
                match is_shared
                    .then(|| long.collect::<Option<Vec<_>>>())
                    .flatten()
                {
                    Some(maps) => self.members(path, &maps),
                    None => return self.winner(path, &given),
                }
            }
        };
        Some(entry)
    }

    fn winner(&mut self, path: &str, given: &[Given]) -> Option<Entry> {
        let stands = |(layer, _): &&Given| self.stands(*layer, given);
        let standing = Vec::from_iter(given.iter().filter(stands).map(|(_, entry)| entry));
        let (first, others) = standing.split_first()?;
        let meaning = |it: &Entry| {
            let tool = it.value.get("tool").filter(|_| path == "bindings.mcp");
            tool.unwrap_or(&it.value).to_json()
        };
        if let Some(other) = others.iter().find(|it| meaning(it) != meaning(first)) {
            refuse_conflict(&quote(path), &first.value.at, &other.value.at, self.report);
        }
        Some((*first).clone())
    }
}

pub(super) fn refuse_conflict(
    what: &str,
    first: &Location,
    second: &Location,
    report: &mut Report,
) {
    let message = format!("two traits of an operation disagree on {what}");
    let help = "state it in the operation, whose own value wins";
    let found = report.add(Code::TraitConflict, second, message, help);
    found.also(first, "the other trait says this");
}

/// The items of all the lists. One that is in several stands where the last has it.
fn added_up(lists: &[&Node]) -> Data {
    let mut later = std::collections::HashSet::new();
    let mut items = Vec::new();
    for list in lists.iter().rev() {
        let is_new = |item: &&Node| item.text().is_none_or(|name| !later.contains(name));
        items.extend(list.items().iter().rev().filter(is_new).cloned());
        later.extend(list.items().iter().filter_map(Node::text));
    }
    Data::List(items.into_iter().rev().collect())
}

/// A value as a mapping that can take more keys, if it is one or is short for one.
fn long_form(path: &str, node: &Node) -> Option<Node> {
    let at = &node.at;
    let text = |text: &str| Data::Text(text.into());
    let data = match (path, node.text()) {
        ("bindings.rest", Some(route)) => {
            let (method, path) = route.trim().split_once(char::is_whitespace)?;
            mapping(
                at,
                [("method", text(method)), ("path", text(path.trim_start()))],
            )
        }
        ("bindings.cli", Some(command)) => {
            let words = Vec::from_iter(command.split_whitespace());
            let field = |word| str::strip_prefix(word, '<')?.strip_suffix('>');
            let (path, fields) =
                words.split_at(words.iter().take_while(|it| field(it).is_none()).count());
            let fields: Vec<_> = fields.iter().map(|it| field(it)).collect::<Option<_>>()?;
            let list = |words: &[&str]| {
                Data::List(
                    words
                        .iter()
                        .map(|it| Node {
                            at: at.clone(),
                            data: text(it),
                        })
                        .collect(),
                )
            };
            mapping(at, [("path", list(path)), ("positional", list(&fields))])
        }
        ("bindings.rest" | "bindings.cli", _) if node.get("omit").is_some() => return None,
        _ => return node.is_map().then(|| node.clone()),
    };
    Some(Node {
        at: at.clone(),
        data,
    })
}

fn mapping<const N: usize>(at: &Location, entries: [(&str, Data); N]) -> Data {
    let entry = |(key, data): (&str, Data)| Entry {
        key: key.into(),
        at: at.clone(),
        value: Node {
            at: at.clone(),
            data,
        },
    };
    Data::Map(entries.map(entry).into())
}

/// A copy whose places say how they came to an operation.
fn through(node: &Node, by: &Arc<Location>) -> Node {
    let place = |at: &Location| Location {
        via: Some(Arc::clone(by)),
        ..at.clone()
    };
    let entry = |it: &Entry| Entry {
        key: Arc::clone(&it.key),
        at: place(&it.at),
        value: through(&it.value, by),
    };
    let data = match &node.data {
        Data::List(items) => Data::List(items.iter().map(|it| through(it, by)).collect()),
        Data::Map(entries) => Data::Map(entries.iter().map(entry).collect()),
        scalar => scalar.clone(),
    };
    Node {
        at: place(&node.at),
        data,
    }
}
