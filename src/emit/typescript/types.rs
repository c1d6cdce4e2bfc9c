//! Schemas as TypeScript types. A type admits every value that its schema does, and may admit more.
//!
//! No type names a global without `globalThis`, so a definition may have any name.

use std::cell::RefCell;
use std::collections::HashMap;

use indexmap::IndexSet;
use serde_json::Value;

use super::algebra::Type;
use super::text;
use crate::emit::names::{self, Case, Wish};
use crate::model::schema::{self, Definitions, Schema};
use crate::model::{ARTIFACT, Descriptor, Domain, Domains, Kinds, Payload};

/// What every object inherits, and so has where an optional member of that name is absent.
const INHERITED: [&str; 7] = [
    "constructor",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "toString",
    "valueOf",
];

pub struct Types<'a> {
    definitions: &'a Definitions,
    domains: Domains<'a>,
    names: HashMap<&'a str, String>,
    widths: RefCell<HashMap<&'a str, usize>>,
}

/// Where a type is written.
#[derive(Clone, Copy)]
struct Position {
    /// What goes before a definition's name.
    prefix: &'static str,
    /// Members and items are left out, where only the type's width is wanted.
    shallow: bool,
}

impl<'a> Types<'a> {
    pub fn new(definitions: &'a Definitions) -> Self {
        let wishes: Vec<_> = definitions.keys().map(|key| Wish::new(key, None)).collect();
        let granted = names::grant(&wishes, Case::Pascal, &[]);
        Self {
            definitions,
            domains: Domains::new(definitions),
            names: definitions
                .keys()
                .map(String::as_str)
                .zip(granted)
                .collect(),
            widths: RefCell::default(),
        }
    }

    /// Each definition as a declaration.
    pub fn declarations(&self) -> Vec<String> {
        let declared = self.definitions.iter().map(|(key, schema)| {
            let (about, name) = (text::about(schema), &self.names[key.as_str()]);
            format!("{about}export type {name} = {};", self.at(schema, ""))
        });
        declared.collect()
    }

    /// A schema's type in a module that has the definitions as `types`.
    pub fn of(&self, schema: &'a Schema) -> String {
        self.at(schema, "types.")
    }

    /// A program may give a `Blob` for each file.
    pub fn of_input(&self, op: &'a Descriptor) -> String {
        let own = self.of(&op.input_schema);
        let has_files = self.definitions.contains_key(ARTIFACT)
            && schema::reachable([&op.input_schema], self.definitions).contains(ARTIFACT);
        match has_files {
            true => format!("sdk.WithFiles<{own}>"),
            false => own,
        }
    }

    /// A file that comes as a response's body has its `content`.
    pub fn of_output(&self, op: &'a Descriptor) -> String {
        let Some(output) = &op.output_schema else {
            return "void".to_owned();
        };
        let responses = op.rest().into_iter().flat_map(|it| &it.responses);
        let fields: Vec<String> = responses
            .filter(|it| it.encoding == Payload::Raw)
            .map(|it| match &it.body {
                Some(field) => text::string(field),
                None => "undefined".to_owned(),
            })
            .collect();
        let own = self.of(output);
        match fields.is_empty() {
            true => own,
            false => format!("sdk.WithContent<{own}, {}>", fields.join(" | ")),
        }
    }

    fn at(&self, schema: &'a Schema, prefix: &'static str) -> String {
        let shallow = false;
        self.whole(schema, Position { prefix, shallow }).written()
    }

    fn whole(&self, schema: &'a Schema, place: Position) -> Type {
        self.within(schema, Kinds::ANY, false, place)
    }

