//! An operation's path and parameters, as fields.

use indexmap::IndexMap;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::{Value, json};

use super::request::{Field, Request};
use super::{Reader, Route, examples};
use crate::diagnostic::quote;
use crate::import::draft::AT;
use crate::import::part::Part;
use crate::import::schema::View;
use crate::model::reserved::FRAMING_HEADERS;
use crate::model::resolve::conjuncts;
use crate::model::schema::{properties, required, target, type_names};
use crate::model::{Auth, Place, Schema, template};

/// OpenAPI says to ignore these as parameters.
const IGNORED_HEADERS: [&str; 2] = ["accept", "authorization"];
const READ: [&str; 11] = [
    "name",
    "in",
    "description",
    "required",
    "deprecated",
    "style",
    "explode",
    "schema",
    "content",
    "example",
    "examples",
];
const NOT_IN_URLS: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\');

/// The parameters of the path and of the operation, by place and name. The operation's win.
pub fn declared<'a>(route: &Route<'a>) -> Result<IndexMap<(String, String), Part<'a>>, String> {
    let mut all = IndexMap::new();
    for list in [
        route.item.get("parameters"),
        route.operation.get("parameters"),
    ] {
        if list.is_stated() && !list.value.is_array() {
            return Err("its `parameters` are not a list".to_owned());
        }
        for parameter in list.items() {
            let parameter = parameter.follow()?;
            let (place, mut name) = (parameter.text("in").zip(parameter.text("name")))
                .ok_or("a parameter lacks its `name` or its `in`")?;
            if place == "header" {
                name.make_ascii_lowercase();
            }
            all.insert((place, name), parameter);
        }
    }
    Ok(all)
}

/// The part of a parameter that has its schema.
pub fn holder<'a>(parameter: &Part<'a>) -> Part<'a> {
    let content = parameter.get("content").members().next();
    content.map_or(parameter.clone(), |(_, media)| media)
}

fn is_json(parameter: &Part) -> bool {
    let content = parameter.get("content");
    let first = content.members().next();
    first.is_some_and(|(name, _)| name.contains("json"))
}

