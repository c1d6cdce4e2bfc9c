//! Cancels a task: one that has had no effect ends, and any other's handler is asked to stop.

use std::sync::Arc;

use serde_json::Map;

use super::ending::{Ending, end, end_now, log_ending};
use super::process::Runs;
use crate::Problem;
use crate::store::{Role, Run, Turn, Tx};

pub(crate) async fn cancel(runs: &Arc<Runs>, seen: &Run) -> Result<Option<Run>, Problem> {
    let id = seen.id.clone();
    let cancelling = runs.write(Turn::of(&seen.owner), async move |runs, tx| {
        let mut task = match tx.run(&id).await? {
            Some(task) if !task.has_ended() => task,
            ended => return Ok((ended, Vec::new())),
        };
        task.request_cancel();
        if let Role::Plan(plan_id) = &task.role {
            let asked = cancel_plan(runs, tx, &task, plan_id).await?;
            return Ok((tx.run(&id).await?, asked));
        }
        if task.may_be_half_done() {
            tx.save(&task).await?;
            return Ok((Some(task), vec![id.clone()]));
        }
        Ok((
            Some(end_now(runs, tx, task, Ending::cancelled()).await?),
            Vec::new(),
        ))
    });
    let (task, asked) = cancelling.await?;
    asked.iter().for_each(|id| runs.leases.signal(id));
    task.iter()
        .filter(|_| !seen.has_ended())
        .for_each(log_ending);
    Ok(task)
}

/// No further node starts. Gives the ids of those whose handlers are to be asked.
async fn cancel_plan(
    runs: &Runs,
    tx: &mut Tx,
    task: &Run,
    plan_id: &str,
) -> Result<Vec<String>, Problem> {
    tx.save(task).await?;
    let (nodes, mut asked) = (tx.runs_of_plan(plan_id).await?.into_iter(), Vec::new());
    for mut run in nodes.filter(|it| it.node_id().is_some() && !it.has_ended()) {
        run.request_cancel();
        if run.may_be_half_done() {
            tx.save(&run).await?;
            asked.push(run.id);
        } else {
            end(runs, tx, &mut run, Ending::cancelled(), &Map::new()).await?;
        }
    }
    runs.planner.advance(runs, tx, plan_id).await?;
    tx.step = Some("cancellation");
    Ok(asked)
}