    /// `known` are the kinds that the schemas around this one leave; `stated`, whether the type
    /// already says so.
    fn within(&self, schema: &'a Schema, known: Kinds, stated: bool, place: Position) -> Type {
        let kinds = self.domains.of(schema).kinds() & known;
        if kinds == Kinds::NONE {
            return Type::default();
        }
        let shaped = has_shape(schema);
        let referred = schema::target(schema).map(|key| self.named(key, kinds, place));
        let stated_inside = stated || shaped || referred.is_some();
        let inner = |one, stated| self.within(one, kinds, stated, place);
        let all = schema::list(schema, "allOf");
        let stated_by_part = all
            .iter()
            .any(|it| has_shape(it) || schema::target(it).is_some());
        let all = all
            .iter()
            .map(|one| inner(one, stated_inside || stated_by_part));
        let any = schema::choices(schema).map(|branches| {
            Type::any_of(
                branches
                    .iter()
                    .map(|one| inner(one, stated_inside || stated_by_part)),
            )
        });
        let own = shaped.then(|| self.own(schema, kinds, place));
        let parts = referred.into_iter().chain(own).chain(all).chain(any);
        let combined = Type::all_of(parts.collect());
        match combined.is_unknown() && kinds != Kinds::ANY && !(stated && kinds == known) {
            true => self.own(schema, kinds, place),
            false => combined,
        }
    }

    fn named(&self, key: &'a str, kinds: Kinds, place: Position) -> Type {
        let (Some(name), Some(schema)) = (self.names.get(key), self.definitions.get(key)) else {
            return Type::of("unknown");
        };
        let known = self.widths.borrow().get(key).copied();
        let shallow = Position {
            shallow: true,
            ..place
        };
        let width = known.unwrap_or_else(|| self.whole(schema, shallow).width);
        self.widths.borrow_mut().insert(key, width);
        let name = format!("{}{name}", place.prefix);
        let others = [
            (Kinds::NULL, "null"),
            (Kinds::BOOLEAN, "boolean"),
            (Kinds::NUMBER, "number | bigint"),
            (Kinds::STRING, "string"),
            (Kinds::ARRAY, "unknown[]"),
        ];
        let held = self.domains.of_definition(key).kinds();
        let unwanted = others
            .iter()
            .filter(|(kind, _)| held.has(*kind) && !kinds.has(*kind));
        let unwanted: Vec<&str> = unwanted.map(|(_, name)| *name).collect();
        let term = match unwanted.is_empty() || (held == Kinds::ANY && !has_shape(schema)) {
            true => name,
            false => format!("globalThis.Exclude<{name}, {}>", unwanted.join(" | ")),
        };
        let narrowed = Type::named(term, width);
        match held == Kinds::ANY && !has_shape(schema) && kinds != Kinds::ANY {
            true => Type::all_of(vec![narrowed, self.own(&Value::Bool(true), kinds, place)]),
            false => narrowed,
        }
    }

    /// What a schema says by itself of values of these kinds.
    fn own(&self, schema: &'a Schema, kinds: Kinds, place: Position) -> Type {
        let constant = schema.get("const").map(std::slice::from_ref);
        if let Some(values) = constant.or(schema["enum"].as_array().map(Vec::as_slice)) {
            let admitted = values.iter().filter(|value| {
                Domain::of_values(std::slice::from_ref(value))
                    .kinds()
                    .has(kinds)
            });
            return Type::any_of(admitted.map(|value| Type::of(literal(value))));
        }
        let one = |kind: Kinds, term: &dyn Fn() -> String| kinds.has(kind).then(term);
        let terms = [
            one(Kinds::OBJECT, &|| self.object(schema, place)),
            one(Kinds::ARRAY, &|| self.array(schema, place)),
            one(Kinds::STRING, &|| "string".into()),
            one(Kinds::NUMBER, &|| "number".into()),
            one(Kinds::NUMBER, &|| {
                if is_narrow(schema, kinds) {
                    "number"
                } else {
                    "bigint"
                }
                .into()
            }),
            one(Kinds::BOOLEAN, &|| "boolean".into()),
            one(Kinds::NULL, &|| "null".into()),
        ];
        Type::any_of(terms.into_iter().flatten().map(Type::of))
    }

