//! One operation, as a record.

use serde_json::{Value, json};

use super::output::Output;
use super::parameters::declared;
use super::request::{Field, Request};
use super::{Reader, Route, own, security, servers};
use crate::diagnostic::quote;
use crate::import::draft::{Members, Record, takes_key};
use crate::model::reserved::OPENAPI_KEY;
use crate::model::resolve::conjuncts;
use crate::model::schema::properties;
use crate::model::{Kinds, Method, Payload, Place};

const READ: [&str; 10] = [
    "servers",
    "operationId",
    "tags",
    "summary",
    "description",
    "deprecated",
    "security",
    "parameters",
    "requestBody",
    "responses",
];
/// What `x-opgen` holds in another form than a record does.
pub const RESPELT: [&str; 3] = ["inputSchema", "outputSchema", "bindings"];

impl<'a> Reader<'a, '_> {
    /// The error is the reason to skip it.
    pub(super) fn operation(&mut self, route: &Route<'a>, label: &str) -> Result<Record, String> {
        let operation = &route.operation.follow()?;
        let method = Method::WORDS.iter().find(|(word, _)| *word == route.method);
        let (_, method) = method.ok_or(format!("no record has the method {}", route.method))?;
        if !operation.value.is_object() {
            return Err("it is not a mapping".to_owned());
        }
        let mut record = Record::new(label, &operation.at);
        match own::binding(operation) {
            Some(rest) => self.restore(route, rest, &mut record)?,
            None => self.interpret(route, *method, &mut record)?,
        }
        let mut read = READ.to_vec();
        for (key, extension) in operation.members().filter(|(key, _)| key.starts_with("x-")) {
            read.push(key);
            record.set_some(key, (key != OPENAPI_KEY).then(|| extension.value.clone()));
        }
        operation.leave_rest(&read, self.notes);
        Ok(record)
    }

    fn interpret(
        &mut self,
        route: &Route<'a>,
        method: Method,
        record: &mut Record,
    ) -> Result<(), String> {
        let operation = &route.operation;
        let extension = operation.get(OPENAPI_KEY);
        let stated = extension.value;
        let answers = self.output(route)?;
        let (auth, errors) = (self.auth_of(operation), self.errors(route)?);
        let body = self.request_media(route, method)?;
        let mut request = Request::new(method, String::new());
        let reads = matches!(method, Method::Get | Method::Head);
        let keyed = takes_key(stated) || (self.guard && !reads);
        self.parameters(route, (&auth, keyed), &mut request)?;
        let has_accept = request
            .fields
            .iter()
            .any(|it| it.wire.place == Place::Header && it.name.eq_ignore_ascii_case("accept"));
        if let Some(types) = answers.choices().filter(|_| !has_accept) {
            request.fields.push(Field::new(Place::Header, "Accept", json!({"type": "string", "examples": types, "description": "The media type to answer in."}), false));
        }
        if let Some((body, media)) = &body {
            self.body(body, media, &mut request);
        }
        request.name_fields(keyed);

        let named = self.names.claim(route);
        let written = operation.text("operationId");
        if written.is_some_and(|id| !named.id.ends_with(&id)) && !extension.has("id") {
            let what = format!(
                "the id is invalid or repeated, so it is {}",
                quote(&named.id)
            );
            self.notes.change(&operation.get("operationId").at, what);
        }
        let text = |key| {
            operation
                .text(key)
                .or_else(|| route.items.iter().find_map(|it| it.text(key)))
        };
        record.set("id", named.id);
        record.set_some("title", text("summary"));
        // A model chooses a tool by its description.
        record.set_some("description", text("description").or(text("summary")));
        record.set_some(
            "deprecated",
            (operation.flag("deprecated") == Some(true)).then_some(true),
        );
        record.decide(reads, stated);
        if self.guard
            && !reads
            && declared(route)?.contains_key(&("header".to_owned(), "idempotency-key".to_owned()))
        {
            record.honours_key();
            self.notes.change(&operation.at, "it takes `Idempotency-Key`, so the gateway may send it again; remove `upstreamKey` if the API does not honour that");
        }
        record.set_some("stream", answers.is_stream.then_some(true));
        if !extension.has("scopes") && !extension.has("anyScopes") && !extension.has("anonymous") {
            self.access(operation, record);
        }
        record.set_some("inputSchema", request.input(&operation.at));
        let restated = Some(extension.get("outputSchema")).filter(|s| !s.value.is_null());
        record.set_some(
            "outputSchema",
            restated
                .map(|it| self.schemas.read(&it, self.notes))
                .or(answers.schema.clone()),
        );
        record.set_some("pagination", self.pagination(&request, &answers));
        record.set_some("errors", (!errors.is_empty()).then_some(errors));
        let sent = body.as_ref().and_then(|(_, all)| all.first());
        let examples = self.examples(&request, sent, &answers);
        record.set_some("examples", (!examples.is_empty()).then_some(examples));

        let mut bindings = Members::new();
        let mut more = status(answers.status(), record);
        more.extend(
            servers::of_operation(&self.root, route, self.notes)
                .map(|it| ("server".to_owned(), it.into())),
        );
        more.extend((auth != self.auth).then(|| ("auth".to_owned(), security::written(&auth))));
        bindings.insert("rest".into(), request.binding(more, answers.binding()));
        if stated["approval"] != "human_only" {
            bindings.insert("mcp".into(), named.tool.into());
        }
        let arguments = request
            .fields
            .iter()
            .filter(|field| field.wire.place == Place::Path && self.is_scalar(&field.schema));
        let arguments: String = arguments
            .map(|field| format!(" <{}>", field.name))
            .collect();
        bindings.insert("cli".into(), (named.command + &arguments).into());
        bindings.extend(stated["bindings"].as_object().cloned().unwrap_or_default());
        record.keep(stated, bindings.contains_key("mcp"), &RESPELT);
        if extension.has("inputSchema") {
            record.set(
                "inputSchema",
                self.schemas.read(&extension.get("inputSchema"), self.notes),
            );
        }
        record.set("bindings", bindings);
        Ok(())
    }

    /// Many documents leave `Link` out, so a list that is asked for by its page is taken to have it.
    fn pagination(&self, request: &Request, answers: &Output) -> Option<Value> {
        let has_link = answers
            .apart
            .keys()
            .any(|it| it.eq_ignore_ascii_case("link"));
        let has_page = request
            .fields
            .iter()
            .any(|it| it.wire.place == Place::Query && it.wire.name.eq_ignore_ascii_case("page"));
        let form = answers
            .forms
            .first()
            .filter(|it| it.encoding == Payload::Json && !answers.is_stream);
        let form = form.filter(|_| request.method == Method::Get && (has_link || has_page))?;
        let body = form.schema.as_ref()?;
        if self.kinds(body) == Kinds::ARRAY {
            return Some(crate::emit::json::stated(
                json!({"link": true, "items": form.field}),
            ));
        }
        let members = conjuncts(body, &self.schemas.types.definitions)
            .into_iter()
            .flat_map(properties);
        match Vec::from_iter(members.filter(|(_, it)| self.kinds(it) == Kinds::ARRAY)).as_slice() {
            [(name, _)] if form.field.is_none() => Some(json!({"link": true, "items": name})),
            _ => None,
        }
    }

    fn is_scalar(&self, schema: &Value) -> bool {
        !self.is(schema, "array") && !self.is(schema, "object")
    }
}

/// The binding's `status`, unless it is the one that this record has anyway.
pub fn status(status: Option<u16>, record: &Record) -> Members {
    let usual = match record.members.get("task") {
        Some(task) if task == "durable" => 202,
        _ if record.members.contains_key("outputSchema") => 200,
        _ => 204,
    };
    let unusual = status.filter(|status| *status != usual);
    unusual
        .map(|status| ("status".to_owned(), json!(status)))
        .into_iter()
        .collect()
}
