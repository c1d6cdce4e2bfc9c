//! The MCP adapter, on HTTP and stdio: a tool call becomes a call, and its answer a tool result.

mod call;
mod held;
mod plain;
mod tasks;
mod visit;
mod watch;

use std::sync::Arc;
use std::sync::atomic::Ordering;

use http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CancelTaskParams, CancelledNotificationParam,
    ErrorCode, GetTaskParams, GetTaskResult, InitializeRequestParams, InitializeResult,
    ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse,
    ServerCapabilities, ServerConfig, ServerJsonRpcMessage, Tool, UpdateTaskParams,
};
use rmcp::service::{NotificationContext, RequestContext};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};

pub(super) use self::plain::Plain;
pub(super) use self::visit::Exchange;
use self::visit::Visit;
use self::watch::{Running, STDIO};
use super::audience::{is_insider, outage};
use super::engine::Engine;
use crate::app::damaged;
use crate::json::{LONGEST_TEXT, clip};
use crate::tools::{self, Arguments, Asked, Catalog};
use crate::{Problem, StartError};

pub(crate) struct OverHttp {
    pub service: StreamableHttpService<Tools, NeverSessionManager>,
    pub tools: Tools,
    pub running: Arc<Running>,
    /// Whether a host has any use for the service before it signs in.
    pub has_open_tool: bool,
}

pub(crate) fn over_http(engine: &Arc<Engine>) -> Result<OverHttp, StartError> {
    let tools = Tools::new(engine, None)?;
    // The service's own guard covers `Host` and `Origin`, here as on REST.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(engine.limits().max_body);
    let mut operations = engine.calls.contract.operations.iter();
    Ok(OverHttp {
        has_open_tool: operations.any(|op| op.policy.anonymous && op.mcp_tool().is_some()),
        running: Arc::clone(&tools.0.running),
        tools: tools.clone(),
        service: StreamableHttpService::new(move || Ok(tools.clone()), Arc::default(), config),
    })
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
    running: Arc<Running>,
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
            running: Arc::default(),
        })))
    }

    fn visit<'a>(&'a self, context: &'a RequestContext<RoleServer>) -> Visit<'a> {
        Visit::new(&self.0.engine, context, &self.0.stdio_token)
    }

    /// The tools that exist for the sender.
    async fn catalog(&self, visit: &Visit<'_>) -> &Catalog {
        match &self.0.public {
            Some(public) if !is_insider(visit.sender().await) => public,
            _ => &self.0.catalog,
        }
    }

    /// `held` are the arguments, if they were taken out of the message.
    async fn call(
        &self,
        visit: &Visit<'_>,
        mut call: CallToolRequestParams,
        held: Option<Arguments>,
    ) -> Result<CallToolResponse, ErrorData> {
        let responses = call.input_responses.take();
        let asked = self.catalog(visit).await.asked(call, held);
        if !matches!(asked, Ok(Asked::Call(..))) {
            self.require_answer(visit).await?;
        }
        match asked? {
            Asked::Call(served, input) => {
                call::call(&self.0.running, visit, served, input, responses).await
            }
            Asked::Lookup(lookup) => Ok(lookup.answer(|_| true).into()),
            Asked::Refused(result) => Ok(result.into()),
        }
    }

    pub async fn call_plainly(
        &self,
        (mut plain, arguments): (Plain, Arguments),
        head: Parts,
        exchange: Arc<Exchange>,
    ) -> Result<ServerJsonRpcMessage, Problem> {
        let calls = &self.0.engine.calls;
        let served = self.0.catalog.directly(&plain.name);
        let may_drop =
            served.is_some_and(|it| calls.endpoints[it.operation].duties.may_be_dropped());
        let tools = self.clone();
        let calling = Box::pin(async move {
            let call = CallToolRequestParams::new(std::mem::take(&mut plain.name));
            let visit = Visit::plain(&tools.0.engine, (&plain.id, &plain.meta), &head, exchange);
            let answer = tools.call(&visit, call, Some(arguments)).await;
            plain.reply(answer)
        });
        match may_drop {
            true => Ok(calling.await),
            // A host that has hung up can still cancel it.
            false => tokio::spawn(calling).await.map_err(Problem::internal),
        }
    }

    /// An insider must not be given the public tools for all of them while the authenticator is down.
    async fn require_answer(&self, visit: &Visit<'_>) -> Result<(), ErrorData> {
        if self.0.public.is_some()
            && let Some(problem) = outage(visit.sender().await)
        {
            return Err(ErrorData::internal_error(problem.to_string(), None));
        }
        Ok(())
    }
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        let contract = &self.0.engine.calls.contract;
        let mut info = tools::info(&contract.service);
        if contract.operation(tasks::RESULT).is_some() {
            info.capabilities = ServerCapabilities::builder()
                .enable_tools()
                .enable_tasks()
                .build();
        }
        info.capabilities.resources = contract.has_artifacts().then(Default::default);
        info
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        let opens_links = request
            .capabilities
            .elicitation
            .as_ref()
            .is_some_and(|it| it.url.is_some());
        self.visit(&context)
            .exchange
            .opens_links
            .store(opens_links, Ordering::Relaxed);
        context.peer.set_peer_info(request.clone());
        self.negotiate_initialize(&request)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let visit = self.visit(&context);
        self.require_answer(&visit).await?;
        let (catalog, has_tasks) = (self.catalog(&visit).await, visit.has_tasks());
        let listed = catalog.listed(|tool| {
            let mut tool = tool.clone();
            // It is that of the task's view, and this host is given the output in the end.
            if has_tasks && tools::policy(&tool, "task").is_some_and(|it| it == "durable") {
                tool.output_schema = None;
            }
            Some(tool)
        });
        Ok(ListToolsResult::with_all_items(listed))
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let visit = self.visit(&context);
        let reading = async {
            visit
                .engine
                .state
                .files
                .read_resource(visit.sender().await.clone()?, &request.uri)
                .await
        };
        let refused = |problem| {
            let mut error = visit.error(&problem, ErrorCode::RESOURCE_NOT_FOUND);
            if let Some(data) = &mut error.data {
                data["uri"] = clip(&request.uri, LONGEST_TEXT).into();
            }
            error
        };
        Ok(reading.await.map_err(refused)?.into())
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
        self.call(&self.visit(&context), call, held).await
    }

    async fn get_task(
        &self,
        request: GetTaskParams,
        context: RequestContext<RoleServer>,
    ) -> Result<GetTaskResult, ErrorData> {
        Ok(GetTaskResult::new(
            tasks::get(&self.visit(&context), &self.0.catalog, &request.task_id).await?,
        ))
    }

    async fn update_task(
        &self,
        request: UpdateTaskParams,
        context: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        tasks::update(
            &self.visit(&context),
            &request.task_id,
            &request.input_responses,
        )
        .await
    }

    async fn cancel_task(
        &self,
        request: CancelTaskParams,
        context: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        tasks::cancel(&self.visit(&context), &request.task_id).await
    }

    /// rmcp passes it on only from stdio.
    async fn on_cancelled(
        &self,
        notice: CancelledNotificationParam,
        context: NotificationContext<RoleServer>,
    ) {
        if let Some(id) = notice
            .request_id
            .filter(|_| context.extensions.get::<Parts>().is_none())
        {
            self.0.running.cancel(STDIO, id);
        }
    }
}
