//! What a REST binding says of a success: its statuses and bodies, and the fields that travel beside them.

use std::collections::{BTreeMap, BTreeSet};

use indexmap::IndexMap;

use super::Shape;
use crate::diagnostic::{Code, Location, quote};
use crate::load::Node;
use crate::model::resolve::has_file_at;
use crate::model::schema::{list, properties, required};
use crate::model::{
    MediaTypes, Method, Outlet, Payload, Response, ResponseField, Schema, Timing, media,
};
use crate::validate::read::{Keys, every};
use crate::validate::record_schema::keys;
use crate::validate::records::Context;
use crate::validate::report::Report;
use crate::validate::schema::may_be;

const OWN_HEADERS: [&str; 2] = ["idempotent-replayed", "receipt-id"];
const STREAM_TYPES: [&str; 3] = [media::EVENTS, "application/jsonl", "application/x-ndjson"];

pub(super) struct Answers {
    pub status: u16,
    pub headers: IndexMap<String, String>,
    pub fields: IndexMap<String, ResponseField>,
    pub responses: Vec<Response>,
}

/// Whether a successful call has anything to tell.
pub(super) fn has_answer(shape: &Shape) -> bool {
    matches!(shape.output, Some(Some(_))) || shape.stated.task == Some(Timing::Durable)
}

pub(super) fn may_be_text(schema: &Schema, cx: &Context) -> bool {
    let is_scalar = |parts: Vec<_>| {
        ["string", "integer", "boolean"]
            .iter()
            .any(|kind| may_be(&parts, kind))
    };
    cx.types.parts(schema).is_none_or(is_scalar)
}

fn refuse<T>(
    at: &Location,
    message: impl Into<String>,
    help: &str,
    report: &mut Report,
) -> Option<T> {
    report.refuse(Code::InvalidBinding, at, message.into(), help)
}

fn status(node: &Node, report: &mut Report) -> Option<u16> {
    report.whole(node, 200..=399)
}

fn is_bodiless(status: u16) -> bool {
    matches!(status, 204 | 205 | 304)
}

