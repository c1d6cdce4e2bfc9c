//! What is particular to Temporal: its URL and its namespace.

use super::setting;
use crate::server::process::Program;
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
