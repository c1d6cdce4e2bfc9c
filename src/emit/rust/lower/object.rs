//! Objects: structs and maps.

use std::collections::HashSet;

use indexmap::IndexSet;
use serde_json::Value;

use super::conjunction::looks_inside;
use super::{Conjunction, Lowered, Lowering, Site};
use crate::emit::rust::items::{Body, Field, Type};
use crate::model::Kinds;
use crate::model::schema::get;
use crate::model::schema::{self, Schema};

/// The members that apply to an object only under some condition.
#[derive(Default)]
struct Conditional<'a> {
    names: HashSet<&'a str>,
    /// Those whose inside the condition says something about.
    deep: HashSet<&'a str>,
    /// Whether it admits members that it does not name.
    unnamed: bool,
    /// Whether it says something about the inside of members that it does not name.
    deep_unnamed: bool,
}

/// The members that an object always declares, in the order written.
pub(super) fn member_names<'a>(all: &Conjunction<'a>) -> IndexSet<&'a str> {
    let declared = all
        .own()
        .flat_map(schema::properties)
        .map(|(name, _)| name.as_str());
    declared
        .chain(all.own().flat_map(schema::required))
        .collect()
}

/// What always applies to a member.
pub(super) fn member<'a>(all: &Conjunction<'a>, name: &str) -> Conjunction<'a> {
    Conjunction::of(all.own().filter_map(|schema| {
        let declared = schema
            .get("properties")
            .and_then(|members| members.get(name));
        declared.or_else(|| others(schema))
    }))
}

/// What a schema asks of every member that it does not declare.
fn others(schema: &Schema) -> Option<&Schema> {
    schema
        .get("additionalProperties")
        .filter(|_| get(schema, "patternProperties").is_none())
}

pub(super) fn is_closed(all: &Conjunction) -> bool {
    all.own().filter_map(others).any(|others| others == false)
}

impl<'a> Lowering<'a> {
    pub(super) fn object(&mut self, all: &Conjunction<'a>, site: &Site) -> Lowered {
        let names = member_names(all);
        let required: HashSet<&str> = all.own().flat_map(schema::required).collect();
        let conditional = self.conditional(all);

        let mut fields = Vec::new();
        for &name in &names {
            let value = member(all, name);
            let kinds = value.domain(&self.domains).kinds();
            if kinds == Kinds::NONE {
                continue;
            }
            let (doc, chosen_name) = (value.description(), value.text("x-rust-name"));
            let (required, site) = (required.contains(name), site.member(name));
            let varies = conditional.deep_unnamed || conditional.deep.contains(name);
            let of = if varies && self.holds_objects(&value) {
                self.fall_back(&site, "the members that it holds depend on a condition")
            } else {
                self.lower(value, kinds.without(Kinds::NULL), &site, None)
            };
            // Null is a value of these two types already, but an `Option` around them hides it.
            let holds_null = of == Type::Any || kinds == Kinds::NULL;
            fields.push(Field {
                wire: name.to_owned(),
                chosen_name: chosen_name.map(str::to_owned),
                doc,
                nullable: kinds.has(Kinds::NULL) && !(required && holds_null),
                of,
                required,
            });
        }

        let admits = |keyword| all.stated(keyword).any(|schema| schema != false);
        let keeps_others = names.is_empty()
            || conditional.unnamed
            || conditional.names.iter().any(|name| !names.contains(name))
            || admits("additionalProperties")
            || admits("unevaluatedProperties")
            || all.states_any(&["patternProperties", "propertyNames", "minProperties"])
            || all.states_any(&["const", "enum"]);
        let extra = (keeps_others && !is_closed(all)).then(|| self.extra(all, &conditional, site));
        match extra {
            Some(value) if names.is_empty() => Lowered::Plain(Type::Map(Box::new(value))),
            _ => Lowered::New(Body::Struct { fields, extra }),
        }
    }

