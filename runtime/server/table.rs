//! Typed handlers, registered by operation and erased to JSON.

use std::collections::HashMap;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use serde_path_to_error::{Path, Segment};

use super::{Context, Service, mock};
use crate::Problem;
use crate::operation::{Documents, Operation, OperationError};
use crate::wire::child_pointer;

/// A handler that has its typed input and has not started.
pub(crate) type Bound = Box<dyn FnOnce(Context) -> BoxFuture<'static, Returned> + Send>;
pub(crate) type Returned = Result<Value, Problem>;
/// Decodes a valid input for its handler. That has no effect, so it comes before any claim.
pub(crate) type Handler = Box<dyn Fn(&Value) -> Result<Bound, Problem> + Send + Sync>;

/// The handlers of a service, as the generated crate collects them.
pub struct Table {
    pub(crate) documents: Documents,
    pub(crate) handlers: HashMap<&'static str, Handler>,
    #[cfg(feature = "artifacts")]
    pub(crate) is_mock: bool,
}

impl Table {
    pub fn new(documents: Documents) -> Self {
        Self {
            documents,
            handlers: HashMap::new(),
            #[cfg(feature = "artifacts")]
            is_mock: false,
        }
    }

    pub fn add<H, I, O, E, F, R>(
        &mut self,
        operation: Operation<I, O, E>,
        handlers: &Arc<H>,
        method: F,
    ) where
        H: Send + Sync + 'static,
        I: DeserializeOwned + Send + 'static,
        O: Serialize,
        E: OperationError,
        F: Fn(Arc<H>, Context, I) -> R + Clone + Send + Sync + 'static,
        R: Future<Output = Result<O, E>> + Send + 'static,
    {
        let handlers = Arc::clone(handlers);
        let handler = move |input: &Value| -> Result<Bound, Problem> {
            let input = decode(input)?;
            let (handlers, method) = (Arc::clone(&handlers), method.clone());
            Ok(Box::new(move |context| {
                Box::pin(async move {
                    match method(handlers, context, input).await {
                        Ok(output) => encode(&output),
                        Err(error) => Err(error.into_problem()),
                    }
                })
            }))
        };
        self.handlers.insert(operation.id, Box::new(handler));
    }

    /// Answers an operation from its examples.
    pub fn mock<I, O, E>(&mut self, operation: Operation<I, O, E>)
    where
        I: Serialize + DeserializeOwned,
        O: Serialize + DeserializeOwned,
        E: OperationError,
    {
        let handler = mock::handler(mock::Types {
            input: |value| encode(&decode::<I>(value)?),
            output: |value| encode(&decode::<O>(value)?),
            error: |problem| E::from_problem(problem).into_problem(),
        });
        self.handlers.insert(operation.id, handler);
        #[cfg(feature = "artifacts")]
        {
            self.is_mock = true;
        }
    }

    pub fn finish(self) -> Service {
        Service::new(self)
    }
}

fn encode(value: &impl Serialize) -> Returned {
    serde_json::to_value(value).map_err(Problem::internal)
}

fn decode<T: DeserializeOwned>(value: &Value) -> Result<T, Problem> {
    serde_path_to_error::deserialize(value).map_err(|error| beyond_its_type(value, error.path()))
}

/// Serde's own message is left out, since it quotes the value.
fn beyond_its_type(input: &Value, path: &Path) -> Problem {
    let mut pointer = String::new();
    for segment in path {
        pointer = match segment {
            Segment::Seq { index } => format!("{pointer}/{index}"),
            Segment::Map { key } => child_pointer(&pointer, key),
            Segment::Enum { .. } | Segment::Unknown => break,
        };
    }
    let detail = match input.pointer(&pointer) {
        Some(Value::Number(_)) => "is beyond the range of its 64-bit type",
        _ => "holds a value that is beyond the range of its type",
    };
    Problem::invalid_input(pointer, detail)
}
