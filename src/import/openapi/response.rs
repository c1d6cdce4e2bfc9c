//! An operation's successful responses, each as a status with one kind of body, or as a stream.

use indexmap::IndexMap;
use serde_json::json;

use super::media::{self, Holds, Media};
use super::output::{Form, Output};
use super::{Reader, Route};
use crate::import::part::Part;
use crate::import::schema::{View, file};
use crate::model::media::{Framing, JSON, TEXT, framing};
use crate::model::{Payload, Schema};

/// The 2xx and 3xx responses, or else `default`. A range stands for its usual statuses.
pub fn successes<'a>(route: &Route<'a>) -> Result<Vec<(&'a str, Part<'a>)>, String> {
    let responses = route.operation.get("responses").follow()?;
    let of =
        |test: fn(&str) -> bool| Vec::from_iter(responses.members().filter(|(key, _)| test(key)));
    let mut found = of(|key| key.starts_with(['2', '3']));
    let is_socket = route
        .operation
        .members()
        .any(|(key, _)| key.starts_with("x-") && key.to_lowercase().contains("websocket"));
    if is_socket || (found.is_empty() && !of(|key| key.starts_with('1')).is_empty()) {
        return Err("it switches to another protocol, such as WebSocket".to_owned());
    }
    if found.iter().all(|(key, _)| *key == "304") {
        found.splice(..0, of(|key| key == "default"));
    }
    for (range, usual, count) in [
        ("2XX", ["200", "201", "202", "203", "206"], 1),
        ("3XX", ["301", "302", "303", "307", "308"], 5),
    ] {
        if let Some(at) = found
            .iter()
            .position(|(key, _)| key.eq_ignore_ascii_case(range))
        {
            let (_, response) = found.remove(at);
            let free = usual
                .into_iter()
                .filter(|it| !responses.has(it))
                .take(count);
            found.extend(free.map(|key| (key, response.clone())));
        }
    }
    found.sort_by_key(|(key, _)| status(key));
    found
        .into_iter()
        .map(|(key, response)| Ok((key, response.follow()?)))
        .collect()
}

fn status(key: &str) -> u16 {
    key.parse()
        .ok()
        .filter(|it| (200..400).contains(it))
        .unwrap_or(if key.starts_with('3') { 302 } else { 200 })
}

