//! Where a value refers to files.

// The server, the client and the CLI each use their own part of it.
#![cfg_attr(not(all(feature = "artifacts", feature = "cli")), allow(dead_code))]

use serde::Deserialize;
use serde_json::Value;

use crate::Artifact;
use crate::contract::{Contract, Descriptor};

pub(crate) const ROUTE: &str = "/_ops/artifacts";
/// The two routes as operations, for OpenAPI and the policy. They have no descriptor.
pub(crate) const UPLOAD: &str = "ops.artifacts.upload";
pub(crate) const DOWNLOAD: &str = "ops.artifacts.download";
pub(crate) const ID_PREFIX: &str = "artifact_";
pub(crate) const UNKNOWN_TYPE: &str = "application/octet-stream";
const DEFINITION: &str = "ops.Artifact";

impl Contract {
    pub(crate) fn has_artifacts(&self) -> bool {
        self.definitions.contains_key(DEFINITION)
    }
}

/// Says whether a value satisfies a schema that need not apply to it, such as a union's branch.
pub(crate) type Fits<'a, 'f> = &'f dyn Fn(&'a Value, &Value) -> bool;

/// A pointer to each part of `value` that `schema` calls an artifact, whatever stands there.
pub(crate) fn places<'a>(
    contract: &'a Contract,
    schema: &'a Value,
    value: &Value,
    fits: Fits<'a, '_>,
) -> Vec<String> {
    let Some(artifact) = contract.definitions.get(DEFINITION) else {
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
            contract.referent(branch).map_or(branch, |(_, it)| it),
            value,
        )
    })
}

fn may_fit(schema: &Value, value: &Value) -> bool {
    let Some(members) = value.as_object() else {
        return true;
    };
    let mut required = list(schema, "required").iter().filter_map(Value::as_str);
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

fn list<'a>(schema: &'a Value, keyword: &str) -> &'a [Value] {
    schema[keyword].as_array().map_or(&[], Vec::as_slice)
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
        let schemas = self.in_place(schemas, value);
        if schemas.iter().any(|it| std::ptr::eq(*it, self.artifact)) {
            return self.found.push(pointer.clone());
        }
        // One buffer, since a copy for each part would repeat a long name as often.
        let own = pointer.len();
        for (index, item) in value.as_array().into_iter().flatten().enumerate() {
            let applied = schemas.iter().flat_map(|&schema| {
                let own = (list(schema, "prefixItems").get(index)).or(schema.get("items"));
                let rest = schema.get("unevaluatedItems").filter(|_| own.is_none());
                let others = rest.into_iter().chain(schema.get("contains"));
                own.into_iter()
                    .chain(others.filter(|it| (self.fits)(it, item)))
            });
            pointer.push_str(&format!("/{index}"));
            self.visit(applied.collect(), item, pointer);
            pointer.truncate(own);
        }
        for (name, member) in value.as_object().into_iter().flatten() {
            let named = schemas
                .iter()
                .any(|it| it["properties"].get(name).is_some());
            let applied = schemas.iter().flat_map(|&schema| {
                let own = schema["properties"].get(name);
                // Patterns are not matched here: a member that fits one's schema is taken for it.
                let patterns = schema["patternProperties"].as_object();
                let others = (patterns.into_iter().flat_map(|it| it.values()))
                    .chain(schema.get("additionalProperties"))
                    .chain(schema.get("unevaluatedProperties").filter(|_| !named))
                    .filter(move |_| own.is_none());
                own.into_iter()
                    .chain(others.filter(|it| (self.fits)(it, member)))
            });
            pointer.push_str(&super::child_pointer("", name));
            self.visit(applied.collect(), member, pointer);
            pointer.truncate(own);
        }
    }

    /// `schemas`, and each that they apply to the same value, once.
    fn in_place(&self, mut pending: Vec<&'a Value>, value: &Value) -> Vec<&'a Value> {
        let mut schemas: Vec<&Value> = Vec::new();
        while let Some(schema) = pending.pop() {
            if schemas.iter().any(|known| std::ptr::eq(*known, schema)) {
                continue;
            }
            schemas.push(schema);
            pending.extend(self.contract.referent(schema).map(|(_, it)| it));
            pending.extend(list(schema, "allOf"));
            let branches = list(schema, "anyOf").iter().chain(list(schema, "oneOf"));
            pending.extend(branches.filter(|it| (self.fits)(it, value)));
            match schema.get("if") {
                Some(test) if (self.fits)(test, value) => pending.extend(schema.get("then")),
                Some(_) => pending.extend(schema.get("else")),
                None => {}
            }
            let dependent = schema["dependentSchemas"].as_object().into_iter().flatten();
            pending.extend(dependent.filter_map(|(name, it)| value.get(name).map(|_| it)));
        }
        schemas
    }
}
