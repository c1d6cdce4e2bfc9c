//! Where a value refers to files.

use serde::Deserialize;
use serde_json::Value;

use crate::Artifact;
use crate::contract::names::ARTIFACT_ROUTES;
use crate::contract::resolve::{Order, Resolver, candidates, named};
use crate::contract::schema::{choices, referent, required};
use crate::contract::{ARTIFACT, Contract, Descriptor};
use crate::json::{Step, child_pointer, parts};

pub(crate) const ROUTE: &str = ARTIFACT_ROUTES[0];
pub(crate) const ID_PREFIX: &str = "artifact_";

/// Says whether a value satisfies a schema that need not apply to it, such as a union's branch.
pub(crate) type Fits<'a, 'f> = &'f dyn Fn(&'a Value, &Value) -> bool;

/// A pointer to each part of `value` that `schema` calls an artifact, whatever stands there.
pub(crate) fn places<'a>(
    contract: &'a Contract,
    schema: &'a Value,
    value: &Value,
    fits: Fits<'a, '_>,
) -> Vec<String> {
    let Some(artifact) = contract.definitions.get(ARTIFACT) else {
        return Vec::new();
    };
    let mut search = Search {
        contract,
        artifact,
        fits,
        found: Vec::new(),
    };
    search.visit(vec![schema], value, &mut String::new());
    search.found
}

/// Like [`places`] with no validator: a union's branch is told by its tags and required members.
pub(crate) fn likely_places(contract: &Contract, schema: &Value, value: &Value) -> Vec<String> {
    places(contract, schema, value, &|branch, value| {
        may_fit(
            referent(branch, &contract.definitions).unwrap_or(branch),
            value,
        )
    })
}

fn may_fit(schema: &Value, value: &Value) -> bool {
    let Some(members) = value.as_object() else {
        return !value.is_array() || schema["type"] != "object";
    };
    let mut required = required(schema);
    let agrees = |(name, member): (&String, &Value)| {
        let own = &schema["properties"][name];
        own.get("const").is_none_or(|tag| tag == member)
            && (own["enum"].as_array()).is_none_or(|tags| tags.contains(member))
    };
    required.all(|name| members.contains_key(name)) && members.iter().all(agrees)
}

/// The artifacts in an operation's output, each once.
pub(crate) fn of_output(contract: &Contract, op: &Descriptor, output: &Value) -> Vec<Artifact> {
    let mut found = Vec::new();
    match &op.output_schema {
        // The result of a task or a plan is another operation's output, under no schema.
        _ if op.is_built_in() => by_shape(output, &mut found),
        Some(schema) => {
            let places = likely_places(contract, schema, output).into_iter();
            found.extend(places.filter_map(|at| Artifact::deserialize(output.pointer(&at)?).ok()));
        }
        None => {}
    }
    let mut seen = std::collections::HashSet::new();
    found.retain(|artifact| seen.insert(artifact.id.clone()));
    found
}

fn by_shape(value: &Value, found: &mut Vec<Artifact>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| by_shape(item, found)),
        Value::Object(members) => match Artifact::deserialize(value) {
            Ok(it) if it.id.starts_with(ID_PREFIX) => found.push(it),
            _ => members.values().for_each(|member| by_shape(member, found)),
        },
        _ => {}
    }
}

struct Search<'a, 'f> {
    contract: &'a Contract,
    artifact: &'a Value,
    fits: Fits<'a, 'f>,
    found: Vec<String>,
}

impl<'a> Search<'a, '_> {
    fn visit(&mut self, schemas: Vec<&'a Value>, value: &Value, pointer: &mut String) {
        if schemas.is_empty() || value.is_null() || value.is_number() || value.is_boolean() {
            return;
        }
        let schemas = Resolver::new(&self.contract.definitions, Order::Nearest)
            .with(schemas, |it| self.taken(it, value));
        if schemas.iter().any(|it| std::ptr::eq(*it, self.artifact)) {
            return self.found.push(pointer.clone());
        }
        // One buffer, since a copy for each part would repeat a long name as often.
        let own = pointer.len();
        for (step, part) in parts(value) {
            let is_named = schemas.iter().any(|it| named(it, step).is_some());
            let applied = schemas.iter().flat_map(|&schema| {
                let own = named(schema, step);
                let (rest, kind) = match step {
                    Step::Item(_) => (
                        schema.get("unevaluatedItems").filter(|_| own.is_none()),
                        schema.get("contains"),
                    ),
                    Step::Member(_) => (
                        schema.get("unevaluatedProperties").filter(|_| !is_named),
                        None,
                    ),
                };
                // Patterns are not matched here: a member that fits one's schema is taken for it.
                let others = candidates(schema, step)
                    .into_iter()
                    .filter(move |_| own.is_none());
                let others = others.chain(rest).chain(kind);
                own.into_iter()
                    .chain(others.filter(|it| (self.fits)(it, part)))
            });
            pointer.push_str(&match step {
                Step::Item(index) => format!("/{index}"),
                Step::Member(name) => child_pointer("", name),
            });
            self.visit(applied.collect(), part, pointer);
            pointer.truncate(own);
        }
    }

    /// The branches of `schema` that `value` takes.
    fn taken(&self, schema: &'a Value, value: &Value) -> Vec<&'a Value> {
        let mut taken = Vec::from_iter(
            choices(schema)
                .flatten()
                .filter(|it| (self.fits)(it, value)),
        );
        match schema.get("if") {
            Some(test) if (self.fits)(test, value) => taken.extend(schema.get("then")),
            Some(_) => taken.extend(schema.get("else")),
            None => {}
        }
        let dependent = schema["dependentSchemas"].as_object().into_iter().flatten();
        taken.extend(dependent.filter_map(|(name, it)| value.get(name).map(|_| it)));
        taken
    }
}

/// An input with only the id of each file, or with nothing of them.
pub(crate) fn without_artifacts(
    contract: &Contract,
    op: &Descriptor,
    mut input: Value,
    keep_ids: bool,
) -> Value {
    for place in likely_places(contract, &op.input_schema, &input) {
        if let Some(Value::Object(members)) = input.pointer_mut(&place) {
            members.retain(|name, _| keep_ids && name == "id");
        }
    }
    input
}
