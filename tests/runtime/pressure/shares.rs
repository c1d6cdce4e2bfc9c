//! Each tenant and each caller gets its share of the workers, and a bounded queue.

use futures_util::future::join_all;
use serde_json::json;

use crate::state::customer::Customer;
use crate::state::shop::{Shop, code, mode};

/// The ids of `count` tasks that wait for a permit each.
async fn queue(caller: &Customer, count: usize) -> Vec<String> {
    let start = async |n: usize| caller.start("build", &format!("k{n}"), mode("wait")).await;
    let mut tasks = Vec::new();
    for first in (0..count).step_by(20) {
        tasks.extend(join_all((first..count.min(first + 20)).map(start)).await);
    }
    tasks
}

/// How many of the runs so far are of these tasks.
fn started(shop: &Shop, tasks: &[String]) -> usize {
    (shop.till.runs.lock().unwrap().iter())
        .filter(|it| tasks.contains(&it.1))
        .count()
}

/// Ends one attempt at a time, each time until the next has begun.
async fn step(shop: &Shop, count: usize) {
    for _ in 0..count {
        let before = shop.runs();
        shop.till.go.add_permits(1);
        shop.until_runs(before + 1).await;
    }
}

#[tokio::test]
async fn a_caller_does_not_wait_behind_the_queue_of_another() {
    let shop = Shop::with(|limits| limits.max_tasks = 2).await;
    queue(&shop.customer("--name ada --kind agent"), 200).await;
    shop.until_runs(2).await;
    let late = queue(&shop.customer("--name bob --kind agent"), 1).await;
    // Temporal has been told of some already.
    step(
        &shop,
        if shop.program.backend.engine.is_empty() {
            1
        } else {
            64
        },
    )
    .await;
    assert_eq!(started(&shop, &late), 1);
}

#[tokio::test]
async fn a_tenant_gains_nothing_from_having_many_callers() {
    let shop = Shop::with(|limits| limits.max_tasks = 1).await;
    let mut north = Vec::new();
    for name in ["ada", "bob", "cy"] {
        north.push(
            queue(
                &shop.customer(&format!("--name {name} --tenant north --kind agent")),
                10,
            )
            .await,
        );
    }
    let south = queue(&shop.customer("--name ada --tenant south --kind agent"), 10).await;
    shop.until_runs(1).await;
    step(&shop, 12).await;
    assert_eq!(started(&shop, &south), 6);
    assert_eq!(
        Vec::from_iter(north.iter().map(|it| started(&shop, it))),
        [3, 2, 2]
    );
}

#[tokio::test]
async fn a_full_queue_refuses_new_tasks_of_its_owner_alone() {
    let shop = Shop::with(|limits| {
        (
            limits.max_tasks,
            limits.max_caller_queue,
            limits.max_tenant_queue,
        ) = (1, 3, 5);
    })
    .await;
    let [ada, bob, cy] = ["ada --tenant north", "bob --tenant north", "cy"]
        .map(|name| shop.customer(&format!("--kind agent --name {name}")));
    cy.start("build", "running", mode("wait")).await;
    shop.until_runs(1).await;

    for (caller, accepted, whose) in [(&ada, 3, "caller has 3"), (&bob, 2, "tenant has 5")] {
        let keys = Vec::from_iter((0..10).map(|n| n.to_string()));
        let answers = join_all(keys.iter().map(|key| caller.call("build", key, json!({})))).await;
        assert_eq!(answers.iter().flatten().count(), accepted);
        for (key, answer) in keys.iter().zip(answers) {
            // A repeat of an accepted one is no new task.
            assert_eq!(caller.call("build", key, json!({})).await, answer);
            if let Err(problem) = answer {
                assert_eq!(
                    (&problem["code"], &problem["data"]["retryAfter"]),
                    (&json!("rate_limited"), &json!(1))
                );
                assert!(
                    problem["detail"].as_str().unwrap().contains(whose),
                    "{problem}"
                );
            }
        }
    }
    assert_eq!(code(cy.call("build", "other", json!({})).await), "ok");
    shop.till.go.add_permits(1);
    shop.until_runs(7).await;
    assert_eq!(code(ada.call("build", "later", json!({})).await), "ok");
}
