//! Any request gets an output or a problem that blames the request. Nothing listens on a socket.
//!
//! The bytes are `METHOD TARGET`, a line for each header, an empty line and the body.

use std::fs;
use std::future::ready;
use std::process::ExitCode;
use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::{HeaderMap, HeaderName, Request};
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use opgen::Problem;
use opgen::generated::{Documents, Operation, Table};
use serde_json::Value;
use tempfile::TempDir;
use tokio::runtime::{Builder, Runtime};

static ECHO: LazyLock<(Runtime, Router, TempDir)> = LazyLock::new(|| {
    let (documents, home) = (
        compile(include_str!("records.yaml")),
        TempDir::new().unwrap(),
    );
    let contract: Value = serde_json::from_str(documents.contract).unwrap();
    let operations = contract["operations"].as_array().unwrap();
    let mut table = Table::new(documents);
    let ids = operations.iter().filter_map(|it| it["id"].as_str());
    for id in ids.filter(|it| !it.starts_with("ops.")) {
        let operation = Operation::<Value, Value, Problem>::new(id.to_owned().leak());
        table.add(operation, &Arc::new(()), |_, _, input| ready(Ok(input)));
    }
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    let service = table
        .finish()
        .store(format!("sqlite:{}", home.path().join("store.db").display()));
    let service = service.artifacts(home.path().join("files").to_str().unwrap());
    let (router, _worker) = runtime.block_on(service.start()).unwrap();
    (runtime, router, home)
});

pub fn compile(records: &str) -> Documents {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    fs::create_dir(root.join("operations")).unwrap();
    fs::write(root.join("opgen.yaml"), "auth: none").unwrap();
    fs::write(root.join("operations/a.yaml"), records).unwrap();
    let status = crate::cli::run(["opgen", "-C", root.to_str().unwrap(), "build"]);
    assert_eq!(status, ExitCode::SUCCESS);
    let read = |name| fs::read_to_string(root.join("generated").join(name)).unwrap();
    Documents {
        contract: read("contract.json").leak() as &str,
        tools: read("mcp.json").leak() as &str,
        openapi: "{}",
        llms_txt: None,
        console: &[],
        public: None,
    }
}

/// A request or a response.
pub struct Message<'a> {
    /// The two words of its first line.
    pub first: (&'a [u8], &'a [u8]),
    pub headers: HeaderMap,
    pub body: &'a [u8],
}

impl<'a> Message<'a> {
    pub fn read(bytes: &'a [u8]) -> Option<Self> {
        fn cut(line: &[u8], mark: u8) -> Option<(&[u8], &[u8])> {
            let at = line.iter().position(|byte| *byte == mark)?;
            Some((&line[..at], &line[at + 1..]))
        }
        let ((first, mut body), mut headers) = (cut(bytes, b'\n')?, HeaderMap::new());
        while let Some((line, after)) = cut(body, b'\n') {
            body = after;
            let Some((name, value)) = cut(line, b':') else {
                break;
            };
            headers.append(
                HeaderName::try_from(name).ok()?,
                value.trim_ascii().try_into().ok()?,
            );
        }
        Some(Self {
            first: cut(first, b' ')?,
            headers,
            body,
        })
    }
}

fn request(bytes: &[u8]) -> Option<Request<Body>> {
    let Message {
        first,
        headers,
        body,
    } = Message::read(bytes)?;
    let mut request = Request::builder().method(first.0).uri(first.1);
    *request.headers_mut()? = headers;
    request.body(body.to_vec().into()).ok()
}

pub fn target(bytes: &[u8]) {
    let Some(request) = request(bytes) else {
        return;
    };
    let (runtime, router, _) = &*ECHO;
    runtime.block_on(async {
        let (head, body) = TowerToHyperService::new(router.clone())
            .call(request)
            .await
            .unwrap()
            .into_parts();
        let body = to_bytes(body, usize::MAX).await.unwrap();
        assert!(!head.status.is_server_error(), "{body:?}");
        let media_type = head.headers.get("content-type");
        if media_type.is_some_and(|it| it == "application/problem+json") && !body.is_empty() {
            let problem: Problem = serde_json::from_slice(&body).unwrap();
            assert_eq!(head.status, problem.status());
        }
    });
}