impl<'a> Reader<'a, '_> {
    /// `keyed` says that the service itself reads `Idempotency-Key`.
    pub(super) fn parameters(
        &mut self,
        route: &Route<'a>,
        keyed: bool,
        request: &mut Request,
    ) -> Result<(), String> {
        let mut declared = declared(route)?;
        self.path(route, &mut declared, request);
        for ((place, key), parameter) in declared {
            let name = parameter.text("name").unwrap_or_default();
            let is_token = matches!(&self.auth, Auth::Header { header, .. } if header.eq_ignore_ascii_case(&key));
            let needed = parameter.flag("required") == Some(true);
            let why = match place.as_str() {
                "header" if keyed && key == "idempotency-key" => continue,
                "header"
                    if is_token
                        || IGNORED_HEADERS
                            .iter()
                            .chain(&FRAMING_HEADERS)
                            .any(|it| *it == key) =>
                {
                    "the client sets this header itself"
                }
                "header" => {
                    let schema = self.simple_schema(&parameter);
                    request
                        .fields
                        .push(Field::new(Place::Header, &name, schema, needed));
                    continue;
                }
                "query" => {
                    request.fields.extend(self.query(&name, &parameter));
                    continue;
                }
                "path" => "the path has no place for it",
                "cookie" if !needed => "no field travels in a cookie",
                _ => {
                    let (name, place) = (quote(&name), quote(&place));
                    return Err(format!(
                        "its parameter {name} is in {place}, where no field travels"
                    ));
                }
            };
            self.notes
                .change(&parameter.at, format!("the parameter is left out: {why}"));
        }
        Ok(())
    }

    /// Takes the path's own parameters out of `declared`.
    fn path(
        &mut self,
        route: &Route<'a>,
        declared: &mut IndexMap<(String, String), Part<'a>>,
        request: &mut Request,
    ) {
        // Documents add a fragment to give one path several entries. No request carries it.
        let path = route.path.split('#').next().unwrap_or_default();
        let segments = path
            .split('/')
            .map(|segment| match segment.strip_prefix(':') {
                Some(name) if declared.contains_key(&("path".to_owned(), name.to_owned())) => {
                    format!("{{{name}}}")
                }
                _ => segment.to_owned(),
            });
        let path = &segments.collect::<Vec<_>>().join("/");
        let slash = if path.starts_with('/') { "" } else { "/" };
        let escaped = |piece: &str| match piece.is_ascii() {
            true => utf8_percent_encode(piece, NOT_IN_URLS).to_string(),
            false => piece.replace(' ', "%20"),
        };
        let parameter = |name: &str, spans| format!("{{{name}{}}}", if spans { "+" } else { "" });
        let mut template = slash.to_owned() + &template::fill(path, escaped, parameter);
        if template != route.path {
            self.notes
                .change(&route.item.at, format!("the path is {}", quote(&template)));
        }
        for written in template::written(path) {
            let written = written.as_str();
            let name = written.trim_matches(['+', '*']);
            let mut take =
                |name: &str| declared.shift_remove(&("path".to_owned(), name.to_owned()));
            let parameter = take(written).or_else(|| take(name));
            let style = parameter
                .as_ref()
                .and_then(|parameter| parameter.text("style"));
            let spelt = match style.as_deref() {
                Some("label") => format!(".{{{name}}}"),
                Some("matrix") => format!(";{name}={{{name}}}"),
                _ if name != written => format!("{{{name}+}}"),
                _ => format!("{{{name}}}"),
            };
            template = template.replacen(&format!("{{{written}}}"), &spelt, 1);
            let schema = match parameter {
                Some(parameter) => self.simple_schema(&parameter),
                None => {
                    let what = format!(
                        "the path parameter {} is not declared, so it is a string",
                        quote(name)
                    );
                    self.notes.change(&route.operation.at, what);
                    json!({"type": "string"})
                }
            };
            request
                .fields
                .push(Field::new(Place::Path, name, schema, true));
        }
        request.path = template;
    }

    /// In a path or a header, a record spells a list with commas and an object as JSON.
    fn simple_schema(&mut self, parameter: &Part<'a>) -> Schema {
        let schema = self.parameter_schema(parameter);
        let style = parameter.text("style").unwrap_or("simple".to_owned());
        let repeats = style != "simple" && parameter.flag("explode") == Some(true);
        if self.is(&schema, "object") || (repeats && self.is(&schema, "array")) {
            return self.as_text(
                &schema,
                &parameter.at,
                &format!("the style {}", quote(&style)),
            );
        }
        schema
    }

    fn parameter_schema(&mut self, parameter: &Part<'a>) -> Schema {
        parameter.leave_rest(&READ, self.notes);
        let holder = holder(parameter);
        let mut schema = self.schemas.read(&holder.get("schema"), self.notes);
        self.schemas.view(&mut schema, View::Input, self.notes);
        let unquoted = ["integer", "number", "boolean"];
        if !holder.has("schema") {
            self.notes.change(
                &parameter.at,
                "the parameter has no schema, so it is a string",
            );
            schema = json!({"type": "string", AT: parameter.at});
        } else if is_json(parameter) && !unquoted.iter().any(|kind| self.is(&schema, kind)) {
            schema = self.as_text(&schema, &parameter.at, "JSON");
        }
        let samples: Vec<Value> = examples::of(parameter)
            .into_iter()
            .map(|e| e.1.value.clone())
            .collect();
        if let Some(members) = schema.as_object_mut() {
            let stated = [
                (
                    "description",
                    parameter.text("description").map(Value::from),
                ),
                (
                    "deprecated",
                    (parameter.flag("deprecated") == Some(true)).then_some(true.into()),
                ),
                ("examples", (!samples.is_empty()).then_some(samples.into())),
            ];
            members.extend(
                stated
                    .into_iter()
                    .filter_map(|(key, v)| Some((key.to_owned(), v?))),
            );
        }
        schema
    }

    /// A value in a spelling that records lack is carried as the text that it is on the wire.
    pub(super) fn as_text(&mut self, schema: &Schema, at: &str, spelling: &str) -> Schema {
        let what = format!("the parameter is a string, which the caller writes as {spelling}");
        self.notes.change(at, what);
        let mut text = json!({"type": "string", AT: at});
        if let Some(description) = schema.get("description") {
            text["description"] = description.clone();
        }
        text
    }

    pub(super) fn is(&self, schema: &Schema, json_type: &str) -> bool {
        let parts = conjuncts(schema, &self.schemas.types.definitions).into_iter();
        parts.flat_map(type_names).any(|name| name == json_type)
    }

    fn query(&mut self, name: &str, parameter: &Part<'a>) -> Vec<Field> {
        let schema = self.parameter_schema(parameter);
        let needed = parameter.flag("required") == Some(true);
        let mut field = Field::new(Place::Query, name, schema, needed);
        let style = parameter.text("style").unwrap_or("form".to_owned());
        let explode = parameter.flag("explode").unwrap_or(style == "form");
        let is_object = self.is(&field.schema, "object");
        match (style.as_str(), explode) {
            ("deepObject", _) => {}
            ("form", true) if is_object => return self.spread(field, parameter),
            ("form", false) if !is_object => field.wire.explode = false,
            (_, false) if is_object || self.is(&field.schema, "array") => {
                let spelling = format!("the style {}", quote(&style));
                field.schema = self.as_text(&field.schema, &parameter.at, &spelling);
            }
            _ => {}
        }
        vec![field]
    }

    /// The members of an object in the form style are keys of the query themselves.
    fn spread(&mut self, object: Field, parameter: &Part) -> Vec<Field> {
        let types = &mut self.schemas.types;
        types
            .copied
            .extend(target(&object.schema).map(str::to_owned));
        let parts = conjuncts(&object.schema, &types.definitions);
        let members: IndexMap<_, _> = parts.iter().flat_map(|part| properties(part)).collect();
        let fields = members.into_iter().map(|(name, schema)| {
            let needed = parts
                .iter()
                .flat_map(|part| required(part))
                .any(|n| n == name);
            Field::new(
                Place::Query,
                name,
                schema.clone(),
                object.required && needed,
            )
        });
        let fields: Vec<Field> = fields.collect();
        if fields.is_empty() {
            self.notes.change(
                &parameter.at,
                "the object's members travel as `key[member]`",
            );
            return vec![object];
        }
        fields
    }
}