pub(super) fn read(
    keys: &Keys,
    method: Option<Method>,
    shape: &Shape,
    cx: &mut Context,
) -> Option<Answers> {
    let (is_durable, is_stream) = (
        shape.stated.task == Some(Timing::Durable),
        shape.stated.stream == Some(true),
    );
    let is_stated = |key: &&str| {
        keys.get(key)
            .is_some_and(|it| !it.entries().is_empty() || !it.items().is_empty())
    };
    if let Some(key) = ["responseHeaders", "responseFields", "responses"]
        .into_iter()
        .find(is_stated)
    {
        let message = match key {
            _ if is_durable => Some(
                "a durable call answers with a task, so it has no output to put in headers or bodies",
            ),
            "responseHeaders" | "responseFields" if is_stream => {
                Some("a stream's headers are sent before its items")
            }
            _ => None,
        };
        if let Some(message) = message {
            return refuse(keys.at(key), message, &format!("remove `{key}`"), cx.report);
        }
    }
    if is_stream && shape.output == Some(None) {
        let at = &shape.stated.node.nearest("/stream").at;
        return refuse(
            at,
            "a stream needs the schema of its items",
            "add `outputSchema`",
            cx.report,
        );
    }
    let usual = if is_durable {
        202
    } else if has_answer(shape) {
        200
    } else {
        204
    };
    let status = keys.or("status", usual, |node| status(node, cx.report));
    let mut taken = BTreeMap::new();
    let headers = keys.or("responseHeaders", IndexMap::new(), |node| {
        every(cx.report.map(node)?.iter().map(|entry| {
            let field = shape.output_field(&entry.key, &entry.at, cx);
            let header = cx.report.string(&entry.value)?;
            claim(
                (Outlet::Header, &header),
                &entry.value.at,
                &mut taken,
                cx.report,
            )?;
            field.map(|_| (entry.key.to_string(), header))
        }))
    });
    let fields = keys.or("responseFields", IndexMap::new(), |node| {
        every(cx.report.map(node)?.iter().map(|entry| {
            let known = shape.output_field(&entry.key, &entry.at, cx);
            let field = field(&entry.key, &entry.value, cx.report)?;
            claim(
                (field.place, &field.name),
                &entry.value.nearest("/name").at,
                &mut taken,
                cx.report,
            )?;
            known.map(|_| (entry.key.to_string(), field))
        }))
    });
    let mut answers = Answers {
        status: status?,
        headers: headers?,
        fields: fields?,
        responses: Vec::new(),
    };
    let stated = keys.or("responses", &[][..], |node| cx.report.list(node))?;
    if is_durable && answers.status >= 300 {
        return refuse(
            keys.at("status"),
            "a durable call answers with a task, and can't redirect",
            "remove `status`",
            cx.report,
        );
    }
    if stated.is_empty() && answers.fields.is_empty() && answers.status < 300 && !is_stream {
        if is_bodiless(answers.status) && has_answer(shape) {
            let message = format!(
                "a {} has no body to carry an output or a task",
                answers.status
            );
            return refuse(
                keys.at("status"),
                message,
                "remove `status`, or remove `outputSchema`",
                cx.report,
            );
        }
        return Some(answers);
    }
    let parts = match shape.output? {
        Some(output) => cx.types.parts(output)?,
        None => Vec::new(),
    };
    let bodies = stated.iter().filter_map(|it| it.get("body")?.text());
    let apart: BTreeSet<&str> = answers
        .fields
        .keys()
        .map(String::as_str)
        .chain(bodies)
        .collect();
    let inside = parts
        .iter()
        .flat_map(|part| properties(part))
        .map(|(name, _)| name.as_str());
    let inside: BTreeSet<&str> = inside.filter(|name| !apart.contains(name)).collect();
    let is_open = parts.iter().any(|it| {
        it.get("additionalProperties").is_some_and(|it| it != false)
            || it.get("oneOf").or(it.get("anyOf")).is_some()
    });
    let reader = Reader {
        shape,
        usual: answers.status,
        is_stream,
        is_head: method == Some(Method::Head),
        has_rest: !parts.is_empty() && (apart.is_empty() || !inside.is_empty() || is_open),
    };
    let responses = match stated {
        [] => vec![reader.response(
            &Keys::none(&Node {
                at: keys.at("status").clone(),
                data: crate::load::Data::Null,
            }),
            cx,
        )?],
        _ => every(stated.iter().map(|node| {
            reader.response(&cx.report.keys(node, "a response", keys!(Response))?, cx)
        }))?,
    };
    let at = keys
        .get("responses")
        .or(keys.get("responseFields"))
        .map_or(keys.at("status"), |it| &it.at);
    (answers.status, answers.responses) = (responses[0].status, responses);
    if is_stream && answers.responses.len() > 1 {
        return refuse(
            at,
            "a stream has one response",
            "list its media types under that one's `contentType`",
            cx.report,
        );
    }
    check_statuses(&answers, shape, at, cx)?;
    let needed: BTreeSet<&str> = parts.iter().flat_map(|part| required(part)).collect();
    check_nothing_lost(&answers, &inside, &needed, at, cx.report).map(|()| answers)
}

fn claim<'n>(
    (place, name): (Outlet, &str),
    at: &'n Location,
    taken: &mut BTreeMap<(Outlet, String), &'n Location>,
    report: &mut Report,
) -> Option<()> {
    let key = match place {
        Outlet::Header => report
            .header(name, at, &OWN_HEADERS)
            .map(|()| name.to_ascii_lowercase())?,
        Outlet::Cookie => report.cookie(name, at).map(|()| name.to_owned())?,
        Outlet::Status => String::new(),
    };
    if let Some(first) = taken.insert((place, key), at) {
        let name = if place == Outlet::Status {
            String::new()
        } else {
            format!(" {}", quote(name))
        };
        let message = format!("two fields are sent as the {}{name}", place.word());
        report
            .add(Code::InvalidBinding, at, message, "rename one")
            .also(first, "first used here");
    }
    Some(())
}

