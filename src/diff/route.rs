//! Changes to how an operation travels over REST.

use Class::{Breaking, Compatible, Risky, Weakened};
use opgen::json::pointer_step;

use super::Both;
use super::change::{Class, Entry, Interface, code, codes};
use super::operation::route;
use crate::model::{
    Descriptor, Payload, Place, Response, ResponseField, Rest, WireField, template,
};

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
    if old.server != new.server {
        let [was, is] = [old, new].map(|it| {
            it.server
                .as_deref()
                .map_or("the service's server".into(), code)
        });
        add(
            Breaking,
            "route-changed",
            "/bindings/rest/server",
            format!("is called at {is}, not {was}"),
        );
    }
    match (old.raw_body, new.raw_body) {
        (true, false) => add(
            Weakened,
            "raw-body-changed",
            "/bindings/rest",
            "no longer gives its handler the bytes that a signature is of".into(),
        ),
        (false, true) => add(
            Risky,
            "raw-body-changed",
            "/bindings/rest/rawBody",
            "gives its handler the exact bytes, perhaps to check a signature".into(),
        ),
        _ => {}
    }
    // Where a reference hides the old output's fields, it is taken to have had them.
    let had = |field: &str| {
        op.old.output_schema.as_ref().is_some_and(|it| {
            it["properties"].get(field).is_some() || it.get("$ref").or(it.get("allOf")).is_some()
        })
    };
    // A stream's other responses are part of that one change.
    if op.old.policy.stream == op.new.policy.stream {
        responses(rest, had, &mut add);
    }
    let media = rest.map(Rest::media_types);
    if media.differ() || old.encoding != new.encoding {
        let had_body = old.has_body() || old.method.default_place() == Place::Body;
        let message = format!(
            "takes {} in place of {}",
            codes(&media.new),
            codes(&media.old)
        );
        let key = if old.encoding == new.encoding {
            "contentType"
        } else {
            "encoding"
        };
        let takes_all =
            old.encoding == new.encoding && media.old.iter().all(|it| media.new.contains(it));
        let class = if had_body && !takes_all {
            Breaking
        } else {
            Compatible
        };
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

/// The forms of a success, and the output fields that travel beside its body.
fn responses(
    rest: Both<&Rest>,
    had: impl Fn(&str) -> bool,
    add: &mut impl FnMut(Class, &'static str, &str, String),
) {
    let forms = rest.map(|it| {
        let plain = Response {
            status: it.status,
            encoding: Payload::Json,
            content_type: Default::default(),
            body: None,
        };
        let all = it
            .responses
            .iter()
            .chain(it.responses.is_empty().then_some(&plain));
        let forms = all.flat_map(|response| {
            let field = response
                .body
                .as_deref()
                .map(|it| format!(" from {}", code(it)))
                .unwrap_or_default();
            let types = response
                .media_types()
                .into_iter()
                .map(code)
                .chain((response.encoding == Payload::None).then(|| "no body".into()));
            Vec::from_iter(types.map(|it| {
                format!(
                    "{} with {it} ({}){field}",
                    response.status,
                    response.encoding.word()
                )
            }))
        });
        Vec::from_iter(forms)
    });
    let sides = [
        (&forms.old, &forms.new, Breaking, "no longer answers"),
        (&forms.new, &forms.old, Risky, "may now answer"),
    ];
    for (ours, theirs, class, verb) in sides
        .into_iter()
        .filter(|_| rest.map(|it| &it.responses).differ())
    {
        for form in ours.iter().filter(|it| !theirs.contains(it)) {
            add(
                class,
                "response-changed",
                "/bindings/rest/responses",
                format!("{verb} {form}"),
            );
        }
    }
    let fields = rest.map(|it| &it.response_fields);
    let added = fields.new.keys().filter(|it| !fields.old.contains_key(*it));
    for field in fields.old.keys().chain(added) {
        let place = |it: &ResponseField| {
            format!(
                "the {} {}",
                it.place.word(),
                code(&it.name.to_ascii_lowercase())
            )
        };
        let outlet = fields.map(|it| it.get(field));
        let (class, message) = match (outlet.old.map(place), outlet.new.map(place)) {
            _ if !outlet.differ() => continue,
            (Some(was), is) if is.as_ref() != Some(&was) => (
                Breaking,
                format!("no longer sends {} as {was}", code(field)),
            ),
            (None, Some(is)) if had(field) => (
                Breaking,
                format!("sends {} as {is}, and no longer in the body", code(field)),
            ),
            (None, Some(is)) => (Compatible, format!("now sends {} as {is}", code(field))),
            _ => (Risky, format!("changes how it sends {}", code(field))),
        };
        add(
            class,
            "header-changed",
            "/bindings/rest/responseFields",
            message,
        );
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
        Place::Query | Place::Cookie | Place::Body => old.name == new.name,
    };
    named_alike && old.place == new.place && old.explode == new.explode && old.style == new.style
}

fn travel(wire: &WireField) -> String {
    let joined = if wire.explode { "" } else { " with commas" };
    let style = wire
        .style
        .map(|it| format!(" in the style {}", code(it.word())))
        .unwrap_or_default();
    format!(
        "{} in the {}{joined}{style}",
        code(&wire.name),
        wire.place.word()
    )
}
