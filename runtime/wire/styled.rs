//! Values in the spellings of other APIs, which a field's `style` chooses.
//!
//! Unlike opgen's own, these can't tell the string `5` from the number. A reader goes by the schema.

use serde_json::{Map, Value};

use super::literal;
use super::slot::Slot;
use super::text::{self, Style, escape};
use crate::contract::{Kinds, Place, Spelling, WireField};

/// How many pairs of brackets a key may have.
const DEEPEST: usize = 32;

/// An unescaped key, and its escaped text.
pub(super) type Pair = (String, String);

/// One field's way of being written.
#[derive(Clone, Copy)]
pub(super) struct Styled<'a> {
    wire: &'a WireField,
    spelling: Spelling,
    style: Style,
}

impl<'a> Styled<'a> {
    pub fn of(wire: &'a WireField) -> Option<Self> {
        let style = match wire.place {
            Place::Path | Place::Cookie => Style::Path,
            Place::Header => Style::Header,
            Place::Query | Place::Body => Style::Repeated,
        };
        Some(Self {
            wire,
            spelling: wire.style?,
            style,
        })
    }

    /// Whether a list repeats its key, and an object's members are keys themselves.
    fn spreads(self) -> bool {
        self.wire.explode && self.spelling == Spelling::Plain && self.style == Style::Repeated
    }

    /// Whether the keys that no field has are this one's members.
    pub fn takes_other_keys(self, slot: &Slot) -> bool {
        self.spreads() && slot.kinds().without(Kinds::NULL) == Kinds::OBJECT
    }

    pub fn is_json(self) -> bool {
        self.spelling == Spelling::Json
    }

    fn separator(self) -> &'static str {
        self.spelling.divider()
    }

    fn has_equals(self) -> bool {
        self.wire.explode && self.spelling == Spelling::Plain
    }

    /// `None` if a part would be read as another: it holds the separator, or a header would trim it.
    pub fn write(self, value: &Value) -> Option<Vec<Pair>> {
        let name = &self.wire.name;
        let spelt = |it: &Value| escape(self.style, &text::plain(it));
        let parts: Vec<String> = match (self.spelling, value) {
            (Spelling::Json, _) => vec![escape(self.style, &value.to_string())],
            (Spelling::DeepObject, _) => return bracketed(name.clone(), value),
            (_, Value::Array(items)) if self.spreads() => {
                return Some(items.iter().map(|it| (name.clone(), spelt(it))).collect());
            }
            (_, Value::Object(members)) if self.spreads() => {
                let pairs =
                    members
                        .iter()
                        .filter(|it| !it.1.is_null())
                        .flat_map(|(key, member)| {
                            let items = member
                                .as_array()
                                .map_or(std::slice::from_ref(member), |it| it);
                            items.iter().map(|it| (key.clone(), spelt(it)))
                        });
                return Some(pairs.collect());
            }
            (_, Value::Array(items)) => items.iter().map(spelt).collect(),
            (_, Value::Object(members)) => {
                let pairs = members
                    .iter()
                    .map(|(key, it)| [escape(self.style, key), spelt(it)]);
                match self.has_equals() {
                    true => pairs.map(|it| it.join("=")).collect(),
                    false => pairs.flatten().collect(),
                }
            }
            _ => vec![spelt(value)],
        };
        let separator = match self.separator() {
            "," => ",".to_owned(),
            other => escape(self.style, other),
        };
        let is_divided = self.spelling != Spelling::Json && (value.is_array() || value.is_object());
        let is_trimmed =
            |it: &String| self.style == Style::Header && it.trim_matches([' ', '\t']) != it;
        let is_clear = !is_divided
            || !parts
                .iter()
                .any(|it| it.contains(&separator) || is_trimmed(it));
        is_clear.then(|| vec![(name.clone(), parts.join(&separator))])
    }

    /// The value of the escaped texts under its own name. `None` if they are not UTF-8.
    pub fn read(self, slot: &Slot, raws: &[&str]) -> Option<Value> {
        let kinds = slot.kinds().without(Kinds::NULL);
        let only = match raws {
            [raw] => Some(self.style.unescape(raw)?),
            _ => None,
        };
        let is_divided = kinds == Kinds::ARRAY
            || kinds == Kinds::OBJECT
            || (kinds.has(Kinds::ARRAY)
                && kinds != Kinds::ANY.without(Kinds::NULL)
                && !self.spreads()
                && only
                    .as_ref()
                    .is_some_and(|it| it.contains(self.separator())));
        match only {
            Some(text) if self.spelling == Spelling::Json => {
                return Some(literal::parse(&text).unwrap_or_else(|_| text.into()));
            }
            Some(text) if !is_divided => {
                let value = scalar(slot, &text);
                let is_item = kinds.has(Kinds::ARRAY) && !kinds.has(Kinds::of(&value));
                return Some(if is_item {
                    vec![scalar(&slot.item(0), &text)].into()
                } else {
                    value
                });
            }
            _ => {}
        }
        let mut parts = Vec::new();
        for raw in raws {
            match self.separator() {
                _ if self.spreads() || self.spelling == Spelling::DeepObject => {
                    parts.push(self.style.unescape(raw)?.into_owned())
                }
                // An escaped comma is data.
                "," => {
                    for part in raw.split(',') {
                        parts.push(self.style.unescape(part)?.into_owned());
                    }
                }
                other => parts.extend(self.style.unescape(raw)?.split(other).map(str::to_owned)),
            }
        }
        let items = || {
            parts
                .iter()
                .enumerate()
                .map(|(at, it)| scalar(&slot.item(at), it))
                .collect()
        };
        if kinds != Kinds::OBJECT {
            return Some(items());
        }
        let pairs: Option<Vec<(&str, &str)>> = match self.has_equals() {
            true => parts.iter().map(|it| it.split_once('=')).collect(),
            false => parts
                .chunks(2)
                .map(|it| Some((&**it.first()?, &**it.get(1)?)))
                .collect(),
        };
        // What is no object stays a list, for the validator to refuse.
        Some(pairs.map_or_else(items, |pairs| {
            pairs
                .into_iter()
                .map(|(key, it)| (key, scalar(&slot.member(key), it)))
                .collect()
        }))
    }

    /// The value of the escaped texts under each of its members, which for `deepObject` are as in `a][b`.
    pub fn read_members(self, slot: &Slot, members: Vec<(&str, &[&str])>) -> Option<Value> {
        let paths = members.into_iter().map(|(key, raws)| match self.spelling {
            Spelling::DeepObject => (key.splitn(DEEPEST, "][").collect(), raws),
            _ => (vec![key], raws),
        });
        let paths: Vec<(Vec<&str>, &[&str])> = paths.collect();
        tree(
            slot,
            paths
                .iter()
                .map(|(path, raws)| (path.as_slice(), *raws))
                .collect(),
        )
    }
}

