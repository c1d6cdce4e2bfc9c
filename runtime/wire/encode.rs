//! From an input to a request, and from response headers back to the output.
//!
//! Each value is spelt the plainest way that a server reads back unchanged, or not at all.

use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderName, HeaderValue};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::{Map, Value};

use super::carry::{place_of_extras, uncarried};
use super::keys::Keys;
use super::literal;
use super::routes::Routes;
use super::segment::canonical;
use super::slot::Slot;
use super::text::{self, Style};
use crate::contract::problem::fault;
use crate::contract::{Contract, Descriptor, Encoding, Kinds, Place, Rest, template};
use crate::json::child_pointer;
use crate::{Fault, Problem, json};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

const REQUIRED: &str = "is required";

pub(crate) struct Request {
    /// The path and the query.
    pub target: String,
    pub headers: HeaderMap,
    pub body: Option<String>,
}

/// The request for an input, which need not be valid: it fails only where no request says it.
pub(crate) fn encode(
    contract: &Contract,
    routes: &Routes,
    op: &Descriptor,
    mut input: Map<String, Value>,
) -> Result<Request, Problem> {
    let mut faults = uncarried(op, &mut input);
    let request = request(
        contract,
        routes,
        (op, super::carry::route_of(op)?),
        &input,
        &mut faults,
        None,
    );
    if faults.is_empty() {
        return Ok(request);
    }
    let required = op.input_schema["required"].as_array().into_iter().flatten();
    let missing = required
        .filter_map(Value::as_str)
        .filter(|field| !input.contains_key(*field));
    faults.extend(missing.map(|field| fault(field, REQUIRED)));
    faults.sort();
    faults.dedup();
    Err(Problem::faults(faults))
}

/// The request to show for an input that has `placeholder` in place of values of any type.
pub(crate) fn encode_shown(
    contract: &Contract,
    routes: &Routes,
    op: (&Descriptor, &Rest),
    input: Map<String, Value>,
    placeholder: &str,
) -> Request {
    request(
        contract,
        routes,
        op,
        &input,
        &mut Vec::new(),
        Some(placeholder),
    )
}

fn request(
    contract: &Contract,
    routes: &Routes,
    (op, rest): (&Descriptor, &Rest),
    input: &Map<String, Value>,
    faults: &mut Vec<Fault>,
    placeholder: Option<&str>,
) -> Request {
    let mut encoder = Encoder {
        rest,
        schema: Slot::new(contract, &op.input_schema),
        input,
        faults,
        placeholder,
    };
    let mut target = encoder.path(routes);
    let query = encoder.named(Place::Query);
    let query = encoder.pairs(Place::Query, &query);
    if !query.is_empty() {
        target = format!("{target}?{query}");
    }
    let mut headers = encoder.headers();
    let body = encoder.body();
    if body.is_some()
        && let Ok(media_type) = HeaderValue::from_str(encoder.rest.media_type())
    {
        headers.insert(CONTENT_TYPE, media_type);
    }
    Request {
        target,
        headers,
        body,
    }
}

/// Adds the output's fields that came only as headers, as from `HEAD` or a foreign server.
pub(crate) fn read_response_headers(
    contract: &Contract,
    op: &Descriptor,
    headers: &HeaderMap,
    output: &mut Value,
) {
    let Some(schema) = &op.output_schema else {
        return;
    };
    for (field, name) in op.rest().into_iter().flat_map(|it| &it.response_headers) {
        let lines = headers.get_all(name).iter();
        let raws: Vec<_> = lines.flat_map(|v| str::from_utf8(v.as_bytes())).collect();
        if raws.is_empty() {
            continue;
        }
        if output.is_null() {
            *output = Map::new().into();
        }
        let slot = Slot::new(contract, schema).member(field);
        if let Value::Object(members) = output
            && let Some(mut value) = text::read(&slot, Style::Header, &raws)
        {
            literal::settle_value(&mut value);
            members.entry(field).or_insert(value);
        }
    }
}

struct Encoder<'a> {
    rest: &'a Rest,
    schema: Slot<'a>,
    input: &'a Map<String, Value>,
    faults: &'a mut Vec<Fault>,
    placeholder: Option<&'a str>,
}

