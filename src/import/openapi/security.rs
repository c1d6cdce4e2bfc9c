//! From security schemes to `auth`, and from an operation's requirements to who may call it.

use std::collections::HashMap;

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::{Reader, Route};
use crate::import::Notes;
use crate::import::draft::Record;
use crate::import::part::Part;
use crate::model::Auth;
use crate::model::reserved::OPENAPI_KEY;

fn schemes<'a>(root: &Part<'a>) -> Part<'a> {
    root.get("components").get("securitySchemes")
}

/// How a scheme's token travels, if a service can take it that way.
fn meaning(scheme: &Part) -> Option<Auth> {
    let scheme = scheme.follow().ok()?;
    let lower = |key| scheme.text(key).unwrap_or_default().to_lowercase();
    match (&*lower("type"), &*lower("scheme"), &*lower("in")) {
        ("http", "bearer", _) | ("oauth2" | "openidconnect", ..) => Some(Auth::Bearer),
        ("http", "basic", _) => Some(Auth::Basic),
        ("apikey", _, "header") => Some(Auth::Header {
            header: scheme.text("name")?,
            prefix: String::new(),
        }),
        _ => None,
    }
}

fn requirements<'a>(root: &Part<'a>, operation: &Part<'a>) -> Part<'a> {
    let holder = if operation.has("security") {
        operation
    } else {
        root
    };
    holder.get("security")
}

/// The scheme that most operations take; of equals, the first.
pub fn auth(root: &Part, routes: &[Route], notes: &mut Notes) -> Auth {
    if let Ok(stated) = serde_json::from_value(root.value[OPENAPI_KEY]["auth"].clone()) {
        return stated;
    }
    let mut uses = HashMap::<&str, usize>::new();
    for route in routes {
        for requirement in requirements(root, &route.operation).items() {
            requirement
                .members()
                .for_each(|(name, _)| *uses.entry(name).or_default() += 1);
        }
    }
    let schemes = schemes(root);
    let usable = schemes
        .members()
        .filter_map(|(name, s)| Some((uses.get(name), meaning(&s)?)));
    let chosen = usable.min_by_key(|(uses, _)| std::cmp::Reverse(*uses));
    let chosen = chosen.map_or(Auth::Bearer, |(_, auth)| auth);
    for (_, scheme) in schemes.members() {
        if meaning(&scheme).as_ref() != Some(&chosen) {
            let what = "the scheme is left out: a service takes one token, in the header of `auth`";
            notes.change(&scheme.at, what);
        }
    }
    for optional in root.get("security").items().filter(|one| !one.is_stated()) {
        let what = "a token is needed all the same: mark each open operation `anonymous`";
        notes.change(&optional.at, what);
    }
    chosen
}

/// The value of `auth` in `opgen.yaml`, unless it is the default.
pub fn setting(auth: &Auth) -> Option<Value> {
    Some(match auth {
        Auth::Bearer => return None,
        Auth::None => json!("none"),
        Auth::Basic => json!("basic"),
        Auth::Header { header, prefix } if prefix.is_empty() => json!({"header": header}),
        Auth::Header { header, prefix } => json!({"header": header, "prefix": prefix}),
    })
}

impl<'a> Reader<'a, '_> {
    /// Sets `anonymous` where the operation itself waives the token, or else its `scopes`.
    pub(super) fn access(&mut self, operation: &Part<'a>, record: &mut Record) {
        let stated = requirements(&self.root, operation);
        let waived = !stated.is_stated() || stated.items().any(|one| !one.is_stated());
        if operation.value["security"].is_array() && waived {
            return record.set("anonymous", true);
        }
        let schemes = schemes(&self.root);
        let (mut ours, mut others) = (Vec::new(), Vec::new());
        for requirement in stated.items() {
            for (name, scopes) in requirement.members() {
                let is_ours = meaning(&schemes.get(name)).as_ref() == Some(&self.auth);
                let scopes = scopes.value.as_array().into_iter().flatten();
                let words = scopes
                    .filter_map(Value::as_str)
                    .flat_map(str::split_whitespace);
                let side = if is_ours { &mut ours } else { &mut others };
                side.push(words.collect::<IndexSet<_>>());
            }
        }
        let choices = if ours.is_empty() { others } else { ours };
        let Some(scopes) = choices.first() else {
            return;
        };
        if choices.iter().any(|other| other != scopes) {
            let what = "of several sets of scopes that would do, only the first is kept";
            self.notes.change(&stated.at, what);
        }
        if !scopes.is_empty() {
            record.set("scopes", Value::from_iter(scopes.iter().copied()));
        }
    }
}
