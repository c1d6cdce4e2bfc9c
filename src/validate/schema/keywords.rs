//! The keywords of JSON Schema 2020-12 that hold no schema, and what each takes.

use opgen::json::ROUNDED;
use serde_json::{Map, Value, json};

use crate::diagnostic::{Code, Help, quote};
use crate::load::{Data, Entry, Node};
use crate::model::schema::{HOLDS_LIST, HOLDS_MAP, HOLDS_ONE, JSON_TYPES, type_names};
use crate::validate::read::{EXTENSION, every, quoting, split_by_comma};
use crate::validate::report::Report;

#[derive(Clone, Copy)]
enum Takes {
    Anything,
    Boolean,
    Count,
    List,
    Names,
    NamesByName,
    Number,
    Positive,
    Text,
}

const PLAIN: [(&str, Takes); 29] = [
    ("$comment", Takes::Text),
    ("const", Takes::Anything),
    ("contentEncoding", Takes::Text),
    ("contentMediaType", Takes::Text),
    ("default", Takes::Anything),
    ("dependentRequired", Takes::NamesByName),
    ("deprecated", Takes::Boolean),
    ("description", Takes::Text),
    ("enum", Takes::List),
    ("examples", Takes::List),
    ("exclusiveMaximum", Takes::Number),
    ("exclusiveMinimum", Takes::Number),
    ("format", Takes::Text),
    ("maxContains", Takes::Count),
    ("maxItems", Takes::Count),
    ("maxLength", Takes::Count),
    ("maxProperties", Takes::Count),
    ("maximum", Takes::Number),
    ("minContains", Takes::Count),
    ("minItems", Takes::Count),
    ("minLength", Takes::Count),
    ("minProperties", Takes::Count),
    ("minimum", Takes::Number),
    ("multipleOf", Takes::Positive),
    ("readOnly", Takes::Boolean),
    ("required", Takes::Names),
    ("title", Takes::Text),
    ("uniqueItems", Takes::Boolean),
    ("writeOnly", Takes::Boolean),
];

/// Every keyword with a schema for its value, given the schema for a schema.
pub fn keyword_schemas(schema: &Value) -> impl Iterator<Item = (&'static str, Value)> + use<> {
    let names = json!({"type": "array", "items": {"type": "string"}, "uniqueItems": true});
    let plain = PLAIN.map(|(keyword, takes)| {
        let value = match takes {
            Takes::Anything => json!({}),
            Takes::Boolean => json!({"type": "boolean"}),
            Takes::Count => json!({"type": "integer", "minimum": 0}),
            Takes::List => json!({"type": "array"}),
            Takes::Names => names.clone(),
            Takes::NamesByName => json!({"type": "object", "additionalProperties": names}),
            Takes::Number => json!({"type": "number"}),
            Takes::Positive => json!({"type": "number", "exclusiveMinimum": 0}),
            Takes::Text => json!({"type": "string"}),
        };
        (keyword, value)
    });
    let list = json!({"type": "array", "items": schema, "minItems": 1});
    let map = json!({"type": "object", "additionalProperties": schema});
    let types = json!({"enum": JSON_TYPES});
    let types = json!({"anyOf": [types, {"type": "array", "items": types}]});
    let texts = ["$ref", "$schema", "pattern"].map(|keyword| (keyword, json!({"type": "string"})));
    (plain.into_iter().chain(texts))
        .chain(HOLDS_ONE.map(|keyword| (keyword, schema.clone())))
        .chain(HOLDS_LIST.map(|keyword| (keyword, list.clone())))
        .chain(HOLDS_MAP.map(|keyword| (keyword, map.clone())))
        .chain([("$defs", map), ("type", types)])
}

/// Whether a keyword only informs, and judges no value.
pub(super) fn is_annotation(keyword: &str) -> bool {
    keyword.starts_with(EXTENSION)
        || keyword.starts_with("content")
        || matches!(keyword, "$comment" | "default" | "deprecated" | "examples")
        || matches!(keyword, "description" | "readOnly" | "title" | "writeOnly")
}

/// The keywords of a schema that judge values.
pub(super) fn judging(schema: &Value) -> impl Iterator<Item = &str> {
    let keywords = schema.as_object().into_iter().flat_map(Map::keys);
    keywords
        .map(String::as_str)
        .filter(|keyword| !is_annotation(keyword))
}

/// Refuses a keyword that is spelt as OpenAPI 3.0 or an earlier draft has it.
pub(super) fn check_dialect(entry: &Entry, report: &mut Report) -> Option<()> {
    let (dialect, help) = match (&*entry.key, &entry.value.data) {
        ("nullable", _) => (
            "OpenAPI 3.0",
            "write `type: [string, \"null\"]`, or `anyOf: [Name, \"null\"]` for a definition",
        ),
        ("example", _) => ("OpenAPI 3.0", "write a list under `examples`"),
        ("discriminator", _) => (
            "OpenAPI",
            "remove it, and give the tag a `const` in each variant",
        ),
        ("exclusiveMinimum" | "exclusiveMaximum", Data::Bool(_)) => (
            "OpenAPI 3.0",
            "give it the bound itself, as in `exclusiveMinimum: 0`",
        ),
        ("required", Data::Bool(_)) => (
            "an older draft",
            "list the field's name under `required` in the object that has it",
        ),
        ("definitions", _) => ("an older draft", "write `$defs`"),
        ("items", Data::List(_)) => (
            "an older draft",
            "write `items: Name` for a list, or `prefixItems` for a tuple",
        ),
        ("additionalItems", _) => ("an older draft", "write `items` beside `prefixItems`"),
        ("dependencies", _) => (
            "an older draft",
            "write `dependentRequired` or `dependentSchemas`",
        ),
        _ => return Some(()),
    };
    let keyword = &entry.key;
    let message =
        format!("this `{keyword}` is from {dialect}, and schemas are JSON Schema 2020-12");
    report.refuse(Code::ForeignKeyword, &entry.at, message, help)
}