impl<'a> Encoder<'a> {
    fn path(&mut self, routes: &Routes) -> String {
        let rest = self.rest;
        let mut fields = Vec::new();
        let mut texts = Vec::new();
        for (name, spans) in template::parameters(&rest.path) {
            let field = rest.field_in_path(name).map_or(name, |it| it);
            let text = self.one_text(field, Style::Path).unwrap_or_default();
            if !self.input.contains_key(field) {
                self.faults.push(fault(field, REQUIRED));
            }
            fields.push(field);
            texts.push(if spans {
                text.replace("%2F", "/")
            } else {
                text
            });
        }
        let path = fill(&rest.path, &texts);
        let leads_here = |path: &str, texts: &[String]| {
            let reserved = |path: &str| path == "/mcp" || path.starts_with("/_ops/");
            reserved(path) == reserved(&rest.path)
                && routes.leads_to(rest.method.word(), path, &rest.path, texts)
        };
        if !self.faults.is_empty() || leads_here(&path, &texts) {
            return path;
        }
        let texts: Vec<String> = texts.iter().map(|text| escape_all(text)).collect();
        let path = fill(&rest.path, &texts);
        if !leads_here(&path, &texts) {
            let detail = "can't be told from the fixed parts of the URL's path";
            self.faults.extend(fields.iter().map(|f| fault(f, detail)));
        }
        path
    }

    fn headers(&mut self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        for (field, wire) in &self.rest.fields {
            if wire.place != Place::Header {
                continue;
            }
            let Some(text) = self.one_text(field, Style::Header) else {
                continue;
            };
            let name = HeaderName::try_from(&wire.name);
            match (name, HeaderValue::from_bytes(text.as_bytes())) {
                (Ok(name), Ok(value)) => drop(headers.insert(name, value)),
                _ => self.refuse(field, &self.schema.member(field), &text.into()),
            }
        }
        headers
    }

    fn one_text(&mut self, field: &str, style: Style) -> Option<String> {
        let slot = self.schema.member(field);
        let value = self.input.get(field)?;
        let texts = self.spell(&slot, style, value);
        if texts.is_none() {
            self.refuse(field, &slot, value);
        }
        Some(texts?.concat())
    }

    /// Reports a value that has no spelling, unless that is known already.
    fn refuse(&mut self, field: &str, slot: &Slot, value: &Value) {
        let unspelt = fault(
            field,
            "can't be written as text so that it is read back the same",
        );
        if self
            .faults
            .iter()
            .any(|known| known.pointer == unspelt.pointer)
        {
            return;
        }
        match mistyped(unspelt.pointer.clone(), slot, value) {
            faults if faults.is_empty() => self.faults.push(unspelt),
            faults => self.faults.extend(faults),
        }
    }

    fn body(&mut self) -> Option<String> {
        let rest = self.rest;
        if let Some(whole) = &rest.body {
            return match (rest.encoding, self.input.get(whole)?) {
                (Encoding::Json, value) => Some(value.to_string()),
                (Encoding::Form, Value::Object(members)) => Some(self.pairs(Place::Body, members)),
                (Encoding::Form, value)
                    if value
                        .as_str()
                        .is_some_and(|it| Some(it) == self.placeholder) =>
                {
                    Some(text::plain(value).into_owned())
                }
                (Encoding::Form, value) => {
                    self.refuse(whole, &self.schema.member(whole), value);
                    None
                }
            };
        }
        let members = self.named(Place::Body);
        if members.is_empty() && !rest.has_body() {
            return None;
        }
        Some(match rest.encoding {
            Encoding::Json => Value::Object(members).to_string(),
            Encoding::Form => self.pairs(Place::Body, &members),
        })
    }

    /// The values that go in the query or the body, by wire name.
    fn named(&mut self, place: Place) -> Map<String, Value> {
        let keys = Keys::new(&self.schema, self.rest, place);
        let mut named = Map::new();
        for (field, value) in self.input {
            let name = match self.rest.fields.get(field) {
                Some(wire) if wire.place == place => &wire.name,
                None if place_of_extras(self.rest) == place => {
                    if let Some(other) = keys.field(field) {
                        let detail = format!("is the name on the wire of the field `{other}`");
                        self.faults.push(fault(field, detail));
                    }
                    field
                }
                _ => continue,
            };
            named.insert(name.clone(), value.clone());
        }
        named
    }

    /// A query or a form.
    fn pairs(&mut self, place: Place, named: &Map<String, Value>) -> String {
        let keys = Keys::new(&self.schema, self.rest, place);
        let mut pairs = Vec::new();
        for (name, value) in named {
            let field = keys.field(name).unwrap_or(name);
            let slot = keys.object.member(field);
            let whole = || {
                let texts = self.spell(&slot, keys.style(name), value)?;
                let pairs = texts.iter().map(|text| pair(name, text));
                (keys.split(name) == (name, None)).then(|| pairs.collect())
            };
            match self.by_member(&keys, name, &slot, value).or_else(whole) {
                Some(spelt) => pairs.extend(spelt),
                None => self.refuse(field, &slot, value),
            }
        }
        pairs.join("&")
    }

