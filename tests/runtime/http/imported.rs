//! Clients of imported documents, against a hand-written server that tells what it was sent.

use std::io::Write;
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use hosting_api::runtime::ClientConfig;
use hosting_api::runtime::generated::{Documents, client};
use serde_json::{Value, json};

use super::{binary, refusal};
use crate::state::shop::code;
use crate::support::{Server, built, listen, opgen, outcome, service, untyped};

fn imported(name: &str) -> Documents {
    let folder = tempfile::tempdir().unwrap();
    let document = format!(
        "{}/../cases/import/foreign/{name}.yaml",
        env!("CARGO_MANIFEST_DIR")
    );
    opgen(folder.path(), &["import", &document]);
    built(folder.path())
}

#[derive(Clone, Default)]
struct Heard(Arc<Mutex<Vec<(String, HeaderMap)>>>);

impl Heard {
    /// A server that answers by the request's target.
    async fn listen<R: IntoResponse + 'static>(&self, answer: fn(&str) -> R) -> String {
        let heard = self.clone();
        let handle = move |head: Parts, _: Bytes| {
            let target = head.uri.to_string();
            let response: Response = answer(&target).into_response();
            heard
                .0
                .lock()
                .unwrap()
                .push((format!("{} {target}", head.method), head.headers));
            std::future::ready(response)
        };
        listen(axum::Router::new().fallback(handle)).await
    }

    fn take(&self) -> Vec<(String, HeaderMap)> {
        std::mem::take(&mut self.0.lock().unwrap())
    }
}

async fn foreign<R: IntoResponse + 'static>(name: &str, answer: fn(&str) -> R) -> (Server, Heard) {
    let heard = Heard::default();
    (
        Server::at(imported(name), heard.listen(answer).await),
        heard,
    )
}

async fn call(server: &Server, id: &str, input: Value) -> Result<Value, Value> {
    let called = server.client().call(untyped(id), &input, None).await;
    called.map_err(|problem| json!(problem))
}

fn empty(_: &str) -> axum::Json<Value> {
    axum::Json(json!({}))
}

#[tokio::test]
async fn parameters_travel_as_the_other_api_expects_and_a_stand_in_reads_them() {
    for (name, id, input, line) in [
        (
            "number-or-text",
            "temps.putTemp",
            json!({"id": "5", "take": "10"}),
            "PUT /temps/5?take=10",
        ),
        (
            "number-or-text",
            "things.getThing",
            json!({"ref": "5", "q": "null", "zip": ["10115"], "any": "1"}),
            "GET /things/5?q=null&zip=10115&any=1",
        ),
        (
            "free-query",
            "free.free",
            json!({"params": {"colour": "red"}}),
            "GET /free?colour=red",
        ),
        (
            "grpc-path",
            "books.listBooks",
            json!({"parent": "shelves/7"}),
            "GET /v2/shelves/7/books",
        ),
        (
            "grpc-path",
            "api.getBook",
            json!({"name": "shelves/7/books/a b"}),
            "GET /v1/shelves/7/books/a%20b",
        ),
        (
            "key-in-query",
            "me.getMe",
            json!({}),
            "GET /me?api_key=secret",
        ),
    ] {
        let (server, heard) = foreign(name, empty).await;
        assert_eq!(
            call(&server.with_token("secret"), id, input).await,
            Ok(json!({}))
        );
        let (sent, headers) = heard.take().remove(0);
        assert_eq!(sent, line);
        assert_eq!(
            headers.contains_key("authorization"),
            name != "key-in-query"
        );
    }
}

#[tokio::test]
async fn a_post_with_no_body_says_so() {
    let (server, heard) = foreign("empty-post", |_| StatusCode::NO_CONTENT).await;
    assert_eq!(
        call(&server, "restart.restart", json!({})).await,
        Ok(Value::Null)
    );
    assert_eq!(heard.take()[0].1["content-length"], "0");
}

