//! Respells what OpenAPI 3.0 and the earlier drafts say, as JSON Schema 2020-12 says it.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::discriminator::MARK;
use super::{Dialect, constraints, is_annotation, is_limit};
use crate::diagnostic::quote;
use crate::import::Notes;
use crate::import::draft::{AT, Members};
use crate::import::part::Part;
use crate::model::integers::implied_format;
use crate::model::reserved::STATED_FORMAT;
use crate::model::{Schema, pattern};

/// The keyword that takes the place of one in this schema.
pub fn keyword<'a>(written: &'a str, schema: &Value) -> &'a str {
    match written {
        "items" if schema["items"].is_array() => "prefixItems",
        "additionalItems" if schema["items"].is_array() => "items",
        "externalDocs" => "x-externalDocs",
        "xml" => "x-xml",
        _ => written,
    }
}

/// Respells one schema. Those inside it are done already.
pub fn modernise(mut schema: Members, part: &Part, dialect: Dialect, notes: &mut Notes) -> Schema {
    // Beside one schema for all items, it has no meaning.
    schema.shift_remove("additionalItems");
    unquote_limits(&mut schema, part, notes);
    if dialect != Dialect::Own {
        strict_pattern(&mut schema, part, notes);
        typed_values(&mut schema, part, notes);
    } else if schema.shift_remove(STATED_FORMAT).is_none()
        && implied_format(part.value).is_some_and(|it| part.value["format"] == it)
    {
        schema.shift_remove("format");
    }
    if schema.get("type").is_some_and(|it| it == "file") {
        schema.extend([
            ("type".to_owned(), "string".into()),
            ("format".to_owned(), "binary".into()),
        ]);
    }
    exclusive_bounds(&mut schema);
    examples(&mut schema);
    dependencies(&mut schema);
    required(&mut schema, part);
    null_types(&mut schema, part, notes);
    let says = ["nullable", "x-nullable"].map(|key| {
        (key == "nullable" || dialect == Dialect::OpenApi30)
            && schema.shift_remove(key).and(part.flag(key)) == Some(true)
    });
    let nullable = says.contains(&true);
    if dialect == Dialect::OpenApi30 {
        reference_siblings(&mut schema, part, notes);
    }
    match nullable {
        true => or_null(schema),
        false => schema.into(),
    }
}

/// A limit in quotes is no limit to the validator, and would be left out.
fn unquote_limits(schema: &mut Members, part: &Part, notes: &mut Notes) {
    for (keyword, value) in schema.iter_mut().filter(|(keyword, _)| is_limit(keyword)) {
        let number = value.as_str().and_then(|text| text.trim().parse().ok());
        if let Some(number) = number {
            *value = Value::Number(number);
            notes.change(&part.get(keyword).at, "the text is read as a number");
        }
    }
}

fn strict_pattern(schema: &mut Members, part: &Part, notes: &mut Notes) {
    let Some(Value::String(written)) = schema.get_mut("pattern") else {
        return;
    };
    let strict = pattern::strict(written);
    if strict != *written {
        let what = "the pattern is respelt as ECMA-262 has it under the `u` flag";
        notes.change(&part.get("pattern").at, what);
        *written = strict;
    }
}

/// A listed value whose quotes contradict the type could never be sent.
fn typed_values(schema: &mut Members, part: &Part, notes: &mut Notes) {
    let (Some(kind), Some(Value::Array(values))) = (part.text("type"), schema.get_mut("enum"))
    else {
        return;
    };
    for value in values {
        let meant = match (kind.as_str(), &*value) {
            ("string", Value::Number(_) | Value::Bool(_)) => Some(value.to_string().into()),
            ("integer" | "number", Value::String(text)) => text.parse().ok().map(Value::Number),
            ("boolean", Value::String(text)) => text.parse().ok().map(Value::Bool),
            _ => None,
        };
        if let Some(meant) = meant {
            *value = meant;
            let what = format!("the listed values are read as the type `{kind}`");
            notes.change(&part.get("enum").at, what);
        }
    }
}

fn exclusive_bounds(schema: &mut Members) {
    for (flag, bound) in [
        ("exclusiveMinimum", "minimum"),
        ("exclusiveMaximum", "maximum"),
    ] {
        let Some(excludes) = schema.get(flag).and_then(Value::as_bool) else {
            continue;
        };
        match excludes.then(|| schema.shift_remove(bound)).flatten() {
            Some(limit) => schema.insert(flag.to_owned(), limit),
            None => schema.shift_remove(flag),
        };
    }
}

