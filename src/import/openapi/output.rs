//! One output for all of an operation's successes, and the binding that takes it apart again.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use super::Reader;
use super::body::RELATING;
use super::media::Media;
use crate::emit::json::stated;
use crate::import::draft::{AT, Members};
use crate::import::names::{self, Taken};
use crate::import::part::Part;
use crate::import::schema::{View, constraints};
use crate::model::media::{JSON, TEXT};
use crate::model::reserved::FRAMING_HEADERS;
use crate::model::resolve::conjuncts;
use crate::model::schema::properties;
use crate::model::{Kinds, MediaTypes, Payload, Schema};

const STATUS_FIELD: &str = "httpStatus";

/// One status with one kind of body.
pub struct Form<'a> {
    pub status: u16,
    pub encoding: Payload,
    pub types: Vec<String>,
    /// The first of them, which has the examples.
    pub media: Option<Media<'a>>,
    pub schema: Option<Schema>,
    /// The output field that holds the body, unless the output is the body.
    pub field: Option<String>,
}

#[derive(Default)]
pub struct Output<'a> {
    pub forms: Vec<Form<'a>>,
    pub schema: Option<Schema>,
    pub is_stream: bool,
    /// The fields beside the body, each with its schema, its place and whether it is required.
    pub apart: IndexMap<String, (Schema, Value, bool)>,
}

impl<'a> Reader<'a, '_> {
    /// A field for the status, if there are several, and for each header.
    pub(super) fn headers(&mut self, responses: &[(&str, Part<'a>)], output: &mut Output<'a>) {
        let statuses: IndexSet<u16> = output.forms.iter().map(|it| it.status).collect();
        if statuses.len() > 1 {
            output.apart.insert(
                STATUS_FIELD.to_owned(),
                (
                    json!({"type": "integer", "enum": statuses}),
                    json!({"in": "status"}),
                    true,
                ),
            );
        }
        let mut found = IndexMap::<String, (&str, Schema, usize)>::new();
        for (_, response) in responses {
            for (name, written) in response.get("headers").members() {
                let key = name.to_ascii_lowercase();
                let is_transport = FRAMING_HEADERS.contains(&&*key)
                    || key.starts_with("access-control-")
                    || ["receipt-id", "idempotent-replayed"].contains(&&*key);
                match written.follow() {
                    Ok(header) if !is_transport && names::made_of(name, "!#$%&'*+-.^_`|~") => {
                        let schema = self.parameter_schema(&header, View::Output);
                        let entry = found.entry(key).or_insert((name, schema.clone(), 0));
                        if self.kinds(&schema).without(self.kinds(&entry.1)) != Kinds::NONE {
                            entry.1 = json!({"anyOf": [entry.1.take(), schema]});
                        }
                        entry.2 += usize::from(header.flag("required") == Some(true));
                    }
                    other => {
                        let why = other
                            .err()
                            .unwrap_or("it is no header of the application's".to_owned());
                        self.notes
                            .change(&written.at, format!("the header is left out: {why}"));
                    }
                }
            }
        }
        if statuses.iter().any(|it| *it > 300 && *it != 304) {
            found.entry("location".to_owned()).or_insert((
                "Location",
                json!({"type": "string"}),
                0,
            ));
        }
        let mut taken = Taken::default();
        for name in [STATUS_FIELD, "body", "text", "file"] {
            taken.claim(name, "_");
        }
        for (name, schema, needing) in found.into_values() {
            let field = taken.claim(&names::field(name), "_");
            let place = stated(json!({"in": "header", "name": (field != name).then_some(name)}));
            output
                .apart
                .insert(field, (schema, place, needing == responses.len()));
        }
    }

    /// The output is the body, or has its members beside the other fields, or has a field for each body.
    pub(super) fn join(&mut self, operation: &Part, output: &mut Output<'a>) {
        let body_of = |form: &Form<'a>| {
            (
                form.encoding,
                form.media
                    .as_ref()
                    .filter(|_| form.encoding != Payload::Raw)
                    .map(|it| it.schema().value),
            )
        };
        let bodies: Vec<_> = output.forms.iter().map(body_of).collect();
        let is_one = bodies.iter().all(|it| *it == bodies[0]);
        let only = output
            .forms
            .first()
            .filter(|_| is_one)
            .and_then(|it| it.schema.clone());
        if output.apart.is_empty() && is_one {
            output.schema = only;
            return;
        }
        let is_json = bodies.first().is_some_and(|it| it.0 == Payload::Json);
        let base = only.filter(|it| is_json && self.has_room(it, output.apart.keys()));
        let (mut members, mut needed) = (Members::new(), Vec::new());
        for (field, (schema, _, is_needed)) in &output.apart {
            members.insert(field.clone(), schema.clone());
            needed.extend(is_needed.then(|| json!(field)));
        }
        let mut fields = Vec::<(_, String)>::new();
        for (form, body) in output
            .forms
            .iter_mut()
            .zip(bodies)
            .filter(|_| base.is_none())
        {
            let Some(schema) = &form.schema else { continue };
            if !fields.iter().any(|(known, _)| *known == body) {
                let word = match form.encoding {
                    Payload::Raw => "file",
                    Payload::Text => "text",
                    Payload::Json | Payload::Event | Payload::None => "body",
                };
                let names = [word.to_owned(), format!("{word}{}", form.status)]
                    .into_iter()
                    .chain((2..).map(|n| format!("{word}{}_{n}", form.status)));
                let name = names
                    .into_iter()
                    .find(|it| !members.contains_key(it))
                    .unwrap_or_default();
                members.insert(name.clone(), schema.clone());
                needed.extend((is_one && form.media.is_some()).then(|| json!(name)));
                fields.push((body, name));
            }
            form.field = fields
                .iter()
                .find(|(known, _)| *known == body)
                .map(|(_, name)| name.clone());
        }
        let mut schema = base.unwrap_or(json!({"type": "object", AT: operation.at}));
        if !needed.is_empty() {
            schema["required"] = schema["required"]
                .as_array()
                .into_iter()
                .flatten()
                .cloned()
                .chain(needed)
                .collect();
        }
        schema["properties"] = properties(&schema)
            .map(|(name, it)| (name.clone(), it.clone()))
            .chain(members)
            .collect();
        output.schema = Some(schema);
    }

    /// Whether a body is an object that would admit these members too, and has none of them.
    fn has_room<'n>(&self, schema: &Schema, mut names: impl Iterator<Item = &'n String>) -> bool {
        let parts = conjuncts(schema, &self.schemas.types.definitions);
        let is_plain = |part: &&Schema| {
            part.get("additionalProperties").is_none_or(|it| it == true)
                && !constraints(part).any(|it| RELATING.contains(&it))
                && Kinds::typed(part).has(Kinds::OBJECT)
        };
        let has = |name: &String| {
            parts
                .iter()
                .any(|part| part["properties"].get(name).is_some())
        };
        parts
            .iter()
            .any(|it| it["type"] == "object" && it["properties"].is_object())
            && parts.iter().all(is_plain)
            && !names.any(has)
    }
}

