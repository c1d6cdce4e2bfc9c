//! An error is small, however much of the input it could repeat.

use serde_json::{Value, json};

use super::{call, faults, post, record};
use crate::support::{answer, echo};

#[track_caller]
fn assert_small(answer: &Value) {
    let bytes = answer.to_string().len();
    assert!(bytes < 48 << 10, "{bytes} bytes");
}

#[tokio::test]
async fn names_are_cut_short_and_faults_are_few() {
    let form = "---\nid: form\ndescription: A form.\neffect: read\ninputSchema: {properties: {it: string}}\n\
                bindings: {rest: {method: POST, path: /form, encoding: form}}";
    let records = [
        record("closed", "{type: object, additionalProperties: false}"),
        record(
            "lists",
            "{additionalProperties: {type: array, items: string}}",
        ),
    ];
    let server = echo(&(records.concat() + form)).await;
    let long = "n".repeat(1 << 20);
    let found = faults(call(&server, "closed", &json!({&long: 1}).to_string()).await);
    assert_eq!(
        found,
        [format!("/it/{}… is not a known field", &long[..255])]
    );

    let many = Value::from_iter((0..300).map(|it| (format!("{it}{}", &long[..5000]), 1)));
    for (id, it) in [("closed", many), ("lists", json!({&long: vec![1; 300]}))] {
        let answer = call(&server, id, &it.to_string()).await;
        assert_small(answer.as_ref().unwrap_err());
        assert!(faults(answer).len() > 50);
    }

    let pairs = Vec::from_iter((0..50_000).map(|it| format!("%ff{it}=1"))).join("&");
    let request = server
        .request("POST /form")
        .body(format!("%00%ff{long}=1&{pairs}"));
    let request = request.header("content-type", "application/x-www-form-urlencoded");
    let answer = answer(request).await;
    assert_small(answer.as_ref().unwrap_err());
    assert!(faults(answer)[0].ends_with("n… is not UTF-8"));
}

#[tokio::test]
async fn mcp_repeats_little_of_a_message() {
    let server = echo(&record("any", "{}")).await;
    let long = "n".repeat(1 << 20);
    let version = json!({
        "io.modelcontextprotocol/protocolVersion": long,
        "io.modelcontextprotocol/clientCapabilities": {},
    });
    for message in [
        json!({"jsonrpc": "2.0", "id": 1, "method": long}),
        json!({"jsonrpc": "2.0", "id": long, "method": "none"}),
        json!({"jsonrpc": long, "id": 1, "method": "ping"}),
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list", "params": {"_meta": version}}),
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": long}}),
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "any", "arguments": long}}),
        json!(long),
    ] {
        let (Ok(reply) | Err(reply)) = post(&server, "mcp", message.to_string()).await;
        assert_small(&reply);
        assert!(reply["error"]["code"].is_i64(), "{reply}");
    }
}

#[tokio::test]
async fn a_plan_s_faults_repeat_little_of_it() {
    let workflow = record("step", "{}") + "workflow: true\n";
    let documents = crate::support::compile("name: fixture\nallow: [large-catalog]", &workflow);
    let program = crate::server::process::Program::new(documents);
    let process = program.start(&mut program.serve(""));
    let token = program.json("tokens create --name ada --kind human");
    let server = process
        .server()
        .await
        .with_token(token["token"].as_str().unwrap());
    let long = "n".repeat(100_000);
    let bind = json!({format!("/{long}"): {"from": long, "pointer": long}});
    let nodes =
        json!([{"id": "a", "operation": long}, {"id": "b", "operation": "step", "bind": bind}]);
    let answer = server
        .rest("POST /_ops/plans", json!({"nodes": nodes}))
        .await;
    assert_small(answer.as_ref().unwrap_err());
    let unknown = format!(
        "/nodes/0/operation node `a`: no operation has the id `{}…`",
        &long[..255]
    );
    assert!(faults(answer).contains(&unknown));
}
