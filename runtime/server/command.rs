//! The server's command line, which the user's server and the mock share.

use std::ffi::OsString;
use std::io::IsTerminal;
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command};
use tokio::net::{TcpListener, lookup_host};
use tokio_util::sync::CancellationToken;
use tracing::Level;
use tracing_subscriber::filter::{EnvFilter, LevelFilter, filter_fn};
use tracing_subscriber::prelude::*;

use super::{Limits, Service, StartError, Worker, http, mcp};
use crate::contract::{Auth, ServiceInfo};
use crate::tools::{DISCOVERY_FLAG, discovery_flag};

const OPEN_TO_ALL: &str = "allow-unauthenticated-network";

pub(crate) fn main(service: Service, arguments: Vec<OsString>) -> ExitCode {
    // On a thread of its own, since the caller may be inside an async runtime already.
    let ended = std::thread::spawn(move || run(service, arguments)).join();
    match ended.unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

fn run(service: Service, arguments: Vec<OsString>) -> Result<(), StartError> {
    let info = &service.contract()?.service;
    let matches = command(info).get_matches_from(arguments);
    log_to_stderr();
    let runtime = tokio::runtime::Runtime::new()
        .map_err(|error| StartError(format!("can't start the async runtime: {error}")))?;
    let ended = runtime.block_on(dispatch(service, info, &matches));
    // A read of the standard input, or a handler past its grace period, would block for ever.
    runtime.shutdown_background();
    ended
}

fn command(info: &ServiceInfo) -> Command {
    let list = |name: &'static str, variable| {
        let flag = Arg::new(name).long(name).env(info.variable(variable));
        flag.action(ArgAction::Append).value_delimiter(',')
    };
    let serve = Command::new("serve")
        .about("Serve REST, and MCP at /mcp, and run tasks")
        .args([
            Arg::new("listen")
                .long("listen")
                .env(info.variable("LISTEN"))
                .value_name("ADDRESS")
                .default_value("127.0.0.1:8080")
                .help("The address and port to listen on"),
            list("allow-host", "ALLOW_HOST")
                .value_name("NAME")
                .help("Answer to this host name too, or to any with *"),
            list("allow-origin", "ALLOW_ORIGIN")
                .value_name("ORIGIN")
                .help("Answer web pages of this origin, or of any with *"),
            Arg::new(OPEN_TO_ALL)
                .long(OPEN_TO_ALL)
                .action(ArgAction::SetTrue)
                .hide(info.auth != Auth::None)
                .help("Listen beyond loopback although callers need no token"),
        ]);
    let token = info.variable("TOKEN");
    let mcp = Command::new("mcp").about(format!(
        "Serve MCP on stdio as the holder of {token}, and run tasks"
    ));
    let [serve, mcp] = [serve, mcp].map(|it| it.arg(discovery_flag()));
    let worker = Command::new("worker").about("Run tasks only");
    let command = Command::new(info.name.clone())
        .about(format!("The server of {}", info.title))
        .version(info.version.clone())
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommands([serve, mcp, worker].map(|it| it.args(Limits::flags(info))));
    #[cfg(feature = "store")]
    let command = super::state::admin::extend(command, info);
    #[cfg(feature = "artifacts")]
    let command = command.arg(super::artifacts::flag(info));
    // Known here only so that its refusal can say what the server lacks.
    #[cfg(not(feature = "store"))]
    let command = {
        let rest = Arg::new("rest").num_args(0..).allow_hyphen_values(true);
        command.subcommand(Command::new("tokens").hide(true).arg(rest))
    };
    command
}

async fn dispatch(
    mut service: Service,
    info: &ServiceInfo,
    matches: &ArgMatches,
) -> Result<(), StartError> {
    let Some((name, flags)) = matches.subcommand() else {
        return Ok(());
    };
    #[cfg(feature = "store")]
    {
        let given = |name| flags.get_one::<String>(name).filter(|it| !it.is_empty());
        service.store = given("store").cloned().or(service.store);
        service.task_engine = given("engine").cloned().or(service.task_engine);
        if super::state::admin::run(&service, matches).await? {
            return Ok(());
        }
    }
    #[cfg(not(feature = "store"))]
    if name == "tokens" {
        let unused = service.refuse_unused_tokens().err();
        return Err(unused.unwrap_or_else(|| super::service::no_authenticator(info)));
    }
    #[cfg(feature = "artifacts")]
    {
        service.artifacts = flags.get_one("artifacts").cloned().or(service.artifacts);
    }
    service.limits.override_with(flags);
    service.mcp_discovery |= matches!(flags.try_get_one::<bool>(DISCOVERY_FLAG), Ok(Some(true)));
    let stop = stop_on_signal()?;
    match name {
        "serve" => serve(service, info, flags, stop).await,
        "mcp" => stdio(service, info, stop).await,
        _ => {
            let worker = Worker(service.assemble().await?);
            tracing::info!("working");
            worker.run(stop.cancelled()).await;
            Ok(())
        }
    }
}

