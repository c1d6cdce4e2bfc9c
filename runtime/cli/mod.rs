//! The service's command line: a client of the REST interface, built from the contract.

mod bridge;
mod call;
mod catalog;
mod console;
mod dry_run;
mod fields;
mod files;
#[cfg_attr(not(feature = "jq"), path = "no_jq.rs")]
mod jq;
#[cfg_attr(not(feature = "oauth"), path = "no_login.rs")]
mod login;
mod options;
mod output;
mod pages;
mod plan;
mod profile;
pub(crate) mod rpc;
mod status;
mod table;
mod tree;
pub(crate) mod verify;

use std::ffi::OsString;
use std::process::ExitCode;

use catalog::Catalog;
use clap::ArgMatches;
use clap::error::ErrorKind;
pub(crate) use console::Console;
#[cfg(feature = "testing")]
pub(crate) use console::USUAL_WIDTH;
use console::usage;
pub(crate) use fields::is_flag;
use options::Options;
use output::Output;
use serde_json::json;
use tree::{Action, Tree};

use crate::operation::Documents;
use crate::{Problem, client};

/// Runs the command in this process's arguments.
pub fn cli(documents: Documents) -> ExitCode {
    cli_as(None, documents, std::env::args_os().skip(1).collect())
}

/// Runs a command of a `program` that does not have the service's name.
pub fn cli_as(
    program: Option<&'static str>,
    documents: Documents,
    arguments: Vec<OsString>,
) -> ExitCode {
    let mut console = Console {
        program,
        ..Console::of_process()
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build();
    let status = match runtime {
        Ok(runtime) => {
            let status = runtime.block_on(run(documents, arguments, &mut console));
            // The bridge's read of the standard input would block for ever.
            runtime.shutdown_background();
            status
        }
        Err(error) => console.fail(&Problem::internal(error)),
    };
    status.into()
}

/// Runs one command and gives its exit status.
pub(crate) async fn run(
    documents: Documents,
    arguments: Vec<OsString>,
    console: &mut Console<'_>,
) -> u8 {
    let ended = dispatch(documents, arguments, console).await;
    console.status = None;
    match ended {
        Ok(status) => status,
        Err(problem) => console.fail(&problem),
    }
}

async fn dispatch(
    documents: Documents,
    arguments: Vec<OsString>,
    console: &mut Console<'_>,
) -> Result<u8, Problem> {
    let arguments: Result<Vec<String>, _> =
        arguments.into_iter().map(OsString::into_string).collect();
    let arguments = arguments.map_err(|_| usage("An argument is not UTF-8"))?;
    let catalog = Catalog::read(documents.contract)?;
    let tree = Tree::new(&catalog, console.program);
    let (action, parsed) = tree.parse(arguments)?;
    let matches = match parsed {
        Ok(matches) => matches,
        Err(error) => return explain(&error, console),
    };
    let levels: Vec<&ArgMatches> =
        std::iter::successors(Some(&matches), |level| Some(level.subcommand()?.1)).collect();
    let leaf = levels.last().unwrap_or(&&matches).to_owned();
    let options = Options::read(&levels);
    match action.ok_or_else(|| usage("Give a command; `--help` lists them"))? {
        Action::Call(id) => call::run(&catalog, id, Some(leaf), &options, console).await?,
        Action::Invoke => {
            let id = leaf.get_one::<String>(tree::ID).map_or("", String::as_str);
            call::run(&catalog, id, None, &options, console).await?;
        }
        Action::Completions | Action::Bridge | Action::Login | Action::Logout
            if options.jq.is_some() =>
        {
            return Err(usage(
                "This command has no output to filter; leave out `--jq`",
            ));
        }
        Action::Completions => console.write(&tree.completions(leaf)?)?,
        Action::Bridge | Action::Verify | Action::Login | Action::Logout if options.dry_run => {
            return Err(usage(
                "This command makes real calls; leave out `--dry-run`",
            ));
        }
        Action::Bridge => {
            let config = profile::config(&catalog.whole()?, &options, console)?;
            let discovery = leaf.get_flag(crate::tools::DISCOVERY_FLAG);
            bridge::serve(documents, config, discovery).await?;
        }
        action @ (Action::Login | Action::Logout) => {
            let contract = catalog.whole()?;
            let home = profile::config(&contract, &options, console)?.home(&contract.service)?;
            match action {
                Action::Login => login::sign_in(&contract.service, &home, leaf, console).await?,
                _ => login::sign_out(&contract.service, &home, console).await?,
            }
        }
        Action::Verify => {
            let output = Output::new(&options)?;
            let config = profile::config(&catalog.whole()?, &options, console)?;
            let client = client::client(documents, config)?;
            let differences = verify::compare(&client, documents).await?;
            let same = differences.is_empty();
            output.print(
                &json!({"same": same, "differences": differences}),
                None,
                console,
            )?;
            return Ok(u8::from(!same));
        }
    }
    Ok(0)
}

/// Shows help, or a usage error: in clap's words for a person, as a problem for a program.
fn explain(error: &clap::Error, console: &mut Console) -> Result<u8, Problem> {
    let text = error.render().to_string();
    if !error.use_stderr() {
        return console.write(text.as_bytes()).map(|()| 0);
    }
    let problem = usage(text.trim_start_matches("error: ").trim_end());
    if console.attended || error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand {
        console.tell(text.trim_end());
        return Ok(problem.exit_code());
    }
    Err(problem)
}
