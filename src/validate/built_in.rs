//! Chooses the records of the `ops.` operations that a service needs.

use include_dir::{Dir, include_dir};

use super::records::Records;
use crate::load::Sources;
use crate::model::needs::BUILT_INS;
use crate::model::{ARTIFACT, Auth, Extra, Options};

static RECORDS: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates/builtins");

pub(super) fn needed(own: &Records, auth: &Auth, options: &Options) -> Sources {
    let by_policy =
        BUILT_INS.map(|(name, test)| (name, own.operations.iter().any(|op| test(&op.policy))));
    let keeps_state = by_policy.iter().any(|(_, is_needed)| *is_needed);
    let others = [
        ("operations", true),
        ("me", true),
        ("lists", keeps_state),
        ("artifacts", own.types.definitions.contains_key(ARTIFACT)),
        (
            "code-mode",
            options.emit.contains(&Extra::Typescript) && *auth != Auth::None,
        ),
    ];
    let chosen = by_policy
        .into_iter()
        .chain(others)
        .filter(|(_, is_needed)| *is_needed);
    let files = chosen.filter_map(|(name, _)| {
        let text = RECORDS.get_file(format!("{name}.yaml"))?.contents_utf8()?;
        // Records with no such policy may describe another's API, which could not answer the tool.
        let tool = if name == "me" && keeps_state {
            "  mcp: ops_me\n"
        } else {
            ""
        };
        Some((format!("<built-in>/{name}.yaml"), format!("{text}{tool}")))
    });
    Sources::in_memory(files.collect())
}
