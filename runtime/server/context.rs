//! What a handler knows about its call.

use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use super::Caller;
use super::engine::{Endpoint, Engine};
use crate::Problem;

const LOG_LINES: usize = 100;
const LINE_CHARACTERS: usize = 1000;

/// What a handler knows about its call. It is cheap to clone.
#[derive(Clone)]
pub struct Context(Arc<Inner>);

struct Inner {
    engine: Arc<Engine>,
    endpoint: Arc<Endpoint>,
    caller: Caller,
    request_id: String,
    attempt: Option<Attempt>,
    /// The members that the handler adds to the receipt.
    notes: Mutex<Map<String, Value>>,
}

/// One run of a handler that the store knows of.
pub(crate) struct Attempt {
    pub key: String,
    pub number: u32,
    pub price: u64,
    pub cancellation: CancellationToken,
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
    pub(crate) fn new(
        engine: &Arc<Engine>,
        endpoint: &Arc<Endpoint>,
        caller: Caller,
        request_id: String,
        attempt: Option<Attempt>,
    ) -> Self {
        Self(Arc::new(Inner {
            engine: Arc::clone(engine),
            endpoint: Arc::clone(endpoint),
            caller,
            request_id,
            attempt,
            notes: Mutex::default(),
        }))
    }

    pub fn caller(&self) -> &Caller {
        &self.0.caller
    }

    /// The operation's id.
    pub fn operation(&self) -> &str {
        &self.0.endpoint.descriptor.id
    }

    /// The id of the request that began this call. A task keeps it, in every attempt.
    pub fn request_id(&self) -> &str {
        &self.0.request_id
    }

    /// Counts from 1. Only a task has further attempts.
    pub fn attempt(&self) -> u32 {
        self.0.attempt.as_ref().map_or(1, |attempt| attempt.number)
    }

    /// A key that is unique to this call and the same in each of its attempts: a task's id.
    ///
    /// Give it to a provider as its idempotency key. A call that keeps no state has none.
    pub fn stable_key(&self) -> Option<&str> {
        self.0.attempt.as_ref().map(|attempt| attempt.key.as_str())
    }

    /// The credits that are reserved for this call.
    pub fn price(&self) -> u64 {
        self.0.attempt.as_ref().map_or(0, |attempt| attempt.price)
    }

    /// Whether someone has asked for the task to be cancelled.
    pub fn is_cancelled(&self) -> bool {
        let attempt = self.0.attempt.as_ref();
        attempt.is_some_and(|attempt| attempt.cancellation.is_cancelled())
    }

    /// Waits until someone asks for the task to be cancelled.
    ///
    /// A handler that stops, leaving no effect behind, returns the problem that this gives.
    pub async fn cancelled(&self) -> Problem {
        match &self.0.attempt {
            Some(attempt) => attempt.cancellation.cancelled().await,
            None => std::future::pending().await,
        }
        cancelled()
    }

    /// Adds a line to the call's log, which its receipt and a toolbox show.
    ///
    /// It keeps the first 100 lines, to 1,000 characters each.
    pub fn log(&self, line: impl AsRef<str>) {
        let mut notes = self.notes();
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
        self.notes().insert("providerReference".into(), reference);
    }

    pub(crate) fn notes(&self) -> MutexGuard<'_, Map<String, Value>> {
        self.0.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn engine(&self) -> &Arc<Engine> {
        &self.0.engine
    }

    pub(crate) fn endpoint(&self) -> &Endpoint {
        &self.0.endpoint
    }
}

/// The result of a task that was cancelled.
pub(crate) fn cancelled() -> Problem {
    Problem::conflict("The task was cancelled.")
}

fn clipped(text: &str) -> Value {
    Value::String(text.chars().take(LINE_CHARACTERS).collect())
}