async fn serve(
    mut service: Service,
    info: &ServiceInfo,
    flags: &ArgMatches,
    stop: CancellationToken,
) -> Result<(), StartError> {
    let each = |name| {
        flags
            .get_many::<String>(name)
            .into_iter()
            .flatten()
            .cloned()
    };
    let mut guard = std::mem::take(&mut service.guard);
    guard.hosts.extend(each("allow-host"));
    guard.origins.extend(each("allow-origin"));

    let listen: String = each("listen").collect();
    let cannot_listen = |error| {
        StartError(format!(
            "can't listen on {listen}: {error}; give another address, such as --listen \
             127.0.0.1:8081"
        ))
    };
    let addresses = Vec::from_iter(lookup_host(&listen).await.map_err(cannot_listen)?);
    if let Some(address) = addresses.iter().find(|it| !it.ip().is_loopback())
        && info.auth == Auth::None
        && !flags.get_flag(OPEN_TO_ALL)
    {
        return Err(StartError(format!(
            "with `auth: none`, anyone who reaches {address} could call every operation; listen \
             on 127.0.0.1, or say --{OPEN_TO_ALL}"
        )));
    }
    let engine = service.assemble().await?;
    let router = http::standalone(&engine, guard)?;
    let listener = TcpListener::bind(&*addresses).await;
    let listener = listener.map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    // Not through `tracing`, so that no log filter hides the port.
    eprintln!("listening on http://{address}");

    let accepting = http::accept(engine.clone(), listener, router, stop.clone());
    engine.running.spawn(accepting);
    Worker(engine).run(stop.cancelled()).await;
    Ok(())
}

async fn stdio(
    service: Service,
    info: &ServiceInfo,
    stop: CancellationToken,
) -> Result<(), StartError> {
    let variable = info.variable("TOKEN");
    let token = std::env::var(&variable).ok();
    let token = token
        .map(|it| it.trim().to_owned())
        .filter(|it| !it.is_empty());
    if token.is_none() && info.auth != Auth::None {
        tracing::warn!("{variable} is not set, so calls have no token");
    }
    let engine = service.assemble().await?;
    let serving = async {
        let ended = stop
            .run_until_cancelled(mcp::over_stdio(&engine, token))
            .await;
        stop.cancel();
        ended.unwrap_or(Ok(()))
    };
    tokio::join!(serving, Worker(engine.clone()).run(stop.cancelled())).0
}

/// A token that SIGTERM or Ctrl-C cancels. A second signal ends the process at once.
fn stop_on_signal() -> Result<CancellationToken, StartError> {
    let unheard = |error| StartError(format!("can't listen for signals: {error}"));
    #[cfg(unix)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::unix::{SignalKind, signal};
        let listen = |kind| signal(kind).map_err(unheard);
        (
            listen(SignalKind::interrupt())?,
            listen(SignalKind::terminate())?,
        )
    };
    #[cfg(windows)]
    let (mut interrupt, mut terminate) = {
        use tokio::signal::windows::{ctrl_c, ctrl_close};
        (ctrl_c().map_err(unheard)?, ctrl_close().map_err(unheard)?)
    };
    let stop = CancellationToken::new();
    let stopping = stop.clone();
    tokio::spawn(async move {
        loop {
            tokio::select! {
                _ = interrupt.recv() => {}
                _ = terminate.recv() => {}
            }
            if stopping.is_cancelled() {
                std::process::exit(1);
            }
            tracing::info!("stopping once running calls finish");
            stopping.cancel();
        }
    });
    Ok(stop)
}

/// Logs as `RUST_LOG` says, unless the application has set up its own logging.
fn log_to_stderr() {
    let wanted = EnvFilter::builder()
        .with_default_directive(LevelFilter::INFO.into())
        .from_env_lossy();
    // Below that level rmcp logs whole messages, with their secrets.
    let safe = filter_fn(|it| !it.target().starts_with("rmcp") || *it.level() <= Level::WARN);
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal())
        .with_target(false);
    let subscriber = tracing_subscriber::registry().with(wanted).with(safe);
    let _already_set = subscriber.with(lines).try_init();
}
