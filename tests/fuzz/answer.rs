//! Any response gives a client an output, items or a problem. Its server is on loopback.
//!
//! The bytes are `STATUS OPERATION`, a line for each header, an empty line and the body.

use std::sync::{LazyLock, Mutex};

use axum::Router;
use axum::body::Body;
use axum::http::{Response, StatusCode, header};
use futures_util::{StreamExt, stream};
use opgen::generated::{Operation, client};
use opgen::{Client, ClientConfig, Problem};
use serde_json::{Value, json};
use tokio::runtime::{Builder, Runtime};

use super::rest::{Message, compile};

static NEXT: Mutex<Option<Response<Body>>> = Mutex::new(None);

static CLIENT: LazyLock<(Runtime, Client)> = LazyLock::new(|| {
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    let listener = runtime
        .block_on(tokio::net::TcpListener::bind("127.0.0.1:0"))
        .unwrap();
    let config = ClientConfig::new(format!("http://{}", listener.local_addr().unwrap()));
    let router = Router::new().fallback(async || NEXT.lock().unwrap().take().unwrap());
    let listener = axum::serve::ListenerExt::tap_io(listener, |it| it.set_nodelay(true).unwrap());
    runtime.spawn(axum::serve(listener, router).into_future());
    (
        runtime,
        client(compile(include_str!("answers.yaml")), config).unwrap(),
    )
});

/// What the client makes of a response whose body comes in pieces of this size.
async fn read(message: &Message<'_>, size: usize) -> Option<Vec<Result<Value, Problem>>> {
    let pieces = message
        .body
        .chunks(size)
        .map(|it| std::io::Result::Ok(it.to_vec()));
    let mut response = Response::new(Body::from_stream(stream::iter(Vec::from_iter(pieces))));
    *response.status_mut() = StatusCode::from_bytes(message.first.0)
        .ok()
        .filter(|it| it.as_u16() >= 200)?;
    *response.headers_mut() = message.headers.clone();
    for framing in [
        header::CONTENT_LENGTH,
        header::TRANSFER_ENCODING,
        header::CONNECTION,
    ] {
        response.headers_mut().remove(framing);
    }
    *NEXT.lock().unwrap() = Some(response);
    let ids = ["flow", "events", "report"];
    let id = ids
        .into_iter()
        .find(|it| it.as_bytes() == message.first.1)?;
    let (operation, client) = (Operation::<Value, Value, Problem>::new(id), &CLIENT.1);
    Some(match id {
        "report" => vec![client.call(operation, &json!({}), None).await],
        _ => match client.stream(operation, &json!({})).await {
            Ok(items) => items.collect().await,
            Err(problem) => vec![Err(problem)],
        },
    })
}

pub fn target(bytes: &[u8]) {
    let Some(message) = Message::read(bytes) else {
        return;
    };
    CLIENT.0.block_on(async {
        let whole = read(&message, usize::MAX).await;
        // A file gets a new id each time, and damage shows sooner in smaller pieces.
        if message.first.1 != b"report" && !message.headers.contains_key(header::CONTENT_ENCODING) {
            assert_eq!(whole, read(&message, 1 + bytes.len() / 16).await);
        }
    });
}
