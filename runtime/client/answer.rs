//! What a response means.

use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};
use http::header::LOCATION;
use reqwest::Url;
use serde_json::{Value, json};

use super::receive::Received;
use crate::contract::problem::Kind;
use crate::contract::{
    Contract, Covers, DeclaredError, Descriptor, Effect, Payload, Response, Rest, media,
};
use crate::types::local::Content;
use crate::wire::{headers, names, reply};
use crate::{Artifact, Problem};

pub(crate) struct Answer {
    pub result: Result<Value, Problem>,
    pub receipt: Option<Receipt>,
    /// The body, if it is a file that the output refers to.
    pub file: Option<Artifact>,
    /// The body's bytes, if it is a text that the output holds.
    pub text: Option<Artifact>,
    /// Where the `Link` header says that the next page is.
    pub next: Option<Result<Url, Problem>>,
    pub has_links: bool,
}

/// The line that the CLI prints about a receipt.
#[derive(serde::Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Receipt {
    pub receipt_id: String,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub replayed: bool,
}

impl From<Result<Value, Problem>> for Answer {
    fn from(result: Result<Value, Problem>) -> Self {
        Self {
            result,
            receipt: None,
            file: None,
            text: None,
            next: None,
            has_links: false,
        }
    }
}

impl Answer {
    /// For a request that is no operation's.
    pub async fn plain(mut received: Received, effect: Effect) -> Self {
        let body = received
            .whole()
            .await
            .map(|bytes| value(&received, &bytes).flatten());
        Self::from(body.and_then(|body| match received.status.is_success() {
            true => Ok(body.unwrap_or_default()),
            false => Err(problem(&received, body, effect)),
        }))
    }

    /// Any 2xx is success, and its body is not validated.
    pub async fn read(
        contract: &Contract,
        (op, rest): (&Descriptor, &Rest),
        mut received: Received,
    ) -> Self {
        let sent = &received.headers;
        let receipt = sent.contains_key("receipt-id").then(|| Receipt {
            receipt_id: headers::text(sent, "receipt-id").to_owned(),
            replayed: headers::text(sent, "idempotent-replayed") == "true",
        });
        let next = headers::next_link(sent).map(|link| next_page(received.url(), link));
        let mut answer = Self {
            receipt,
            next,
            has_links: sent.contains_key("link"),
            ..Ok(Value::Null).into()
        };
        answer.result = match reply::is_success(rest, received.status.as_u16()) {
            true => answer.success(contract, (op, rest), &mut received).await,
            false => Err(failure(contract, op, &mut received).await),
        };
        answer
    }

    async fn success(
        &mut self,
        contract: &Contract,
        (op, rest): (&Descriptor, &Rest),
        received: &mut Received,
    ) -> Result<Value, Problem> {
        let status = received.status.as_u16();
        let form = reply::response_of(rest, status, received.media_type());
        let encoding = form.map_or(Payload::Json, |it| it.encoding);
        let body = if received.is_file(form) {
            Some(json!(self.file.insert(received.file().await?)))
        } else {
            let bytes = received.whole().await?;
            let body = success_body(contract, op, form, received, &bytes);
            let as_file =
                || received.reference(bytes.len() as u64, Content::Bytes(Arc::new(bytes)));
            match body {
                // What is no text never goes through a string.
                None => Some(json!(self.file.insert(as_file()))),
                Some(body) => {
                    let is_text = encoding == Payload::Text
                        || !media::is_json(received.media_type())
                            && body.as_ref().is_some_and(Value::is_string);
                    self.text = is_text.then(as_file);
                    body
                }
            }
        };
        let mut output = reply::output(
            contract,
            (op, rest),
            form,
            (status, &received.headers),
            body,
        );
        crate::json::normalise_foreign(&mut output);
        Ok(output)
    }
}

/// Nothing for an empty body. `None` if the bytes are no text.
pub(crate) fn success_body(
    contract: &Contract,
    op: &Descriptor,
    form: Option<&Response>,
    received: &Received,
    bytes: &[u8],
) -> Option<Option<Value>> {
    match form.filter(|it| it.encoding == Payload::Text) {
        Some(form) => {
            text(received, bytes).map(|it| Some(reply::read_text(contract, op, form, &it)))
        }
        None => value(received, bytes),
    }
}

