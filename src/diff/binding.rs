//! Changes to bindings: tools and commands here, REST in `route`.

use Class::{Breaking, Compatible, Risky};
use opgen::json::pointer_step;
use serde_json::Value;

use super::change::{Change, Class, Entry, Interface, code};
use super::{Both, policy, route};
use crate::model::{Binding, Cli, Contract, Descriptor, Domains, Kinds, Model, Stage, Timing};

pub(super) fn compare(op: Both<&Descriptor>, json: Both<&Value>, entry: &mut Entry) {
    entry.rest(json, "/bindings", &["cli", "mcp", "rest"], &[]);
    let judged = [
        "auth",
        "rawBody",
        "responseFields",
        "responses",
        "server",
        "upstream",
        "body",
        "contentType",
        "encoding",
        "fields",
        "method",
        "path",
        "responseHeaders",
        "status",
    ];
    let routed = op.map(|it| it.rest().is_some());
    if !routed.differ() {
        entry.rest(json.at("rest"), "/bindings/rest", &judged, &["omit"]);
    }
    for field in op.new.rest().iter().flat_map(|it| it.fields.keys()) {
        let wire = json.at("rest").at("fields").at(field);
        let pointer = route::field_pointer(field);
        entry.rest(wire, &pointer, &["explode", "in", "name", "style"], &[]);
    }
    // The reason for a gap is only wording, and is not worth a word where a binding comes or goes.
    let mut gaps = |key: &str, same: bool, judged: &[&str]| {
        let judged = [judged, if same { &[] } else { &["omit"] }].concat();
        let pointer = format!("/bindings/{key}");
        entry.rest(json.at(key), &pointer, &judged, &["omit"]);
    };
    gaps("mcp", !op.map(tool_name).differ(), &["tool"]);
    let commands = op.map(Descriptor::command);
    gaps("cli", !commands.differ(), &["flags", "path", "positional"]);

    route::compare(op, entry);
    tool(op, entry);
    command(commands, op, entry);
}

/// Whether it is served or held back.
fn tool_name(op: &Descriptor) -> Option<&str> {
    match &op.bindings.mcp {
        Some(Binding::Bound(mcp)) => Some(&mcp.tool),
        _ => None,
    }
}

fn tool(op: Both<&Descriptor>, entry: &mut Entry) {
    let (name, served) = (op.map(tool_name), op.map(Descriptor::mcp_tool));
    let stage = op.map(|op| op.policy.stage);
    // A tool that comes or goes with the stage is told with it.
    let with_stage = stage.differ() && served.differ() && name.old.and(name.new).is_none();
    if !name.differ() || with_stage {
        return;
    }
    let in_use = stage.old.min(stage.new);
    // The application's own agent may have known a new tool by another name.
    let opening = if in_use == Stage::Mcp {
        policy::opening(&op.new.policy)
    } else {
        Risky
    };
    let [was, is] = [name.old, name.new].map(|it| it.map(code).unwrap_or_default());
    let (class, kind, message) = match (name.old, name.new) {
        (None, _) => (opening, "tool-added", format!("gains the tool {is}")),
        (_, None) => (
            Breaking,
            "tool-removed",
            format!("the tool {was} is removed"),
        ),
        _ => (
            Breaking,
            "tool-renamed",
            format!("the tool {was} is now {is}"),
        ),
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
    kept: &[Both<&Descriptor>],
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
                .all(|it| it.policy.task == Timing::Immediate && !it.policy.stream)
            && domains.old.of(old).kinds() != Kinds::OBJECT
            && domains.new.of(new).kinds() == Kinds::OBJECT
        {
            let mut entry = Entry::of(op.new, model, changes);
            let message = "the tool's output is now an object, so it is no longer under `result`";
            let (on, at) = (&[Interface::Mcp], "/outputSchema");
            entry.add_on(on, Breaking, "wire-changed", at, message.into());
        }
    }
}

fn command(commands: Both<Option<&Cli>>, op: Both<&Descriptor>, entry: &mut Entry) {
    let mut add = |class, name, key: &str, message| {
        let pointer = format!("/bindings/cli{key}");
        entry.add_on(&[Interface::Cli], class, name, &pointer, message);
    };
    let words = |cli: &Cli| code(&cli.path.join(" "));
    let (old, new) = match (commands.old, commands.new) {
        (Some(old), Some(new)) => (old, new),
        (Some(old), None) => {
            let message = format!("the command {} is removed", words(old));
            return add(Breaking, "command-removed", "", message);
        }
        (None, Some(new)) => {
            let message = format!("gains the command {}", words(new));
            return add(Compatible, "command-added", "", message);
        }
        (None, None) => return,
    };
    if old.path != new.path {
        let message = format!("the command {} is now {}", words(old), words(new));
        add(Breaking, "command-renamed", "/path", message);
    }
    for (field, _) in op.new.fields() {
        let (Some(was), Some(is)) = (old.flags.get(field), new.flags.get(field)) else {
            continue;
        };
        let flag = |name| code(&format!("--{name}"));
        let given = |is, was| format!("input {} is given as {is}, not {was}", code(field));
        if was != is {
            let key = format!("/flags/{}", pointer_step(field));
            add(Breaking, "flag-changed", &key, given(flag(is), flag(was)));
        }
        match (argument(old, field), argument(new, field)) {
            (Some(was), now) if now.as_ref() != Some(&was) => {
                let message = given(now.unwrap_or_else(|| flag(is)), was);
                add(Breaking, "flag-changed", "/positional", message);
            }
            (None, Some(now)) => {
                let message = format!("input {} may be given as {now} too", code(field));
                add(Compatible, "flag-changed", "/positional", message);
            }
            _ => {}
        }
    }
}

fn argument(cli: &Cli, field: &str) -> Option<String> {
    let position = cli.positional.iter().position(|it| it == field)?;
    Some(format!("argument {}", position + 1))
}
