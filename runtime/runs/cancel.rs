//! Cancels a task: one that has had no effect ends, and any other's handler is asked to stop.

use serde_json::Map;

use super::ending::{Ending, end, end_now};
use super::process::Runs;
use crate::Problem;
use crate::store::{Role, Run, Tx};

pub(crate) async fn cancel(runs: &Runs, seen: &Run) -> Result<Option<Run>, Problem> {
    let mut tx = runs.store.write_for(&seen.owner).await?;
    let mut task = match tx.run(&seen.id).await? {
        Some(task) if !task.has_ended() => task,
        ended => return Ok(ended),
    };
    task.request_cancel();
    if let Role::Plan(plan_id) = &task.role {
        return cancel_plan(runs, tx, &task, plan_id).await;
    }
    if task.may_be_half_done() {
        tx.save(&task).await?;
        tx.commit().await?;
        signal(runs, &task.id);
    } else {
        end_now(runs, tx, &mut task, Ending::cancelled()).await?;
    }
    Ok(Some(task))
}

/// No further node starts.
async fn cancel_plan(
    runs: &Runs,
    mut tx: Tx,
    task: &Run,
    plan_id: &str,
) -> Result<Option<Run>, Problem> {
    tx.save(task).await?;
    let (nodes, mut asked) = (tx.runs_of_plan(plan_id).await?.into_iter(), Vec::new());
    for mut run in nodes.filter(|it| it.node_id().is_some() && !it.has_ended()) {
        run.request_cancel();
        if run.may_be_half_done() {
            tx.save(&run).await?;
            asked.push(run.id);
        } else {
            end(runs, &mut tx, &mut run, Ending::cancelled(), &Map::new()).await?;
        }
    }
    runs.planner.advance(runs, &mut tx, plan_id).await?;
    let task = tx.run(&task.id).await?;
    tx.commit_step("cancellation").await?;
    asked.iter().for_each(|id| signal(runs, id));
    Ok(task)
}

/// A handler in another process hears of it when its lease is renewed.
fn signal(runs: &Runs, id: &str) {
    if let Some(cancellation) = runs.live().get(id) {
        cancellation.cancel();
    }
}
