//! `import --guard`.

use serde_json::{Value, json};

use super::case;
use super::own::comes_back;
use crate::support::Project;

fn guarded() -> (Project, Value) {
    let project = Project::empty();
    project.write("api.yaml", std::fs::read(case("guarded.yaml")).unwrap());
    let report = project
        .run(&["import", "--guard", "api.yaml", "--format", "json"])
        .exits(0)
        .json();
    project.run(&["build", "--deny-warnings"]).exits(0);
    (project, report)
}

fn operation(project: &Project, id: &str) -> Value {
    let contract = project.json("generated/contract.json");
    contract["operations"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["id"] == id)
        .unwrap()
        .clone()
}

#[test]
fn the_documents_hosts_and_credentials_become_the_gateways_business() {
    let (project, report) = guarded();
    let service = &project.json("generated/contract.json")["service"];
    assert_eq!(
        (&service["auth"], &service["servers"]),
        (&json!({"scheme": "bearer"}), &json!(["/v1"]))
    );
    assert_eq!(service["upstream"]["auth"]["header"], "X-Api-Key");
    assert_eq!(
        service["upstream"]["reserved"],
        json!(["POST /jars/purge", "POST /jars/{id}:smash"])
    );
    assert!(project.path("generated/console/index.html").exists());
    assert_eq!(operation(&project, "misc.getStatus").get("anonymous"), None);

    let jar = operation(&project, "jars.addJar");
    assert_eq!(
        [&jar["idempotency"], &jar["approval"]],
        ["optional", "policy_may_require"]
    );
    assert_eq!(
        (
            jar.get("upstreamKey"),
            &jar["inputSchema"]["additionalProperties"]
        ),
        (None, &json!(false))
    );

    let pay = operation(&project, "misc.pay");
    let rest = &pay["bindings"]["rest"];
    assert_eq!(
        (&pay["upstreamKey"], &rest["fields"]),
        (&json!("Idempotency-Key"), &json!({}))
    );
    assert_eq!((rest.get("server"), rest.get("auth")), (None, None));
    assert_eq!(
        rest["upstream"],
        json!({"auth": {"scheme": "bearer"}, "server": "https://pay.pantry.example/v3"})
    );

    assert_eq!(
        report["skipped"],
        json!([{"operation": "POST /chat", "reason": "a mutation that streams can't be held for approval"}])
    );
    for words in [
        "PANTRY_UPSTREAM_TOKEN=… opgen serve --upstream URL",
        "the whole `X-Api-Key` header",
        "scopes: pay.",
    ] {
        assert!(report["next"].to_string().contains(words), "{report}");
    }
    comes_back(&project.path("generated"));
}

#[test]
fn an_update_keeps_the_users_rules_and_guards_what_is_new() {
    let (project, _) = guarded();
    project.edit(
        "operations/jars/add-jar.yaml",
        "bindings:",
        "rules: {hold: \"input.name == 'caviar'\"}\nbindings:",
    );
    project.edit("api.yaml", "  /chat:", "  /all:\n    delete: {operationId: clear, summary: Clear., tags: [jars], security: [], responses: {'204': {description: Gone.}}}\n  /chat:");
    let report = project
        .run(&["import", "--update", "api.yaml", "--format", "json"])
        .exits(0)
        .json();
    assert_eq!(
        report["updates"],
        json!([{"kind": "added", "record": "jars.clear", "at": []}])
    );
    project.run(&["build"]).exits(0);
    let clear = operation(&project, "jars.clear");
    assert_eq!(
        (&clear["approval"], clear.get("anonymous")),
        (&json!("policy_may_require"), None)
    );
    assert_eq!(
        operation(&project, "jars.addJar")["rules"]["hold"],
        "input.name == 'caviar'"
    );

    // A rule must not go on about a field that the API has renamed.
    project.edit(
        "api.yaml",
        "required: [name], properties: {name:",
        "required: [title], properties: {title:",
    );
    project
        .run(&["import", "--update", "api.yaml"])
        .exits(3)
        .says("`input` has no member `name`");
}

#[test]
fn a_tool_list_has_no_upstream_to_guard() {
    let (project, tools) = (Project::empty(), case("tools.json"));
    project
        .run(&["import", "--guard", tools.to_str().unwrap()])
        .exits(3)
        .says("`--guard` is for an HTTP API");
}