impl<'a> Reader<'a, '_> {
    pub(super) fn output(&mut self, route: &Route<'a>) -> Result<Output<'a>, String> {
        let (mut responses, mut output) = (successes(route)?, Output::default());
        if responses.is_empty() {
            self.notes.change(
                &route.operation.at,
                "it states no successful response, so a 200 with any body is taken for one",
            );
            responses.push(("200", route.operation.get("responses").get("200")));
        }
        let with_content = responses
            .iter()
            .filter(|(_, it)| it.get("content").is_stated())
            .count();
        for (key, response) in &responses {
            let (status, mut all) = (status(key), media::all(&response.get("content"))?);
            if *key == "default" && route.operation.get("responses").members().count() > 1 {
                self.notes.change(
                    &response.at,
                    "no response is a 2xx, so this one is taken for the success",
                );
            }
            response.leave_rest(
                &["description", "summary", "content", "headers"],
                self.notes,
            );
            let is_bodiless = route.method == "HEAD" || matches!(status, 204 | 205 | 304);
            if is_bodiless && !std::mem::take(&mut all).is_empty() {
                self.notes.change(
                    &response.get("content").at,
                    "the body is left out: this answer can't have one",
                );
            }
            let blank = Form {
                status,
                encoding: Payload::None,
                types: Vec::new(),
                media: None,
                schema: None,
                field: None,
            };
            if all.is_empty() {
                // A document that describes no body at all does not say that there is none.
                let is_unsaid = !is_bodiless && status < 300 && with_content == 0;
                output.forms.push(if is_unsaid {
                    Form {
                        encoding: Payload::Json,
                        schema: Some(json!({})),
                        ..blank
                    }
                } else {
                    blank
                });
            } else if with_content == 1
                && status < 300
                && all.iter().all(|it| it.holds == Holds::Items)
            {
                return Ok(self.stream(
                    &responses,
                    Form {
                        types: media::names(&all, None),
                        ..blank
                    },
                    &all[0],
                ));
            } else {
                output.forms.extend(self.forms(status, all));
            }
        }
        self.headers(&responses, &mut output);
        self.join(&route.operation, &mut output);
        Ok(output)
    }

    fn output_schema(&mut self, part: &Part<'a>) -> Schema {
        let mut schema = self.schemas.read(part, self.notes);
        self.schemas.view(&mut schema, View::Output, self.notes);
        schema
    }

    /// A form for each schema. Media types that share one are that value in other spellings.
    fn forms(&mut self, status: u16, all: Vec<Media<'a>>) -> Vec<Form<'a>> {
        let mut groups: Vec<(Holds, Vec<Media>)> = Vec::new();
        for media in all {
            let is_spelling = |(holds, group): &(Holds, Vec<Media>)| match (*holds, media.holds) {
                (Holds::Bytes, own) => own == Holds::Bytes,
                (Holds::Text, Holds::Text) => true,
                (Holds::Json, Holds::Items | Holds::Foreign) => true,
                (holds, own) => {
                    holds == Holds::Json
                        && own != Holds::Bytes
                        && group[0].schema().value == media.schema().value
                }
            };
            match groups.iter_mut().find(|it| is_spelling(it)) {
                Some((_, group)) => {
                    if media.holds >= Holds::Items
                        && (group[0].schema().value != media.schema().value
                            || media.item_schema().is_some())
                    {
                        self.notes.change(&media.part.at, "the media type is listed, but its own schema is left out: an operation that gives JSON is no stream too");
                    }
                    group.push(media);
                }
                None if matches!(media.holds, Holds::Json | Holds::Text | Holds::Bytes) => {
                    groups.push((media.holds, vec![media]))
                }
                None => {
                    let holds = self.opaque(&media);
                    match groups.iter_mut().find(|(known, _)| *known == holds) {
                        Some((_, group)) => group.push(media),
                        None => groups.push((holds, vec![media])),
                    }
                }
            }
        }
        let forms = groups.into_iter().map(|(holds, group)| {
            let first = group[0].clone();
            let (encoding, usual, schema) = match holds {
                Holds::Json => (
                    Payload::Json,
                    Some(JSON),
                    self.output_schema(&first.schema()),
                ),
                Holds::Text if first.holds == holds && first.schema().is_stated() => (
                    Payload::Text,
                    Some(TEXT),
                    self.output_schema(&first.schema()),
                ),
                Holds::Text => (Payload::Text, Some(TEXT), json!({"type": "string"})),
                _ => (Payload::Raw, None, file()),
            };
            Form {
                status,
                encoding,
                types: media::names(&group, usual),
                media: Some(first),
                schema: Some(schema),
                field: None,
            }
        });
        forms.collect()
    }

    fn stream(
        &mut self,
        responses: &[(&str, Part<'a>)],
        mut form: Form<'a>,
        media: &Media<'a>,
    ) -> Output<'a> {
        for (key, response) in responses {
            let lost = if status(key) == form.status {
                response.get("headers")
            } else {
                response.clone()
            };
            if lost.is_stated() {
                self.notes.change(
                    &lost.at,
                    "it is left out: a stream's output is its items alone",
                );
            }
        }
        let is_events = framing(&media.name) == Some(Framing::Events);
        let whole = media.schema().follow().unwrap_or(media.schema());
        let own = media.item_schema();
        let event = own
            .as_ref()
            .and_then(|it| it.follow().ok())
            .filter(|_| is_events);
        let data = event
            .as_ref()
            .filter(|it| it.get("properties").members().count() == 1)
            .map(|it| it.get("properties").get("data").get("contentSchema"));
        let (encoding, item) = match (own, data.filter(Part::is_stated)) {
            (_, Some(data)) => (Payload::Json, Some(data)),
            (Some(own), None) => (
                if is_events {
                    Payload::Event
                } else {
                    Payload::Json
                },
                Some(own),
            ),
            (None, None) if whole.value["type"] == "array" => {
                (Payload::Json, Some(whole.get("items")))
            }
            (None, None) if whole.is_stated() && whole.value["type"] != "string" => {
                (Payload::Json, Some(media.schema()))
            }
            (None, None) => (
                if is_events {
                    Payload::Event
                } else {
                    Payload::Json
                },
                None,
            ),
        };
        let text = json!({"type": "string"});
        let any_event = json!({"type": "object", "required": ["data"], "properties": {"event": text, "id": text, "data": text, "retry": {"type": "integer"}}});
        let schema =
            item.map(|it| self.output_schema(&it))
                .unwrap_or(if encoding == Payload::Event {
                    any_event
                } else {
                    json!({})
                });
        form.encoding = encoding;
        Output {
            forms: vec![form],
            schema: Some(schema),
            is_stream: true,
            apart: IndexMap::new(),
        }
    }
}
