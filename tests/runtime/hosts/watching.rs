//! The progress of an immediate call, and its cancellation.

use std::io::{BufRead, BufReader, Write};

use serde_json::{Value, json};

use super::{DOCUMENTS, Host, Site, call, initialize};
use crate::server::process::Program;
use crate::sign_in::issuer::changed;
use crate::state::shop::{mode, text};
use crate::support::{Server, answer, parse, tool_result, with_json};

#[tokio::test]
async fn progress_comes_while_the_call_runs_and_only_the_latest_of_a_burst() {
    let site = Site::open().await;
    let mut params = call("pay", "1", "wait");
    params["_meta"] = json!({"progressToken": "p"});
    let mut response = Host::new(&site.ada, false, false)
        .request("tools/call", params)
        .send()
        .await
        .unwrap();
    let mut events = String::new();
    while let Some(piece) = response.chunk().await.unwrap() {
        events += str::from_utf8(&piece).unwrap();
        site.shared.go.add_permits(events.contains("mixing").into());
    }
    let messages = Vec::from_iter(
        events
            .lines()
            .filter_map(|it| it.strip_prefix("data: "))
            .map(parse),
    );
    assert_eq!(messages.len(), 3, "{events}");
    assert_eq!(
        messages[0]["params"],
        json!({"progressToken": "p", "progress": 1.0, "total": 3.0, "message": "mixing"})
    );
    assert_eq!(
        messages[1]["params"],
        json!({"progressToken": "p", "progress": 1000.0})
    );
    assert_eq!(tool_result(&messages[2]), Ok(json!({"run": 1})));
}

async fn cancel(server: &Server, session: &str, id: u32) {
    let notice =
        json!({"jsonrpc": "2.0", "method": "notifications/cancelled", "params": {"requestId": id}});
    let request = server
        .request("POST /mcp")
        .header("accept", "application/json, text/event-stream")
        .header("mcp-session-id", session);
    assert_eq!(answer(with_json(request, &notice)).await, Ok(Value::Null));
}

#[tokio::test]
async fn a_notice_cancels_only_its_own_call_and_frees_the_key() {
    let site = Site::open().await;
    let server = &site.ada.server;
    let (own, other) = (
        initialize(server, json!({})).await,
        initialize(server, json!({})).await,
    );
    let begin = |params| {
        tokio::spawn(answer(
            server
                .rpc_request("tools/call", params)
                .header("mcp-session-id", &own),
        ))
    };
    let paying = begin(call("pay", "1", "wait"));
    site.until_log(&["began"]).await;
    cancel(server, &other, 1).await;
    cancel(server, &own, 2).await;
    assert_eq!(
        site.ada.call("pay", "1", mode("wait")).await.unwrap_err()["code"],
        "in_progress"
    );
    cancel(server, &own, 1).await;
    assert_eq!(
        tool_result(&paying.await.unwrap().unwrap()).unwrap_err()["detail"],
        "The call was cancelled. Nothing was done."
    );
    site.shared.go.add_permits(1);
    assert_eq!(
        site.ada.call("pay", "1", mode("wait")).await,
        Ok(json!({"run": 1}))
    );

    // A read is dropped, and a mutation that does not give way is finished.
    site.shared.log.lock().unwrap().clear();
    begin(call("look", "", "stubborn"));
    site.until_log(&["began"]).await;
    cancel(server, &own, 1).await;
    site.until_log(&["began", "dropped"]).await;
    let paying = begin(call("pay", "2", "stubborn"));
    site.until_log(&["began", "dropped", "began"]).await;
    cancel(server, &own, 1).await;
    site.shared.go.add_permits(1);
    assert_eq!(
        tool_result(&paying.await.unwrap().unwrap()),
        Ok(json!({"run": 1}))
    );
}

#[tokio::test]
async fn hanging_up_drops_a_read_and_leaves_a_mutation_alone() {
    let site = Site::open().await;
    let host = Host::new(&site.ada, false, false);
    let paying = tokio::spawn(host.request("tools/call", call("pay", "1", "wait")).send());
    let looking = tokio::spawn(
        host.request("tools/call", call("look", "", "stubborn"))
            .send(),
    );
    site.until_log(&["began", "began"]).await;
    paying.abort();
    looking.abort();
    site.until_log(&["began", "began", "dropped"]).await;
    site.shared.go.add_permits(1);
    site.until_log(&["began", "began", "dropped", "ended"])
        .await;
    let replayed =
        crate::state::shop::eventually(async || site.ada.call("pay", "1", mode("wait")).await.ok())
            .await;
    assert_eq!((replayed, site.log().len()), (json!({"run": 1}), 4));
}

#[tokio::test]
async fn stdio_has_progress_and_cancellation_too() {
    let program = Program::new(*DOCUMENTS);
    let token = text(&program.json("tokens create --name ada --kind agent")["token"]);
    let mut process = program.start(program.command("mcp").env("FIXTURE_TOKEN", token));
    let (mut input, output) = (
        process.child.stdin.take().unwrap(),
        process.child.stdout.take().unwrap(),
    );
    let mut send = |id: Option<u32>, method: &str, params: Value| {
        let message = changed(
            json!({"jsonrpc": "2.0", "method": method, "params": params}),
            &json!({"id": id}),
        );
        writeln!(input, "{message}").unwrap();
    };
    let mut lines = BufReader::new(output).lines().map(Result::unwrap);
    send(
        Some(1),
        "initialize",
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "tests", "version": "1"}}),
    );
    send(None, "notifications/initialized", json!({}));
    send(
        Some(2),
        "tools/call",
        changed(
            call("pay", "1", "cancellable"),
            &json!({"_meta": {"progressToken": 7}}),
        ),
    );
    let report = lines
        .find(|it| it.contains("notifications/progress"))
        .unwrap();
    assert_eq!(
        parse(&report)["params"],
        json!({"progressToken": 7, "progress": 1.0, "message": "waiting"})
    );
    send(None, "notifications/cancelled", json!({"requestId": 2}));
    assert!(process.has_logged("gave way").await);
}
