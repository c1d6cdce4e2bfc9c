//! Any request gets an output or a problem that blames the request. Nothing listens on a socket.
//!
//! The bytes are `METHOD TARGET`, a line for each header, an empty line and the body.

use std::fs;
use std::future::ready;
use std::process::ExitCode;
use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::body::{Body, to_bytes};
use axum::http::Request;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use opgen::Problem;
use opgen::generated::{Documents, Operation, Table};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

static ECHO: LazyLock<(Runtime, Router)> = LazyLock::new(|| {
    let documents = compile();
    let contract: Value = serde_json::from_str(documents.contract).unwrap();
    let operations = contract["operations"].as_array().unwrap();
    let mut table = Table::new(documents);
    for id in operations.iter().filter_map(|it| it["id"].as_str()) {
        let operation = Operation::<Value, Value, Problem>::new(id.to_owned().leak());
        table.add(operation, &Arc::new(()), |_, _, input| ready(Ok(input)));
    }
    let runtime = Builder::new_current_thread().enable_all().build().unwrap();
    let (router, _worker) = runtime.block_on(table.finish().start()).unwrap();
    (runtime, router)
});

fn compile() -> Documents {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    fs::create_dir(root.join("operations")).unwrap();
    fs::write(root.join("opgen.yaml"), "auth: none").unwrap();
    let records = include_str!("records.yaml");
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

fn request(bytes: &[u8]) -> Option<Request<Body>> {
    fn cut(line: &[u8], mark: u8) -> Option<(&[u8], &[u8])> {
        let at = line.iter().position(|byte| *byte == mark)?;
        Some((&line[..at], &line[at + 1..]))
    }
    let (first, mut rest) = cut(bytes, b'\n')?;
    let (method, target) = cut(first, b' ')?;
    let mut request = Request::builder().method(method).uri(target);
    while let Some((line, after)) = cut(rest, b'\n') {
        rest = after;
        let Some((name, value)) = cut(line, b':') else {
            break;
        };
        request = request.header(name, value.trim_ascii());
    }
    request.body(rest.to_vec().into()).ok()
}

pub fn target(bytes: &[u8]) {
    let Some(request) = request(bytes) else {
        return;
    };
    let (runtime, router) = &*ECHO;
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
