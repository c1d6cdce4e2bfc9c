//! The REST binding: its route and its request.

use super::path::{self, Template};
use super::{Shape, response, wire};
use crate::diagnostic::{Code, Location, quote};
use crate::load::Node;
use crate::model::resolve::has_file_at;
use crate::model::{Auth, Effect, Encoding, MediaTypes, Method, Rest};
use crate::validate::read::Keys;
use crate::validate::record_schema::keys;
use crate::validate::records::{Author, Context};
use crate::validate::report::{Report, listed};
use crate::validate::{auth, upstream};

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
    let encoding = keys.or("encoding", Encoding::Json, |node| {
        cx.report.word(node, Encoding::WORDS)
    });
    let content_type = keys.or("contentType", MediaTypes::default(), |node| {
        content_type(node, encoding?, cx.report)
    });
    let server = keys.optional("server", |node| auth::base_url(node, cx.report));
    let auth = keys.optional("auth", |node| own_auth(node, cx));
    let upstream = keys.or("upstream", Default::default(), |node| {
        upstream::of_route(node, cx.report)
    });
    let raw_body = keys.or("rawBody", false, |node| cx.report.boolean(node));
    let answers = response::read(&keys, method, shape, cx);
    let stated = wire::Stated::read(&keys, shape, cx.report);
    let (method, template, encoding, stated, auth) =
        (method?, template?, encoding?, stated?, auth?);
    let fields = stated.resolve((method, &template, encoding), auth.as_ref(), shape, cx)?;
    let answers = answers?;
    let rest = Rest {
        fields,
        body: stated.body.map(|(name, _)| name.to_owned()),
        method,
        path: template.text.to_owned(),
        server: server?,
        upstream: upstream?,
        auth,
        status: answers.status,
        encoding,
        content_type: content_type?,
        raw_body: raw_body?,
        response_headers: answers.headers,
        response_fields: answers.fields,
        responses: answers.responses,
    };
    check_body(&rest, &keys, shape, cx).map(|()| rest)
}

/// What an encoding needs of the input.
fn check_body(rest: &Rest, keys: &Keys, shape: &Shape, cx: &mut Context) -> Option<()> {
    let whole = rest.body.as_deref().and_then(|field| shape.field(field));
    let (key, message, help) = match (rest.encoding, whole) {
        _ if rest.raw_body && rest.takes_files() => (
            "rawBody",
            "a body that holds a file is never in memory whole",
            "remove `rawBody`, or check the file's `sha256`",
        ),
        (Encoding::Text | Encoding::Raw, None) => (
            "encoding",
            "this encoding needs one field that is the whole body",
            "name it under `body`",
        ),
        (Encoding::Raw, Some(schema))
            if !has_file_at(schema, &[], &cx.types.definitions)
                && cx.types.parts(schema).is_some() =>
        {
            (
                "body",
                "a raw body is a file, and this field is none",
                "give it the type `ops.Artifact`, or write `encoding: text`",
            )
        }
        (Encoding::Text, Some(schema)) if !response::may_be_text(schema, cx) => (
            "body",
            "a text body is a string, a number or a boolean, and this field is none",
            "give it the type `string`, or write `encoding: raw` for a file",
        ),
        _ => return Some(()),
    };
    cx.report
        .refuse(Code::InvalidBinding, keys.at(key), message, help)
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

fn check_method(method: Method, at: &Location, shape: &Shape, report: &mut Report) {
    let safe = matches!(method, Method::Get | Method::Head);
    if safe && shape.stated.effect == Some(Effect::Mutation) {
        let message = format!("{} contradicts `effect: mutation`", method.word());
        let help = "browsers and proxies repeat it unasked: use POST, PUT, PATCH or DELETE";
        let found = report.add(Code::Contradiction, at, message, help);
        found.also(&shape.stated.node.nearest("/effect").at, "because of this");
    } else if method == Method::Head
        && response::has_answer(shape)
        && shape
            .stated
            .node
            .pointed("/bindings/rest/responseFields")
            .is_none()
    {
        let message = "an answer to HEAD has no body to carry an output or a task";
        report.add(
            Code::InvalidBinding,
            at,
            message,
            "use GET, or remove `outputSchema`",
        );
    }
}

/// Empty if it is just the encoding's own.
fn content_type(node: &Node, encoding: Encoding, report: &mut Report) -> Option<MediaTypes> {
    let types = report.media_types(node)?;
    let Some(first) = types.0.first() else {
        return Some(types);
    };
    if encoding != Encoding::Raw && !crate::model::media::is_utf8(first) {
        let help = "remove the charset, or take a file with `encoding: raw`";
        return report.refuse(
            Code::InvalidBinding,
            &node.at,
            "a value travels in UTF-8".to_owned(),
            help,
        );
    }
    let is_own = match encoding {
        Encoding::Raw => true,
        Encoding::Text => !first.contains('*'),
        Encoding::Json | Encoding::Form | Encoding::Multipart => {
            Encoding::of_values(first) == Some(encoding) && !first.contains('*')
        }
    };
    let (message, help) = match encoding {
        _ if is_own && encoding != Encoding::Raw && types.0 == [encoding.usual_type()] => {
            return Some(MediaTypes::default());
        }
        _ if is_own => return Some(types),
        Encoding::Json => (
            format!("{} is not a variant of JSON", quote(first)),
            "write `application/…+json` first, or set `encoding`",
        ),
        Encoding::Text | Encoding::Raw => (
            format!(
                "clients send the first media type, and {} is a range",
                quote(first)
            ),
            "put `text/plain` before it",
        ),
        Encoding::Form | Encoding::Multipart => (
            "a form has its own media type".to_owned(),
            "put that first, or remove `contentType` or `encoding`",
        ),
    };
    report.refuse(Code::InvalidBinding, &node.at, message, help)
}

fn own_auth(node: &Node, cx: &mut Context) -> Option<Auth> {
    match (auth::read(node, cx.report)?, cx.author) {
        (Auth::None, _) => cx.report.refuse(
            Code::InvalidValue,
            &node.at,
            "`none` is no credential",
            "write `anonymous: true` in the record",
        ),
        (_, Author::User(Auth::None)) => {
            let help = "set `auth` in `opgen.yaml`, and mark each open operation `anonymous`";
            cx.report.refuse(
                Code::Contradiction,
                &node.at,
                "a route's `auth` contradicts `auth: none`",
                help,
            )
        }
        (auth, _) => Some(auth),
    }
}
