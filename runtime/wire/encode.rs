//! From an input to a request: each field in its place, unless it has no spelling there.

use http::header::{CONTENT_TYPE, COOKIE};
use http::{HeaderMap, HeaderName, HeaderValue};
use serde_json::{Map, Value};

use super::carry::{place_of_extras, uncarried};
use super::keys::Keys;
use super::routes::Routes;
use super::segment::canonical;
use super::slot::Slot;
use super::spell::{mistyped, spell};
use super::styled::{Pair, Styled};
use super::text::{self, Style, escape};
use crate::contract::problem::fault;
use crate::contract::{Contract, Descriptor, Encoding, Place, Rest, media, template};
use crate::{Fault, Problem};

const REQUIRED: &str = "is required";

#[derive(Clone)]
pub(crate) struct Request {
    /// The path and the query.
    pub target: String,
    pub headers: HeaderMap,
    pub body: Option<Body>,
}

/// A file stands here as its reference. Whoever sends it gives the `Content-Type` its last form.
#[derive(Clone)]
pub(crate) enum Body {
    Text(String),
    File(Value),
    Parts(Vec<(String, Part)>),
}

#[derive(Clone)]
pub(crate) enum Part {
    Text(String),
    Json(String),
    File(Value),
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
    let named = encoder.named(Place::Query);
    let query = query(encoder.pairs(Place::Query, &named));
    if !query.is_empty() {
        target = format!("{target}?{query}");
    }
    let mut headers = encoder.headers();
    let (media_type, body) = encoder.body().unzip();
    if let Some(Ok(media_type)) = media_type.map(HeaderValue::try_from) {
        headers.insert(CONTENT_TYPE, media_type);
    }
    Request {
        target,
        headers,
        body,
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
        let (mut headers, mut cookies) = (HeaderMap::new(), Vec::new());
        for (field, wire) in &self.rest.fields {
            if wire.place == Place::Cookie
                && let Some(text) = self.one_text(field, Style::Path)
            {
                cookies.push(format!("{}={}", wire.name, in_cookie(&text)));
            }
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
        if let Some(Ok(line)) = (!cookies.is_empty()).then(|| cookies.join("; ").try_into()) {
            headers.insert(COOKIE, line);
        }
        headers
    }

    fn one_text(&mut self, field: &str, style: Style) -> Option<String> {
        let slot = self.schema.member(field);
        let value = self.input.get(field)?;
        let texts = match self.rest.fields.get(field).and_then(Styled::of) {
            Some(styled) => styled
                .write(value)
                .map(|pairs| pairs.into_iter().map(|it| it.1).collect()),
            None => self.spell(&slot, style, value),
        };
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

    /// In the binding's first encoding, or as multipart if only that can carry the input's files.
    fn body(&mut self) -> Option<(String, Body)> {
        let rest = self.rest;
        let whole = rest.body.as_deref();
        let value = match whole {
            Some(field) => self.input.get(field)?.clone(),
            None => Some(self.named(Place::Body))
                .filter(|it| !it.is_empty() || rest.has_body())?
                .into(),
        };
        let keys = Keys::new(&self.schema, rest, Place::Body);
        let slot_of = |name| keys.object.member(keys.field(name).unwrap_or(name));
        let has_files = || {
            value
                .as_object()
                .is_some_and(|it| it.keys().any(|name| slot_of(name).holds_files()))
        };
        let (encoding, media_type) = match rest.takes(Encoding::Multipart) && has_files() {
            true => (Encoding::Multipart, media::MULTIPART),
            false => (rest.encoding, *rest.media_types().first()?),
        };
        let body = match (encoding, &value) {
            (Encoding::Json, _) => Body::Text(value.to_string()),
            (Encoding::Text, _) => Body::Text(text::plain(&value).into_owned()),
            (Encoding::Raw, _) if value["id"].is_string() => Body::File(value.clone()),
            (Encoding::Form, Value::Object(members)) => {
                Body::Text(query(self.pairs(Place::Body, members)))
            }
            (Encoding::Multipart, Value::Object(members)) => {
                let parts = members
                    .iter()
                    .filter(|it| !it.1.is_null())
                    .flat_map(|(name, it)| self.parts(&keys, name, it));
                Body::Parts(parts.collect())
            }
            (_, Value::String(text)) if Some(&**text) == self.placeholder => {
                Body::Text(text.clone())
            }
            _ => {
                let field = whole.unwrap_or_default();
                self.refuse(field, &self.schema.member(field), &value);
                return None;
            }
        };
        Some((media_type.to_owned(), body))
    }

    /// A part for a value, or for each item of a list. What is nested goes as JSON.
    fn parts(&mut self, keys: &Keys, name: &str, value: &Value) -> Vec<(String, Part)> {
        let slot = keys.object.member(keys.field(name).unwrap_or(name));
        let holds_files = slot.holds_files();
        let items = value
            .as_array()
            .map_or(std::slice::from_ref(value), |it| it);
        let each =
            |part: fn(&Value) -> Part| items.iter().map(|it| (name.to_owned(), part(it))).collect();
        match keys.styled(name) {
            _ if holds_files && items.iter().all(|it| it["id"].is_string()) => {
                each(|it| Part::File(it.clone()))
            }
            _ if holds_files && slot.holds_texts_too() && items.iter().all(Value::is_string) => {
                each(|it| Part::Text(text::plain(it).into_owned()))
            }
            _ if holds_files && self.placeholder.is_none() => {
                self.faults
                    .push(fault(keys.field(name).unwrap_or(name), "is no file"));
                Vec::new()
            }
            None if items.iter().all(Value::is_object) => each(|it| Part::Json(it.to_string())),
            styled => {
                let is_json = styled.is_some_and(Styled::is_json);
                let pairs = self.pairs(
                    Place::Body,
                    &Map::from_iter([(name.to_owned(), value.clone())]),
                );
                let parts = pairs.into_iter().map(|(key, raw)| {
                    let text = percent_encoding::percent_decode_str(&raw)
                        .decode_utf8_lossy()
                        .into_owned();
                    (
                        key,
                        if is_json {
                            Part::Json(text)
                        } else {
                            Part::Text(text)
                        },
                    )
                });
                parts.collect()
            }
        }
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
    fn pairs(&mut self, place: Place, named: &Map<String, Value>) -> Vec<Pair> {
        let keys = Keys::new(&self.schema, self.rest, place);
        let mut pairs = Vec::new();
        for (name, value) in named {
            let field = keys.field(name).unwrap_or(name);
            let slot = keys.object.member(field);
            let whole = || {
                let texts = self.spell(&slot, keys.style(name), value)?;
                let pairs = texts.iter().map(|text| (name.clone(), text.clone()));
                (keys.split(name) == (name, None)).then(|| pairs.collect())
            };
            // A member that is spread must not pass for another field.
            let is_own = |pairs: &Vec<Pair>| {
                pairs.iter().all(|(key, _)| {
                    let (other, _) = keys.split(key);
                    other == name || keys.field(other).is_none()
                })
            };
            let spelt = match keys.styled(name) {
                Some(styled) => styled.write(value).filter(is_own),
                None => self.by_member(&keys, name, &slot, value).or_else(whole),
            };
            match spelt {
                Some(spelt) => pairs.extend(spelt),
                None => self.refuse(field, &slot, value),
            }
        }
        pairs
    }

    /// An object as `name[member]` pairs.
    fn by_member(&self, keys: &Keys, name: &str, slot: &Slot, value: &Value) -> Option<Vec<Pair>> {
        let pairs = value.as_object()?.iter().map(|(member, value)| {
            let key = format!("{name}[{member}]");
            let texts = self.spell(&slot.member(member), Style::Member, value)?;
            (keys.split(&key) == (name, Some(member))).then(|| (key.clone(), texts.concat()))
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

fn query(pairs: Vec<Pair>) -> String {
    let pairs = pairs
        .iter()
        .map(|(key, text)| format!("{}={text}", escape(Style::Repeated, key)));
    Vec::from_iter(pairs).join("&")
}

/// Takes back the escapes of the signs that tokens have, since many servers undo none in a cookie.
fn in_cookie(escaped: &str) -> String {
    let signs = [
        ("%3D", "="),
        ("%2B", "+"),
        ("%2F", "/"),
        ("%3A", ":"),
        ("%40", "@"),
        ("%7C", "|"),
    ];
    signs
        .iter()
        .fold(escaped.to_owned(), |text, (escape, sign)| {
            text.replace(escape, sign)
        })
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
