//! An operation's 4xx and 5xx responses, as errors that keep their bodies.

use heck::ToSnakeCase;
use serde_json::json;

use super::media::{self, Holds};
use super::response::successes;
use super::{Reader, Route};
use crate::emit::json::stated;
use crate::import::names;
use crate::import::part::{Part, name_of};
use crate::import::schema::View;
use crate::model::media::{JSON, TEXT};
use crate::model::problem::Kind;
use crate::model::{Covers, MediaTypes};

/// The status that a response's key stands for, the others that it covers, and a title for them.
fn statuses(key: &str) -> Option<(u16, Option<Covers>, String)> {
    Some(match key.to_uppercase().as_str() {
        "4XX" => (400, Some(Covers::Client), "Client error".to_owned()),
        "5XX" => (500, Some(Covers::Server), "Server error".to_owned()),
        "DEFAULT" => (500, Some(Covers::Rest), "Other error".to_owned()),
        "422" => (422, None, "Unprocessable content".to_owned()),
        _ => {
            let status = key.parse().ok().filter(|it| (400..600).contains(it))?;
            let phrase = http::StatusCode::from_u16(status).ok()?.canonical_reason();
            (
                status,
                None,
                phrase.map_or(format!("Status {status}"), |it| {
                    it[..1].to_owned() + &it[1..].to_lowercase()
                }),
            )
        }
    })
}

impl<'a> Reader<'a, '_> {
    /// The names of the operation's errors.
    pub(super) fn errors(&mut self, route: &Route<'a>) -> Result<Vec<String>, String> {
        let (successes, mut errors) = (successes(route)?, Vec::new());
        for (key, written) in route.operation.get("responses").members() {
            if key.starts_with("x-")
                || key.starts_with(['2', '3'])
                || successes.iter().any(|(known, _)| *known == key)
            {
                continue;
            }
            match self.error(key, &written) {
                Ok(name) if errors.contains(&name) => {}
                Ok(name) => errors.push(name),
                Err(why) => self
                    .notes
                    .change(&written.at, format!("the response is left out: {why}")),
            }
        }
        Ok(errors)
    }

    fn error(&mut self, key: &str, written: &Part<'a>) -> Result<String, String> {
        let (status, covers, title) =
            statuses(key).ok_or("it is neither a success nor an error")?;
        let response = written.follow()?;
        let all = media::all(&response.get("content"))?;
        response.leave_rest(&["$ref", "description", "summary", "content"], self.notes);
        let own = Kind::of_records().find(|it| it.status == status);
        if let Some(own) = own.filter(|_| all.is_empty() && covers.is_none()) {
            return Ok(own.code.to_owned());
        }
        let first = all.first();
        let is_json = first.is_some_and(|it| it.holds == Holds::Json || it.name == "*/*");
        let types =
            first.map(|_| MediaTypes(media::names(&all, Some(if is_json { JSON } else { TEXT }))));
        let identity = json!([key, types, first.map(|it| it.schema().value)]).to_string();
        if let Some(known) = self.error_names.get(&identity) {
            return Ok(known.clone());
        }
        for other in all
            .iter()
            .filter(|it| it.schema().value != all[0].schema().value)
        {
            self.notes.change(
                &other.schema().at,
                "the error's data has the schema of its first media type",
            );
        }
        let data = first.map(|media| match media.holds {
            Holds::Json | Holds::Text if media.part.has("schema") => {
                let mut schema = self.schemas.read(&media.schema(), self.notes);
                self.schemas.view(&mut schema, View::Output, self.notes);
                schema
            }
            Holds::Foreign if !is_json => {
                self.notes.change(
                    &media.schema().at,
                    "the error's data is a text that this schema does not judge",
                );
                json!({"type": "string"})
            }
            _ if is_json => json!({}),
            _ => {
                if media.holds == Holds::Bytes {
                    self.notes.change(
                        &media.part.at,
                        "the error's data is there only if its bytes are a text",
                    );
                }
                json!({"type": "string"})
            }
        });
        let named = first.map(|it| {
            it.schema().value["$ref"]
                .as_str()
                .map_or("body".to_owned(), |to| name_of(to.trim_start_matches('#')))
        });
        let kind = named
            .as_deref()
            .map(|it| it.rsplit('.').next().unwrap_or(it))
            .unwrap_or_default();
        let mut words = Vec::from_iter(
            names::word(&format!("{title} {kind}"), "error")
                .to_snake_case()
                .split('_')
                .map(str::to_owned),
        );
        words.dedup();
        let wanted = Some(words.join("_"))
            .filter(|it| Kind::from_code(it).is_none())
            .unwrap_or(format!("status_{status}"));
        let name = self.taken_errors.claim(&wanted, "_");
        let definition = json!({"status": status, "covers": covers, "title": title, "contentType": types, "dataSchema": data});
        self.errors.insert(name.clone(), stated(definition));
        self.error_names.insert(identity, name.clone());
        Ok(name)
    }
}
