//! One operation, as a record.

use serde_json::{Value, json};

use super::request::Request;
use super::{Reader, Route, own, response};
use crate::diagnostic::quote;
use crate::import::draft::{Members, Record, takes_key};
use crate::import::schema::View;
use crate::model::reserved::OPENAPI_KEY;
use crate::model::{Method, Place};

const READ: [&str; 9] = [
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
        let operation = &route.operation;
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
        let success = response::success(route)?;
        let body = self.request_media(route, method)?;
        let mut request = Request::new(method, String::new());
        let keyed = takes_key(stated);
        self.parameters(route, keyed, &mut request)?;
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
        let text = |key| operation.text(key).or_else(|| route.item.text(key));
        record.set("id", named.id);
        record.set_some("title", text("summary"));
        // A model chooses a tool by its description.
        record.set_some("description", text("description").or(text("summary")));
        record.set_some(
            "deprecated",
            (operation.flag("deprecated") == Some(true)).then_some(true),
        );
        record.decide(matches!(method, Method::Get | Method::Head), stated);
        if !extension.has("scopes") && !extension.has("anonymous") {
            self.access(operation, record);
        }
        record.set_some("inputSchema", request.input(&operation.at));
        let output = success.media.as_ref().map(|media| media.part.get("schema"));
        let restated = Some(extension.get("outputSchema")).filter(|s| !s.value.is_null());
        if let Some(part) = restated.or(output) {
            let mut output = self.schemas.read(&part, self.notes);
            self.schemas.view(&mut output, View::Output, self.notes);
            record.set("outputSchema", output);
        }
        let errors = self.errors(route, &success);
        record.set_some("errors", (!errors.is_empty()).then_some(errors));
        let sent = body.as_ref().map(|(_, media)| media);
        let examples = self.examples(&request, sent, success.media.as_ref());
        record.set_some("examples", (!examples.is_empty()).then_some(examples));

        let mut bindings = Members::new();
        bindings.insert(
            "rest".into(),
            request.binding(status(success.status, record)),
        );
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
