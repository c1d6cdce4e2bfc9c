//! Restores an operation that opgen wrote: its schemas from OpenAPI, the rest from `x-opgen`.

use std::collections::HashMap;

use heck::ToKebabCase;
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::operation::{RESPELT, status};
use super::request::{Field, Request};
use super::{Reader, Route, parameters, response, security};
use crate::import::Notes;
use crate::import::draft::{AT, Members, Record, SCHEMA_KEYS, takes_key};
use crate::import::part::Part;
use crate::import::schema::Schemas;
use crate::model::media::JSON;
use crate::model::reserved::OPENAPI_KEY;
use crate::model::schema::{list, properties, required};
use crate::model::{Cli, Place, Rest, Schema, template};

/// The whole REST binding, where `x-opgen` holds one.
pub fn binding(operation: &Part) -> Option<Rest> {
    let stated = &operation.value[OPENAPI_KEY];
    let rest = serde_json::from_value(stated["bindings"]["rest"].clone()).ok();
    rest.filter(|_| stated["inputSchema"].is_object())
}

pub fn errors<'a>(
    stated: &Part<'a>,
    schemas: &mut Schemas<'a>,
    notes: &mut Notes,
) -> IndexMap<String, Value> {
    let errors = stated.members().map(|(name, error)| {
        let mut definition = error.value.clone();
        if let Some(data) = definition.get_mut("dataSchema") {
            *data = schemas.read(&error.get("dataSchema"), notes);
        }
        (name.to_owned(), definition)
    });
    errors.collect()
}

impl<'a> Reader<'a, '_> {
    /// An operation that has no route, whose whole descriptor is under `x-opgen`.
    pub(super) fn job(&mut self, id: &str, stated: &Part<'a>) -> Record {
        let mut record = Record::new(id, &stated.at);
        record.set("id", id);
        for key in ["formerly", "title", "description"] {
            record.set_some(key, stated.value.get(key).cloned());
        }
        record.decide(false, stated.value);
        record.keep(stated.value, false, &["id"]);
        for key in SCHEMA_KEYS.into_iter().filter(|key| stated.has(key)) {
            record.set(key, self.schemas.read(&stated.get(key), self.notes));
        }
        record
    }

    pub(super) fn restore(
        &mut self,
        route: &Route<'a>,
        rest: Rest,
        record: &mut Record,
    ) -> Result<(), String> {
        let operation = &route.operation;
        let extension = operation.get(OPENAPI_KEY);
        let stated = extension.value;
        record.set("id", operation.value["operationId"].clone());
        for (key, from) in [
            ("title", "summary"),
            ("description", "description"),
            ("deprecated", "deprecated"),
        ] {
            record.set_some(key, operation.value.get(from).cloned());
        }
        record.decide(false, stated);
        let tool = stated["bindings"]["mcp"].get("tool");
        let later = [&RESPELT[..], &["errors", "examples"]].concat();
        record.keep(stated, tool.is_some(), &later);

        let frame = self.schemas.read(&extension.get("inputSchema"), self.notes);
        let request = self.restored_request(route, &rest, stated, &frame)?;
        record.set_some("inputSchema", input(frame, &request));
        let output = match stated["task"] == "durable" || !rest.responses.is_empty() {
            true => Some(extension.get("outputSchema")),
            false => response::successes(route)?
                .first()
                .map(|(_, it)| it.get("content").get(JSON).get("schema")),
        };
        record.set_some(
            "outputSchema",
            output
                .filter(|it| !it.value.is_null())
                .map(|part| self.schemas.read(&part, self.notes)),
        );
        for key in ["errors", "examples"] {
            record.set_some(key, stated.get(key).cloned());
        }

        let mut more = status(
            Some(rest.status).filter(|_| rest.responses.is_empty()),
            record,
        );
        more.extend(
            rest.auth
                .iter()
                .map(|it| ("auth".to_owned(), security::written(it))),
        );
        more.extend(
            security::upstream(&stated["bindings"]["rest"]["upstream"])
                .map(|it| ("upstream".to_owned(), it)),
        );
        let as_they_are = [
            "server",
            "rawBody",
            "responseHeaders",
            "responseFields",
            "responses",
        ];
        let last = as_they_are
            .into_iter()
            .filter_map(|key| Some((key.to_owned(), stated["bindings"]["rest"].get(key)?.clone())));
        let mut bindings = stated["bindings"].clone();
        bindings["rest"] = request.binding(more, last.collect());
        if let Some(tool) = tool {
            bindings["mcp"] = tool.clone();
        }
        if let Ok(cli) = serde_json::from_value(stated["bindings"]["cli"].clone()) {
            bindings["cli"] = command(cli);
        }
        record.set("bindings", bindings);
        Ok(())
    }

    /// The fields that the document has, under the names and in the order that `rest` gives them.
    fn restored_request(
        &mut self,
        route: &Route<'a>,
        rest: &Rest,
        stated: &Value,
        frame: &Schema,
    ) -> Result<Request, String> {
        let mut request = Request::new(rest.method, rest.path.clone());
        request.encoding = rest.encoding;
        request.content_type.clone_from(&rest.content_type.0);
        request.whole_body = rest.body.is_some();
        if rest.takes_files() {
            let fields = properties(frame).filter_map(|(name, schema)| {
                Some(Field {
                    name: name.clone(),
                    wire: rest.fields.get(name)?.clone(),
                    schema: schema.clone(),
                    required: required(frame).any(|it| it == name),
                })
            });
            request.fields = fields.collect();
            return Ok(request);
        }
        // Operations that share a path share the first one's names for its parameters.
        let in_path: HashMap<_, _> = template::written(route.path)
            .zip(template::written(&rest.path))
            .collect();
        for ((place, key), parameter) in parameters::declared(route)? {
            let is_key = place == "header" && key == "idempotency-key";
            if is_key && takes_key(stated) {
                continue;
            }
            let name = parameter.text("name").unwrap_or_default();
            let (place, name) = match (place.as_str(), in_path.get(name.as_str())) {
                ("path", Some(own)) => (Place::Path, own.trim_end_matches('+')),
                ("query", _) => (Place::Query, name.as_str()),
                ("header", _) => (Place::Header, name.as_str()),
                ("cookie", _) => (Place::Cookie, name.as_str()),
                _ => return Err(format!("`{OPENAPI_KEY}` does not fit its parameters")),
            };
            let schema = self
                .schemas
                .read(&parameters::holder(&parameter).get("schema"), self.notes);
            let needed = parameter.flag("required") == Some(true);
            request.fields.push(Field::new(place, name, schema, needed));
        }
        if let Some((body, all)) = self.request_media(route, rest.method)? {
            let schema = self.schemas.read(&all[0].schema(), self.notes);
            match rest.body.as_ref().and_then(|field| rest.fields.get(field)) {
                Some(wire) => {
                    let needed = body.flag("required") == Some(true);
                    request
                        .fields
                        .push(Field::new(Place::Body, &wire.name, schema, needed));
                }
                None => request
                    .fields
                    .extend(properties(&schema).map(|(name, member)| {
                        let needed = required(&schema).any(|other| other == name);
                        Field::new(Place::Body, name, member.clone(), needed)
                    })),
            }
        }
        for field in &mut request.fields {
            let mut known = rest.fields.iter();
            let same = known
                .find(|(_, wire)| (wire.place, &wire.name) == (field.wire.place, &field.wire.name));
            if let Some((name, wire)) = same {
                (field.name, field.wire) = (name.clone(), wire.clone());
            }
        }
        let order = |field: &Field| rest.fields.get_index_of(&field.name).unwrap_or(usize::MAX);
        request.fields.sort_by_key(order);
        Ok(request)
    }
}

