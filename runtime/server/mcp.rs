//! The MCP adapter, on HTTP and stdio: a tool call becomes a call, and its answer a tool result.

use std::sync::Arc;

use http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams, ServerConfig,
    Tool,
};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};

use super::audience::{Identified, is_insider, outage};
use super::engine::Engine;
use crate::app::{Reach, damaged};
use crate::calls::{Answer, Endpoint, Interface, Request, request_id};
use crate::contract::Idempotency;
use crate::contract::problem::Kind;
use crate::tools::{self, Arguments, Asked, Catalog};
use crate::wire::MostValues;
use crate::{Credentials, Problem, StartError};

pub(crate) type OverHttp = StreamableHttpService<Tools, NeverSessionManager>;

pub(crate) fn over_http(engine: &Arc<Engine>) -> Result<OverHttp, StartError> {
    let tools = Tools::new(engine, None)?;
    // The service's own guard covers `Host` and `Origin`, here as on REST.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(engine.limits().max_body);
    let handler = move || Ok(tools.clone());
    Ok(StreamableHttpService::new(handler, Arc::default(), config))
}

/// Serves until the host closes the standard input. Every call is made with `token`.
pub(crate) async fn over_stdio(
    engine: &Arc<Engine>,
    token: Option<String>,
) -> Result<(), StartError> {
    // A longer line is dropped with no answer, so leave room to refuse a large call in words.
    let longest = engine.limits().max_body.saturating_mul(2);
    (tools::over_stdio(Tools::new(engine, token)?, longest).await).map_err(StartError)
}

#[derive(Clone)]
pub(crate) struct Tools(Arc<Shared>);

struct Shared {
    engine: Arc<Engine>,
    catalog: Catalog,
    /// For outsiders, if it is another.
    public: Option<Catalog>,
    stdio_token: Option<String>,
}

impl Tools {
    fn new(engine: &Arc<Engine>, stdio_token: Option<String>) -> Result<Self, StartError> {
        let catalog = |tools: &str| {
            let catalog = Catalog::new(
                tools,
                &engine.calls.contract,
                engine.mcp_discovery,
                engine.max_result,
            );
            catalog.map_err(|it| damaged("mcp.json", it))
        };
        let (documents, operations) = (&engine.documents, &engine.calls.contract.operations);
        let differs = operations
            .iter()
            .any(|op| op.is_internal() && op.mcp_tool().is_some());
        let public = differs.then(|| catalog(documents.for_outsiders().tools));
        Ok(Self(Arc::new(Shared {
            engine: Arc::clone(engine),
            catalog: catalog(&documents.tools)?,
            public: public.transpose()?,
            stdio_token,
        })))
    }

    /// The tools that exist for the sender, and the sender if that had to be asked.
    async fn catalog(&self, head: Option<&Parts>) -> (&Catalog, Option<Identified>) {
        let Some(public) = &self.0.public else {
            return (&self.0.catalog, None);
        };
        let sender = self.identify(head).await;
        match is_insider(&sender) {
            true => (&self.0.catalog, Some(sender)),
            false => (public, Some(sender)),
        }
    }

    async fn identify(&self, head: Option<&Parts>) -> Identified {
        let engine = &self.0.engine;
        let no_head;
        let credentials = match head {
            Some(head) => Credentials::of_request(&engine.calls.contract.service.auth, head),
            None => {
                (no_head, ()) = http::Request::new(()).into_parts();
                Credentials::with_token(self.0.stdio_token.clone(), &no_head)
            }
        };
        engine.calls.app.identify(&credentials).await
    }

