//! A promotion shows in the diff, with the interface that it opens.

use serde_json::json;

use super::{changes, edited, read};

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
