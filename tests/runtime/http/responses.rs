//! Files, statuses, headers, cookies, versions and foreign error bodies in a response.

use serde_json::{Value, json};

use super::{Depot, binary};
use crate::files::upload;
use crate::state::shop::{code, text};
use crate::support::{answer, outcome, parse, untyped, with_json};

#[tokio::test]
async fn a_file_comes_whole_and_only_within_its_tenant() {
    let depot = Depot::open().await;
    let server = &depot.ada.server;
    let file = upload(server, "a.txt", binary()).await;
    let id = text(&file["id"]);
    let route = format!("GET /files/{id}");
    let response = server.request(&route).send().await.unwrap();
    assert!(
        response.headers()["content-disposition"]
            .to_str()
            .unwrap()
            .starts_with("attachment")
    );
    let tag = response.headers()["etag"].clone();
    assert_eq!(response.bytes().await.unwrap(), binary());
    let again = server.request(&route).header("if-none-match", tag).send();
    assert_eq!(again.await.unwrap().status(), 304);

    let folder = depot.program.folder().join("saved");
    let run = server
        .cli(&["fetch", &id, "--save-to", folder.to_str().unwrap()])
        .await;
    assert_eq!(outcome(&run).unwrap()["id"], id);
    assert_eq!(std::fs::read(folder.join("a.txt")).unwrap(), binary());
    assert_eq!(
        server.mcp("fetch", json!({"id": id})).await.unwrap()["id"],
        id
    );

    let stranger = depot
        .customer("--name ada --kind agent --tenant south")
        .server;
    assert_eq!(code(answer(stranger.request(&route)).await), "not_found");
    let read = stranger
        .rpc(
            "resources/read",
            json!({"uri": format!("opgen://artifacts/{id}")}),
        )
        .await;
    assert_eq!(read["error"]["data"]["code"], "not_found");
}

#[tokio::test]
async fn each_response_gives_every_interface_the_same_output() {
    let depot = Depot::open().await;
    let server = &depot.ada.server;
    for (output, header, body) in [
        (
            json!({"status": 200, "total": 3, "tags": ["a", "b"]}),
            ("x-tags", "a,b"),
            "3",
        ),
        (
            json!({"status": 202, "ticket": {"id": "t"}, "url": "/t"}),
            ("location", "/t"),
            r#"{"id":"t"}"#,
        ),
        (
            json!({"status": 204, "session": "a; b"}),
            (
                "set-cookie",
                "session=a%3B%20b; Path=/; HttpOnly; Secure; SameSite=Lax",
            ),
            "",
        ),
        (
            json!({"status": 302, "url": "/healthz"}),
            ("location", "/healthz"),
            "",
        ),
    ] {
        let input = json!({"output": output});
        let request = with_json(server.request("POST /report"), &input);
        let response = request.header("opgen-status", "1").send().await.unwrap();
        let status = response
            .headers()
            .get("opgen-status")
            .map(|it| parse(it.to_str().unwrap()));
        assert_eq!(
            status.unwrap_or(response.status().as_u16().into()),
            output["status"]
        );
        assert_eq!(response.headers()[header.0], header.1);
        assert_eq!(response.text().await.unwrap(), body);

        let called = server.client().call(untyped("report"), &input, None).await;
        assert_eq!(called, Ok(output.clone()));
        let run = server
            .cli(&["report", "--input-json", &input.to_string()])
            .await;
        assert_eq!(outcome(&run), Ok(output.clone()));
        assert_eq!(server.mcp("report", input).await, Ok(output));
    }
}

#[tokio::test]
async fn an_output_that_no_response_can_carry_is_a_fault_on_every_interface() {
    let depot = Depot::open().await;
    for output in [
        json!({"status": 204, "total": 1}),
        json!({"status": 200, "total": 1, "ticket": {}}),
        json!({"status": 302}),
    ] {
        let input = json!({"output": output});
        assert_eq!(
            code(depot.ada.server.rest("POST /report", input.clone()).await),
            "internal",
            "{output}"
        );
        assert_eq!(
            code(depot.ada.server.mcp("report", input).await),
            "internal",
            "{output}"
        );
    }
    let output = json!({"status": 204, "url": "/a\r\nx-evil: 1"});
    let request = with_json(
        depot.ada.server.request("POST /report"),
        &json!({"output": output}),
    );
    let response = request.send().await.unwrap();
    assert!(!response.headers().contains_key("x-evil"));
}

#[tokio::test]
async fn a_version_is_compared_or_refused_and_never_ignored() {
    let depot = Depot::open().await;
    for (route, header, tag, status) in [
        ("GET /page", "if-none-match", "\"v0\", W/\"v1\"", 304),
        ("GET /page", "if-none-match", "*", 304),
        ("GET /page", "if-none-match", "\"v0\"", 200),
        ("GET /page", "if-match", "\"v1\"", 200),
        ("GET /page", "if-match", "W/\"v1\"", 412),
        ("PUT /page", "if-match", "\"v0\",\"v1\"", 204),
        ("PUT /page", "if-match", "\"v0\"", 412),
        ("POST /either", "if-match", "\"v1\"", 412),
    ] {
        let response = depot
            .ada
            .server
            .request(route)
            .header(header, tag)
            .send()
            .await
            .unwrap();
        assert_eq!(response.status(), status, "{route} {header}: {tag}");
    }
    assert_eq!(depot.runs(), 7);
}

#[tokio::test]
async fn a_cookie_is_a_field_and_a_header_field_is_in_no_body() {
    let depot = Depot::open().await;
    let server = &depot.ada.server;
    let request = server
        .request("GET /page")
        .header("cookie", "other=1; theme=dark");
    assert_eq!(answer(request).await, Ok(json!({"theme": "dark"})));
    let run = server
        .cli(&["page", "get", "--theme", "é; \"x\"=%41"])
        .await;
    assert_eq!(
        outcome(&run),
        Ok(json!({"etag": "\"v1\"", "theme": "é; \"x\"=%41"}))
    );
}

#[tokio::test]
async fn an_error_with_a_media_type_is_its_data_and_a_problem_to_the_clients() {
    let depot = Depot::open().await;
    let server = &depot.ada.server;
    for (input, query, status, body, code) in [
        (
            json!({"status": 418}),
            "?status=418",
            418,
            r#"{"why":"No."}"#,
            "refusal",
        ),
        (json!({}), "", 410, "All gone.", "plain_words"),
    ] {
        let response = server
            .request(&format!("GET /refuse{query}"))
            .send()
            .await
            .unwrap();
        assert_eq!(response.status(), status);
        assert_eq!(response.text().await.unwrap(), body);
        let data = serde_json::from_str(body).unwrap_or_else(|_| Value::from(body));
        let called = server.client().call(untyped("refuse"), &input, None).await;
        for problem in [
            json!(called.unwrap_err()),
            server.mcp("refuse", input).await.unwrap_err(),
        ] {
            assert_eq!(
                (&problem["code"], &problem["status"], &problem["data"]),
                (&json!(code), &json!(status), &data)
            );
        }
    }
    let outside = server.request("GET /refuse?status=200").send().await;
    assert_eq!(outside.unwrap().status(), 400);
}
