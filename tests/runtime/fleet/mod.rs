//! Two servers and two workers, as separate processes on one store.
//!
//! [`racing`] and [`deploys`] run on any backend. The ignored tests need the servers that
//! `tests/interop/checks/fleet` starts.

mod deploys;
mod outages;
mod postgres;
mod racing;
mod renames;
mod temporal;
mod throughput;

use std::process::Command;

use serde_json::Value;

use crate::server::process::{Process, Program};
use crate::state::customer::Customer;
use crate::state::shop::{DOCUMENTS, code, eventually};
use crate::support::{Server, parse};

struct Fleet {
    servers: [Server; 2],
    _serving: [Process; 2],
    workers: [Process; 2],
    program: Program,
}

impl Fleet {
    /// All four start at the same moment, on a store that has no tables yet.
    async fn start(server_flags: &str, worker_flags: &str) -> Self {
        let program = Program::on_chosen_backend(*DOCUMENTS).await;
        let serve = format!("--store-timeout 20s {server_flags}");
        let serving = [(); 2].map(|()| program.start(&mut program.serve(&serve)));
        let workers = [(); 2].map(|()| worker(&program, worker_flags));
        for worker in &workers {
            worker.logged("working").await;
        }
        Self {
            servers: [serving[0].server().await, serving[1].server().await],
            _serving: serving,
            workers,
            program,
        }
    }

    /// One token, at each of the servers.
    fn customer(&self, flags: &str) -> [Customer; 2] {
        let first = Customer::new(&self.program, &self.servers[0], flags);
        let second = first.at(&self.servers[1]);
        [first, second]
    }

    async fn receipts(&self) -> Vec<Value> {
        let select = "SELECT receipt FROM opgen_receipts";
        let receipts = self.program.backend.texts(select).await;
        receipts.iter().map(|it| parse(it)).collect()
    }
}

fn worker(program: &Program, flags: &str) -> Process {
    program.start(&mut program.command(&format!("worker --store-timeout 20s {flags}")))
}

/// Repeats a call for as long as its answer says to.
async fn insist(
    caller: &Customer,
    operation: &str,
    key: &str,
    input: Value,
) -> Result<Value, Value> {
    eventually(async || {
        let answer = caller.call(operation, key, input.clone()).await;
        let later = matches!(&*code(answer.clone()), "in_progress" | "unavailable");
        (!later).then_some(answer)
    })
    .await
}

fn setting(name: &str) -> String {
    std::env::var(name)
        .unwrap_or_else(|_| panic!("run this test through tests/interop/checks/fleet"))
}

fn count_of_tasks(default: usize) -> usize {
    std::env::var("OPGEN_TEST_TASKS").map_or(default, |it| it.parse().unwrap())
}

/// Has the script `start` or `stop` its `postgres` or its `temporal`.
pub async fn servers(action: &str, server: &str) {
    let mut script = Command::new(setting("OPGEN_TEST_SERVERS"));
    script.args([action, server]);
    let status = tokio::task::spawn_blocking(move || script.status()).await;
    assert!(status.unwrap().unwrap().success(), "{action} {server}");
}
