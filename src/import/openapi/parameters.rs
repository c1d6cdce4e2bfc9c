//! An operation's parameters, as fields.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::body::RELATING;
use super::request::{Field, Request};
use super::{Reader, Route, examples};
use crate::diagnostic::quote;
use crate::emit::json::stated;
use crate::import::draft::AT;
use crate::import::part::Part;
use crate::import::schema::{View, constraints};
use crate::model::reserved::FRAMING_HEADERS;
use crate::model::resolve::conjuncts;
use crate::model::schema::{properties, required, target, type_names};
use crate::model::{Auth, Kinds, Place, Schema, Spelling, media};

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

pub type Declared<'a> = IndexMap<(String, String), Part<'a>>;

/// The parameters of the path and of the operation, by place and name. The operation's win.
pub fn declared<'a>(route: &Route<'a>) -> Result<Declared<'a>, String> {
    let mut all = IndexMap::new();
    for holder in route.items.iter().rev().chain([&route.operation]) {
        let list = holder.get("parameters").follow()?;
        if list.is_stated() && !list.value.is_array() {
            return Err("its `parameters` are not a list".to_owned());
        }
        for parameter in list.items().filter(|it| !it.has(super::swagger::IN_BODY)) {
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
        (auth, keyed): (&Auth, bool),
        request: &mut Request,
    ) -> Result<(), String> {
        let mut declared = declared(route)?;
        self.path(route, &mut declared, request);
        for ((place, key), parameter) in declared {
            let name = parameter.text("name").unwrap_or_default();
            let mut own = auth
                .schemes()
                .filter_map(Auth::header)
                .chain(["authorization"])
                .chain(FRAMING_HEADERS);
            let why = match place.as_str() {
                "header" if keyed && key == "idempotency-key" => continue,
                "header" if own.any(|it| it.eq_ignore_ascii_case(&key)) => {
                    "the client sets this header itself"
                }
                "query" if auth.takes_query(&key) => "it is a credential of `auth`",
                "cookie" if auth.takes_cookie(&key) => "it is a credential of `auth`",
                "header" | "cookie" => {
                    let place = if place == "header" {
                        Place::Header
                    } else {
                        Place::Cookie
                    };
                    let mut field = self.field(place, &name, &parameter);
                    // Spring describes the objects that it makes of this header.
                    if place == Place::Header && key == "accept" && self.is_nested(&field.schema) {
                        let text = stated(
                            json!({"type": "string", "description": parameter.text("description")}),
                        );
                        field = Field::new(place, &name, text, field.required);
                        self.notes.change(
                            &parameter.get("schema").at,
                            "the header `Accept` is a string",
                        );
                    }
                    request.fields.push(field);
                    continue;
                }
                "query" | "querystring"
                    if place == "query" || parameter.get("content").has(media::FORM) =>
                {
                    let field = self.field(Place::Query, &name, &parameter);
                    request.fields.extend(self.spread(field));
                    continue;
                }
                "path" => "the path has no place for it",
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

    pub(super) fn field(&mut self, place: Place, name: &str, parameter: &Part<'a>) -> Field {
        let schema = self.parameter_schema(parameter, View::Input);
        let mut field = Field::new(
            place,
            name,
            schema,
            parameter.flag("required") == Some(true),
        );
        match is_json(parameter) {
            true => field.wire.style = Some(Spelling::Json),
            false => self.spell(&mut field, parameter),
        }
        field
    }

    /// Also that of a response's header.
    pub(super) fn parameter_schema(&mut self, parameter: &Part<'a>, view: View) -> Schema {
        parameter.leave_rest(&READ, self.notes);
        let holder = holder(parameter);
        let mut schema = self.schemas.read(&holder.get("schema"), self.notes);
        self.schemas.view(&mut schema, view, self.notes);
        if !holder.has("schema") {
            self.notes.change(
                &parameter.at,
                "the parameter has no schema, so it is a string",
            );
            schema = json!({"type": "string", AT: parameter.at});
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

    pub(super) fn is(&self, schema: &Schema, json_type: &str) -> bool {
        let parts = conjuncts(schema, &self.schemas.types.definitions).into_iter();
        parts.flat_map(type_names).any(|name| name == json_type)
    }

    /// The members that an exploded object names are keys of the query themselves, and so fields.
    fn spread(&mut self, mut object: Field) -> Vec<Field> {
        if object.wire.style != Some(Spelling::Plain)
            || !object.wire.explode
            || self.kinds(&object.schema) != Kinds::OBJECT
        {
            return vec![object];
        }
        let types = &mut self.schemas.types;
        let parts = conjuncts(&object.schema, &types.definitions);
        let members: IndexMap<_, _> = parts.iter().flat_map(|part| properties(part)).collect();
        if members.is_empty()
            || parts
                .iter()
                .any(|part| constraints(part).any(|it| RELATING.contains(&it)))
        {
            return vec![object];
        }
        types
            .copied
            .extend(target(&object.schema).map(str::to_owned));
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
        let mut fields: Vec<Field> = fields.collect();
        let others = parts
            .iter()
            .find_map(|it| it.get("additionalProperties"))
            .filter(|it| **it != false)
            .cloned();
        fields
            .iter_mut()
            .for_each(|field| self.spell(field, &Part::root(&Value::Null)));
        if let Some(others) = others {
            (object.schema, object.required) = (
                json!({"type": "object", "additionalProperties": others}),
                false,
            );
            fields.push(object);
        }
        fields
    }
}
