//! The adapter for a handler, or the application, that starts a task.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;

use super::context::Context;
use super::engine::Engine;
use crate::calls::{Deed, Interface, Origin, Parent, Request, otlp, request_id};
use crate::operation::Operation;
use crate::{Caller, Problem, Task, Worker};

/// Starts tasks for any caller that the application names. It is cheap to clone.
#[derive(Clone)]
pub struct Jobs {
    engine: Arc<Engine>,
    /// The call that it was taken from.
    within: Option<Context>,
}

impl Worker {
    /// Take this before [`run`](Self::run).
    pub fn jobs(&self) -> Jobs {
        Jobs {
            engine: Arc::clone(&self.0),
            within: None,
        }
    }
}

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
        self.enqueue_after(Duration::ZERO, operation, input, key)
            .await
    }

    /// Like [`enqueue`](Self::enqueue), for a task that waits out `delay`. Its price is reserved
    /// now, and an approval is asked for when it is due.
    pub async fn enqueue_after<I: Serialize, O, E>(
        &self,
        delay: Duration,
        operation: Operation<I, O, E>,
        input: &I,
        key: Option<&str>,
    ) -> Result<Task<O, E>, Problem> {
        self.jobs()
            .start(self.caller().clone(), delay, operation, input, key)
            .await
    }

    /// For a handler that starts a task for another caller than its own, as a webhook's does.
    pub fn jobs(&self) -> Jobs {
        Jobs {
            engine: Arc::clone(&self.engine),
            within: Some(self.clone()),
        }
    }
}

impl Jobs {
    /// Like [`Context::enqueue_after`], as `caller`. The task runs only if the authenticator's
    /// `lookup` knows that one's credential.
    pub async fn enqueue<I: Serialize, O, E>(
        &self,
        caller: Caller,
        delay: Duration,
        operation: Operation<I, O, E>,
        input: &I,
        key: Option<&str>,
    ) -> Result<Task<O, E>, Problem> {
        let caller = self.engine.calls.app.tenancy.vet(caller)?;
        self.start(caller, delay, operation, input, key).await
    }

    async fn start<I: Serialize, O, E>(
        &self,
        mut caller: Caller,
        delay: Duration,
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
        let within = self.within.as_ref();
        if let Some(context) = within {
            self.engine.state.note_job(&context.invocation).await?;
        }
        let parent = within.map(|it| Parent {
            operation: it.operation().to_owned(),
            id: it.call_key().map(str::to_owned),
        });
        caller.raw = None;
        let request = Request {
            id: within.map_or_else(request_id::new, |it| it.request_id().to_owned()),
            interface: Interface::Handler,
            trace: otlp::current().or_else(|| caller.trace.clone()),
            caller: Some(caller),
            input: input.map_err(Problem::internal),
            key: key.map(str::to_owned),
            watcher: None,
            origin: Origin { parent, delay },
            space: Default::default(),
        };
        let view = self.engine.call(endpoint, request).await.result?;
        if let Some(context) = within {
            context.deeds().insert(Deed::Job);
        }
        serde_json::from_value(view).map_err(Problem::internal)
    }
}
