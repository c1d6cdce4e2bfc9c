//! A test's context, and the fence with each of sqlx's own drivers.

use hosting_api::runtime::{Caller, CallerKind, Context, Problem, Recovery, fence};
use hosting_api::staff::{DRAIN, DrainInput};
use hosting_api::{services, test_context};
use sqlx::{PgPool, Pool, SqlitePool};

use crate::state::backend::Backend;

async fn context() -> Context {
    test_context(
        services::LAUNCH,
        Caller::new("ada", CallerKind::Human).with_tenant("acme"),
    )
    .await
    .unwrap()
}

#[tokio::test]
async fn a_lone_context_has_a_key_a_price_files_jobs_and_steps_that_its_next_attempt_skips() {
    let context = context().await;
    assert_eq!(
        (
            context.operation(),
            context.price(),
            context.caller().tenant()
        ),
        ("services.launch", 25, Some("acme"))
    );
    let file = context
        .create_artifact("a.txt", "text/plain", "text")
        .await
        .unwrap();
    assert_eq!(context.read_artifact(&file).await.unwrap(), b"text");
    let drain = DrainInput {
        project_id: "p1".into(),
    };
    assert!(
        !context
            .enqueue(DRAIN, &drain, context.stable_key())
            .await
            .unwrap()
            .done
    );

    let attempt = async |step: Context| Ok::<_, Problem>(step.attempt());
    assert_eq!(context.step("a", attempt).await, Ok(1));
    let next = context.next_attempt();
    assert_eq!(
        (next.step("a", attempt).await, next.step("b", attempt).await),
        (Ok(1), Ok(2))
    );
    assert_eq!(next.stable_key(), context.stable_key());
}

async fn fences<DB: fence::Database>(pool: &Pool<DB>) {
    let commit = async |context: Context, output: u32| {
        fence::commit(pool.begin().await.unwrap(), &context, output).await
    };
    let recover = async |context| fence::recover::<_, u32>(pool, context).await.unwrap();
    let (done, late, half) = (context().await, context().await, context().await);

    assert_eq!(commit(done.clone(), 1).await, Ok(1));
    assert_eq!(commit(done.next_attempt(), 2).await, Ok(1));
    let second = commit(done.clone(), 2).await.unwrap_err();
    assert!(
        second
            .to_string()
            .starts_with("internal: this context has committed already")
    );
    let after = done.step("a", |step| commit(step, 2)).await.unwrap_err();
    assert_eq!(
        after.to_string(),
        "internal: a step can't commit after its call has"
    );
    assert_eq!(recover(&done).await, Recovery::Happened(1));

    assert_eq!(
        (recover(&late).await, recover(&late).await),
        (Recovery::Never, Recovery::Never)
    );
    assert_eq!(
        commit(late.clone(), 1).await.unwrap_err().code(),
        "unavailable"
    );
    assert_eq!(
        late.step("a", |step| commit(step, 1))
            .await
            .unwrap_err()
            .code(),
        "unavailable"
    );
    assert_eq!(recover(&late).await, Recovery::Never);

    let again = half.next_attempt();
    assert_eq!(half.step("a", |step| commit(step, 1)).await, Ok(1));
    assert_eq!(again.step("a", |step| commit(step, 2)).await, Ok(1));
    assert_eq!(recover(&half).await, Recovery::Unknown);
    assert_eq!(
        half.step("b", |step| commit(step, 1))
            .await
            .unwrap_err()
            .code(),
        "unavailable"
    );

    // Whichever comes first, the two agree.
    for round in 0..10 {
        let context = context().await;
        let effect = async {
            match round % 2 {
                0 => commit(context.clone(), 1).await,
                _ => context.step("a", |step| commit(step, 1)).await,
            }
        };
        let (committed, found) = tokio::join!(effect, fence::recover::<_, u32>(pool, &context));
        assert_eq!(committed.is_err(), found.unwrap() == Recovery::Never);
    }
}

#[tokio::test]
async fn the_fence_lets_a_call_commit_once_and_never_after_its_recovery() {
    let folder = tempfile::tempdir().unwrap();
    let url = Backend::for_data(folder.path()).await.store;
    if url.starts_with("sqlite:") {
        let pool = SqlitePool::connect(&format!("{url}?mode=rwc"))
            .await
            .unwrap();
        sqlx::query(fence::TABLE).execute(&pool).await.unwrap();
        fences(&pool).await;
    } else {
        let pool = PgPool::connect(&url).await.unwrap();
        sqlx::query(fence::TABLE).execute(&pool).await.unwrap();
        fences(&pool).await;
    }
}
