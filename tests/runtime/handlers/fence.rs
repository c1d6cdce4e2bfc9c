//! A process of the example that is frozen past its lease, while another recovers its call.

use serde_json::{Value, json};

use super::stall::repeat;
use crate::crash::hosting::Hosting;
use crate::crash::trap;
use crate::state::shop::{code, eventually};
use crate::support::answer;

const FLAGS: &str = "--lease 300ms";

/// Freezes the first `projects.create` at `point`. Gives what it is answered after the other
/// process's `verdict`, and the projects that there are then.
async fn frozen_at(point: &str, verdict: &str) -> (Result<Value, Value>, Vec<String>) {
    let hosting = Hosting::new().await;
    let ada = hosting.customer("--name ada");
    let other = hosting.program.start(&mut hosting.serve(FLAGS));
    let elsewhere = ada.at(&other.server().await);
    elsewhere
        .server
        .rest("GET /v1/projects", Value::Null)
        .await
        .unwrap();

    let (mut serve, thawed) = (
        hosting.serve(FLAGS),
        hosting.program.folder().join("thawed"),
    );
    let frozen = hosting.program.start(
        serve
            .env(trap::VARIABLE, format!("1 {point}"))
            .env(trap::FREEZES, &thawed),
    );
    let input = json!({"name": "shop"});
    let first = tokio::spawn(answer(ada.at(&frozen.server().await).request(
        "v1/projects",
        "k",
        input.clone(),
    )));
    frozen.logged(trap::SPRUNG).await;
    let found = other.logged(" recovered ").await;
    assert!(found.contains(&format!("verdict=\"{verdict}\"")), "{found}");

    std::fs::write(thawed, "").unwrap();
    let waking = async || {
        frozen.signal("CONT");
        first.is_finished().then_some(())
    };
    eventually(waking).await;
    let projects = hosting.data.texts("SELECT id FROM projects").await;
    assert_eq!(
        repeat(&elsewhere, "v1/projects", "k", input).await.unwrap()["id"],
        "p1"
    );
    assert_eq!(hosting.data.texts("SELECT id FROM projects").await, ["p1"]);
    assert_eq!(
        hosting
            .program
            .backend
            .texts("SELECT id FROM opgen_receipts")
            .await
            .len(),
        1
    );
    (first.await.unwrap(), projects)
}

#[tokio::test]
async fn one_that_wakes_after_never_commits_nothing() {
    let mut points = vec!["committed claim"];
    // In SQLite an open transaction keeps the recovery waiting instead.
    points.extend(std::env::var_os("OPGEN_TEST_STORE").map(|_| "reached fence"));
    for point in points {
        let (answer, projects) = frozen_at(point, "never").await;
        assert_eq!(
            (code(answer), projects),
            ("unavailable".into(), vec![]),
            "{point}"
        );
    }
}

#[tokio::test]
async fn one_that_has_committed_gets_the_answer_that_its_recovery_found() {
    let (answer, projects) = frozen_at("committed effect", "happened").await;
    assert_eq!(
        (&answer.unwrap()["id"], projects),
        (&json!("p1"), vec!["p1".into()])
    );
}
