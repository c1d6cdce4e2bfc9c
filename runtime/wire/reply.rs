//! From an output to a response, and back.

use std::borrow::Cow;

use http::header::{LOCATION, SET_COOKIE};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Map, Value};

use super::carry::header_fault;
use super::slot::Slot;
use super::text::{self, Style};
use super::{headers, literal};
use crate::contract::{Contract, Descriptor, Kinds, Outlet, Payload, Response, Rest, media};

const COOKIE_ATTRIBUTES: &str = "Path=/; HttpOnly; Secure; SameSite=Lax";

pub(crate) struct Reply<'a> {
    pub response: &'a Response,
    pub headers: HeaderMap,
    /// What is to be written as the response's `encoding` says.
    pub body: Option<Cow<'a, Value>>,
}

/// For a binding that has `responses`. The error says why no response can carry the output.
pub(crate) fn reply<'a>(rest: &'a Rest, output: &'a Value) -> Result<Reply<'a>, String> {
    let status = rest
        .status_field()
        .and_then(|field| output.get(field)?.as_u64());
    let candidates = || {
        rest.responses
            .iter()
            .filter(|it| status.is_none_or(|status| status == u64::from(it.status)))
    };
    let is_filled = |it: &&Response| {
        it.body
            .as_ref()
            .is_some_and(|field| output.get(field).is_some())
    };
    let response = candidates()
        .find(is_filled)
        .or_else(|| candidates().find(|it| it.body.is_none()))
        .or_else(|| candidates().next());
    let response = response.ok_or("its status is none of the binding's `responses`")?;
    let mut bodies = rest.responses.iter().filter(is_filled);
    if let Some(lost) = bodies
        .find(|it| it.body != response.body)
        .and_then(|it| it.body.as_ref())
    {
        return Err(format!(
            "the response {} has no room for `{lost}`",
            response.status
        ));
    }
    let body = match (response.encoding, &response.body, output) {
        (Payload::None, ..) => None,
        (_, Some(field), _) => output.get(field).map(Cow::Borrowed),
        (Payload::Json, None, Value::Object(members)) if !rest.response_fields.is_empty() => {
            let inside = members
                .iter()
                .filter(|(name, _)| !rest.response_fields.contains_key(*name));
            Some(Cow::Owned(
                inside.map(|(name, it)| (name, it.clone())).collect(),
            ))
        }
        (_, None, _) => Some(Cow::Borrowed(output)),
    };
    let body = body.filter(|it| !it.is_null() || response.encoding == Payload::Json);
    let mut headers = repeated_headers(rest, output);
    for (field, outlet) in &rest.response_fields {
        let Some(value) = output.get(field).filter(|it| !it.is_null()) else {
            continue;
        };
        let (name, lines) = match (outlet.place, value.as_array()) {
            (Outlet::Status, _) => continue,
            (Outlet::Cookie, _) => {
                let text = headers::cookie_value(&text::plain(value).replace('%', "%25"));
                let attributes = outlet.attributes.as_deref().unwrap_or(COOKIE_ATTRIBUTES);
                let ending = if text.is_empty() { "; Max-Age=0" } else { "" };
                (
                    SET_COOKIE.as_str(),
                    vec![format!("{}={text}; {attributes}{ending}", outlet.name)],
                )
            }
            (Outlet::Header, Some(items)) if is_set_cookie(&outlet.name) => (
                &*outlet.name,
                items.iter().map(|it| text::plain(it).into()).collect(),
            ),
            (Outlet::Header, _) => match header_fault(value) {
                Some(fault) => return Err(format!("`{field}` {fault}")),
                None => (&*outlet.name, vec![text::joined(value).into()]),
            },
        };
        for line in lines {
            let header = HeaderName::try_from(name)
                .ok()
                .zip(HeaderValue::from_bytes(line.as_bytes()).ok());
            let (name, value) = header.ok_or_else(|| format!("no header can hold `{field}`"))?;
            headers.append(name, value);
        }
    }
    if response.status > 300 && response.status != 304 && !headers.contains_key(LOCATION) {
        return Err("it redirects, and has no `Location`".to_owned());
    }
    Ok(Reply {
        response,
        headers,
        body,
    })
}

