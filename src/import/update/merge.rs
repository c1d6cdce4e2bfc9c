//! Merges one record three ways: as it was imported, as the user has it, and as the source has it now.

use opgen::json::child_pointer;
use serde_json::{Value, json};

use crate::import::draft::Members;
use crate::model::schema::JSON_TYPES;

/// Callers know these, so the source does not rename them.
const NAMES: [&str; 3] = ["/id", "/name", "/bindings/mcp"];

const ACCESS: [&str; 3] = ["anonymous", "scopes", "anyScopes"];

/// JSON pointers into the record.
#[derive(Default)]
pub struct Outcome {
    pub changed: Vec<String>,
    /// Where both have changed it. The user's value stays.
    pub conflicts: Vec<String>,
    /// Where the source now lets more callers in. The user's value stays.
    pub withheld: Vec<String>,
}

pub fn records(base: &Value, own: &mut Value, new: &Value) -> Outcome {
    let mut outcome = Outcome::default();
    let mut new = new.clone();
    if opens(base, &new) {
        for key in ACCESS
            .into_iter()
            .filter(|key| new[key] != base[key] && new[key] != own[key])
            .collect::<Vec<_>>()
        {
            outcome.withheld.push(format!("/{key}"));
            let Some(members) = new.as_object_mut() else {
                break;
            };
            match base.get(key) {
                Some(value) => drop(members.insert(key.to_owned(), value.clone())),
                None => drop(members.shift_remove(key)),
            }
        }
    }
    *own = outcome
        .merge("", [Some(base), Some(own), Some(&new)])
        .unwrap_or_default();
    outcome
}

/// Whether an operation no longer needs a token, or needs only a part of some set of scopes.
fn opens(base: &Value, new: &Value) -> bool {
    let sets = |record: &Value| {
        let list = |it: &Value| it.as_array().cloned().unwrap_or_default();
        let mut sets = Vec::from_iter(list(&record["anyScopes"]).iter().map(list));
        sets.extend(sets.is_empty().then(|| list(&record["scopes"])));
        sets
    };
    let (were, are) = (sets(base), sets(new));
    let is_less = |is: &Vec<Value>| {
        !were.contains(is)
            && were
                .iter()
                .any(|was| is.len() < was.len() && is.iter().all(|it| was.contains(it)))
    };
    base.get("id").is_some()
        && ((new["anonymous"] == true && base["anonymous"] != true) || are.iter().any(is_less))
}

impl Outcome {
    fn merge(&mut self, at: &str, all: [Option<&Value>; 3]) -> Option<Value> {
        let [base, own, new] = all;
        if base == new || own == new || NAMES.contains(&at) {
            return own.cloned();
        }
        let merged = match all.map(|it| it.and_then(|it| members(at, it))) {
            _ if at == "/bindings/cli" => command(all).map(Some),
            [base_members, Some(own_members), Some(new_members)]
                if (base.is_none() || base_members.is_some())
                    && (own != base || own.into_iter().chain(new).all(Value::is_object))
                    && all.iter().flatten().any(|it| it.is_object()) =>
            {
                let base_members = base_members.unwrap_or_default();
                let keys = own_members.keys().chain(
                    new_members
                        .keys()
                        .filter(|key| !own_members.contains_key(*key)),
                );
                let merged = Vec::from_iter(keys.filter_map(|key| {
                    let sides = [&base_members, &own_members, &new_members].map(|it| it.get(key));
                    Some((key.clone(), self.merge(&child_pointer(at, key), sides)?))
                }));
                return Some(merged.into_iter().collect());
            }
            _ if own == base => Some(new.cloned()),
            _ => names(all).map(Some),
        };
        match &merged {
            Some(value) if value.as_ref() == own => {}
            Some(_) => self.changed.push(at.to_owned()),
            None => self.conflicts.push(at.to_owned()),
        }
        merged.unwrap_or(own.cloned())
    }
}

/// A mapping's members, or those that the short form of a route or a schema stands for.
fn members(at: &str, value: &Value) -> Option<Members> {
    let long = match value.as_str() {
        None => return value.as_object().cloned(),
        Some(route) if at == "/bindings/rest" => {
            let (method, path) = route.split_once(' ')?;
            json!({"method": method, "path": path})
        }
        Some(name) if JSON_TYPES.contains(&name) => json!({"type": name}),
        Some(name) => json!({"$ref": name}),
    };
    long.as_object().cloned()
}

/// Lists of names or values, such as `required` or `scopes`: the user's, with what the source adds and drops.
fn names(all: [Option<&Value>; 3]) -> Option<Value> {
    let [base, own, new] = all.map(|list| match list {
        Some(list) => list
            .as_array()
            .filter(|it| !it.iter().any(|it| it.is_array() || it.is_object()))
            .cloned(),
        None => Some(Vec::new()),
    });
    let (base, own, new) = (base?, own?, new?);
    let kept = own
        .iter()
        .filter(|it| new.contains(it) || !base.contains(it));
    Some(
        kept.chain(
            new.iter()
                .filter(|it| !base.contains(it) && !own.contains(it)),
        )
        .cloned()
        .collect(),
    )
}

/// A command keeps its words. Its arguments follow the path's, unless the user has chosen others.
fn command(all: [Option<&Value>; 3]) -> Option<Value> {
    let [base, own, new] = all.map(|it| {
        it?.as_str()
            .map(|it| it.split_at(it.find(" <").unwrap_or(it.len())))
    });
    let ((_, was), (_, is)) = (base?, new?);
    match own {
        _ if was == is => all[1].cloned(),
        Some((words, arguments)) if arguments == was => Some(format!("{words}{is}").into()),
        _ => None,
    }
}
