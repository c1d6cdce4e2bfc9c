//! A signal stops the server once what is running has finished.

use serde_json::json;

use super::PLAIN;
use super::process::{Process, Program};
use crate::state::customer::Customer;
use crate::state::shop::{DOCUMENTS, code, mode};
use crate::support::{answer, with_json};

#[tokio::test]
async fn running_calls_and_tasks_finish_and_queued_tasks_wait_for_the_next_server() {
    for signal in ["TERM", "INT"] {
        let program = Program::on_chosen_backend(*DOCUMENTS).await;
        let mut process = program.start(&mut program.serve("--max-tasks 1 --grace 10m"));
        let ada = Customer::new(&program, &process.server().await, "--name ada --kind agent");
        let call = tokio::spawn(answer(ada.request("pay", "call", mode("wait"))));
        let running = ada.start("build", "running", mode("wait")).await;
        program.until_runs(2).await;
        let queued = ada.start("build", "queued", json!({})).await;

        process.signal(signal);
        process.logged("stopping").await;
        program.release();
        assert_eq!(code(call.await.unwrap()), "ok");
        assert_eq!((process.status().await, program.runs().len()), (Some(0), 2));

        let next = program.start(&mut program.serve(""));
        let ada = ada.at(&next.server().await);
        for task in [running, queued] {
            assert!(ada.result(&task).await["output"].is_object());
        }
        assert_eq!(program.runs().len(), 3);
    }
}

/// A server that was told to stop in the midst of a call that never ends.
async fn stuck(program: &Program, flags: &str) -> Process {
    let process = program.start(&mut program.serve(flags));
    let request = process.server().await.request("POST /write");
    tokio::spawn(with_json(request, &mode("wait")).send());
    program.until_runs(1).await;
    process.signal("TERM");
    process.logged("stopping").await;
    process
}

#[tokio::test]
async fn the_grace_period_ends_the_wait() {
    let program = Program::new(*PLAIN);
    let mut process = stuck(&program, "--timeout 10m --grace 100ms").await;
    process.logged("calls still running").await;
    assert_eq!(process.status().await, Some(0));
}

#[tokio::test]
async fn a_second_signal_ends_the_wait() {
    let program = Program::new(*PLAIN);
    let mut process = stuck(&program, "--timeout 10m --grace 10m").await;
    process.signal("TERM");
    assert_eq!(process.status().await, Some(1));
}
