//! Changes to routes, tools and commands.

use serde_json::Value;

use super::change::{Change, Class, Entry, Interface, code};
use super::operation::route;
use super::{Both, policy};
use crate::model::schema::pointer_step;
use crate::model::{
    Binding, Cli, Contract, Domains, Kinds, Model, Operation, Place, Rest, Stage, Subject, Task,
    WireField,
};
use Class::{Breaking, Compatible, Risky};

pub(super) fn compare(op: Both<&Operation>, json: Both<&Value>, entry: &mut Entry) {
    entry.rest(json, "/bindings", &["cli", "mcp", "rest"], &[]);
    let judged = [
        "body",
        "contentType",
        "encoding",
        "fields",
        "method",
        "path",
        "responseHeaders",
        "status",
    ];
    entry.rest(json.at("rest"), "/bindings/rest", &judged, &[]);
    for field in op.new.bindings.rest.fields.keys() {
        let wire = json.at("rest").at("fields").at(field);
        entry.rest(wire, &field_pointer(field), &["explode", "in", "name"], &[]);
    }
    // The reason for a gap is only wording, and is not worth a word where a binding comes or goes.
    let mut gaps = |key: &str, same: bool, judged: &[&str]| {
        let judged = [judged, if same { &[] } else { &["omit"] }].concat();
        entry.rest(
            json.at(key),
            &format!("/bindings/{key}"),
            &judged,
            &["omit"],
        );
    };
    gaps("mcp", !op.map(tool_name).differ(), &["tool"]);
    let commands = op.map(Operation::command);
    gaps("cli", !commands.differ(), &["flags", "path", "positional"]);

    rest(op, entry);
    tool(op, entry);
    command(commands, op, entry);
}

fn field_pointer(field: &str) -> String {
    format!("/bindings/rest/fields/{}", pointer_step(field))
}

