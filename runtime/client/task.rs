//! Following a task to its result, through the built-in operations.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{Answer, Client, into_typed};
use crate::contract::Effect;
use crate::contract::problem::Kind;
use crate::operation::{OperationError, Progress};
use crate::{Problem, Task, TaskStatus};

/// What a server's `pollAfterMs` is held within.
const POLL_MS: (u64, u64) = (20, 30_000);

impl Client {
    /// Polls a task until it is done, and gives its output or its error.
    ///
    /// It stops with `approval_required` when a person is needed, and with `outcome_unknown` when
    /// the task can't be read. Both then have `taskId` in their data: the task goes on, and it can
    /// be awaited again.
    pub async fn wait<O: DeserializeOwned, E: OperationError>(
        &self,
        task: &Task<O, E>,
    ) -> Result<O, E> {
        let output = self
            .follow(&task.id, Effect::Mutation, false, |_, _| {})
            .await
            .result;
        let output = output.and_then(|output| into_typed(output, Effect::Mutation));
        output.map_err(E::from_problem)
    }

    /// `effect` is that of the task's operation. `seen` is shown each view of the task.
    pub(crate) async fn follow(
        &self,
        id: &str,
        effect: Effect,
        with_progress: bool,
        mut seen: impl FnMut(&Task, Option<Progress>),
    ) -> Answer {
        let lost = |problem| match effect {
            Effect::Read => Answer::from(Err(problem)),
            Effect::Mutation => Err(unseen(id, &problem)).into(),
        };
        loop {
            let view = self.ask("ops.tasks.get", id).await;
            let task: Task = match view.and_then(|view| into_typed(view, Effect::Read)) {
                Ok(task) => task,
                Err(problem) => return lost(problem),
            };
            let progress = match with_progress && task.status == TaskStatus::Running {
                true => self.progress(id).await,
                false => None,
            };
            seen(&task, progress);
            if task.done || task.needs_person {
                return match self.ask("ops.tasks.result", id).await {
                    Ok(result) => ending(result),
                    Err(problem) if task.done => lost(problem),
                    Err(waiting) => Err(held(id, &waiting)).into(),
                };
            }
            let pause = task.poll_after_ms.clamp(POLL_MS.0, POLL_MS.1);
            tokio::time::sleep(Duration::from_millis(pause)).await;
        }
    }

    /// A view has no room for it, so it comes from the problem of the task's result.
    async fn progress(&self, id: &str) -> Option<Progress> {
        let waiting = self.ask("ops.tasks.result", id).await.err()?;
        into_typed(waiting.data()?.get("progress")?.clone(), Effect::Read).ok()
    }

    async fn ask(&self, operation: &str, id: &str) -> Result<Value, Problem> {
        let input = Map::from_iter([("id".to_owned(), id.into())]);
        self.send(self.operation(operation)?, input, None)
            .await
            .result
    }
}

/// A poll's own problem would pass for the task's, and most of them say that nothing was done.
fn unseen(id: &str, cause: &Problem) -> Problem {
    let detail =
        format!("The task {id} was started, but its end was not seen ({cause}); wait for it again");
    let data = json!({"taskId": id, "cause": cause});
    Kind::OutcomeUnknown.because(detail).with_data(data)
}

/// A view has no room for the approval's id, so it comes from the problem of the task's result.
fn held(id: &str, waiting: &Problem) -> Problem {
    let mut data = json!({"taskId": id});
    for name in ["approvalId", "approvalUrl"] {
        if let Some(known) = waiting.data().and_then(|data| data.get(name)) {
            data[name] = known.clone();
        }
    }
    let detail = format!("The task {id} goes on once a person approves it");
    Kind::ApprovalRequired.because(detail).with_data(data)
}

fn ending(result: Value) -> Answer {
    let receipt = result["receiptId"]
        .as_str()
        .map(|id| super::answer::Receipt {
            receipt_id: id.to_owned(),
            replayed: false,
        });
    let result = match result.get("problem") {
        Some(problem) => into_typed(problem.clone(), Effect::Mutation).and_then(Err),
        None => Ok(result["output"].clone()),
    };
    Answer {
        receipt,
        ..result.into()
    }
}