#[tokio::test]
async fn bytes_are_a_file_whatever_the_document_says() {
    for (name, line) in [
        ("download", ["books", "download"]),
        ("no-response-schema", ["cats", "list-cats"]),
    ] {
        let (server, _) = foreign(name, |_| {
            (
                [("content-disposition", "attachment; filename=../../a.bin")],
                binary(),
            )
        })
        .await;
        let folder = tempfile::tempdir().unwrap();
        let run = server
            .cli(&[&line[..], &["--save-to", folder.path().to_str().unwrap()]].concat())
            .await;
        assert_eq!(outcome(&run).unwrap()["bytes"], 256);
        let saved = std::fs::read_dir(folder.path())
            .unwrap()
            .map(|it| std::fs::read(it.unwrap().path()).unwrap());
        assert_eq!(Vec::from_iter(saved), [binary()]);
    }
}

fn zipped(content: &[u8], times: usize) -> Response {
    let mut zip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::best());
    zip.write_all(content).unwrap();
    let headers = [
        ("content-encoding", "gzip"),
        ("content-type", "application/json; charset=iso-8859-1"),
    ];
    (headers, zip.finish().unwrap().repeat(times)).into_response()
}

#[tokio::test]
async fn gzip_and_a_charset_are_undone_and_a_bomb_is_refused() {
    let (server, _) = foreign("gzip", |target| match target {
        "/always-zipped" => zipped(b"{\"town\":\"K\xf6ln\"}", 1),
        // Ten gibibytes.
        _ => zipped(&vec![b' '; 1 << 20], 10 << 10),
    })
    .await;
    assert_eq!(
        call(&server, "always-zipped.alwaysZipped", json!({})).await,
        Ok(json!({"town": "Köln"}))
    );
    let bomb = call(&server, "zipped.zipped", json!({"Accept-Encoding": "gzip"})).await;
    assert!(refusal(bomb).contains("inflates to over 33554432 bytes and 100 times its size"));
}

#[tokio::test]
async fn an_operations_own_server_gets_only_its_own_credential() {
    let (documents, main, cold) = (imported("op-servers"), Heard::default(), Heard::default());
    let gone = |_: &str| StatusCode::NO_CONTENT;
    let (main_url, cold_url) = (main.listen(gone).await, cold.listen(gone).await);
    let purge = async |config: ClientConfig| {
        let client = client(documents, config).unwrap();
        client
            .call(untyped("archive.purge"), &json!({}), None)
            .await
    };
    let config = ClientConfig::new(&main_url).token("main");
    let refused = purge(config.clone()).await.unwrap_err().to_string();
    assert!(refused.contains("127.0.0.1:18712"), "{refused}");
    for token in [None, Some("cold")] {
        let own = token
            .into_iter()
            .fold(ClientConfig::new(&cold_url), ClientConfig::token);
        purge(config.clone().server("http://127.0.0.1:18712", own))
            .await
            .unwrap();
        let (line, headers) = cold.take().remove(0);
        assert_eq!(line, "DELETE /cold/archive");
        let sent = headers
            .get("authorization")
            .map(|it| it.to_str().unwrap().to_owned());
        assert_eq!(sent, token.map(|it| format!("Bearer {it}")));
    }
    assert_eq!(main.take().len(), 0);
}