/// Puts the fields into an input's other keywords, whose order stays as it is.
fn input(frame: Schema, request: &Request) -> Option<Schema> {
    let needed = request.fields.iter().filter(|field| field.required);
    let mut needed: Vec<&str> = needed.map(|field| field.name.as_str()).collect();
    let listed = list(&frame, "required");
    needed.sort_by_key(|name| listed.iter().position(|n| n == name).unwrap_or(usize::MAX));
    let mut input: Members = frame.as_object().cloned()?;
    let at = input.shift_remove(AT);
    match needed.is_empty() {
        true => input.shift_remove("required"),
        false => input.insert("required".to_owned(), needed.into()),
    };
    let fields = request
        .fields
        .iter()
        .map(|f| (f.name.clone(), f.schema.clone()));
    input.insert("properties".to_owned(), fields.collect());
    if input
        .iter()
        .next_back()
        .is_some_and(|(key, v)| key == "additionalProperties" && v == false)
    {
        input.shift_remove("additionalProperties");
        if request.fields.is_empty() && input.keys().eq(["type", "properties"]) {
            return None;
        }
    }
    input.extend(at.map(|at| (AT.to_owned(), at)));
    Some(input.into())
}

/// A command without the flags that it has anyway, in the short form where that can say it.
fn command(mut cli: Cli) -> Value {
    cli.flags
        .retain(|field, flag| *flag != field.to_kebab_case());
    if cli.flags.is_empty()
        && !cli
            .positional
            .iter()
            .any(|f| f.contains(char::is_whitespace))
    {
        let arguments = cli.positional.iter().map(|field| format!(" <{field}>"));
        return (cli.path.join(" ") + &arguments.collect::<String>()).into();
    }
    json!(cli)
}
