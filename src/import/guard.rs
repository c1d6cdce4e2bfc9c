//! `--guard`: turns an API's records into those of a gateway in front of it.
//!
//! What the document says of credentials and hosts is then the gateway's business, and not its callers'.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use super::draft::{Draft, Members, Record};
use super::{Notes, reserved};
use crate::diagnostic::quote;
use crate::model::template;

pub fn apply(draft: &mut Draft, notes: &mut Notes) {
    let servers = settings(&mut draft.settings);
    let paths = Vec::from_iter(draft.routes.iter().map(|it| template::outline(&it.1)));
    draft.operations.retain_mut(|record| {
        if let Some(reason) = obstacle(record) {
            notes.skip_at(&record.at, &record.label, reason);
            return false;
        }
        policy(record);
        if let Some(rest) = record
            .members
            .get_mut("bindings")
            .and_then(|it| it.get_mut("rest"))
        {
            route(rest, &servers);
            if let Some(name) = span(rest, &paths) {
                notes.change(
                    &record.at,
                    format!("{} is taken for a path, so it may hold `/`", quote(&name)),
                );
            }
        }
        true
    });
    // A record's path may be spelt otherwise than the document's.
    let imported = draft
        .operations
        .iter()
        .filter_map(|it| route_of(&it.members["bindings"]["rest"]));
    let routes: IndexMap<_, _> = (draft.routes.iter().cloned().chain(imported))
        .map(|it| ((it.0.clone(), template::outline(&it.1)), it))
        .collect();
    let reserved = reserved::among(&Vec::from_iter(routes.into_values()));
    if !reserved.is_empty() {
        draft.settings["upstream"]["reserved"] = json!(reserved);
    }
}

/// A base URL's scheme and host, and its path.
fn split(url: &str) -> (&str, &str) {
    let host = url.find("://").map_or(0, |it| it + 3);
    url.split_at(url[host..].find('/').map_or(url.len(), |it| host + it))
}

/// Gives the hosts that the document has for the API.
fn settings(settings: &mut Members) -> IndexSet<String> {
    let servers: Vec<String> = settings
        .shift_remove("servers")
        .and_then(|it| serde_json::from_value(it).ok())
        .unwrap_or_default();
    // Clients of the gateway must not be sent to the API itself.
    let prefix = servers
        .first()
        .map(|it| split(it).1.trim_end_matches('/'))
        .filter(|it| !it.is_empty());
    let mut auth = settings.shift_remove("auth").unwrap_or("bearer".into());
    // The gateway is given its token, and signs in nowhere.
    if auth
        .as_array()
        .map_or(std::slice::from_ref(&auth), Vec::as_slice)
        .iter()
        .any(|it| it.get("oauth").is_some())
    {
        auth = "bearer".into();
    }
    settings.shift_remove("rust");
    let stated = [
        ("servers", prefix.map(|it| json!([it]))),
        ("auth", Some("bearer".into())),
        ("upstream", Some(json!({"auth": auth}))),
        // Many servers take `Admin` for `admin`, and a rule would never see it.
        ("unknownMembers", Some("refuse".into())),
        ("emit", Some(json!(["console"]))),
        // The gateway turns discovery on by itself.
        ("allow", Some(json!(["large-catalog"]))),
    ];
    settings.extend(
        stated
            .into_iter()
            .filter_map(|(key, value)| Some((key.to_owned(), value?))),
    );
    servers.iter().map(|it| split(it).0.to_owned()).collect()
}

fn obstacle(record: &Record) -> Option<&'static str> {
    let is = |key, value: Value| record.members.get(key) == Some(&value);
    if is("effect", "mutation".into()) && is("stream", true.into()) {
        Some("a mutation that streams can't be held for approval")
    } else {
        is("task", "durable".into())
            .then_some("it answers with a task of the API's own, which a gateway can't follow")
    }
}

fn policy(record: &mut Record) {
    record.members.shift_remove("anonymous");
    if record.members["effect"] != "mutation" {
        return;
    }
    match record.members["idempotency"].as_str() {
        Some("none") => record.set("idempotency", "optional"),
        _ => record.honours_key(),
    }
    if record.members["approval"] == "never" {
        record.set("approval", "policy_may_require");
    }
}

/// Moves a route's own credential and host under its `upstream`.
fn route(rest: &mut Value, hosts: &IndexSet<String>) {
    let Some(members) = rest.as_object_mut() else {
        return;
    };
    let mut upstream = Members::from_iter(members.shift_remove_entry("auth"));
    if let Some(Value::String(url)) = members.shift_remove("server") {
        match split(&url) {
            (host, path) if host.is_empty() || hosts.contains(host) => members.insert(
                "server".to_owned(),
                if path.is_empty() { "/" } else { path }.into(),
            ),
            _ => upstream.insert("server".to_owned(), url.into()),
        };
    }
    members.extend((!upstream.is_empty()).then(|| ("upstream".to_owned(), upstream.into())));
}

fn route_of(rest: &Value) -> Option<(String, String)> {
    let long = || rest["method"].as_str().zip(rest["path"].as_str());
    let (method, path) = rest
        .as_str()
        .and_then(|it| it.split_once(' '))
        .or_else(long)?;
    Some((method.to_owned(), path.to_owned()))
}

/// Lets a last parameter such as `filepath` span segments, where the API has no route below it.
fn span(rest: &mut Value, outlines: &[String]) -> Option<String> {
    let (_, path) = route_of(rest)?;
    let (name, _) = template::parameters(&path).last()?;
    let stem = path.strip_suffix(&format!("/{{{name}}}"))?;
    let (own, beside) = (
        template::outline(&path),
        template::outline(&format!("{stem}/")),
    );
    let has_below = outlines
        .iter()
        .any(|it| *it != own && it.len() > beside.len() && it.starts_with(&beside));
    let word = name.to_ascii_lowercase();
    let is_path = word.ends_with("path") || ["ref", "branch"].contains(&&*word);
    if has_below || !is_path || template::parameters(&path).any(|it| it.1) {
        return None;
    }
    let text = if rest.is_string() {
        rest
    } else {
        &mut rest["path"]
    };
    *text = format!("{}+}}", text.as_str()?.strip_suffix('}')?).into();
    Some(name.to_owned())
}
