//! An operation that comes or goes, and the parts of one that are neither policy nor binding.

use serde_json::Value;

use super::Both;
use super::change::{Class, Entry, code};
use crate::model::{Approval, CODE_MODE_TOKEN, Descriptor, Effect, Stage};

/// The keys of a descriptor that some rule judges.
const JUDGED: [&str; 20] = [
    "anonymous",
    "approval",
    "bindings",
    "cost",
    "deprecated",
    "destructive",
    "effect",
    "errors",
    "id",
    "idempotency",
    "inputSchema",
    "openWorld",
    "outputSchema",
    "pagination",
    "programmatic",
    "scopes",
    "secret",
    "stage",
    "task",
    "workflow",
];

/// A built-in operation goes only with the last rule that needs it, whose change has the class.
pub fn removed(op: &Descriptor, entry: &mut Entry) {
    let (class, why) = match op.is_built_in() {
        true => (Class::Risky, "since no record needs it any more".to_owned()),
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
    let mut facts = vec![format!(
        "a {} at {}",
        policy.effect.word(),
        code(&route(op))
    )];
    facts.extend(op.mcp_tool().map(|tool| format!("the tool {}", code(tool))));
    facts.extend((policy.stage == Stage::Agentic).then(|| "an agent tool".to_owned()));
    if policy.effect == Effect::Mutation || policy.approval != Approval::Never {
        facts.push(format!("approval {}", code(policy.approval.word())));
    }
    facts.extend(policy.anonymous.then(|| "anonymous".to_owned()));
    let built_in = if op.is_built_in() { ", built in" } else { "" };
    let message = format!("is new{built_in}: {}", facts.join(", "));
    entry.add(Class::Compatible, "operation-added", "/id", message);
}

pub fn route(op: &Descriptor) -> String {
    let rest = &op.bindings.rest;
    format!("{} {}", rest.method.word(), rest.path)
}

pub(super) fn compare(op: Both<&Descriptor>, json: Both<&Value>, entry: &mut Entry) {
    let Both { old, new } = op;
    entry.rest(json, "", &JUDGED, &["description", "examples", "title"]);
    if old.deprecated != new.deprecated {
        let now = if new.deprecated { "now" } else { "no longer" };
        let message = format!("is {now} deprecated");
        entry.add(
            Class::Compatible,
            "deprecation-changed",
            "/deprecated",
            message,
        );
    }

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
            let judged = ["cursor", "items", "next"];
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