    fn object(&self, schema: &'a Schema, place: Position) -> String {
        if place.shallow {
            // Never written: it only tells this object from another.
            return format!("{schema:p}");
        }
        let required: IndexSet<&str> = schema::required(schema).collect();
        let mut members = Vec::new();
        for (name, member) in schema::properties(schema) {
            let (about, key) = (text::about(member), text::key(name));
            let of = self.whole(member, place).written();
            members.push(match required.contains(name.as_str()) {
                true => format!("{about}{key}: {of};"),
                false if INHERITED.contains(&name.as_str()) => {
                    format!("{about}{key}?: {of} | globalThis.Object[\"{name}\"];")
                }
                false => format!("{about}{key}?: {of};"),
            });
        }
        let declared = !members.is_empty();
        let undeclared = required
            .iter()
            .filter(|name| schema["properties"].get(name).is_none());
        members.extend(undeclared.map(|name| format!("{}: unknown;", text::key(name))));
        let additional = schema.get("additionalProperties");
        let patterns = schema["patternProperties"]
            .as_object()
            .into_iter()
            .flatten();
        let others: Vec<&Schema> = patterns.map(|(_, one)| one).chain(additional).collect();
        let conditional = ["if", "dependentSchemas"]
            .iter()
            .any(|key| schema.get(key).is_some());
        let open = others.iter().any(|one| **one != false)
            || schema
                .get("unevaluatedProperties")
                .is_some_and(|one| *one != false)
            || (additional.is_none() && (conditional || !declared));
        // An index signature must admit the named members too.
        if members.is_empty() && additional.is_some() {
            let of = Type::any_of(others.into_iter().map(|one| self.whole(one, place)));
            members.push(format!("[key: string]: {};", of.written()));
        } else if open {
            members.push("[key: string]: unknown;".to_owned());
        }
        match members.as_slice() {
            [only] if only.starts_with('[') && !only.contains('\n') => {
                format!("{{ {} }}", only.trim_end_matches(';'))
            }
            _ => format!("{{\n{}}}", text::indent(&members.join("\n"))),
        }
    }

    fn array(&self, schema: &'a Schema, place: Position) -> String {
        if place.shallow {
            return format!("{schema:p}[]");
        }
        let items = schema.get("items").unwrap_or(&Value::Bool(true));
        let rest = format!("{}[]", self.whole(items, place).operand());
        let first = schema::list(schema, "prefixItems");
        if first.is_empty() {
            return rest;
        }
        let needed = schema["minItems"].as_f64().unwrap_or(0.0);
        let first = first
            .iter()
            .enumerate()
            .map(|(at, item)| match (at as f64) < needed {
                true => self.whole(item, place).written(),
                false => format!("{}?", self.whole(item, place).operand()),
            });
        let all: Vec<String> = first
            .chain((*items != false).then(|| format!("...{rest}")))
            .collect();
        format!("[{}]", all.join(", "))
    }
}

/// Whether a schema's own keywords say more of a value's type than which kind it is.
fn has_shape(schema: &Schema) -> bool {
    const KEYWORDS: &str = "const enum properties required additionalProperties \
        patternProperties items prefixItems";
    let mut keywords = KEYWORDS.split(' ');
    keywords.any(|keyword| schema.get(keyword).is_some())
}

/// Whether no number that the schema admits arrives as a `bigint`.
fn is_narrow(schema: &Schema, kinds: Kinds) -> bool {
    let safe = |keywords: [&str; 2]| {
        let mut bounds = keywords
            .into_iter()
            .filter_map(|keyword| schema[keyword].as_f64());
        bounds.any(|bound| bound.abs() <= text::MAX_SAFE as f64)
    };
    match schema["format"].as_str() {
        Some("float" | "double") if Kinds::NUMBER.within(kinds) => true,
        Some("int8" | "int16" | "int32" | "uint8" | "uint16" | "uint32") => true,
        Some("uint" | "uint64") => safe(["maximum", "exclusiveMaximum"]),
        _ => safe(["minimum", "exclusiveMinimum"]) && safe(["maximum", "exclusiveMaximum"]),
    }
}

/// The type that has just this value.
fn literal(value: &Value) -> String {
    match value {
        Value::Array(items) => {
            format!(
                "[{}]",
                items.iter().map(literal).collect::<Vec<_>>().join(", ")
            )
        }
        Value::Object(members) if members.is_empty() => "{ [key: string]: never }".to_owned(),
        Value::Object(members) => {
            let member =
                |(name, value): (&String, _)| format!("{}: {}", text::key(name), literal(value));
            format!(
                "{{ {} }}",
                members.iter().map(member).collect::<Vec<_>>().join("; ")
            )
        }
        _ => text::value(value),
    }
}
