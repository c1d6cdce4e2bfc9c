//! Files and streams on their way through.

use std::sync::mpsc::{SyncSender, sync_channel};

use hosting_api::runtime::generated::Operation;
use hosting_api::runtime::{Artifact, Problem};
use serde_json::{Value, json};

use super::Front;
use super::recorder::{Reply, reply};
use crate::http::uploads::multipart;
use crate::state::shop::eventually;
use crate::support::answer;

const PNG: &str = "content-type: image/png\r\ncontent-disposition: attachment; filename=\"a.png\"\r\netag: \"v1\"\r\n";

/// An answer whose head is sent, and whose body the test gives.
fn in_pieces(front: &Front, headers: &str) -> SyncSender<Vec<u8>> {
    let (sender, pieces) = sync_channel(4);
    sender
        .send(format!("HTTP/1.1 200 OK\r\n{headers}\r\n").into())
        .unwrap();
    front.upstream.will([Reply::Pieces(pieces)]);
    sender
}

#[tokio::test]
async fn an_upload_reaches_the_upstream_once_and_then_expires() {
    let front = Front::open("--artifact-retention 2s").await;
    let parts: [(&str, &[u8]); 2] = [
        (
            "name=\"file\"; filename=\"a.txt\"\r\nContent-Type: text/plain",
            b"Jam",
        ),
        ("name=\"note\"", b"red"),
    ];
    for _ in 0..2 {
        let request = multipart(front.bot.server.request("POST /files"), &parts)
            .header("idempotency-key", "k");
        assert_eq!(answer(request).await, Ok(json!({"id": 1})));
    }
    let body = front.upstream.one().body;
    assert!(
        body.contains("filename=\"a.txt\"\r\nContent-Type: text/plain\r\n\r\nJam\r\n")
            && body.contains("name=\"note\"\r\n\r\nred\r\n"),
        "{body}"
    );

    let file = front
        .bot
        .server
        .client()
        .upload("b.txt", "text/plain", "Honey")
        .await
        .unwrap();
    front
        .bot
        .server
        .mcp("upload", json!({"file": {"id": file.id}}))
        .await
        .unwrap();
    assert!(front.upstream.one().body.contains("\r\n\r\nHoney\r\n"));
    let left = async || {
        front
            .home
            .backend
            .texts("SELECT id FROM opgen_artifacts")
            .await
    };
    eventually(async || left().await.is_empty().then_some(())).await;
}

#[tokio::test]
async fn a_file_that_answers_a_key_or_a_tool_is_kept() {
    let front = Front::open("").await;
    front
        .upstream
        .will([0, 1].map(|_| reply(200, PNG, [0xff, 0, 0xfe])));
    for _ in 0..2 {
        let request = front
            .bot
            .server
            .request("PUT /files/one")
            .header("idempotency-key", "k")
            .header("content-type", "text/plain");
        assert_eq!(
            *request
                .body("Jam")
                .send()
                .await
                .unwrap()
                .bytes()
                .await
                .unwrap(),
            [0xff, 0, 0xfe]
        );
    }
    assert_eq!(front.upstream.one().body, "Jam");

    let file = front.bot.server.mcp("download", json!({})).await.unwrap();
    assert_eq!(
        [&file["label"], &file["mediaType"], &file["bytes"]],
        [&json!("a.png"), &json!("image/png"), &json!(3)]
    );
    let read = front
        .bot
        .server
        .rpc(
            "resources/read",
            json!({"uri": format!("opgen://artifacts/{}", file["id"].as_str().unwrap())}),
        )
        .await;
    assert_eq!(read["result"]["contents"][0]["blob"], "/wD+");
    assert_eq!(
        (front.misfits("download").await, front.misfits("put").await),
        (None, None)
    );
}

#[tokio::test]
async fn a_download_begins_before_the_upstream_ends_and_shows_when_it_breaks_off() {
    let front = Front::open("").await;
    let upstream = in_pieces(&front, &format!("{PNG}content-length: 9\r\n"));
    upstream.send(b"start".into()).unwrap();
    let mut response = front
        .bot
        .server
        .request("GET /files/one")
        .send()
        .await
        .unwrap();
    for (name, value) in [
        ("content-type", "image/png"),
        ("content-length", "9"),
        ("etag", "\"v1\""),
        ("x-content-type-options", "nosniff"),
    ] {
        assert_eq!(response.headers()[name], value);
    }
    assert_eq!(response.chunk().await.unwrap().unwrap(), "start");
    drop(upstream);
    assert!(response.chunk().await.unwrap_err().is_decode());
    assert_eq!(
        front
            .home
            .backend
            .texts("SELECT id FROM opgen_artifacts")
            .await,
        [""; 0]
    );
}