fn rest(op: Both<&Operation>, entry: &mut Entry) {
    let rest = op.map(|op| &op.bindings.rest);
    let Both { old, new } = rest;
    let mut add = |class, name, pointer: &str, message| {
        entry.add_on(&[Interface::Rest], class, name, pointer, message);
    };
    let routes = op.map(route);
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
        add(
            class,
            "route-changed",
            &format!("/bindings/rest/{key}"),
            message,
        );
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
        let had_body = old.fields.values().any(|wire| wire.place == Place::Body)
            || old.method.default_place() == Place::Body;
        let message = format!("takes {} in place of {}", code(media.new), code(media.old));
        let key = if old.encoding == new.encoding {
            "contentType"
        } else {
            "encoding"
        };
        let class = if had_body { Breaking } else { Compatible };
        add(
            class,
            "body-changed",
            &format!("/bindings/rest/{key}"),
            message,
        );
    }
    if old.body != new.body {
        let [was, is] = [old, new].map(|it| it.body.as_deref().map_or("its fields".into(), code));
        let had_body = old.fields.values().any(|wire| wire.place == Place::Body);
        let class = if had_body { Breaking } else { Compatible };
        add(
            class,
            "body-changed",
            "/bindings/rest/body",
            format!("sends {is} as the body, not {was}"),
        );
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
fn url(rest: &Rest, other: &Rest) -> Vec<String> {
    let pieces = rest.path.split(['{', '}']).enumerate();
    let pieces = pieces.map(|(at, piece)| {
        if at % 2 == 0 {
            return piece.to_owned();
        }
        let name = piece.trim_end_matches('+');
        let mut fields = rest.fields.iter();
        let field = fields.find(|(_, wire)| wire.place == Place::Path && wire.name == name);
        let shared = field.filter(|(field, _)| other.fields.contains_key(*field));
        format!("{:?} {}", shared.map(|(field, _)| field), name == piece)
    });
    pieces.collect()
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

/// Whether it is served or held back.
fn tool_name(op: &Operation) -> Option<&str> {
    match &op.bindings.mcp {
        Some(Binding::Bound(mcp)) => Some(&mcp.tool),
        _ => None,
    }
}

fn tool(op: Both<&Operation>, entry: &mut Entry) {
    let (name, served) = (op.map(tool_name), op.map(Operation::mcp_tool));
    let stage = op.map(|op| op.policy.stage);
    // A tool that comes or goes with the stage is told with it.
    let with_stage = stage.differ() && served.differ() && name.old.and(name.new).is_none();
    if !name.differ() || with_stage {
        return;
    }
    let in_use = stage.old.min(stage.new);
    let (class, kind, message) = match (name.old.map(code), name.new.map(code)) {
        (Some(was), Some(is)) => (
            Breaking,
            "tool-renamed",
            format!("the tool {was} is now {is}"),
        ),
        (Some(was), None) => (
            Breaking,
            "tool-removed",
            format!("the tool {was} is removed"),
        ),
        (_, is) => {
            // The application's own agent may have known it by another name.
            let class = if in_use == Stage::Mcp {
                policy::opening(&op.new.policy)
            } else {
                Risky
            };
            (
                class,
                "tool-added",
                format!("gains the tool {}", is.unwrap_or_default()),
            )
        }
    };
    let (on, class, note): (&[_], _, _) = match in_use {
        Stage::Strict => (&[], Compatible, " (it was not served, or is not now)"),
        Stage::Agentic => (&[Interface::AgentTools], class, ""),
        Stage::Mcp => (&[Interface::Mcp], class, ""),
    };
    entry.add_on(on, class, kind, "/bindings/mcp", message + note);
}

/// MCP wraps in `result` an output that is not always an object, so to narrow one can break it.
pub(super) fn result_wrappers(
    contracts: Both<&Contract>,
    kept: &[Both<&Operation>],
    model: &Model,
    changes: &mut Vec<Change>,
) {
    let domains = contracts.map(|it| Domains::new(&it.definitions));
    for op in kept {
        let (Some(old), Some(new)) = (&op.old.output_schema, &op.new.output_schema) else {
            continue;
        };
        let served = op.old.mcp_tool().is_some() && op.new.mcp_tool().is_some();
        if served
            && [op.old, op.new]
                .iter()
                .all(|it| it.policy.task == Task::Immediate)
            && domains.old.of(old).kinds() != Kinds::OBJECT
            && domains.new.of(new).kinds() == Kinds::OBJECT
        {
            let mut entry = Entry::new(
                Subject::Operation(op.new.id.clone()),
                &[op.new],
                model,
                changes,
            );
            let message = "the tool's output is now an object, so it is no longer under `result`";
            entry.add_on(
                &[Interface::Mcp],
                Breaking,
                "wire-changed",
                "/outputSchema",
                message.into(),
            );
        }
    }
}

fn command(commands: Both<Option<&Cli>>, op: Both<&Operation>, entry: &mut Entry) {
    let mut add = |class, name, key: &str, message| {
        let pointer = format!("/bindings/cli{key}");
        entry.add_on(&[Interface::Cli], class, name, &pointer, message);
    };
    let words = |cli: &Cli| code(&cli.path.join(" "));
    let (old, new) = match (commands.old, commands.new) {
        (Some(old), Some(new)) => (old, new),
        (Some(old), None) => {
            return add(
                Breaking,
                "command-removed",
                "",
                format!("the command {} is removed", words(old)),
            );
        }
        (None, Some(new)) => {
            return add(
                Compatible,
                "command-added",
                "",
                format!("gains the command {}", words(new)),
            );
        }
        (None, None) => return,
    };
    if old.path != new.path {
        let message = format!("the command {} is now {}", words(old), words(new));
        add(Breaking, "command-renamed", "/path", message);
    }
    for (field, _) in op.new.fields() {
        if let (Some(was), Some(is)) = (argument(old, field), argument(new, field))
            && was != is
        {
            let key = match new.flags.contains_key(field) {
                true => format!("/flags/{}", pointer_step(field)),
                false => "/positional".to_owned(),
            };
            let message = format!("input {} is given as {is}, not {was}", code(field));
            add(Breaking, "flag-changed", &key, message);
        }
    }
}

fn argument(cli: &Cli, field: &str) -> Option<String> {
    let position = cli.positional.iter().position(|it| it == field);
    let flag = || Some(code(&format!("--{}", cli.flags.get(field)?)));
    position
        .map(|at| format!("argument {}", at + 1))
        .or_else(flag)
}
