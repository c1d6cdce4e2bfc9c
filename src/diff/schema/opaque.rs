//! Constraints whose changes have no direction that can be told: `not`, `if` and their like.

use std::collections::HashSet;

use serde_json::Value;

use super::fact::{Fact, Shift, is_note};
use super::matching::Pairing;
use super::oracle::SCALAR;
use super::variant::{Kind, Variant};
use super::{Address, Graph, Mode, Parts, array, object};
use crate::diff::change::{canonical, code};
use crate::model::resolve::conjuncts;
use crate::model::schema::{list, rewrite, target};
use crate::model::{Definitions, Schema};

/// Keywords that apply other schemas to a value, or not, depending on the value.
const CONDITIONAL: [&str; 4] = ["anyOf", "dependentSchemas", "if", "oneOf"];
/// Keywords that are looked after as a part of another, or when variants are made.
const ELSEWHERE: [&str; 11] = [
    "$ref",
    "allOf",
    "anyOf",
    "const",
    "else",
    "enum",
    "maxContains",
    "minContains",
    "oneOf",
    "then",
    "type",
];

#[derive(Clone, Copy, PartialEq)]
enum Sort {
    /// To add one is to admit less.
    Constraint,
    /// That a value fits only one of the branches, which are compared apart from this.
    Overlap,
    /// A union that was not multiplied out.
    Union,
    Unknown,
}

/// Two mean the same if their texts are equal and their schemas mean the same.
pub struct Opaque<'a> {
    sort: Sort,
    holder: &'a Schema,
    keyword: &'a str,
    text: String,
    schemas: Parts<'a>,
}

impl<'a> Opaque<'a> {
    pub fn overlap(holder: &'a Schema) -> Self {
        Self::branches(Sort::Overlap, holder, "oneOf")
    }

    fn branches(sort: Sort, holder: &'a Schema, keyword: &'a str) -> Self {
        let schemas: Parts = list(holder, keyword).iter().collect();
        Self {
            sort,
            holder,
            keyword,
            text: schemas.len().to_string(),
            schemas,
        }
    }
}

/// A schema's `unevaluatedProperties`, where the fields that it leaves out are always the same.
pub fn plain_unevaluated<'a>(part: &'a Schema, types: &'a Definitions) -> Option<&'a Schema> {
    let schema = part.get("unevaluatedProperties")?;
    let plain = conjuncts(part, types).into_iter().all(|inner| {
        let has = |keyword: &str| inner.get(keyword).is_some();
        let nested = has("unevaluatedProperties") && !std::ptr::eq(inner, part);
        !(nested || has("additionalProperties") || CONDITIONAL.into_iter().any(has))
    });
    plain.then_some(schema)
}

pub fn of<'a>(variant: &Variant<'a>, kind: Kind, types: &'a Definitions) -> Vec<Opaque<'a>> {
    static ANYTHING: Schema = Value::Bool(true);
    let unions = variant.unions.iter();
    let unions = unions.map(|(holder, keyword)| Opaque::branches(Sort::Union, holder, keyword));
    let mut found: Vec<_> = unions.collect();
    for &holder in &variant.parts {
        for (keyword, value) in holder.as_object().into_iter().flatten() {
            let mut add = |sort, text, schemas| {
                found.push(Opaque {
                    sort,
                    holder,
                    keyword,
                    text,
                    schemas,
                });
            };
            match (keyword.as_str(), kind) {
                ("not", _) => add(Sort::Constraint, String::new(), vec![value]),
                ("if", _) => {
                    let arms = ["if", "then", "else"].map(|k| holder.get(k).unwrap_or(&ANYTHING));
                    add(Sort::Constraint, String::new(), arms.into());
                }
                ("contains", Kind::Array) => {
                    let least = holder.get("minContains").map_or("1".into(), canonical);
                    let text = format!("{least} {}", holder["maxContains"]);
                    add(Sort::Constraint, text, vec![value]);
                }
                ("dependentSchemas", Kind::Object) => {
                    for (name, schema) in value.as_object().into_iter().flatten() {
                        add(Sort::Constraint, name.clone(), vec![schema]);
                    }
                }
                ("unevaluatedProperties", _) if plain_unevaluated(holder, types).is_some() => {}
                ("unevaluatedProperties", Kind::Object) | ("unevaluatedItems", Kind::Array) => {
                    add(
                        Sort::Constraint,
                        spelling(holder, types),
                        vec![holder, value],
                    );
                }
                ("contains" | "dependentSchemas" | "unevaluatedItems", _) => {}
                (keyword, _) if is_compared(keyword) => {}
                _ => add(Sort::Unknown, canonical(value), Vec::new()),
            }
        }
    }
    found
}

