//! Chooses the records of the `ops.` operations that a service needs.

use super::records::Records;
use crate::load::Sources;
use crate::model::{ARTIFACT, Approval, Auth, Extra, Options, Terms, Timing};

macro_rules! records {
    ($file:literal) => {
        (
            concat!("<built-in>/", $file),
            include_str!(concat!("../../templates/builtins/", $file)),
        )
    };
}

pub(super) fn needed(own: &Records, auth: &Auth, options: &Options) -> Sources {
    let any = |test: fn(&Terms) -> bool| own.operations.iter().any(|op| test(&op.policy));
    let code_mode = options.emit.contains(&Extra::Typescript) && *auth != Auth::None;
    let files = [
        (true, records!("operations.yaml")),
        (
            any(|p| p.task == Timing::Durable || p.workflow),
            records!("tasks.yaml"),
        ),
        (
            any(|p| p.approval == Approval::PolicyMayRequire),
            records!("approvals.yaml"),
        ),
        (
            any(|p| p.leaves_receipt() || p.workflow),
            records!("receipts.yaml"),
        ),
        (any(|p| p.workflow), records!("plans.yaml")),
        (any(|p| p.cost.is_some()), records!("budget.yaml")),
        (
            own.types.definitions.contains_key(ARTIFACT),
            records!("artifacts.yaml"),
        ),
        (code_mode, records!("code-mode.yaml")),
    ];
    let chosen = files.into_iter().filter(|(needed, _)| *needed);
    let chosen = chosen.map(|(_, (path, text))| (path.to_owned(), text.to_owned()));
    Sources::in_memory(chosen.collect())
}
