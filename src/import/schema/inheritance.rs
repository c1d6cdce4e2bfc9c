//! OpenAPI's way with subtypes: a `discriminator`, and a parent that lists its own children.

use std::collections::{BTreeSet, HashMap};

use serde_json::{Value, json};

use super::Types;
use crate::import::Notes;
use crate::import::draft::{Members, origin};
use crate::import::part::Part;
use crate::model::schema::{choices, list, reference, target};
use crate::model::{Definitions, Schema};

const CHOICES: [&str; 2] = ["oneOf", "anyOf"];

/// Gives each branch the tag that the discriminator gives it, unless it has one already.
pub fn tag_branches(schema: &mut Members, part: &Part, notes: &mut Notes) {
    let Some(discriminator) = schema.shift_remove("discriminator") else {
        return;
    };
    let tag = discriminator["propertyName"].as_str();
    let keyword = CHOICES.into_iter().find(|keyword| part.has(keyword));
    let Some((tag, keyword)) = tag.zip(keyword) else {
        let what = "it chooses among no `oneOf` or `anyOf`, so it is `x-discriminator`";
        notes.change(&part.get("discriminator").at, what);
        schema.insert("x-discriminator".to_owned(), discriminator);
        return;
    };
    let mut mapped = HashMap::<&str, Vec<&str>>::new();
    for (value, to) in discriminator["mapping"].as_object().into_iter().flatten() {
        let name = to.as_str().and_then(|to| to.rsplit('/').next());
        mapped
            .entry(name.unwrap_or_default())
            .or_default()
            .push(value);
    }
    let branches = schema.get_mut(keyword).and_then(Value::as_array_mut);
    for (branch, written) in branches
        .into_iter()
        .flatten()
        .zip(part.get(keyword).items())
    {
        let name = written.value["$ref"]
            .as_str()
            .and_then(|to| to.rsplit('/').next());
        let Some(name) = name.filter(|_| !is_tagged(&written, tag)) else {
            continue;
        };
        let values = mapped.get(name).cloned().unwrap_or(vec![name]);
        let fixed = match values.as_slice() {
            [value] => json!({"const": value}),
            _ => json!({"enum": values}),
        };
        if branch.get("required").is_some() || branch.get("properties").is_some() {
            *branch = json!({"allOf": [branch.take()]});
        }
        branch["required"] = json!([tag]);
        branch["properties"] = json!({ tag: fixed });
    }
}

/// Whether a schema fixes its tag, or has one that no name could be the value of.
fn is_tagged(branch: &Part, tag: &str) -> bool {
    let Ok(branch) = branch.follow() else {
        return false;
    };
    let parts = branch.get("allOf");
    let parts = parts.items().filter_map(|part| part.follow().ok());
    let members = parts.chain([branch.clone()]);
    let mut members = members.filter_map(|part| part.get("properties").get(tag).follow().ok());
    members.any(|member| {
        let other_type = member.text("type").is_some_and(|name| name != "string");
        other_type || member.has("const") || list(member.value, "enum").len() == 1
    })
}

/// Where a child extends the parent that chooses it, makes it extend the parent's own part.
pub fn untangle(types: &mut Types, notes: &mut Notes) {
    let mut families = Vec::new();
    for (key, parent) in &types.definitions {
        let children = children(key, parent, &types.definitions);
        if !children.is_empty() {
            families.push((key.clone(), parent.clone(), children));
        }
    }
    for (key, mut base, children) in families {
        let base_key = types.taken.claim(&format!("{key}Base"), "");
        let what = format!("its subtypes extend `{base_key}`, which is it without their list");
        notes.change(origin(&base), what);
        if let Some(members) = base.as_object_mut() {
            members.retain(|keyword, _| !CHOICES.contains(&keyword.as_str()));
        }
        for child in children {
            if let Some(child) = types.definitions.get_mut(&child) {
                rebase(child, &key, &base_key);
            }
        }
        types.definitions.insert(base_key, base);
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
