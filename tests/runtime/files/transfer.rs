//! The two routes: what they keep, what they refuse, and what they leave behind.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpStream;
use std::time::Duration;

use hosting_api::runtime::{Call, Decision, Policy, Problem};
use serde_json::json;

use super::{DOCUMENTS, Site, download, entries, reference, until, upload};
use crate::example::Example;
use crate::server::process::Program;
use crate::support::answer;

/// An upload whose body is still to be written.
fn begin(url: &str, token: &str, framing: &str) -> TcpStream {
    let mut stream = TcpStream::connect(url.trim_start_matches("http://")).unwrap();
    let patience = Some(Duration::from_secs(60));
    stream.set_read_timeout(patience).unwrap();
    let head = format!("Host: localhost\r\nAuthorization: Bearer {token}\r\n{framing}");
    write!(stream, "POST /_ops/artifacts HTTP/1.1\r\n{head}\r\n\r\n").unwrap();
    stream
}

fn status(stream: &TcpStream) -> String {
    let line = BufReader::new(stream).lines().next().unwrap().unwrap();
    line.split(' ').nth(1).unwrap().to_owned()
}

/// More than is held in memory, so that a part of it is on the disk.
fn several_parts() -> Vec<u8> {
    (0..=250).collect::<Vec<u8>>().repeat(50_000)
}

#[tokio::test]
async fn a_file_comes_back_as_it_went_and_a_repeat_is_the_same_artifact() {
    let site = Site::fixture(|it| it).await;
    let server = &site.server;
    let first = upload(server, "a%20b.txt", "abc").await;
    let sha256 = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    assert_eq!(
        first,
        json!({"id": first["id"], "label": "a b.txt", "mediaType": "text/plain", "bytes": 3, "sha256": sha256})
    );
    assert_eq!(upload(server, "a+b.txt", "abc").await, first);
    assert_eq!(site.blobs(), 1);
    let others = upload(&server.with_token("other"), "a+b.txt", "abc").await;
    assert_ne!(others["id"], first["id"]);

    for content in [Vec::new(), several_parts()] {
        let artifact = upload(server, "", content.clone()).await;
        assert_eq!(
            (&artifact["label"], &artifact["bytes"]),
            (&json!("file"), &json!(content.len()))
        );
        assert!(download(server, &artifact).await == Ok(content));
    }
}

#[tokio::test]
async fn a_browser_saves_a_download_and_runs_none_of_it() {
    let site = Site::fixture(|it| it).await;
    let client = site.server.client();
    let page = client
        .upload("../\"é\";.html", "text/html", "<script>")
        .await;
    for method in ["GET", "HEAD"] {
        let line = format!("{method} /_ops/artifacts/{}", page.as_ref().unwrap().id);
        let response = site.server.request(&line).send().await.unwrap();
        for (header, value) in [
            ("content-type", "text/html"),
            ("content-length", "8"),
            (
                "content-disposition",
                "attachment; filename*=UTF-8''.._%22%C3%A9%22%3B.html",
            ),
            ("x-content-type-options", "nosniff"),
            ("content-security-policy", "sandbox; default-src 'none'"),
        ] {
            assert_eq!(response.headers()[header], value);
        }
    }
}