fn is_compared(keyword: &str) -> bool {
    let lists: [&[&str]; 4] = [&ELSEWHERE, &SCALAR, &object::KEYWORDS, &array::KEYWORDS];
    is_note(keyword) || lists.iter().any(|list| list.contains(&keyword))
}

/// What is evaluated depends on how the schemas that apply to a value are spelt.
fn spelling(holder: &Schema, types: &Definitions) -> String {
    let (mut text, mut seen, mut pending) = (String::new(), HashSet::new(), vec![holder]);
    while let Some(schema) = pending.pop() {
        if !seen.insert(schema as Address) {
            continue;
        }
        let mut bare = schema.clone();
        rewrite(&mut bare, &mut |inner| {
            if let Some(members) = inner.as_object_mut() {
                members.retain(|key, _| !is_note(key));
            }
        });
        text += &canonical(&bare);
        pending.extend(target(schema).and_then(|key| types.get(key)));
        pending.extend(
            ["allOf", "anyOf", "oneOf"]
                .iter()
                .flat_map(|k| list(schema, k)),
        );
        pending.extend(["if", "then", "else"].iter().filter_map(|k| schema.get(k)));
        let dependent = schema["dependentSchemas"].as_object().into_iter();
        pending.extend(dependent.flat_map(|named| named.values()));
    }
    text
}

impl<'a> Graph<'a> {
    pub(super) fn opaque(&mut self, old: &[Opaque<'a>], new: &[Opaque<'a>]) {
        let like = |it: &Opaque| format!("{} {}", it.keyword, it.text);
        let mut pairing = Pairing::new(old.len(), new.len());
        if old.len().max(new.len()) > 1 {
            pairing = pairing.by(old, new, |it| {
                Some(like(it) + &canonical(&it.holder[it.keyword]))
            });
        }
        let pairing = pairing
            .by(old, new, |it| Some(like(it)))
            .by(old, new, |it| Some(it.keyword.to_owned()));
        for (was, is) in pairing.pairs {
            self.opaque_pair(&old[was], &new[is]);
        }
        let gone = pairing
            .old
            .iter()
            .map(|was| (&old[*was], "loses", Shift::Wider));
        let added = pairing
            .new
            .iter()
            .map(|is| (&new[*is], "gains", Shift::Narrower));
        for (it, verb, shift) in gone.chain(added) {
            let fact = match it.sort {
                Sort::Constraint => self.about(it, shift, format!("{verb} {}", code(it.keyword))),
                _ => self.undecided(it),
            };
            self.pairs[self.current].facts.push(fact);
        }
    }

    fn opaque_pair(&mut self, old: &Opaque<'a>, new: &Opaque<'a>) {
        let fact = self.undecided(new);
        if old.text != new.text {
            return self.pairs[self.current].facts.push(fact);
        }
        let (before, after) = (&old.schemas, &new.schemas);
        // Every variant of a union brings the same overlap.
        let holders = (old.holder as Address, new.holder as Address);
        if new.sort == Sort::Overlap && !self.overlaps.insert((self.current, holders)) {
            return;
        }
        let mut pairing = Pairing::new(before.len(), after.len());
        if new.sort != Sort::Constraint {
            pairing = pairing.by(before, after, |it| Some(canonical(it)));
        }
        for (was, is) in pairing.in_order(before, after).pairs {
            let (was, is) = (vec![before[was]], vec![after[is]]);
            let mode = match new.sort {
                Sort::Union => Mode::Branch,
                _ => Mode::Whole,
            };
            let other = self.pair(mode, was, is, "");
            let pair = &mut self.pairs[self.current];
            pair.inner
                .extend((new.sort == Sort::Union).then_some(other));
            if new.keyword != "anyOf" {
                pair.guards.push((other, fact.clone()));
            }
        }
    }

    fn undecided(&self, it: &Opaque) -> Fact {
        let text = match it.sort {
            Sort::Overlap => "changes within a `oneOf` whose variants may overlap".to_owned(),
            _ => format!(
                "changes its {} in a way that can't be judged",
                code(it.keyword)
            ),
        };
        self.about(it, Shift::Undecided, text)
    }

    fn about(&self, it: &Opaque, shift: Shift, text: String) -> Fact {
        let kept = || self.old.place(it.holder).filter(|at| self.new.defines(at));
        let holder = self.new.place(it.holder).or_else(kept).unwrap_or(&self.at);
        Fact::new(holder.on(it.keyword), shift, "constraint-changed", text)
    }
}
