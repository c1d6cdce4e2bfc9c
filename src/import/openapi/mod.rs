//! Reads OpenAPI 3.0 to 3.2.

mod body;
mod errors;
mod examples;
mod form;
mod media;
mod naming;
mod operation;
mod output;
mod own;
mod parameters;
mod path;
mod request;
mod response;
mod security;
mod servers;
mod spelling;
mod swagger;

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::Value;
pub use swagger::from_swagger;

use super::draft::{Draft, Members};
use super::part::Part;
use super::schema::{Dialect, Schemas};
use super::{Notes, Refusal, Selection, names};
use crate::diagnostic::quote;
use crate::model::Auth;
use crate::model::reserved::OPENAPI_KEY;

const METHODS: [&str; 9] = [
    "get", "head", "post", "put", "patch", "delete", "options", "trace", "query",
];
const READ: [&str; 13] = [
    "$self",
    "definitions",
    "parameters",
    "responses",
    "openapi",
    "jsonSchemaDialect",
    "info",
    "servers",
    "security",
    "tags",
    "paths",
    "webhooks",
    "components",
];

/// What reading an operation draws on, and adds to.
struct Reader<'a, 'n> {
    root: Part<'a>,
    schemas: Schemas<'a>,
    auth: Auth,
    /// Whether the records are for a gateway.
    guard: bool,
    schemes: security::Schemes,
    errors: IndexMap<String, Value>,
    /// Each error's name, by its status and its body.
    error_names: HashMap<String, String>,
    taken_errors: names::Taken,
    outlines: HashMap<(String, String), usize>,
    names: naming::Names,
    notes: &'n mut Notes,
}

/// An operation, and where the document has it.
struct Route<'a> {
    /// In capitals.
    method: String,
    path: &'a str,
    /// The path's item, and those that it refers to.
    items: Vec<Part<'a>>,
    operation: Part<'a>,
}

pub fn read(root: &Part, selection: &Selection, notes: &mut Notes) -> Result<Draft, Refusal> {
    let own = root.value[OPENAPI_KEY]["name"].is_string();
    let mut schemas = Schemas::new(dialect(root, own)?);
    schemas.define_all(&root.get("components").get("schemas"), notes);
    schemas.define_all(&root.get("definitions"), notes);
    let mut routes = routes(root, selection, notes);
    // The build adds the built-in operations again.
    routes.retain(|route| !(own && route.path.starts_with("/_ops/")));
    let schemes = security::Schemes::read(root, &routes, notes);
    let auth = schemes.of_service(root, &routes, notes);
    let settings = settings(root, &auth, notes);
    let mut reader = Reader {
        root: root.clone(),
        errors: own::errors(&root.get(OPENAPI_KEY).get("errors"), &mut schemas, notes),
        names: naming::Names::new(&routes),
        error_names: HashMap::new(),
        taken_errors: names::Taken::default(),
        outlines: path::count_outlines(&routes),
        schemes,
        schemas,
        auth,
        guard: selection.guard,
        notes,
    };
    let mut operations = Vec::new();
    for route in &routes {
        let tags = route.operation.get("tags");
        let tags = Vec::from_iter(tags.items().filter_map(|it| it.value.as_str()));
        if !selection.wants(
            &tags,
            route.path,
            &route.operation.text("operationId").unwrap_or_default(),
        ) {
            // So that an operation's names don't depend on which others are chosen.
            reader.names.claim(route);
            continue;
        }
        let label = format!("{} {}", route.method, route.path);
        match reader.operation(route, &label) {
            Ok(record) => operations.push(record),
            Err(reason) => reader.notes.skip_at(&route.operation.at, &label, reason),
        }
    }
    for (id, job) in root.get(OPENAPI_KEY).get("jobs").members() {
        operations.extend(selection.wants(&[], "", id).then(|| reader.job(id, &job)));
    }
    Ok(Draft {
        routes: routes
            .iter()
            .map(|it| (it.method.clone(), it.path.to_owned()))
            .collect(),
        settings,
        types: reader.schemas.finish(reader.notes),
        errors: reader.errors,
        operations,
        own,
        is_partial: selection.is_partial(),
    })
}

