//! Just enough of MCP over HTTP to list and call the tools of a server that opgen made.

use http::header::{ACCEPT, CONTENT_TYPE};
use http::{HeaderValue, Method};
use serde_json::{Value, json};

use crate::client::Answer;
use crate::contract::Effect;
use crate::{Client, Problem};

/// The result of one request. The server keeps no session, so none is opened.
pub(crate) async fn rpc(client: &Client, method: &str, params: Value) -> Result<Value, Problem> {
    let mut request = client.request(Method::POST, "/mcp").await?;
    let headers = request.headers_mut();
    headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    headers.insert(
        ACCEPT,
        HeaderValue::from_static("application/json, text/event-stream"),
    );
    headers.insert(
        "mcp-protocol-version",
        HeaderValue::from_static("2025-11-25"),
    );
    let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
    *request.body_mut() = Some(message.to_string().into());
    let response = client.exchange(request).await?;
    let mut reply = Answer::plain(response, Effect::Read).await.result?;
    match reply.get_mut("result") {
        Some(result) => Ok(result.take()),
        None => {
            Err(Problem::internal(format!("`{method}` on /mcp gave no result")).with_data(reply))
        }
    }
}
