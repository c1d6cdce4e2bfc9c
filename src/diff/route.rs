//! Changes to how an operation travels over REST.

use Class::{Breaking, Compatible, Weakened};
use opgen::json::pointer_step;

use super::Both;
use super::change::{Class, Entry, Interface, code};
use super::operation::route;
use crate::model::{Descriptor, Place, Rest, WireField, template};

pub fn field_pointer(field: &str) -> String {
    format!("/bindings/rest/fields/{}", pointer_step(field))
}

pub(super) fn compare(op: Both<&Descriptor>, entry: &mut Entry) {
    let mut add = |class, name, pointer: &str, message| {
        entry.add_on(&[Interface::Rest], class, name, pointer, message);
    };
    let routes = op.map(route);
    let rest @ Both { old, new } = match (op.old.rest(), op.new.rest()) {
        (Some(old), Some(new)) => Both { old, new },
        (Some(_), None) => {
            let message = format!(
                "loses its route {}, so only handlers start it",
                code(&routes.old)
            );
            return add(Breaking, "route-removed", "/bindings/rest", message);
        }
        (None, Some(_)) => {
            let message = format!(
                "gains the route {}, and only handlers started it",
                code(&routes.new)
            );
            return add(Weakened, "route-added", "/bindings/rest", message);
        }
        (None, None) => return,
    };
    if routes.differ() {
        let moved = old.method != new.method || url(old, new) != url(new, old);
        let (class, verb) = if moved {
            (Breaking, "moves")
        } else {
            (Compatible, "is respelt")
        };
        let message = format!(
            "the route {verb} from {} to {}",
            code(&routes.old),
            code(&routes.new)
        );
        let key = if old.path == new.path {
            "method"
        } else {
            "path"
        };
        let pointer = format!("/bindings/rest/{key}");
        add(class, "route-changed", &pointer, message);
    }
    if old.status != new.status {
        let message = format!(
            "answers with status {} in place of {}",
            new.status, old.status
        );
        add(Breaking, "status-changed", "/bindings/rest/status", message);
    }
    let media = rest.map(Rest::media_type);
    if media.differ() {
        let had_body = old.has_body() || old.method.default_place() == Place::Body;
        let message = format!("takes {} in place of {}", code(media.new), code(media.old));
        let key = if old.encoding == new.encoding {
            "contentType"
        } else {
            "encoding"
        };
        let class = if had_body { Breaking } else { Compatible };
        let pointer = format!("/bindings/rest/{key}");
        add(class, "body-changed", &pointer, message);
    }
    if old.body != new.body {
        let [was, is] = [old, new].map(|it| it.body.as_deref().map_or("its fields".into(), code));
        let had_body = old.has_body();
        let class = if had_body { Breaking } else { Compatible };
        let message = format!("sends {is} as the body, not {was}");
        add(class, "body-changed", "/bindings/rest/body", message);
    }
    for (field, is) in &new.fields {
        let Some(was) = old.fields.get(field).filter(|was| !travels_alike(was, is)) else {
            continue;
        };
        let message = format!(
            "input {} travels as {}, not {}",
            code(field),
            travel(is),
            travel(was)
        );
        add(Breaking, "wire-changed", &field_pointer(field), message);
    }
    let headers = rest.map(|it| &it.response_headers);
    let only = [
        (headers.old, headers.new, Breaking, "no longer"),
        (headers.new, headers.old, Compatible, "now"),
    ];
    for (ours, theirs, class, when) in only {
        for (field, header) in ours {
            if !theirs
                .get(field)
                .is_some_and(|it| it.eq_ignore_ascii_case(header))
            {
                let message = format!(
                    "{when} sends {} as the header {}",
                    code(field),
                    code(header)
                );
                add(
                    class,
                    "header-changed",
                    "/bindings/rest/responseHeaders",
                    message,
                );
            }
        }
    }
}

/// A path with the field for each parameter, where the other side has that field too. The name of
/// a parameter is in no request.
fn url(rest: &Rest, other: &Rest) -> String {
    template::fill(&rest.path, str::to_owned, |name, spans| {
        let shared = rest
            .field_in_path(name)
            .filter(|field| other.fields.contains_key(*field));
        format!("{{{shared:?} {spans}}}")
    })
}

fn travels_alike(old: &WireField, new: &WireField) -> bool {
    let named_alike = match new.place {
        Place::Path => true,
        Place::Header => old.name.eq_ignore_ascii_case(&new.name),
        Place::Query | Place::Body => old.name == new.name,
    };
    named_alike && old.place == new.place && old.explode == new.explode
}

fn travel(wire: &WireField) -> String {
    let joined = if wire.explode { "" } else { " with commas" };
    format!("{} in the {}{joined}", code(&wire.name), wire.place.word())
}
