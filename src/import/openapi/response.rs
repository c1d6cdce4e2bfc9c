//! An operation's responses: one success, and its errors.

use heck::ToSnakeCase;
use serde_json::json;

use super::media::{self, JSON, Media};
use super::{Reader, Route};
use crate::import::part::Part;
use crate::model::problem::Kind;

/// The statuses that the service answers with by itself.
const UNLISTED: [u16; 6] = [401, 405, 413, 415, 500, 501];
const TITLES: [(u16, &str); 12] = [
    (402, "Payment required"),
    (406, "Not acceptable"),
    (408, "Request timeout"),
    (410, "Gone"),
    (412, "Precondition failed"),
    (416, "Range not satisfiable"),
    (422, "Unprocessable content"),
    (423, "Locked"),
    (424, "Failed dependency"),
    (428, "Precondition required"),
    (502, "Bad gateway"),
    (504, "Gateway timeout"),
];

pub struct Success<'a> {
    /// `None` where the document names none.
    pub status: Option<u16>,
    pub media: Option<Media<'a>>,
    /// The response's place.
    at: String,
}

/// The first 2xx response with a JSON body; else the first; else `default`.
pub fn success<'a>(route: &Route<'a>) -> Result<Success<'a>, String> {
    let responses = route.operation.get("responses");
    let of_class = |class: char| {
        responses
            .members()
            .filter(move |(key, _)| key.starts_with(class))
    };
    let mut candidates: Vec<_> = of_class('2').collect();
    if candidates.is_empty() {
        if of_class('1').next().is_some() {
            return Err("it answers by switching protocols, to a stream".to_owned());
        }
        if of_class('3').any(|(key, _)| key != "304") {
            return Err("it answers with a redirect".to_owned());
        }
        candidates.extend(responses.members().filter(|(key, _)| *key == "default"));
    }
    let (mut bare, mut refusal) = (None, None);
    for (key, response) in candidates {
        let (status, at) = (key.parse().ok(), response.at.clone());
        let content = response.follow()?.get("content");
        let bodiless = route.method == "HEAD" || matches!(status, Some(204 | 205));
        if bodiless || !content.is_stated() {
            let media = None;
            bare.get_or_insert(Success { status, media, at });
            continue;
        }
        match media::choose(&content, false).map(Some) {
            Ok(media) => return Ok(Success { status, media, at }),
            Err(kind) => refusal.get_or_insert(format!("its response is {kind}")),
        };
    }
    let unstated = Success {
        status: None,
        media: None,
        at: String::new(),
    };
    refusal.map_or(Ok(bare.unwrap_or(unstated)), Err)
}

impl<'a> Reader<'a, '_> {
    /// The names of the operation's errors. Notes what the record lacks of each response.
    pub(super) fn errors(&mut self, route: &Route<'a>, success: &Success) -> Vec<String> {
        let responses = route.operation.get("responses");
        if success.at.is_empty() {
            let what = "it states no successful response, so it has no output";
            self.notes.change(&route.operation.at, what);
        }
        let mut errors = Vec::new();
        for (key, written) in responses
            .members()
            .filter(|(key, _)| !key.starts_with("x-"))
        {
            let response = written.follow().unwrap_or(written.clone());
            let content = response.get("content");
            if written.at == success.at {
                if key == "default" && responses.members().count() > 1 {
                    let what = "no response is a 2xx, so this one is taken for the success";
                    self.notes.change(&written.at, what);
                }
                self.note_success(&response, success);
            } else if key.starts_with(['1', '2', '3']) {
                let what = "the response is left out: an operation has one successful answer";
                self.notes.change(&written.at, what);
            } else {
                errors.extend(key.parse().ok().and_then(|status| self.error(status)));
                if content.is_stated() {
                    let what = "the error's body is left out: a failure is an RFC 9457 problem";
                    self.notes.change(&content.at, what);
                }
                response.leave_rest(&["$ref", "description", "content"], self.notes);
            }
        }
        errors
    }

    fn note_success(&mut self, response: &Part, success: &Success) {
        let content = response.get("content");
        match &success.media {
            Some(media) if media.name == JSON => media.note_others(&content, self.notes),
            Some(_) => self
                .notes
                .change(&content.at, "the output is sent as `application/json`"),
            None if content.is_stated() => {
                self.notes.change(
                    &content.at,
                    "the body is left out: this answer can't have one",
                );
            }
            None => {}
        }
        response.leave_rest(&["description", "content"], self.notes);
    }

    fn error(&mut self, status: u16) -> Option<String> {
        if let Some(own) = Kind::of_records().find(|it| it.status == status) {
            return Some(own.code.to_owned());
        }
        if UNLISTED.contains(&status) || !(400..600).contains(&status) {
            return None;
        }
        let title = TITLES.iter().find(|(known, _)| *known == status);
        let title = title.map_or(format!("Status {status}"), |(_, title)| (*title).to_owned());
        let name = title.to_snake_case();
        let definition = json!({"status": status, "title": title});
        self.errors.entry(name.clone()).or_insert(definition);
        Some(name)
    }
}
