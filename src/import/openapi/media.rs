//! What each of the media types that a body comes in holds.

use crate::import::part::Part;
use crate::import::schema::{constraints, is_binary};
use crate::model::media;
use crate::model::reserved::ITEM_SCHEMA;

/// A request is sent in the first of these that it has.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Holds {
    Json,
    Form,
    Multipart,
    Text,
    Bytes,
    Items,
    /// A JSON value in a form that opgen does not write, such as XML.
    Foreign,
}

#[derive(Clone)]
pub struct Media<'a> {
    /// As written, or a range of it.
    pub name: String,
    pub holds: Holds,
    pub part: Part<'a>,
}

/// The media types of a `content`, the best first.
pub fn all<'a>(content: &Part<'a>) -> Result<Vec<Media<'a>>, String> {
    let each = content.follow()?;
    let each = each.members().map(|(written, part)| {
        let (essence, parameters) = written.split_at(written.find(';').unwrap_or(written.len()));
        let name = essence.trim().to_lowercase() + parameters.trim_end();
        let name = if media::is_valid(&name.replace('*', "x")) {
            name
        } else {
            "*/*".to_owned()
        };
        let part = part.follow()?;
        Ok(Media {
            holds: holds(&name, &part),
            name,
            part,
        })
    });
    let mut all = each.collect::<Result<Vec<_>, String>>()?;
    // Generators add JSON with no schema to whatever an operation gives.
    if all.iter().any(|it| it.holds == Holds::Bytes) {
        for media in all
            .iter_mut()
            .filter(|it| it.holds == Holds::Json && says_nothing(&it.part.get("schema")))
        {
            media.holds = Holds::Bytes;
        }
    }
    all.sort_by_key(|it| {
        let rank = [media::JSON, "application/merge-patch+json"]
            .iter()
            .position(|known| *known == media::essence(&it.name));
        let rank = if it.holds == Holds::Json {
            rank.unwrap_or(2)
        } else {
            usize::from(media::is_json(&it.name))
        };
        (
            it.holds,
            it.name.contains('*'),
            media::parameter(&it.name, "stream").is_some(),
            rank,
            it.name.contains(';'),
        )
    });
    Ok(all)
}

fn says_nothing(schema: &Part) -> bool {
    schema
        .follow()
        .is_ok_and(|it| constraints(it.value).next().is_none())
}

fn holds(name: &str, part: &Part) -> Holds {
    let schema = part.get("schema");
    let (is_blank, schema) = (
        says_nothing(&schema),
        schema.follow().unwrap_or(schema).value,
    );
    let is_scalar = ["string", "integer", "number", "boolean"]
        .iter()
        .any(|it| schema["type"] == *it);
    let is_range = name.contains('*') && !name.ends_with("json");
    match media::essence(name).as_str() {
        media::MULTIPART => Holds::Multipart,
        media::FORM if !is_scalar => Holds::Form,
        _ if media::framing(name).is_some() => Holds::Items,
        _ if is_binary(schema) || (is_range && (is_blank || schema["format"] == "byte")) => {
            Holds::Bytes
        }
        _ if media::is_json(name) => Holds::Json,
        _ if is_range && schema["type"] == "string" => Holds::Text,
        "*/*" | "application/*" => Holds::Json,
        _ if media::is_text(name) && (is_blank || is_scalar) => Holds::Text,
        _ if is_blank || is_scalar => Holds::Bytes,
        _ => Holds::Foreign,
    }
}

impl<'a> Media<'a> {
    pub fn schema(&self) -> Part<'a> {
        self.part.get("schema")
    }

    /// What OpenAPI 3.2 says of one item of a stream.
    pub fn item_schema(&self) -> Option<Part<'a>> {
        ["itemSchema", ITEM_SCHEMA]
            .into_iter()
            .find(|key| self.part.has(key))
            .map(|key| self.part.get(key))
    }

    /// The form in which opgen carries what it can't write from a value.
    pub fn as_opaque(&self) -> Holds {
        if media::is_text(&self.name) {
            Holds::Text
        } else {
            Holds::Bytes
        }
    }
}

/// Their names, after `usual` if the first is none that can be sent.
pub fn names<'m>(all: impl IntoIterator<Item = &'m Media<'m>>, usual: Option<&str>) -> Vec<String> {
    let own = Vec::from_iter(all.into_iter().map(|it| it.name.clone()));
    let is_vague = own
        .first()
        .is_none_or(|it| it.contains('*') || media::parameter(it, "stream").is_some());
    let names = usual
        .filter(|_| is_vague)
        .map(str::to_owned)
        .into_iter()
        .chain(own);
    Vec::from_iter(indexmap::IndexSet::<String>::from_iter(names))
}