/// Quotes are data here.
fn scalar(slot: &Slot, text: &str) -> Value {
    let kinds = slot.kinds();
    match kinds.has(Kinds::STRING) {
        true if text.starts_with(['"', '[', '{']) => text.into(),
        true => kinds.without(Kinds::NULL).read(text),
        false => kinds.read(text),
    }
}

/// `None` if a member's name has a bracket.
fn bracketed(key: String, value: &Value) -> Option<Vec<Pair>> {
    let parts: Vec<(String, &Value)> = match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(at, it)| (at.to_string(), it))
            .collect(),
        Value::Object(members) => members
            .iter()
            .map(|(name, it)| (name.clone(), it))
            .collect(),
        _ => return Some(vec![(key, escape(Style::Repeated, &text::plain(value)))]),
    };
    let pairs = parts.into_iter().map(|(step, part)| {
        (!step.contains(['[', ']'])).then(|| bracketed(format!("{key}[{step}]"), part))?
    });
    Some(pairs.collect::<Option<Vec<_>>>()?.concat())
}

type Branch<'a> = (&'a [&'a str], &'a [&'a str]);

fn tree<'a>(slot: &Slot<'a>, branches: Vec<Branch<'a>>) -> Option<Value> {
    let mut below = indexmap::IndexMap::<&str, Vec<Branch>>::new();
    let mut here = Vec::new();
    for (path, raws) in branches {
        match path {
            [] | [""] => here.extend(raws.iter().copied()),
            [step, rest @ ..] => below.entry(step).or_default().push((rest, raws)),
        }
    }
    let kinds = slot.kinds().without(Kinds::NULL);
    let read = |slot: &Slot, raw| Some(scalar(slot, &Style::Repeated.unescape(raw)?));
    if let ([raw], true) = (here.as_slice(), below.is_empty() && kinds != Kinds::ARRAY) {
        return read(slot, raw);
    }
    let are_indexes = kinds.has(Kinds::ARRAY) && below.keys().all(|it| it.parse::<usize>().is_ok());
    if here.is_empty() && !are_indexes {
        let members = below
            .into_iter()
            .map(|(name, inner)| Some((name.to_owned(), tree(&slot.member(name), inner)?)));
        return members.collect::<Option<Map<_, _>>>().map(Value::Object);
    }
    below.sort_by_cached_key(|index, _| index.parse::<usize>().ok());
    let mut items = Vec::new();
    for raw in here {
        items.push(read(&slot.item(items.len()), raw)?);
    }
    for inner in below.into_values() {
        items.push(tree(&slot.item(items.len()), inner)?);
    }
    Some(items.into())
}
