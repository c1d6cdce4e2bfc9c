//! MCP as the server and the bridge share it: which tools are listed, what a call asks for, and
//! how its answer looks. They differ only in how the operation is then called.

mod abridge;
mod discovery;
mod intent;
mod message;
mod result;
mod search;
mod stream;
mod synonyms;
mod words;

use std::collections::HashMap;

pub(crate) use abridge::{LEAST_RESULT_BYTES, USUAL_RESULT_BYTES};
pub(crate) use discovery::{Asked, DESCRIBE, INVOKE, MOST_RESULTS, SEARCH};
use discovery::{Discovery, Tools};
pub(crate) use message::{Arguments, cut};
pub(crate) use result::{Served, add_approval_link, contents, refusal};
use rmcp::model::{CallToolRequestParams, Implementation, ServerCapabilities, ServerConfig, Tool};
use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::{AsyncRwTransport, DEFAULT_MAX_LINE_LENGTH};
use rmcp::{ErrorData, ServerHandler, ServiceExt};
pub(crate) use search::policy;
use serde::Deserialize;
use serde_json::{Map, Value};
pub(crate) use stream::gather;
pub(crate) use words::summary;

use crate::Problem;
use crate::contract::names::KEY_ARGUMENT;
use crate::contract::problem::Kind;
use crate::contract::{Contract, Descriptor, Effect, Idempotency, ServiceInfo};

/// The flag that lists three tools in place of the catalog.
pub(crate) const DISCOVERY_FLAG: &str = "mcp-discovery";

pub(crate) fn discovery_flag() -> clap::Arg {
    clap::Arg::new(DISCOVERY_FLAG)
        .long(DISCOVERY_FLAG)
        .action(clap::ArgAction::SetTrue)
        .help("List ops_search, ops_describe and ops_invoke in place of the tools")
}

/// What a server or a bridge lists, and what each name stands for.
pub(crate) struct Catalog {
    tools: Tools,
    discovery: Option<Discovery>,
}

impl Catalog {
    /// `max_result` bounds the results of a service that has an upstream.
    pub fn new(
        manifest: &str,
        contract: &Contract,
        discovery: bool,
        max_result: usize,
    ) -> serde_json::Result<Self> {
        #[derive(Deserialize)]
        struct Manifest {
            tools: Vec<Tool>,
        }
        let Manifest { tools } = serde_json::from_str(manifest)?;
        let operations = contract.operations.iter().enumerate();
        let operations: HashMap<_, _> =
            (operations.filter_map(|(at, op)| Some((op.mcp_tool()?, at)))).collect();
        let by_name = tools.iter().enumerate().filter_map(|(position, tool)| {
            let served = Served {
                position,
                operation: *operations.get(tool.name.as_ref())?,
                wrapped: policy(tool, "wrapped") == Some(&Value::Bool(true)),
                task_wrapped: policy(tool, "taskWrapped") == Some(&Value::Bool(true)),
                most_bytes: contract.service.upstream.as_ref().map(|_| max_result),
            };
            Some((tool.name.to_string(), served))
        });
        let by_name = by_name.collect();
        Ok(Self {
            discovery: discovery.then(|| Discovery::new(&tools)).transpose()?,
            tools: Tools {
                all: tools,
                by_name,
            },
        })
    }

    /// What `tools/list` answers, if `shown` says how each tool of the catalog appears, or not.
    pub fn listed(&self, shown: impl Fn(&Tool) -> Option<Tool>) -> Vec<Tool> {
        match &self.discovery {
            Some(discovery) => discovery.listed.clone(),
            None => self.tools.all.iter().filter_map(shown).collect(),
        }
    }

    pub fn listed_as(&self, name: &str) -> Option<&Tool> {
        match &self.discovery {
            Some(discovery) => discovery.listed.iter().find(|tool| tool.name == name),
            None => self.tools.all.get(self.tools.by_name.get(name)?.position),
        }
    }

    /// The tool that a call of this name reaches, unless it must go through discovery.
    pub fn directly(&self, name: &str) -> Option<Served> {
        self.tools
            .by_name
            .get(name)
            .copied()
            .filter(|_| self.discovery.is_none())
    }

    pub fn served(&self, op: &Descriptor) -> Option<Served> {
        self.tools.by_name.get(op.mcp_tool()?).copied()
    }

    /// `held` are the arguments, if they were taken out of the message and not wrapped in it.
    pub fn asked(
        &self,
        call: CallToolRequestParams,
        held: Option<Arguments>,
    ) -> Result<Asked<'_>, ErrorData> {
        let input =
            held.unwrap_or_else(|| Arguments::from_read(call.arguments.unwrap_or_default()));
        let asked = match &self.discovery {
            Some(discovery) => discovery.asked(&self.tools, &call.name, input),
            None => self.directly(&call.name).map(|it| Asked::Call(it, input)),
        };
        asked.ok_or_else(|| ErrorData::invalid_params("No tool has this name.", None))
    }
}

/// Takes the key out of a tool's arguments. One that is no string counts as empty, which is refused.
pub(crate) fn take_key(op: &Descriptor, input: &mut Map<String, Value>) -> Option<String> {
    let is_field = op.input_schema["properties"].get(KEY_ARGUMENT).is_some();
    let key = match op.policy.idempotency {
        Idempotency::None if is_field || op.policy.effect == Effect::Read => return None,
        // Some hosts send `null` for an argument that the model left out.
        Idempotency::Optional => input
            .shift_remove(KEY_ARGUMENT)
            .filter(|it| !it.is_null())?,
        // A mutation that takes no key refuses it as one, even if its input is open.
        Idempotency::None | Idempotency::Required => input.shift_remove(KEY_ARGUMENT)?,
    };
    Some(key.as_str().unwrap_or_default().to_owned())
}

/// A key in the form that every interface can carry.
pub(crate) fn well_formed_key(key: Option<String>) -> Result<String, Problem> {
    let key = key.ok_or_else(Problem::key_required)?;
    let printable = key.bytes().all(|byte| matches!(byte, b' '..=b'~'));
    if !printable || !(1..=255).contains(&key.len()) {
        let detail = "A key is a string of 1 to 255 printable ASCII characters.";
        return Err(Kind::IdempotencyKeyRequired.because(detail));
    }
    Ok(key)
}

pub(crate) fn info(service: &ServiceInfo) -> ServerConfig {
    let server = Implementation::new(&service.name, &service.version);
    let mut config = ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
        .with_server_info(server.with_title(&service.title));
    config.instructions = service.description.clone();
    config
}

/// Serves until the host closes the standard input. A line of over `longest` bytes may be dropped.
pub(crate) async fn over_stdio(handler: impl ServerHandler, longest: usize) -> Result<(), String> {
    let (input, output) = rmcp::transport::stdio();
    let longest = DEFAULT_MAX_LINE_LENGTH.max(longest);
    let (relayed, relay) = tokio::io::duplex(64 << 10);
    tokio::spawn(message::relay(input, relay, longest));
    let transport = AsyncRwTransport::new_server(relayed, output).with_max_line_length(longest);
    let failed = |cause: &dyn std::fmt::Display| format!("MCP on stdio: {cause}");
    match handler.serve(transport).await {
        Ok(session) => session.waiting().await.map(drop).map_err(|it| failed(&it)),
        Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
        // That error quotes the message, which may hold a secret.
        Err(ServerInitializeError::ExpectedInitializeRequest(_)) => {
            Err(failed(&"the host did not open with `initialize`"))
        }
        Err(error) => Err(failed(&error)),
    }
}
