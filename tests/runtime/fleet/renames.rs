//! `formerly`: what was stored under an old id goes on, after a deploy and during one.

use hosting_api::runtime::generated::Documents;
use serde_json::{Value, json};

use crate::plans::states;
use crate::state::customer::Customer;
use crate::state::shop::{RECORDS, SETTINGS, Shop, code, eventually, text};
use crate::support::{Server, compile};

/// The shop before or after a rename that also changes its tools, its commands and its wording.
fn documents(is_renamed: bool) -> Documents {
    let mut records = RECORDS.replace("cost: 10\n", "cost: 10\nworkflow: true\n");
    for id in ["pay", "buy", "build", "launch"]
        .into_iter()
        .filter(|_| is_renamed)
    {
        let head = format!("id: shop.{id}\nformerly: [{id}]\ndescription: Renamed. ");
        records = records
            .replace(&format!("id: {id}\ndescription: "), &head)
            .replace(
                &format!("mcp: {id}, cli: {id}"),
                &format!("mcp: shop_{id}, cli: shop {id}"),
            );
    }
    compile(SETTINGS, &records)
}

async fn shop() -> Shop {
    let mut shop = Shop::open().await;
    shop.deploy(documents(false)).await;
    shop
}

/// What waits in the store.
struct Begun {
    key: String,
    paid: Value,
    approval: String,
    task: String,
    plan: Value,
}

impl Begun {
    async fn by(ada: &Customer, key: &str) -> Self {
        let input = json!({"currency": key});
        let nodes = json!([{"id": "a", "operation": "pay"}, {"id": "b", "operation": "build", "after": ["a"]}]);
        Self {
            key: key.to_owned(),
            paid: ada.call("pay", key, input.clone()).await.unwrap(),
            approval: ada.held(&format!("{key} buy"), input.clone()).await,
            task: ada.start("launch", &format!("{key} launch"), input).await,
            plan: eventually(async || ada.prepare(nodes.clone()).await.ok()).await,
        }
    }

    /// It takes four runs of a handler.
    async fn finish(&self, ada: &Customer, rita: &Customer) {
        let (key, input) = (&self.key, json!({"currency": self.key}));
        assert_eq!(
            ada.call("pay", key, input.clone()).await.as_ref(),
            Ok(&self.paid)
        );
        assert_eq!(
            code(ada.call("buy", key, input.clone()).await),
            "idempotency_key_reused"
        );
        assert_eq!(
            ada.held(&format!("{key} buy"), input.clone()).await,
            self.approval
        );
        assert_eq!(
            ada.start("launch", &format!("{key} launch"), input.clone())
                .await,
            self.task
        );
        let inbox = rita.inbox().await;
        assert_eq!(inbox.len(), 2);
        for approval in inbox {
            rita.approve(&text(&approval["id"])).await.unwrap();
        }
        ada.call("buy", &format!("{key} buy"), input).await.unwrap();
        assert!(ada.result(&self.task).await["output"].is_object());
        let applying =
            eventually(async || ada.apply(&self.plan, &format!("{key} plan")).await.ok()).await;
        assert_eq!(
            states(&ada.result(&text(&applying["id"])).await["output"]),
            "a: succeeded, b: succeeded"
        );
    }
}

#[tokio::test]
async fn after_a_rename_a_key_replays_and_a_task_an_approval_and_a_plan_finish() {
    let mut shop = shop().await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    let begun = Begun::by(&ada, "k").await;
    shop.deploy(documents(true)).await;
    let (ada, rita) = (shop.moved(&ada), shop.moved(&rita));
    let shown = Vec::from_iter(rita.inbox().await.iter().map(|it| text(&it["operation"])));
    assert_eq!(shown, ["shop.buy", "shop.launch"]);
    begun.finish(&ada, &rita).await;
    assert_eq!((shop.runs(), ada.remaining().await), (5, json!(50)));
    let receipt = text(&ada.result(&begun.task).await["receiptId"]);
    assert_eq!(
        ada.ops(&format!("GET receipts/{receipt}")).await.unwrap()["operation"],
        "shop.launch"
    );
}

#[tokio::test]
async fn side_by_side_each_server_finishes_what_the_other_began_and_a_denial_holds_on_both() {
    let shop = shop().await;
    let new = Server::start(documents(true), shop.service(documents(true))).await;
    let (ada, rita) = (shop.agent(), shop.reviewer());
    for (key, first, second) in [("forth", &shop.server, &new), ("back", &new, &shop.server)] {
        let (there, refused) = (ada.at(second), json!({"amount": key.len()}));
        ada.at(first)
            .held(&format!("{key} denied"), refused.clone())
            .await;
        rita.at(second).judge("deny").await;
        assert_eq!(
            code(there.call("buy", &format!("{key} again"), refused).await),
            "approval_denied"
        );
        Begun::by(&ada.at(first), key)
            .await
            .finish(&there, &rita.at(second))
            .await;
    }
    assert_eq!((shop.runs(), ada.remaining().await), (10, json!(0)));
}

#[tokio::test]
async fn a_rename_that_changes_the_input_does_not_let_a_prepared_plan_through() {
    let mut shop = Shop::with(|limits| limits.lease = std::time::Duration::from_millis(500)).await;
    shop.deploy(documents(false)).await;
    let ada = shop.agent();
    let plan = Begun::by(&ada, "k").await.plan;
    let mut changed = documents(true);
    changed.contract = changed.contract.replace("\"EUR\"", "\"USD\"").leak();
    shop.deploy(changed).await;
    let ada = shop.moved(&ada);
    let select = "SELECT descriptors FROM opgen_workers";
    let is_alone = async || {
        shop.program
            .backend
            .texts(select)
            .await
            .iter()
            .all(|it| it.contains("shop.pay"))
    };
    eventually(async || is_alone().await.then_some(())).await;
    assert_eq!(code(ada.apply(&plan, "plan").await), "unavailable");
}
