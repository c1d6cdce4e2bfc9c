//! The operator's commands: which of them make a store, and what they change in one.

use serde_json::json;

use super::shop::{DOCUMENTS, Shop, code};
use crate::server::process::Program;

#[tokio::test]
async fn only_what_needs_a_new_store_makes_one_and_says_so() {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    for line in [
        "tokens list",
        "tokens revoke token_1",
        "tokens grant token_1 --scope a",
        "budgets set ada 5",
        "keys rotate",
        "tenants unassigned",
        "tenants assign acme --all",
    ] {
        let ran = program.run(line);
        assert_eq!((ran.status, &*ran.stdout), (Some(1), ""), "{line}");
        assert!(ran.stderr.contains("there is none"), "{line}: {ran:?}");
    }
    assert!(!program.folder().join("store.db").exists());

    for line in ["store migrate", "tokens create --name ada --kind agent"] {
        let program = Program::on_chosen_backend(*DOCUMENTS).await;
        let said = [0, 1].map(|_| program.run(line).stderr.starts_with("created the store "));
        assert_eq!(said, [true, false], "{line}");
        program.json("keys rotate");
    }
    let worker = program.start(&mut program.command("worker"));
    let name = worker.logged("created the store ").await;
    assert!(
        [&program.backend.store, "in PostgreSQL"].contains(&&*name),
        "{name}"
    );
}

#[tokio::test]
async fn a_token_is_granted_a_scope_and_stays_the_same() {
    let shop = Shop::open().await;
    let id = shop.agent().held("k", json!({})).await;
    let rita = shop.customer("--name rita --kind human --scope a");
    assert_eq!(code(rita.approve(&id).await), "forbidden");
    let grant = format!(
        "tokens grant {} --scope ops:approve --scope a",
        rita.token_id
    );
    assert_eq!(shop.admin(&grant)["scopes"], json!(["a", "ops:approve"]));
    assert_eq!(code(rita.approve(&id).await), "ok");
}
