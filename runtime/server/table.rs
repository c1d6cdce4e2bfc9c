//! Typed handlers, registered by operation and erased to JSON.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use futures_util::StreamExt;
use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::context::Host;
use super::mock;
use crate::calls::{Handler, Recoverer, Returned, decode};
use crate::contract::problem::Kind;
use crate::operation::{Documents, Operation, OperationError};
use crate::{Call, Context, Items, Problem, Recovery, Service};

/// The handlers of a service, as the generated crate collects them.
pub struct Table {
    documents: Documents,
    handlers: HashMap<String, Handler>,
    recoverers: HashMap<String, Recoverer>,
    host: Host,
    is_mock: bool,
}

/// [`Table::add`] for the usual operation, with the least code that each edit must compile again.
#[doc(hidden)]
#[macro_export]
macro_rules! handle {
    ($table:ident, $operation:ident, $handlers:ident, $method:path) => {
        $table.add_prepared($operation.id, $handlers, |h, input, turn| {
            match $crate::generated::decode(input) {
                Ok(input) => Ok(::std::boxed::Box::pin(async move {
                    $crate::generated::returned($method(&*h, turn.context()?, input).await)
                })),
                Err(problem) => Err(problem),
            }
        })
    };
}

/// A call that has its typed input, and has not begun.
type Prepared = Result<BoxFuture<'static, Returned>, Problem>;
type Prepare = dyn Fn(&Value, Turn) -> Prepared + Send + Sync;

/// Where a prepared call finds its context when it begins.
#[derive(Clone, Default)]
pub struct Turn(Arc<OnceLock<Context>>);

impl Turn {
    pub fn context(self) -> Result<Context, Problem> {
        Arc::into_inner(self.0)
            .and_then(OnceLock::into_inner)
            .ok_or_else(|| Kind::Internal.into())
    }
}

impl Table {
    pub fn new(documents: Documents) -> Self {
        Self {
            documents,
            handlers: HashMap::new(),
            recoverers: HashMap::new(),
            host: Host::default(),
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
        self.insert(
            operation.id,
            Box::new(move |input, turn| {
                let (input, handlers, method) =
                    (decode(input)?, Arc::clone(&handlers), method.clone());
                Ok(Box::pin(async move {
                    returned(method(handlers, turn.context()?, input).await)
                }))
            }),
        );
    }

    /// What [`handle!`](crate::handle) calls. One copy serves all of a service's operations.
    pub fn add_prepared<H: Send + Sync + 'static>(
        &mut self,
        id: &str,
        handlers: &Arc<H>,
        prepare: fn(Arc<H>, &Value, Turn) -> Prepared,
    ) {
        let handlers = Arc::clone(handlers);
        self.insert(
            id,
            Box::new(move |input, turn| prepare(Arc::clone(&handlers), input, turn)),
        );
    }

    fn insert(&mut self, id: &str, prepare: Box<Prepare>) {
        let host = self.host.clone();
        let handler = move |input: &Value| {
            let turn = Turn::default();
            let prepared = prepare(input, turn.clone())?;
            Ok(host.bind(move |context| {
                turn.0.get_or_init(|| context);
                prepared
            }))
        };
        self.handlers.insert(id.into(), Box::new(handler));
    }

    pub fn add_stream<H, I, O, E, F, R>(
        &mut self,
        operation: Operation<I, O, E>,
        handlers: &Arc<H>,
        method: F,
    ) where
        H: Send + Sync + 'static,
        I: DeserializeOwned + Send + 'static,
        O: Serialize + 'static,
        E: OperationError,
        F: Fn(Arc<H>, Context, I) -> R + Clone + Send + Sync + 'static,
        R: Future<Output = Result<Items<O, E>, E>> + Send + 'static,
    {
        self.add(
            Operation::<I, _, _>::new(operation.id),
            handlers,
            move |handlers, context: Context, input| {
                let begun = method(handlers, context.clone(), input);
                async move {
                    let items = begun.await.map_err(E::into_problem)?;
                    context.give_items(
                        items
                            .map(|item| encode(&item.map_err(E::into_problem)?))
                            .boxed(),
                    )
                }
            },
        );
    }

    pub fn add_recovery<H, I, O, E, F, R>(
        &mut self,
        operation: Operation<I, O, E>,
        handlers: &Arc<H>,
        method: F,
    ) where
        H: Send + Sync + 'static,
        O: Serialize,
        F: Fn(Arc<H>, Context) -> R + Clone + Send + Sync + 'static,
        R: Future<Output = Result<Recovery<O>, Problem>> + Send + 'static,
    {
        let (handlers, host) = (Arc::clone(handlers), self.host.clone());
        let recoverer = move || {
            let (handlers, method) = (Arc::clone(&handlers), method.clone());
            host.bind(async move |context| {
                method(handlers, context).await?.try_map(|it| encode(&it))
            })
        };
        self.recoverers
            .insert(operation.id.into(), Box::new(recoverer));
    }

    /// Answers an operation from its examples.
    pub fn mock<I, O, E>(&mut self, operation: Operation<I, O, E>)
    where
        I: Serialize + DeserializeOwned,
        O: Serialize + DeserializeOwned,
        E: OperationError,
    {
        let handler = mock::handler(
            &self.host,
            mock::Types {
                input: |value| encode(&decode::<I>(value)?),
                output: |value| encode(&decode::<O>(value)?),
                error: |problem| E::from_problem(problem).into_problem(),
            },
        );
        self.handlers.insert(operation.id.into(), handler);
        self.is_mock = true;
    }

    pub fn finish(self) -> Service {
        let mut service = Service::new(self.documents.into(), self.host, self.is_mock);
        (service.handlers, service.recoverers) = (self.handlers, self.recoverers);
        service
    }
}

pub fn returned(result: Result<impl Serialize, impl OperationError>) -> Returned {
    match result {
        Ok(output) => serde_json::to_value(output).map_err(Problem::internal),
        Err(error) => Err(error.into_problem()),
    }
}

fn encode(value: &impl Serialize) -> Returned {
    serde_json::to_value(value).map_err(Problem::internal)
}

/// A call's input in a variant of the generated `TypedCall`.
pub fn typed<I: DeserializeOwned, T>(call: &Call<'_>, variant: fn(I) -> T) -> Result<T, Problem> {
    decode(call.input).map(variant)
}

/// `variant`, if the call is a built-in one. Another service's must not pass for one.
pub fn built_in<T>(call: &Call<'_>, variant: T) -> Result<T, Problem> {
    match call.operation {
        id if id.starts_with("ops.") => Ok(variant),
        id => Err(Problem::internal(format!(
            "`{id}` is no operation of this service"
        ))),
    }
}
