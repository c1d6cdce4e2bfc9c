//! The gateway's command line.

use std::ffi::OsString;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::builder::RangedU64ValueParser;
use clap::{Arg, ArgAction, ArgMatches, Command};
use tokio::sync::mpsc::Receiver;

use super::relay;
use super::upstream::{Options, Upstream};
use crate::contract::ServiceInfo;
use crate::contract::names::{MOST_TOOLS, UPSTREAM_TOKEN};
use crate::operation::OwnedDocuments;
use crate::server::{Host, Program, serve_in_turn};
use crate::tools::{DISCOVERY_FLAG, LEAST_RESULT_BYTES, USUAL_RESULT_BYTES};
use crate::{Service, StartError};

const UPSTREAM: &str = "upstream";
const SLASHES: &str = "allow-escaped-slashes";
const LIST: &str = "mcp-list";
const MAX_ANSWER: &str = "max-answer";
const MAX_RESULT: &str = "max-result";
const USUAL_ANSWER_BYTES: usize = 16 << 20;
/// An approval may wait a day, and then a day for its use.
const FILE_RETENTION: Duration = Duration::from_secs(2 * 24 * 60 * 60);

/// A service that gets its handlers from [`serve_gateway`].
pub fn gateway(documents: OwnedDocuments) -> Service {
    let mut service = Service::new(documents, Host::default(), false);
    service.settings.is_gateway = true;
    service.limits(|limits| limits.artifact_retention = FILE_RETENTION)
}

/// The gateway, as the command `name`. `admin` is the command that makes tokens.
pub fn serve_gateway(
    name: &'static str,
    admin: &'static str,
    services: Receiver<Service>,
    arguments: Vec<OsString>,
) -> ExitCode {
    serve_in_turn(
        Program {
            name,
            admin,
            extend,
            finish,
        },
        services,
        arguments,
    )
}

fn extend(command: Command, info: &ServiceInfo) -> Command {
    let flag = |name: &'static str| {
        Arg::new(name)
            .long(name)
            .env(info.variable(&name.to_uppercase().replace('-', "_")))
            .help_heading("Upstream")
    };
    let size = |name, usual: usize| {
        let parser = RangedU64ValueParser::<usize>::new().range(LEAST_RESULT_BYTES as u64..);
        flag(name)
            .value_name("BYTES")
            .value_parser(parser)
            .default_value(usual.to_string())
    };
    let token = info.variable(UPSTREAM_TOKEN);
    command.about("Serve REST, MCP and the console in front of another API").args([
        // A URL that was given with a password is refused, and must not be shown either.
        flag(UPSTREAM).value_name("URL").required(true).hide_env_values(true).help(format!("The API's base URL. Its credential is read from {token}")),
        flag(SLASHES).action(ArgAction::SetTrue).help("Send a / in a path's parameter as %2F. Only for an API that routes before it decodes"),
        size(MAX_ANSWER, USUAL_ANSWER_BYTES).help("The size of an answer that is no file and no stream"),
        size(MAX_RESULT, USUAL_RESULT_BYTES).help("The size of a tool's result. A larger one is cut short, and says so"),
        flag(LIST).action(ArgAction::SetTrue).conflicts_with(DISCOVERY_FLAG).help(format!("List every tool, even of more than {MOST_TOOLS}")),
    ])
}

fn finish(mut service: Service, flags: &ArgMatches) -> Result<Service, StartError> {
    let (contract, size) = (service.contract()?, |name| {
        flags.get_one::<usize>(name).copied().unwrap_or_default()
    });
    let options = Options {
        url: flags
            .get_one::<String>(UPSTREAM)
            .cloned()
            .unwrap_or_default(),
        timeout: service.settings.limits.timeout,
        takes_slashes: flags.get_flag(SLASHES),
        max_answer: size(MAX_ANSWER),
    };
    let upstream = Arc::new(Upstream::new(&contract, options)?);
    let tools = contract.operations.iter().filter_map(|op| op.mcp_tool());
    service.mcp_discovery |= tools.count() > MOST_TOOLS && !flags.get_flag(LIST);
    service.max_result = size(MAX_RESULT);
    Ok(service.answered_by(|host, position| relay::handler(host, &upstream, position)))
}
