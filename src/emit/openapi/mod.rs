//! `openapi.json`: OpenAPI 3.1, with what OpenAPI can't say under `x-opgen`.

mod artifacts;
pub mod legacy;
mod request;
mod response;
mod security;

use std::collections::{BTreeMap, HashMap};

use indexmap::IndexMap;
use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::{Map, Value, json};

use super::json::{members, object, stated};
use crate::model::integers::{self, IntegerRange};
use crate::model::reserved::{OPENAPI_KEY, STATED_FORMAT};
use crate::model::resolve::conjuncts;
use crate::model::schema::{self, Schema};
use crate::model::{Contract, Descriptor, Rest, Timing, template};

const COMPONENTS: &str = "#/components/schemas/";

/// The document. Each path is made as it is written, since a tree takes far more room than its text.
pub struct Document<'a>(pub &'a Contract);

impl Serialize for Document<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let mut document = to.serialize_map(None)?;
        for (key, value) in without_paths(self.0).as_object().into_iter().flatten() {
            match key.as_str() {
                "paths" => document.serialize_entry(key, &Paths(self.0))?,
                _ => document.serialize_entry(key, value)?,
            }
        }
        document.end()
    }
}

struct Paths<'a>(&'a Contract);

impl Serialize for Paths<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let (contract, mut routes) = (self.0, routes(self.0));
        let mut transfers = BTreeMap::from_iter(
            contract
                .has_artifacts()
                .then(artifacts::paths)
                .into_iter()
                .flatten(),
        );
        for path in transfers.keys() {
            routes.entry(path.clone()).or_default();
        }
        let mut routes = Vec::from_iter(routes);
        routes.sort_by_cached_key(|(path, _)| template::outline(path));
        to.collect_map(routes.into_iter().map(|(path, methods)| {
            let mut item =
                Map::from_iter(methods.into_iter().map(|(method, (op, rest, names))| {
                    let plain = template::parameters(&rest.path).map(|(name, _)| name);
                    let renamed = plain.zip(names.iter().map(String::as_str)).collect();
                    (method, operation(contract, op, rest, &renamed))
                }));
            item.extend(transfers.remove(&path).into_iter().flatten());
            (path, item)
        }))
    }
}

fn without_paths(contract: &Contract) -> Value {
    let service = &contract.service;
    let mut schemas: BTreeMap<&str, Value> = contract
        .definitions
        .iter()
        .map(|(key, s)| (key.as_str(), exported(s)))
        .collect();
    schemas.insert(response::PROBLEM, response::problem_schema());
    let servers: Vec<Value> = service
        .servers
        .iter()
        .map(|url| json!({"url": url}))
        .collect();

    let mut errors = json!(contract.errors);
    for (name, error) in &contract.errors {
        if let Some(data) = &error.data_schema {
            errors[name]["dataSchema"] = exported(data);
        }
    }
    let jobs = contract.operations.iter().filter(|op| op.rest().is_none());
    let jobs: Map<_, _> = jobs.map(|op| (op.id.clone(), job(op))).collect();
    stated(json!({
        "openapi": "3.1.0",
        "info": stated(json!({
            "title": service.title,
            "version": service.version,
            "description": service.description,
        })),
        "servers": (!servers.is_empty()).then_some(servers),
        "security": security::of_service(contract),
        "paths": {},
        "components": stated(json!({
            "schemas": schemas,
            "securitySchemes": security::schemes(contract),
        })),
        OPENAPI_KEY: stated(json!({
            "name": service.name,
            "auth": service.auth,
            "upstream": service.upstream,
            "unknownMembers": (!service.unknown_members.are_allowed()).then_some(service.unknown_members),
            "errors": errors,
            "jobs": (!jobs.is_empty()).then_some(jobs),
        })),
    }))
}

/// By path and method, each operation with the names that its parameters have there.
type Routes<'a> = BTreeMap<String, IndexMap<String, (&'a Descriptor, &'a Rest, Vec<String>)>>;

/// OpenAPI takes paths that differ only in their parameters' names for one path, so the first
/// operation on a path names the parameters for all of them.
fn routes(contract: &Contract) -> Routes<'_> {
    let mut paths = Routes::new();
    let mut by_literals = HashMap::new();
    let mut routed = Vec::from_iter(
        contract
            .operations
            .iter()
            .filter_map(|op| Some((op, op.rest()?))),
    );
    // The public document must name them alike.
    routed.sort_by_key(|(op, _)| op.is_internal());
    for (op, rest) in routed {
        let method = rest.method.word().to_lowercase();
        let plain = || template::parameters(&rest.path).map(|(name, _)| name);
        let shared = by_literals.entry(Vec::from_iter(template::literals(&rest.path)));
        let mut names = shared
            .or_insert_with(|| Vec::from_iter(plain().map(str::to_owned)))
            .clone();
        // `{name}` and `{name+}` are two routes. Only the `+` can tell them apart here.
        if paths
            .get(&with_names(&rest.path, &names))
            .is_some_and(|item| item.contains_key(&method))
        {
            names = template::written(&rest.path).collect();
        }
        let item = paths.entry(with_names(&rest.path, &names)).or_default();
        item.insert(method, (op, rest, names));
    }
    paths
}

