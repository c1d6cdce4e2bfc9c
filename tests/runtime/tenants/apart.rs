//! What is particular to a tenant: its word at the start, its budget, and its tasks' attempts.

use futures_util::future::join_all;
use hosting_api::runtime::{Caller, CallerKind, Policy, Problem, Review, Share};
use serde_json::{Value, json};

use super::{DOCUMENTS, Firm, download, upload};
use crate::state::shop::{Shop, code, text};
use crate::support::answer;

#[tokio::test]
async fn an_application_with_its_own_login_must_say_whether_it_has_tenants() {
    let firm = Firm::closed().await;
    let refusal = firm.service(*DOCUMENTS, true).start().await.err().unwrap();
    let lines = refusal.to_string();
    let answers = lines
        .lines()
        .skip(1)
        .filter_map(|it| it.split_whitespace().next());
    assert_eq!(
        Vec::from_iter(answers),
        [".tenants(true)", ".tenants(false)"]
    );
    assert!(
        firm.program
            .run("tokens list")
            .stderr
            .contains("there is none")
    );
}

#[tokio::test]
async fn a_caller_that_belies_that_word_is_refused() {
    let mut firm = Firm::open().await;
    for (tenant, refusal) in [("-", "forbidden"), ("", "internal")] {
        let ada = firm.agent(tenant);
        assert_eq!(code(ada.call("pay", "k", json!({})).await), refusal);
        assert_eq!(code(ada.server.mcp("ops_budget", json!({})).await), refusal);
        assert_eq!(code(upload(&ada, "a", "abc").await), refusal);
    }
    let (_, worker) = (firm.service(*DOCUMENTS, true).tenants(true).start().await).unwrap();
    let toolbox = (worker.toolboxes()).open(Caller::new("ada", CallerKind::Agent), ["pay"]);
    assert_eq!(toolbox.err().unwrap().code(), "forbidden");

    firm.deploy(firm.service(*DOCUMENTS, true).tenants(false))
        .await;
    assert_eq!(
        code(firm.agent("acme").call("pay", "k", json!({})).await),
        "internal"
    );
    assert_eq!(firm.runs(), 0);
}

struct Generous;

impl Policy for Generous {
    async fn may_review(&self, review: &Review<'_>) -> Result<bool, Problem> {
        assert_eq!(review.tenant, Some("acme"));
        Ok(true)
    }

    async fn may_share(&self, _: &Share<'_>) -> Result<bool, Problem> {
        Ok(true)
    }
}

#[tokio::test]
async fn no_policy_opens_one_tenant_to_another() {
    let firm = Firm::with(|service| service.policy(Generous)).await;
    let ada = firm.agent("acme");
    let approval = ada.held("a", json!({})).await;
    let task = ada.start("export", "b", json!({"note": "ledger"})).await;
    let result = ada.result(&task).await;
    let (receipt, file) = (text(&result["receiptId"]), &result["output"]["id"]);
    assert_eq!(
        ada.ops(&format!("GET receipts/{receipt}")).await.unwrap()["tenant"],
        "acme"
    );

    let stranger = firm.holder("globex/ada/human/ops:approve,shop,books");
    assert_eq!(stranger.inbox().await, [] as [Value; 0]);
    for line in [
        format!("POST approvals/{approval}/approve"),
        format!("GET tasks/{task}"),
        format!("GET tasks/{task}/result"),
        format!("POST tasks/{task}/cancel"),
        format!("GET receipts/{receipt}"),
        format!("DELETE artifacts/{}", text(file)),
    ] {
        assert_eq!(code(stranger.ops(&line).await), "not_found", "{line}");
    }
    assert_eq!(download(&stranger, file).await.unwrap_err(), "not_found");
    for (key, input) in [
        ("c", json!({"file": {"id": file}})),
        ("d", json!({"fileId": file})),
    ] {
        assert_eq!(code(stranger.call("pay", key, input).await), "not_found");
    }
    let deleting = json!({"fileId": file, "mode": "delete"});
    stranger.call("pay", "e", deleting).await.unwrap();

    // Within the tenant it shares, for reading.
    let bob = firm.holder("acme/bob/agent/books");
    assert_eq!(bob.result(&task).await, result);
    assert_eq!(download(&bob, file).await.unwrap(), "ledger");
    assert_eq!(
        code(bob.ops(&format!("POST tasks/{task}/cancel")).await),
        "forbidden"
    );
    assert_eq!(
        code(bob.ops(&format!("DELETE artifacts/{}", text(file))).await),
        "forbidden"
    );
    let unscoped = firm.holder("acme/bob/agent/");
    assert_eq!(download(&unscoped, file).await.unwrap_err(), "forbidden");
}

