//! Makes an input schema flat: one object that names every field.

use std::collections::BTreeSet;

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value, json};

use super::keywords::is_annotation;
use super::{Types, Values, applied, empty, in_place};
use crate::diagnostic::Code;
use crate::load::Node;
use crate::model::resolve::conjuncts;
use crate::model::schema::{choices, properties, required};
use crate::model::{Domains, Kinds, Schema};
use crate::validate::report::Report;

/// The keywords that flattening merges. Any other is an annotation or relates fields.
const MERGED: [&str; 7] = [
    "$ref",
    "additionalProperties",
    "allOf",
    "properties",
    "required",
    "type",
    "unevaluatedProperties",
];

/// Fields, each with the schemas that are given for it.
type Fields<'a> = IndexMap<&'a str, Vec<&'a Schema>>;

/// What one conjunct says of the fields that it does not name.
struct Remainder<'a> {
    part: &'a Schema,
    named: BTreeSet<&'a str>,
    schema: &'a Schema,
}

impl Types {
    /// `None` if the fields can't be known, for a reason that has been reported.
    pub fn flatten(
        &self,
        input: &Schema,
        node: &Node,
        values: &mut Values,
        report: &mut Report,
    ) -> Option<Schema> {
        let parts = self.parts(input)?;
        self.require_object(input, node, report)?;
        let remainders: Vec<_> = parts
            .iter()
            .filter_map(|part| self.remainder(part))
            .collect();
        let others = all_of(remainders.iter().map(|remainder| remainder.schema));
        let open = !remainders.is_empty() && others != false;
        let needed: IndexSet<&str> = parts.iter().flat_map(|part| required(part)).collect();

        let mut declared = Fields::new();
        for (name, schema) in parts.iter().flat_map(|part| properties(part)) {
            declared.entry(name).or_default().push(schema);
        }
        let mut lifted = self.named_in_branches(&parts, open);
        for name in &needed {
            let mut patterned = parts.iter();
            if open || patterned.any(|part| self.by_pattern(part, name)) {
                lifted.entry(name).or_insert_with(|| json!({}));
            }
        }
        lifted.retain(|name, _| !declared.contains_key(name));
        declared.extend(lifted.iter().map(|(name, schema)| (*name, vec![schema])));

        let mut fields = Map::new();
        for (name, mut schemas) in declared {
            let unnamed = remainders.iter().filter(|remainder| {
                !remainder.named.contains(name) && !self.by_pattern(remainder.part, name)
            });
            let further: Vec<&Schema> = unnamed.map(|remainder| remainder.schema).collect();
            if further.iter().all(|schema| **schema != false) {
                schemas.extend(further);
                let merged = all_of(schemas.iter().copied());
                if !schemas.contains(&&merged) {
                    self.check_default(&merged, &|| node, values);
                }
                fields.insert(name.to_owned(), merged);
            }
        }
        // An input is an object, whether or not it says so.
        let typed = Value::from_iter([
            ("type", "object".into()),
            ("allOf", Value::from([input.clone()])),
        ]);
        if !empty::check(&typed, self, &|| node, values, report) {
            return None;
        }
        let errors = report.errors;
        for name in needed.iter().filter(|name| !fields.contains_key(**name)) {
            empty::undeclared(name, &parts, node, report);
        }
        let others = if open { others } else { false.into() };
        (report.errors == errors).then(|| assemble(input, &parts, fields, needed, others))
    }

    pub(super) fn require_object(
        &self,
        input: &Schema,
        node: &Node,
        report: &mut Report,
    ) -> Option<()> {
        let kinds = Domains::new(&self.definitions).of(input).kinds();
        if input.is_object() && kinds.has(Kinds::OBJECT) && !self.forbids_all(input) {
            return Some(());
        }
        let message = "an input must be an object with named fields";
        let help = "put this schema under `properties`; `rest.body` can make it the whole body";
        report.refuse(Code::InputNotObject, &node.at, message, help)
    }

    fn remainder<'a>(&'a self, part: &'a Schema) -> Option<Remainder<'a>> {
        let (schema, named) = match part.get("additionalProperties") {
            Some(schema) => {
                let named = properties(part).map(|(name, _)| name.as_str());
                (schema, named.collect())
            }
            None => {
                let schema = part.get("unevaluatedProperties")?;
                let inner = applied(vec![part], &self.definitions).into_iter();
                let named = inner.flat_map(properties);
                (schema, named.map(|(name, _)| name.as_str()).collect())
            }
        };
        Some(Remainder {
            part,
            named,
            schema,
        })
    }

    fn by_pattern(&self, part: &Schema, name: &str) -> bool {
        let mut patterns = part["patternProperties"].as_object().into_iter().flatten();
        patterns.any(|(pattern, _)| self.patterns.matches(pattern, name))
    }

    /// The fields that relating keywords name, each with a schema that admits what they give it.
    ///
    /// An open input admits any value for a field that the matching branch does not name.
    fn named_in_branches<'a>(
        &'a self,
        parts: &[&'a Schema],
        open: bool,
    ) -> IndexMap<&'a str, Schema> {
        let mut named = Fields::new();

