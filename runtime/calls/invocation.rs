//! A handler with its types erased, and what it is given and leaves behind in one call.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use futures_util::future::BoxFuture;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value};
use tokio::sync::OnceCell;

use super::steps::Steps;
use crate::types::from_value;
use crate::{Caller, Problem, Recovery};

/// Decodes a valid input for its handler. That has no effect, so it comes before any claim.
pub(crate) type Handler = Box<dyn Fn(&Value) -> Result<Bound, Problem> + Send + Sync>;
/// A handler that has its typed input and has not started.
pub(crate) type Bound<T = Value> =
    Box<dyn FnOnce(Arc<Invocation>) -> BoxFuture<'static, Result<T, Problem>> + Send>;

/// Binds an operation's recovery.
pub(crate) type Recoverer = Box<dyn Fn() -> Bound<Recovery<Value>> + Send + Sync>;

/// What the application has written for an operation.
pub(crate) struct Implementation {
    pub handler: Handler,
    pub recoverer: Option<Recoverer>,
}
pub(crate) type Returned = Result<Value, Problem>;

pub(crate) type Streamed = futures_util::stream::BoxStream<'static, Returned>;

pub(crate) struct Invocation {
    /// The operation's place in the contract.
    pub position: usize,
    pub caller: Caller,
    pub request_id: String,
    pub attempt: Option<Attempt>,
    /// Read from the store when the first step is reached.
    pub steps: OnceCell<Mutex<Steps>>,
    notes: Mutex<Map<String, Value>>,
    items: Mutex<Option<Streamed>>,
    deeds: Mutex<HashSet<Deed>>,
}

/// An effect of a handler that the runtime has seen.
#[derive(PartialEq, Eq, Hash)]
pub(crate) enum Deed {
    Step,
    Job,
    /// Through the fence, under this key: the call's own, or a step's.
    Commit(String),
}

/// One run of a handler that the store knows of.
#[derive(Clone)]
pub(crate) struct Attempt {
    pub key: String,
    pub number: u32,
    pub price: u64,
    /// Whether an earlier one may have had an effect.
    pub follows_doubt: bool,
    /// Whether a recovery may yet say that it has had none.
    pub may_be_recovered: bool,
    pub occasion: Occasion,
}

#[derive(Clone)]
pub(crate) enum Occasion {
    Call,
    /// Only here are steps stored.
    Task,
    Recovery,
}

impl Invocation {
    pub fn new(
        position: usize,
        mut caller: Caller,
        request_id: String,
        attempt: Option<Attempt>,
    ) -> Arc<Self> {
        caller.handled_since.get_or_insert_with(Instant::now);
        Arc::new(Self {
            position,
            caller,
            request_id,
            attempt,
            steps: OnceCell::new(),
            notes: Mutex::default(),
            items: Mutex::default(),
            deeds: Mutex::default(),
        })
    }

    pub fn deeds(&self) -> MutexGuard<'_, HashSet<Deed>> {
        self.deeds.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Where the handler of a stream leaves its items.
    pub fn items(&self) -> MutexGuard<'_, Option<Streamed>> {
        self.items.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The members that the handler adds to the receipt.
    pub fn notes(&self) -> MutexGuard<'_, Map<String, Value>> {
        self.notes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The result of a task that was cancelled.
pub(crate) fn cancelled() -> Problem {
    Problem::conflict("The task was cancelled.")
}

/// The answer to an immediate call that was cancelled.
pub(crate) fn withdrawn() -> Problem {
    Problem::unavailable("The call was cancelled. Nothing was done.")
}

/// What a handler returns when it gives way to a shutdown.
pub(crate) fn stopping() -> Problem {
    Problem::unavailable("The server is stopping.").for_a_moment()
}

pub fn decode<T: DeserializeOwned>(value: &Value) -> Result<T, Problem> {
    // No closure, since each operation compiles this anew.
    match from_value(value) {
        Ok(typed) => Ok(typed),
        Err(misfit) => Err(beyond_its_type(value, misfit.pointer)),
    }
}

/// Serde's own message is left out, since it quotes the value.
pub(crate) fn beyond_its_type(input: &Value, pointer: String) -> Problem {
    let detail = match input.pointer(&pointer) {
        Some(Value::Number(_)) => "is beyond the range of its 64-bit type",
        _ => "holds a value that is beyond the range of its type",
    };
    Problem::invalid_input(pointer, detail)
}