#[tokio::test]
async fn a_bad_upload_is_refused_with_its_cause() {
    let site = Site::fixture(|it| it).await;
    let post = |query: &str| site.server.request(&format!("POST /_ops/artifacts{query}"));
    let nobody = site.server.with_token("");
    for (request, code) in [
        (nobody.request("POST /_ops/artifacts"), "unauthenticated"),
        (nobody.request("GET /_ops/artifacts/x"), "unauthenticated"),
        (post("?label=a%0Ab"), "invalid_input"),
        (
            post(&format!("?label={}", "a".repeat(256))),
            "invalid_input",
        ),
        (
            post("").header("content-type", "png"),
            "unsupported_media_type",
        ),
        (
            post("").header("content-type", "multipart/form-data; boundary=x"),
            "unsupported_media_type",
        ),
        (
            post("").header("content-encoding", "gzip"),
            "unsupported_media_type",
        ),
        (post("/x"), "method_not_allowed"),
        (site.server.request("GET /_ops/artifacts/%00"), "not_found"),
    ] {
        assert_eq!(answer(request).await.unwrap_err()["code"], code);
    }
    assert_eq!(site.blobs(), 0);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_file_over_the_limit_is_refused_before_it_has_arrived() {
    let content = several_parts();
    let limit = content.len();
    let site = Site::fixture(|it| it.limits(|limits| limits.max_artifact = limit as u64)).await;
    let url = &site.server.url;
    for more in ["", "\r\nExpect: 100-continue"] {
        let stated = begin(
            url,
            "owner",
            &format!("Content-Length: {}{more}", limit + 1),
        );
        assert_eq!(status(&stated), "413");
    }
    // The body never ends.
    let mut unstated = begin(url, "owner", "Transfer-Encoding: chunked");
    write!(unstated, "{:x}\r\n", limit + 1).unwrap();
    unstated
        .write_all(&[&content[..], b"x\r\n"].concat())
        .unwrap();
    assert_eq!(status(&unstated), "413");
    assert_eq!(site.blobs(), 0);

    let client = site.server.client();
    let refused = client.upload("", "", [&content[..], b"x"].concat()).await;
    assert_eq!(refused.unwrap_err().code(), "too_large");
    assert_eq!(upload(&site.server, "", content).await["bytes"], limit);
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_broken_or_stalled_upload_leaves_nothing() {
    let site = Site::fixture(|it| it).await;
    let mut broken = begin(&site.server.url, "owner", "Content-Length: 99000000");
    broken.write_all(&several_parts()).unwrap();
    until("a part is stored", || site.blobs() == 1).await;
    drop(broken);
    until("the part is removed", || site.blobs() == 0).await;

    let hasty = Duration::from_millis(300);
    let site = Site::fixture(|it| it.limits(|limits| limits.timeout = hasty)).await;
    let stalled = begin(&site.server.url, "owner", "Content-Length: 9");
    assert_eq!(status(&stalled), "503");
    assert_eq!(site.blobs(), 0);
}

#[tokio::test]
async fn what_a_killed_server_was_writing_is_removed_by_the_next() {
    let mut example = Example::start();
    let folder = example.data_file().with_file_name("hosting-artifacts");
    let whole = upload(&example.as_holder_of(&example.agent), "", "kept").await;
    let mut broken = begin(&example.url, &example.agent, "Content-Length: 99000000");
    broken.write_all(&several_parts()).unwrap();
    until("a part is stored", || entries(&folder).len() == 2).await;
    example.restart();

    // As if the minute for which it is spared had passed.
    let store = folder.with_file_name("hosting.db");
    sqlx::any::install_default_drivers();
    let store = sqlx::AnyPool::connect(&format!("sqlite:{}", store.display()))
        .await
        .unwrap();
    let aged = sqlx::query("UPDATE opgen_loose_blobs SET due_at = 0").execute(&store);
    assert_eq!(aged.await.unwrap().rows_affected(), 1);
    example.restart();
    until("the part is removed", || entries(&folder).len() == 1).await;
    let server = example.as_holder_of(&example.agent);
    assert_eq!(download(&server, &whole).await.unwrap(), b"kept");
}

#[tokio::test]
async fn an_old_artifact_is_removed() {
    let site = Site::fixture(|it| {
        it.limits(|limits| {
            limits.artifact_retention = Duration::from_millis(100);
            limits.lease = Duration::from_secs(1);
        })
    })
    .await;
    let old = upload(&site.server, "", "old").await;
    until("its content is removed", || site.blobs() == 0).await;
    assert_eq!(download(&site.server, &old).await.unwrap_err(), "not_found");
    let called = site
        .server
        .rest("POST /echo", json!({"one": reference(&old)}));
    assert_eq!(called.await.unwrap_err()["code"], "not_found");
}

struct SmallText;

impl Policy for SmallText {
    async fn decide(&self, call: &Call<'_>) -> Result<Decision, Problem> {
        let small = json!({"label": "a.txt", "mediaType": "text/plain", "bytes": 3});
        match call.operation == "ops.artifacts.upload" && *call.input != small {
            true => Err(Problem::forbidden("Too much.")),
            false => Ok(call.default_decision()),
        }
    }
}

#[tokio::test]
async fn the_policy_can_refuse_an_upload() {
    let site = Site::fixture(|it| it.policy(SmallText)).await;
    upload(&site.server, "a.txt", "abc").await;
    let request = site.server.request("POST /_ops/artifacts?label=a.txt");
    let request = request.header("content-type", "text/plain").body("abcd");
    assert_eq!(answer(request).await.unwrap_err()["detail"], "Too much.");
    assert_eq!(site.blobs(), 1);
}

#[tokio::test]
async fn an_upload_is_logged_under_its_request_id() {
    let program = Program::new(*DOCUMENTS);
    let process = program.start(&mut program.serve(""));
    let token = program.json("tokens create --name ada --kind agent");
    let server = process.server().await;
    let server = server.with_token(token["token"].as_str().unwrap());
    let request = server.request("POST /_ops/artifacts?label=a");
    let request = request.header("x-request-id", "up-1").body("abc");
    answer(request).await.unwrap();
    let line = process.logged("id=up-1").await;
    assert!(line.contains(" upload "), "{line}");
}
