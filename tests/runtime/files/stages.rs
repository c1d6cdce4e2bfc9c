//! One word opens an operation to the application's agent, and one more change of it to MCP.

use std::fs;

use serde_json::json;

use super::toolbox::anthropic;
use super::{Site, person};
use crate::support::{compile, parse, service};

const SETTINGS: &str = "name: fixture\nemit: [agent-tools]\n";
const RECORD: &str = "
id: notes.count
description: Count the notes.
effect: read
stage: STAGE
outputSchema: integer
examples: [{input: {}, output: 3}]
bindings: {rest: GET /count, mcp: count_notes}
";

#[tokio::test]
async fn promotion_is_one_word() {
    let project = tempfile::tempdir().unwrap();
    let root = project.path();
    fs::create_dir(root.join("operations")).unwrap();
    fs::write(root.join("opgen.yaml"), SETTINGS).unwrap();
    let read = |name: &str| fs::read_to_string(root.join("generated").join(name)).unwrap();
    for (stage, agent, mcp) in [
        ("strict", false, false),
        ("agentic", true, false),
        ("mcp", true, true),
    ] {
        let record = RECORD.replace("STAGE", stage);
        fs::write(root.join("operations/notes.yaml"), &record).unwrap();
        crate::support::opgen(root, &["build"]);
        let cell = |present| if present { "`count_notes`" } else { "-" };
        let row = format!("| `GET /count` | {} | - | {} |", cell(mcp), cell(agent));
        assert!(
            read("coverage.md").contains(&row),
            "{}",
            read("coverage.md")
        );
        let schema = json!({"type": "object", "properties": {}, "additionalProperties": false});
        let (name, about) = ("count_notes", "Count the notes.");
        let function = json!({"name": name, "description": about, "parameters": schema});
        for (file, tool) in [
            ("openai", json!({"type": "function", "function": function})),
            (
                "anthropic",
                json!({"name": name, "description": about, "input_schema": schema}),
            ),
        ] {
            let tools = Vec::from_iter(agent.then_some(tool));
            assert_eq!(
                parse(&read(&format!("agent-tools/{file}.json"))),
                json!(tools)
            );
        }

        let documents = compile(SETTINGS, &record);
        let site = Site::start(documents, service(documents, async |_, _| Ok(json!(3)))).await;
        match site.toolboxes.open(person("owner"), ["notes.count"]) {
            Ok(mut toolbox) if agent => {
                let result = toolbox.call(&anthropic(name, json!({}))).await;
                assert_eq!(result.unwrap()["content"], "3");
            }
            opened => assert!(!agent && opened.err().unwrap().to_string().contains("`agentic`")),
        }
        let called = site.server.rpc("tools/call", json!({"name": name})).await;
        assert_eq!(
            called["result"]["structuredContent"] == json!({"result": 3}),
            mcp
        );
    }
}