fn with_names(path: &str, names: &[String]) -> String {
    let mut names = names.iter();
    template::fill(path, str::to_owned, |own, _| {
        format!("{{{}}}", names.next().map_or(own, |it| it))
    })
}

fn operation(
    contract: &Contract,
    op: &Descriptor,
    rest: &Rest,
    path_names: &HashMap<&str, &str>,
) -> Value {
    let parameters = request::parameters(contract, op, rest, path_names);
    let mut entry = object([
        ("operationId", json!(op.id)),
        ("tags", json!(op.group().map(|group| [group]))),
        ("summary", json!(op.title)),
        ("description", json!(op.description)),
        ("deprecated", op.deprecated.details().map(|_| true).into()),
        (
            "servers",
            json!(rest.server.as_ref().map(|url| [json!({"url": url})])),
        ),
        ("security", security::of_operation(contract, op).into()),
        (
            "parameters",
            (!parameters.is_empty()).then_some(parameters).into(),
        ),
        ("requestBody", request::body(contract, op, rest).into()),
        ("responses", response::all(contract, op, rest).into()),
    ]);
    entry.extend(op.extensions.clone());
    entry.insert(OPENAPI_KEY.to_owned(), extension(op));
    entry.into()
}

/// The rest of the descriptor, so that `opgen import` can restore it.
fn extension(op: &Descriptor) -> Value {
    let mut bare = op.clone();
    let (mut input, output) = (bare.input_schema.take(), bare.output_schema.take());
    let mut stated = members(&bare);
    let elsewhere = ["id", "title", "description", "outputSchema"];
    stated.retain(|key, value| key != "deprecated" || value.is_object());
    stated.retain(|key, _| !elsewhere.contains(&key.as_str()) && !key.starts_with("x-"));
    // A file's content stands in the request's schema where the input has its reference.
    if !op.rest().is_some_and(Rest::takes_files) {
        input["properties"] = json!({});
    }
    stated.insert("inputSchema".to_owned(), into_exported(input));
    let is_apart =
        op.policy.task == Timing::Durable || op.rest().is_some_and(|it| !it.responses.is_empty());
    if let Some(result) = output.filter(|_| is_apart) {
        stated.insert("outputSchema".to_owned(), into_exported(result));
    }
    stated.into()
}

/// The descriptor of an operation that has no route, for which OpenAPI has no place.
fn job(op: &Descriptor) -> Value {
    let mut stated = members(op);
    stated.shift_remove("id");
    for key in ["inputSchema", "outputSchema"] {
        stated
            .entry(key)
            .and_modify(|schema| *schema = exported(schema));
    }
    stated.into()
}

/// A schema with OpenAPI's references, and with the 64-bit limits that the server enforces.
fn exported(schema: &Schema) -> Value {
    into_exported(schema.clone())
}

fn into_exported(mut schema: Schema) -> Value {
    state_integer_limits(&mut schema);
    schema::rewrite(&mut schema, &mut |inner| {
        if let Some(key) = schema::target(inner) {
            inner["$ref"] = json!(format!("{COMPONENTS}{key}"));
        }
    });
    schema
}

fn state_integer_limits(schema: &mut Schema) {
    let has = |keywords: &[&str]| {
        keywords
            .iter()
            .any(|keyword| schema::get(schema, keyword).is_some())
    };
    // What a reference brings may need another range.
    if crate::model::integers::is_integer(schema) && !has(&["enum", "const", "$ref", "allOf"]) {
        let (low, high) = IntegerRange::of(&[schema]).limits();
        let missing = [
            (!has(&["minimum", "exclusiveMinimum"])).then(|| ("minimum", json!(low))),
            (!has(&["maximum", "exclusiveMaximum"])).then(|| ("maximum", json!(high))),
        ];
        for (keyword, limit) in missing.into_iter().flatten() {
            schema[keyword] = limit;
        }
        state_format(schema);
    }
    schema::children_mut(schema)
        .into_iter()
        .for_each(state_integer_limits);
}

/// Generators take an integer with no format for one of 32 bits.
fn state_format(schema: &mut Schema) {
    match (
        schema::get(schema, "format"),
        integers::implied_format(schema),
    ) {
        (None, Some(format)) => schema["format"] = format.into(),
        (Some(own), Some(format)) if own == format => schema[STATED_FORMAT] = true.into(),
        _ => {}
    }
}

fn binary() -> Value {
    json!({"type": "string", "format": "binary"})
}

/// A schema as one object with no `$ref`: the parts that it brings, each after `change`.
fn flattened(
    contract: &Contract,
    schema: &Schema,
    mut change: impl FnMut(&mut Map<String, Value>),
) -> Schema {
    let parts = conjuncts(schema, &contract.definitions)
        .into_iter()
        .filter_map(|part| {
            let mut own = part.as_object()?.clone();
            own.retain(|keyword, _| keyword != "$ref" && keyword != "allOf");
            change(&mut own);
            (!own.is_empty()).then_some(own)
        });
    match Vec::from_iter(parts).as_slice() {
        [] => json!({}),
        [one] => json!(one),
        all => json!({"allOf": all}),
    }
}
