//! One MCP request: who has sent it, what its host can do, and how it becomes a call.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, OnceLock};

use http::request::Parts;
use rmcp::model::{ClientCapabilities, ErrorCode, ProtocolVersion, RequestId, RequestMetaObject};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer};
use serde_json::{Map, Value, json};
use tokio::sync::OnceCell;

use crate::app::{Reach, Trace, Watcher};
use crate::calls::{Answer, Endpoint, Interface, Request, request_id};
use crate::contract::Idempotency;
use crate::contract::problem::Kind;
use crate::server::audience::Identified;
use crate::server::engine::Engine;
use crate::server::links;
use crate::tools::{self, Arguments};
use crate::wire::MostValues;
use crate::{Caller, Credentials, Problem};

/// What the HTTP endpoint and the handler tell each other of one request.
#[derive(Default)]
pub(crate) struct Exchange {
    sender: OnceCell<Identified>,
    /// A refusal that HTTP must show, since only that makes a host sign in.
    pub challenge: OnceLock<Problem>,
    /// What tells the host's connection from others, in the revision that has `initialize`.
    pub session: Option<String>,
    /// Whether the host has said, there, that it opens links.
    pub opens_links: AtomicBool,
}

impl Exchange {
    pub fn known_sender(&self) -> Option<&Caller> {
        self.sender.get()?.as_ref().ok()?.as_ref()
    }

    /// The authenticator is asked once.
    pub async fn sender(&self, engine: &Engine, head: &Parts) -> &Identified {
        let asking = async || {
            let credentials = Credentials::of_request(&engine.calls.contract.service.auth, head);
            engine.calls.app.identify(&credentials).await
        };
        self.sender.get_or_init(asking).await
    }
}

pub(super) struct Visit<'a> {
    pub engine: &'a Arc<Engine>,
    pub id: &'a RequestId,
    pub meta: &'a RequestMetaObject,
    /// A plain call over HTTP has none, since rmcp does not see it.
    pub context: Option<&'a RequestContext<RoleServer>>,
    /// There is none on stdio.
    pub head: Option<&'a Parts>,
    pub exchange: Arc<Exchange>,
    stdio_token: &'a Option<String>,
}

impl<'a> Visit<'a> {
    pub fn new(
        engine: &'a Arc<Engine>,
        context: &'a RequestContext<RoleServer>,
        stdio_token: &'a Option<String>,
    ) -> Self {
        let head = context.extensions.get::<Parts>();
        let exchange = head
            .and_then(|it| it.extensions.get().cloned())
            .unwrap_or_default();
        Self {
            engine,
            id: &context.id,
            meta: &context.meta,
            context: Some(context),
            head,
            exchange,
            stdio_token,
        }
    }

    pub fn plain(
        engine: &'a Arc<Engine>,
        (id, meta): (&'a RequestId, &'a RequestMetaObject),
        head: &'a Parts,
        exchange: Arc<Exchange>,
    ) -> Self {
        Self {
            engine,
            id,
            meta,
            context: None,
            head: Some(head),
            exchange,
            stdio_token: &None,
        }
    }

    /// Ends if rmcp finds that the host has left.
    pub async fn left(&self) {
        match self.context {
            Some(context) => context.ct.cancelled().await,
            None => std::future::pending().await,
        }
    }

    fn capabilities(&self) -> Option<ClientCapabilities> {
        self.context.map_or_else(
            || self.meta.client_capabilities(),
            RequestContext::client_capabilities,
        )
    }

    pub async fn sender(&self) -> &Identified {
        if let Some(head) = self.head {
            return self.exchange.sender(self.engine, head).await;
        }
        let asking = async || {
            let ((no_head, ()), calls) = (http::Request::new(()).into_parts(), &self.engine.calls);
            let credentials = Credentials::with_token(
                &calls.contract.service.auth,
                self.stdio_token.clone(),
                &no_head,
            );
            calls.app.identify(&credentials).await
        };
        self.exchange.sender.get_or_init(asking).await
    }

    pub fn has_tasks(&self) -> bool {
        self.capabilities().is_some_and(|it| it.supports_tasks())
    }

    pub fn opens_links(&self) -> bool {
        let declared = self.capabilities().and_then(|it| it.elicitation?.url);
        declared.is_some() || self.exchange.opens_links.load(Ordering::Relaxed)
    }

