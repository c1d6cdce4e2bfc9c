//! Compares the routes and tools of a running server with this contract.

mod listing;
mod tool;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use http::Method;
pub(super) use listing::Named;
use listing::tools;
use serde::Serialize;
use serde_json::Value;

use crate::client::{Answer, damaged};
use crate::contract::names::{DOWNLOAD, POLICY_KEY, UPLOAD};
use crate::contract::problem::Kind;
use crate::contract::template::literals;
use crate::contract::{Descriptor, Effect, Rest};
use crate::operation::Documents;
use crate::wire::{AUDIENCE, OPENAPI};
use crate::{Client, Problem};

const METHODS: [&str; 7] = ["get", "head", "post", "put", "patch", "delete", "options"];

#[derive(Serialize)]
pub(crate) struct Difference {
    /// `route` or `tool`.
    what: &'static str,
    /// A route goes by its operation's id.
    name: String,
    /// What the server's is: `missing`, `extra` or `different`.
    kind: &'static str,
    /// Where the two first part, as a JSON pointer.
    #[serde(skip_serializing_if = "Option::is_none")]
    at: Option<String>,
}

impl fmt::Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the {} `{}` is {}", self.what, self.name, self.kind)?;
        self.at.iter().try_for_each(|at| write!(f, " at {at}"))
    }
}

/// `client` has the whole contract of `documents`.
pub(crate) async fn compare(
    client: &Client,
    documents: Documents,
) -> Result<Vec<Difference>, Problem> {
    let contract = client.contract();
    let own = |text| serde_json::from_str::<Value>(text).map_err(damaged);

    let (served, is_insider) = served_openapi(client).await?;
    // Each side is judged by what both may know.
    let known = || {
        contract
            .operations
            .iter()
            .filter(|op| is_insider || !op.is_internal())
    };
    let is_known = |policy: &Value| contract.has_internal() || policy["audience"] != "internal";
    let bound = known()
        .filter(|op| op.rest().is_some())
        .map(|op| (op.id.clone(), Some(op)));
    // These routes have no descriptor.
    let of_files = [UPLOAD, DOWNLOAD].map(|id| (id.to_owned(), None));
    let bound = bound.chain(of_files.into_iter().filter(|_| contract.has_artifacts()));
    let mut served = routes(&served);
    served.retain(|_, route| is_known(&route["x-opgen"]));
    let own_routes = routes(&own(documents.openapi)?);
    let mut found = differences(
        "route",
        bound.collect(),
        &own_routes,
        &served,
        |op, route| (!is_at(op, route)).then(|| "/route".to_owned()),
    );

    let bound = known().filter_map(|op| Some((op.mcp_tool()?.to_owned(), Some(op))));
    let mut served = listing::served(client).await?;
    served.retain(|_, tool| is_known(&tool["_meta"][POLICY_KEY]));
    let own_tools = tools(&own(documents.tools)?);
    found.extend(differences(
        "tool",
        bound.collect(),
        &own_tools,
        &served,
        |op, tool| tool::contradiction(contract, op, tool),
    ));
    Ok(found)
}

/// The contract says what must be served, and the document made from it what that looks like.
/// `check` holds what is served against the contract itself, in case that document was edited.
fn differences(
    what: &'static str,
    bound: BTreeMap<String, Option<&Descriptor>>,
    own: &Named,
    served: &Named,
    check: impl Fn(&Descriptor, &Value) -> Option<String>,
) -> Vec<Difference> {
    let names: BTreeSet<&String> = bound.keys().chain(served.keys()).collect();
    let found = names.into_iter().filter_map(|name| {
        let (kind, at) = match (bound.get(name), served.get(name)) {
            (Some(op), Some(served)) => {
                let parted = first_difference(own.get(name).unwrap_or(&Value::Null), served);
                ("different", Some(parted.or_else(|| check((*op)?, served))?))
            }
            (Some(_), None) => ("missing", None),
            (None, _) => ("extra", None),
        };
        let name = name.clone();
        Some(Difference {
            what,
            name,
            kind,
            at,
        })
    });
    found.collect()
}

/// Whether one of a server's routes is where this contract has `op`. OpenAPI may rename parameters.
pub(super) fn is_at(op: &Descriptor, route: &Value) -> bool {
    let own = op.rest().map(Rest::route).unwrap_or_default();
    literals(&own).eq(literals(route["route"].as_str().unwrap_or_default()))
}

/// With whether the server takes the caller for an insider.
async fn served_openapi(client: &Client) -> Result<(Value, bool), Problem> {
    let request = client.request(Method::GET, OPENAPI).await?;
    let response = client.exchange(request).await?;
    let is_insider = response.headers.contains_key(AUDIENCE);
    match Answer::plain(response, Effect::Read).await.result {
        Err(problem) if problem.kind() == Some(Kind::NotFound) => Err(Problem::not_found(
            "The server has no /_ops/openapi.json: check the base URL, and that opgen made it",
        )),
        other => Ok((other?, is_insider)),
    }
}

/// Each operation of an OpenAPI document by its id, with the components that it depends on inside it.
pub(super) fn routes(document: &Value) -> Named {
    let mut routes = Named::new();
    for (path, item) in document["paths"].as_object().into_iter().flatten() {
        for method in METHODS {
            let Some(Value::Object(operation)) = item.get(method) else {
                continue;
            };
            let mut route = operation.clone();
            route.insert("components".to_owned(), components(document, &item[method]));
            let line = format!("{} {path}", method.to_uppercase());
            let id = item[method]["operationId"]
                .as_str()
                .filter(|id| !routes.contains_key(*id));
            route.shift_insert(0, "route".to_owned(), line.as_str().into());
            routes.insert(id.map_or(line, str::to_owned), route.into());
        }
    }
    routes
}

fn components(document: &Value, operation: &Value) -> Value {
    let mut found = serde_json::Map::new();
    found.insert(
        "securitySchemes".to_owned(),
        document["components"]["securitySchemes"].clone(),
    );
    let mut pending = vec![operation];
    while let Some(value) = pending.pop() {
        if let Some(key) = value["$ref"]
            .as_str()
            .and_then(|key| key.strip_prefix("#/components/"))
            && !found.contains_key(key)
            && let Some(target) = document["components"].pointer(&format!("/{key}"))
        {
            found.insert(key.to_owned(), target.clone());
            pending.push(target);
        }
        pending.extend(value.as_array().into_iter().flatten());
        pending.extend(
            value
                .as_object()
                .into_iter()
                .flat_map(|members| members.values()),
        );
    }
    found.into()
}

/// A pointer to where two values first differ.
fn first_difference(ours: &Value, theirs: &Value) -> Option<String> {
    if ours == theirs {
        return None;
    }
    let inner = match (ours, theirs) {
        (Value::Object(a), Value::Object(b)) => {
            let key = a
                .keys()
                .chain(b.keys())
                .find(|key| a.get(*key) != b.get(*key));
            key.map(|key| (key.clone(), &ours[key], &theirs[key]))
        }
        (Value::Array(a), Value::Array(b)) => {
            let mut pairs = a.iter().zip(b).enumerate();
            pairs
                .find(|(_, (a, b))| a != b)
                .map(|(at, (a, b))| (at.to_string(), a, b))
        }
        _ => None,
    };
    Some(inner.map_or_else(String::new, |(key, ours, theirs)| {
        format!(
            "/{key}{}",
            first_difference(ours, theirs).unwrap_or_default()
        )
    }))
}
