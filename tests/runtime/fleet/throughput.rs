//! Measures the fleet on the chosen backend, for docs/deployment.md. It asserts no timing.

use std::time::Instant;

use futures_util::stream::{self, StreamExt};
use serde_json::json;

use super::{Fleet, count_of_tasks};
use crate::state::shop::text;

const CALLERS: usize = 8;
const IN_FLIGHT: usize = 32;

#[tokio::test]
#[ignore = "a measurement"]
async fn of_calls_and_tasks() {
    let fleet = Fleet::start("", "").await;
    let customer = |n| fleet.customer(&format!("--name caller-{n} --kind agent --budget 1000000"));
    let callers = Vec::from_iter((0..CALLERS).map(customer));
    let count = count_of_tasks(1000);
    for operation in ["pay", "build"] {
        let began = Instant::now();
        let call = async |n: usize| {
            let caller = &callers[n % CALLERS][n / CALLERS % 2];
            let key = format!("{operation}-{n}");
            (
                caller,
                caller.call(operation, &key, json!({})).await.unwrap(),
            )
        };
        let answers: Vec<_> = stream::iter(0..count)
            .map(call)
            .buffer_unordered(IN_FLIGHT)
            .collect()
            .await;
        let tasks = answers.iter().filter(|_| operation == "build");
        stream::iter(tasks)
            .for_each_concurrent(2, |(caller, task)| async move {
                drop(caller.result(&text(&task["id"])).await)
            })
            .await;
        println!(
            "{operation}: {:.0} a second",
            count as f64 / began.elapsed().as_secs_f64()
        );
    }
    assert_eq!(fleet.receipts().await.len(), 2 * count);
}
