//! The console's route. What its pages do is tried in a browser, under tests/interop/.

use hosting_api::DOCUMENTS;
use hosting_api::runtime::generated::Documents;
use serde_json::Value;

use super::PLAIN;
use crate::support::{Server, listen, service};

/// An application with a fallback of its own, and the service under `/api`.
async fn nested(documents: Documents) -> Server {
    let service = service(documents, async |_, _| Ok(Value::Null));
    let (router, _) = service.start().await.unwrap();
    let app = axum::Router::new().nest("/api", router).fallback("own");
    Server::at(documents, listen(app).await + "/api")
}

#[tokio::test]
async fn every_file_is_served_under_a_prefix_with_its_type_and_the_policy() {
    let console = DOCUMENTS.console;
    let server = nested(Documents { console, ..*PLAIN }).await;
    let types = [
        ("html", "text/html"),
        ("js", "text/javascript"),
        ("css", "text/css"),
        ("svg", "image/svg+xml"),
        ("json", "application/json"),
    ];
    for (name, text) in console.iter().chain(&[("contract.json", PLAIN.contract)]) {
        let request = server.request(&format!("GET /_ops/console/{name}"));
        let response = request.send().await.unwrap();
        let header = |name| response.headers()[name].to_str().unwrap();
        let (_, media_type) = types.iter().find(|it| name.ends_with(it.0)).unwrap();
        assert!(header("content-type").starts_with(media_type), "{name}");
        assert!(header("content-security-policy").starts_with("default-src 'none'"));
        assert_eq!(response.text().await.unwrap(), *text, "{name}");
    }

    for path in ["", "/", "/index.html"] {
        let request = server.request(&format!("GET /_ops/console{path}"));
        let response = request.send().await.unwrap();
        assert_eq!(response.url().path(), "/api/_ops/console");
        assert!(response.text().await.unwrap().starts_with("<!doctype"));
    }
    for (line, code) in [
        ("POST /_ops/console", "method_not_allowed"),
        ("GET /_ops/console/files.rs", "not_found"),
    ] {
        let problem = server.rest(line, Value::Null).await.unwrap_err();
        assert_eq!(problem["code"], code, "{line}");
    }
}

#[tokio::test]
async fn a_service_that_does_not_emit_it_leaves_its_paths_to_the_application() {
    let inside = nested(*PLAIN).await;
    for line in ["GET /_ops/console", "GET /_ops/console/contract.json"] {
        let response = inside.request(line).send().await.unwrap();
        assert_eq!(response.text().await.unwrap(), "own");
    }
}
