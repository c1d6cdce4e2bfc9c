//! After an erasure, a search of the store and of the files finds nothing of what was erased.

use std::time::Duration;

use futures_util::future::join_all;
use hosting_api::runtime::{Account, Caller, CallerKind, Context, Problem, Service};
use serde_json::{Value, json};

use crate::handlers::stall::{Diary, Stall, service, unknown};
use crate::state::customer::Customer;
use crate::state::shop::{code, eventually, mode, text};
use crate::support::{answer, untyped};

const GONE: &str = "zebra-corp";
const KEPT: &str = "okapi-corp";

async fn handle(diary: Diary, context: Context, input: Value) -> Result<Value, Problem> {
    let note = input["note"].as_str().unwrap_or_default();
    context.log(note);
    context
        .step("a", async |_| Ok::<_, Problem>(note.to_owned()))
        .await?;
    match input["mode"].as_str().unwrap_or_default() {
        "fail" => return Err(Problem::internal("it fails")),
        "wait" => {
            diary.note("waiting");
            return Err(context.cancelled().await);
        }
        "stubborn" => {
            diary.note("waiting");
            diary.until("go", 1).await;
            context.create_artifact("late", "text/plain", GONE).await?;
        }
        "unseen" => {
            diary.note("waiting");
            diary.until("go", 1).await;
            let job = context
                .enqueue(untyped("build"), &json!({}), Some("k"))
                .await
                .err();
            let file = context
                .create_artifact("late", "text/plain", GONE)
                .await
                .err();
            for refusal in job.into_iter().chain(file) {
                diary.note(refusal.to_string());
            }
        }
        "leave" => drop(
            context
                .admin()?
                .erase(&Account::from(context.caller()))
                .await?,
        ),
        _ => {}
    }
    Ok(json!({"run": 1, "password": note}))
}

fn served(diary: &Diary) -> Service {
    // Nothing listens on this port, so the events stay in the store.
    let port = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port();
    service(diary, handle, unknown).notify(
        format!("http://127.0.0.1:{port}/"),
        "whsec_c2VjcmV0LXNlY3JldC1zZWNyZXQtc2VjcmV0",
    )
}

/// Leaves one of everything, each with `word` in it.
async fn fill(stall: &Stall, diary: &Diary, caller: &Caller, word: &str) -> Customer {
    let holder = stall.holder(caller).await;
    stall
        .admin
        .add_credits(&Account::from(caller), 100_000, word)
        .await
        .unwrap();
    let (order, key) = (
        |mode| json!({"mode": mode, "note": word}),
        |it| format!("{word}-{it}"),
    );
    holder.call("pay", &key("done"), order("ok")).await.unwrap();
    assert_eq!(
        code(holder.call("plain", &key("unknown"), order("fail")).await),
        "outcome_unknown"
    );
    holder.held(&key("held"), order("ok")).await;
    holder.start("launch", &key("waits"), order("ok")).await;
    holder
        .result(&holder.start("build", &key("built"), order("ok")).await)
        .await;
    let plan = json!({"nodes": [{"id": "a", "operation": "pay", "input": order("ok")}]});
    holder.server.rest("POST /_ops/plans", plan).await.unwrap();
    let upload = holder
        .server
        .request(&format!("POST /_ops/artifacts?label={word}"));
    let file = answer(
        upload
            .header("content-type", "text/plain")
            .body(word.to_owned()),
    )
    .await
    .unwrap();
    holder
        .call("attach", &key("file"), json!({"file": {"id": file["id"]}}))
        .await
        .unwrap();
    let waiting = diary.count("waiting");
    holder.start("build", &key("running"), order("wait")).await;
    diary.until("waiting", waiting + 1).await;
    holder
}

/// The store's rows or bytes, and the names and contents of the files.
async fn everything(stall: &Stall) -> String {
    let files = stall
        .program
        .folder()
        .join("files")
        .read_dir()
        .unwrap()
        .map(|it| it.unwrap().path());
    let files = files.map(|it| format!("{it:?} {}", std::fs::read_to_string(&it).unwrap()));
    String::from_iter(files) + &stall.program.backend.contents().await
}

fn agent(tenant: &str, name: &str) -> Caller {
    Caller::new(name, CallerKind::Agent).with_tenant(tenant)
}

