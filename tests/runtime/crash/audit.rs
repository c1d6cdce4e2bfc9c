//! Holds what callers were told against what handlers did and what the store charged.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::load::Order;
use crate::state::shop::text;

const PRICE: u64 = 10;

/// Panics on a broken guarantee. Gives how many orders ended in each way, and what they cost.
pub fn audit(
    orders: &[Order],
    runs: &[Value],
    receipts: &[Value],
) -> (BTreeMap<String, usize>, u64) {
    let mut runs_of = vec![Vec::new(); orders.len()];
    for run in runs {
        runs_of[text(&run["key"]).parse::<usize>().unwrap()].push(run);
    }
    let (mut endings, mut spent) = (BTreeMap::new(), 0);
    for (order, runs) in orders.iter().zip(runs_of) {
        let result = order.result.as_ref().unwrap();
        let ending = result["problem"]["code"].as_str().unwrap_or("succeeded");
        let story = format!("{order:?} after {runs:?}");
        let last = runs.iter().max_by_key(|run| run["attempt"].as_u64());
        match ending {
            "succeeded" => assert_eq!(
                last.map(|it| &it["run"]),
                Some(&result["output"]["run"]),
                "{story}"
            ),
            "declined" => assert!(last.is_some(), "{story}"),
            other => assert_eq!(other, "outcome_unknown", "{story}"),
        }
        match &order.task {
            None => assert!(runs.len() <= 1, "{story}"),
            Some(task) => {
                let attempts = BTreeSet::from_iter(runs.iter().map(|run| run["attempt"].as_u64()));
                assert_eq!(attempts.len(), runs.len(), "{story}");
                assert!(runs.iter().all(|run| run["stableKey"] == *task), "{story}");
            }
        }
        spent += if ending == "declined" { 0 } else { PRICE };
        let kind = if order.task.is_some() { "task" } else { "call" };
        *endings
            .entry(format!("{kind} {ending}, runs: {}", runs.len()))
            .or_default() += 1;
    }

    assert_eq!(receipts.len(), orders.len());
    assert_eq!(
        receipts
            .iter()
            .filter_map(|it| it["price"].as_u64())
            .sum::<u64>(),
        spent
    );
    let mut receipted = Vec::from_iter(receipts.iter().filter_map(|it| it["taskId"].as_str()));
    let mut tasks = Vec::from_iter(orders.iter().filter_map(|it| it.task.as_ref()?.as_str()));
    receipted.sort_unstable();
    tasks.sort_unstable();
    assert_eq!(receipted, tasks);
    for receipt in receipts {
        let held = receipt["operation"] == "buy" || receipt["operation"] == "launch";
        assert_eq!(receipt["approver"] == "rita", held, "{receipt}");
    }
    (endings, spent)
}