fn field(name: &str, node: &Node, report: &mut Report) -> Option<ResponseField> {
    let keys = report.keys(node, "an output field's binding", keys!(ResponseField))?;
    let place = keys
        .need("in", "header", report)
        .and_then(|node| report.word(node, Outlet::WORDS));
    let name = keys.or("name", name.to_owned(), |node| report.string(node));
    let attributes = keys.optional("attributes", |node| {
        let text = report.string(node)?;
        if place? == Outlet::Cookie && text.bytes().all(|it| matches!(it, b' '..=b'~')) {
            return Some(text);
        }
        refuse(
            &node.at,
            "only a cookie has `attributes`, in printable ASCII",
            "write as in `Path=/; Max-Age=3600`",
            report,
        )
    });
    Some(ResponseField {
        place: place?,
        name: name?,
        attributes: attributes?,
    })
}

struct Reader<'a> {
    shape: &'a Shape<'a>,
    usual: u16,
    is_stream: bool,
    is_head: bool,
    /// Whether anything of the output is left for a body that names no field.
    has_rest: bool,
}

impl<'a> Reader<'a> {
    fn response<'c: 'a>(&self, keys: &Keys, cx: &mut Context<'c>) -> Option<Response> {
        let status = keys.or("status", self.usual, |node| status(node, cx.report))?;
        let body = keys.optional("body", |node| {
            let name = cx.report.string(node)?;
            Some((self.shape.output_field(&name, &node.at, cx)?, name))
        });
        let (schema, body) = body?.unzip();
        let is_empty = is_bodiless(status) || self.is_head;
        let usual = if body.is_some() || (self.has_rest && !is_empty) {
            Payload::Json
        } else {
            Payload::None
        };
        let encoding = keys.or("encoding", usual, |node| {
            cx.report.word(node, Payload::WORDS)
        })?;
        let mut content_type = keys.or("contentType", MediaTypes::default(), |node| {
            cx.report.media_types(node)
        })?;
        if self.is_stream && content_type.is_empty() && encoding == Payload::Json {
            content_type.0 = STREAM_TYPES.map(str::to_owned).into();
        }
        let response = Response {
            status,
            encoding,
            content_type,
            body,
        };
        let schema = schema.or(self.shape.output.flatten());
        let is_file = schema.is_some_and(|it| has_file_at(it, &[], &cx.types.definitions));
        let speaks_first =
            response.spoken(self.is_stream).first() == response.media_types().first();
        let (key, message, help) = match encoding {
            Payload::None if response.body.is_some() || self.is_stream => (
                "encoding",
                "this response has no body to carry its output",
                "remove `encoding`",
            ),
            Payload::None => return Some(response),
            _ if is_empty => (
                "status",
                "this response can't have a body",
                "remove its `body` and its `encoding`",
            ),
            _ if schema.is_none() => (
                "encoding",
                "the operation has no output for this body",
                "add `outputSchema`",
            ),
            Payload::Json | Payload::Event
                if self.is_stream && (response.body.is_some() || status >= 300) =>
            {
                (
                    "body",
                    "a stream sends whole items, with a status below 300",
                    "remove `body` or `status`",
                )
            }
            Payload::Text | Payload::Raw if self.is_stream => (
                "encoding",
                "a stream's items are JSON values or events",
                "write `json` or `event`",
            ),
            Payload::Event if !self.is_stream => (
                "encoding",
                "only a stream has events",
                "add `stream: true` to the record",
            ),
            Payload::Raw if !is_file => (
                "encoding",
                "a raw body is a file, and this output is none",
                "name a field of the type `ops.Artifact` under `body`",
            ),
            Payload::Text if schema.is_some_and(|it| !may_be_text(it, cx)) => (
                "encoding",
                "a text body is a string, a number or a boolean, and this output is none",
                "name such a field under `body`",
            ),
            _ if !speaks_first && self.is_stream => (
                "contentType",
                "the first media type is none of a stream",
                "put `text/event-stream` or `application/jsonl` first",
            ),
            _ if !speaks_first => (
                "contentType",
                "the first media type is not one that this encoding writes",
                "put `application/json` or `text/plain` first, or set `encoding`",
            ),
            Payload::Json | Payload::Text | Payload::Raw | Payload::Event => return Some(response),
        };
        refuse(keys.at(key), message, help, cx.report)
    }
}

