//! From a request to an operation's input, and from its output to response headers.

use std::cell::LazyCell;

use http::header::CONTENT_TYPE;
use http::{HeaderMap, HeaderName, HeaderValue};
use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::keys::Keys;
use super::scan::{CONTAINER, values_within};
use super::size::MostValues;
use super::slot::Slot;
use super::text::{self, Style};
use crate::contract::problem::{Kind, fault};
use crate::contract::{Contract, Descriptor, Encoding, Kinds, Place, Rest};
use crate::{Fault, Problem};

const NOT_UTF8: &str = "is not UTF-8";

/// The input that a request holds. Whether it fits the schema is for the validator to say.
///
/// Its numbers are yet to be settled.
pub(crate) fn decode(
    contract: &Contract,
    op: &Descriptor,
    params: &[(String, String)],
    query: Option<&str>,
    headers: &HeaderMap,
    body: &[u8],
    most: MostValues,
) -> Result<Map<String, Value>, Problem> {
    let rest = super::carry::route_of(op)?;
    let mut decoder = Decoder {
        rest,
        is_open: op.input_schema["additionalProperties"] != false,
        schema: Slot::new(contract, &op.input_schema),
        input: Map::with_capacity(rest.fields.len()),
        misplaced: Vec::new(),
        faults: Vec::new(),
    };
    decoder.path_and_headers(params, headers);
    if let Some(query) = query {
        let members = decoder.pairs(Place::Query, query, most)?;
        decoder.take(Place::Query, members);
    }
    if !body.is_empty() {
        check_media_type(rest, headers)?;
        decoder.body(body, most)?;
    }
    decoder.finish()
}

/// The output's fields that are sent as headers too. One that no header can hold is left out.
pub(crate) fn response_headers(op: &Descriptor, output: &Value) -> HeaderMap {
    let bound = op.rest().into_iter().flat_map(|it| &it.response_headers);
    let headers = bound.filter_map(|(field, name)| {
        let value = output.get(field).filter(|value| !value.is_null())?;
        let value = HeaderValue::from_bytes(text::joined(value).as_bytes()).ok()?;
        Some((HeaderName::try_from(name).ok()?, value))
    });
    headers.collect()
}

struct Decoder<'a> {
    rest: &'a Rest,
    is_open: bool,
    schema: Slot<'a>,
    input: Map<String, Value>,
    /// Keys that are no wire name where they stand, but whose name the input already uses.
    misplaced: Vec<(String, Value)>,
    faults: Vec<Fault>,
}

/// The texts under one wire name.
#[derive(Default)]
struct Texts<'t> {
    whole: Vec<&'t str>,
    members: IndexMap<String, Vec<&'t str>>,
}

