//! What a `discriminator` means, in keywords that a validator enforces.

use std::collections::HashMap;

use indexmap::IndexSet;
use serde_json::{Value, json};

use crate::diagnostic::quote;
use crate::import::Notes;
use crate::import::draft::{AT, origin};
use crate::model::resolve::conjuncts;
use crate::model::schema::{choices, list, reference, rewrite, target, type_names, walk};
use crate::model::{Definitions, Schema, leading_to};

/// Holds a discriminator until the definitions that it names are read. Never written.
pub const MARK: &str = "$discriminator";
/// Through how many unions a tag's values are looked for.
const DEEPEST: usize = 4;

type Names = HashMap<String, String>;

pub fn is_within(schema: &Schema) -> bool {
    let mut found = false;
    walk(schema, &mut |it| found |= it.get(MARK).is_some());
    found
}

/// Makes a parent that lists no choice the union of the definitions that extend it.
pub fn list_subtypes(
    key: &str,
    parent: &mut Schema,
    all: &Definitions,
    names: &Names,
    notes: &mut Notes,
) {
    let Some(tag) = parent[MARK]["tag"]
        .as_str()
        .filter(|_| choices(parent).next().is_none())
    else {
        return;
    };
    let edges = all.iter().flat_map(|(child, schema)| {
        let parents = list(schema, "allOf")
            .iter()
            .chain([schema])
            .filter_map(target);
        // A mere other name for the parent is no subtype.
        parents
            .filter(|_| schema.get("allOf").or(schema.get("properties")).is_some())
            .map(move |parent| (child.as_str(), parent))
    });
    let mut heirs = Vec::from_iter(leading_to(edges, [key]).into_keys());
    heirs.sort();
    let mapping = parent[MARK]["keys"].as_object().into_iter().flatten();
    let (own, mapped): (Vec<_>, Vec<_>) = mapping.partition(|(_, to)| *to == key);
    let is_ancestor = |other: &str| {
        conjuncts(parent, all)
            .into_iter()
            .any(|it| target(it) == Some(other))
    };
    // A subtype may repeat its parent's mapping, which then names its siblings too.
    let is_heir = |other: &&str| heirs.contains(other) || parent.get("allOf").is_none();
    let subtypes = mapped
        .iter()
        .filter_map(|(_, to)| to.as_str())
        .filter(is_heir)
        .chain(heirs.iter().copied());
    let subtypes: IndexSet<&str> = subtypes
        .filter(|it| *it != key && !is_ancestor(it))
        .collect();
    if subtypes.is_empty() {
        return;
    }
    let mut own = Vec::from_iter(own.iter().map(|(value, _)| value.as_str()));
    own.extend(
        names
            .get(key)
            .map(String::as_str)
            .filter(|_| mapped.is_empty() && own.is_empty()),
    );
    let member = json!({"properties": {tag: {"enum": own}}, "required": [tag]});
    let branches = subtypes.iter().map(|it| json!({"$ref": reference(it)}));
    let branches = Value::from_iter(branches.chain((!own.is_empty()).then_some(member)));
    notes.change(
        &format!("{}/discriminator", origin(parent)),
        "the schema is a union of its subtypes",
    );
    parent["oneOf"] = branches;
}

/// Gives each branch the tags that lead to it, unless it has values of its own.
pub fn apply(schema: &mut Schema, all: &mut Definitions, names: &Names, notes: &mut Notes) {
    rewrite(schema, &mut |inner| {
        let Some(mut mark) = inner.as_object_mut().and_then(|it| it.shift_remove(MARK)) else {
            return;
        };
        let at = format!("{}/discriminator", origin(inner));
        let keyword = ["oneOf", "anyOf"]
            .into_iter()
            .find(|it| inner[it].is_array());
        match (
            mark["tag"].as_str(),
            keyword.and_then(|it| Some((it, inner[it].as_array_mut()?))),
        ) {
            (Some(tag), Some((keyword, branches))) => {
                Union {
                    tag,
                    mapping: &mark["keys"],
                    is_exclusive: keyword == "oneOf",
                    at: &at,
                }
                .tag_all(branches, all, names, notes);
            }
            _ => {
                notes.change(
                    &at,
                    "it has no subtype to choose, so it is `x-discriminator`",
                );
                inner["x-discriminator"] = mark["stated"].take();
            }
        }
    });
}

struct Union<'a> {
    tag: &'a str,
    mapping: &'a Value,
    is_exclusive: bool,
    at: &'a str,
}

/// What a schema says of a tag.
#[derive(Clone)]
enum Admitted {
    AnyText,
    Only(IndexSet<Value>),
    /// Something that no name of a schema need satisfy, such as a pattern.
    Other,
}

