//! From security schemes to `auth`, and from an operation's requirements to who may call it.

use std::cmp::Reverse;
use std::collections::HashMap;

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use super::{Reader, Route};
use crate::import::Notes;
use crate::import::draft::Record;
use crate::import::part::Part;
use crate::model::Auth;
use crate::model::reserved::OPENAPI_KEY;

/// The schemes that records can state, in the order in which they are offered a client's token.
pub struct Schemes(IndexMap<String, Auth>);

/// How a scheme's token travels, if a service can take it that way.
fn meaning(scheme: &Part) -> Option<Auth> {
    let scheme = scheme.follow().ok()?;
    let lower = |key| scheme.text(key).unwrap_or_default().to_lowercase();
    match (&*lower("type"), &*lower("scheme"), &*lower("in")) {
        ("http", "bearer", _) | ("oauth2" | "openidconnect", ..) => Some(Auth::Bearer),
        ("http", "basic", _) => Some(Auth::Basic),
        // These need more than a token.
        ("http", "" | "digest" | "negotiate" | "ntlm" | "mutual" | "hoba", _) => None,
        ("http", ..) => Some(Auth::Header {
            header: "Authorization".to_owned(),
            prefix: scheme.text("scheme")?,
        }),
        ("apikey", _, "header") => Some(Auth::Header {
            header: scheme.text("name")?,
            prefix: String::new(),
        }),
        ("apikey", _, "query") => Some(Auth::Query {
            query: scheme.text("name")?,
        }),
        ("apikey", _, "cookie") => Some(Auth::Cookie {
            cookie: scheme.text("name")?,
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

impl Schemes {
    /// A header comes before a cookie and a query, which logs keep. Then the one that most operations
    /// take, and then the most usual kind, so that the order of the document's keys decides nothing.
    pub fn read(root: &Part, routes: &[Route], notes: &mut Notes) -> Self {
        let mut uses = HashMap::<&str, usize>::new();
        for route in routes {
            for requirement in requirements(root, &route.operation).items() {
                requirement
                    .members()
                    .for_each(|(name, _)| *uses.entry(name).or_default() += 1);
            }
        }
        let mut usable = IndexMap::new();
        for (name, scheme) in root.get("components").get("securitySchemes").members() {
            match meaning(&scheme) {
                Some(auth) => drop(usable.insert(name.to_owned(), auth)),
                None => notes.change(
                    &scheme.at,
                    "the scheme is left out: it is no token in a header, a query or a cookie",
                ),
            }
        }
        let exposure = |auth: &Auth| {
            (
                matches!(auth, Auth::Query { .. }),
                matches!(auth, Auth::Cookie { .. }),
            )
        };
        usable.sort_by_cached_key(|name, auth| {
            let is_other_header = auth
                .header()
                .is_some_and(|it| !it.eq_ignore_ascii_case("authorization"));
            let habit = (*auth != Auth::Bearer, *auth == Auth::Basic, is_other_header);
            (
                exposure(auth),
                Reverse(uses.get(name.as_str()).copied()),
                habit,
                name.clone(),
            )
        });
        Self(usable)
    }

    /// `None` if they name no scheme that can be used.
    fn auth(&self, requirements: &Part) -> Option<Auth> {
        let ranks = requirements.items().filter_map(|one| {
            let mut ranks: Vec<usize> = one
                .members()
                .map(|(name, _)| self.0.get_index_of(name))
                .collect::<Option<_>>()?;
            ranks.sort();
            (!ranks.is_empty()).then_some(ranks)
        });
        let mut ranks = Vec::from_iter(ranks);
        ranks.sort();
        let mut any = Vec::new();
        for mut all in ranks
            .iter()
            .map(|it| Vec::from_iter(it.iter().map(|rank| self.0[*rank].clone())))
        {
            // Two that share a header are one credential.
            let mut headers = std::collections::HashSet::new();
            all.retain(|it| {
                let header = it.header().filter(|_| !matches!(it, Auth::Cookie { .. }));
                headers.insert(header.map_or(it.summary(), str::to_ascii_lowercase))
            });
            let one = if all.len() == 1 {
                all.remove(0)
            } else {
                Auth::All { all }
            };
            any.extend((!any.contains(&one)).then_some(one));
        }
        if any.len() > 1 {
            Some(Auth::Any { any })
        } else {
            any.pop()
        }
    }

    /// What most operations take; of equals, the first.
    pub fn of_service(&self, root: &Part, routes: &[Route], notes: &mut Notes) -> Auth {
        if let Ok(stated) = serde_json::from_value(root.value[OPENAPI_KEY]["auth"].clone()) {
            return stated;
        }
        for optional in root.get("security").items().filter(|one| !one.is_stated()) {
            notes.change(
                &optional.at,
                "a token is needed all the same: mark each open operation `anonymous`",
            );
        }
        let mut counts = IndexMap::<String, (usize, Auth)>::new();
        for auth in routes
            .iter()
            .filter_map(|route| self.auth(&requirements(root, &route.operation)))
        {
            counts.entry(auth.summary()).or_insert((0, auth)).0 += 1;
        }
        let usual = counts
            .into_values()
            .min_by_key(|(count, _)| Reverse(*count));
        usual
            .map(|(_, auth)| auth)
            .or(self.0.values().next().cloned())
            .unwrap_or(Auth::Bearer)
    }
}

/// As a record or `opgen.yaml` writes it.
pub fn written(auth: &Auth) -> Value {
    match auth {
        Auth::None | Auth::Bearer | Auth::Basic => json!(auth.summary()),
        Auth::Header { header, prefix } if prefix.is_empty() => json!({"header": header}),
        Auth::Header { header, prefix } => json!({"header": header, "prefix": prefix}),
        Auth::Oauth(oauth) => {
            let mut terms = json!(oauth);
            terms["tenant"] = oauth.tenant.as_deref().unwrap_or("none").into();
            json!({"oauth": terms})
        }
        Auth::Query { query } => json!({"query": query}),
        Auth::Cookie { cookie } => json!({"cookie": cookie}),
        Auth::All { all } => json!({"all": Value::from_iter(all.iter().map(written))}),
        Auth::Any { any } => any.iter().map(written).collect(),
    }
}

/// An `upstream` of opgen's own document, as the settings or a record write it.
pub fn upstream(stated: &Value) -> Option<Value> {
    let mut members = stated.as_object()?.clone();
    if let Some(auth) = members.get_mut("auth") {
        *auth = written(&serde_json::from_value(auth.take()).ok()?);
    }
    Some(members.into())
}

impl<'a> Reader<'a, '_> {
    pub(super) fn auth_of(&self, operation: &Part<'a>) -> Auth {
        let own = self.schemes.auth(&requirements(&self.root, operation));
        // The schemes of a document don't say all that `oauth` does.
        own.filter(|_| self.auth != Auth::None && self.auth.oauth().is_none())
            .unwrap_or(self.auth.clone())
    }

    /// Sets its scopes, and `anonymous` where the operation itself waives the token.
    pub(super) fn access(&mut self, operation: &Part<'a>, record: &mut Record) {
        let stated = requirements(&self.root, operation);
        let is_open = operation.get("security").value.is_array()
            && (!stated.is_stated() || stated.items().any(|one| !one.is_stated()));
        record.set_some("anonymous", is_open.then_some(true));
        let mut sets = Vec::<IndexSet<&str>>::new();
        let is_usable = |one: &Part| {
            one.members()
                .all(|(name, _)| self.schemes.0.contains_key(name))
        };
        let has_usable = self.schemes.auth(&stated).is_some();
        let mut schemes = IndexSet::new();
        // An alternative that is left out must not open the operation by asking for no scope.
        let kept = stated
            .items()
            .filter(|one| (is_open || one.is_stated()) && (is_usable(one) || !has_usable));
        for requirement in kept {
            schemes.insert(Vec::from_iter(requirement.members().map(|(name, _)| name)));
            let scopes = requirement
                .members()
                .flat_map(|(_, it)| it.value.as_array().into_iter().flatten());
            let set = scopes
                .filter_map(Value::as_str)
                .flat_map(str::split_whitespace)
                .collect();
            sets.extend((!sets.contains(&set)).then_some(set));
        }
        if sets.len() > 1 && schemes.len() > 1 {
            let what = match sets.iter().any(IndexSet::is_empty) {
                true => {
                    "one scheme needs no scope, so no caller does: a record's scopes are not tied to a scheme"
                }
                false => {
                    "each set of scopes is enough with any scheme: a record's scopes are not tied to one"
                }
            };
            self.notes.change(&stated.at, what);
        }
        match sets.as_slice() {
            [] => {}
            [only] => record.set_some("scopes", (!only.is_empty()).then(|| json!(only))),
            several => record.set("anyScopes", json!(several)),
        }
    }
}