        let branches = parts.iter().flat_map(|part| in_place(part));
        let branches = branches.filter(|(keyword, _)| *keyword != "allOf");
        let branches = applied(
            branches.map(|(_, inner)| inner).collect(),
            &self.definitions,
        );
        let tests = parts
            .iter()
            .chain(&branches)
            .flat_map(|it| it.get("if").into_iter().chain(it.get("not")));
        let tests = applied(tests.collect(), &self.definitions)
            .into_iter()
            .flat_map(properties);
        let tested: BTreeSet<&str> = tests.map(|(name, _)| name.as_str()).collect();
        for branch in &branches {
            for (name, schema) in properties(branch) {
                named.entry(name).or_default().push(schema);
            }
            required(branch).for_each(|name| _ = named.entry(name).or_default());
        }
        for schema in parts.iter().chain(&branches) {
            let dependent = ["dependentRequired", "dependentSchemas"].into_iter();
            for (name, needs) in dependent
                .filter_map(|key| schema[key].as_object())
                .flatten()
            {
                let needs = needs
                    .as_array()
                    .into_iter()
                    .flatten()
                    .filter_map(Value::as_str);
                for name in [name.as_str()].into_iter().chain(needs) {
                    named.entry(name).or_default();
                }
            }
        }
        let lifted = named.into_iter().map(|(name, mut schemas)| {
            if open && !self.always_named(parts, name) || tested.contains(name) {
                schemas.clear();
            }
            (name, any_of(schemas))
        });
        lifted.collect()
    }

    /// Whether every branch of some union gives this field a schema.
    fn always_named(&self, parts: &[&Schema], name: &str) -> bool {
        let names = |branch: &Schema| {
            let mut inner = conjuncts(branch, &self.definitions).into_iter();
            inner.any(|part| part["properties"].get(name).is_some())
        };
        let mut unions = parts.iter().flat_map(|part| choices(part));
        unions.any(|branches| branches.iter().all(names))
    }
}

pub(super) fn all_of<'a>(schemas: impl Iterator<Item = &'a Schema>) -> Schema {
    let mut distinct: Vec<&Schema> = Vec::new();
    for schema in schemas {
        if !distinct.contains(&schema) {
            distinct.push(schema);
        }
    }
    let says_nothing = |schema: &Schema| *schema == true || *schema == json!({});
    let first = distinct.first().copied();
    distinct.retain(|schema| !says_nothing(schema));
    match distinct.as_slice() {
        _ if distinct.iter().any(|schema| **schema == false) => false.into(),
        [] => first.cloned().unwrap_or(true.into()),
        [one] => (*one).clone(),
        _ => json!({"allOf": distinct}),
    }
}

fn any_of(schemas: Vec<&Schema>) -> Schema {
    let mut distinct = IndexSet::new();
    for schema in schemas.into_iter().filter(|schema| **schema != false) {
        let mut schema = schema.clone();
        // A branch's default would be filled in whichever branch is meant.
        if let Some(members) = schema.as_object_mut() {
            members.shift_remove("default");
        }
        distinct.insert(schema);
    }
    match distinct.len() {
        0 | 1 => distinct.pop().unwrap_or_else(|| json!({})),
        _ => json!({"anyOf": distinct}),
    }
}

/// The flat schema, with its keys where the root has them.
fn assemble(
    root: &Schema,
    parts: &[&Schema],
    fields: Map<String, Value>,
    needed: IndexSet<&str>,
    others: Schema,
) -> Schema {
    let mut relations = relations(parts);
    let mut flat = Map::new();
    flat.insert("type".to_owned(), "object".into());
    if !needed.is_empty() {
        flat.insert("required".to_owned(), needed.into_iter().collect());
    }
    flat.insert("properties".to_owned(), fields.into());
    // `additionalProperties` sees only the patterns beside it.
    let patterns = relations
        .iter()
        .filter_map(|part| part.get("patternProperties")?.as_object());
    let patterns: Map<_, _> = patterns
        .flatten()
        .map(|(k, _)| (k.clone(), json!({})))
        .collect();
    if relations.len() > 1 {
        if !patterns.is_empty() {
            flat.insert("patternProperties".to_owned(), patterns.into());
        }
        flat.insert("allOf".to_owned(), relations.into());
    } else {
        flat.extend(relations.pop().into_iter().flatten());
    }
    flat.insert("additionalProperties".to_owned(), others);
    for keyword in ["description", "writeOnly"] {
        let inherited = parts.iter().rev().find_map(|part| part.get(keyword));
        flat.extend(inherited.map(|value| (keyword.to_owned(), value.clone())));
    }

    let mut ordered = Map::new();
    for (keyword, written) in root.as_object().into_iter().flatten() {
        let merged = flat.shift_remove(keyword);
        let value = merged.or_else(|| is_annotation(keyword).then(|| written.clone()));
        ordered.extend(value.map(|value| (keyword.clone(), value)));
    }
    ordered.extend(flat);
    ordered.into()
}

/// What each of these conjuncts says beyond its fields, if anything.
pub(super) fn relations(parts: &[&Schema]) -> Vec<Map<String, Value>> {
    let relates = |keyword: &str| !MERGED.contains(&keyword) && !is_annotation(keyword);
    let relations = parts.iter().filter_map(|part| {
        let members = part.as_object()?.iter().filter(|(key, _)| relates(key));
        let members: Map<_, _> = members.map(|(k, v)| (k.clone(), v.clone())).collect();
        (!members.is_empty()).then_some(members)
    });
    relations.collect()
}
