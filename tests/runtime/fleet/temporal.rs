//! What is particular to Temporal: its URL, its namespace and its credentials.

use serde_json::json;

use super::setting;
use crate::server::process::{Program, run};
use crate::state::customer::Customer;
use crate::state::shop::DOCUMENTS;

#[test]
fn an_engine_that_can_not_be_used_is_refused_with_the_remedy() {
    let program = Program::new(*DOCUMENTS);
    let remedy = match cfg!(feature = "temporal") {
        true => "name the engine as temporal://HOST:PORT/NAMESPACE",
        false => "built without the feature `temporal`",
    };
    for url in [
        "temporal://127.0.0.1/default",
        "temporal://127.0.0.1:1",
        "temporal://127.0.0.1:1/default?tls=true",
        "temporal://ada:hunter2@127.0.0.1:1/default",
    ] {
        let ran = program.run(&format!("worker --engine {url}"));
        assert_eq!(ran.status, Some(1), "{url}");
        assert!(
            ran.stderr.contains(remedy) && !ran.stderr.contains("hunter2"),
            "{ran:?}"
        );
    }
}

#[test]
#[ignore = "needs tests/interop/checks/fleet"]
fn a_namespace_that_does_not_exist_is_refused() {
    let engine = setting("OPGEN_TEST_ENGINE");
    let ran = Program::new(*DOCUMENTS).run(&format!("worker --engine {engine}-2"));
    assert_eq!(ran.status, Some(1));
    assert!(
        ran.stderr.contains("Temporal has no namespace `default-2`"),
        "{ran:?}"
    );
}

/// The script's gate speaks TLS, and lets only the key `open-sesame` through to Temporal.
#[tokio::test]
#[ignore = "needs tests/interop/checks/fleet"]
async fn temporal_is_reached_with_tls_and_an_api_key() {
    let mut program = Program::new(*DOCUMENTS);
    program.backend.engine = setting("OPGEN_TEST_GATE");
    let serve = |key: &str, is_trusted: bool| {
        let mut command = program.serve("");
        let authority = is_trusted.then(|| {
            (
                "TEMPORAL_TLS_SERVER_CA_CERT_PATH",
                setting("OPGEN_TEST_AUTHORITY"),
            )
        });
        command.env("TEMPORAL_API_KEY", key).envs(authority);
        command
    };
    for (key, cause) in [
        ("hunter2", "check TEMPORAL_API_KEY"),
        ("hunter2\n3", "TEMPORAL_API_KEY has a space"),
    ] {
        let ran = run(&mut serve(key, true));
        assert!(
            ran.status == Some(1) && ran.stderr.contains(cause),
            "{ran:?}"
        );
        assert!(!ran.stderr.contains("hunter2"));
    }

    let stranger = program.start(&mut serve("open-sesame", false));
    assert!(
        stranger
            .logged("can't reach Temporal")
            .await
            .contains("UnknownIssuer")
    );
    drop(stranger);

    let process = program.start(serve("open-sesame\n", true).env("RUST_LOG", "debug"));
    let ada = Customer::new(&program, &process.server().await, "--name ada --kind agent");
    let task = ada.start("build", "k", json!({})).await;
    assert!(ada.result(&task).await["output"].is_object());
    let log = process.kill();
    assert!(log.contains("taking tasks from Temporal") && !log.contains("open-sesame"));
}