    /// An object as `name[member]` pairs.
    fn by_member(
        &self,
        keys: &Keys,
        name: &str,
        slot: &Slot,
        value: &Value,
    ) -> Option<Vec<String>> {
        let pairs = value.as_object()?.iter().map(|(member, value)| {
            let key = format!("{name}[{member}]");
            let texts = self.spell(&slot.member(member), Style::Member, value)?;
            (keys.split(&key) == (name, Some(member))).then(|| pair(&key, &texts.concat()))
        });
        pairs.collect()
    }

    fn spell(&self, slot: &Slot, style: Style, value: &Value) -> Option<Vec<String>> {
        match (self.placeholder, spell(slot, style, value)) {
            (Some(_), None) => Some(vec![escape(style, &text::plain(value))]),
            (_, texts) => texts,
        }
    }
}

fn escape(style: Style, text: &str) -> String {
    match style {
        Style::Header => text.to_owned(),
        _ => utf8_percent_encode(text, RESERVED).to_string(),
    }
}

/// Whether what was read from a text is `value`, however its numbers are spelt.
fn is_same(mut read: Value, value: &Value) -> bool {
    let mut value = value.clone();
    literal::settle_value(&mut read);
    json::normalise(&mut read);
    json::normalise(&mut value);
    read == value
}

fn pair(key: &str, text: &str) -> String {
    format!("{}={text}", utf8_percent_encode(key, RESERVED))
}

/// The escaped texts that are read back as `value`: several only for a repeated key.
fn spell(slot: &Slot, style: Style, value: &Value) -> Option<Vec<String>> {
    let escape = |text: &str| escape(style, text);
    let plain = match text::plain_items(value).filter(|_| style != Style::Member) {
        None => vec![escape(&text::plain(value))],
        Some(items) => {
            let texts = items.iter().enumerate().map(|(index, item)| {
                let plain = text::plain(item);
                match is_same(slot.item(index).kinds().read(&plain), item) {
                    true => escape(&plain),
                    false => escape(&item.to_string()),
                }
            });
            let texts: Vec<String> = texts.collect();
            if style.joins() {
                vec![texts.join(",")]
            } else {
                texts
            }
        }
    };
    let faithful =
        |texts: &Vec<String>| text::read(slot, style, texts).is_some_and(|it| is_same(it, value));
    // Where no value is admitted, the server refuses whatever it reads.
    if faithful(&plain) || slot.kinds() == Kinds::NONE {
        return Some(plain);
    }
    Some(vec![escape(&value.to_string())]).filter(faithful)
}

/// Why a value has no spelling: a server would take the number 5 in a string's place for the
/// string. The words are the validator's, so that this is the problem that MCP gives.
fn mistyped(pointer: String, slot: &Slot, value: &Value) -> Vec<Fault> {
    let kinds = slot.kinds();
    match value {
        _ if !kinds.has(Kinds::of(value)) => {
            let detail = match kinds.names().as_slice() {
                [] => "is not allowed".to_owned(),
                [name] => format!("is not of type \"{name}\""),
                names => format!("is not of types \"{}\"", names.join("\", \"")),
            };
            vec![Fault { pointer, detail }]
        }
        Value::Array(items) => {
            let items = items.iter().enumerate();
            items
                .flat_map(|(at, item)| mistyped(format!("{pointer}/{at}"), &slot.item(at), item))
                .collect()
        }
        Value::Object(members) => {
            let members = members.iter();
            members
                .flat_map(|(name, member)| {
                    mistyped(child_pointer(&pointer, name), &slot.member(name), member)
                })
                .collect()
        }
        _ => Vec::new(),
    }
}

fn fill(template: &str, texts: &[String]) -> String {
    let mut texts = texts.iter();
    let literal = |it: &str| canonical(it).into_owned();
    template::fill(template, literal, |_, _| {
        texts.next().cloned().unwrap_or_default()
    })
}

/// Escapes every byte of an escaped text but a list's commas, so that no literal matches in it.
fn escape_all(text: &str) -> String {
    let items = text.split(',').map(|item| {
        let bytes = percent_encoding::percent_decode_str(item);
        bytes.map(percent_encoding::percent_encode_byte).collect()
    });
    items.collect::<Vec<String>>().join(",")
}
