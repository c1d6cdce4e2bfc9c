//! Awkward inputs: what they cost, how they are judged, and what is shown of them.

mod costly;
mod echoes;
mod numbers;
mod objects;
mod unions;
mod values;
mod write_only;

use serde_json::Value;

use crate::support::{Server, answer, tool_result};

/// A read at `POST /ID` whose one field, `it`, has this schema.
fn record(id: &str, schema: &str) -> String {
    format!(
        "---\nid: {id}\ndescription: Echoes.\neffect: read\noutputSchema: {{type: object}}\n\
         inputSchema: {{properties: {{it: {schema}}}}}\n\
         bindings: {{rest: POST /{id}, mcp: {id}, cli: {id}}}\n"
    )
}

/// Sends text, since a value would lose how its numbers are spelt.
async fn post(server: &Server, path: &str, body: String) -> Result<Value, Value> {
    let request = (server.request(&format!("POST /{path}")).body(body))
        .header("content-type", "application/json")
        .header("accept", "application/json, text/event-stream")
        .header("mcp-protocol-version", "2025-11-25");
    answer(request).await
}

fn tool_call(tool: &str, arguments: &str) -> String {
    format!(
        r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{{"arguments":{arguments},"name":"{tool}"}}}}"#
    )
}

/// The answer to a call whose field `it` is this text, which REST and MCP must agree on.
async fn call(server: &Server, id: &str, it: &str) -> Result<Value, Value> {
    let input = format!(r#"{{"it":{it}}}"#);
    let reply = post(server, "mcp", tool_call(id, &input)).await.unwrap();
    let answer = post(server, id, input).await;
    assert_eq!(tool_result(&reply), answer);
    answer
}

/// The faults of an `invalid_input`, each as its pointer and its detail.
#[track_caller]
fn faults(answer: Result<Value, Value>) -> Vec<String> {
    let problem = answer.unwrap_err();
    assert_eq!(problem["code"], "invalid_input", "{problem}");
    let text = |it: &Value| it.as_str().unwrap().to_owned();
    let faults = problem["errors"].as_array().unwrap().iter();
    (faults.map(|it| text(&it["pointer"]) + " " + &text(&it["detail"]))).collect()
}