    /// Whether a result can ask for input, as it can from 2026-07-28 on.
    pub fn takes_input_requests(&self) -> bool {
        self.context
            .map_or_else(
                || self.meta.protocol_version(),
                RequestContext::protocol_version,
            )
            .is_some_and(|it| it.as_str() >= ProtocolVersion::V_2026_07_28.as_str())
    }

    /// A call of a tool, with its arguments as the host wrote them.
    pub async fn call_tool(
        &self,
        endpoint: &Arc<Endpoint>,
        arguments: Arguments,
        watcher: &Watcher,
    ) -> Answer {
        let (limits, operation) = (self.engine.limits(), endpoint.descriptor());
        let agent = self
            .sender()
            .await
            .clone()
            .ok()
            .flatten()
            .map(|it| it.confined_to(Reach::McpTools));
        // The call path refuses the same callers, and logs that. Their input is never built.
        let mut input = endpoint.duties.authorise(agent).and_then(|_| {
            match arguments.bytes() > limits.max_body {
                true => Err(limits.too_large()),
                false => arguments.parse(MostValues::for_body(limits.max_body)),
            }
        });
        let key = input
            .as_mut()
            .ok()
            .and_then(|it| tools::take_key(operation, it));
        // MCP carries no key in this header, but whoever sends it believes that a repeat is safe.
        let is_misled = key.is_none()
            && self
                .head
                .is_some_and(|it| it.headers.contains_key("idempotency-key"));
        if is_misled && operation.policy.idempotency == Idempotency::Optional {
            let detail =
                "Over MCP a key goes in the argument `idempotencyKey`, and not in a header.";
            input = Err(Kind::InvalidInput.because(detail));
        }
        let key = key
            .or_else(|| (is_misled && !operation.policy.idempotency.takes_key()).then(String::new));
        self.call(endpoint, input, key, Some(watcher.clone())).await
    }

    /// A call of a built-in operation about one id.
    pub async fn ask(&self, operation: &str, id: &str) -> Result<Value, Problem> {
        let endpoint = self
            .engine
            .calls
            .endpoint(operation)
            .ok_or(Kind::NotFound)?;
        let input = Map::from_iter([("id".to_owned(), id.into())]);
        self.call(endpoint, Ok(input), None, None).await.result
    }

    async fn call(
        &self,
        endpoint: &Arc<Endpoint>,
        input: Result<Map<String, Value>, Problem>,
        key: Option<String>,
        watcher: Option<Watcher>,
    ) -> Answer {
        let meta = self.meta;
        let stated = meta
            .get_traceparent()
            .and_then(|it| Trace::new(it, meta.get_tracestate()));
        let mut answer = match self.sender().await.clone() {
            Ok(caller) => {
                let request = Request {
                    id: self
                        .head
                        .map_or_else(request_id::new, |head| request_id::of(&head.headers)),
                    interface: Interface::Mcp,
                    caller,
                    key,
                    input,
                    trace: stated.or_else(|| Trace::of_request(&self.head?.headers)),
                    watcher,
                    origin: Default::default(),
                    space: self
                        .head
                        .and_then(|it| it.extensions.get().cloned())
                        .unwrap_or_default(),
                };
                // Boxed, since rmcp's future holds one for each kind of request and is moved often.
                Box::pin(self.engine.call(endpoint, request)).await
            }
            Err(problem) => Err(problem).into(),
        };
        if let Err(problem) = &answer.result {
            self.note(problem);
        }
        links::add(self.engine, self.head, &mut answer);
        answer
    }

    fn note(&self, problem: &Problem) {
        if problem.is_challenge() {
            self.exchange.challenge.get_or_init(|| problem.clone());
        }
    }

    /// For a request that has no result in which to say it. `missing` is the code for a 404.
    pub fn error(&self, problem: &Problem, missing: ErrorCode) -> ErrorData {
        self.note(problem);
        let code = match problem.status() {
            404 => missing,
            500.. => ErrorCode::INTERNAL_ERROR,
            _ => ErrorCode::INVALID_REQUEST,
        };
        ErrorData::new(code, problem.to_string(), Some(json!(problem)))
    }
}
