//! Following a task to its result, through the built-in operations.

use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};

use super::{Answer, Client, into_typed};
use crate::contract::Effect;
use crate::operation::OperationError;
use crate::problem::Kind;
use crate::{Problem, Task};

/// What a server's `pollAfterMs` is held within.
const POLL_MS: (u64, u64) = (20, 30_000);

impl Client {
    /// Polls a task until it is done, and gives its output or its error.
    ///
    /// It stops with `approval_required` when a person is needed. After that, or after
    /// `unavailable`, the task goes on, and it can be awaited again.
    pub async fn wait<O: DeserializeOwned, E: OperationError>(
        &self,
        task: &Task<O, E>,
    ) -> Result<O, E> {
        let output = self.follow(&task.id, |_| {}).await.result;
        let output = output.and_then(|output| into_typed(output, Effect::Mutation));
        output.map_err(E::from_problem)
    }

    /// `seen` is shown each view of the task.
    pub(crate) async fn follow(&self, id: &str, mut seen: impl FnMut(&Task)) -> Answer {
        loop {
            let view = self.ask("ops.tasks.get", id).await;
            let task: Task = match view.and_then(|view| into_typed(view, Effect::Read)) {
                Ok(task) => task,
                Err(problem) => return problem.into(),
            };
            seen(&task);
            if task.done {
                let result = self.ask("ops.tasks.result", id).await;
                return result.map_or_else(Answer::from, ending);
            }
            if task.needs_person {
                let detail = format!("The task {id} goes on once a person approves it");
                let problem = Kind::ApprovalRequired.because(detail);
                return problem.with_data(json!({"taskId": id})).into();
            }
            let pause = task.poll_after_ms.clamp(POLL_MS.0, POLL_MS.1);
            tokio::time::sleep(Duration::from_millis(pause)).await;
        }
    }

    async fn ask(&self, operation: &str, id: &str) -> Result<Value, Problem> {
        let input = Map::from_iter([("id".to_owned(), id.into())]);
        self.send(self.operation(operation)?, input, None)
            .await
            .result
    }
}

fn ending(result: Value) -> Answer {
    Answer {
        result: match result.get("problem") {
            Some(problem) => into_typed(problem.clone(), Effect::Mutation).and_then(Err),
            None => Ok(result["output"].clone()),
        },
        #[cfg(feature = "cli")]
        receipt: result["receiptId"]
            .as_str()
            .map(|id| super::answer::Receipt {
                receipt_id: id.to_owned(),
                replayed: false,
            }),
    }
}