fn dialect(root: &Part, own: bool) -> Result<Dialect, Refusal> {
    let version = root.text("openapi").unwrap_or_default();
    match version.trim().split('.').collect::<Vec<_>>().as_slice() {
        ["3", "0" | "1", ..] if own => Ok(Dialect::Own),
        ["3"] | ["3", "0", ..] => Ok(Dialect::OpenApi30),
        ["3", "1" | "2", ..] => Ok(Dialect::Plain),
        _ => Err(Refusal::invalid(
            format!(
                "`openapi` is {}, and `import` reads 3.0 to 3.2",
                quote(&version)
            ),
            "convert the document to one of them",
        )),
    }
}

fn routes<'a>(root: &Part<'a>, selection: &Selection, notes: &mut Notes) -> Vec<Route<'a>> {
    let mut routes = Vec::new();
    let paths = root.get("paths");
    for (path, item) in paths.members() {
        let item = if path == "$ref" { paths.clone() } else { item };
        let items = match item.layers() {
            _ if path.starts_with("x-") => continue,
            Ok(items) if items.iter().all(|it| it.value.is_object()) => items,
            _ if !selection.wants(&[], path, "") => continue,
            other => {
                notes.skip(
                    path,
                    other.err().unwrap_or("the path holds no operations".into()),
                );
                continue;
            }
        };
        let mut methods = std::collections::HashSet::new();
        for item in &items {
            let mut read = vec![
                "$ref",
                "additionalOperations",
                "parameters",
                "servers",
                "summary",
                "description",
            ];
            let additional = item.get("additionalOperations");
            let known = item
                .members()
                .filter(|(key, _)| METHODS.iter().any(|it| it.eq_ignore_ascii_case(key)));
            for (key, operation) in known.chain(additional.members()) {
                if !methods.insert(key) {
                    continue;
                }
                read.push(key);
                if operation.has("$ref") {
                    operation.leave_rest(&["$ref"], notes);
                }
                routes.push(Route {
                    method: key.to_uppercase(),
                    path,
                    items: items.clone(),
                    operation: operation.follow().unwrap_or(operation),
                });
            }
            item.leave_rest(&read, notes);
        }
    }
    for (name, _) in root
        .get("webhooks")
        .members()
        .filter(|_| !selection.is_partial())
    {
        let reason = "a webhook is a call that the service makes, not one that it answers";
        notes.skip(&format!("webhook {name}"), reason);
    }
    routes
}

fn settings(root: &Part, auth: &Auth, notes: &mut Notes) -> Members {
    let info = root.get("info");
    let title = info.text("title");
    let name = root.get(OPENAPI_KEY).text("name");
    let name = name.or(title.as_deref().map(names::service));
    let name = name.unwrap_or("my-service".to_owned());
    let servers = servers::of_service(root, notes);
    let stated = [
        ("name", Some(name.as_str().into())),
        (
            "title",
            title.filter(|title| *title != name).map(Value::from),
        ),
        (
            "version",
            info.text("version")
                .filter(|v| v != "0.1.0")
                .map(Value::from),
        ),
        ("description", info.text("description").map(Value::from)),
        (
            "servers",
            (!servers.is_empty()).then(|| servers.into_iter().collect()),
        ),
        (
            "auth",
            (*auth != Auth::Bearer).then(|| security::written(auth)),
        ),
        (
            "upstream",
            security::upstream(&root.value[OPENAPI_KEY]["upstream"]),
        ),
        // Another's API gains values that its document does not list yet.
        (
            "rust",
            (!root.has(OPENAPI_KEY)).then(|| serde_json::json!({"openEnums": true})),
        ),
        (
            "unknownMembers",
            (root.value[OPENAPI_KEY]["unknownMembers"] == "refuse").then(|| "refuse".into()),
        ),
        // This output alone adds an operation to the contract.
        (
            "emit",
            (root.value["paths"]["/_ops/code-mode/token"]["post"][OPENAPI_KEY].is_object())
                .then(|| Value::from(["typescript"])),
        ),
    ];
    root.leave_rest(&[&READ[..], &[OPENAPI_KEY]].concat(), notes);
    info.leave_rest(&["title", "version", "description"], notes);
    for tag in root.get("tags").items() {
        tag.leave_rest(&["name"], notes);
    }
    let stated = stated.into_iter();
    stated
        .filter_map(|(key, value)| Some((key.to_owned(), value?)))
        .collect()
}
