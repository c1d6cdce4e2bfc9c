//! `stream: true`, from the server and as a client reads it.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use axum::body::Body;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};

use super::{DOCUMENTS, Depot};
use crate::state::shop::{code, eventually};
use crate::support::{Server, answer, listen, outcome, parse, untyped};

/// Each item, and the code of the problem that ends them.
async fn read(server: &Server, input: Value) -> Vec<Value> {
    let items = server
        .client()
        .stream(untyped("flow"), &input)
        .await
        .unwrap();
    items
        .map(|item| item.unwrap_or_else(|problem| problem.code().into()))
        .collect()
        .await
}

#[tokio::test]
async fn the_items_come_in_the_form_that_is_asked_for() {
    let depot = Depot::open().await;
    let server = &depot.ada.server;
    for (accept, media_type, body) in [
        (
            "*/*",
            "text/event-stream",
            "data: {\"n\":0}\n\ndata: {\"n\":1}\n\n",
        ),
        (
            "application/jsonl",
            "application/jsonl",
            "{\"n\":0}\n{\"n\":1}\n",
        ),
        (
            "application/x-ndjson",
            "application/x-ndjson",
            "{\"n\":0}\n{\"n\":1}\n",
        ),
    ] {
        let response = server
            .request("GET /flow?count=2")
            .header("accept", accept)
            .send()
            .await
            .unwrap();
        assert_eq!(response.headers()["content-type"], media_type);
        assert_eq!(response.text().await.unwrap(), body);
    }
    let items = [json!({"n": 0}), json!({"n": 1})];
    assert_eq!(read(server, json!({"count": 2})).await, items);
    assert_eq!(
        server.cli(&["flow", "--count", "2"]).await.stdout,
        "{\"n\":0}\n{\"n\":1}\n"
    );
    assert_eq!(
        server.mcp("flow", json!({"count": 2})).await,
        Ok(json!({"items": items, "complete": true}))
    );
    let gathered = server.mcp("flow", json!({})).await.unwrap();
    assert_eq!(
        (
            gathered["items"].as_array().unwrap().len(),
            &gathered["complete"]
        ),
        (100, &json!(false))
    );
    eventually(async || (depot.counts.ended_streams.load(SeqCst) == 7).then_some(())).await;
}

#[tokio::test]
async fn a_failure_is_a_problem_before_the_items_and_their_end_after() {
    let depot = Depot::open().await;
    let server = &depot.ada.server;
    let unscoped = depot
        .customer("--name una --kind agent --tenant north")
        .server;
    assert_eq!(
        code(answer(unscoped.request("GET /flow")).await),
        "forbidden"
    );
    assert_eq!(
        code(answer(server.request("GET /flow?then=refuse")).await),
        "not_found"
    );
    for (then, code) in [
        ("fail", "not_found"),
        ("misfit", "internal"),
        ("swell", "internal"),
        ("panic", "internal"),
    ] {
        let input = json!({"count": 1, "then": then});
        assert_eq!(
            read(server, input.clone()).await,
            [json!({"n": 0}), json!(code)],
            "{then}"
        );
        let run = server.cli(&["flow", "--count", "1", "--then", then]).await;
        assert_eq!(
            (parse(&run.stdout), &outcome(&run).unwrap_err()["code"]),
            (json!({"n": 0}), &json!(code))
        );
        assert!(!run.stderr.contains("secret"));
        let gathered = server.mcp("flow", input).await.unwrap();
        assert_eq!(
            (&gathered["items"], &gathered["problem"]["code"]),
            (&json!([{"n": 0}]), &json!(code))
        );
    }
    let lines = server
        .request("GET /flow?count=1&then=fail")
        .header("accept", "application/jsonl");
    assert!(
        lines.send().await.unwrap().text().await.is_err(),
        "a broken list looks whole"
    );
}

#[tokio::test]
async fn items_wait_for_their_reader_and_end_when_it_leaves() {
    let depot = Depot::with(|it| it.max_streams = 1).await;
    let server = &depot.ada.server;
    for query in ["", "?count=1&then=wait"] {
        let ended = depot.counts.ended_streams.load(SeqCst);
        let mut response = server
            .request(&format!("GET /flow{query}"))
            .send()
            .await
            .unwrap();
        response.chunk().await.unwrap().unwrap();
        let made = eventually(async || {
            let before = depot.counts.items.load(SeqCst);
            tokio::time::sleep(Duration::from_millis(300)).await;
            (depot.counts.items.load(SeqCst) == before).then_some(before)
        });
        // Items of 4 KiB, in the buffers of two sockets.
        assert!(made.await < 10_000);
        assert_eq!(
            code(answer(server.request("GET /flow?count=0")).await),
            "unavailable"
        );
        drop(response);
        eventually(async || (depot.counts.ended_streams.load(SeqCst) > ended).then_some(())).await;
    }
}

#[tokio::test]
async fn a_revoked_token_ends_its_stream() {
    let depot = Depot::with(|it| it.timeout = Duration::from_secs(2)).await;
    let input = json!({"count": 1, "then": "wait"});
    let mut items = depot
        .ada
        .server
        .client()
        .stream(untyped("flow"), &input)
        .await
        .unwrap();
    assert_eq!(items.next().await, Some(Ok(json!({"n": 0}))));
    depot
        .program
        .run(&format!("tokens revoke {}", depot.ada.token_id));
    assert_eq!(
        items.next().await.unwrap().unwrap_err().code(),
        "unauthenticated"
    );
    assert_eq!(items.next().await, None);
}

async fn foreign(
    media_type: &'static str,
    body: impl Fn() -> Body + Clone + Send + Sync + 'static,
) -> Server {
    let answer = move || std::future::ready(([("content-type", media_type)], body()));
    Server::at(
        *DOCUMENTS,
        listen(axum::Router::new().fallback(answer)).await,
    )
}

#[tokio::test]
async fn another_servers_stream_reads_alike_wherever_it_is_cut() {
    for (media_type, text) in [
        (
            "text/event-stream",
            "\u{feff}: hello\r\rid: 1\r\ndata:{\"n\":\r\ndata: 0}\r\n\r\nevent: tick\ndata: {\"é\":1}\n\ndata: [DONE]\n\ndata: 2\n\n",
        ),
        ("application/x-ndjson", "{\"n\":0}\r\n\n{\"é\":1}"),
        ("application/json-seq", "\x1e{\"n\":\n0\n}\n\x1e{\"é\":1}\n"),
    ] {
        for size in [1, 2, 3, 7, 1000] {
            let pieces = move || {
                let pieces = stream::iter(text.as_bytes().chunks(size)).then(async |piece| {
                    tokio::task::yield_now().await;
                    std::io::Result::Ok(piece)
                });
                Body::from_stream(pieces)
            };
            let items = read(&foreign(media_type, pieces).await, json!({})).await;
            assert_eq!(
                items,
                [json!({"n": 0}), json!({"é": 1})],
                "{media_type} by {size}"
            );
        }
    }
}

#[tokio::test]
async fn an_endless_item_is_refused() {
    for (media_type, piece) in [
        ("text/event-stream", "x"),
        ("text/event-stream", "data: xxxxxxxxxxxxxxxxxxxxxxxx\n"),
        ("application/jsonl", "x"),
    ] {
        let endless = move || {
            Body::from_stream(stream::repeat_with(move || {
                std::io::Result::Ok(piece.repeat(4096))
            }))
        };
        let run = foreign(media_type, endless).await.cli(&["flow"]).await;
        assert_eq!(
            super::refusal(outcome(&run)),
            "too_large: An item of the stream is longer than 8388608 bytes."
        );
    }
}
