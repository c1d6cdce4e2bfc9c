//! What opens a service to agents shows in the diff, with the interface that it opens.

use serde_json::json;

use super::{CONTRACT, changes, edited, read};
use crate::support::Project;

#[test]
fn each_promotion_is_one_change() {
    let at = |stage| read("a", &format!("examples: [{{input: {{}}}}]\nstage: {stage}"));
    for (before, after, opened) in [
        ("strict", "agentic", "agent-tools"),
        ("agentic", "mcp", "mcp"),
    ] {
        let changes = changes(&edited(&at(before), &at(after)));
        let told = changes
            .iter()
            .map(|it| json!([it["class"], it["code"], it["interfaces"]]));
        assert_eq!(
            Vec::from_iter(told),
            [json!(["compatible", "stage-changed", [opened]])]
        );
    }
}

#[test]
fn opening_code_mode_is_weakened_and_no_other_built_in_operation_is() {
    let project = Project::built(&read("a", ""));
    let told = || {
        let changes = changes(&project).into_iter();
        Vec::from_iter(changes.map(|it| json!([it["class"], it["code"], it["operation"]])))
    };
    project.write("opgen.yaml", "emit: [typescript]");
    assert_eq!(
        told(),
        [json!([
            "weakened",
            "code-mode-opened",
            "ops.codeMode.token"
        ])]
    );

    project.run(&["build"]).exits(0);
    let mut older = project.json(CONTRACT);
    older["operations"]
        .as_array_mut()
        .unwrap()
        .retain(|op| op["id"] != "ops.list");
    project.write(CONTRACT, older.to_string());
    assert_eq!(
        told(),
        [json!(["compatible", "operation-added", "ops.list"])]
    );
}
