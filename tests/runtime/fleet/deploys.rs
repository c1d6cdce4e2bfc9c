//! Changes to a running fleet: a new signing key, and a new contract.

use serde_json::{Value, json};

use super::Fleet;
use crate::server::process::Program;
use crate::state::customer::Customer;
use crate::state::shop::{DOCUMENTS, RECORDS, SETTINGS, mode, text};
use crate::support::compile;

#[tokio::test]
async fn every_server_signs_with_a_rotated_key_at_once_and_verifies_the_old_receipts() {
    let fleet = Fleet::start("", "").await;
    let ada = fleet.customer("--name ada --kind agent");
    let pay_at_each = async |key: &str| {
        for (n, ada) in ada.iter().enumerate() {
            ada.call("pay", &format!("{key}-{n}"), json!({}))
                .await
                .unwrap();
        }
    };
    pay_at_each("before").await;
    let new = fleet.program.json("keys rotate")["id"].clone();
    pay_at_each("after").await;

    let receipts = fleet.receipts().await;
    for Customer { server, .. } in &ada {
        let keys = server.rest("GET /_ops/keys", Value::Null).await.unwrap();
        let keys = keys["keys"].as_array().unwrap();
        let signed = |key: &Value| {
            receipts
                .iter()
                .filter(|it| it["keyId"] == key["kid"])
                .count()
        };
        assert_eq!(keys[0]["kid"], new);
        assert_eq!(Vec::from_iter(keys.iter().map(signed)), [2, 2]);
        for receipt in &receipts {
            let verdict = server.rest("POST /_ops/receipts/verify", json!({"receipt": receipt}));
            assert_eq!(verdict.await, Ok(json!({"valid": true})));
        }
    }
}

#[tokio::test]
async fn in_a_rolling_deploy_each_process_takes_only_its_operations_and_all_tasks_finish() {
    let lacks_build = compile(SETTINGS, &RECORDS.replace("id: build\n", "id: assemble\n"));
    let mut before = Program::new(lacks_build);
    let after = Program::on_chosen_backend(*DOCUMENTS).await;
    before.backend = after.backend.clone();
    let flags = "--max-tasks 1 --lease 1s";
    let old = before.start(&mut before.serve(flags));
    let new = after.start(&mut after.serve(flags));
    let at_new = Customer::new(&after, &new.server().await, "--name ada --kind human");
    let at_old = at_new.at(&old.server().await);

    // The new server is full, and the old one passes over the task that it can't run.
    let mut tasks = vec![at_new.start("build", "running", mode("wait")).await];
    after.until_runs(1).await;
    tasks.push(at_new.start("build", "waiting", json!({})).await);
    let passing = at_old.start("launch", "passing", json!({})).await;
    at_old.result(&passing).await;
    assert_eq!(at_old.status(&tasks[1]).await, "queued");

    // The old server goes, with one task running and others waiting for it.
    for key in ["a", "b", "c"] {
        tasks.push(at_old.start("launch", key, mode("wait")).await);
    }
    before.until_runs(2).await;
    old.kill();
    after.release();
    for task in &tasks {
        assert!(at_new.result(task).await["output"].is_object());
    }
    let by_old = Vec::from_iter(before.runs().iter().map(|it| text(&it["stableKey"])));
    assert!(by_old[0] == passing && tasks[2..].contains(&by_old[1]));
    assert_eq!((by_old.len(), after.runs().len()), (2, 5));
}
