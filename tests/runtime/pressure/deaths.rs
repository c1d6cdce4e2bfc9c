//! A task is not blamed for a shutdown, nor for another task that ends its process.

use sqlx::Executor;

use super::order;
use crate::server::process::Program;
use crate::state::customer::Customer;
use crate::state::shop::{DOCUMENTS, eventually};

/// Three deploys end a task's attempts, although it may have only one.
async fn outlives_deploys(mode: &str, grace: &str, is_killed: bool) {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let flags = format!("--max-attempts 1 --backoff 1h --lease 1s --grace {grace}");
    let mut process = program.start(&mut program.serve(&flags));
    let ada = Customer::new(
        &program,
        &process.server().await,
        "--name ada --kind agent --budget 100",
    );
    let task = ada.start("build", "k", order("k", mode)).await;
    for deploy in 1..=3 {
        program.until_runs(deploy).await;
        process.signal("TERM");
        if is_killed {
            let excuse = async || program.backend.texts("SELECT excuse FROM opgen_runs").await;
            eventually(async || (excuse().await == ["stopping"]).then_some(())).await;
            process.kill();
        } else {
            assert_eq!(process.status().await, Some(0));
            let status = program.backend.texts("SELECT status FROM opgen_runs").await;
            assert_eq!(status, ["queued"]);
        }
        if deploy == 3 {
            program.release();
        }
        process = program.start(&mut program.serve(&flags));
    }
    let ada = ada.at(&process.server().await);
    assert!(ada.result(&task).await["output"].is_object());
    assert_eq!(
        (program.attempts("k"), ada.remaining().await),
        (vec![1, 2, 3, 4], 90.into())
    );
}

#[tokio::test]
async fn an_attempt_that_gives_way_to_a_shutdown_is_not_counted() {
    outlives_deploys("give-way", "1h", false).await;
}

#[tokio::test]
async fn an_attempt_that_outlasts_the_grace_period_is_not_counted() {
    outlives_deploys("wait", "100ms", false).await;
}

#[tokio::test]
async fn an_attempt_that_is_killed_in_the_grace_period_is_not_counted() {
    outlives_deploys("wait", "1h", true).await;
}

#[tokio::test]
async fn a_call_that_gives_way_to_a_shutdown_frees_its_key() {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let process = program.start(&mut program.serve(""));
    let ada = Customer::new(
        &program,
        &process.server().await,
        "--name ada --kind agent --budget 100",
    );
    let stop = async {
        program.until_runs(1).await;
        process.signal("TERM");
    };
    let refusal = tokio::join!(ada.call("pay", "k", order("k", "give-way")), stop)
        .0
        .unwrap_err();
    assert_eq!(refusal["code"], "unavailable");

    program.release();
    let next = program.start(&mut program.serve(""));
    let ada = ada.at(&next.server().await);
    assert!(ada.call("pay", "k", order("k", "give-way")).await.is_ok());
    assert_eq!(ada.remaining().await, 90);
}

#[tokio::test]
async fn the_task_that_ends_its_process_fails_and_those_beside_it_succeed() {
    const OTHERS: [&str; 4] = ["a", "b", "c", "d"];
    const FLAGS: &str = "--max-attempts 1 --lease 1s";
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let mut process = program.start(&mut program.serve(FLAGS));
    let ada = Customer::new(&program, &process.server().await, "--name ada --kind agent");
    let mut others = Vec::new();
    for key in OTHERS {
        others.push(ada.start("build", key, order(key, "wait")).await);
    }
    program.until_runs(OTHERS.len()).await;
    // The process may end before it answers.
    drop(
        ada.request("build", "poison", order("poison", "exit"))
            .send()
            .await,
    );

    // The others wait until they have died twice.
    let mut deaths = 0;
    eventually(async || {
        if process.child.try_wait().unwrap().is_some() {
            deaths += 1;
            if deaths == 2 {
                program.release();
            }
            process = program.start(&mut program.serve(FLAGS));
        }
        let open = "SELECT id FROM opgen_runs WHERE ended_at IS NULL";
        program.backend.texts(open).await.is_empty().then_some(())
    })
    .await;

    let ada = ada.at(&process.server().await);
    for (task, key) in others.iter().zip(OTHERS) {
        assert!(ada.result(task).await["output"].is_object());
        assert!(program.attempts(key).len() <= 3, "{:?}", program.runs());
    }
    let poison = ada.start("build", "poison", order("poison", "exit")).await;
    assert_eq!(
        ada.result(&poison).await["problem"]["code"],
        "outcome_unknown"
    );
    assert!(
        deaths <= 3 && program.attempts("poison").len() == deaths,
        "{:?}",
        program.runs()
    );
}

#[tokio::test]
async fn a_long_task_outlives_one_culprit_after_another() {
    const FLAGS: &str = "--max-attempts 1 --lease 1s";
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let mut process = program.start(&mut program.serve(FLAGS));
    let ada = Customer::new(&program, &process.server().await, "--name ada --kind agent");
    let task = ada.start("build", "long", order("long", "wait")).await;
    for round in 1..=3 {
        eventually(async || (program.attempts("long").len() == round).then_some(())).await;
        let (ada, key) = (ada.at(&process.server().await), format!("poison-{round}"));
        drop(ada.request("build", &key, order(&key, "exit")).send().await);
        assert_eq!(process.status().await, Some(70));
        // Each strikes once, so that the long task is the only suspect.
        let forget = "DELETE FROM opgen_runs WHERE call_key <> 'long'";
        program
            .backend
            .connect()
            .await
            .execute(forget)
            .await
            .unwrap();
        process = program.start(&mut program.serve(FLAGS));
    }
    program.release();
    let ada = ada.at(&process.server().await);
    assert!(ada.result(&task).await["output"].is_object());
    assert_eq!(program.attempts("long"), [1, 2, 3, 4]);
}
