//! Compares what two schemas say of an object's fields.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use indexmap::IndexSet;
use opgen::json::pointer_step;
use serde_json::{Value, json};

use super::fact::{Shift, is_note};
use super::oracle::Oracle;
use super::variant::stated;
use super::{Graph, Mode, Parts, bounds, opaque};
use crate::diff::change::code;
use crate::diff::spot::Spot;
use crate::model::resolve::conjuncts;
use crate::model::schema::{properties, required};
use crate::model::{Definitions, Schema};

pub const KEYWORDS: [&str; 9] = [
    "additionalProperties",
    "dependentRequired",
    "maxProperties",
    "minProperties",
    "patternProperties",
    "properties",
    "propertyNames",
    "required",
    "unevaluatedProperties",
];

struct Object<'p, 'a> {
    parts: &'p [&'a Schema],
    named: IndexSet<&'a str>,
    required: IndexSet<&'a str>,
    remainders: Vec<Remainder<'a>>,
}

/// A schema for the fields that some schemas neither name nor match.
struct Remainder<'a> {
    schema: &'a Schema,
    beyond: Parts<'a>,
}

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Named,
    Refused,
    /// Not named, and it may hold anything.
    Free,
    /// Not named, and a pattern or a remainder constrains it.
    Covered,
}

fn patterns(part: &Schema) -> impl Iterator<Item = (&String, &Schema)> {
    part["patternProperties"].as_object().into_iter().flatten()
}

fn says_nothing(schema: &Schema) -> bool {
    let keys = schema.as_object().map(|members| members.keys());
    schema == true || keys.is_some_and(|mut keys| keys.all(|key| is_note(key)))
}

fn refuses(schemas: &[&Schema]) -> bool {
    schemas.iter().any(|schema| **schema == false)
}

impl<'p, 'a> Object<'p, 'a> {
    fn new(parts: &'p [&'a Schema], definitions: &'a Definitions) -> Self {
        let remainders = parts.iter().filter_map(|part| {
            let (schema, beyond) = match part.get("additionalProperties") {
                Some(schema) => (schema, vec![*part]),
                None => (
                    opaque::plain_unevaluated(part, definitions)?,
                    conjuncts(part, definitions),
                ),
            };
            Some(Remainder { schema, beyond })
        });
        let named = parts.iter().flat_map(|part| properties(part));
        Self {
            parts,
            named: named.map(|(name, _)| name.as_str()).collect(),
            required: parts.iter().flat_map(|part| required(part)).collect(),
            remainders: remainders.collect(),
        }
    }

    fn field(&self, name: &str, oracle: &Oracle) -> (Field, Parts<'a>) {
        let matches = |pattern: &str| oracle.passes("pattern", &pattern.into(), &name.into());
        let own = |part: &'a Schema| {
            let matching = patterns(part).filter(|(pattern, _)| matches(pattern));
            let named = part["properties"].get(name).into_iter();
            named.chain(matching.map(|(_, schema)| schema))
        };
        let mut schemas: Parts = self.parts.iter().flat_map(|part| own(part)).collect();
        let remainders = self.remainders.iter();
        let left = remainders.filter(|it| it.beyond.iter().all(|part| own(part).next().is_none()));
        schemas.extend(left.map(|it| it.schema));
        let field = match self.named.contains(name) {
            _ if refuses(&schemas) => Field::Refused,
            true => Field::Named,
            false if schemas.iter().all(|it| says_nothing(it)) => Field::Free,
            false => Field::Covered,
        };
        (field, schemas)
    }

    /// The schemas for fields that nothing names, by the pattern that they match or those that
    /// they miss.
    fn unnamed(&self) -> BTreeMap<(bool, BTreeSet<&'a String>), Parts<'a>> {
        let mut groups = BTreeMap::<_, Parts>::new();
        for (pattern, schema) in self.parts.iter().flat_map(|part| patterns(part)) {
            let group = groups.entry((true, [pattern].into())).or_default();
            group.push(schema);
        }
        for remainder in &self.remainders {
            let missed = remainder.beyond.iter().flat_map(|part| patterns(part));
            let missed = missed.map(|(pattern, _)| pattern).collect();
            let group = groups.entry((false, missed)).or_default();
            group.push(remainder.schema);
        }
        groups
    }
}

impl<'a> Graph<'a> {
    pub(super) fn objects(&mut self, old: &[&'a Schema], new: &[&'a Schema]) {
        static STRING: LazyLock<Schema> = LazyLock::new(|| json!({"type": "string"}));
        let before = Object::new(old, self.old.definitions);
        let after = Object::new(new, self.new.definitions);
        let names = [&after, &before].into_iter();
        let names = names.flat_map(|object| object.named.iter().chain(&object.required));
        for name in names.collect::<IndexSet<_>>() {
            self.field(name, &before, &after);
        }
        self.unnamed(&before, &after);
        self.dependencies(old, new);
        for it in bounds::counts(old, new, &["minProperties", "maxProperties"]) {
            self.tell(
                self.edited(old, new, it.keywords),
                it.shift,
                it.code,
                it.text,
            );
        }
        let mut keys = (stated(old, "propertyNames"), stated(new, "propertyNames"));
        keys.0.push(&STRING);
        keys.1.push(&STRING);
        self.descend(Mode::Whole, keys.0, keys.1, "/propertyNames");
    }

