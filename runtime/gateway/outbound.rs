//! The request that goes upstream. It is made of the input alone, and never of the caller's request.

use http::{HeaderName, HeaderValue};
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::Value;

use super::twins;
use super::upstream::Upstream;
use crate::contract::problem::fault;
use crate::contract::{Descriptor, Place, Rest, Spelling};
use crate::{Caller, Context, Fault, Problem, wire};

const NOT_IN_NAMES: &AsciiSet = &CONTROLS.add(b' ').add(b'%').add(b',');

/// It has no effect, so what it refuses has used no key and no approval.
pub(super) fn request(
    upstream: &Upstream,
    position: usize,
    input: &Value,
) -> Result<wire::Request, Problem> {
    let contract = upstream.client.contract();
    let op = &contract.operations[position];
    upstream.require_host(op)?;
    let rest = wire::route_of(op)?;
    let request = upstream
        .client
        .encode(op, input.as_object().cloned().unwrap_or_default())?;
    let mut faults = upstream
        .paths
        .faults((position, rest), input, &request.target);
    faults.extend(divided_items(rest, input));
    faults.extend(posing_as_credential(upstream, op, &request.target));
    if !op.policy.rules.is_empty() {
        faults.extend(twins::in_values(
            &op.input_schema,
            input,
            &contract.definitions,
        ));
        faults.extend(twins::on_the_wire(rest, &request));
    }
    match faults.is_empty() {
        true => Ok(request),
        false => Err(Problem::faults(faults)),
    }
}

/// A server that undoes escapes before it splits a list would find more items than were judged.
fn divided_items<'a>(rest: &'a Rest, input: &'a Value) -> impl Iterator<Item = Fault> + 'a {
    rest.fields.iter().filter_map(|(field, wire)| {
        let is_joined = matches!(wire.place, Place::Path | Place::Cookie)
            || (!wire.explode && !rest.is_in_json(wire.place));
        let divider = match wire.style {
            Some(Spelling::Json | Spelling::DeepObject) => return None,
            Some(spelling @ (Spelling::Spaces | Spelling::Pipes | Spelling::Tabs)) => {
                spelling.divider()
            }
            Some(Spelling::Plain) | None => is_joined.then_some(Spelling::Plain.divider())?,
        };
        let mut items = crate::json::parts(&input[field]).filter_map(|(_, it)| it.as_str());
        items.any(|it| it.contains(divider)).then(|| {
            fault(
                field,
                format!("is joined by {divider:?}, so no item of it can hold that"),
            )
        })
    })
}

/// An open object in the query can have any key.
fn posing_as_credential(upstream: &Upstream, op: &Descriptor, target: &str) -> Option<Fault> {
    let auth = upstream.client.contract().auth_of(op);
    let mut pairs = form_urlencoded::parse(target.split_once('?')?.1.as_bytes());
    let is_credential = |key: &str| {
        auth.schemes()
            .any(|it| it.header().is_none() && it.name().eq_ignore_ascii_case(key))
    };
    let (key, _) =
        pairs.find(|(key, _)| is_credential(key.split('[').next().unwrap_or_default()))?;
    Some(fault(&key, "is where the upstream takes a credential"))
}

/// Adds the headers that only the gateway may set: who calls, and the key. No record binds a field to one.
pub(super) fn sign(upstream: &Upstream, context: &Context, request: &mut wire::Request) {
    let (stated, caller) = (
        upstream.client.contract().service.upstream.as_ref(),
        context.caller(),
    );
    let is_named = caller.credential_id() != Caller::anonymous().credential_id();
    let key_header = context.endpoint().duties.upstream_key.as_ref();
    let key = key_header.map(|_| {
        context
            .stable_key()
            .map_or_else(|| uuid::Uuid::new_v4().to_string(), str::to_owned)
    });
    let headers = [
        (
            stated.and_then(|it| it.caller_header.as_ref()),
            is_named.then(|| caller.name()),
        ),
        (
            stated.and_then(|it| it.tenant_header.as_ref()),
            caller.tenant(),
        ),
        (key_header, key.as_deref()),
    ];
    request
        .headers
        .extend(headers.into_iter().filter_map(|(name, text)| {
            let value = HeaderValue::try_from(utf8_percent_encode(text?, NOT_IN_NAMES).to_string());
            HeaderName::try_from(name?).ok().zip(value.ok())
        }));
}
