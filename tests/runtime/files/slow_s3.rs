//! A stand-in for S3 that is slow or stalls, which no real one does on demand.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use axum::body::{Body, Bytes};
use axum::extract::Request;
use futures_util::{StreamExt, stream};
use serde_json::Value;
use tokio::time::sleep;

use super::{DOCUMENTS, download};
use crate::server::process::{Process, Program};
use crate::state::customer::Customer;
use crate::state::shop::code;
use crate::support::{Server, answer, listen};

/// A transfer of this size takes several times the server's timeout.
const BYTES: usize = 4 << 20;
const PAUSE: Duration = Duration::from_millis(60);
const PIECE: usize = 64 << 10;

#[derive(Clone, Copy, Default, PartialEq)]
enum Pace {
    #[default]
    Fast,
    Slow,
    Stalled,
}

#[derive(Default)]
struct Bucket {
    pace: Pace,
    /// The size of each object or part that it was sent.
    received: Vec<usize>,
}

async fn pause(pace: Pace) {
    match pace {
        Pace::Fast => {}
        Pace::Slow => sleep(PAUSE).await,
        Pace::Stalled => std::future::pending().await,
    }
}

async fn handle(bucket: &Mutex<Bucket>, request: Request) -> Body {
    let pace = bucket.lock().unwrap().pace;
    match request.method().as_str() {
        "PUT" => {
            let (mut chunks, mut bytes) = (request.into_body().into_data_stream(), 0);
            while let Some(Ok(chunk)) = chunks.next().await {
                for _ in bytes / PIECE..(bytes + chunk.len()) / PIECE {
                    pause(pace).await;
                }
                bytes += chunk.len();
            }
            bucket.lock().unwrap().received.push(bytes);
            Body::empty()
        }
        "GET" => Body::from_stream(stream::iter(0..BYTES / PIECE).then(move |n| async move {
            if n > 0 {
                pause(pace).await;
            }
            Ok::<_, std::io::Error>(Bytes::from(vec![0; PIECE]))
        })),
        _ => "<Result><UploadId>1</UploadId><ETag>1</ETag></Result>".into(),
    }
}

async fn start(flags: &str) -> (Arc<Mutex<Bucket>>, Server, (Process, Program)) {
    let bucket = Arc::new(Mutex::<Bucket>::default());
    let shared = Arc::clone(&bucket);
    let router = axum::Router::new().fallback(async move |request: Request| {
        let length = (request.method() == "GET").then(|| [("content-length", BYTES.to_string())]);
        let known = [
            ("etag", "1"),
            ("last-modified", "Thu, 01 Jan 2026 00:00:00 GMT"),
        ];
        (length, known, handle(&shared, request).await)
    });
    let program = Program::new(*DOCUMENTS);
    let mut serve = program.serve(&format!("--artifacts s3://files/ {flags}"));
    serve.env("AWS_ENDPOINT", listen(router).await);
    serve.envs([
        ("AWS_ACCESS_KEY_ID", "a"),
        ("AWS_SECRET_ACCESS_KEY", "b"),
        ("AWS_ALLOW_HTTP", "true"),
    ]);
    let process = program.start(serve.env("NO_PROXY", "127.0.0.1"));
    let ada = Customer::new(&program, &process.server().await, "--name ada --kind human");
    (bucket, ada.server, (process, program))
}

async fn upload(server: &Server, bytes: usize) -> Result<Value, Value> {
    answer(server.request("POST /_ops/artifacts").body(vec![0; bytes])).await
}

#[tokio::test]
async fn a_slow_transfer_goes_on_and_a_stalled_one_times_out() {
    let (bucket, server, _running) = start("--timeout 2s").await;
    bucket.lock().unwrap().pace = Pace::Slow;
    let file = upload(&server, BYTES).await.unwrap();
    assert_eq!(bucket.lock().unwrap().received, [BYTES]);
    assert_eq!(download(&server, &file).await.unwrap().len(), BYTES);

    bucket.lock().unwrap().pace = Pace::Stalled;
    let content = server.request(&format!(
        "GET /_ops/artifacts/{}",
        file["id"].as_str().unwrap()
    ));
    let downloading = async { content.send().await.unwrap().bytes().await };
    let (uploaded, downloaded) = tokio::join!(upload(&server, BYTES - 1), downloading);
    assert_eq!(code(uploaded), "unavailable");
    assert!(downloaded.is_err());
}

#[tokio::test]
async fn the_largest_file_fits_in_ten_thousand_parts() {
    let (bucket, server, _running) = start("--max-artifact 60000000000").await;
    upload(&server, 13_000_000).await.unwrap();
    bucket.lock().unwrap().received.sort_unstable();
    assert_eq!(
        bucket.lock().unwrap().received,
        [1_000_000, 6_000_000, 6_000_000]
    );

    let ran =
        Program::new(*DOCUMENTS).run("worker --artifacts s3://files --max-artifact 60000000000000");
    assert!(
        ran.status == Some(1) && ran.stderr.contains("lower --max-artifact"),
        "{ran:?}"
    );
}

#[tokio::test]
async fn a_caller_has_only_its_share_of_the_uploads() {
    let (bucket, server, _running) = start("--max-uploads 2 --timeout 10m").await;
    bucket.lock().unwrap().pace = Pace::Stalled;
    let refusal = tokio::select! {
        first = upload(&server, PIECE) => first,
        second = upload(&server, PIECE + 1) => second,
    };
    assert_eq!(refusal.unwrap_err()["data"]["retryAfter"], 1);
}