    async fn call(
        &self,
        endpoint: &Arc<Endpoint>,
        arguments: Arguments,
        head: Option<&Parts>,
        sender: Option<Identified>,
    ) -> Result<Answer, Problem> {
        let engine = &self.0.engine;
        let caller = match sender {
            Some(known) => known?,
            None => self.identify(head).await?,
        };
        let agent = caller.clone().map(|it| it.confined_to(Reach::McpTools));
        // The call path refuses the same callers, and logs that. Their input is never built.
        let mut input = endpoint.duties.authorise(agent).and_then(|_| {
            match arguments.bytes() > engine.limits().max_body {
                true => Err(engine.limits().too_large()),
                false => arguments.parse(MostValues::for_body(engine.limits().max_body)),
            }
        });
        let operation = endpoint.descriptor();
        let key = input.as_mut().ok();
        let key = key.and_then(|it| tools::take_key(operation, it));
        // MCP carries no key in this header, but whoever sends it believes that a repeat is safe.
        let is_misled =
            key.is_none() && head.is_some_and(|it| it.headers.contains_key("idempotency-key"));
        if is_misled && operation.policy.idempotency == Idempotency::Optional {
            let detail =
                "Over MCP a key goes in the argument `idempotencyKey`, and not in a header.";
            input = Err(Kind::InvalidInput.because(detail));
        }
        let request = Request {
            id: head.map_or_else(request_id::new, |head| request_id::of(&head.headers)),
            interface: Interface::Mcp,
            caller,
            key: key.or_else(|| {
                (is_misled && !operation.policy.idempotency.takes_key()).then(String::new)
            }),
            input,
            space: head
                .and_then(|it| it.extensions.get().cloned())
                .unwrap_or_default(),
        };
        Ok(engine.call(endpoint, request).await)
    }
}

/// An insider must not be given the public tools for all of them while the authenticator is down.
fn require_answer(sender: Option<&Identified>) -> Result<(), ErrorData> {
    let outage = sender.and_then(outage);
    outage.map_or(Ok(()), |it| {
        Err(ErrorData::internal_error(it.to_string(), None))
    })
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        let contract = &self.0.engine.calls.contract;
        let mut info = tools::info(&contract.service);
        info.capabilities.resources = contract.has_artifacts().then(Default::default);
        info
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let (catalog, sender) = self.catalog(context.extensions.get()).await;
        require_answer(sender.as_ref())?;
        let listed = catalog.listed(|tool| Some(tool.clone()));
        Ok(ListToolsResult::with_all_items(listed))
    }

    async fn read_resource(
        &self,
        request: rmcp::model::ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<rmcp::model::ReadResourceResponse, ErrorData> {
        let caller = self.identify(context.extensions.get()).await;
        Ok(self
            .0
            .engine
            .state
            .files
            .read_resource(caller, &request.uri)
            .await?
            .into())
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        // It is asked with no caller.
        let catalog = self.0.public.as_ref().unwrap_or(&self.0.catalog);
        catalog.listed_as(name).cloned()
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        mut context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let head = context.extensions.get_mut::<Parts>();
        let held = head.and_then(|it| it.extensions.remove());
        let (catalog, sender) = self.catalog(context.extensions.get()).await;
        let asked = catalog.asked(call, held);
        if !matches!(asked, Ok(Asked::Call(..))) {
            require_answer(sender.as_ref())?;
        }
        let (served, input) = match asked? {
            Asked::Call(served, input) => (served, input),
            Asked::Lookup(lookup) => return Ok(lookup.answer(|_| true).into()),
            Asked::Refused(result) => return Ok(result.into()),
        };
        let endpoint = &self.0.engine.calls.endpoints[served.operation];
        let answer = self
            .call(endpoint, input, context.extensions.get(), sender)
            .await;
        let Answer {
            result,
            receipt,
            replayed,
            ..
        } = answer.unwrap_or_else(|problem| Err(problem).into());
        let has_files = endpoint.descriptor().is_built_in()
            || endpoint
                .output
                .as_ref()
                .is_some_and(|it| it.has_artifacts());
        // A durable call answers with its task.
        let (op, output) = (
            endpoint.descriptor(),
            result
                .as_ref()
                .ok()
                .filter(|_| has_files && !endpoint.duties.is_task),
        );
        let links = output.map(|it| self.0.engine.state.files.links(op, it));
        let mut result = served.result(op, result, receipt, replayed);
        // Last, so that the receipt stays the second block.
        result.content.extend(links.into_iter().flatten());
        Ok(result.into())
    }
}
