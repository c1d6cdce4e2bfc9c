//! The toolbox, given the tool calls that a model would write.

use hosting_api::runtime::Toolbox;
use serde_json::{Value, json};

use super::example::{BLUE, RED, photo, png};
use super::{Site, person, upload};
use crate::support::parse;

pub fn anthropic(name: &str, input: Value) -> Value {
    json!({"type": "tool_use", "id": "toolu_1", "name": name, "input": input})
}

fn openai(name: &str, arguments: &str) -> Value {
    json!({"id": "call_1", "type": "function", "function": {"name": name, "arguments": arguments}})
}

/// The output or the problem.
async fn content(toolbox: &mut Toolbox, call: Value) -> Value {
    let result = toolbox.call(&call).await.unwrap();
    parse(result["content"].as_str().unwrap())
}

async fn hosting(data: &tempfile::TempDir) -> Site {
    let service = hosting_server::service(crate::support::data_in(data.path()));
    Site::start(hosting_api::DOCUMENTS, service).await
}

#[tokio::test]
async fn two_file_actions_are_chained_by_label_and_logged() {
    let data = tempfile::tempdir().unwrap();
    let site = hosting(&data).await;
    let allowlist = ["images.resize", "images.overlay"];
    let mut toolbox = site.toolboxes.open(person("owner"), allowlist).unwrap();
    for (all, name) in [
        (hosting_api::OPENAI_TOOLS, "/function/name"),
        (hosting_api::ANTHROPIC_TOOLS, "/name"),
    ] {
        let tools = toolbox.tools(all).unwrap();
        let names: Vec<_> = tools.iter().map(|it| it.pointer(name).unwrap()).collect();
        assert_eq!(names, ["overlay_image", "resize_image"]);
    }
    toolbox
        .add_file("photo", "image/png", photo())
        .await
        .unwrap();
    toolbox
        .add_file("logo", "image/png", png(1, &[BLUE]))
        .await
        .unwrap();

    let resize =
        json!({"image": {"id": "photo"}, "width": 2, "label": "small", "idempotencyKey": "1"});
    let resize = openai("resize_image", &resize.to_string());
    let result = toolbox.call(&resize).await.unwrap();
    let picture = json!({"image": toolbox.artifact("small"), "width": 2, "height": 1});
    let text = picture.to_string();
    assert_eq!(
        result,
        json!({"role": "tool", "tool_call_id": "call_1", "content": text})
    );

    let overlay =
        json!({"image": "small", "overlay": {"label": "logo"}, "x": 1, "idempotencyKey": "2"});
    let result = toolbox
        .call(&anthropic("overlay_image", overlay))
        .await
        .unwrap();
    let text =
        json!({"image": toolbox.artifact("overlaid.png"), "width": 2, "height": 1}).to_string();
    assert_eq!(
        result,
        json!({"type": "tool_result", "tool_use_id": "toolu_1", "content": text, "is_error": false})
    );
    assert_eq!(
        toolbox.read_file("overlaid.png").await,
        Ok(png(2, &[RED, BLUE]))
    );

    assert_eq!(content(&mut toolbox, resize).await, picture);
    let log = toolbox.log();
    assert_eq!(
        log[0].lines,
        ["Read photo, 4x2.", "Resized it to 2x1.", "Wrote small."]
    );
    assert_eq!(
        log[1].lines[2..],
        ["Drew logo at 1,0.", "Wrote overlaid.png."]
    );
    assert_eq!(log[2], log[0], "a replay has the first call's receipt");
}

#[tokio::test]
async fn a_refusal_is_a_result_and_a_step() {
    let site = Site::fixture(|it| it).await;
    let others = upload(&site.server.with_token("other"), "a", "abc").await;
    let mut toolbox = site
        .toolboxes
        .open(person("reviewer"), ["echo", "shout"])
        .unwrap();
    let cases = [
        (anthropic("make", json!({"labels": ["a"]})), "forbidden"),
        (anthropic("nothing", json!({})), "forbidden"),
        (
            anthropic("echo", json!({"one": {"id": "unknown label"}})),
            "not_found",
        ),
        (anthropic("echo", json!({"one": others})), "not_found"),
        (anthropic("shout", json!({})), "idempotency_key_required"),
        (openai("echo", "{\"note\": "), "invalid_input"),
        (openai("echo", "[]"), "invalid_input"),
    ];
    for (call, code) in &cases {
        assert_eq!(content(&mut toolbox, call.clone()).await["code"], *code);
        assert_eq!(
            toolbox
                .log()
                .last()
                .unwrap()
                .problem
                .as_ref()
                .unwrap()
                .code(),
            *code
        );
    }
    assert_eq!(site.blobs(), 1);
    assert_eq!(toolbox.call(&cases[0].0).await.unwrap()["is_error"], true);
    let text = json!({"type": "text", "text": "Hello"});
    assert_eq!(
        toolbox.call(&text).await.unwrap_err().code(),
        "invalid_input"
    );
}

#[tokio::test]
async fn a_person_s_call_is_an_agent_s_and_so_is_its_task() {
    let site = Site::fixture(|it| it).await;
    let allowlist = ["echo", "shout", "ops.tasks.result"];
    let mut toolbox = site.toolboxes.open(person("owner"), allowlist).unwrap();
    let item = json!({"type": "function_call", "call_id": "c", "name": "echo", "arguments": ""});
    let result = json!({"type": "function_call_output", "call_id": "c", "output": "{}"});
    assert_eq!(toolbox.call(&item).await, Ok(result));
    assert_eq!(toolbox.log()[0].lines, ["Agent called"]);

    toolbox
        .add_file("quiet", "text/plain", "abc")
        .await
        .unwrap();
    let shout = anthropic("shout", json!({"text": "quiet", "idempotencyKey": "1"}));
    let task = content(&mut toolbox, shout).await;
    let waited = [
        "ops",
        "tasks",
        "get",
        task["id"].as_str().unwrap(),
        "--wait",
    ];
    assert_eq!(site.server.cli(&waited).await.status, 0);
    content(
        &mut toolbox,
        anthropic("ops_tasks_result", json!({"id": task["id"]})),
    )
    .await;
    assert_eq!(toolbox.log()[2].lines, ["Agent called"]);
    assert_eq!(toolbox.read_file("loud.txt").await.unwrap(), b"ABC");
}

#[tokio::test]
async fn a_plan_holds_nothing_that_is_off_the_allowlist() {
    let site = Site::fixture(|it| it).await;
    let draft = json!({"nodes": [{"id": "a", "operation": "echo"}]});
    let prepare = anthropic("ops_plans_prepare", draft);
    let open = |ids: &[&str]| site.toolboxes.open(person("owner"), ids).unwrap();
    let mut wide = open(&["ops.plans.prepare", "echo"]);
    let plan = crate::state::shop::eventually(async || {
        Some(content(&mut wide, prepare.clone()).await).filter(|it| it["code"] != "unavailable")
    })
    .await;
    assert_eq!(plan["status"], "prepared", "{plan}");

    let mut narrow = open(&["ops.plans.prepare", "ops.plans.apply"]);
    let apply = json!({"id": plan["id"], "digest": plan["digest"], "idempotencyKey": "1"});
    for call in [prepare, anthropic("ops_plans_apply", apply)] {
        let refused = content(&mut narrow, call).await;
        assert_eq!(refused["code"], "forbidden");
        assert_eq!(refused["detail"], "Node `a`: `echo` is not allowed here.");
    }
}
