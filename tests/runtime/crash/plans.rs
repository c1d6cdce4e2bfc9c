//! SIGKILL at each step of each node of a plan leaves one receipt and one charge per node.

use serde_json::{Value, json};

use super::{BUDGET, FLAGS, trap};
use crate::plans::{DOCUMENTS, states};
use crate::server::process::Program;
use crate::state::customer::Customer;
use crate::state::shop::{eventually, text};
use crate::support::{Server, parse};

/// A task, a task that needs approval, and an immediate call, each fed by the one before.
const NODES: [(&str, &str); 3] = [("a", "build"), ("b", "launch"), ("c", "pay")];
const DONE: &str = "a: succeeded, b: succeeded, c: succeeded";
const CUT_OFF: &str = "a: succeeded, b: succeeded, c: outcome_unknown";
/// Other threads go on between such a trap and the kill, which may then fall in the last node.
const EITHER: &[&str] = &[DONE, CUT_OFF];

/// Each trap, and how the plan may end after it.
fn kills() -> Vec<(String, &'static [&'static str])> {
    let mut kills = Vec::new();
    for step in ["task", "verdict"] {
        kills.push((format!("1 committing {step}"), &[DONE][..]));
        kills.push((format!("1 committed {step}"), EITHER));
    }
    for (node, cut) in [(1, &[DONE]), (2, &[DONE]), (3, &[CUT_OFF])] {
        kills.push((format!("{node} committing attempt"), &[DONE]));
        // The policy has yet to admit it, so its handler is known not to have started.
        kills.push((format!("{node} committed attempt"), &[DONE]));
        for step in ["effect of a task", "committing result"] {
            kills.push((format!("{node} {step}"), cut));
        }
        kills.push((format!("{node} committed result"), EITHER));
    }
    kills
}

/// Applies the plan, for the first time or again, and approves what waits until it has ended.
async fn drive(ada: &Customer, rita: &Customer, plan: &Value) -> Value {
    let key = text(&plan["id"]);
    eventually(async || {
        let task = ada.apply(plan, &key).await.unwrap();
        for approval in rita.inbox().await {
            rita.approve(&text(&approval["id"])).await.unwrap();
        }
        (task["done"] == true).then_some(())
    })
    .await;
    ada.plan(plan).await.unwrap()
}

#[tokio::test]
async fn a_plan_survives_a_kill_at_every_step_of_every_node() {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let nowhere = Server::at(*DOCUMENTS, String::new());
    let customer = |flags: &str| Customer::new(&program, &nowhere, flags);
    let ada = customer(&format!("--name ada --kind agent --budget {BUDGET}"));
    let rita = customer("--name rita --kind human --scope ops:approve");

    for (round, (kill, endings)) in kills().into_iter().enumerate() {
        let doomed = program.start(program.serve(FLAGS).env(trap::VARIABLE, &kill));
        let server = doomed.server().await;
        let nodes = NODES.iter().enumerate().map(|(at, (id, operation))| {
            // The handler logs the currency, which ties its runs to the node.
            let input = json!({"currency": format!("{round}{id}")});
            let mut node = json!({"id": id, "operation": operation, "input": input});
            if at > 0 {
                node["bind"] = json!({"/amount": {"from": NODES[at - 1].0, "pointer": "/run"}});
            }
            node
        });
        let nodes = Value::from_iter(nodes);
        let (owner, reviewer) = (ada.at(&server), rita.at(&server));
        let plan = eventually(async || owner.prepare(nodes.clone()).await.ok()).await;
        let driven = async {
            drive(&owner, &reviewer, &plan).await;
            std::future::pending().await
        };
        tokio::select! {
            _ = doomed.logged(trap::SPRUNG) => {}
            () = driven => {}
        }
        doomed.kill();

        let next = program.start(&mut program.serve(FLAGS));
        let server = next.server().await;
        let ended = drive(&ada.at(&server), &rita.at(&server), &plan).await;
        assert!(endings.contains(&&*states(&ended)), "{kill}: {ended}");
        let spent = 10 * (NODES.len() * (round + 1)) as u64;
        assert_eq!(ada.at(&server).remaining().await, BUDGET - spent, "{kill}");

        let receipts = program
            .backend
            .texts("SELECT receipt FROM opgen_receipts")
            .await;
        let receipts = Vec::from_iter(receipts.iter().map(|it| parse(it)));
        for node in ended["nodes"].as_array().unwrap() {
            let own = |it: &&Value| it["planId"] == plan["id"] && it["nodeId"] == node["id"];
            let own = receipts
                .iter()
                .filter(own)
                .map(|it| [&it["id"], &it["price"]]);
            assert_eq!(
                json!(Vec::from_iter(own)),
                json!([[node["receiptId"], 10]]),
                "{kill}"
            );

            let mut runs = program.runs();
            runs.retain(|run| run["key"] == node["input"]["currency"]);
            assert!(runs.iter().all(|run| run["stableKey"] == node["taskId"]));
            assert!(
                runs.len() <= if node["id"] == "c" { 1 } else { 2 },
                "{kill}: {runs:?}"
            );
            if node["status"] == "succeeded" {
                assert_eq!(runs.last().unwrap()["run"], node["output"]["run"], "{kill}");
            }
        }
    }
}
