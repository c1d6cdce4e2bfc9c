//! OpenAPI's way with subtypes: a `discriminator`, and a parent that lists its own children.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::Types;
use crate::import::Notes;
use crate::import::draft::{Members, origin};
use crate::import::part::Part;
use crate::model::schema::{choices, list, reference, target};

const CHOICES: [&str; 2] = ["oneOf", "anyOf"];

/// Gives each branch the tag that the discriminator gives it, unless it has one already.
pub fn tag_branches(schema: &mut Members, part: &Part) {
    let Some(discriminator) = schema.shift_remove("discriminator") else {
        return;
    };
    let tag = discriminator["propertyName"].as_str();
    let keyword = CHOICES.into_iter().find(|keyword| part.has(keyword));
    let Some((tag, keyword)) = tag.zip(keyword) else {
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
        let children = choices(parent)
            .flatten()
            .filter_map(target)
            .filter(|child| {
                let child = types.definitions.get(*child).into_iter();
                let mut parts = child.flat_map(|child| list(child, "allOf"));
                parts.any(|part| target(part) == Some(key))
            });
        let children: Vec<String> = children.map(str::to_owned).collect();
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
            let parts = types.definitions.get_mut(&child);
            let parts = parts.and_then(|child| child.get_mut("allOf")?.as_array_mut());
            for part in parts.into_iter().flatten() {
                if target(part) == Some(&key) {
                    part["$ref"] = reference(&base_key).into();
                }
            }
        }
        types.definitions.insert(base_key, base);
    }
}
