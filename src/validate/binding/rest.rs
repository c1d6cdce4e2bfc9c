//! The REST binding: its route, its status and its bodies.

use std::collections::BTreeMap;

use indexmap::IndexMap;

use super::path::{self, Template};
use super::{Shape, wire};
use crate::diagnostic::{Code, Location, quote};
use crate::load::Node;
use crate::model::{Effect, Encoding, Method, Rest, Timing};
use crate::validate::names::made_of;
use crate::validate::read::{Keys, every};
use crate::validate::record_schema::keys;
use crate::validate::records::Context;
use crate::validate::report::{Report, listed};

pub(super) fn read(node: &Node, shape: &Shape, cx: &mut Context) -> Option<Rest> {
    let (keys, method, path) = match node.text() {
        Some(text) => {
            let (method, path) = short_form(text, &node.at, cx.report)?;
            (Keys::none(node), Some(method), Some(path))
        }
        None => {
            let keys = cx
                .report
                .keys(node, "a REST binding", keys!(Rest, "omit"))?;
            keys.optional("omit", Some)?;
            let method = keys.need("method", "GET", cx.report);
            let method = method.and_then(|node| cx.report.word(node, Method::WORDS));
            let path = keys.need("path", "/jars", cx.report);
            let path = path.and_then(|node| cx.report.text(node));
            (keys, method, path)
        }
    };
    let template = path.and_then(|text| path::read(text, keys.at("path"), cx.author, cx.report));
    if let Some(method) = method {
        check_method(method, keys.at("method"), shape, cx.report);
    }
    if let Some((
        method,
        Template {
            text, outline, at, ..
        },
    )) = method.zip(template.as_ref())
    {
        cx.catalog
            .claim_route((method, text), outline, at, cx.report);
    }
    let status = status(&keys, shape, cx.report);
    let encoding = keys.or("encoding", Encoding::Json, |node| {
        cx.report.word(node, Encoding::WORDS)
    });
    let content_type = keys.or("contentType", None, |node| {
        content_type(node, encoding, cx.report)
    });
    let response_headers = keys.or("responseHeaders", IndexMap::new(), |node| {
        response_headers(node, shape, cx)
    });
    let stated = wire::Stated::read(&keys, shape, cx.report);
    let (method, template, encoding, stated) = (method?, template?, encoding?, stated?);
    Some(Rest {
        fields: stated.resolve((method, &template, encoding), shape, cx)?,
        body: stated.body.map(|(name, _)| name.to_owned()),
        method,
        path: template.text.to_owned(),
        status: status?,
        encoding,
        content_type: content_type?,
        response_headers: response_headers?,
    })
}

fn short_form<'a>(text: &'a str, at: &Location, report: &mut Report) -> Option<(Method, &'a str)> {
    let Some((word, path)) = text.trim().split_once(char::is_whitespace) else {
        let message = format!("{} is not a method and a path", quote(text));
        return report.refuse(
            Code::InvalidValue,
            at,
            message,
            "write both, as in `GET /jars`",
        );
    };
    let method = Method::WORDS.iter().find(|(name, _)| *name == word);
    method
        .map(|(_, method)| (*method, path.trim_start()))
        .or_else(|| {
            let names = Method::WORDS.iter().map(|(name, _)| *name);
            let choices = format!("write {}", listed(names.clone(), "or"));
            let help = report.suggest(word, names, &choices);
            let message = format!("{} is not a method", quote(word));
            report.refuse(Code::UnknownValue, at, message, help)
        })
}

/// Whether a successful answer has a body.
fn answers(shape: &Shape) -> bool {
    matches!(shape.output, Some(Some(_))) || shape.stated.task == Some(Timing::Durable)
}

fn check_method(method: Method, at: &Location, shape: &Shape, report: &mut Report) {
    let safe = matches!(method, Method::Get | Method::Head);
    if safe && shape.stated.effect == Some(Effect::Mutation) {
        let message = format!("{} contradicts `effect: mutation`", method.word());
        let help = "browsers and proxies repeat it unasked: use POST, PUT, PATCH or DELETE";
        let found = report.add(Code::Contradiction, at, message, help);
        found.also(&shape.stated.node.nearest("/effect").at, "because of this");
    } else if method == Method::Head && answers(shape) {
        let message = "an answer to HEAD has no body to carry an output or a task";
        report.add(
            Code::InvalidBinding,
            at,
            message,
            "use GET, or remove `outputSchema`",
        );
    }
}

fn status(keys: &Keys, shape: &Shape, report: &mut Report) -> Option<u16> {
    let default = match shape.stated.task {
        Some(Timing::Durable) => 202,
        _ if answers(shape) => 200,
        _ => 204,
    };
    keys.or("status", default, |node| {
        let status = report.whole(node, 200..=299)?;
        if matches!(status, 204 | 205) && answers(shape) {
            let message = format!("a {status} has no body to carry an output or a task");
            let help = "remove `status`, or remove `outputSchema`";
            return report.refuse(Code::InvalidBinding, &node.at, message, help);
        }
        Some(status)
    })
}

/// The media type, unless it is plain JSON.
fn content_type(
    node: &Node,
    encoding: Option<Encoding>,
    report: &mut Report,
) -> Option<Option<String>> {
    let mut text = report.text(node)?.to_ascii_lowercase();
    if matches!(text.as_str(), "merge-patch" | "json-patch") {
        text = format!("application/{text}+json");
    }
    let variant = text
        .strip_prefix("application/")
        .and_then(|rest| rest.strip_suffix("+json"));
    let (message, help) = if encoding.is_some_and(|it| !it.is_json()) {
        (
            "a form has its own media type".to_owned(),
            "remove `contentType` or `encoding`",
        )
    } else if text == "application/json" {
        return Some(None);
    } else if variant.is_some_and(|variant| made_of(variant, "._+-")) {
        return Some(Some(text));
    } else {
        let help = "write `application/…+json`; for a form, write `encoding: form`";
        (format!("{} is not a variant of JSON", quote(&text)), help)
    };
    report.refuse(Code::InvalidBinding, &node.at, message, help)
}

fn response_headers(
    node: &Node,
    shape: &Shape,
    cx: &mut Context,
) -> Option<IndexMap<String, String>> {
    let entries = cx.report.map(node)?;
    if shape.stated.task == Some(Timing::Durable) && !entries.is_empty() {
        let message = "a durable call answers with a task, so it has no output to put in headers";
        let help = "remove `responseHeaders`";
        return cx
            .report
            .refuse(Code::InvalidBinding, &node.at, message, help);
    }
    let mut taken = BTreeMap::new();
    every(entries.iter().map(|entry| {
        let field = shape.output_field(&entry.key, &entry.at, cx);
        let (header, at) = (cx.report.string(&entry.value)?, &entry.value.at);
        cx.report
            .header(&header, at, &["idempotent-replayed", "receipt-id"])?;
        if let Some(first) = taken.insert(header.to_ascii_lowercase(), at) {
            let message = format!("two fields are sent as the header {}", quote(&header));
            let found = cx
                .report
                .add(Code::InvalidBinding, at, message, "rename one");
            found.also(first, "first used here");
        }
        field.map(|_| (entry.key.to_string(), header))
    }))
}
