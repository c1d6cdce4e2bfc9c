//! What a handler knows about its call.

use std::collections::HashSet;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, Weak};

use serde_json::Value;

use super::engine::Engine;
use crate::app::{Progress, Trace};
use crate::calls::{
    Bound, Deed, Endpoint, Invocation, Returned, Streamed, cancelled, otlp, stopping, withdrawn,
};
use crate::{Caller, Limits, Problem, RawRequest};

const LOG_LINES: usize = 100;
const LINE_CHARACTERS: usize = 1000;

/// What a handler knows about its call. It is cheap to clone.
#[derive(Clone)]
pub struct Context {
    pub(super) engine: Arc<Engine>,
    pub(super) invocation: Arc<Invocation>,
    /// In a step, its key: the call's, a `/` and its name.
    pub(super) step_key: Option<Arc<str>>,
    /// The throwaway store of a test's context.
    #[expect(dead_code, reason = "it is held")]
    pub(super) kept: Option<Arc<dyn Send + Sync>>,
}

/// The engine that a table's handlers run in, once it has started. It owns them.
#[derive(Clone, Default)]
pub(crate) struct Host(pub(super) Arc<OnceLock<Weak<Engine>>>);

impl Host {
    /// Binds a handler that needs nothing more than its context.
    pub fn bind<T, R>(&self, run: impl FnOnce(Context) -> R + Send + 'static) -> Bound<T>
    where
        R: Future<Output = Result<T, Problem>> + Send + 'static,
    {
        let engine = self.0.get().and_then(Weak::upgrade);
        Box::new(|invocation| match engine {
            Some(engine) => Box::pin(run(Context {
                engine,
                invocation,
                step_key: None,
                kept: None,
            })),
            None => Box::pin(async { Err(Problem::unavailable("The service has stopped.")) }),
        })
    }
}

/// So that a handler can have `#[tracing::instrument]`.
impl fmt::Debug for Context {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Context")
            .field("operation", &self.operation())
            .field("caller", &self.caller().name())
            .field("attempt", &self.attempt())
            .finish_non_exhaustive()
    }
}

impl Context {
    pub fn caller(&self) -> &Caller {
        &self.invocation.caller
    }

    /// The operation's id.
    pub fn operation(&self) -> &str {
        &self.endpoint().descriptor().id
    }

    /// The id of the request that began this call. A task keeps it, in every attempt.
    pub fn request_id(&self) -> &str {
        &self.invocation.request_id
    }

    /// The request's exact bytes and its headers, if the binding has `rawBody`.
    pub fn raw_request(&self) -> Option<&RawRequest> {
        self.caller().raw.as_deref()
    }

    pub(crate) fn give_items(&self, items: Streamed) -> Returned {
        *self.invocation.items() = Some(items);
        Ok(Value::Null)
    }

    /// Counts from 1. Only a task has further attempts.
    pub fn attempt(&self) -> u32 {
        self.invocation
            .attempt
            .as_ref()
            .map_or(1, |attempt| attempt.number)
    }

    /// A key that is unique to this call and the same in each of its attempts: a task's id. In a step
    /// it is the step's own.
    ///
    /// Give it to a provider as its idempotency key. A call that keeps no state has none.
    pub fn stable_key(&self) -> Option<&str> {
        self.step_key.as_deref().or(self.call_key())
    }

    /// The name of the step that this is the context of, after those of the steps around it.
    pub(crate) fn step_name(&self) -> Option<&str> {
        self.step_key.as_deref()?.get(self.call_key()?.len() + 1..)
    }

    pub(crate) fn deeds(&self) -> MutexGuard<'_, HashSet<Deed>> {
        self.invocation.deeds()
    }

    pub(crate) fn call_key(&self) -> Option<&str> {
        self.invocation
            .attempt
            .as_ref()
            .map(|attempt| attempt.key.as_str())
    }

    /// The credits that are reserved for this call.
    pub fn price(&self) -> u64 {
        self.invocation
            .attempt
            .as_ref()
            .map_or(0, |attempt| attempt.price)
    }

    /// The `traceparent` for a request that the handler makes, if the call is part of a trace.
    pub fn traceparent(&self) -> Option<String> {
        Some(self.trace()?.parent().to_owned())
    }

    pub(crate) fn trace(&self) -> Option<Trace> {
        otlp::current().or_else(|| self.caller().trace.clone())
    }

    /// Tells whoever waits how far the call has come. It never blocks, and only the latest report is kept.
    pub fn progress(&self, done: u64, total: impl Into<Option<u64>>, text: impl AsRef<str>) {
        if let Some(watcher) = &self.caller().watcher {
            let text = text.as_ref().chars().take(LINE_CHARACTERS).collect();
            watcher.progress.send_replace(Some(Progress {
                done,
                total: total.into(),
                text,
            }));
        }
    }

    /// Whether someone has asked for the task, or an MCP host for the call, to be cancelled.
    pub fn is_cancelled(&self) -> bool {
        (self.caller().watcher.as_ref()).is_some_and(|it| it.cancellation.is_cancelled())
    }

    /// Waits until someone asks for that.
    ///
    /// A handler that stops, leaving no effect behind, returns the problem that this gives. An
    /// immediate call's key is then free again.
    pub async fn cancelled(&self) -> Problem {
        let Some(watcher) = &self.caller().watcher else {
            return std::future::pending().await;
        };
        watcher.cancellation.cancelled().await;
        if watcher.is_of_task {
            cancelled()
        } else {
            withdrawn()
        }
    }

    /// Whether the process is shutting down.
    pub fn is_stopping(&self) -> bool {
        self.engine.calls.stopping.is_cancelled()
    }

    /// Waits until the process begins to shut down.
    ///
    /// A handler that gives way returns the problem that this gives. A task may do so half way: it
    /// is tried again at once, and this attempt is not counted. Any other call must have had no effect.
    pub async fn stopping(&self) -> Problem {
        self.engine.calls.stopping.cancelled().await;
        stopping()
    }

    /// Adds a line to the call's log, which its receipt and a toolbox show.
    ///
    /// It keeps the first 100 lines, to 1,000 characters each.
    pub fn log(&self, line: impl AsRef<str>) {
        let mut notes = self.invocation.notes();
        let log = notes.entry("log").or_insert(Value::Array(Vec::new()));
        if let Some(lines) = log.as_array_mut().filter(|lines| lines.len() < LOG_LINES) {
            let line = clipped(line.as_ref());
            if let Some(Ok(mut heard)) = self.caller().listener.as_deref().map(Mutex::lock) {
                heard.extend(line.as_str().map(str::to_owned));
            }
            lines.push(line);
        }
    }

    /// Puts a provider's own id for the effect, such as an order number, in the receipt.
    pub fn set_provider_reference(&self, reference: impl AsRef<str>) {
        let reference = clipped(reference.as_ref());
        self.invocation
            .notes()
            .insert("providerReference".into(), reference);
    }

    pub(crate) fn limits(&self) -> &Limits {
        self.engine.limits()
    }

    /// Whether an earlier attempt may have had an effect.
    pub(crate) fn follows_doubt(&self) -> bool {
        self.invocation
            .attempt
            .as_ref()
            .is_some_and(|it| it.follows_doubt)
    }

    pub(crate) fn count_misfit(&self) {
        self.engine.metrics.count_misfit(self.operation());
    }

    pub(crate) fn endpoint(&self) -> &Endpoint {
        &self.engine.calls.endpoints[self.invocation.position]
    }
}

fn clipped(text: &str) -> Value {
    Value::String(text.chars().take(LINE_CHARACTERS).collect())
}
