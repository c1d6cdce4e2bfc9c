//! A key that is sent to an operation which takes none.

use serde_json::json;

use crate::support::{answer, echo, outcome, tool_result};

const RECORDS: &str = "
id: send
description: Takes no key, and any member.
effect: mutation
idempotency: none
task: immediate
approval: never
programmatic: direct_only
inputSchema: {type: object, additionalProperties: true}
outputSchema: {type: object}
bindings: {rest: POST /send, mcp: send, cli: send}
---
id: pass
description: Hands the header to its handler.
effect: mutation
idempotency: none
task: immediate
approval: never
programmatic: direct_only
inputSchema: {type: object, properties: {token: string}}
outputSchema: {type: object}
bindings:
  rest: {method: POST, path: /pass, fields: {token: {in: header, name: Idempotency-Key}}}
---
id: look
description: Changes nothing.
effect: read
outputSchema: {type: object}
bindings: {rest: GET /look}
";

#[tokio::test]
async fn a_mutation_refuses_a_key_that_it_would_ignore() {
    let server = echo(RECORDS).await;
    let keyed = |line| answer(server.request(line).header("idempotency-key", "k"));
    let problem = keyed("POST /send").await.unwrap_err();
    assert_eq!(
        json!([problem["code"], problem["status"]]),
        json!(["invalid_input", 400])
    );
    assert!(
        problem["detail"]
            .as_str()
            .unwrap()
            .contains("takes no idempotency key")
    );
    let refused = Err(problem);
    assert_eq!(
        server.mcp("send", json!({"idempotencyKey": "k"})).await,
        refused
    );
    let call = server.rpc_request("tools/call", json!({"name": "send", "arguments": {}}));
    let reply = answer(call.header("idempotency-key", "k")).await.unwrap();
    assert_eq!(tool_result(&reply), refused);
    assert_eq!(
        outcome(&server.cli(&["send", "--idempotency-key", "k"]).await),
        refused
    );

    assert_eq!(
        keyed("POST /pass").await.unwrap()["input"],
        json!({"token": "k"})
    );
    assert_eq!(keyed("GET /look").await.unwrap()["operation"], "look");
}
