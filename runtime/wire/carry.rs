//! What REST can't carry, so that every interface drops or refuses the same values.

use serde_json::{Map, Value};

use super::text::{joined, plain, plain_items};
use crate::contract::problem::fault;
use crate::contract::{Descriptor, Place, Rest, Spelling, template};
use crate::{Fault, Problem};

/// The binding of an operation that is to travel.
pub(crate) fn route_of(op: &Descriptor) -> Result<&Rest, Problem> {
    let refusal =
        || Problem::not_found(format!("`{}` has no route: only handlers start it", op.id));
    op.rest().ok_or_else(refusal)
}

/// Drops the values that mean absent outside a JSON body, and reports those that can't travel.
pub(crate) fn uncarried(op: &Descriptor, input: &mut Map<String, Value>) -> Vec<Fault> {
    let Some(rest) = op.rest() else {
        return Vec::new();
    };
    if rest.encoding.is_pairs()
        && let Some(Value::Object(form)) = rest.body.as_ref().and_then(|name| input.get_mut(name))
    {
        form.retain(|_, value| !means_absent(rest, Place::Body, value));
    }
    let is_empty = |it: &Value| {
        it.is_null()
            || it.as_array().is_some_and(Vec::is_empty)
            || it.as_object().is_some_and(Map::is_empty)
    };
    if input.values().any(is_empty) {
        input.retain(|field, value| match rest.fields.get(field) {
            Some(wire) if wire.style == Some(Spelling::Json) => !value.is_null(),
            Some(wire) => !means_absent(rest, wire.place, value),
            None => !means_absent(rest, place_of_extras(rest), value),
        });
    }
    let faults = rest.fields.iter().filter_map(|(field, wire)| {
        let detail = match wire.place {
            Place::Path => path_fault(rest, &wire.name, input.get(field)?),
            Place::Header if wire.style.is_some() => {
                header_fault(&joined(input.get(field)?).into())
            }
            Place::Header => header_fault(input.get(field)?),
            Place::Query | Place::Cookie | Place::Body => None,
        };
        Some(fault(field, detail?))
    });
    faults.collect()
}

/// Where the members of an input go that are none of its fields.
pub(super) fn place_of_extras(rest: &Rest) -> Place {
    let bodiless = rest.method.default_place() == Place::Query && !rest.has_body();
    match bodiless || rest.body.is_some() {
        true => Place::Query,
        false => Place::Body,
    }
}

fn means_absent(rest: &Rest, place: Place, value: &Value) -> bool {
    if rest.is_in_json(place) {
        return false;
    }
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty() && matches!(place, Place::Query | Place::Body),
        _ => false,
    }
}

fn path_fault(rest: &Rest, name: &str, value: &Value) -> Option<&'static str> {
    let vanishes = |segment: &str| matches!(segment, "" | "." | "..");
    let text = joined(value);
    if vanishes(&text) {
        return Some("is part of a URL's path, so it can't be empty, `.` or `..`");
    }
    let spans = || template::parameters(&rest.path).any(|found| found == (name, true));
    (text.split('/').any(vanishes) && spans())
        .then_some("is part of a URL's path, so no segment of it can be empty, `.` or `..`")
}

pub(super) fn header_fault(value: &Value) -> Option<&'static str> {
    let of_text = |text: &str| {
        if text.contains(|character: char| character.is_ascii_control()) {
            return Some("travels in a header, so it can't hold a control character");
        }
        (text.starts_with(' ') || text.ends_with(' '))
            .then_some("travels in a header, so it can't start or end with a space")
    };
    let Some(items) = plain_items(value) else {
        return of_text(&plain(value));
    };
    items
        .iter()
        .map(plain)
        .find_map(|item| match item.contains(',') {
            true => Some("travels in a header, so its items can't hold a comma"),
            false => of_text(&item),
        })
}
