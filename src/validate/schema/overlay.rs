//! Lays the fields of one object over those of another: a record's over its traits', and a derived
//! type's over its source's.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value};

use super::flatten::{all_of, relations};
use super::keywords::is_annotation;
use super::{Types, Values};
use crate::diagnostic::quote;
use crate::load::Node;
use crate::model::Schema;
use crate::model::schema::{list, properties, referent, required};
use crate::validate::merge::refuse_conflict;
use crate::validate::read::every;
use crate::validate::report::Report;

/// An object's schema with its `$ref` and `allOf` followed.
#[derive(Default)]
pub(super) struct Layer {
    pub fields: IndexMap<String, Schema>,
    pub required: IndexSet<String>,
    /// What it says beyond its fields.
    pub relations: Vec<Map<String, Value>>,
    /// Its type, what it says of other members, and its own annotations.
    whole: Map<String, Value>,
    /// Its keywords as they were written.
    order: Vec<String>,
}

impl Layer {
    /// `parts` are the conjuncts of `root`.
    pub fn of(root: &Schema, parts: &[&Schema]) -> Self {
        let mut named = IndexMap::<&String, Vec<&Schema>>::new();
        for (name, schema) in parts.iter().flat_map(|part| properties(part)) {
            named.entry(name).or_default().push(schema);
        }
        let fields = named
            .into_iter()
            .map(|(name, all)| (name.clone(), all_of(all.into_iter())));
        let own = root.as_object().into_iter().flatten();
        let notes = own.clone().filter(|(keyword, _)| is_annotation(keyword));
        let mut whole: Map<_, _> = notes.map(|(k, v)| (k.clone(), v.clone())).collect();
        for keyword in [
            "type",
            "additionalProperties",
            "unevaluatedProperties",
            "writeOnly",
        ] {
            let stated = parts.iter().rev().find_map(|part| part.get(keyword));
            whole.extend(stated.map(|value| (keyword.to_owned(), value.clone())));
        }
        Self {
            fields: fields.collect(),
            required: parts
                .iter()
                .flat_map(|part| required(part))
                .map(str::to_owned)
                .collect(),
            relations: relations(parts),
            whole,
            order: own.map(|(keyword, _)| keyword.clone()).collect(),
        }
    }

    /// What `top` says again stands where `top` has it, so that moving it below changes no order.
    pub fn under(mut self, mut top: Self) -> Self {
        self.fields.retain(|name, _| !top.fields.contains_key(name));
        self.fields.extend(top.fields);
        self.required.retain(|name| !top.required.contains(name));
        self.required.extend(top.required);
        self.relations.extend(top.relations);
        let of_others = |keyword: &String| keyword.ends_with("Properties");
        if top.whole.keys().any(of_others) {
            self.whole.retain(|keyword, _| !of_others(keyword));
        }
        self.whole.extend(top.whole);
        let mut at = 0;
        for keyword in std::mem::take(&mut self.order) {
            let known = top.order.iter().position(|it| *it == keyword);
            if known.is_none() {
                top.order.insert(at, keyword);
            }
            at = known.unwrap_or(at) + 1;
        }
        self.order = top.order;
        self
    }

    pub fn into_schema(mut self) -> Schema {
        let mut all = Map::new();
        all.extend(
            self.whole
                .shift_remove("type")
                .map(|it| ("type".to_owned(), it)),
        );
        if !self.required.is_empty() {
            all.insert("required".to_owned(), self.required.into_iter().collect());
        }
        all.insert("properties".to_owned(), self.fields.into_iter().collect());
        match self.relations.len() {
            0 | 1 => all.extend(self.relations.into_iter().flatten()),
            _ => drop(all.insert("allOf".to_owned(), self.relations.into())),
        }
        all.extend(self.whole);
        // These have their usual places if only a `$ref` or an `allOf` had them.
        let fields = self.order.iter().position(|it| it == "properties");
        for (keyword, at) in [("required", fields), ("type", Some(0))] {
            if let Some(at) = at.filter(|_| !self.order.iter().any(|it| it == keyword)) {
                self.order.insert(at, keyword.to_owned());
            }
        }
        let written = self
            .order
            .iter()
            .filter_map(|it| all.shift_remove_entry(it));
        let mut ordered: Map<_, _> = written.collect();
        ordered.extend(all);
        ordered.into()
    }
}

impl Types {
    /// One input from those of a record and its traits. `all` is their `allOf`, and `overrides`
    /// has for each the others that it has the last word over.
    pub fn join_inputs(
        &self,
        all: &Schema,
        node: &Node,
        overrides: &[Vec<usize>],
        values: &mut Values,
        report: &mut Report,
    ) -> Option<Schema> {
        let all = referent(all, &self.definitions).unwrap_or(all);
        let nodes = node.get("allOf")?.items();
        let layers: Vec<Layer> =
            every(list(all, "allOf").iter().zip(nodes).map(|(schema, node)| {
                self.check(schema, node, values, report).then_some(())?;
                let parts = self.parts(schema)?;
                self.require_object(schema, node, report)?;
                Some(Layer::of(schema, &parts))
            }))?;
        let mut given = IndexMap::<(&str, &str), Vec<(usize, &Schema)>>::new();
        for (at, layer) in layers.iter().enumerate() {
            let fields = layer.fields.iter().map(|it| ("field", it));
            for (kind, (name, schema)) in fields.chain(layer.whole.iter().map(|it| ("", it))) {
                given.entry((kind, name)).or_default().push((at, schema));
            }
        }
        let errors = report.errors;
        for ((kind, name), given) in given.iter().filter(|(_, given)| given.len() > 1) {
            let stands =
                |it: &&(usize, _)| !given.iter().any(|top| overrides[top.0].contains(&it.0));
            let mut standing = given.iter().filter(stands);
            let (first, said) = standing.next()?;
            if let Some((other, _)) = standing.find(|it| it.1 != *said) {
                let place = |at: usize| {
                    let holder = nodes[at].get("properties").filter(|_| !kind.is_empty());
                    &holder
                        .unwrap_or(&nodes[at])
                        .get(name)
                        .unwrap_or(&nodes[at])
                        .at
                };
                let what = format!("the input's {kind} {}", quote(name)).replace("  ", " ");
                refuse_conflict(&what, place(*first), place(*other), report);
            }
        }
        let joined = layers.into_iter().reduce(Layer::under)?;
        (report.errors == errors).then(|| joined.into_schema())
    }
}