    fn field(&mut self, name: &str, old: &Object<'_, 'a>, new: &Object<'_, 'a>) {
        let (was, before) = old.field(name, &self.oracle);
        let (is, after) = new.field(name, &self.oracle);
        let (needed, needs) = (old.required.contains(name), new.required.contains(name));
        let step = format!("/properties/{}", pointer_step(name));
        let at = self.field_place(name, &step, old, new);
        match (was, is) {
            (Field::Refused, Field::Refused) => {}
            (Field::Named, Field::Refused | Field::Free | Field::Covered) => {
                return self.tell(at, Shift::Different, "field-removed", "is removed".into());
            }
            (Field::Refused | Field::Free | Field::Covered, Field::Named) => {
                let shift = match was {
                    Field::Refused => Shift::Admitted,
                    Field::Free if !after.iter().all(|it| says_nothing(it)) => Shift::Claimed,
                    _ => Shift::Harmless,
                };
                if was == Field::Covered {
                    self.descend(Mode::Whole, before, after, &step);
                }
                if needs && !needed {
                    let text = "is new and required".to_owned();
                    self.tell(at.clone(), Shift::Narrower, "field-added", text.clone());
                    return self.tell(at, shift, "field-added", text);
                }
                self.tell(at.clone(), shift, "field-added", "is new".into());
            }
            _ => self.descend(Mode::Whole, before, after, &step),
        }
        match (needed, needs) {
            (false, true) => self.tell(
                at,
                Shift::Narrower,
                "field-required",
                "is now required".into(),
            ),
            (true, false) => {
                self.tell(at, Shift::Wider, "field-optional", "is now optional".into())
            }
            _ => {}
        }
    }

    /// Where a field is named, or was.
    fn field_place(&self, name: &str, step: &str, old: &Object, new: &Object) -> Spot {
        let names = |part: &&&Schema| part["properties"].get(name).is_some();
        let mut places = new.parts.iter().filter_map(|part| self.new.place(part));
        let holder = match new.parts.iter().find(names) {
            Some(part) => self.new.place(part),
            None => (old.parts.iter().find(names))
                .and_then(|part| self.old.place(part))
                .filter(|was| self.new.defines(was) || places.any(|place| place == *was)),
        };
        holder.unwrap_or(&self.at).below(step)
    }

    fn unnamed(&mut self, old: &Object<'_, 'a>, new: &Object<'_, 'a>) {
        const REMAINDERS: [&str; 2] = ["additionalProperties", "unevaluatedProperties"];
        let (mut before, mut after) = (old.unnamed(), new.unnamed());
        let [was, is] = [&before, &after].map(|groups| {
            let matched = groups.keys().filter(|(matched, _)| *matched);
            matched.cloned().collect::<Vec<_>>()
        });
        if was != is {
            let at = self.edited(old.parts, new.parts, &["patternProperties"]);
            let text = "changes the patterns of its `patternProperties`".to_owned();
            return self.tell(at, Shift::Undecided, "constraint-changed", text);
        }
        let keys: BTreeSet<_> = before.keys().chain(after.keys()).cloned().collect();
        for key in keys {
            let [was, is] = [&mut before, &mut after].map(|it| it.remove(&key).unwrap_or_default());
            let (shift, text) = match (refuses(&was), refuses(&is)) {
                (false, true) => (
                    Shift::Narrower,
                    "can no longer have fields that it doesn't name",
                ),
                (true, false) => (Shift::Wider, super::Fact::OPENED),
                _ => {
                    self.descend(Mode::Whole, was, is, "/additionalProperties");
                    continue;
                }
            };
            let at = self.edited(old.parts, new.parts, &REMAINDERS);
            self.tell(at, shift, "constraint-changed", text.to_owned());
        }
    }

    fn dependencies(&mut self, old: &[&Schema], new: &[&Schema]) {
        let [before, after] = [old, new].map(|parts| {
            let maps = stated(parts, "dependentRequired").into_iter();
            let pairs = maps.filter_map(Value::as_object).flatten();
            let pairs = pairs.flat_map(|(name, needs)| {
                let needs = needs.as_array().into_iter().flatten();
                needs.filter_map(move |need| Some((name.as_str(), need.as_str()?)))
            });
            pairs.collect::<BTreeSet<_>>()
        });
        for pair @ (name, need) in before.symmetric_difference(&after) {
            let (shift, verb) = match after.contains(pair) {
                true => (Shift::Narrower, "now needs"),
                false => (Shift::Wider, "no longer needs"),
            };
            let text = format!("{verb} {} beside {}", code(need), code(name));
            let at = self.edited(old, new, &["dependentRequired"]);
            self.tell(at, shift, "constraint-changed", text);
        }
    }
}
