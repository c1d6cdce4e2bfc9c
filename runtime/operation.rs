//! How generated code names the contract, an operation and its types.

use std::marker::PhantomData;

use serde::{Deserialize, Serialize};

use crate::Problem;

/// The compiler's output, as the generated crate embeds it.
#[derive(Clone, Copy, Debug)]
pub struct Documents {
    /// `contract.json`
    pub contract: &'static str,
    /// `mcp.json`
    pub tools: &'static str,
    /// `openapi.json`
    pub openapi: &'static str,
    /// `llms.txt`, if `emit` asks for it
    pub llms_txt: Option<&'static str>,
    /// The files in `console/` with their paths, or none.
    pub console: &'static [(&'static str, &'static str)],
}

/// An operation's id, with its input, output and error types.
pub struct Operation<I, O, E> {
    pub id: &'static str,
    types: PhantomData<fn(I) -> Result<O, E>>,
}

impl<I, O, E> Operation<I, O, E> {
    pub const fn new(id: &'static str) -> Self {
        Self {
            id,
            types: PhantomData,
        }
    }
}

/// The input of an operation that has no fields.
#[derive(Debug, Serialize, Deserialize)]
pub struct NoInput {}

/// An operation's error type: [`Problem`] itself, or an enum of declared errors around it.
pub trait OperationError: Sized + Send + 'static {
    /// A declared error comes out with only its code and data; the contract has the rest.
    fn into_problem(self) -> Problem;
    fn from_problem(problem: Problem) -> Self;
}

impl OperationError for Problem {
    fn into_problem(self) -> Problem {
        self
    }

    fn from_problem(problem: Problem) -> Self {
        problem
    }
}

/// The view of a durable call, whose result will be an `O` or an `E`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase", bound = "")]
#[non_exhaustive]
pub struct Task<O = serde_json::Value, E = Problem> {
    pub id: String,
    pub status: TaskStatus,
    pub done: bool,
    pub needs_person: bool,
    pub poll_after_ms: u64,
    #[serde(skip)]
    result: PhantomData<fn() -> Result<O, E>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TaskStatus {
    Queued,
    Running,
    AwaitingApproval,
    Succeeded,
    Failed,
    Cancelled,
}