    /// The type of the members that have no field.
    fn extra(&mut self, all: &Conjunction<'a>, conditional: &Conditional, site: &Site) -> Type {
        let site = site.inside("value", "/additionalProperties");
        let one_pattern = |schema: &'a Schema| {
            let patterns = get(schema, "patternProperties")?.as_object()?;
            let only = patterns.len() == 1 && schema["additionalProperties"] == false;
            patterns.values().next().filter(|_| only)
        };
        let schemas: Vec<_> = all
            .own()
            .filter_map(|s| others(s).or(one_pattern(s)))
            .collect();
        let patterned = all.stated("patternProperties").count();
        let unaccounted = patterned > all.own().filter_map(one_pattern).count();
        let site = schemas.iter().copied().fold(site, Site::named_by);
        let value = Conjunction::of(schemas);
        let varies = unaccounted || !conditional.deep.is_empty() || conditional.unnamed;
        if varies && self.holds_objects(&value) {
            Type::Any
        } else {
            self.any(value, &site)
        }
    }

    /// Whether a type for these values could drop a member.
    fn holds_objects(&self, value: &Conjunction<'a>) -> bool {
        let kinds = value.domain(&self.domains).kinds();
        let scalar_items = value.stated("items").any(|items| {
            !self
                .domains
                .of(items)
                .kinds()
                .has(Kinds::OBJECT | Kinds::ARRAY)
        });
        kinds.has(Kinds::OBJECT) || (kinds.has(Kinds::ARRAY) && !scalar_items)
    }

    fn conditional(&self, all: &Conjunction<'a>) -> Conditional<'a> {
        let values = |keyword| {
            all.stated(keyword)
                .filter_map(Value::as_object)
                .flat_map(|m| m.values())
        };
        let mut found = Conditional {
            deep_unnamed: values("patternProperties").any(looks_inside),
            ..Conditional::default()
        };
        let needed = values("dependentRequired")
            .filter_map(Value::as_array)
            .flatten();
        found.names.extend(needed.filter_map(Value::as_str));

        let definitions = &self.model.contract.definitions;
        let mut pending: Vec<&Schema> = all.own().flat_map(conditions).collect();
        pending.extend(all.choices().flat_map(|(_, branches)| branches));
        let mut seen = HashSet::new();
        while let Some(condition) = pending.pop() {
            let key = schema::target(condition).filter(|key| seen.insert(*key));
            pending.extend(key.and_then(|key| definitions.get(key)));
            pending.extend(conditions(condition));
            pending.extend(schema::list(condition, "allOf"));
            pending.extend(schema::choices(condition).flatten());

            found.names.extend(schema::required(condition));
            for (name, value) in schema::properties(condition) {
                found.names.insert(name);
                // An input's fields are copies of what its branches declare.
                let declared = all
                    .stated("properties")
                    .any(|members| members[name] == *value);
                if !declared && looks_inside(value) {
                    found.deep.insert(name);
                }
            }
            let unnamed = [
                "additionalProperties",
                "patternProperties",
                "unevaluatedProperties",
            ];
            let admitted = unnamed
                .iter()
                .filter_map(|k| condition.get(k))
                .any(|s| s != false);
            let counted = ["minProperties", "dependentRequired", "const", "enum"];
            found.unnamed |= admitted || counted.iter().any(|k| condition.get(k).is_some());
            found.deep_unnamed |= condition.get("patternProperties").is_some()
                || condition
                    .get("additionalProperties")
                    .is_some_and(looks_inside);
        }
        found
    }
}

fn conditions(schema: &Schema) -> impl Iterator<Item = &Schema> {
    let dependent = get(schema, "dependentSchemas").and_then(Value::as_object);
    let stated = ["if", "then", "else", "not"]
        .into_iter()
        .filter_map(|k| schema.get(k));
    stated.chain(dependent.into_iter().flat_map(|named| named.values()))
}
