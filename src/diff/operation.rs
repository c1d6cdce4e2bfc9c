//! An operation that comes or goes, and the parts of one that are neither policy nor binding.

use serde_json::Value;

use super::Both;
use super::change::{Class, Entry, Interface, code, codes};
use super::pairing::Tie;
use crate::model::{Approval, CODE_MODE_TOKEN, Descriptor, Effect, Rest, Stage};

/// The keys of a descriptor that some rule judges.
const JUDGED: [&str; 28] = [
    "anyScopes",
    "stream",
    "anonymous",
    "approval",
    "audience",
    "bindings",
    "cost",
    "deprecated",
    "destructive",
    "effect",
    "errors",
    "formerly",
    "id",
    "idempotency",
    "inputSchema",
    "openWorld",
    "outputSchema",
    "pagination",
    "programmatic",
    "rateLimit",
    "recover",
    "rules",
    "scopes",
    "secret",
    "stage",
    "task",
    "upstreamKey",
    "workflow",
];

/// A built-in operation goes only with the last rule that needs it, whose change has the class.
pub fn removed(op: &Descriptor, entry: &mut Entry) {
    let (class, why) = match op.is_built_in() {
        true => (Class::Risky, "since no record needs it any more".to_owned()),
        false if op.rest().is_none() => {
            (Class::Breaking, "and with it its waiting tasks".to_owned())
        }
        false => (Class::Breaking, format!("and with it {}", code(&route(op)))),
    };
    entry.add(class, "operation-removed", "", format!("is removed, {why}"));
}

/// Nothing breaks, but a reviewer wants to see who may call it.
pub fn added(op: &Descriptor, entry: &mut Entry) {
    if op.id == CODE_MODE_TOKEN {
        let message = format!(
            "is opened by `emit: [typescript]`: any caller can now make tokens for programs at {}",
            code(&route(op))
        );
        return entry.add(Class::Weakened, "code-mode-opened", "/id", message);
    }
    let policy = &op.policy;
    let mut facts = vec![match op.rest() {
        Some(rest) => format!("a {} at {}", policy.effect.word(), code(&rest.route())),
        None => "a job".to_owned(),
    }];
    facts.extend(op.mcp_tool().map(|tool| format!("the tool {}", code(tool))));
    facts.extend((policy.stage == Stage::Agentic).then(|| "an agent tool".to_owned()));
    if policy.effect == Effect::Mutation || policy.approval != Approval::Never {
        facts.push(format!("approval {}", code(policy.approval.word())));
    }
    facts.extend(op.is_internal().then(|| "internal".to_owned()));
    facts.extend(policy.anonymous.then(|| "anonymous".to_owned()));
    let built_in = if op.is_built_in() { ", built in" } else { "" };
    let message = format!("is new{built_in}: {}", facts.join(", "));
    match policy.anonymous && policy.effect == Effect::Mutation {
        true => entry.add(
            Class::Weakened,
            "anonymous-added",
            "/anonymous",
            message + ", so anyone may call it",
        ),
        false => entry.add(Class::Compatible, "operation-added", "/id", message),
    }
}

pub fn route(op: &Descriptor) -> String {
    op.rest().map_or("no route".to_owned(), Rest::route)
}