fn is_set_cookie(name: &str) -> bool {
    name.eq_ignore_ascii_case(SET_COOKIE.as_str())
}

/// The output's fields that are sent as headers too. One that no header can hold is left out.
pub(crate) fn repeated_headers(rest: &Rest, output: &Value) -> HeaderMap {
    let headers = rest.response_headers.iter().filter_map(|(field, name)| {
        let value = output.get(field).filter(|value| !value.is_null())?;
        let value = HeaderValue::from_bytes(text::joined(value).as_bytes()).ok()?;
        Some((HeaderName::try_from(name).ok()?, value))
    });
    headers.collect()
}

/// Whether a status is that of a success. A foreign server may give a 2xx that no record lists.
pub(crate) fn is_success(rest: &Rest, status: u16) -> bool {
    (200..300).contains(&status) || rest.responses.iter().any(|it| it.status == status)
}

/// Which of the binding's `responses` a success is.
pub(crate) fn response_of<'a>(
    rest: &'a Rest,
    status: u16,
    media_type: &str,
) -> Option<&'a Response> {
    let distance = |it: &&Response| {
        let types = it.media_types();
        let ranges = types
            .iter()
            .filter(|range| media::covers(range, media_type));
        let vagueness = ranges.map(|range| range.matches('*').count()).min();
        (
            it.status != status,
            it.status >= 300,
            vagueness.unwrap_or(usize::MAX),
        )
    };
    rest.responses.iter().min_by_key(distance)
}

/// What a text that is a whole body stands for.
pub(crate) fn read_text(
    contract: &Contract,
    op: &Descriptor,
    response: &Response,
    text: &str,
) -> Value {
    let root = Slot::new(
        contract,
        op.output_schema.as_ref().unwrap_or(&Value::Bool(true)),
    );
    let slot = response
        .body
        .iter()
        .fold(root, |slot, field| slot.member(field));
    let mut value = text::read_body(&slot, text);
    literal::settle_value(&mut value);
    value
}

/// The output of a success: its body, with the fields that came beside it.
pub(crate) fn output(
    contract: &Contract,
    (op, rest): (&Descriptor, &Rest),
    response: Option<&Response>,
    (status, sent): (u16, &HeaderMap),
    body: Option<Value>,
) -> Value {
    let mut output = match (response.and_then(|it| it.body.as_ref()), body) {
        (Some(field), Some(body)) => Map::from_iter([(field.clone(), body)]).into(),
        (None, Some(body)) if rest.response_fields.is_empty() || body.is_object() => body,
        (_, body) if rest.fields_apart().next().is_none() => body.unwrap_or_default(),
        (None, Some(body)) if response.is_some_and(|it| it.encoding != Payload::None) => body,
        _ => Map::new().into(),
    };
    let Some(schema) = &op.output_schema else {
        return output;
    };
    let repeated = rest
        .response_headers
        .iter()
        .map(|(field, name)| (field, Outlet::Header, name));
    let apart = rest
        .response_fields
        .iter()
        .map(|(field, it)| (field, it.place, &it.name));
    for (field, place, name) in repeated.chain(apart) {
        let slot = Slot::new(contract, schema).member(field);
        let lines = Vec::from_iter(headers::lines(sent, name));
        let value = match place {
            Outlet::Status => Some(status.into()),
            Outlet::Cookie => headers::set_cookie(sent, name)
                .and_then(|raw| text::read(&slot, Style::Member, &[raw.replace('+', "%2B")])),
            Outlet::Header if lines.is_empty() => None,
            Outlet::Header if !slot.kinds().has(Kinds::ARRAY) => {
                text::read(&slot, Style::Header, &[lines.join(", ")])
            }
            Outlet::Header if is_set_cookie(name) => Some(lines.into()),
            Outlet::Header => text::read(&slot, Style::Header, &lines),
        };
        let Some(mut value) = value else { continue };
        literal::settle_value(&mut value);
        if output.is_null() {
            output = Map::new().into();
        }
        if let Value::Object(members) = &mut output {
            members.entry(field).or_insert(value);
        }
    }
    output
}
