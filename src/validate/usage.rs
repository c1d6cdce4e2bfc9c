//! Checks on a project as a whole: what is defined against what is used.

use std::collections::{BTreeMap, BTreeSet};

use super::names::definition_key;
use super::records::Records;
use super::report::Report;
use super::schema::ARTIFACT;
use crate::diagnostic::{Code, Diagnostic, Fix, Help, quote};
use crate::load::Node;
use crate::model::names::MOST_TOOLS;
use crate::model::{Binding, Descriptor, Subject};

pub(super) fn check(records: &mut Records, settings: &Node, report: &mut Report) {
    // After an error, the use of a name may be in what could not be read.
    if report.errors == 0 {
        unused(records, report);
    }
    let types = &mut records.types;
    if !types.names_artifact {
        types.definitions.remove(ARTIFACT);
    }
    let replaced = settings.get("rust").and_then(|rust| rust.get("types"));
    for entry in replaced.into_iter().flat_map(Node::entries) {
        let name = &*entry.key;
        let known = types.written.contains_key(&definition_key(name));
        if !known && !types.formats.contains(name) && !types.may_hide(name) {
            let valid = types
                .written
                .keys()
                .chain(&types.formats)
                .map(String::as_str);
            let help = report.suggest(name, valid, "remove it, or define the type under `types`");
            let message = format!("{} is no definition, and no `format` in use", quote(name));
            report.add(Code::UnknownType, &entry.at, message, help);
        }
    }
}

fn unused(records: &Records, report: &mut Report) {
    let listed = records.operations.iter().flat_map(|op| &op.errors);
    let listed: BTreeSet<&String> = listed.collect();
    let types = records.types.written.iter();
    let types = types.filter(|(key, _)| !records.used.contains(*key));
    let errors = records.errors.iter();
    let errors = errors.filter(|(name, _)| !listed.contains(name));
    let types = types.map(|(_, entry)| ("type", entry));
    let errors = errors.map(|(_, error)| ("error", &error.entry));
    let traits = records
        .traits
        .written
        .values()
        .filter(|it| !records.traits.used.contains(&it.key));
    for (kind, entry) in types.chain(errors).chain(traits.map(|it| ("trait", it))) {
        let message = format!("no operation uses the {kind} {}", quote(&entry.key));
        report.add(
            Code::UnusedDefinition,
            &entry.at,
            message,
            Help::with("use it, or remove it", Fix::Remove(entry.at.clone())),
        );
    }
}

/// Warns at the first of the user's tools that is past the limit.
pub(super) fn count_tools(own: &Records, built_in: &Records, report: &mut Report) {
    let fixed = built_in.operations.iter().filter_map(|op| op.mcp_tool());
    let fixed = fixed.count();
    let mut tools = own.operations.iter().filter(|op| op.mcp_tool().is_some());
    let total = fixed + tools.clone().count();
    if let Some(op) = tools.nth(MOST_TOOLS.saturating_sub(fixed)) {
        let subject = Subject::Operation(op.id.clone());
        let at = own.origins.locate(&subject, "/bindings/mcp");
        let message = format!("the service has {total} tools, and some hosts take {MOST_TOOLS}");
        let help = "serve with `--mcp-discovery` and add `large-catalog` to `allow`, or bind fewer operations to MCP";
        report.push(Diagnostic::new(Code::LargeCatalog, at, message, help));
    }
}

/// An agent's tool with no MCP binding is named after its id, which may be taken or too long.
pub(super) fn check_agent_tools(own: &Records, built_in: &Records, report: &mut Report) {
    const LONGEST: usize = 64;
    let is_bound = |op: &&Descriptor| matches!(op.bindings.mcp, Some(Binding::Bound(_)));
    let (bound, unbound): (Vec<_>, Vec<_>) = own.operations.iter().partition(is_bound);
    let named = built_in.operations.iter().chain(bound);
    let mut taken: BTreeMap<_, _> = named
        .filter_map(|op| Some((op.agent_tool()?, &op.id)))
        .collect();
    for op in unbound {
        let Some(name) = op.agent_tool() else {
            continue;
        };
        let (code, fault) = match taken.insert(name.clone(), &op.id) {
            Some(other) => (
                Code::DuplicateTool,
                format!("also that of {}", quote(other)),
            ),
            None if name.len() > LONGEST => (
                Code::InvalidName,
                format!("longer than {LONGEST} characters"),
            ),
            None => continue,
        };
        let at = own
            .origins
            .locate(&Subject::Operation(op.id.clone()), "/stage");
        let message = format!("the name of its agent tool, {}, is {fault}", quote(&name));
        let help = "name the tool with `bindings.mcp`, which `stage: agentic` keeps off MCP";
        report.push(Diagnostic::new(code, at, message, help));
    }
}
