//! Changes to who may call an operation, and on what terms.

use super::Both;
use super::change::{Class, Entry, Interface, code, codes};
use crate::model::{Effect, Idempotency, Operation, Place, Policy, Stage};
use Class::{Breaking, Compatible, Risky, Weakened};

pub(super) fn compare(op: Both<&Operation>, entry: &mut Entry) {
    let policy = op.map(|op| &op.policy);
    // In full, so that a new field of the policy does not compile until it is judged.
    let Policy {
        effect,
        idempotency,
        task,
        approval,
        programmatic,
        stage: _,
        scopes,
        anonymous,
        secret,
        cost,
        workflow,
        destructive,
        open_world,
    } = policy.new;
    let old = policy.old;
    let rule = |stricter: bool| if stricter { Breaking } else { Weakened };
    let mut setting = |key: &str, name, class, was: &dyn ToString, is: &dyn ToString| {
        let (was, is) = (was.to_string(), is.to_string());
        if was != is {
            let message = format!("`{key}` goes from {} to {}", code(&was), code(&is));
            entry.add(class, name, &format!("/{key}"), message);
        }
    };

    // Only the handler can tell whether a former mutation has really lost its effect.
    let class = if *effect == Effect::Mutation {
        Weakened
    } else {
        Risky
    };
    setting(
        "effect",
        "effect-changed",
        class,
        &old.effect.word(),
        &effect.word(),
    );
    let class = rule(*idempotency > old.idempotency);
    let words = (old.idempotency.word(), idempotency.word());
    setting(
        "idempotency",
        "idempotency-changed",
        class,
        &words.0,
        &words.1,
    );
    setting(
        "task",
        "task-changed",
        Breaking,
        &old.task.word(),
        &task.word(),
    );
    let class = rule(*approval > old.approval);
    setting(
        "approval",
        "approval-changed",
        class,
        &old.approval.word(),
        &approval.word(),
    );
    let class = rule(*programmatic > old.programmatic);
    let words = (old.programmatic.word(), programmatic.word());
    setting(
        "programmatic",
        "programmatic-changed",
        class,
        &words.0,
        &words.1,
    );
    setting(
        "anonymous",
        "anonymous-changed",
        rule(!anonymous),
        &old.anonymous,
        anonymous,
    );

    let class = match (secret, old.idempotency) {
        (false, _) => Weakened,
        // A repeat no longer gets the output.
        (true, Idempotency::Required) => Risky,
        (true, Idempotency::None) => Compatible,
    };
    setting("secret", "secret-changed", class, &old.secret, secret);
    let class = match cost {
        None => Weakened,
        Some(0) if old.cost.is_some() => Weakened,
        Some(_) => Risky,
    };
    let credits = |cost: Option<u64>| cost.map_or("none".to_owned(), |cost| cost.to_string());
    setting(
        "cost",
        "cost-changed",
        class,
        &credits(old.cost),
        &credits(*cost),
    );
    let class = if *workflow {
        opening(policy.new)
    } else {
        Breaking
    };
    setting(
        "workflow",
        "workflow-changed",
        class,
        &old.workflow,
        workflow,
    );

    // A host asks its user less often once a hint is off.
    let hints = [
        ("destructive", old.destructive, destructive),
        ("openWorld", old.open_world, open_world),
    ];
    for (key, was, is) in hints {
        let (was, is) = (was.unwrap_or(true), is.unwrap_or(true));
        setting(
            key,
            "hint-changed",
            if is { Compatible } else { Risky },
            &was,
            &is,
        );
    }

    let both = [
        (scopes, &old.scopes, Breaking, "scope-added", "now needs"),
        (
            &old.scopes,
            scopes,
            Weakened,
            "scope-removed",
            "no longer needs",
        ),
    ];
    for (ours, theirs, class, name, verb) in both {
        let only: Vec<_> = ours.iter().filter(|it| !theirs.contains(it)).collect();
        if !only.is_empty() {
            let noun = if only.len() == 1 { "scope" } else { "scopes" };
            entry.add(
                class,
                name,
                "/scopes",
                format!("{verb} the {noun} {}", codes(&only)),
            );
        }
    }
    if old.idempotency > *idempotency {
        key_argument(op, entry);
    }
    stage(op, entry);
}

/// The class of opening an existing operation to agents or plans.
pub fn opening(policy: &Policy) -> Class {
    match policy.effect {
        Effect::Mutation => Weakened,
        Effect::Read => Compatible,
    }
}

/// Callers had to send a key, and now it is refused. Over REST a read ignores it, and a field may
/// have taken the header.
fn key_argument(op: Both<&Operation>, entry: &mut Entry) {
    let mut served = &Interface::of(op.old) & &Interface::of(op.new);
    let mut fields = op.new.bindings.rest.fields.values();
    let is_bound = fields
        .any(|it| it.place == Place::Header && it.name.eq_ignore_ascii_case("idempotency-key"));
    if is_bound || op.new.policy.effect == Effect::Read {
        served.remove(&Interface::Rest);
    }
    if !served.is_empty() {
        let message = "no longer takes the idempotency key that its callers send".to_owned();
        let on = Vec::from_iter(served);
        entry.add_on(&on, Breaking, "key-removed", "/idempotency", message);
    }
}

fn stage(op: Both<&Operation>, entry: &mut Entry) {
    let (stage, tool) = (op.map(|op| op.policy.stage), op.map(Operation::mcp_tool));
    if !stage.differ() {
        return;
    }
    let mut message = format!(
        "`stage` goes from `{}` to `{}`",
        stage.old.word(),
        stage.new.word()
    );
    let mut on = Vec::new();
    if let Some(name) = tool.old.or(tool.new) {
        let verb = if tool.new.is_some() {
            "served"
        } else {
            "removed"
        };
        message = format!("the tool {} is {verb}: {message}", code(name));
        on.push(Interface::Mcp);
    }
    if on.is_empty() || stage.old.max(stage.new) == Stage::Agentic {
        on.push(Interface::AgentTools);
    }
    let class = match stage.new > stage.old {
        true => opening(&op.new.policy),
        false => Breaking,
    };
    // Most records imply their stage by having a tool or none.
    let (name, pointer) = match (tool.old, tool.new) {
        _ if op.map(|op| &op.bindings.mcp).differ() && tool.new.is_some() => {
            ("tool-added", "/bindings/mcp")
        }
        (Some(_), None) if op.map(|op| &op.bindings.mcp).differ() => {
            ("tool-removed", "/bindings/mcp")
        }
        _ => ("stage-changed", "/stage"),
    };
    entry.add_on(&on, class, name, pointer, message);
}