/// An id is in no request. But the store has it, and the generated clients' methods follow it.
pub(super) fn ids(op: Both<&Descriptor>, tie: Tie, entry: &mut Entry) {
    let Both { old, new } = op;
    let is_lost = |id: &&String| !new.ids().any(|it| it == *id);
    if old.id != new.id {
        let was = code(&old.id);
        let (class, message) = match is_lost(&&old.id) {
            false => (
                Class::Risky,
                format!("is renamed from {was}, as are its methods in the clients"),
            ),
            true => (
                Class::Breaking,
                format!(
                    "has the {} of {was}, whose stored keys, tasks and approvals are lost unless `formerly` lists it",
                    tie.noun()
                ),
            ),
        };
        entry.add(class, "operation-renamed", "/id", message);
    }
    let unbound = |op: &Descriptor| op.bindings.mcp.as_ref().and_then(|it| it.bound()).is_none();
    if let (Some(was), Some(is)) = (old.agent_tool(), new.agent_tool())
        && was != is
        && unbound(old)
        && unbound(new)
    {
        let message = format!("the tool {} is now {}", code(&was), code(&is));
        entry.add_on(
            &[Interface::AgentTools],
            Class::Breaking,
            "tool-renamed",
            "/id",
            message,
        );
    }
    let dropped = Vec::from_iter(old.formerly.iter().filter(is_lost));
    if !dropped.is_empty() {
        let message = format!(
            "no longer takes on what is stored under {}",
            codes(&dropped)
        );
        entry.add(Class::Risky, "formerly-changed", "/formerly", message);
    }
    let added = Vec::from_iter(
        new.formerly
            .iter()
            .filter(|id| !old.ids().any(|it| it == *id)),
    );
    if !added.is_empty() {
        let message = format!("takes on what is stored under {}", codes(&added));
        entry.add(Class::Risky, "formerly-changed", "/formerly", message);
    }
}

/// A sunset that comes sooner takes back a promise.
fn deprecation(op: Both<&Descriptor>, entry: &mut Entry) {
    let details = op.map(|it| it.deprecated.details());
    let sunset = details.map(|it| it.and_then(|it| it.sunset));
    let (class, message) = match (details.old, details.new, sunset.old, sunset.new) {
        _ if !details.differ() => return,
        (_, None, ..) => (Class::Compatible, "is no longer deprecated".to_owned()),
        (None, .., None) => (Class::Compatible, "is now deprecated".to_owned()),
        (.., None, Some(day)) => (
            Class::Compatible,
            format!("is now deprecated, and may be gone from {day}"),
        ),
        (.., Some(was), Some(is)) if was != is => {
            let class = if is < was {
                Class::Risky
            } else {
                Class::Compatible
            };
            (class, format!("moves its sunset from {was} to {is}"))
        }
        _ => (Class::Compatible, "changes its `deprecated`".to_owned()),
    };
    entry.add(class, "deprecation-changed", "/deprecated", message);
}

pub(super) fn compare(op: Both<&Descriptor>, json: Both<&Value>, entry: &mut Entry) {
    let Both { old, new } = op;
    entry.rest(json, "", &JUDGED, &["description", "examples", "title"]);
    deprecation(op, entry);
    let output = match (&old.output_schema, &new.output_schema) {
        (Some(_), None) => Some((Class::Breaking, "output-removed", "no longer has an output")),
        (None, Some(_)) => Some((Class::Compatible, "output-added", "now has an output")),
        _ => None,
    };
    if let Some((class, name, message)) = output {
        entry.add(class, name, "/outputSchema", message.to_owned());
    }

    let paging = match (&old.pagination, &new.pagination) {
        (Some(_), None) => Some((Class::Breaking, "is no longer paged")),
        (None, Some(_)) => Some((Class::Compatible, "is now paged")),
        (was, is) => {
            let judged = ["cursor", "items", "link", "next"];
            entry.rest(json.at("pagination"), "/pagination", &judged, &[]);
            (was != is).then_some((Class::Breaking, "is paged by other fields"))
        }
    };
    if let Some((class, message)) = paging {
        entry.add(
            class,
            "pagination-changed",
            "/pagination",
            message.to_owned(),
        );
    }

    let errors = new.errors.iter().enumerate();
    for (at, name) in errors.filter(|(_, name)| !old.errors.contains(name)) {
        let message = format!("may now fail with {}", code(name));
        let pointer = format!("/errors/{at}");
        entry.add(Class::Risky, "error-added", &pointer, message);
    }
    for name in old.errors.iter().filter(|name| !new.errors.contains(name)) {
        let message = format!("no longer fails with {}", code(name));
        entry.add(Class::Compatible, "error-removed", "/errors", message);
    }
}