impl Decoder<'_> {
    fn path_and_headers(&mut self, params: &[(String, String)], headers: &HeaderMap) {
        for (field, wire) in &self.rest.fields {
            let (style, raws): (_, Option<Vec<&str>>) = match wire.place {
                Place::Path => {
                    let found = params.iter().find(|(name, _)| *name == wire.name);
                    let raws = found.into_iter().map(|(_, raw)| raw.as_str());
                    (Style::Path, Some(raws.collect()))
                }
                Place::Header => {
                    let lines = headers.get_all(&wire.name).iter();
                    let raws = lines.map(|line| str::from_utf8(line.as_bytes()).ok());
                    (Style::Header, raws.collect())
                }
                Place::Query | Place::Body => continue,
            };
            if raws.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            match raws.and_then(|raws| text::read(&self.schema.member(field), style, &raws)) {
                Some(value) => drop(self.input.insert(field.clone(), value)),
                None => self.faults.push(fault(field, NOT_UTF8)),
            }
        }
    }

    fn body(&mut self, bytes: &[u8], most: MostValues) -> Result<(), Problem> {
        let rest = self.rest;
        let refuse = |why: &str| Problem::invalid_input("", format!("the body {why}"));
        let body = str::from_utf8(bytes).map_err(|_| refuse(NOT_UTF8))?;
        let body = body.trim_start_matches('\u{feff}');
        let value = match rest.encoding {
            Encoding::Form => {
                let pairs = body.trim_end_matches(['\r', '\n']);
                self.pairs(Place::Body, pairs, most)?.into()
            }
            Encoding::Json => most.parse(body, "the body")?,
        };
        match (&rest.body, value) {
            (Some(whole), value) => drop(self.input.insert(whole.clone(), value)),
            (None, Value::Object(members)) => self.take(Place::Body, members),
            (None, _) => return Err(refuse("must be a JSON object")),
        }
        Ok(())
    }

    /// The values of a query or a form, by wire name.
    fn pairs(
        &mut self,
        place: Place,
        pairs: &str,
        most: MostValues,
    ) -> Result<Map<String, Value>, Problem> {
        let keys = Keys::new(&self.schema, self.rest, place);
        let mut named: IndexMap<String, Texts> = IndexMap::new();
        let mut count = 0;
        for pair in pairs.split('&').filter(|pair| !pair.is_empty()) {
            most.admit(count + CONTAINER * self.faults.len())?;
            let (raw_key, raw) = pair.split_once('=').unwrap_or((pair, ""));
            let Some(key) = Style::Repeated.unescape(raw_key) else {
                self.faults.push(fault(raw_key, NOT_UTF8));
                continue;
            };
            let (name, member) = keys.split(&key);
            let texts = named.entry(name.to_owned()).or_default();
            let raws = match member {
                Some(member) => texts.members.entry(member.into()).or_default(),
                None => &mut texts.whole,
            };
            count += if raws.is_empty() { CONTAINER } else { 1 };
            raws.push(raw);
        }
        let mut values = Map::new();
        for (name, texts) in &named {
            let field = keys.field(name).unwrap_or(name);
            let slot = keys.object.member(field);
            count += texts.values_within(&slot);
            most.admit(count)?;
            match texts.read(&slot, keys.style(name)) {
                Ok(value) => drop(values.insert(name.clone(), value)),
                Err(detail) => self.faults.push(fault(field, detail)),
            }
        }
        Ok(values)
    }

    /// Moves values from their wire names to their fields. An unknown name stays as it is.
    fn take(&mut self, place: Place, members: Map<String, Value>) {
        let rest = self.rest;
        let keys = LazyCell::new(|| Keys::new(&self.schema, rest, place));
        for (name, value) in members {
            let own = rest.fields.get(&name);
            if own.is_some_and(|wire| wire.place == place && wire.name == name) {
                self.input.insert(name, value);
            } else if let Some(field) = keys.field(&name) {
                self.input.insert(field.to_owned(), value);
            } else if rest.fields.contains_key(&name) || self.input.contains_key(&name) {
                self.misplaced.push((name, value));
            } else {
                self.input.insert(name, value);
            }
        }
    }

    fn finish(mut self) -> Result<Map<String, Value>, Problem> {
        let open = self.is_open;
        for (name, value) in &self.misplaced {
            // An open body may well repeat the id in its path.
            if !(open && self.input.get(name) == Some(value)) {
                let detail = proper_place(self.rest, name);
                self.faults.push(fault(name, detail));
            }
        }
        if self.faults.is_empty() {
            return Ok(self.input);
        }
        self.faults.sort();
        Err(Problem::faults(self.faults))
    }
}

impl Texts<'_> {
    /// A string field's text is never parsed, whatever it looks like.
    fn values_within(&self, slot: &Slot) -> usize {
        let is_string = self.whole.len() == 1 && slot.kinds().without(Kinds::NULL) == Kinds::STRING;
        let whole = self.whole.iter().filter(|_| !is_string);
        let raws = whole.chain(self.members.values().flatten());
        raws.map(|raw| values_within(raw)).sum()
    }

    fn read(&self, slot: &Slot, style: Style) -> Result<Value, &'static str> {
        if self.members.is_empty() {
            return text::read(slot, style, &self.whole).ok_or(NOT_UTF8);
        }
        if !self.whole.is_empty() {
            return Err("is given both whole and by member; give one of the two");
        }
        let members = self.members.iter().map(|(name, raws)| {
            let value = text::read(&slot.member(name), Style::Member, raws);
            Ok((name.clone(), value.ok_or(NOT_UTF8)?))
        });
        members.collect::<Result<Map<_, _>, _>>().map(Value::Object)
    }
}

fn proper_place(rest: &Rest, field: &str) -> String {
    let Some(wire) = rest.fields.get(field) else {
        return "is given both in the query and in the body".to_owned();
    };
    let place = match wire.place {
        Place::Body if rest.body.is_some() => return "must be sent as the whole body".to_owned(),
        Place::Body => "body",
        Place::Path => "path",
        Place::Query => "query",
        Place::Header => "headers",
    };
    format!("must be sent in the {place}, as `{}`", wire.name)
}

fn check_media_type(rest: &Rest, headers: &HeaderMap) -> Result<(), Problem> {
    fn essence(media_type: &str) -> String {
        let bare = media_type.split(';').next().unwrap_or_default();
        bare.trim().to_ascii_lowercase()
    }
    let wanted = rest.media_type();
    let given = headers.get(CONTENT_TYPE).and_then(|v| v.to_str().ok());
    let given = essence(given.unwrap_or_default());
    let is_json = given
        .strip_prefix("application/")
        .is_some_and(|subtype| subtype == "json" || subtype.ends_with("+json"));
    if given == essence(wanted) || (is_json && rest.encoding.is_json()) {
        return Ok(());
    }
    Err(Kind::UnsupportedMediaType.because(format!("Send the body with `Content-Type: {wanted}`")))
}