#[tokio::test]
async fn nothing_is_left_of_a_tenant_and_the_others_lose_nothing() {
    let diary = Diary::default();
    let stall = Stall::open(served(&diary)).await;
    stall
        .admin
        .add_credits(&Account::tenant(GONE), 100_000, "k")
        .await
        .unwrap();
    let gone = fill(&stall, &diary, &agent(GONE, "zebra-ada"), "zebra-word").await;
    fill(&stall, &diary, &agent(GONE, "bob"), "zebra-other").await;
    let kept = fill(&stall, &diary, &agent(KEPT, "bob"), "okapi-word").await;
    // More than a batch, between another tenant's rows, so that pages split.
    for round in 0..12 {
        let calls = (0..100).map(async |it| {
            let (caller, word) = if it % 2 == 0 {
                (&gone, "zebra")
            } else {
                (&kept, "okapi")
            };
            caller
                .call(
                    "pay",
                    &format!("{word}-{it}-{round}"),
                    json!({"note": word.repeat(it / 4 + 1)}),
                )
                .await
                .unwrap();
        });
        join_all(calls).await;
    }
    let ids = format!("SELECT id FROM opgen_runs WHERE tenant = '{GONE}'");
    let ids = stall.program.backend.texts(&ids).await;
    let others = async || {
        let mut receipts = stall.receipts().await;
        receipts.retain(|it| it["tenant"] == KEPT);
        (
            receipts,
            stall.ledger(&Account::caller_in(KEPT, "bob")).await,
            stall.program.json(&format!("files list --tenant {KEPT}")),
        )
    };
    let before = others().await;
    assert!(everything(&stall).await.contains("zebra"));

    let erased = stall
        .program
        .json(&format!("erase --tenant {GONE} --artifacts files --yes"));
    let counts = ["tokens", "calls", "plans", "files", "approvals", "budgets"]
        .map(|it| erased["erased"][it].clone());
    assert_eq!(
        (json!(counts), &erased["filesLeftToWorker"]),
        (json!([2, 612, 2, 2, 4, 3]), &json!(0))
    );
    let left = everything(&stall).await;
    assert!(
        !left.contains("zebra"),
        "{} times",
        left.matches("zebra").count()
    );
    assert!(ids.iter().step_by(20).all(|id| !left.contains(id)));
    assert_eq!(code(gone.ops("GET budget").await), "unauthenticated");

    assert_eq!(others().await, before);
    for receipt in before.0.iter().step_by(20) {
        let verified = kept
            .server
            .rest("POST /_ops/receipts/verify", json!({"receipt": receipt}))
            .await;
        assert_eq!(verified, Ok(json!({"valid": true})));
    }
    let file = kept.server.request(&format!(
        "GET /_ops/artifacts/{}",
        text(&before.2["files"][0]["id"])
    ));
    assert_eq!(
        file.send().await.unwrap().text().await.unwrap(),
        "okapi-word"
    );
}

#[tokio::test]
async fn a_caller_erases_itself_and_nothing_else_of_its_tenant() {
    let diary = Diary::default();
    let stall = Stall::open(served(&diary)).await;
    stall
        .admin
        .add_credits(&Account::tenant("acme"), 1000, "k")
        .await
        .unwrap();
    let gone = fill(&stall, &diary, &agent("acme", "zebra-ada"), "zebra-word").await;
    let colleague = fill(&stall, &diary, &agent("acme", "bob"), "okapi-word").await;
    assert_eq!(
        gone.call("note", "k", mode("leave")).await.unwrap()["run"],
        1
    );
    assert!(!everything(&stall).await.contains("zebra"));
    assert_eq!(
        colleague
            .call(
                "pay",
                "okapi-word-done",
                json!({"mode": "ok", "note": "okapi-word"})
            )
            .await
            .unwrap()["run"],
        1
    );
    assert_eq!(
        stall
            .ledger(&Account::tenant("acme"))
            .await
            .as_array()
            .unwrap()
            .len(),
        7
    );

    let untouched = stall.admin.erase(&Account::caller("bob")).await.unwrap();
    assert_eq!(untouched.erased.values().sum::<u64>(), 0);
    let everyone = stall.admin.erase(&Account::tenant("")).await.unwrap_err();
    assert_eq!(everyone.code(), "invalid_input");
}

#[tokio::test]
async fn a_handler_that_goes_on_is_waited_for_and_a_repeat_finishes_the_erasure() {
    let diary = Diary::default();
    let stall = Stall::open(served(&diary).limits(|it| it.timeout = Duration::from_secs(2))).await;
    stall
        .holder(&agent(GONE, "ada"))
        .await
        .start("build", "k", mode("stubborn"))
        .await;
    diary.until("waiting", 1).await;
    let unfinished = stall.admin.erase(&Account::tenant(GONE)).await.unwrap_err();
    assert!(
        unfinished
            .detail()
            .unwrap()
            .contains("1 of its calls still run"),
        "{unfinished}"
    );
    diary.note("go");

    // Told of the wrong folder, the command leaves the content to a worker.
    let erased = stall.program.json(&format!(
        "erase --tenant {GONE} --artifacts elsewhere --yes"
    ));
    assert_eq!(erased["filesLeftToWorker"], 1);
    let files = stall.program.folder().join("files");
    eventually(async || files.read_dir().unwrap().next().is_none().then_some(())).await;
    assert!(!everything(&stall).await.contains(GONE));
}

#[tokio::test]
async fn a_handler_that_can_not_be_waited_for_stores_nothing_more_and_a_new_namesake_does() {
    let ada = agent(GONE, "ada");
    for account in [Account::tenant(GONE), Account::from(&ada)] {
        let diary = Diary::default();
        let stall = Stall::open(served(&diary)).await;
        let holder = stall.holder(&ada).await;
        let erase = async {
            diary.until("waiting", 1).await;
            stall.admin.erase(&account).await.unwrap();
            diary.note("go");
        };
        let (answer, ()) = tokio::join!(holder.server.rest("POST /jot", mode("unseen")), erase);
        answer.unwrap();
        let refusal = "forbidden: The caller was erased while its call ran.";
        assert_eq!(diary.count(refusal), 2);
        eventually(async || (!everything(&stall).await.contains(GONE)).then_some(())).await;

        tokio::time::sleep(Duration::from_millis(200)).await;
        let namesake = stall.holder(&ada).await;
        namesake
            .server
            .rest("POST /jot", mode("unseen"))
            .await
            .unwrap();
        assert_eq!(diary.count(refusal), 2);
    }
}
