//! The adapter for a handler that starts a task.

use serde::Serialize;

use super::context::Context;
use crate::calls::{Interface, Request};
use crate::operation::Operation;
use crate::{Problem, Task};

impl Context {
    /// Starts a durable operation as this call's caller, under that operation's own policy.
    ///
    /// `operation` is the constant in its group's module. With a `key`, it starts once however often
    /// this is repeated. Each operation has its own such keys, apart from those that callers send.
    pub async fn enqueue<I: Serialize, O, E>(
        &self,
        operation: Operation<I, O, E>,
        input: &I,
        key: Option<&str>,
    ) -> Result<Task<O, E>, Problem> {
        let endpoint = self.engine.calls.endpoint(operation.id);
        let endpoint = endpoint.filter(|it| it.duties.is_task).ok_or_else(|| {
            Problem::internal(format!(
                "`{}` is no durable operation of this service",
                operation.id
            ))
        })?;
        let input = serde_json::to_value(input).and_then(serde_json::from_value);
        let mut caller = self.caller().clone();
        caller.raw = None;
        let request = Request {
            id: self.request_id().to_owned(),
            interface: Interface::Handler,
            caller: Some(caller),
            input: input.map_err(Problem::internal),
            key: key.map(str::to_owned),
            trace: self.trace(),
            watcher: None,
            space: Default::default(),
        };
        let view = self.engine.call(endpoint, request).await.result?;
        serde_json::from_value(view).map_err(Problem::internal)
    }
}
