//! Rules and rate limits in a compiled service.

mod expressions;
mod rates;

use std::sync::{Arc, LazyLock, Mutex};
use std::time::Instant;

use hosting_api::runtime::generated::Documents;
use hosting_api::runtime::{Call, Context, Decision, Policy, Problem, Service};
use serde_json::{Value, json};

use crate::plans::states;
use crate::server::process::Program;
use crate::state::customer::Customer;
use crate::state::shop::{code, text};
use crate::support::{Server, compile, outcome, service};

static DOCUMENTS: LazyLock<Documents> =
    LazyLock::new(|| compile("name: fixture", include_str!("refunds.yaml")));

struct Desk {
    program: Program,
    server: Server,
    /// When each handler ran.
    runs: Arc<Mutex<Vec<Instant>>>,
}

impl Desk {
    async fn open(finish: impl FnOnce(Service) -> Service) -> Self {
        let (program, runs) = (
            Program::on_chosen_backend(*DOCUMENTS).await,
            Arc::<Mutex<Vec<Instant>>>::default(),
        );
        let ran = Arc::clone(&runs);
        let handler = move |context: Context, _| {
            ran.lock().unwrap().push(Instant::now());
            async move { Ok(json!({"cents": 9000, "price": context.price()})) }
        };
        let service = finish(service(*DOCUMENTS, handler).store(&program.backend.store));
        Self {
            server: Server::start(*DOCUMENTS, service).await,
            program,
            runs,
        }
    }

    fn customer(&self, flags: &str) -> Customer {
        Customer::new(&self.program, &self.server, flags)
    }

    fn agent(&self) -> Customer {
        self.customer("--name bot --kind agent --budget 100")
    }

    fn reviewer(&self) -> Customer {
        self.customer("--name ada --kind human --scope ops:approve")
    }

    fn runs(&self) -> usize {
        self.runs.lock().unwrap().len()
    }
}

#[tokio::test]
async fn a_denial_is_the_same_on_every_interface_and_uses_no_key() {
    let desk = Desk::open(|it| it).await;
    let bot = desk.agent();
    let problem = bot
        .call("refund", "k", json!({"cents": 1, "currency": "USD"}))
        .await
        .unwrap_err();
    assert_eq!(
        [&problem["code"], &problem["detail"]],
        ["forbidden", "Only euros are refunded."]
    );
    assert_eq!(
        bot.server
            .mcp(
                "refund",
                json!({"cents": 1, "currency": "USD", "idempotencyKey": "k"})
            )
            .await,
        Err(problem.clone())
    );
    assert_eq!(
        outcome(
            &bot.server
                .cli(&[
                    "refund",
                    "--cents",
                    "1",
                    "--currency",
                    "USD",
                    "--idempotency-key",
                    "k"
                ])
                .await
        ),
        Err(problem.clone())
    );
    assert_eq!(
        bot.call("later", "k", json!({"cents": 1, "currency": "USD"}))
            .await,
        Err(problem)
    );
    assert_eq!(code(bot.prepare(json!([{"id": "a", "operation": "refund", "input": {"cents": 1, "currency": "USD"}}])).await), "forbidden");

    // The record's own denial stands beside its trait's.
    let frozen = desk.customer("--name bot --kind agent --tenant frozen");
    assert_eq!(
        frozen
            .call("refund", "k", json!({"cents": 1}))
            .await
            .unwrap_err()["detail"],
        "The tenant is frozen."
    );
    assert_eq!(desk.runs(), 0);
    let thawed = desk.customer("--name bot --kind agent --tenant frozen --scope thaw");
    for caller in [thawed, bot] {
        assert_eq!(
            code(caller.call("refund", "k", json!({"cents": 1})).await),
            "ok"
        );
    }
}

