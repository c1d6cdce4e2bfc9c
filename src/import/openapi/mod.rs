//! Reads OpenAPI 3.0 and 3.1.

mod body;
mod examples;
mod media;
mod naming;
mod operation;
mod own;
mod parameters;
mod request;
mod response;
mod security;

use indexmap::{IndexMap, IndexSet};
use serde_json::Value;

use super::draft::{Draft, Members};
use super::part::Part;
use super::schema::{Dialect, Schemas};
use super::{Notes, Refusal, names};
use crate::diagnostic::quote;
use crate::model::Auth;
use crate::model::reserved::OPENAPI_KEY;

const METHODS: [&str; 9] = [
    "get", "head", "post", "put", "patch", "delete", "options", "trace", "query",
];
const READ: [&str; 9] = [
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
    errors: IndexMap<String, Value>,
    names: naming::Names,
    notes: &'n mut Notes,
}

/// An operation, and where the document has it.
struct Route<'a> {
    /// In capitals.
    method: String,
    path: &'a str,
    item: Part<'a>,
    operation: Part<'a>,
}

pub fn read(root: &Part, notes: &mut Notes) -> Result<Draft, Refusal> {
    let own = root.value[OPENAPI_KEY]["name"].is_string();
    let mut schemas = Schemas::new(dialect(root, own)?);
    schemas.define_all(&root.get("components").get("schemas"), notes);
    let mut routes = routes(root, notes);
    // The build adds the built-in operations again.
    routes.retain(|route| !(own && route.path.starts_with("/_ops/")));
    let auth = security::auth(root, &routes, notes);
    let settings = settings(root, &auth, notes);
    let mut reader = Reader {
        root: root.clone(),
        errors: own::errors(&root.get(OPENAPI_KEY).get("errors"), &mut schemas, notes),
        names: naming::Names::new(&routes),
        schemas,
        auth,
        notes,
    };
    let mut operations = Vec::new();
    for route in &routes {
        let label = format!("{} {}", route.method, route.path);
        match reader.operation(route, &label) {
            Ok(record) => operations.push(record),
            Err(reason) => reader.notes.skip_at(&route.operation.at, &label, reason),
        }
    }
    for (id, job) in root.get(OPENAPI_KEY).get("jobs").members() {
        operations.push(reader.job(id, &job));
    }
    Ok(Draft {
        settings,
        types: reader.schemas.finish(reader.notes),
        errors: reader.errors,
        operations,
        own,
    })
}

fn dialect(root: &Part, own: bool) -> Result<Dialect, Refusal> {
    let version = root.text("openapi").unwrap_or_default();
    match version.trim().split('.').collect::<Vec<_>>().as_slice() {
        ["3", "0" | "1", ..] if own => Ok(Dialect::Own),
        ["3"] | ["3", "0", ..] => Ok(Dialect::OpenApi30),
        ["3", "1", ..] => Ok(Dialect::Plain),
        _ => Err(Refusal::invalid(
            format!(
                "`openapi` is {}, and `import` reads 3.0 and 3.1",
                quote(&version)
            ),
            "convert the document to one of them",
        )),
    }
}

fn routes<'a>(root: &Part<'a>, notes: &mut Notes) -> Vec<Route<'a>> {
    let mut routes = Vec::new();
    for (path, item) in root.get("paths").members() {
        let item = match item.follow() {
            _ if path.starts_with("x-") => continue,
            Ok(item) if item.value.is_object() => item,
            other => {
                notes.skip(
                    path,
                    other.err().unwrap_or("the path holds no operations".into()),
                );
                continue;
            }
        };
        let mut read = vec!["parameters", "summary", "description"];
        for (key, operation) in item.members() {
            if METHODS
                .iter()
                .any(|method| method.eq_ignore_ascii_case(key))
            {
                read.push(key);
                routes.push(Route {
                    method: key.to_uppercase(),
                    path,
                    item: item.clone(),
                    operation,
                });
            }
        }
        item.leave_rest(&read, notes);
    }
    for (name, _) in root.get("webhooks").members() {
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
    let servers = root.get("servers");
    let servers: IndexSet<String> = servers.items().filter_map(|s| server(&s, notes)).collect();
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
        ("auth", security::setting(auth)),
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

/// A server's URL, with the defaults of its variables.
fn server(server: &Part, notes: &mut Notes) -> Option<String> {
    let mut url = server.text("url")?;
    for (name, variable) in server.get("variables").members() {
        url = url.replace(
            &format!("{{{name}}}"),
            &variable.text("default").unwrap_or_default(),
        );
        notes.change(
            &variable.at,
            "the server's variable is replaced by its default",
        );
    }
    let rest = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    let usable =
        |rest: &str| !rest.starts_with(['/', ':']) && names::made_of(rest, "-._~:/[]@!$&'()*+,;=%");
    if rest.is_some_and(usable) {
        return Some(url);
    }
    if url != "/" {
        let what = format!(
            "the server {} is left out: it is no absolute URL",
            quote(&url)
        );
        notes.change(&server.at, what);
    }
    None
}