impl Output<'_> {
    /// What it adds to the binding, without what goes without saying.
    pub fn binding(&self) -> Members {
        let responses = self.forms.iter().map(|form| {
            let usual = match form.encoding {
                Payload::Json if !self.is_stream => vec![JSON],
                Payload::Text => vec![TEXT],
                Payload::Json | Payload::Raw | Payload::Event | Payload::None => Vec::new(),
            };
            let is_implied = matches!(form.encoding, Payload::Json) || (form.encoding == Payload::None && matches!(form.status, 204 | 205 | 304));
            stated(json!({
                "status": (self.forms.len() > 1).then_some(form.status),
                "encoding": (!is_implied && self.schema.is_some()).then_some(form.encoding),
                "contentType": (!form.types.is_empty() && form.types != usual).then(|| MediaTypes(form.types.clone())),
                "body": form.field,
            }))
        });
        let responses = Vec::from_iter(responses);
        let fields = self
            .apart
            .iter()
            .map(|(name, (_, place, _))| (name, place.clone()));
        let both = [
            (!self.apart.is_empty()).then(|| ("responseFields".to_owned(), fields.collect())),
            responses
                .iter()
                .any(|it| *it != json!({}))
                .then(|| ("responses".to_owned(), responses.into())),
        ];
        both.into_iter().flatten().collect()
    }

    /// The binding's `status`, where `responses` does not give each its own.
    pub fn status(&self) -> Option<u16> {
        self.forms
            .first()
            .filter(|_| self.forms.len() == 1)
            .map(|it| it.status)
    }

    /// The media types among which a caller chooses by `Accept`, if they hold different things.
    pub fn choices(&self) -> Option<Vec<&String>> {
        let shares_status = |form: &&Form| {
            self.forms
                .iter()
                .filter(|it| it.status == form.status)
                .count()
                > 1
        };
        let types = self.forms.iter().filter(shares_status).flat_map(|form| {
            form.types.iter().take(if form.encoding == Payload::Json {
                1
            } else {
                usize::MAX
            })
        });
        Some(Vec::from_iter(IndexSet::<&String>::from_iter(types))).filter(|it| !it.is_empty())
    }
}