#[tokio::test]
async fn a_hold_takes_the_place_of_every_agents_call_and_its_approver_sees_it() {
    let desk = Desk::open(|it| it).await;
    let (bot, ada) = (desk.agent(), desk.reviewer());
    assert_eq!(
        bot.call("refund", "small", json!({"cents": 5000}))
            .await
            .unwrap()["price"],
        5
    );
    assert_eq!(
        code(ada.call("refund", "own", json!({"cents": 5001})).await),
        "ok"
    );
    // Over MCP a person's token is an agent's.
    let bob = desk.customer("--name bob --kind human");
    assert_eq!(
        code(
            bob.server
                .mcp("refund", json!({"cents": 5001, "idempotencyKey": "k"}))
                .await
        ),
        "approval_required"
    );
    ada.judge("deny").await;

    let large = json!({"cents": 5001, "express": true});
    assert_eq!(
        code(bot.call("refund", "large", large.clone()).await),
        "approval_required"
    );
    let approval = ada.inbox().await.remove(0);
    assert_eq!(
        (&approval["rule"], &approval["price"]),
        (
            &json!("caller.kind == 'agent' && input.cents > 5000"),
            &json!(20)
        )
    );
    ada.judge("approve").await;
    assert_eq!(
        bot.call("refund", "large", large.clone()).await.unwrap()["price"],
        20
    );

    let task = bot.start("later", "task", large).await;
    assert_eq!(bot.status(&task).await, "awaiting_approval");
    ada.judge("approve").await;
    assert_eq!(bot.result(&task).await["output"]["price"], 20);
    assert_eq!(bot.remaining().await, 55);
}

#[tokio::test]
async fn a_plans_node_is_judged_by_the_value_that_it_is_given() {
    let desk = Desk::open(|it| it).await;
    let (bot, ada) = (desk.agent(), desk.reviewer());
    let nodes = json!([{"id": "a", "operation": "refund", "input": {"cents": 1}}, {"id": "b", "operation": "refund", "bind": {"/cents": {"from": "a", "pointer": "/cents"}}}]);
    let plan = bot.prepare(nodes).await.unwrap();
    let task = bot.apply(&plan, "k").await.unwrap();
    ada.judge("deny").await;
    bot.result(&text(&task["id"])).await;
    assert_eq!(
        (states(&bot.plan(&plan).await.unwrap()), desk.runs()),
        ("a: succeeded, b: approval_denied".to_owned(), 1)
    );
}

/// Does what the input's note says.
struct ByNote;

impl Policy for ByNote {
    async fn decide(&self, call: &Call<'_>) -> Result<Decision, Problem> {
        match call.input["note"].as_str() {
            Some("deny") => Err(Problem::forbidden("By the policy.")),
            Some("hold") => Ok(Decision::require_approval()),
            Some("double") => Ok(Decision::allow().with_price(2 * call.cost.unwrap())),
            Some("allow") => Ok(Decision::allow()),
            _ => Ok(call.default_decision()),
        }
    }
}

#[tokio::test]
async fn a_policy_can_add_to_a_rule_and_cannot_lift_one() {
    let desk = Desk::open(|it| it.policy(ByNote)).await;
    let (bot, ada) = (desk.agent(), desk.reviewer());
    let cases = [
        (
            json!({"cents": 1, "currency": "USD", "note": "allow"}),
            "forbidden",
        ),
        (json!({"cents": 9000, "note": "allow"}), "approval_required"),
        (json!({"cents": 1, "note": "deny"}), "forbidden"),
        (json!({"cents": 1, "note": "hold"}), "approval_required"),
        (json!({"cents": 1}), "ok"),
    ];
    for (number, (input, ending)) in cases.into_iter().enumerate() {
        assert_eq!(
            code(bot.call("refund", &number.to_string(), input).await),
            ending,
            "{number}"
        );
    }
    let mut held = Vec::from_iter(ada.inbox().await.iter().map(|it| {
        (
            text(&it["input"]["note"]),
            it.get("rule").is_some_and(Value::is_string),
        )
    }));
    held.sort();
    assert_eq!(
        held,
        [("allow".to_owned(), true), ("hold".to_owned(), false)]
    );
    assert_eq!(
        bot.call(
            "refund",
            "k",
            json!({"cents": 1, "express": true, "note": "double"})
        )
        .await
        .unwrap()["price"],
        40
    );
}