#[tokio::test]
async fn events_pass_one_by_one_whether_the_record_expects_them_or_not() {
    let front = Front::open("").await;
    for (line, wanted) in [
        ("GET /events", "data: {\"id\":\"x\"}\n\n"),
        ("POST /payments", "data: {\"id\": \"x\"}\n\n"),
    ] {
        let upstream = in_pieces(&front, "content-type: text/event-stream\r\n");
        let mut response = front.bot.server.request(line).send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        for _ in 0..3 {
            upstream.send(b"data: {\"id\": \"x\"}\n\n".into()).unwrap();
            assert_eq!(response.chunk().await.unwrap().unwrap(), wanted);
        }
        drop(upstream);
        assert_eq!(response.chunk().await.unwrap(), None);
    }
    assert_eq!(front.misfits("follow").await.unwrap(), "1");
    front.upstream.will([reply(
        200,
        "content-type: application/jsonl\r\n",
        "{\"id\":1}\n{\"id\":2}\n",
    )]);
    assert_eq!(
        front.bot.server.mcp("follow", json!({})).await,
        Ok(json!({"items": [{"id": 1}, {"id": 2}], "complete": true}))
    );
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_large_file_each_way_and_a_long_stream_take_little_memory() {
    use crate::files::memory::peak;
    const BYTES: usize = 320 << 20;
    let front = Front::open("").await;
    let idle = peak(front.gateway.child.id());
    let assert_small = |what: &str| {
        let grown = peak(front.gateway.child.id()) - idle;
        assert!(grown < 160, "{what} took {grown} MiB");
    };
    let (server, path) = (&front.bot.server, front.home.folder.path().join("large"));
    std::fs::File::create(&path)
        .unwrap()
        .set_len(BYTES as u64)
        .unwrap();
    #[derive(serde::Serialize)]
    struct Input {
        file: Artifact,
    }
    let upload = Operation::<Input, Value, Problem>::new("upload");
    server
        .client()
        .call(
            upload,
            &Input {
                file: Artifact::from_path(&path),
            },
            None,
        )
        .await
        .unwrap();
    assert!(front.upstream.one().bytes > BYTES as u64);

    assert_small("an upload");

    let give = |headers: &str, piece: Vec<u8>| {
        let upstream = in_pieces(&front, headers);
        std::thread::spawn(move || {
            (0..BYTES / piece.len()).try_for_each(|_| upstream.send(piece.clone()))
        })
    };
    let note = "x".repeat((1 << 20) - 19);
    let bodies = [
        ("GET /files/one", PNG, vec![0; 1 << 20]),
        (
            "GET /events",
            "",
            format!("{{\"id\":1,\"note\":\"{note}\"}}\n").into_bytes(),
        ),
    ];
    for (line, headers, piece) in bodies {
        give(headers, piece);
        let (mut response, mut bytes) = (server.request(line).send().await.unwrap(), 0);
        while let Some(piece) = response.chunk().await.unwrap() {
            bytes += piece.len();
        }
        assert!(bytes >= BYTES);
        assert_small(line);
    }
    give(PNG, vec![0; 1 << 20]);
    assert_eq!(
        server.mcp("download", json!({})).await.unwrap()["bytes"],
        BYTES
    );
    assert_small("a tool's file");
}

#[tokio::test]
async fn an_answer_that_is_not_stored_reaches_rest_byte_for_byte() {
    let front = Front::open("").await;
    let answers: [(u16, &str, &[u8]); 5] = [
        (
            200,
            "application/json",
            b"{\"a\": 12345678901234567890123.50}",
        ),
        (200, "application/json", b"{\"a\": NaN}"),
        (203, "application/json", b"{\"a\": \"caf\xe9\"}"),
        (200, "text/html", b"<script>"),
        (202, "image/png", b"\xff\x00"),
    ];
    for (status, media_type, body) in answers {
        front.upstream.will([reply(
            status,
            &format!("content-type: {media_type}\r\n"),
            body,
        )]);
        let response = front
            .bot
            .server
            .request("GET /things/a")
            .send()
            .await
            .unwrap();
        assert_eq!(
            (
                response.status().as_u16(),
                response.headers()["content-type"].to_str().unwrap()
            ),
            (status, media_type)
        );
        assert_eq!(
            response.headers()["content-security-policy"],
            "sandbox; default-src 'none'"
        );
        assert_eq!(response.bytes().await.unwrap(), body);
    }
    front.upstream.will([reply(
        200,
        "content-type: application/json\r\n",
        answers[2].2,
    )]);
    assert_eq!(
        front.bot.server.mcp("get", json!({"name": "a"})).await,
        Ok(json!({"a": "caf\u{fffd}"}))
    );
}
