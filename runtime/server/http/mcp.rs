//! MCP's endpoint: what stands between a request and rmcp, and between rmcp and the response.

use axum::body::{Body, HttpBody, to_bytes};
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use http::header::{CONTENT_LENGTH, HOST};
use http::request::Parts;
use http::{HeaderValue, Method, StatusCode};
use serde_json::{Value, json};

use crate::json::{LONGEST_TEXT, clip};
use crate::server::engine::Engine;
use crate::server::mcp::OverHttp;
use crate::server::respond::{json, read};
use crate::tools::{self, Arguments};
use crate::{Credentials, Problem};

/// An error longer than this, in bytes, repeats too much of its request.
const LONGEST_ERROR: usize = 4 * LONGEST_TEXT;

pub(super) async fn answer(
    service: &OverHttp,
    engine: &Engine,
    mut head: Parts,
    body: Body,
) -> Result<Response, Problem> {
    let sender = async {
        let credentials = Credentials::of_request(&engine.calls.contract.service.auth, &head);
        engine.calls.app.identify(&credentials).await.ok().flatten()
    };
    let (mut message, space) = read(body, engine.limits(), &engine.room, sender).await?;
    head.extensions.insert(space);
    if head.method == Method::POST {
        match tools::cut(&message) {
            Ok(Some(cut)) => {
                head.extensions.insert(Arguments::new(cut.inner));
                message = cut.with("{}").into();
            }
            Ok(None) => {}
            Err(error) => {
                let reply = json!({"jsonrpc": "2.0", "error": error});
                return Ok(json(StatusCode::BAD_REQUEST, reply.to_string()));
            }
        }
    }
    // rmcp insists on one, and the guard has had its say.
    let host = head.headers.entry(HOST);
    host.or_insert(HeaderValue::from_static("localhost"));
    let is_long = message.len() > LONGEST_ERROR;
    let request = Request::from_parts(head, Body::from(message));
    let response = service.handle(request).await.into_response();
    let size = response.body().size_hint().exact();
    match size.is_some_and(|it| it > LONGEST_ERROR as u64) {
        true if is_long || !response.status().is_success() => shortened(response).await,
        _ => Ok(response),
    }
}

/// rmcp's errors quote whole strings of the message and whole headers.
async fn shortened(response: Response) -> Result<Response, Problem> {
    let (mut head, body) = response.into_parts();
    let whole = to_bytes(body, usize::MAX)
        .await
        .map_err(Problem::internal)?;
    let body = match serde_json::from_slice::<Value>(&whole) {
        Ok(reply) if reply.get("error").is_none() => whole.into(),
        Ok(mut reply) => {
            let error = &reply["error"];
            let message = clip(error["message"].as_str().unwrap_or_default(), LONGEST_TEXT);
            reply["error"] = json!({"code": error["code"], "message": message});
            reply.to_string().into()
        }
        Err(_) => (clip(&String::from_utf8_lossy(&whole), LONGEST_TEXT).into_owned()).into(),
    };
    head.headers.remove(CONTENT_LENGTH);
    Ok(Response::from_parts(head, body))
}
