//! MCP as the server and the bridge share it: which tools are listed, what a call asks for, and
//! how its answer looks. They differ only in how the operation is then called.

mod discovery;
mod message;
mod result;
mod search;
mod words;

use std::collections::HashMap;

use rmcp::model::{
    CallToolRequestParams, CallToolResult, Implementation, ServerCapabilities, ServerConfig, Tool,
};
use rmcp::service::ServerInitializeError;
use rmcp::transport::async_rw::{AsyncRwTransport, DEFAULT_MAX_LINE_LENGTH};
use rmcp::{ErrorData, ServerHandler, ServiceExt};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::Problem;
use crate::contract::{Contract, Descriptor, Effect, Idempotency, ServiceInfo};
use crate::problem::Kind;
use discovery::Discovery;
#[cfg(feature = "testing")]
pub(crate) use discovery::INVOKE;
pub(crate) use discovery::Lookup;
#[cfg(feature = "cli")]
pub(crate) use discovery::{DESCRIBE, MOST_RESULTS, SEARCH};
pub(crate) use message::Arguments;
#[cfg(feature = "server")]
pub(crate) use message::cut;
#[cfg(feature = "cli")]
pub(crate) use result::refusal;
#[cfg(feature = "cli")]
pub(crate) use words::summary;

/// The argument that holds a call's idempotency key.
pub(crate) const KEY_ARGUMENT: &str = "idempotencyKey";
/// Where a tool's `_meta` holds its policy.
pub(crate) const POLICY_KEY: &str = "dev.opgen/policy";
/// The flag that lists three tools in place of the catalog.
pub(crate) const DISCOVERY_FLAG: &str = "mcp-discovery";

pub(crate) fn discovery_flag() -> clap::Arg {
    clap::Arg::new(DISCOVERY_FLAG)
        .long(DISCOVERY_FLAG)
        .action(clap::ArgAction::SetTrue)
        .help("List ops_search, ops_describe and ops_invoke in place of the tools")
}

/// The tools of `mcp.json`, each tied to its operation.
pub(crate) struct Catalog {
    tools: Vec<Tool>,
    /// Only an operation that the contract itself makes a tool is in here.
    by_name: HashMap<String, Served>,
    discovery: Option<Discovery>,
}

#[derive(Clone, Copy)]
pub(crate) struct Served {
    position: usize,
    /// Its place among the contract's operations.
    pub operation: usize,
    /// Whether the output goes inside `{"result": …}`.
    wrapped: bool,
}

/// What a `tools/call` asks for.
pub(crate) enum Asked<'a> {
    Call(Served, Arguments),
    Lookup(Lookup<'a>),
    Refused(CallToolResult),
}

impl Catalog {
    pub fn new(manifest: &str, contract: &Contract, discovery: bool) -> serde_json::Result<Self> {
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
            };
            Some((tool.name.to_string(), served))
        });
        Ok(Self {
            by_name: by_name.collect(),
            discovery: discovery.then(|| Discovery::new(&tools)).transpose()?,
            tools,
        })
    }

    /// What `tools/list` answers, if `shown` says how each tool of the catalog appears, or not.
    pub fn listed(&self, shown: impl Fn(&Tool) -> Option<Tool>) -> Vec<Tool> {
        match &self.discovery {
            Some(discovery) => discovery.listed.clone(),
            None => self.tools.iter().filter_map(shown).collect(),
        }
    }

    pub fn listed_as(&self, name: &str) -> Option<&Tool> {
        match &self.discovery {
            Some(discovery) => discovery.listed.iter().find(|tool| tool.name == name),
            None => self.tools.get(self.by_name.get(name)?.position),
        }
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
            Some(discovery) => discovery.asked(self, &call.name, input),
            None => (self.by_name.get(call.name.as_ref())).map(|it| Asked::Call(*it, input)),
        };
        asked.ok_or_else(|| ErrorData::invalid_params("No tool has this name.", None))
    }
}

/// A member of the policy that a tool carries.
pub(crate) fn policy<'a>(tool: &'a Tool, member: &str) -> Option<&'a Value> {
    tool.meta.as_ref()?.get(POLICY_KEY)?.get(member)
}

/// Takes the key out of a tool's arguments. One that is no string counts as empty, which is refused.
pub(crate) fn take_key(op: &Descriptor, input: &mut Map<String, Value>) -> Option<String> {
    let is_field = op.bindings.rest.fields.contains_key(KEY_ARGUMENT);
    let key = match op.idempotency {
        Idempotency::None if is_field || op.effect == Effect::Read => return None,
        // A mutation that takes no key refuses it as one, even if its input is open.
        Idempotency::None | Idempotency::Required => input.shift_remove(KEY_ARGUMENT)?,
    };
    Some(key.as_str().unwrap_or_default().to_owned())
}

impl Descriptor {
    /// The key, if it is there as needed. Its form is what every interface can carry.
    pub(crate) fn key(&self, key: Option<String>) -> Result<Option<String>, Problem> {
        if self.idempotency == Idempotency::None && key.is_none() {
            return Ok(None);
        }
        let key = key.ok_or_else(Problem::key_required)?;
        let printable = key.bytes().all(|byte| matches!(byte, b' '..=b'~'));
        if !printable || !(1..=255).contains(&key.len()) {
            let detail = "A key is a string of 1 to 255 printable ASCII characters.";
            return Err(Kind::IdempotencyKeyRequired.because(detail));
        }
        Ok(Some(key))
    }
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
