//! One operation of the catalog as a bare axum handler: typed JSON in and out, and no other check.

use axum::extract::Path;
use axum::routing::post;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Status {
    Draft,
    Active,
    Closed,
}

#[derive(Deserialize)]
#[expect(dead_code, reason = "decoding it is part of the work")]
struct Address {
    street: String,
    city: String,
    postcode: Option<String>,
}

#[derive(Serialize)]
struct Money {
    amount: i64,
    currency: String,
}

#[derive(Deserialize)]
struct Input {
    name: String,
    count: i64,
    ratio: Option<f64>,
    active: Option<bool>,
    tags: Option<Vec<String>>,
    status: Status,
    #[expect(dead_code, reason = "decoding it is part of the work")]
    address: Option<Address>,
}

#[derive(Serialize)]
struct Output {
    id: String,
    name: String,
    count: i64,
    ratio: Option<f64>,
    active: Option<bool>,
    tags: Option<Vec<String>>,
    status: Status,
    price: Money,
}

async fn search(Path(id): Path<String>, Json(input): Json<Input>) -> Json<Output> {
    Json(Output {
        id,
        name: input.name,
        count: input.count,
        ratio: input.ratio,
        active: input.active,
        tags: input.tags,
        status: input.status,
        price: Money {
            amount: input.count,
            currency: "EUR".to_owned(),
        },
    })
}

#[tokio::main]
async fn main() -> std::io::Result<()> {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await?;
    eprintln!("listening on http://{}", listener.local_addr()?);
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    let router = Router::new().route("/area0/{id}/search", post(search));
    axum::serve(listener, router).await
}