fn examples(schema: &mut Members) {
    if let Some(example) = schema.shift_remove("example")
        && let Value::Array(all) = schema.entry("examples").or_insert(json!([]))
    {
        all.push(example);
    }
}

fn dependencies(schema: &mut Members) {
    let Some(Value::Object(named)) = schema.shift_remove("dependencies") else {
        return;
    };
    let (names, schemas): (Members, Members) = named.into_iter().partition(|(_, v)| v.is_array());
    for (keyword, named) in [("dependentRequired", names), ("dependentSchemas", schemas)] {
        if !named.is_empty() {
            schema.insert(keyword.to_owned(), named.into());
        }
    }
}

/// Names each required member once, and in the object, where a member says it of itself.
fn required(schema: &mut Members, part: &Part) {
    if schema.get("required").is_some_and(Value::is_boolean) {
        schema.shift_remove("required");
    }
    let members = part.value["properties"].as_object().into_iter().flatten();
    let marked = members.filter(|(_, member)| member["required"] == true);
    let listed = part.value["required"].as_array().into_iter().flatten();
    let names: IndexSet<Value> = listed
        .map(|name| name.as_str().map_or(name.to_string(), str::to_owned).into())
        .chain(marked.map(|(name, _)| name.as_str().into()))
        .collect();
    if !names.is_empty() {
        schema.insert("required".to_owned(), names.into_iter().collect());
    }
}

/// The two ways in which documents mean the type `"null"` without writing it.
fn null_types(schema: &mut Members, part: &Part, notes: &mut Notes) {
    if let Some(Value::Array(names)) = schema.get_mut("type") {
        let unquoted = names.iter_mut().filter(|name| name.is_null());
        unquoted.for_each(|name| *name = "null".into());
    }
    for keyword in ["anyOf", "oneOf"] {
        let branches = schema.get_mut(keyword).and_then(Value::as_array_mut);
        let written = part.value[keyword].as_array().into_iter().flatten();
        for (branch, written) in branches.into_iter().flatten().zip(written) {
            if written["nullable"] == true && constraints(written).eq(["nullable"]) {
                branch["type"] = "null".into();
                let what =
                    "a branch that says only `nullable` is read as null, and not as any value";
                notes.change(&part.get(keyword).at, what);
            }
        }
    }
}

/// 3.0 ignores what stands beside a `$ref`, so documents wrap one in `allOf` to describe it.
fn reference_siblings(schema: &mut Members, part: &Part, notes: &mut Notes) {
    if schema.contains_key("$ref") {
        schema.retain(|keyword, _| {
            let stays = keyword == "$ref" || is_annotation(keyword);
            if !stays {
                let what = "is left out: before OpenAPI 3.1 it means nothing beside `$ref`";
                notes.change(&part.get(keyword).at, format!("{} {what}", quote(keyword)));
            }
            stays
        });
    } else if let Some([only]) = schema
        .get("allOf")
        .and_then(Value::as_array)
        .map(Vec::as_slice)
        && let Some(reference) = only.get("$ref").cloned()
        && only
            .as_object()
            .is_some_and(|only| only.keys().eq(["$ref", AT]))
    {
        schema.shift_remove("allOf");
        schema.shift_insert(0, "$ref".to_owned(), reference);
    }
}

fn or_null(mut schema: Members) -> Schema {
    let only_null = json!({"type": "null"});
    let combines = ["$ref", "allOf", "const", "not", "oneOf"];
    if combines.iter().any(|keyword| schema.contains_key(*keyword)) {
        let at = schema.get(AT).map(|at| (AT.to_owned(), at.clone()));
        let (mut outer, mut inner): (Members, Members) = schema
            .into_iter()
            .partition(|(key, _)| is_annotation(key) && key != MARK);
        inner.extend(at);
        outer.insert("anyOf".to_owned(), json!([inner, only_null]));
        return outer.into();
    }
    for (keyword, addition) in [
        ("type", "null".into()),
        ("enum", Value::Null),
        ("anyOf", only_null),
    ] {
        let Some(stated) = schema.get_mut(keyword) else {
            continue;
        };
        if stated.is_string() {
            *stated = json!([stated]);
        }
        if let Some(all) = stated.as_array_mut().filter(|all| !all.contains(&addition)) {
            all.push(addition);
        }
    }
    schema.into()
}
