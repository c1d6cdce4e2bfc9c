//! A parent that lists its own children, which would be a cycle of references.

use std::collections::{BTreeSet, HashMap};

use serde_json::Value;

use super::Types;
use crate::import::Notes;
use crate::import::draft::origin;
use crate::model::schema::{choices, list, reference, target};
use crate::model::{Definitions, Schema};

const CHOICES: [&str; 2] = ["oneOf", "anyOf"];

/// Where a child extends the parent that chooses it, makes it extend the parent's own part.
pub fn untangle(types: &mut Types, notes: &mut Notes) {
    let mut families = Vec::new();
    for (key, parent) in &types.definitions {
        let children = children(key, parent, &types.definitions);
        if !children.is_empty() {
            families.push((key.clone(), parent.clone(), children));
        }
    }
    let mut bases = HashMap::new();
    for (key, mut base, _) in families.clone() {
        let base_key = types.taken.claim(&format!("{key}Base"), "");
        let what = format!("its subtypes extend `{base_key}`, which is it without their list");
        notes.change(origin(&base), what);
        if let Some(members) = base.as_object_mut() {
            members.retain(|keyword, _| !CHOICES.contains(&keyword.as_str()));
        }
        types.definitions.insert(base_key.clone(), base);
        bases.insert(key, base_key);
    }
    for (key, _, children) in &families {
        // A child that is a parent too has its own part twice.
        for heir in children
            .iter()
            .flat_map(|child| [Some(child), bases.get(child)])
            .flatten()
        {
            if let Some(heir) = types.definitions.get_mut(heir) {
                rebase(heir, key, &bases[key]);
            }
        }
    }
}

/// The keys of the definitions that a parent chooses, directly or not, and that extend it.
fn children(key: &str, parent: &Schema, all: &Definitions) -> BTreeSet<String> {
    let (mut children, mut seen) = (BTreeSet::new(), BTreeSet::new());
    let branches = choices(parent).flatten();
    let mut pending: Vec<(Option<&str>, &Schema)> = branches.map(|branch| (None, branch)).collect();
    while let Some((owner, schema)) = pending.pop() {
        let parts = list(schema, "allOf")
            .iter()
            .chain(choices(schema).flatten());
        pending.extend(parts.map(|part| (owner, part)));
        match target(schema) {
            Some(to) if to == key => children.extend(owner),
            Some(to) if seen.insert(to) => {
                pending.extend(all.get(to).map(|inner| (Some(to), inner)))
            }
            _ => {}
        }
    }
    // Where neither adds anything to the other, this is a plain cycle, and no family.
    let adds =
        |schema: &Schema| schema.get("properties").is_some() || list(schema, "allOf").len() > 1;
    children.retain(|child| adds(parent) || all.get(*child).is_some_and(adds));
    children.into_iter().map(str::to_owned).collect()
}

fn rebase(schema: &mut Schema, from: &str, to: &str) {
    if target(schema) == Some(from) {
        schema["$ref"] = reference(to).into();
    }
    let parts = schema.get_mut("allOf").and_then(Value::as_array_mut);
    parts
        .into_iter()
        .flatten()
        .for_each(|part| rebase(part, from, to));
}