#[tokio::test]
async fn headers_are_seen_and_links_are_followed_on_one_host() {
    let (server, heard) = foreign("response-headers", |target| {
        let (link, page) = match target {
            "/issues" => ("</issues?p=9>; rel=last, </issues?a=1,2>; title=\"a, rel=next\"; rel=\"prev next\"", 1),
            "/issues?a=1,2" => ("<?p=1>; rel=first", 2),
            "/issues?cursor=loop" => ("<?cursor=loop>; rel=next", 3),
            "/issues?cursor=far" => ("<http://127.0.0.1:1/other>; rel=next", 4),
            // A server behind a proxy knows itself by another name.
            _ => ("<http://127.0.0.1:1/issues?cursor=away>; rel=next", 5),
        };
        ([("link", link), ("location", "/issues/1")], axum::Json([page]))
    })
    .await;
    let run = server.cli(&["issues", "list-issues", "--all-pages"]).await;
    assert_eq!(outcome(&run).unwrap()["body"], json!([1, 2]), "{run:?}");
    for (cursor, words) in [
        ("loop", "one link twice"),
        ("away", "one link twice"),
        ("far", "another server"),
    ] {
        let run = server
            .cli(&["issues", "list-issues", "--all-pages", "--cursor", cursor])
            .await;
        let refused = refusal(outcome(&run));
        assert!(refused.contains(words), "{refused}");
    }
    assert_eq!(heard.take().len(), 7);
    assert_eq!(
        call(&server, "issues.addIssue", json!({})).await.unwrap()["Location"],
        "/issues/1"
    );
}

#[tokio::test]
async fn a_page_that_is_no_list_is_a_failure() {
    let (server, _) = foreign("swagger-pages", |target| match target {
        "/list" => ([("link", "<?page=2>; rel=next")], "[1]"),
        _ => ([("content-type", "text/html")], "Sign in"),
    })
    .await;
    let run = server.cli(&["a", "list", "--all-pages"]).await;
    assert_eq!(
        refusal(outcome(&run)),
        "internal: Page 2 is no page of the list"
    );
}

#[tokio::test]
async fn an_empty_form_says_its_length() {
    let (server, heard) = foreign("swagger-pages", empty).await;
    assert_eq!(call(&server, "a.add", json!({})).await, Ok(json!({})));
    assert_eq!(heard.take()[0].1["content-length"], "0");
}

#[tokio::test]
async fn every_success_has_its_body() {
    let (server, _) = foreign("two-successes", |target| match target {
        "/jobs/next" => StatusCode::NO_CONTENT.into_response(),
        _ => (StatusCode::ACCEPTED, axum::Json(json!({"ticket": "t"}))).into_response(),
    })
    .await;
    assert_eq!(
        call(&server, "jobs.nextJob", json!({})).await,
        Ok(json!({"httpStatus": 204}))
    );
    assert_eq!(
        call(&server, "jobs.runJob", json!({})).await,
        Ok(json!({"httpStatus": 202, "body202": {"ticket": "t"}}))
    );
    let (server, _) = foreign("no-response-schema", |_| axum::Json([1])).await;
    assert_eq!(
        call(&server, "cats.listCats", json!({})).await,
        Ok(json!([1]))
    );
}

#[tokio::test]
async fn a_discriminator_keeps_what_its_branches_admit() {
    let shape = |kind, member: &str| json!({"kind": kind, member: 1});
    for (name, route, valid, invalid) in [
        (
            "own-tags",
            "POST /parts",
            ["bolt", "nut_v2", "clip"]
                .map(|it| json!({"type": it}))
                .to_vec(),
            vec![json!({"type": "Bolt"})],
        ),
        (
            "stale-tag",
            "POST /actions",
            vec![
                json!({"type": "rename", "name": "a"}),
                json!({"type": "halt"}),
            ],
            vec![json!(42), json!({"type": "rename"})],
        ),
        (
            "inherit",
            "POST /shapes",
            vec![shape("disc", "radius"), shape("box", "side")],
            vec![shape("disc", "side"), shape("ring", "radius")],
        ),
    ] {
        let documents = imported(name);
        let handle = async |_, input: Value| Ok(input["body"].clone());
        let service = service(documents, handle).authenticator(super::credentials::Anyone);
        let server = Server::start(documents, service.tenants(false))
            .await
            .with_token("t");
        for body in valid {
            assert_eq!(code(server.rest(route, body.clone()).await), "ok", "{body}");
        }
        for body in invalid {
            assert_eq!(
                code(server.rest(route, body.clone()).await),
                "invalid_input",
                "{body}"
            );
        }
    }
}
