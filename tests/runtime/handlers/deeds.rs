//! Neither a handler nor a recovery is believed against an effect that the runtime can know of.

use hosting_api::runtime::{Account, Context, Problem, Recovery, fence};
use serde_json::{Value, json};
use sqlx::SqlitePool;
use tempfile::TempDir;

use super::stall::{Diary, Stall, service, unknown};
use crate::state::shop::{code, mode};
use crate::support::untyped;

async fn database() -> (SqlitePool, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let url = format!(
        "sqlite:{}?mode=rwc",
        folder.path().join("data.db").display()
    );
    let pool = SqlitePool::connect(&url).await.unwrap();
    sqlx::query(fence::TABLE).execute(&pool).await.unwrap();
    (pool, folder)
}

async fn commit(pool: &SqlitePool, context: &Context) -> Result<Value, Problem> {
    fence::commit(
        pool.begin().await.unwrap(),
        context,
        json!({"run": context.attempt()}),
    )
    .await
}

async fn fenced<R>(
    diary: &Diary,
    pool: &SqlitePool,
    handler: fn(Diary, SqlitePool, Context, Value) -> R,
) -> Stall
where
    R: Future<Output = Result<Value, Problem>> + Send + 'static,
{
    let (own, other) = (pool.clone(), pool.clone());
    let recover = move |_, context| {
        let pool = other.clone();
        async move { fence::recover(&pool, &context).await }
    };
    Stall::open(service(
        diary,
        move |diary, context, input| handler(diary, own.clone(), context, input),
        recover,
    ))
    .await
}

/// The first attempt leaves work that commits when it is told to. The second returns an error.
async fn overtaken(
    diary: Diary,
    pool: SqlitePool,
    context: Context,
    _: Value,
) -> Result<Value, Problem> {
    if context.attempt() > 1 {
        diary.note("second");
        diary.until("fail", 1).await;
        return Err(Problem::conflict("The name is taken."));
    }
    tokio::spawn(async move {
        diary.until("wake", 1).await;
        let late = commit(&pool, &context).await;
        diary.note(late.as_ref().map_or_else(Problem::code, |_| "committed"));
    });
    Err(Problem::internal("it has stalled"))
}

#[tokio::test]
async fn a_task_that_has_failed_shuts_its_earlier_attempts_out() {
    let (diary, (pool, _folder)) = (Diary::default(), database().await);
    let stall = fenced(&diary, &pool, overtaken).await;
    let ada = stall.agent("acme").await;
    diary.note("fail");
    let task = ada.start("build", "k", mode("")).await;
    assert_eq!(ada.result(&task).await["problem"]["code"], "conflict");
    diary.note("wake");
    diary.until("unavailable", 1).await;
    assert_eq!(
        stall.receipted(&["outcome", "price"]).await,
        json!([["failed", 0]])
    );
}

#[tokio::test]
async fn a_task_succeeds_whose_earlier_attempt_commits_before_the_later_one_fails() {
    let (diary, (pool, _folder)) = (Diary::default(), database().await);
    let stall = fenced(&diary, &pool, overtaken).await;
    let ada = stall.agent("acme").await;
    let task = ada.start("build", "k", mode("")).await;
    for (seen, next) in [("second", "wake"), ("committed", "fail")] {
        diary.until(seen, 1).await;
        diary.note(next);
    }
    assert_eq!(ada.result(&task).await["output"], json!({"run": 1}));
    assert_eq!(
        stall.receipted(&["outcome", "price", "recovered"]).await,
        json!([["succeeded", 10, true]])
    );
}

#[tokio::test]
async fn no_error_after_a_commit_says_that_nothing_happened() {
    let regretful = |_, pool: SqlitePool, context: Context, input: Value| async move {
        if input["mode"] == "step" {
            context
                .step("a", async |step| commit(&pool, &step).await)
                .await?;
        } else {
            commit(&pool, &context).await?;
        }
        Err(match input["mode"] == "conflict" {
            true => Problem::conflict("Too late."),
            false => Problem::unavailable("Too late."),
        })
    };
    let (pool, _folder) = database().await;
    let stall = fenced(&Diary::default(), &pool, regretful).await;
    let ada = stall.agent("acme").await;
    for error in ["conflict", "unavailable"] {
        assert_eq!(
            ada.call("pay", error, mode(error)).await,
            Ok(json!({"run": 1}))
        );
    }
    assert_eq!(
        code(ada.call("pay", "step", mode("step")).await),
        "outcome_unknown"
    );
    assert_eq!(ada.remaining().await, 70);
}

async fn enqueuing(diary: Diary, context: Context, input: Value) -> Result<Value, Problem> {
    if context.operation() == "build" {
        return Ok(json!({"run": diary.note("job")}));
    }
    let own = context.clone();
    let enqueue = async move {
        own.enqueue(untyped("build"), &json!({}), own.stable_key())
            .await
    };
    if input["mode"] == "late" {
        tokio::spawn(async move {
            diary.until("wake", 1).await;
            diary.note(enqueue.await.err().unwrap().code());
        });
    } else {
        enqueue.await?;
    }
    Err(match input["mode"] == "unavailable" {
        true => Problem::unavailable("Too late."),
        false => Problem::internal("it has stalled"),
    })
}

#[tokio::test]
async fn a_call_that_has_started_a_job_is_not_run_again_and_one_that_never_happened_starts_none() {
    let diary = Diary::default();
    let stall = Stall::open(service(&diary, enqueuing, async |_, _| Ok(Recovery::Never))).await;
    let ada = stall.agent("acme").await;
    for (operation, how) in [
        ("pay", "internal"),
        ("pay", "unavailable"),
        ("plain", "unavailable"),
    ] {
        for _ in 0..2 {
            let answer = ada
                .call(operation, &format!("{operation} {how}"), mode(how))
                .await;
            assert_eq!(code(answer), "outcome_unknown", "{operation} {how}");
        }
    }
    assert_eq!(
        code(ada.call("pay", "late", mode("late")).await),
        "unavailable"
    );
    diary.note("wake");
    diary.until("unavailable", 1).await;
    let jobs = "SELECT id FROM opgen_runs WHERE operation = 'build'";
    assert_eq!(stall.program.backend.texts(jobs).await.len(), 3);
}

#[tokio::test]
async fn a_handler_may_pass_on_that_its_job_is_over_budget() {
    let stall = Stall::open(service(&Diary::default(), enqueuing, unknown)).await;
    let ada = stall.agent("acme").await;
    stall
        .admin
        .set_credits(&Account::tenant("acme"), 15)
        .await
        .unwrap();
    assert_eq!(code(ada.call("plain", "k", mode("")).await), "over_budget");
    assert_eq!(ada.remaining().await, 15);
}
