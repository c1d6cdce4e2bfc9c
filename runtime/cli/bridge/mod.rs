//! `ops mcp`: the tools on stdio, each call forwarded once over REST, as an agent's.

mod standing;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, ListToolsResult,
    PaginatedRequestParams, ServerConfig, Tool,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler};
use standing::{Standing, is_guarded};

use super::verify::{Named, routes};
use crate::client::{self, Sending, damaged};
use crate::contract::Descriptor;
use crate::operation::Documents;
use crate::tools::{self, Arguments, Asked, Catalog, Served};
use crate::wire::{MostValues, literal};
use crate::{Artifact, Client, ClientConfig, Problem, json};

/// Room for a call that is larger than a server's usual limit, so that the server refuses it in words.
const LONGEST_LINE: usize = 64 << 20;

const LARGEST_FILE: u64 = 8 << 20;

/// Serves until the host closes the standard input.
pub(super) async fn serve(
    documents: Documents,
    config: ClientConfig,
    discovery: bool,
) -> Result<(), Problem> {
    let client = client::client(documents, config.for_an_agent())?;
    let bridge = Bridge {
        catalog: Catalog::new(
            documents.tools,
            client.contract(),
            discovery,
            tools::USUAL_RESULT_BYTES,
        )
        .map_err(damaged)?,
        routes: routes(&serde_json::from_str(documents.openapi).map_err(damaged)?),
        client,
        discovery,
    };
    (tools::over_stdio(bridge, LONGEST_LINE).await).map_err(Problem::internal)
}

/// Keeps nothing that it has learnt of the server, which may start late or be replaced.
struct Bridge {
    client: Client,
    catalog: Catalog,
    /// Each operation as this contract's OpenAPI document has it.
    routes: Named,
    discovery: bool,
}

impl Bridge {
    fn operation(&self, tool: &Tool) -> Option<&Descriptor> {
        let id = tools::policy(tool, "operation")?.as_str()?;
        self.client.contract().operation(id)
    }

    /// The tool as a host may rely on it, if at all.
    fn shown(&self, tool: &Tool, standing: &Standing) -> Option<Tool> {
        let op = self.operation(tool)?;
        if !standing.may_know(op) {
            return None;
        }
        if let Err(why) = standing.enforces(op) {
            eprintln!("`{}` is not served. {}", tool.name, why.detail()?);
            return None;
        }
        let mut tool = tool.clone();
        // A strict client throws away an answer that misses the schema, even a mutation's.
        if standing.route(op) != self.routes.get(&op.id) {
            tool.output_schema = None;
        }
        Some(tool)
    }

    async fn forward(
        &self,
        served: Served,
        arguments: Arguments,
    ) -> Result<CallToolResult, Problem> {
        let op = self.client.contract().operations.get(served.operation);
        let op = op.ok_or_else(|| damaged("a tool has no operation"))?;
        if is_guarded(op) {
            Standing::ask(&self.client).await.enforces(op)?;
        }
        let mut input = arguments.parse(MostValues::for_body(LONGEST_LINE))?;
        let key = match tools::take_key(op, &mut input) {
            None if op.policy.idempotency != crate::contract::Idempotency::Required => None,
            key => Some(tools::well_formed_key(key)?),
        };
        literal::settle(&mut input).refuse_rounded()?;
        input.values_mut().for_each(json::normalise);
        if op.policy.stream {
            let items = self
                .client
                .items(
                    op,
                    Sending {
                        input,
                        key: key.as_deref(),
                        ..Sending::default()
                    },
                )
                .await?;
            return Ok(served.result(op, tools::gather(items).await, None, false));
        }
        let answer = self.client.send(op, input, key.as_deref()).await;
        let replayed = answer.receipt.as_ref().is_some_and(|it| it.replayed);
        let receipt = answer.receipt.map(|it| it.receipt_id);
        let mut result = served.result(op, answer.result, receipt, replayed);
        if let Some(file) = answer.file {
            result.content.push(self.embedded(&file).await);
        }
        Ok(result)
    }

    /// The bridge keeps no file for a host to read later.
    async fn embedded(&self, file: &Artifact) -> ContentBlock {
        let mut content = Vec::new();
        match file.bytes <= LARGEST_FILE && self.client.download(file, &mut content).await.is_ok() {
            true => ContentBlock::resource(tools::contents(
                &format!("opgen://artifacts/{}", file.id),
                &file.media_type,
                &content,
            )),
            false => ContentBlock::text(format!(
                "MCP carries a file of at most {LARGEST_FILE} bytes. The command line can save this one."
            )),
        }
    }

    /// Asks the server only if its answer could hide a tool.
    async fn standing_for_lookup(&self) -> Standing {
        let mut operations = self.client.contract().operations.iter();
        match operations.any(|op| op.mcp_tool().is_some() && (is_guarded(op) || op.is_internal())) {
            true => Standing::ask(&self.client).await,
            false => Standing::Foreign,
        }
    }
}

impl ServerHandler for Bridge {
    fn get_info(&self) -> ServerConfig {
        tools::info(&self.client.contract().service)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        // The three tools of discovery are the same whatever the server is.
        let standing = match self.discovery {
            true => Standing::Foreign,
            false => Standing::ask(&self.client).await,
        };
        let listed = self.catalog.listed(|tool| self.shown(tool, &standing));
        Ok(ListToolsResult::with_all_items(listed))
    }

    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.catalog.listed_as(name).cloned()
    }

    async fn call_tool(
        &self,
        call: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let result = match self.catalog.asked(call, None)? {
            Asked::Call(served, input) => {
                let forwarded = self.forward(served, input).await;
                forwarded.unwrap_or_else(|problem| tools::refusal(&problem))
            }
            Asked::Lookup(lookup) => {
                let standing = self.standing_for_lookup().await;
                let is_served = |op| standing.may_know(op) && standing.enforces(op).is_ok();
                lookup.answer(|tool| self.operation(tool).is_some_and(is_served))
            }
            Asked::Refused(result) => result,
        };
        Ok(result.into())
    }
}
