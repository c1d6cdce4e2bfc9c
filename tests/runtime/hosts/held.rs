//! The link to a held call's approval, and that nothing a host says approves.

use serde_json::{Value, json};

use super::{Host, Site, call, initialize};
use crate::state::shop::{mode, text};
use crate::support::{answer, tool_result};

/// The one approval that waits, and its link.
async fn waiting(site: &Site) -> (String, String) {
    let inbox = site.reviewer().inbox().await;
    assert_eq!(inbox.len(), 1);
    let id = text(&inbox[0]["id"]);
    let link = format!("{}/_ops/console#/approvals/{id}", site.ada.server.url);
    (id, link)
}

fn answered(mut params: Value, id: &str, action: &str) -> Value {
    params["inputResponses"] = json!({id: {"action": action, "content": {"approved": true}}});
    params
}

#[tokio::test]
async fn every_interface_gives_the_link() {
    let site = Site::open().await;
    let problem = site.ada.call("buy", "1", mode("")).await.unwrap_err();
    let (id, link) = waiting(&site).await;
    assert_eq!(
        problem["data"],
        json!({"approvalId": id, "approvalUrl": link})
    );
    let result = Host::new(&site.ada, true, false)
        .ask("tools/call", call("buy", "1", ""))
        .await
        .unwrap();
    assert_eq!(tool_result(&json!({"result": result})), Err(problem));

    site.reviewer().judge("deny").await;
    let result = Host::new(&site.ada, false, true)
        .ask("tools/call", call("launch", "2", ""))
        .await
        .unwrap();
    let (task, (_, link)) = (
        text(&result["structuredContent"]["id"]),
        waiting(&site).await,
    );
    assert_eq!(result["_meta"]["dev.opgen/approvalUrl"], link);
    assert_eq!(
        result["content"][1]["text"],
        json!({"approvalUrl": link}).to_string()
    );
    assert_eq!(
        site.ada
            .ops(&format!("GET tasks/{task}/result"))
            .await
            .unwrap_err()["data"]["approvalUrl"],
        link
    );
}

#[tokio::test]
async fn a_host_that_opens_the_link_gets_the_result_only_once_a_person_approves() {
    let site = Site::open().await;
    let (host, buy) = (Host::new(&site.ada, false, true), call("buy", "1", ""));
    let asked = host.ask("tools/call", buy.clone()).await.unwrap();
    let (id, link) = waiting(&site).await;
    let elicited = &asked["inputRequests"][&id]["params"];
    assert_eq!(
        [&asked["resultType"], &elicited["mode"], &elicited["url"]],
        ["input_required", "url", &link]
    );
    for (key, action) in [(&*id, "decline"), (&id, "cancel"), ("other", "accept")] {
        let result = host
            .ask("tools/call", answered(buy.clone(), key, action))
            .await
            .unwrap();
        assert_eq!(
            tool_result(&json!({"result": result})).unwrap_err()["code"],
            "approval_required"
        );
    }

    let mut accepted = tokio::spawn(answer(
        host.request("tools/call", answered(buy, &id, "accept")),
    ));
    assert!(
        tokio::time::timeout(std::time::Duration::from_millis(600), &mut accepted)
            .await
            .is_err()
    );
    assert_eq!((waiting(&site).await.0, site.log().len()), (id, 0));
    site.reviewer().judge("approve").await;
    assert_eq!(
        tool_result(&accepted.await.unwrap().unwrap()),
        Ok(json!({"run": 1}))
    );
}

#[tokio::test]
async fn a_task_asks_once_to_have_its_link_opened_and_goes_on_waiting() {
    let site = Site::open().await;
    let host = Host::new(&site.ada, true, true);
    let task = host
        .ask("tools/call", call("launch", "1", ""))
        .await
        .unwrap()["taskId"]
        .take();
    let ((id, link), about) = (waiting(&site).await, json!({"taskId": task}));
    let asked = host.ask("tasks/get", about.clone()).await.unwrap();
    assert_eq!(
        [
            &asked["status"],
            &asked["inputRequests"][&id]["params"]["url"]
        ],
        ["input_required", &link]
    );
    let told = Host::new(&site.ada, true, false)
        .ask("tasks/get", about.clone())
        .await
        .unwrap();
    assert!(
        told["status"] == "working" && text(&told["statusMessage"]).ends_with(&link),
        "{told}"
    );

    host.ask("tasks/update", answered(about.clone(), &id, "accept"))
        .await
        .unwrap();
    assert_eq!(host.ask("tasks/get", about).await, Ok(told));
    assert_eq!((waiting(&site).await.0, site.log().len()), (id, 0));
    site.reviewer().judge("approve").await;
    host.task_until(&task, |it| it["status"] == "completed")
        .await;
}

#[tokio::test]
async fn a_host_of_the_older_revision_is_asked_if_it_has_said_that_it_opens_links() {
    let site = Site::open().await;
    let server = &site.ada.server;
    let buy = async |capabilities| {
        let session = initialize(server, capabilities).await;
        answer(
            server
                .rpc_request("tools/call", call("buy", "1", ""))
                .header("mcp-session-id", session),
        )
        .await
        .unwrap()
    };
    assert_eq!(
        tool_result(&buy(json!({"elicitation": {}})).await).unwrap_err()["code"],
        "approval_required"
    );
    let (error, (id, link)) = (
        buy(json!({"elicitation": {"url": {}}})).await["error"].take(),
        waiting(&site).await,
    );
    let elicited = &error["data"]["elicitations"][0];
    assert_eq!(
        (
            &error["code"],
            text(&elicited["url"]),
            text(&elicited["elicitationId"])
        ),
        (&json!(-32042), link, id)
    );
}
