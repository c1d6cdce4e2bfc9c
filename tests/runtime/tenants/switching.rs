//! An application that switches tenants on, over a store that it filled with none.

use serde_json::{Value, json};

use super::{DOCUMENTS, Firm, download, upload};
use crate::state::shop::{Shop, code, text};

async fn without_tenants() -> Firm {
    let mut firm = Firm::closed().await;
    firm.deploy(firm.service(*DOCUMENTS, false).tenants(false))
        .await;
    firm
}

async fn switch(firm: &mut Firm) {
    firm.deploy(firm.service(*DOCUMENTS, true).tenants(true))
        .await;
}

#[tokio::test]
async fn nothing_runs_twice_is_shown_or_is_lost_before_it_is_assigned() {
    let mut firm = without_tenants().await;
    firm.program.json("budgets set ada 100");
    let ada = firm.agent("acme");
    let paid = ada.call("pay", "paid", json!({"note": "ours"})).await;
    let file = upload(&ada, "a", "abc").await.unwrap();
    let task = ada.start("launch", "queued", json!({})).await;
    firm.worker = None;
    firm.reviewer("acme").judge("approve").await;
    ada.held("held", json!({})).await;

    switch(&mut firm).await;
    for tenant in ["acme", "globex"] {
        let ada = firm.agent(tenant);
        let repeat = ada
            .call("pay", "paid", json!({"note": "ours"}))
            .await
            .unwrap_err();
        assert_eq!(repeat["code"], "outcome_unknown");
        assert!(
            text(&repeat["detail"]).contains("before it had a tenant"),
            "{repeat}"
        );
        assert_eq!(code(ada.call("pay", "new", json!({})).await), "over_budget");
        assert_eq!(ada.remaining().await, 0);
        assert_eq!(
            code(ada.ops(&format!("GET tasks/{task}")).await),
            "not_found"
        );
        assert_eq!(download(&ada, &file["id"]).await.unwrap_err(), "not_found");
        assert_eq!(firm.reviewer(tenant).inbox().await, [] as [Value; 0]);
    }
    assert_eq!(firm.runs(), 1);

    let held = json!({"credentials": [ada.token], "approvals": 2, "budgets": 1, "calls": 2, "files": 1, "receipts": 1});
    assert_eq!(
        firm.program.json("tenants unassigned"),
        json!({"unassigned": {"ada": held}})
    );
    firm.program.json("tenants assign acme --name ada");
    let ada = firm.agent("acme");
    assert_eq!(ada.call("pay", "paid", json!({"note": "ours"})).await, paid);
    assert_eq!(ada.result(&task).await["output"]["tenant"], "acme");
    assert_eq!(upload(&ada, "a", "abc").await.as_ref(), Ok(&file));
    assert_eq!((ada.remaining().await, firm.runs()), (json!(80), 2));
    assert_eq!(firm.reviewer("acme").inbox().await.len(), 1);
    let namesake = firm.agent("globex").call("pay", "paid", json!({})).await;
    assert_eq!(namesake.unwrap()["tenant"], "globex");
    assert_eq!(
        firm.program.json("tenants unassigned"),
        json!({"unassigned": {}})
    );
    let again = firm.program.run("tenants assign globex --all");
    assert!(
        again.stderr.contains("nothing of that to assign"),
        "{again:?}"
    );
}

#[tokio::test]
async fn a_name_that_two_tenants_had_is_assigned_by_credential() {
    let mut firm = without_tenants().await;
    let mut tasks = Vec::new();
    for tenant in ["acme", "globex"] {
        let task = firm.agent(tenant).start("export", tenant, json!({})).await;
        tasks.push((
            firm.agent(tenant).result(&task).await["receiptId"].take(),
            task,
        ));
    }
    switch(&mut firm).await;
    let ada = firm.agent("acme");
    firm.program
        .json(&format!("tenants assign acme --credential {}", ada.token));
    for ((receipt, task), expected) in tasks.iter().zip(["ok", "not_found"]) {
        assert_eq!(
            code(ada.ops(&format!("GET tasks/{task}/result")).await),
            expected
        );
        assert_eq!(
            code(ada.ops(&format!("GET receipts/{}", text(receipt))).await),
            expected
        );
    }

    // Both exports made the same file, which only the operator can give to one of them.
    let file = &ada.result(&tasks[0].1).await["output"]["id"];
    assert_eq!(download(&ada, file).await.unwrap_err(), "not_found");
    firm.program
        .json(&format!("tenants assign acme --file {}", text(file)));
    assert_eq!(download(&ada, file).await.unwrap(), "");
    let weights = "SELECT tenant || ' ' || CAST(bytes AS TEXT) FROM opgen_storage ORDER BY bytes";
    assert_eq!(
        firm.program.backend.texts(weights).await,
        [" 0", "acme 4096"]
    );
}

#[tokio::test]
async fn a_stored_token_does_not_move_without_a_budget() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    let assign = format!("tenants assign acme --credential {}", ada.token_id);
    let refused = shop.program.run(&assign);
    assert!(
        refused
            .stderr
            .contains("`budgets set --tenant acme ada CREDITS`"),
        "{refused:?}"
    );
    shop.admin("budgets set --tenant acme ada 40");
    shop.admin(&assign);
    shop.admin("tenants assign acme --name ada");
    assert_eq!(ada.remaining().await, 40);
    assert_eq!(shop.admin("tenants unassigned"), json!({"unassigned": {}}));
}
