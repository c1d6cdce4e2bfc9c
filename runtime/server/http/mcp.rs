//! MCP's endpoint: what stands between a request and rmcp, and between rmcp and the response.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use axum::body::{Body, Bytes, HttpBody, to_bytes};
use axum::extract::Request;
use axum::response::{IntoResponse, Response};
use http::header::{CONTENT_LENGTH, HOST};
use http::request::Parts;
use http::{HeaderName, HeaderValue, Method, StatusCode};
use rmcp::model::RequestId;
use serde::Deserialize;
use serde_json::{Value, json};

use super::sign_in::{refusal_of_host, with_held_scopes};
use crate::Problem;
use crate::json::{LONGEST_TEXT, clip};
use crate::server::engine::Engine;
use crate::server::incoming::Incoming;
use crate::server::mcp::{Exchange, OverHttp, Plain};
use crate::server::respond::{json, read, set};
use crate::tools::{self, Arguments};

/// An error longer than this, in bytes, repeats too much of its request.
const LONGEST_ERROR: usize = 4 * LONGEST_TEXT;

/// Room for it spares a reply several copies as it grows.
const USUAL_REPLY: usize = 1000;

/// The server keeps no session. The id that it gives out only tells one host's requests from
/// another's, and ends in [`OPENS_LINKS`] if the host has said that it does.
const SESSION: HeaderName = HeaderName::from_static("mcp-session-id");
const OPENS_LINKS: &str = ".url";

pub(super) async fn answer(
    mcp: &OverHttp,
    engine: &Engine,
    mut head: Parts,
    body: Body,
) -> Result<Response, Problem> {
    let session = head.headers.remove(SESSION);
    let session = session.as_ref().and_then(|it| it.to_str().ok());
    let mut exchange = Exchange::default();
    exchange.opens_links = session.is_some_and(|it| it.ends_with(OPENS_LINKS)).into();
    exchange.session = session
        .filter(|it| uuid::Uuid::try_parse(it.trim_end_matches(OPENS_LINKS)).is_ok())
        .map(str::to_owned);
    let exchange = Arc::new(exchange);
    if engine.sign_in.is_some()
        && let Some(refusal) =
            refusal_of_host(exchange.sender(engine, &head).await, mcp.has_open_tool)
    {
        Incoming::new(&head, body).discard();
        return Err(refusal);
    }
    let sender = async { exchange.sender(engine, &head).await.clone().ok().flatten() };
    let (message, space) = read(body, engine.limits(), &engine.room, sender).await?;
    head.extensions.insert(space);
    let is_post = head.method == Method::POST;
    let response = match Plain::read(&head.headers, &message).filter(|_| is_post) {
        Some(call) => {
            let reply = mcp
                .tools
                .call_plainly(call, head, Arc::clone(&exchange))
                .await?;
            let mut body = Vec::with_capacity(USUAL_REPLY);
            serde_json::to_writer(&mut body, &reply).map_err(Problem::internal)?;
            json(StatusCode::OK, body)
        }
        None => Box::pin(through_rmcp(mcp, &exchange, head, message)).await?,
    };
    match exchange.challenge.get() {
        Some(problem) => Err(with_held_scopes(
            problem.clone(),
            engine,
            exchange.known_sender(),
        )),
        None => Ok(response),
    }
}

async fn through_rmcp(
    mcp: &OverHttp,
    exchange: &Arc<Exchange>,
    mut head: Parts,
    mut message: Bytes,
) -> Result<Response, Problem> {
    head.extensions.insert(Arc::clone(exchange));
    let mut opens = false;
    if head.method == Method::POST {
        match tools::cut(&message) {
            Ok(Some(cut)) => {
                head.extensions.insert(Arguments::new(cut.inner));
                message = cut.with("{}").into();
            }
            Ok(None) => match (serde_json::from_slice(&message), &exchange.session) {
                (Ok(Lifecycle::Initialize {}), _) => opens = true,
                (Ok(Lifecycle::Cancelled { request_id }), Some(session)) => {
                    mcp.running.cancel(session, request_id)
                }
                _ => {}
            },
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
    let mut response = mcp.service.handle(request).await.into_response();
    if opens && response.status().is_success() {
        let end = if exchange.opens_links.load(Ordering::Relaxed) {
            OPENS_LINKS
        } else {
            ""
        };
        set(
            &mut response,
            SESSION,
            &format!("{}{end}", uuid::Uuid::new_v4()),
        );
    }
    let size = response.body().size_hint().exact();
    match size.is_some_and(|it| it > LONGEST_ERROR as u64) {
        true if is_long || !response.status().is_success() => shortened(response).await,
        _ => Ok(response),
    }
}

/// The messages that rmcp, which has no session, does too little with.
#[derive(Deserialize)]
#[serde(tag = "method", content = "params", rename_all_fields = "camelCase")]
enum Lifecycle {
    #[serde(rename = "initialize")]
    Initialize {},
    #[serde(rename = "notifications/cancelled")]
    Cancelled { request_id: RequestId },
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
