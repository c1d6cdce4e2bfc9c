//! `context.step` and `context.progress`.

use hosting_api::runtime::{Caller, CallerKind, Context, Problem};
use serde_json::{Value, json};

use super::stall::{Diary, Stall, service, unknown};
use crate::crash::trap;
use crate::server::process::Program;
use crate::state::customer::Customer;
use crate::state::shop::{DOCUMENTS, eventually, mode};
use crate::support::{Server, outcome, parse};

const STEPS: &str = "SELECT result FROM opgen_steps ORDER BY name";

/// That takes six attempts, where the default allows five.
#[tokio::test]
async fn a_task_of_five_steps_that_is_killed_after_each_runs_none_again() {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let ada = Customer::new(
        &program,
        &Server::at(*DOCUMENTS, String::new()),
        "--name ada --kind agent --budget 100",
    );
    for finished in 1..=5 {
        let process = program.start(
            program
                .serve("--lease 300ms")
                .env(trap::VARIABLE, "1 committed step"),
        );
        let server = process.server().await;
        if finished == 1 {
            super::stall::abandon(&ada.at(&server), "build", "k", mode("steps"));
        }
        process.logged(trap::SPRUNG).await;
        process.kill();
        assert_eq!(program.backend.texts(STEPS).await.len(), finished);
    }
    let process = program.start(&mut program.serve("--lease 300ms"));
    let ada = ada.at(&process.server().await);
    let task = ada.start("build", "k", mode("steps")).await;
    assert_eq!(ada.result(&task).await["output"], json!({"run": 15}));

    let steps = program.runs().into_iter().filter(|it| it["key"] == "step");
    let steps = Vec::from_iter(steps.map(|it| json!([it["attempt"], it["stableKey"]])));
    assert_eq!(
        steps,
        [1, 2, 3, 4, 5].map(|it| json!([it, format!("{task}/{it}")]))
    );
    assert_eq!(program.backend.texts(STEPS).await, [""; 0]);
    assert_eq!(ada.remaining().await, 90);
}

async fn stepping(diary: Diary, context: Context, input: Value) -> Result<Value, Problem> {
    let step = async |name: &str, result: Value| {
        let work = async |step: Context| {
            diary.note(step.stable_key().unwrap().split_once('/').unwrap().1);
            Ok::<_, Problem>(result)
        };
        context.step(name, work).await
    };
    match input["mode"].as_str().unwrap_or_default() {
        "twice" => drop((step("a", json!(1)).await?, step("a", json!(2)).await?)),
        "large" => drop((
            step("a", "x".repeat(60).into()).await?,
            step("b", "x".repeat(60).into()).await?,
        )),
        "many" => {
            for name in ["a", "b", "c", "d"] {
                step(name, json!(1)).await?;
            }
        }
        "abreast" => {
            let steps = ["a", "b", "c", "d"].map(|name| step(name, json!(1)));
            let results = futures_util::future::join_all(steps).await;
            results.into_iter().collect::<Result<Vec<_>, _>>()?;
        }
        "refusing" => {
            step("a", json!(1)).await?;
            return Err(Problem::unavailable("The provider is down."));
        }
        _ => {
            let first = step("né\0", json!(u64::MAX)).await?;
            let nested = async |outer: Context| {
                outer
                    .step("inner", async |it| {
                        Ok::<_, Problem>(it.stable_key().map(str::to_owned))
                    })
                    .await
            };
            let key = context.step("outer", nested).await?;
            assert_eq!(
                (first, key),
                (
                    json!(u64::MAX),
                    context.stable_key().map(|it| format!("{it}/outer/inner"))
                )
            );
            if diary.note("end") == 1 && context.operation() == "build" {
                panic!("after the steps");
            }
        }
    }
    Ok(json!({"run": 1}))
}

#[tokio::test]
async fn what_goes_beyond_a_limit_fails_the_task_and_is_not_done_again() {
    for (misuse, done) in [
        ("twice", &["a"][..]),
        ("large", &["a", "b"]),
        ("many", &["a", "b", "c"]),
        ("abreast", &["a", "b", "c"]),
        ("refusing", &["a"]),
    ] {
        let diary = Diary::default();
        let service = service(&diary, stepping, unknown)
            .limits(|it| (it.max_steps, it.max_step_results) = (3, 100));
        let stall = Stall::open(service).await;
        let ada = stall.agent("acme").await;
        let task = ada.start("build", "k", mode(misuse)).await;
        // Not `unavailable`, which would say that nothing was done.
        assert_eq!(
            ada.result(&task).await["problem"]["code"],
            "outcome_unknown",
            "{misuse}"
        );
        assert_eq!(diary.lines(), done, "{misuse}");
        assert_eq!(stall.program.backend.texts(STEPS).await, [""; 0]);
    }
}

#[tokio::test]
async fn steps_nest_take_any_name_and_run_in_an_immediate_call_too() {
    let diary = Diary::default();
    let stall = Stall::open(service(&diary, stepping, unknown)).await;
    let ada = stall.agent("acme").await;
    let task = ada.start("build", "k", mode("ok")).await;
    assert_eq!(ada.result(&task).await["output"]["run"], 1);
    assert_eq!(
        ada.call("pay", "other", mode("ok")).await,
        Ok(json!({"run": 1}))
    );
    let hashed = diary.lines().remove(0);
    assert!(hashed.starts_with("sha256:"), "{hashed}");
    assert_eq!(diary.lines(), [&hashed, "end", "end", &hashed, "end"]);
}

#[tokio::test]
async fn the_command_line_shows_progress_and_the_view_keeps_its_five_members() {
    let reporting = async |diary: Diary, context: Context, _| {
        context.progress(2, 5, "Copying");
        diary.until("go", 1).await;
        Ok(json!({"run": 1}))
    };
    let diary = Diary::default();
    let stall = Stall::open(service(&diary, reporting, unknown)).await;
    let ada = stall.agent("acme").await;
    let task = ada.start("build", "k", mode("ok")).await;
    let (route, said) = (
        format!("GET tasks/{task}/result"),
        json!({"progress": {"done": 2, "total": 5, "text": "Copying"}}),
    );
    eventually(async || (ada.ops(&route).await.unwrap_err()["data"] == said).then_some(())).await;
    assert_eq!(
        ada.ops(&format!("GET tasks/{task}"))
            .await
            .unwrap()
            .as_object()
            .unwrap()
            .len(),
        5
    );

    // The task ends only once the command has asked for its progress.
    let asked = async || {
        let metrics = stall
            .holder(&Caller::new("ops", CallerKind::Human).with_scopes(["ops:metrics"]))
            .await;
        let count = async || {
            let text = metrics.server.page("GET /_ops/metrics").await;
            let line = text
                .lines()
                .find(|it| it.contains("ops.tasks.result") && it.contains("in_progress"));
            line.unwrap()
                .rsplit(' ')
                .next()
                .unwrap()
                .parse::<u64>()
                .unwrap()
        };
        let before = count().await;
        eventually(async || (count().await > before).then_some(())).await;
        diary.note("go");
    };
    let arguments = ["ops", "tasks", "get", &task, "--wait"];
    let (run, ()) = tokio::join!(ada.server.cli(&arguments), asked());
    assert_eq!(outcome(&run), Ok(json!({"run": 1})));
    assert_eq!(parse(run.stderr.lines().next().unwrap()), said);
    assert_eq!(run.stderr.matches("Copying").count(), 1);
}