impl Union<'_> {
    fn tag_all(
        &self,
        branches: &mut [Schema],
        all: &mut Definitions,
        names: &Names,
        notes: &mut Notes,
    ) {
        let admitted = Vec::from_iter(branches.iter().map(|it| self.admitted(it, all, DEEPEST)));
        let claims = branches.iter().zip(&admitted).map(|(branch, admitted)| {
            let mapping = self.mapping.as_object().into_iter().flatten();
            let mapped: IndexSet<Value> = mapping
                .filter(|(_, to)| to.as_str() == target(branch))
                .map(|(value, _)| json!(value))
                .collect();
            let name = target(branch)
                .and_then(|key| names.get(key))
                .map(|it| json!(it));
            match admitted {
                Admitted::Other => IndexSet::new(),
                _ if !mapped.is_empty() => mapped,
                Admitted::AnyText => name.into_iter().collect(),
                Admitted::Only(values) => {
                    name.into_iter().filter(|it| values.contains(it)).collect()
                }
            }
        });
        let claims: Vec<IndexSet<Value>> = claims.collect();
        let claimed: IndexSet<&Value> = claims.iter().flatten().collect();
        for ((branch, admitted), own) in branches.iter_mut().zip(admitted).zip(&claims) {
            let values = match admitted {
                Admitted::AnyText | Admitted::Other => own.clone(),
                Admitted::Only(mut values) => {
                    if !own.is_subset(&values)
                        && let Some(key) = target(branch)
                    {
                        values.extend(own.clone());
                        self.widen(key, &values, all, notes);
                    }
                    let count = values.len();
                    values.retain(|it| own.contains(it) || !claimed.contains(it));
                    if !self.is_exclusive || values.len() == count {
                        continue;
                    }
                    values
                }
            };
            let fixed = match Vec::from_iter(values).as_slice() {
                [] => continue,
                [value] => json!({"const": value}),
                values => json!({"enum": values}),
            };
            if branch
                .get("required")
                .or(branch.get("properties"))
                .is_some()
                || !branch.is_object()
            {
                *branch = json!({"allOf": [branch.take()]});
            }
            branch["required"] = json!([self.tag]);
            branch["properties"] = json!({self.tag: fixed});
            notes.change(self.at, "each branch requires the tag that leads to it");
        }
    }

    fn admitted(&self, schema: &Schema, all: &Definitions, depth: usize) -> Admitted {
        let parts = conjuncts(schema, all);
        let members = parts
            .iter()
            .filter_map(|part| part["properties"].get(self.tag));
        let members = Vec::from_iter(members.flat_map(|it| conjuncts(it, all)));
        if members
            .iter()
            .any(|it| type_names(it).any(|kind| kind != "string" && kind != "null"))
        {
            return Admitted::Other;
        }
        let listed = members.iter().filter_map(|member| {
            let many = member["enum"]
                .as_array()
                .map(|it| it.iter().cloned().collect());
            member
                .get("const")
                .map(|it| IndexSet::from([it.clone()]))
                .or(many)
        });
        if let Some(values) = listed.reduce(|a, b| &a & &b) {
            return if values.iter().any(|it| it.is_number() || it.is_boolean()) {
                Admitted::Other
            } else {
                Admitted::Only(values)
            };
        }
        if members.iter().any(|it| {
            ["pattern", "oneOf", "anyOf", "not"]
                .iter()
                .any(|keyword| it.get(keyword).is_some())
        }) {
            return Admitted::Other;
        }
        let inner = parts
            .iter()
            .flat_map(|it| choices(it))
            .next()
            .filter(|_| depth > 0 && members.is_empty());
        let each = inner
            .into_iter()
            .flatten()
            .map(|it| match self.admitted(it, all, depth - 1) {
                Admitted::Only(values) => Ok(values),
                other => Err(other),
            });
        match each.collect::<Result<Vec<_>, _>>() {
            Ok(sets) if sets.is_empty() => Admitted::AnyText,
            // The inner union has the last word on its own tags.
            Ok(_) => Admitted::Other,
            Err(other) => other,
        }
    }

    /// Lets a definition have a tag that the mapping gives it and that it has inherited no room for.
    fn widen(&self, key: &str, values: &IndexSet<Value>, all: &mut Definitions, notes: &mut Notes) {
        let Some(schema) = all.get(key) else { return };
        let parts = conjuncts(schema, all).into_iter().filter_map(|part| {
            let mut own = part.as_object()?.clone();
            own.retain(|keyword, _| !["$ref", "allOf", MARK].contains(&keyword.as_str()));
            if let Some(member) = own
                .get_mut("properties")
                .and_then(|it| it.get_mut(self.tag))
            {
                *member = json!({"enum": values});
            }
            Some(own).filter(|it| it.keys().any(|keyword| keyword != AT))
        });
        let widened = json!({"allOf": Vec::from_iter(parts), AT: origin(schema)});
        notes.change(
            origin(schema),
            format!(
                "its {} admits what a discriminator's mapping gives it too",
                quote(self.tag)
            ),
        );
        all.insert(key.to_owned(), widened);
    }
}
