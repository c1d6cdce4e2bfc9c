//! From a request to an operation's input.

use std::cell::LazyCell;

use http::HeaderMap;
use http::header::{CONTENT_ENCODING, CONTENT_TYPE};
use indexmap::IndexMap;
use serde_json::{Map, Value};

use super::headers;
use super::keys::Keys;
use super::scan::{CONTAINER, values_within};
use super::size::MostValues;
use super::slot::Slot;
use super::styled::Styled;
use super::text::{self, Style};
use crate::contract::problem::{Kind, fault};
use crate::contract::{Contract, Descriptor, Encoding, Kinds, Place, Rest, media};
use crate::{Fault, Problem};

const NOT_UTF8: &str = "is not UTF-8";

/// The input that a request holds. Whether it fits the schema is for the validator to say.
///
/// A multipart `body` has been rewritten as a form, and a file as the JSON of its reference. The
/// input's numbers are yet to be settled.
pub(crate) fn decode(
    contract: &Contract,
    op: &Descriptor,
    params: &[(String, String)],
    query: Option<&str>,
    headers: &HeaderMap,
    body: Option<(Encoding, &[u8])>,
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
        let auth = contract.auth_of(op);
        let members = decoder.pairs(Place::Query, query, most, &|key| auth.takes_query(key))?;
        decoder.take(Place::Query, members);
    }
    if let Some((encoding, bytes)) = body {
        decoder.body(encoding, bytes, most)?;
    }
    decoder.finish()
}

/// How a request's body is written, if the route takes it so.
pub(crate) fn encoding_of(rest: &Rest, sent: &HeaderMap) -> Result<Encoding, Problem> {
    refuse_compressed(sent)?;
    let refuse = |why: String| Kind::UnsupportedMediaType.because(why);
    let given = headers::text(sent, CONTENT_TYPE);
    let encoding = rest.encoding_for(given).ok_or_else(|| {
        let mut taken = rest.media_types();
        taken.retain(|it| rest.encoding_for(it).is_some());
        refuse(format!(
            "Send the body with `Content-Type: {}`",
            taken.join("` or `")
        ))
    })?;
    let is_utf8 = |name: &str| {
        ["utf-8", "utf8", "us-ascii"]
            .iter()
            .any(|it| it.eq_ignore_ascii_case(name))
    };
    match encoding == Encoding::Text && !media::parameter(given, "charset").is_none_or(is_utf8) {
        true => Err(refuse("Send the text as UTF-8".to_owned())),
        false => Ok(encoding),
    }
}

/// Nothing is inflated, so no request takes more room than it has bytes.
pub(crate) fn refuse_compressed(sent: &HeaderMap) -> Result<(), Problem> {
    match sent
        .get_all(CONTENT_ENCODING)
        .iter()
        .all(|it| it == "identity")
    {
        true => Ok(()),
        false => {
            Err(Kind::UnsupportedMediaType
                .because("Send the body as it is, with no Content-Encoding."))
        }
    }
}

/// Whether a part of this name holds a file.
pub(crate) fn is_file_part(
    contract: &Contract,
    op: &Descriptor,
    rest: &Rest,
    name: &str,
    has_label: bool,
) -> bool {
    let keys = Keys::new(&Slot::new(contract, &op.input_schema), rest, Place::Body);
    let is_elsewhere = rest.body.is_none() && rest.fields.contains_key(name);
    let field = keys.field(name).or((!is_elsewhere).then_some(name));
    let slot = field.map(|it| keys.object.member(it));
    slot.is_some_and(|it| it.holds_files() && (has_label || !it.holds_texts_too()))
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
                Place::Cookie => (
                    Style::Path,
                    Some(Vec::from_iter(headers::cookie(headers, &wire.name))),
                ),
                Place::Query | Place::Body => continue,
            };
            if raws.as_ref().is_some_and(Vec::is_empty) {
                continue;
            }
            let slot = self.schema.member(field);
            let read = |raws: Vec<&str>| match Styled::of(wire) {
                Some(styled) => styled.read(&slot, &raws),
                None => text::read(&slot, style, &raws),
            };
            match raws.and_then(read) {
                Some(value) => drop(self.input.insert(field.clone(), value)),
                None => self.faults.push(fault(field, NOT_UTF8)),
            }
        }
    }

    fn body(&mut self, encoding: Encoding, bytes: &[u8], most: MostValues) -> Result<(), Problem> {
        let rest = self.rest;
        let refuse = |why: &str| Problem::invalid_input("", format!("the body {why}"));
        let body = str::from_utf8(bytes).map_err(|_| refuse(NOT_UTF8))?;
        let (text, body) = (body, body.trim_start_matches('\u{feff}'));
        let value = match encoding {
            Encoding::Text => text::read_body(
                &rest
                    .body
                    .iter()
                    .fold(self.schema.clone(), |slot, field| slot.member(field)),
                text,
            ),
            Encoding::Form | Encoding::Multipart => {
                let pairs = body.trim_end_matches(['\r', '\n']);
                self.pairs(Place::Body, pairs, most, &|_| false)?.into()
            }
            Encoding::Json | Encoding::Raw => most.parse(body, "the body")?,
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
        is_credential: &dyn Fn(&str) -> bool,
    ) -> Result<Map<String, Value>, Problem> {
        let keys = Keys::new(&self.schema, self.rest, place);
        let mut named: IndexMap<String, Texts> = IndexMap::new();
        let (mut count, others) = (0, keys.of_other_keys());
        for pair in pairs.split('&').filter(|pair| !pair.is_empty()) {
            most.admit(count + CONTAINER * self.faults.len())?;
            let (raw_key, raw) = pair.split_once('=').unwrap_or((pair, ""));
            let Some(key) = Style::Repeated.unescape(raw_key) else {
                self.faults.push(fault(raw_key, NOT_UTF8));
                continue;
            };
            if is_credential(&key) {
                continue;
            }
            let (name, member) = match (keys.split(&key), others) {
                ((name, _), Some(others)) if name == others || keys.field(name).is_none() => {
                    (others, Some(&*key))
                }
                (own, _) => own,
            };
            count += member.map_or(0, |it| CONTAINER * it.matches("][").count());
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
            match texts.read(&slot, keys.style(name), keys.styled(name)) {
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

    fn read(
        &self,
        slot: &Slot,
        style: Style,
        styled: Option<Styled>,
    ) -> Result<Value, &'static str> {
        if self.members.is_empty() {
            let value = styled.map_or_else(
                || text::read(slot, style, &self.whole),
                |it| it.read(slot, &self.whole),
            );
            return value.ok_or(NOT_UTF8);
        }
        if !self.whole.is_empty() {
            return Err("is given both whole and by member; give one of the two");
        }
        if let Some(styled) = styled {
            let members = self.members.iter().map(|(name, raws)| (&**name, &**raws));
            return styled.read_members(slot, members.collect()).ok_or(NOT_UTF8);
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
        Place::Cookie => "cookies",
    };
    format!("must be sent in the {place}, as `{}`", wire.name)
}
