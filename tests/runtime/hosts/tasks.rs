//! The tasks extension.

use serde_json::{Value, json};

use super::{Host, Site, call};
use crate::state::shop::text;
use crate::support::parse;

fn has_ended(task: &Value) -> bool {
    task["status"] != "working"
}

#[tokio::test]
async fn a_task_shows_its_progress_and_ends_in_the_tools_own_result() {
    let site = Site::open().await;
    let host = Host::new(&site.ada, true, false);
    let created = host
        .ask("tools/call", call("build", "1", "wait"))
        .await
        .unwrap();
    let id = &created["taskId"];
    assert_eq!(
        [&created["resultType"], &created["status"]],
        ["task", "working"]
    );
    host.task_until(id, |it| it["statusMessage"] == "1 of 3: mixing")
        .await;
    assert_eq!(site.ada.status(&text(id)).await, "running");
    site.shared.go.add_permits(1);

    let task = host.task_until(id, has_ended).await;
    assert_eq!(
        (&task["status"], &task["result"]["structuredContent"]),
        (&json!("completed"), &json!({"run": 1}))
    );
    assert_eq!(
        task["result"]["_meta"]["dev.opgen/receiptId"],
        site.ada.result(&text(id)).await["receiptId"]
    );
    assert!(
        task["lastUpdatedAt"].as_str() > created["createdAt"].as_str()
            && task["ttlMs"].as_u64() > Some(30 * 86_400_000)
            && task.get("statusMessage").is_none(),
        "{task}"
    );
    assert_eq!(
        host.ask("tools/call", call("build", "1", "wait"))
            .await
            .unwrap()["taskId"],
        *id
    );
    assert_eq!(site.log(), ["began", "ended"]);
}

#[tokio::test]
async fn a_problem_is_a_result_an_unknown_outcome_a_failure_and_a_cancellation_neither() {
    let site = Site::open().await;
    let host = Host::new(&site.ada, true, false);
    let start = async |mode| {
        host.ask("tools/call", call("build", mode, mode))
            .await
            .unwrap()["taskId"]
            .take()
    };
    let waiting = start("wait").await;
    site.until_log(&["began"]).await;
    host.ask("tasks/cancel", json!({"taskId": waiting}))
        .await
        .unwrap();
    assert_eq!(
        host.task_until(&waiting, has_ended).await["status"],
        "cancelled"
    );

    let declined = host.task_until(&start("declined").await, has_ended).await;
    assert_eq!(
        (&declined["status"], &declined["result"]["isError"]),
        (&json!("completed"), &json!(true))
    );
    assert_eq!(
        parse(&text(&declined["result"]["content"][0]["text"]))["code"],
        "declined"
    );
    let failed = host.task_until(&start("internal").await, has_ended).await;
    assert_eq!(
        [&failed["status"], &failed["error"]["data"]["code"]],
        ["failed", "outcome_unknown"]
    );
}

#[tokio::test]
async fn a_task_is_only_its_owners() {
    let site = Site::open().await;
    let owner = Host::new(&site.ada, true, true);
    let id = owner
        .ask("tools/call", call("launch", "1", ""))
        .await
        .unwrap()["taskId"]
        .take();
    let others = [
        site.customer("--name eve --kind agent"),
        site.customer("--name ada --kind agent --tenant other"),
        site.reviewer(),
    ];
    for method in ["tasks/get", "tasks/update", "tasks/cancel"] {
        let about = |id: &Value| json!({"taskId": id, "inputResponses": {}});
        let unknown = owner
            .ask(method, about(&json!("task_0")))
            .await
            .unwrap_err();
        assert_eq!(unknown["code"], -32602);
        for other in &others {
            assert_eq!(
                Host::new(other, true, true).ask(method, about(&id)).await,
                Err(unknown.clone())
            );
        }
        let nobody = Host {
            server: site.ada.server.with_token("opgen_0"),
            capabilities: owner.capabilities.clone(),
        };
        assert_eq!(
            nobody
                .request(method, about(&id))
                .send()
                .await
                .unwrap()
                .status(),
            401
        );
    }
    assert_eq!(site.ada.status(&text(&id)).await, "awaiting_approval");
}

#[tokio::test]
async fn a_host_without_the_extension_keeps_the_view_and_its_schema() {
    let site = Site::open().await;
    for has_tasks in [false, true] {
        let listed = Host::new(&site.ada, has_tasks, false)
            .ask("tools/list", json!({}))
            .await
            .unwrap();
        let has_schema = |name| {
            listed["tools"]
                .as_array()
                .unwrap()
                .iter()
                .any(|it| it["name"] == name && it["outputSchema"].is_object())
        };
        assert_eq!(
            ["build", "pay", "ops_tasks_get"].map(has_schema),
            [!has_tasks, true, true]
        );
        assert_eq!(listed["cacheScope"], "private");
    }
    let host = Host::new(&site.ada, false, false);
    let view = host
        .ask("tools/call", call("build", "1", ""))
        .await
        .unwrap()["structuredContent"]
        .take();
    assert_eq!(view.as_object().unwrap().len(), 5);
    assert_eq!(
        host.ask("tasks/get", json!({"taskId": view["id"]}))
            .await
            .unwrap_err()["code"],
        -32021
    );
}

#[tokio::test]
async fn an_output_that_need_not_be_an_object_is_wrapped_even_when_it_is_one() {
    let site = Site::open().await;
    let host = Host::new(&site.ada, true, false);
    let id = host.ask("tools/call", call("seek", "", "")).await.unwrap()["taskId"].take();
    assert_eq!(
        host.task_until(&id, has_ended).await["result"]["structuredContent"],
        json!({"result": {"run": 1}})
    );
}
