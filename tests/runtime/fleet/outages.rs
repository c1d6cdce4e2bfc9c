//! Workers, PostgreSQL and Temporal are killed under load. These tests can't run beside others.
//!
//! `OPGEN_TEST_TASKS` sets the number of tasks, and `--nocapture` shows how they went.

use std::collections::{BTreeMap, BTreeSet};
use std::time::Instant;

use futures_util::stream::{self, StreamExt};
use serde_json::{Value, json};

use super::{Fleet, count_of_tasks, insist, servers, setting, worker};
use crate::state::shop::{Shop, code, eventually, mode, text};

const BUDGET: usize = 1_000_000;
const WORKER: &str = "--max-tasks 4 --lease 2s --max-attempts 10";

#[tokio::test]
#[ignore = "needs tests/interop/checks/fleet"]
async fn tasks_get_one_result_and_one_charge_whatever_is_killed() {
    let began = Instant::now();
    let mut fleet = Fleet::start("--max-tasks 1 --lease 2s --max-attempts 10", WORKER).await;
    let ada = fleet.customer(&format!("--name ada --kind agent --budget {BUDGET}"));
    let mut victims = vec!["worker", "postgres", "worker"];
    if !fleet.program.backend.engine.is_empty() {
        victims.push("temporal");
    }
    // Each round has two halves, and every 250 tasks have all the rounds.
    let count = count_of_tasks(100);
    let victims = victims.repeat(count.div_ceil(250));
    let halves = victims.len() * 2;
    let start_half = async |half: usize| {
        let keys = count * half / halves..count * (half + 1) / halves;
        let start = async |n: usize| {
            let task = insist(&ada[n % 2], "build", &n.to_string(), mode("wait")).await;
            text(&task.unwrap()["id"])
        };
        stream::iter(keys)
            .map(start)
            .buffered(4)
            .collect::<Vec<_>>()
            .await
    };

    let mut results = BTreeMap::<String, Value>::new();
    for (round, &victim) in victims.iter().enumerate() {
        let Fleet {
            program, workers, ..
        } = &mut fleet;
        let before = program.runs().len();
        let mut tasks = start_half(round * 2).await;
        // More than the other three processes can hold, so each worker is in the midst of a task.
        program.until_runs(before + 7).await;
        let outage = async {
            match victim {
                "worker" => {
                    workers.rotate_left(1);
                    std::mem::replace(&mut workers[0], worker(program, WORKER)).kill();
                    program.release();
                    workers[0].logged("working").await;
                }
                server => {
                    servers("stop", server).await;
                    program.release();
                    servers("start", server).await;
                }
            }
        };
        tasks.extend(tokio::join!(start_half(round * 2 + 1), outage).0);
        for task in tasks {
            let result = ada[round % 2].result(&task).await;
            results.insert(task, result);
        }
        std::fs::remove_file(program.folder().join("go")).unwrap();
    }

    let (runs, receipts) = (fleet.program.runs(), fleet.receipts().await);
    let mut by_runs = BTreeMap::<_, u32>::new();
    for (task, result) in &results {
        let runs = Vec::from_iter(runs.iter().filter(|it| it["stableKey"] == *task));
        let attempts = BTreeMap::from_iter(runs.iter().map(|it| (it["attempt"].as_u64(), it)));
        assert_eq!(attempts.len(), runs.len(), "{runs:?}");
        let last = attempts.values().next_back().unwrap();
        assert_eq!(
            result["output"]["run"], last["run"],
            "{result} after {runs:?}"
        );
        *by_runs.entry(runs.len()).or_default() += 1;
    }
    let receipted = BTreeSet::from_iter(receipts.iter().map(|it| text(&it["taskId"])));
    assert!(receipted.iter().eq(results.keys()));
    assert_eq!((results.len(), receipts.len()), (count, count));
    assert_eq!(ada[0].remaining().await, BUDGET - 10 * count);
    assert!(runs.len() > count, "no kill cut a task off");
    println!(
        "{count} tasks in {:.0?}, killing {victims:?}. Tasks by their runs: {by_runs:?}",
        began.elapsed()
    );
}

#[tokio::test]
#[ignore = "needs tests/interop/checks/fleet"]
async fn a_server_is_unavailable_while_postgres_is_down_and_then_recovers() {
    let shop = Shop::with(|limits| limits.store_timeout = std::time::Duration::from_secs(1)).await;
    let ada = shop.agent();
    servers("stop", "postgres").await;
    let answer = ada.call("pay", "k", json!({})).await;
    servers("start", "postgres").await;
    assert_eq!(code(answer), "unavailable");
    assert_eq!(
        insist(&ada, "pay", "k", json!({})).await,
        Ok(json!({"run": 1}))
    );
}

#[tokio::test]
#[ignore = "needs tests/interop/checks/fleet"]
async fn a_task_that_is_stored_while_temporal_is_down_starts_when_it_returns() {
    setting("OPGEN_TEST_ENGINE");
    let (connected, mut restarted) = (Shop::open().await, Shop::open().await);
    let ada = connected.agent();
    ada.result(&ada.start("build", "first", json!({})).await)
        .await;
    servers("stop", "temporal").await;
    restarted.restart().await;
    let mut waiting = Vec::new();
    for ada in [ada, restarted.agent()] {
        let task = ada.start("build", "k", json!({})).await;
        assert_eq!(code(ada.call("pay", "call", json!({})).await), "ok");
        waiting.push((ada.status(&task).await, task, ada));
    }
    let runs = (connected.runs(), restarted.runs());
    servers("start", "temporal").await;
    assert_eq!(runs, (2, 1));
    for (status, task, ada) in waiting {
        assert_eq!(status, "queued");
        eventually(async || (ada.status(&task).await == "succeeded").then_some(())).await;
    }
}