fn check_statuses(answers: &Answers, shape: &Shape, at: &Location, cx: &mut Context) -> Option<()> {
    let statuses: BTreeSet<u16> = answers.responses.iter().map(|it| it.status).collect();
    let apart = answers
        .fields
        .values()
        .filter(|it| it.place == Outlet::Header)
        .map(|it| &it.name);
    let has_location = apart
        .chain(answers.headers.values())
        .any(|it| it.eq_ignore_ascii_case("location"));
    if !has_location && statuses.iter().any(|it| *it > 300 && *it != 304) {
        let help =
            "send an output field there: `responseFields: {url: {in: header, name: Location}}`";
        return refuse(
            at,
            "a redirect needs the header `Location`",
            help,
            cx.report,
        );
    }
    let Some((field, _)) = answers
        .fields
        .iter()
        .find(|(_, it)| it.place == Outlet::Status)
    else {
        let help = "add an output field for it: `responseFields: {status: {in: status}}`";
        return (statuses.len() == 1).then_some(()).or_else(|| {
            refuse(
                at,
                "nothing says which of these statuses an output has",
                help,
                cx.report,
            )
        });
    };
    let parts = cx.types.parts(shape.output_field(field, at, cx)?)?;
    let mut listed = parts.iter().flat_map(|part| list(part, "enum"));
    let stray = listed.find(|it| !statuses.iter().any(|status| *it == status));
    let message = match stray {
        _ if !may_be(&parts, "integer") => {
            format!("{} is the status, and is no integer", quote(field))
        }
        Some(stray) => format!(
            "{} may be {stray}, which no response has as its status",
            quote(field)
        ),
        None => return Some(()),
    };
    refuse(
        at,
        message,
        "give it `type: integer`, and the statuses of `responses` as its `enum`",
        cx.report,
    )
}

/// Every field must have a way to a REST caller, and a required one in every response.
fn check_nothing_lost(
    answers: &Answers,
    inside: &BTreeSet<&str>,
    needed: &BTreeSet<&str>,
    at: &Location,
    report: &mut Report,
) -> Option<()> {
    let has_bodies = answers.responses.iter().any(|it| it.body.is_some());
    let carries = |response: &Response, field: &str| match &response.body {
        _ if answers.headers.contains_key(field) => true,
        Some(body) => body == field,
        None => {
            inside.contains(field)
                && (response.encoding == Payload::Json
                    || (response.encoding != Payload::None && !has_bodies))
        }
    };
    let bodies = answers.responses.iter().filter_map(|it| it.body.as_deref());
    for field in inside.iter().copied().chain(bodies) {
        let lacking = answers.responses.iter().find(|it| !carries(it, field));
        let (message, help) = match lacking {
            _ if answers.fields.contains_key(field) => (
                format!("{} is both a body and beside it", quote(field)),
                "remove it from `responseFields`",
            ),
            _ if !answers.responses.iter().any(|it| carries(it, field)) => (
                format!("no response carries the output field {}", quote(field)),
                "give it a place under `responseFields`, or remove it",
            ),
            Some(response) if needed.contains(field) => (
                format!(
                    "{} is required, and a {} response lacks it",
                    quote(field),
                    response.status
                ),
                "take it out of the output's `required`",
            ),
            _ => continue,
        };
        return refuse(at, message, help, report);
    }
    Some(())
}
