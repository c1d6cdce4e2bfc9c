//! A lease outlasts whatever is no fault of its process.

use sqlx::Executor;

use super::order;
use crate::server::process::{Process, Program};
use crate::state::customer::Customer;
use crate::state::shop::{DOCUMENTS, code, eventually};
use crate::support::answer;

const FLAGS: &str = "--lease 2s --timeout 5m --store-timeout 1m";

async fn rival(program: &Program) -> Process {
    let rival = program.start(&mut program.command(&format!("worker {FLAGS}")));
    rival.logged("working").await;
    rival
}

/// The earliest end of a lease, in milliseconds.
async fn lease_end(program: &Program) -> i64 {
    let select =
        "SELECT CAST(COALESCE(MIN(due_at), 0) AS TEXT) FROM opgen_runs WHERE status = 'running'";
    program.backend.texts(select).await[0].parse().unwrap()
}

#[tokio::test]
async fn handlers_that_block_every_thread_keep_their_leases() {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let process = program.start(
        program
            .serve(&FLAGS.replace("5m", "4s"))
            .env("TOKIO_WORKER_THREADS", "1"),
    );
    let ada = Customer::new(&program, &process.server().await, "--name ada --kind agent");
    let call = tokio::spawn(answer(ada.request("rotate", "call", order("call", "wait"))));
    program.until_runs(1).await;
    let task = tokio::spawn(answer(ada.request("build", "task", order("task", "block"))));
    program.until_runs(2).await;

    let (_rival, first) = (rival(&program).await, lease_end(&program).await);
    eventually(async || (lease_end(&program).await > first + 5000).then_some(())).await;
    program.release();
    assert!(call.await.unwrap().unwrap()["password"].is_string());
    let task = task.await.unwrap().unwrap();
    assert!(ada.result(task["id"].as_str().unwrap()).await["output"].is_object());
    assert_eq!(
        (program.attempts("call"), program.attempts("task")),
        (vec![1], vec![1])
    );
}

/// The rival starts before the store is locked, or just as that ends.
async fn outlasts_a_lock(is_rival_late: bool) {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let process = program.start(&mut program.serve(FLAGS));
    let ada = Customer::new(&program, &process.server().await, "--name ada --kind agent");
    let call = tokio::spawn(answer(ada.request("pay", "call", order("call", "wait"))));
    let task = ada.start("build", "task", order("task", "wait")).await;
    program.until_runs(2).await;

    let mut rivals = Vec::new();
    if !is_rival_late {
        rivals.push(rival(&program).await);
    }
    let mut other = program.backend.lock().await;
    let end = lease_end(&program).await;
    let now = || hosting_api::runtime::chrono::Utc::now().timestamp_millis();
    eventually(async || (now() > end + 1000).then_some(())).await;
    if is_rival_late {
        rivals.push(program.start(&mut program.command(&format!("worker {FLAGS}"))));
        tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    }
    other.execute("ROLLBACK").await.unwrap();
    eventually(async || (lease_end(&program).await > end + 5000).then_some(())).await;

    program.release();
    assert_eq!(code(call.await.unwrap()), "ok");
    assert!(ada.result(&task).await["output"].is_object());
    assert_eq!(program.attempts("task"), [1]);
}

#[tokio::test]
async fn a_store_that_was_locked_for_longer_than_a_lease_costs_none() {
    outlasts_a_lock(false).await;
}

#[tokio::test]
async fn a_process_that_has_just_started_takes_no_lease() {
    outlasts_a_lock(true).await;
}

#[tokio::test]
async fn a_secret_waits_for_a_store_that_is_locked_past_its_timeout() {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let process = program.start(&mut program.serve("--store-timeout 1s"));
    let ada = Customer::new(&program, &process.server().await, "--name ada --kind agent");
    let secret = tokio::spawn(answer(ada.request("rotate", "a", order("a", "wait"))));
    let plain = tokio::spawn(answer(ada.request("pay", "b", order("b", "wait"))));
    program.until_runs(2).await;
    let mut other = program.backend.lock().await;
    program.release();
    assert_eq!(code(plain.await.unwrap()), "outcome_unknown");
    tokio::time::sleep(std::time::Duration::from_secs(2)).await;
    other.execute("ROLLBACK").await.unwrap();
    assert!(secret.await.unwrap().unwrap()["password"].is_string());
    assert_eq!(program.runs().len(), 2);
}

#[tokio::test]
async fn a_task_that_blocks_past_its_time_loses_its_lease() {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let process = program.start(&mut program.serve("--lease 1s --task-timeout 500ms"));
    let ada = Customer::new(&program, &process.server().await, "--name ada --kind agent");
    tokio::spawn(ada.request("build", "task", order("task", "block")).send());
    program.until_runs(1).await;
    let _rival = rival(&program).await;
    program.until_runs(2).await;
    assert_eq!(program.attempts("task"), [1, 2]);
}
