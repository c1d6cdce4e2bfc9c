//! Multipart, raw and text bodies, and what holds for them.

use hosting_api::runtime::Artifact;
use reqwest::RequestBuilder;
use serde::Serialize;
use serde_json::{Value, json};

use super::{Depot, binary, refusal};
use crate::state::customer::Customer;
use crate::state::shop::{code, text};
use crate::support::{answer, outcome, untyped};

/// Each part is what follows `form-data; ` in its head, and its content.
pub fn multipart(request: RequestBuilder, parts: &[(&str, &[u8])]) -> RequestBuilder {
    let mut body = Vec::new();
    for (head, content) in parts {
        body.extend(format!("--edge\r\nContent-Disposition: form-data; {head}\r\n\r\n").bytes());
        body.extend([content, &b"\r\n"[..]].concat());
    }
    body.extend(b"--edge--\r\n");
    request
        .header("content-type", "multipart/form-data; boundary=edge")
        .body(body)
}

const FILE: &str = "name=\"file\"; filename=\"a.bin\"";

async fn send(caller: &Customer, key: &str, parts: &[(&str, &[u8])]) -> Result<Value, Value> {
    let request = caller.server.request("POST /parts");
    answer(multipart(request.header("idempotency-key", key), parts)).await
}

#[tokio::test]
async fn a_multipart_body_is_the_same_input_on_every_interface() {
    let depot = Depot::open().await;
    let (server, bytes) = (&depot.ada.server, binary());
    let expected = Ok(json!({
        "file": ["a.bin", "application/octet-stream", bytes],
        "more": [["é.txt", "text/plain", b"1"], ["c.txt", "text/plain", b""]],
        "note": "5", "count": 5, "tags": ["a,b", "c"], "meta": {"x": 1},
    }));
    let parts: [(&str, &[u8]); 8] = [
        ("name=note", b"5"),
        (FILE, &bytes),
        (
            "name=more; filename=\"é.txt\"\r\nContent-Type: text/plain",
            b"1",
        ),
        ("name=more; filename=c.txt\r\nContent-Type: text/plain", b""),
        ("name=count", b"5"),
        ("name=tags", b"a,b"),
        ("name=tags", b"c"),
        ("name=meta\r\nContent-Type: application/json", br#"{"x":1}"#),
    ];
    assert_eq!(send(&depot.ada, "1", &parts).await, expected);

    let others = json!({"note": "5", "count": 5, "tags": ["a,b", "c"], "meta": {"x": 1}});
    let files = [("a.bin", &*bytes), ("é.txt", b"1"), ("c.txt", b"")];
    let [a, b, c] = files.map(|(name, content)| depot.file(name, content));
    let given = others.to_string();
    let line = [
        "parts",
        "--idempotency-key",
        "c",
        "--input-json",
        &given,
        "--file",
        &a,
        "--more",
        &b,
        "--more",
        &c,
    ];
    assert_eq!(outcome(&server.cli(&line).await), expected);

    let mut input = others;
    let mut ids = Vec::new();
    for path in [a, b, c] {
        ids.push(json!({"id": server.client().upload_file(&path[1..]).await.unwrap().id}));
    }
    (input["file"], input["more"]) = (ids[0].clone(), ids[1..].into());
    let by_id = server
        .client()
        .call(untyped("parts"), &input, Some("2"))
        .await;
    assert_eq!(by_id.map_err(|it| json!(it)), expected);
    input["idempotencyKey"] = "3".into();
    assert_eq!(server.mcp("parts", input).await, expected);
}

#[tokio::test]
async fn a_file_that_no_part_can_hold_is_uploaded_first() {
    let depot = Depot::open().await;
    let meta = json!({"cover": depot.file("a.txt", b"1")}).to_string();
    let line = ["parts", "--idempotency-key", "k", "--meta", &meta];
    let seen = outcome(&depot.ada.server.cli(&line).await).unwrap();
    assert_eq!(seen["meta"]["cover"]["label"], "a.txt");
}

#[tokio::test]
async fn a_part_may_be_a_file_or_several_or_a_text() {
    let depot = Depot::open().await;
    let file = depot.file("a\"\\.txt", b"1");
    for (flags, pointer, expected) in [
        (
            &["--any", &file, "--any", &file][..],
            "/any/1/label",
            "a\"\\.txt",
        ),
        (&["--source", &file], "/source/label", "a\"\\.txt"),
        (&["--source", "words"], "/source", "words"),
    ] {
        let line = [&["parts", "--idempotency-key", pointer], flags].concat();
        let seen = outcome(&depot.ada.server.cli(&line).await).unwrap();
        assert_eq!(seen.pointer(pointer), Some(&json!(expected)), "{seen}");
    }
    let run = depot
        .ada
        .server
        .cli(&["parts", "--idempotency-key", "k", "--any", &file])
        .await;
    assert!(run.status == 0 && run.stdout.contains("sha256"), "{run:?}");
}

#[tokio::test]
async fn a_key_and_an_approval_cover_the_bytes() {
    let depot = Depot::open().await;
    let ada = &depot.ada;
    let first = send(ada, "k", &[(FILE, b"one")]).await;
    assert_eq!(first.as_ref().unwrap()["file"][2], json!(b"one"));
    assert_eq!(send(ada, "k", &[(FILE, b"one")]).await, first);
    assert_eq!(
        code(send(ada, "k", &[(FILE, b"two")]).await),
        "idempotency_key_reused"
    );
    assert_eq!((depot.runs(), ada.remaining().await), (1, json!(90)));

    let held =
        async |key, content| send(ada, key, &[("name=note", b"hold"), (FILE, content)]).await;
    let problem = held("h", b"one").await.unwrap_err();
    let rita =
        depot.customer("--name rita --kind human --tenant north --scope ops:approve --scope depot");
    rita.approve(&text(&problem["data"]["approvalId"]))
        .await
        .unwrap();
    assert_eq!(code(held("h", b"two").await), "approval_required");
    assert_eq!(held("h", b"one").await.unwrap()["file"][2], json!(b"one"));
    assert_eq!((depot.runs(), ada.remaining().await), (2, json!(80)));

    let poor = depot.customer("--name pat --kind agent --tenant north --scope depot --budget 9");
    assert_eq!(
        code(send(&poor, "k", &[(FILE, b"one")]).await),
        "over_budget"
    );
}

#[tokio::test]
async fn nothing_is_kept_of_one_who_may_not_call() {
    let depot = Depot::open().await;
    let unscoped = depot.customer("--name una --kind agent --tenant north");
    assert_eq!(
        code(send(&unscoped, "k", &[(FILE, b"x")]).await),
        "forbidden"
    );
    for (server, expected) in [
        (&depot.server, "unauthenticated"),
        (&depot.ada.server, "idempotency_key_required"),
    ] {
        let request = multipart(server.request("POST /parts"), &[(FILE, b"x")]);
        assert_eq!(code(answer(request).await), expected);
    }
    assert_eq!((depot.runs(), depot.blobs()), (0, 0));
}

#[tokio::test]
async fn a_body_past_a_limit_or_not_whole_is_refused_by_name() {
    let depot = Depot::with(|it| (it.max_body, it.max_artifact) = (100_000, 1000)).await;
    let (long, head) = (vec![b'x'; 60_000], format!("name={}", "n".repeat(600_000)));
    for (parts, expected) in [
        (
            vec![("name=tags", &b""[..]); 1001],
            "too_large: The limit is 1000 parts in a body.",
        ),
        (
            vec![("name=more; filename=a", b"x"); 101],
            "too_large: The limit is 100 files in a body.",
        ),
        (
            vec![("name=tags", &long); 2],
            "too_large: The limit is 100000 bytes.",
        ),
        (
            vec![(FILE, &long)],
            "too_large: The limit for a file is 1000 bytes.",
        ),
        (
            vec![(&head, b"")],
            "too_large: The limit for the headers of a part is 65536 bytes.",
        ),
        (
            vec![("name=note", b"\xff")],
            "invalid_input: /note: is no file of this operation's, and is not UTF-8",
        ),
        (vec![("name=other", b"1")], "invalid_input: /other"),
        (vec![("name=count", b"x")], "invalid_input: /count"),
        (vec![(FILE, b"1"), (FILE, b"2")], "invalid_input: /file"),
        (
            vec![("name=note\r\nContent-Encoding: gzip", b"")],
            "unsupported_media_type",
        ),
    ] {
        let refused = refusal(send(&depot.ada, "k", &parts).await);
        assert!(refused.starts_with(expected), "{refused}");
    }
    let cut = depot.ada.server.request("POST /either");
    let cut = cut.header("content-type", "multipart/form-data; boundary=edge");
    let cut = cut.body(format!(
        "--edge\r\nContent-Disposition: form-data; {FILE}\r\n\r\nhalf"
    ));
    assert!(refusal(answer(cut).await).contains("not whole multipart/form-data"));
    for (route, media_type) in [
        ("POST /either", "application/json"),
        ("PUT /picture", "image/png"),
    ] {
        let request = depot
            .ada
            .server
            .request(route)
            .header("content-type", media_type);
        let refused = refusal(answer(request.header("content-encoding", "gzip").body("{}")).await);
        assert!(
            refused.starts_with("unsupported_media_type") && refused.contains("Content-Encoding"),
            "{refused}"
        );
    }
    assert_eq!(depot.runs(), 0);
}

#[tokio::test]
async fn one_body_may_have_several_media_types() {
    let depot = Depot::open().await;
    let server = &depot.ada.server;
    let typed = |media_type, body| {
        answer(
            server
                .request("POST /either")
                .header("content-type", media_type)
                .body(body),
        )
    };
    let expected = Ok(json!({"note": "a b"}));
    assert_eq!(
        typed("application/json", r#"{"note":"a b"}"#).await,
        expected
    );
    assert_eq!(
        typed("application/x-www-form-urlencoded", "note=a+b").await,
        expected
    );
    // A browser sends a file that was not chosen like this.
    let parts: [(&str, &[u8]); 2] = [("name=note", b"a b"), ("name=file; filename=\"\"", b"")];
    assert_eq!(
        answer(multipart(server.request("POST /either"), &parts)).await,
        expected
    );
    assert_eq!(
        code(typed("application/xml", "<note/>").await),
        "unsupported_media_type"
    );

    let file = depot.file("a.txt", b"1");
    for (line, media_type) in [
        (["--note", "a"], "application/json"),
        (["--file", &file], "multipart/form-data"),
    ] {
        let sent = outcome(
            &server
                .cli(&[&["--dry-run", "either"][..], &line].concat())
                .await,
        )
        .unwrap();
        assert!(
            text(&sent["headers"]["content-type"]).starts_with(media_type),
            "{sent}"
        );
    }
}

#[tokio::test]
async fn a_raw_body_is_one_file_within_its_schema() {
    #[derive(Serialize)]
    struct Picture {
        file: Artifact,
    }
    let depot = Depot::open().await;
    let server = &depot.ada.server;
    let expected = json!({"file": ["a \"b\".png", "image/png", binary()]});
    let file = depot.file("a \"b\".png", &binary());
    assert_eq!(
        outcome(&server.cli(&["picture", "--file", &file]).await),
        Ok(expected.clone())
    );
    let file = Artifact::from_bytes("a \"b\".png", "image/png", binary());
    let operation =
        hosting_api::runtime::generated::Operation::<_, Value, hosting_api::runtime::Problem>::new(
            "picture",
        );
    assert_eq!(
        server
            .client()
            .call(operation, &Picture { file }, None)
            .await,
        Ok(expected)
    );

    let put = |media_type, bytes| {
        answer(
            server
                .request("PUT /picture?note=n")
                .header("content-type", media_type)
                .body(vec![7; bytes]),
        )
    };
    assert_eq!(put("image/gif", 0).await.unwrap()["file"][2], json!([]));
    assert_eq!(code(put("text/plain", 1).await), "unsupported_media_type");
    assert!(refusal(put("image/gif", 301).await).starts_with("invalid_input: /file/bytes"));
    assert!(
        refusal(server.rest("PUT /picture", Value::Null).await).starts_with("invalid_input: /file")
    );
}

#[tokio::test]
async fn a_text_goes_in_and_out_as_it_is() {
    let depot = Depot::open().await;
    let server = &depot.ada.server;
    for words in ["", "\"5\"", "<script>é</script>\r\n"] {
        let request = server
            .request("POST /words")
            .header("content-type", "text/plain");
        let response = request
            .header("accept", "text/html")
            .body(words)
            .send()
            .await
            .unwrap();
        assert_eq!(
            response.headers()["content-type"],
            "text/html; charset=utf-8"
        );
        assert_eq!(response.headers()["content-security-policy"], "sandbox");
        assert_eq!(response.text().await.unwrap(), words);
        let called = server
            .client()
            .call(untyped("words"), &json!({"words": words}), None)
            .await;
        assert_eq!(called, Ok(json!(words)));
    }
    let run = server
        .cli(&["words", "--words", &depot.file("w.txt", b"a\nb")])
        .await;
    assert_eq!(outcome(&run), Ok(json!("a\nb")));
    let run = server
        .cli(&["words", "--words", &depot.file("w.bin", &binary())])
        .await;
    assert!(refusal(outcome(&run)).contains("UTF-8"));
}

#[tokio::test]
async fn a_webhook_gets_its_exact_bytes_once_they_are_valid() {
    let depot = Depot::open().await;
    let post = |body| {
        let request = depot
            .server
            .request("POST /hook")
            .header("x-signature", "s");
        answer(
            request
                .header("content-type", "application/json")
                .body(body),
        )
    };
    let body = "{ \"n\" : 1.0,\n\"extra\":\"\\u00e9\" }";
    assert_eq!(
        post(body).await,
        Ok(json!({"body": body, "signature": "s"}))
    );
    assert!(refusal(post("{}").await).starts_with("invalid_input: /n"));
}
