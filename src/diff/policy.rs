//! Changes to who may call an operation, and on what terms.

use Class::{Breaking, Compatible, Risky, Weakened};

use super::Both;
use super::change::{Class, Entry, Interface, code, codes};
use crate::model::{Descriptor, Effect, Idempotency, Place, Stage, Terms};

pub(super) fn compare(op: Both<&Descriptor>, entry: &mut Entry) {
    let policy = op.map(|op| &op.policy);
    // In full, so that a new field of the policy does not compile until it is judged.
    let Terms {
        effect,
        idempotency,
        task: _,
        stream: _,
        approval,
        programmatic,
        stage: _,
        scopes,
        any_scopes,
        audience,
        anonymous,
        secret,
        recover,
        cost,
        // The last lines have these judged.
        rules: _,
        rate_limit: _,
        upstream_key: _,
        workflow,
        destructive: _,
        open_world,
    } = policy.new;
    let old = policy.old;
    let rule = |stricter: bool| if stricter { Breaking } else { Weakened };
    // Only the handler can tell whether a former mutation has really lost its effect.
    let of_effect = if *effect == Effect::Mutation {
        Weakened
    } else {
        Risky
    };
    let of_secret = match (secret, old.idempotency) {
        (false, _) => Weakened,
        // A repeat no longer gets the output.
        (true, Idempotency::Optional | Idempotency::Required) => Risky,
        (true, Idempotency::None) => Compatible,
    };
    let of_cost = match cost {
        None => Weakened,
        Some(0) if old.cost.is_some() => Weakened,
        Some(_) => Risky,
    };
    // A host asks its user less often once a hint is off.
    let of_hint = |is_on: bool| if is_on { Compatible } else { Risky };
    let of_workflow = if *workflow {
        opening(policy.new)
    } else {
        Breaking
    };
    let of_key = match (old.idempotency, idempotency) {
        (Idempotency::None, Idempotency::Optional) => Compatible,
        (was, is) => rule(*is > was),
    };
    let of_approval = rule(*approval > old.approval);
    let of_programs = rule(*programmatic > old.programmatic);
    // Each key, the name of its change, what its absence means, and the change's class.
    let settings = [
        ("effect", "effect-changed", "", of_effect),
        ("idempotency", "idempotency-changed", "", of_key),
        ("task", "task-changed", "", Breaking),
        ("stream", "stream-changed", "false", Breaking),
        ("approval", "approval-changed", "", of_approval),
        ("programmatic", "programmatic-changed", "", of_programs),
        ("anonymous", "anonymous-changed", "false", rule(!anonymous)),
        ("secret", "secret-changed", "false", of_secret),
        (
            "recover",
            "recover-changed",
            "false",
            if *recover { Compatible } else { Weakened },
        ),
        ("cost", "cost-changed", "none", of_cost),
        ("workflow", "workflow-changed", "false", of_workflow),
        (
            "audience",
            "audience-changed",
            "public",
            rule(!audience.is_public()),
        ),
        (
            "openWorld",
            "hint-changed",
            "true",
            of_hint(*open_world != Some(false)),
        ),
    ];
    let written = policy.map(|it| serde_json::json!(it));
    for (key, name, absent, class) in settings {
        let text = |it: &serde_json::Value| {
            it.get(key)
                .map_or(absent.into(), |it| it.to_string().replace('"', ""))
        };
        let (was, is) = (text(&written.old), text(&written.new));
        if was != is {
            let message = format!("`{key}` goes from {} to {}", code(&was), code(&is));
            entry.add(class, name, &format!("/{key}"), message);
        }
    }

    // Its default follows the effect, whose change is told already.
    let destroys = policy.map(Terms::is_destructive);
    if destroys.differ() && policy.map(|it| it.destructive).differ() {
        let message = format!(
            "`destructive` goes from `{}` to `{}`",
            destroys.old, destroys.new
        );
        let class = of_hint(destroys.new && *effect == Effect::Mutation);
        entry.add(class, "hint-changed", "/destructive", message);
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
    let has_sets = !any_scopes.is_empty() || !old.any_scopes.is_empty();
    if has_sets {
        scope_sets(policy, entry);
    }
    for (ours, theirs, class, name, verb) in both.into_iter().filter(|_| !has_sets) {
        let only: Vec<_> = ours.iter().filter(|it| !theirs.contains(it)).collect();
        if !only.is_empty() {
            let noun = if only.len() == 1 { "scope" } else { "scopes" };
            let message = format!("{verb} the {noun} {}", codes(&only));
            entry.add(class, name, "/scopes", message);
        }
    }
    if old.idempotency.takes_key() && !idempotency.takes_key() {
        key_argument(op, entry);
    }
    stage(op, entry);
    super::rules::compare(op, entry);
    super::upstream::of_operation(op, entry);
}

/// A set of scopes that opens it on one side only. The audience's change is told by itself.
fn scope_sets(policy: Both<&Terms>, entry: &mut Entry) {
    let public = policy.map(|it| Terms {
        audience: Default::default(),
        ..it.clone()
    });
    let (old, new) = (public.old.scope_sets(), public.new.scope_sets());
    let sides = [
        (&old, &new, Breaking, "scope-added", "is no longer"),
        (&new, &old, Weakened, "scope-removed", "is now"),
    ];
    for (ours, theirs, class, name, verb) in sides {
        let suffices = |held: &Vec<&str>| {
            theirs
                .iter()
                .any(|set| set.iter().all(|it| held.contains(it)))
        };
        if let Some(set) = ours.iter().find(|it| !suffices(it)) {
            let held = if set.is_empty() {
                "no scope".to_owned()
            } else {
                format!("only {}", codes(set))
            };
            entry.add(
                class,
                name,
                "/anyScopes",
                format!("{verb} open to a caller with {held}"),
            );
        }
    }
}

/// The class of opening an existing operation to agents or plans.
pub fn opening(policy: &Terms) -> Class {
    match policy.effect {
        Effect::Mutation => Weakened,
        Effect::Read => Compatible,
    }
}

/// Callers could send a key, and now it is refused. Over REST a read ignores it, and a field may
/// have taken the header.
fn key_argument(op: Both<&Descriptor>, entry: &mut Entry) {
    let mut served = &Interface::of(op.old) & &Interface::of(op.new);
    let mut fields = op.new.rest().into_iter().flat_map(|it| it.fields.values());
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

fn stage(op: Both<&Descriptor>, entry: &mut Entry) {
    let (stage, tool) = (op.map(|op| op.policy.stage), op.map(Descriptor::mcp_tool));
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