/// The value of a keyword that needs no other schema to be read.
pub(super) fn plain(entry: &Entry, report: &mut Report) -> Option<Value> {
    let (keyword, node) = (&*entry.key, &entry.value);
    if keyword == "x-rust-name" {
        report.rust_name(node)?;
    }
    if keyword.starts_with(EXTENSION) {
        return Some(node.to_json());
    }
    let Some((_, takes)) = PLAIN.iter().find(|(name, _)| *name == keyword) else {
        let otherwise = "a field goes under `properties`, and your own data under an `x-…` key";
        let keywords = keyword_schemas(&Value::Null)
            .map(|(keyword, _)| keyword)
            .chain(["derive"]);
        let help = split_by_comma(entry).map(Help::from);
        let help = help.unwrap_or_else(|| report.suggest(keyword, keywords, otherwise));
        let message = format!("a schema has no keyword {}", quote(keyword));
        return report.refuse(Code::UnknownKeyword, &entry.at, message, help);
    };
    if matches!(takes, Takes::Number | Takes::Positive) || matches!(keyword, "const" | "enum") {
        exact(node, report)?;
    }
    let value = node.to_json();
    match takes {
        Takes::Anything => {}
        Takes::Boolean => report.boolean(node).map(drop)?,
        Takes::List => report.list(node).map(drop)?,
        Takes::Text => report.text(node).map(drop)?,
        Takes::Names => report.names(node).map(drop)?,
        Takes::NamesByName => {
            let lists = report.map(node)?.iter();
            every(lists.map(|list| report.names(&list.value).map(drop)))?
        }
        Takes::Number => number(entry, "a number", |_| true, report)?,
        Takes::Positive => number(entry, "a number above zero", |n| n > 0.0, report)?,
        Takes::Count => {
            let counts = |n: f64| n >= 0.0 && n.fract() == 0.0 && n <= u64::MAX as f64;
            number(entry, "a whole number, zero or more", counts, report)?;
            let whole = value.as_u64().or(value.as_f64().map(|count| count as u64));
            return whole.map(Value::from);
        }
    }
    Some(value)
}

/// Refuses a number that would be enforced as another.
fn exact(node: &Node, report: &mut Report) -> Option<()> {
    every(node.rounded().into_iter().map(|(_, number)| {
        let (written, held) = (number.at.text(), number.to_json());
        // Such as 2^64, which a float holds though it prints otherwise.
        if written == format!("{:.0}", held.as_f64()?) {
            return Some(());
        }
        let message = format!("{} {ROUNDED}", quote(written));
        let help = format!("write the nearest float, `{held}`, or carry the value as a string");
        report.refuse(Code::InvalidSchema, &number.at, message, help)
    }))
}

fn number(entry: &Entry, what: &str, fits: fn(f64) -> bool, report: &mut Report) -> Option<()> {
    let (node, help) = (&entry.value, format!("write {what}, without quotes"));
    match &node.data {
        Data::Number(number) if number.as_f64().is_some_and(fits) => Some(()),
        Data::Number(_) => {
            let message = format!("`{}` can't be {}", entry.key, quote(node.at.text()));
            report.refuse(Code::InvalidSchema, &node.at, message, help)
        }
        _ => report.wrong_type(node, "a number", &help),
    }
}

pub(super) fn unquoted_null<T>(node: &Node, report: &mut Report) -> Option<T> {
    let message = "YAML reads an unquoted `null` as no value, not as the name of a type";
    let help = "put it in quotes: `\"null\"`";
    report.refuse(
        Code::YamlTrap,
        &node.at,
        message,
        Help::with(help, quoting(node)),
    )
}

/// Warns of a number or a boolean that `type: string` silently drops from an `enum` of texts.
pub(super) fn check_quoted(schema: &Value, node: &Node, report: &mut Report) {
    let listed = node.get("enum").map_or(&[][..], Node::items);
    let textual = type_names(schema)
        .filter(|name| *name != "null")
        .eq(["string"]);
    // With no text among them the schema is empty, which is an error of its own.
    if !textual || listed.iter().all(|item| item.text().is_none()) {
        return;
    }
    for item in listed {
        if matches!(item.data, Data::Number(_) | Data::Bool(_)) {
            let (written, kind) = (quote(item.at.text()), item.kind());
            let message = format!("YAML reads {written} as {kind}, so `type: string` rules it out");
            report.add(
                Code::UnquotedValue,
                &item.at,
                message,
                Help::with("put it in quotes", quoting(item)),
            );
        }
    }
}
