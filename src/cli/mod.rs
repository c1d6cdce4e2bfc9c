//! The `opgen` command: its arguments, and which function each command is.

mod build;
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

use clap::{Parser, Subcommand};

use crate::diagnostic::log;
use crate::failure::Failure;
use report::{Format, Report};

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

#[derive(clap::Args)]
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
    },
    /// Validate the records and write the output
    Build {
        /// Build again whenever a record changes
        #[arg(long)]
        watch: bool,
    },
    /// Fail if the output on disk is not what the records give
    Check,
    /// Write a server crate, and stub handlers for each group that has none
    Scaffold,
    /// Write records from an OpenAPI 3.0 or 3.1 document, or from an MCP tool list
    Import {
        /// The document, as JSON or YAML
        file: PathBuf,
        /// The service's name; made from the document's title by default
        #[arg(long)]
        name: Option<String>,
    },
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
    /// Print a completion script
    Completions { shell: clap_complete::Shell },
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
            let outcome = dispatch(&arguments, &mut report);
            report.finish(outcome)
        });
    ExitCode::from(
        thread
            .ok()
            .and_then(|thread| thread.join().ok())
            .unwrap_or(4),
    )
}

fn dispatch(Arguments { shared, command }: &Arguments, report: &mut Report) -> Result<(), Failure> {
    if shared.format == Format::Markdown && !matches!(command, Command::Diff(_)) {
        let message = "only `opgen diff` has `--format markdown`; use human, json or github";
        return Err(Failure::Usage(message.to_owned()));
    }
    match command {
        Command::Init { dir, name } => start::init(shared, dir.as_deref(), name, report),
        Command::Build { watch: false } => build::build(shared, report),
        Command::Build { watch: true } => build::watch(shared),
        Command::Check => build::check(shared, report),
        Command::Scaffold => start::scaffold(shared, report),
        Command::Import { file, name } => import::import(shared, file, name.as_deref(), report),
        Command::Diff(options) => review::diff(shared, options, report),
        Command::Lock => review::lock(shared, report),
        Command::List => inspect::list(shared, report),
        Command::Explain { code } => inspect::explain(code, report),
        Command::Schema => inspect::schema(report),
        Command::Completions { shell } => inspect::completions(*shell, report),
    }
}
