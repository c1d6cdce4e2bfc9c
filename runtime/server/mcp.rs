//! The MCP adapter, on HTTP and stdio: a tool call becomes a call, and its answer a tool result.

use std::collections::HashMap;
use std::sync::Arc;

use http::request::Parts;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation,
    ListToolsResult, MetaObject, PaginatedRequestParams, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::{RequestContext, ServerInitializeError};
use rmcp::transport::async_rw::{AsyncRwTransport, DEFAULT_MAX_LINE_LENGTH};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::call::{Answer, Interface, Request};
use super::engine::{Endpoint, Engine};
use super::service::damaged;
use super::{Caller, Credentials, StartError};
use crate::Problem;
use crate::contract::{Idempotency, Timing};

pub(crate) type OverHttp = StreamableHttpService<Tools, NeverSessionManager>;

pub(crate) fn over_http(engine: &Arc<Engine>) -> Result<OverHttp, StartError> {
    let tools = Tools::new(engine, None)?;
    // The service's own guard covers `Host` and `Origin`, here as on REST.
    let config = StreamableHttpServerConfig::default()
        .disable_allowed_hosts()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(engine.limits.max_body);
    let handler = move || Ok(tools.clone());
    Ok(StreamableHttpService::new(handler, Arc::default(), config))
}

/// Serves until the host closes the standard input. Every call is made with `token`.
pub(crate) async fn over_stdio(
    engine: &Arc<Engine>,
    token: Option<String>,
) -> Result<(), StartError> {
    let (input, output) = rmcp::transport::stdio();
    // A longer line is dropped with no answer, so leave room to refuse a large call in words.
    let longest = DEFAULT_MAX_LINE_LENGTH.max(engine.limits.max_body.saturating_mul(2));
    let transport = AsyncRwTransport::new_server(input, output).with_max_line_length(longest);
    let failed = |cause: &dyn std::fmt::Display| StartError(format!("MCP on stdio: {cause}"));
    match Tools::new(engine, token)?.serve(transport).await {
        Ok(session) => session.waiting().await.map(drop).map_err(|it| failed(&it)),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        // That error quotes the message, which may hold a secret.
        Err(ServerInitializeError::ExpectedInitializeRequest(_)) => {
            Err(failed(&"the host did not open with `initialize`"))
        }
        Err(error) => Err(failed(&error)),
    }
}

#[derive(Clone)]
pub(crate) struct Tools(Arc<Catalog>);

struct Catalog {
    engine: Arc<Engine>,
    listed: Vec<Tool>,
    by_name: HashMap<String, Served>,
    stdio_token: Option<String>,
}

struct Served {
    position: usize,
    endpoint: Arc<Endpoint>,
    /// Whether the output goes inside `{"result": …}`.
    wrapped: bool,
}

impl Tools {
    fn new(engine: &Arc<Engine>, stdio_token: Option<String>) -> Result<Self, StartError> {
        #[derive(Deserialize)]
        struct Manifest {
            tools: Vec<Tool>,
        }
        let Manifest { tools } =
            serde_json::from_str(engine.documents.tools).map_err(|it| damaged("mcp.json", it))?;
        let endpoints = engine.endpoints.iter();
        let endpoints: HashMap<_, _> =
            (endpoints.filter_map(|it| Some((it.descriptor.mcp_tool()?, it)))).collect();
        let by_name = tools.iter().enumerate().filter_map(|(position, tool)| {
            let policy = tool.meta.as_ref().and_then(|it| it.get("dev.opgen/policy"));
            let served = Served {
                position,
                endpoint: Arc::clone(endpoints.get(tool.name.as_ref())?),
                wrapped: policy.and_then(|it| it.get("wrapped")) == Some(&Value::Bool(true)),
            };
            Some((tool.name.to_string(), served))
        });
        Ok(Self(Arc::new(Catalog {
            engine: Arc::clone(engine),
            by_name: by_name.collect(),
            listed: tools,
            stdio_token,
        })))
    }

    async fn identify(&self, head: Option<&Parts>) -> Result<Option<Caller>, Problem> {
        let engine = &self.0.engine;
        let no_head;
        let credentials = match head {
            Some(head) => Credentials::of_request(&engine.contract.service.auth, head),
            None => {
                (no_head, ()) = http::Request::new(()).into_parts();
                Credentials::with_token(self.0.stdio_token.clone(), &no_head)
            }
        };
        engine.identify(&credentials).await
    }

    async fn call(
        &self,
        endpoint: &Arc<Endpoint>,
        mut input: Map<String, Value>,
        head: Option<&Parts>,
    ) -> Result<Answer, Problem> {
        let engine = &self.0.engine;
        let size = || serde_json::to_vec(&input).map_or(0, |text| text.len());
        if head.is_none() && size() > engine.limits.max_body {
            return Err(engine.limits.too_large());
        }
        let key = match endpoint.descriptor.idempotency {
            Idempotency::Required => input.shift_remove("idempotencyKey"),
            Idempotency::None => None,
        };
        let request = Request {
            interface: Interface::Mcp,
            caller: self.identify(head).await?,
            input: Ok(input),
            key: key.map(|key| key.as_str().unwrap_or_default().to_owned()),
        };
        Ok(engine.call(endpoint, request).await)
    }
}

impl ServerHandler for Tools {
    fn get_info(&self) -> ServerConfig {
        let service = &self.0.engine.contract.service;
        let server = Implementation::new(&service.name, &service.version);
        let mut config = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(server.with_title(&service.title));
        config.instructions = service.description.clone();
        config
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(self.0.listed.clone()))
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        let served = self.0.by_name.get(name)?;
        self.0.listed.get(served.position).cloned()
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let Some(served) = self.0.by_name.get(call.name.as_ref()) else {
            return Err(ErrorData::invalid_params("No tool has this name.", None));
        };
        let input = call.arguments.unwrap_or_default();
        let head = context.extensions.get();
        let answer = self.call(&served.endpoint, input, head).await;
        let answer = answer.unwrap_or_else(|problem| Err(problem).into());
        Ok(served.result(answer).into())
    }
}

impl Served {
    fn result(&self, answer: Answer) -> CallToolResult {
        let operation = self.endpoint.descriptor;
        let has_output = operation.output_schema.is_some() || operation.task == Timing::Durable;
        let text = |value: Value| ContentBlock::text(value.to_string());
        let mut result = match answer.result {
            Ok(_) if !has_output => CallToolResult::success(vec![text(json!({}))]),
            Ok(output) if self.wrapped => CallToolResult::structured(json!({"result": output})),
            Ok(output) => CallToolResult::structured(output),
            // Structured content here would make some clients check it against the output schema.
            Err(problem) => CallToolResult::error(vec![text(json!(problem))]),
        };
        let mut meta = MetaObject::new();
        if let Some(id) = answer.receipt {
            result.content.push(text(json!({"receiptId": id})));
            meta.insert("dev.opgen/receiptId".into(), id.into());
        }
        if answer.replayed {
            meta.insert("dev.opgen/replayed".into(), true.into());
        }
        result.with_meta((!meta.is_empty()).then_some(meta))
    }
}
