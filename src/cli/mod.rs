//! The `opgen` command: its arguments, and which function each command is.

mod build;
mod gateway;
mod hosted;
mod import;
mod inspect;
mod project;
mod report;
mod review;
mod start;

use std::ffi::OsString;
use std::io::Write;
use std::path::PathBuf;
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use report::{Format, Report};

use crate::diagnostic::log;
use crate::failure::Failure;

/// Schemas are walked recursively, and a chain of definitions may be thousands long.
const STACK_BYTES: usize = 512 << 20;

/// Compiles operation records into a Rust server, OpenAPI, MCP tools and a CLI.
#[derive(Parser)]
#[command(name = "opgen", version)]
#[command(
    after_help = "Exit status: 0 fine; 1 drift or a refused change; 2 usage; \
    3 invalid records; 4 could not read or write."
)]
struct Arguments {
    #[command(flatten)]
    shared: Shared,
    #[command(subcommand)]
    command: Command,
}

#[derive(Clone, clap::Args)]
struct Shared {
    /// Start in this folder instead of the current one
    #[arg(
        short = 'C',
        global = true,
        value_name = "DIR",
        default_value = ".",
        hide_default_value = true
    )]
    folder: PathBuf,
    /// How to report
    #[arg(long, global = true, value_enum, default_value_t)]
    format: Format,
    /// Treat warnings as errors
    #[arg(long, global = true)]
    deny_warnings: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Write a small working project
    Init {
        /// Where to write it; the current folder by default
        dir: Option<PathBuf>,
        /// The service's name
        #[arg(long, default_value = "my-service")]
        name: String,
        /// Write a Dockerfile too, and take only callers with a token
        #[arg(long)]
        container: bool,
    },
    /// Validate the records and write the output
    Build {
        /// Build again whenever a record changes
        #[arg(long)]
        watch: bool,
    },
    /// Fail if the output on disk is not what the records give
    Check,
    /// Serve the records' examples, with no build. It takes the flags of a server's `serve`
    #[command(disable_help_flag = true)]
    Mock {
        /// Serve each record as it is saved
        #[arg(long)]
        watch: bool,
        #[command(flatten)]
        rest: Rest,
    },
    /// Serve the records in front of another API, with no build. It needs `--upstream URL`
    #[command(disable_help_flag = true)]
    Serve {
        /// Serve each record as it is saved
        #[arg(long)]
        watch: bool,
        #[command(flatten)]
        rest: Rest,
    },
    /// Call a running server, as the service's own command line does
    #[command(disable_help_flag = true)]
    Call(Rest),
    /// Work on the store, as the server's `tokens`, `budgets` and `keys` do
    #[command(disable_help_flag = true)]
    Admin(Rest),
    /// Write a server crate, and stub handlers for each group that has none
    Scaffold {
        /// Write a Dockerfile for the server too
        #[arg(long)]
        container: bool,
    },
    /// Write records from a Swagger 2.0 or OpenAPI 3 document, or from an MCP tool list
    Import(import::Import),
    /// Classify the changes since a git ref or a contract.json
    Diff(review::Diff),
    /// Write surface.lock, which `check` then holds the records to
    Lock,
    /// Show each operation and where it is served
    List,
    /// Explain a diagnostic code
    Explain { code: String },
    /// Print the record format's JSON Schema, for editors
    Schema,
    /// Serve an editor over stdio, by the Language Server Protocol
    Lsp {
        /// Some editors pass it. There is no other transport
        #[arg(long, hide = true)]
        stdio: bool,
    },
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
}

#[derive(clap::Args)]
struct Rest {
    /// They follow from the records. Where those are valid, `--help` lists them
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<OsString>,
}

/// Runs a command line, whose first word is the program's name.
pub fn run(arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>) -> ExitCode {
    let arguments = match Arguments::try_parse_from(arguments) {
        Ok(arguments) => arguments,
        Err(usage) => {
            // Nothing can be reported to a closed stream.
            let plain = usage.to_string();
            let _ = match log::inert(&plain) {
                inert if inert == plain => usage.print(),
                inert => std::io::stderr().write_all(inert.as_bytes()),
            };
            return ExitCode::from(if usage.use_stderr() { 2 } else { 0 });
        }
    };
    let thread = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(move || {
            let mut report = Report::new(arguments.shared.format);
            match dispatch(&arguments, &mut report) {
                Ok(Some(status)) => status,
                outcome => report.finish(outcome.map(drop)).into(),
            }
        });
    let status = thread.ok().and_then(|thread| thread.join().ok());
    status.unwrap_or(4.into())
}

/// Gives the status of a command that has done its own reporting.
fn dispatch(
    Arguments { shared, command }: &Arguments,
    report: &mut Report,
) -> Result<Option<ExitCode>, Failure> {
    if shared.format == Format::Markdown && !matches!(command, Command::Diff(_)) {
        let message = "only `opgen diff` has `--format markdown`; use human, json or github";
        return Err(Failure::Usage(message.to_owned()));
    }
    let enter = |rest: &Rest| hosted::Hosted::enter(shared, &rest.arguments);
    let done = match command {
        Command::Mock { rest, .. } if rest.wants_help(shared) => help("mock", report),
        Command::Serve { rest, .. } if rest.wants_help(shared) => help("serve", report),
        Command::Call(rest) if rest.wants_help(shared) => help("call", report),
        Command::Admin(rest) if rest.wants_help(shared) => help("admin", report),
        Command::Mock { watch, rest } => return enter(rest)?.mock(*watch, report).map(Some),
        Command::Serve { watch, rest } => return enter(rest)?.serve(*watch, report).map(Some),
        Command::Call(rest) => return enter(rest)?.call(report).map(Some),
        Command::Admin(rest) => return enter(rest)?.admin(report).map(Some),
        Command::Lsp { .. } => return crate::lsp::serve(&shared.folder, STACK_BYTES).map(Some),
        Command::Init {
            dir,
            name,
            container,
        } => start::init(shared, dir.as_deref(), name, *container, report),
        Command::Build { watch: false } => build::build(shared, report),
        Command::Build { watch: true } => build::watch(shared),
        Command::Check => build::check(shared, report),
        Command::Scaffold { container } => start::scaffold(shared, *container, report),
        Command::Import(options) => import::import(shared, options, report),
        Command::Diff(options) => review::diff(shared, options, report),
        Command::Lock => review::lock(shared, report),
        Command::List => inspect::list(shared, report),
        Command::Explain { code } => inspect::explain(code, report),
        Command::Schema => inspect::schema(report),
        Command::Completions { shell } => inspect::completions(*shell, report),
    };
    done.map(|()| None)
}

impl Rest {
    /// Whether help is asked for where there are no valid records to make it from.
    fn wants_help(&self, shared: &Shared) -> bool {
        self.arguments.iter().any(|it| it == "--help" || it == "-h")
            && project::compiled(shared, &mut Report::new(shared.format)).is_err()
    }
}

fn help(name: &str, report: &mut Report) -> Result<(), Failure> {
    let mut all = Arguments::command();
    all.build();
    let help = all
        .find_subcommand_mut(name)
        .map(|it| it.render_help().to_string());
    report.verbatim(help.unwrap_or_default());
    Ok(())
}