#[tokio::test]
async fn every_attempt_of_a_task_knows_its_tenant() {
    let firm = Firm::open().await;
    let task = (firm
        .agent("acme")
        .start("export", "k", json!({"mode": "leave"})))
    .await;
    let ada = firm.holder("acme/ada/human/books");
    let file = &ada.result(&task).await["output"]["id"];
    let run = (Some("acme".to_owned()), "export".to_owned());
    assert_eq!(*firm.backstage.runs.lock().unwrap(), [run.clone(), run]);
    assert_eq!(download(&ada, file).await.unwrap(), "");
}

#[tokio::test]
async fn a_tenants_budget_bounds_its_racing_callers_together() {
    let firm = Firm::open().await;
    let set = firm.program.json("budgets set --tenant acme 50");
    assert_eq!(set, json!({"tenant": "acme", "remaining": 50}));
    firm.program.json("budgets set --tenant acme ada 70");
    assert_eq!(firm.agent("acme").remaining().await, 50);

    let callers = Vec::from_iter((0..12).map(|it| firm.holder(&format!("acme/{it}/agent/"))));
    let answers = join_all(callers.iter().map(|it| it.call("pay", "k", json!({})))).await;
    let mut codes = Vec::from_iter(answers.into_iter().map(code));
    codes.sort();
    assert_eq!(codes, [&["ok"; 5][..], &["over_budget"; 7]].concat());
    assert_eq!(firm.agent("acme").remaining().await, 0);
    assert_eq!(firm.agent("globex").remaining().await, Value::Null);
}

#[tokio::test]
async fn a_code_mode_token_stays_in_its_tenant() {
    let firm = Firm::open().await;
    firm.program.json("budgets set --tenant acme ada 7");
    firm.program.json("budgets set --tenant globex ada 9");
    let minted = firm
        .agent("acme")
        .ops("POST code-mode/token")
        .await
        .unwrap();
    assert_eq!(firm.holder(&text(&minted["token"])).remaining().await, 7);
}

#[tokio::test]
async fn the_metrics_are_no_tenants() {
    let firm = Firm::open().await;
    let scrape = |tenant| {
        let scraper = firm.holder(&format!("{tenant}/scraper/agent/ops:metrics"));
        scraper.server.request("GET /_ops/metrics")
    };
    assert_eq!(code(answer(scrape("acme")).await), "forbidden");
    assert_eq!(scrape("-").send().await.unwrap().status(), 200);
}

#[tokio::test]
async fn stored_tokens_have_tenants_too() {
    let shop = Shop::open().await;
    let acme = shop.customer("--tenant acme --name ada --kind agent --budget 100");
    let globex = shop.customer("--tenant globex --name ada --kind agent --budget 30");
    assert_eq!(
        acme.call("pay", "k", json!({})).await,
        Ok(json!({"run": 1}))
    );
    assert_eq!(
        globex.call("pay", "k", json!({})).await,
        Ok(json!({"run": 2}))
    );
    assert_eq!(
        json!([acme.remaining().await, globex.remaining().await]),
        json!([90, 20])
    );
    assert_eq!(shop.admin("tokens list")["tokens"][1]["tenant"], "globex");
}
