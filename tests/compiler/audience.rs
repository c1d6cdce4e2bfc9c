//! `audience: internal`, in the files that are handed out.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::Project;

/// Whatever only internal operations use has "zebra" in its name.
const RECORDS: &str = "types:
  Shared: {type: object, properties: {name: string}}
  ZebraInput: {properties: {id: string, inner: ZebraInner}}
  ZebraInner: {type: object, properties: {a: Shared}}
  ZebraRow: {type: object, properties: {name: Shared, zebra_note: string}}
  ZebraData: {type: object}
  ZebraIdle: string
  Row: {derive: ZebraRow, pick: [name]}
  Query: {required: [key], properties: {key: string}}
errors:
  zebra_failed: {status: 409, title: Zebra, dataSchema: ZebraData}
  shared_failure: {status: 409, title: Shared}
traits:
  staff: {audience: internal, effect: read, description: Zebras., scopes: [zebra]}
---
id: rows.get
description: Shows a row.
effect: read
inputSchema: Query
outputSchema: Row
errors: [shared_failure]
bindings: {rest: 'GET /rows/{key}', mcp: get_row, cli: rows get}
---
id: rows.a_zebra
formerly: [zebra]
use: [staff]
inputSchema: {$ref: ZebraInput, required: [zebra], properties: {zebra: string, local: Local}, $defs: {Local: object}}
outputSchema: ZebraRow
errors: [zebra_failed, shared_failure]
bindings: {rest: 'POST /rows/{zebra}', mcp: zebra, cli: rows zebra}
---
id: zebras.count
use: [staff]
task: durable
bindings: {rest: {omit: Zebras count themselves.}}
";

fn built() -> Project {
    let project = Project::with(RECORDS);
    let emit = "emit: [internal, openapi-3.0, typescript, agent-tools, llms-txt, console]";
    project.write("opgen.yaml", format!("{emit}\nunknownMembers: refuse\n"));
    project.run(&["build"]).exits(0);
    project
}

#[test]
fn only_the_servers_own_files_name_what_is_internal() {
    let project = built();
    let naming = project
        .files("generated")
        .into_iter()
        .filter(|(path, text)| {
            format!("{}{text}", path.display())
                .to_lowercase()
                .contains("zebra")
        });
    let tops = naming.map(|(path, _)| path.iter().next().unwrap().to_str().unwrap().to_owned());
    let own = [
        ".opgen-files",
        "contract.json",
        "coverage.md",
        "internal",
        "internal.json",
        "merge-guard.txt",
        "src",
    ];
    assert_eq!(BTreeSet::from_iter(tops), own.map(String::from).into());
    let types = project.read("generated/typescript/types.d.ts");
    assert!(
        types.contains("type Query") && types.contains("type Shared"),
        "{types}"
    );
    assert!(
        project
            .read("generated/internal/typescript/groups/rows.d.ts")
            .contains("aZebra")
    );
}

/// With its lists in one order.
fn sorted(value: &mut Value) {
    match value {
        Value::Array(items) => items.sort_by_key(Value::to_string),
        Value::Object(members) => members.values_mut().for_each(sorted),
        _ => {}
    }
}

#[test]
fn the_build_script_puts_the_complete_documents_together() {
    let project = built();
    project.write("built/.keep", "");
    opgen::generated::assemble(&project.path("generated"), &project.path("built")).unwrap();
    for name in [
        "openapi.json",
        "mcp.json",
        "agent-tools/openai.json",
        "agent-tools/anthropic.json",
    ] {
        let [built, emitted] = ["built", "generated/internal"].map(|folder| {
            let mut document = project.json(&format!("{folder}/{name}"));
            sorted(&mut document);
            document
        });
        assert_eq!(built, emitted, "{name}");
    }
    assert_eq!(
        project.read("built/llms.txt"),
        project.read("generated/internal/llms.txt")
    );
    let public = project.read("built/contract.json");
    assert!(
        public.contains("rows.get") && !public.to_lowercase().contains("zebra"),
        "{public}"
    );
}

#[test]
fn a_service_with_nothing_internal_has_no_build_script() {
    let project = built();
    project.edit("operations/a.yaml", "audience: internal, ", "");
    project.run(&["build"]).exits(0);
    for name in ["build.rs", "internal.json", "src/bin/internal.rs"] {
        assert!(!project.path("generated").join(name).exists(), "{name}");
    }
}