/// By the charset that the response states. `None` if the bytes are no text in it.
fn text(received: &Received, bytes: &[u8]) -> Option<String> {
    let stated = media::parameter(received.media_type(), "charset");
    let charset = stated
        .and_then(|it| Encoding::for_label(it.as_bytes()))
        .unwrap_or(UTF_8);
    let (text, _, is_damaged) = charset.decode(bytes);
    (!is_damaged).then(|| text.into_owned())
}

/// JSON, or else text; nothing for an empty body. `None` if it is neither.
fn value(received: &Received, bytes: &[u8]) -> Option<Option<Value>> {
    let (text, media_type) = (text(received, bytes)?, received.media_type());
    match serde_json::from_str(&text) {
        Ok(value) => Some(Some(value)),
        Err(_) if text.trim().is_empty() => Some(None),
        Err(_) => (media_type.is_empty() || media::is_text(media_type)).then(|| Some(text.into())),
    }
}

/// The credentials go along, so it stays on the server that was asked. That may know itself by
/// another name, as behind a proxy.
fn next_page(asked: &Url, link: &str) -> Result<Url, Problem> {
    let next = asked
        .join(link)
        .ok()
        .filter(|it| it.origin() == asked.origin() || it.path() == asked.path());
    let next = next.ok_or_else(|| {
        Problem::internal("The next page is on another server, and is not fetched")
    })?;
    let mut here = asked.clone();
    here.set_path(next.path());
    here.set_query(next.query());
    Ok(here)
}

/// The body of an error, and which of the operation's errors it is.
pub(crate) struct ErrorBody<'a> {
    pub body: Option<Value>,
    /// The one that a server of opgen's names in a header.
    pub named: Option<(&'a String, &'a DeclaredError)>,
    /// The one that another API means by its status.
    pub by_status: Option<(&'a String, &'a DeclaredError)>,
}

impl<'a> ErrorBody<'a> {
    pub fn read(
        contract: &'a Contract,
        op: &Descriptor,
        received: &Received,
        bytes: &[u8],
    ) -> Self {
        let (status, header) = (
            received.status.as_u16(),
            headers::text(&received.headers, names::ERROR),
        );
        let listed = || {
            op.errors
                .iter()
                .filter_map(|name| contract.errors.get_key_value(name))
        };
        let vagueness = |it: &DeclaredError| it.covers.map(|covers| covers == Covers::Rest);
        let by_status = listed()
            .filter(|(_, it)| it.is_foreign() && it.may_have(status))
            .min_by_key(|(_, it)| vagueness(it));
        let named = listed().find(|(name, _)| *name == header);
        let is_text = named
            .or(by_status)
            .and_then(|(_, it)| it.content_type.0.first())
            .is_some_and(|it| !media::is_json(it));
        let body = match is_text && !media::is_json(received.media_type()) {
            true => text(received, bytes).map(Value::from),
            false => value(received, bytes).flatten(),
        };
        Self {
            body,
            named,
            by_status,
        }
    }
}

pub(super) async fn failure(
    contract: &Contract,
    op: &Descriptor,
    received: &mut Received,
) -> Problem {
    let ErrorBody {
        body,
        named,
        by_status,
    } = match received.whole().await {
        Ok(bytes) => ErrorBody::read(contract, op, received, &bytes),
        Err(lost) => return lost,
    };
    if let Some((name, declared)) = named {
        let mut problem = Problem::new(name, received.status.as_u16(), &declared.title);
        problem.0.data = body.filter(|_| declared.data_schema.is_some());
        return problem;
    }
    let is_own = body.as_ref().and_then(Problem::own).is_some();
    let mut problem = problem(received, body, op.policy.effect);
    if !is_own {
        problem.0.declared = by_status.map(|(name, _)| name.clone());
    }
    problem
}

/// The server's own problem, or one by the status of a foreign error, with its body in `data`.
fn problem(received: &Received, body: Option<Value>, effect: Effect) -> Problem {
    if let Some(own) = body.as_ref().and_then(Problem::own) {
        return own;
    }
    let status = received.status;
    let mut problem = Problem::from(Kind::of_status(status.as_u16(), effect));
    // A redirect may repeat the query, and a credential in it.
    let to = headers::text(&received.headers, LOCATION).split('?').next();
    let detail = match to.filter(|it| status.is_redirection() && !it.is_empty()) {
        Some(to) => format!("The server answered {status}; the redirect to {to} is not followed"),
        None => format!("The server answered {status}"),
    };
    problem.0.status = status.as_u16();
    problem.0.detail = Some(detail);
    problem.0.data = body;
    problem
}
