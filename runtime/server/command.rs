//! The server's command line, which the user's server and the mock share.

use std::ffi::OsString;
use std::process::ExitCode;

use clap::{Arg, ArgAction, ArgMatches, Command};
use tokio::net::lookup_host;
use tokio::sync::mpsc::Receiver;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::files::Files;
use super::http::{self, Site};
use super::state::admin;
use super::{log, mcp, process};
use crate::calls::otlp::Exporter;
use crate::contract::{Auth, Contract, ServiceInfo};
use crate::tools::{DISCOVERY_FLAG, discovery_flag};
use crate::{Limits, Service, StartError, Worker};

const OPEN_TO_ALL: &str = "allow-unauthenticated-network";

impl Service {
    /// Runs the server's command line on an async runtime of its own, and blocks until it ends.
    pub fn main(self) -> ExitCode {
        self.main_from(std::env::args_os())
    }

    /// Like [`main`](Self::main), with these arguments. The first is the program's name.
    #[doc(hidden)]
    pub fn main_from(self, arguments: impl IntoIterator<Item = impl Into<OsString>>) -> ExitCode {
        let arguments = arguments.into_iter().map(Into::into).collect();
        process::run(async move || dispatch(self, arguments).await)
    }
}

/// A command that serves records with no build.
pub(crate) struct Program {
    pub name: &'static str,
    /// The command that makes tokens.
    pub admin: &'static str,
    /// Adds its own flags to those of `serve`.
    pub extend: fn(Command, &ServiceInfo) -> Command,
    /// Has the last word on each service.
    pub finish: fn(Service, &ArgMatches) -> Result<Service, StartError>,
}

/// The mock, as the command `name`.
pub fn serve_mock(
    name: &'static str,
    admin: &'static str,
    services: Receiver<Service>,
    arguments: Vec<OsString>,
) -> ExitCode {
    let program = Program {
        name,
        admin,
        extend: |command, _| command,
        finish: |service, _| Ok(service),
    };
    serve_in_turn(program, services, arguments)
}

/// What `serve` does, for each of `services` until the next one comes.
///
/// One that can't start leaves the last one serving.
pub(crate) fn serve_in_turn(
    Program {
        name,
        admin,
        extend,
        finish,
    }: Program,
    mut services: Receiver<Service>,
    arguments: Vec<OsString>,
) -> ExitCode {
    process::run(async move || {
        let Some(first) = services.recv().await else {
            return Ok(());
        };

        let flags = {
            let contract = first.contract()?;
            let stores = with_store(Command::new(name), &contract);
            let command = extend(serve_command(&contract.service), &contract.service)
                .args(stores.get_arguments());
            let watch = Arg::new("watch").long("watch").action(ArgAction::SetTrue);
            let command = command.arg(watch.help("Serve each record as it is saved"));
            let more = "The console is at /_ops/console. opgen's own flags, such as -C, go first.";
            (command
                .name(name)
                .bin_name(name)
                .no_binary_name(true)
                .after_help(more))
            .get_matches_from(arguments)
        };
        let exporter = Exporter::start(&first.contract()?.service.name)?;
        log::start(&exporter);
        let prepare = |mut service: Service| {
            service.settings.admin = Some(admin);
            finish(configured(service, &flags), &flags)
        };
        let later = async move || services.recv().await.map(prepare);
        serve(prepare(first)?, later, &flags, process::stop_on_signal()?).await
    })
}

/// The commands that work on the store, as the command `name`.
pub fn administer(name: &'static str, service: Service, arguments: Vec<OsString>) -> ExitCode {
    process::run(async move || {
        let contract = service.contract()?;
        log::start(&Exporter::default());
        let command = with_store(
            Command::new(name).bin_name(name).no_binary_name(true),
            &contract,
        );
        let command = command.about(format!("Work on the store of {}", contract.service.title));
        let matches = (command
            .subcommand_required(true)
            .arg_required_else_help(true))
        .get_matches_from(arguments);
        let service = configured(service, &matches);
        admin::run(&service.settings, &contract, &matches)
            .await
            .map(drop)
    })
}

fn with_store(command: Command, contract: &Contract) -> Command {
    Files::extend(admin::extend(command, contract), contract)
}

/// For every command that answers calls or runs tasks.
fn deployment_flags(info: &ServiceInfo) -> Vec<Arg> {
    let flag = |name: &'static str, value| {
        Arg::new(name)
            .long(name)
            .value_name(value)
            .env(info.variable(&name.to_uppercase().replace('-', "_")))
    };
    let secret = info.variable("NOTIFY_SECRET");
    let mut flags = vec![
        flag("public-url", "URL")
            .help("Where callers find the service. Links to the console begin with it"),
        flag("notify-url", "URL")
            .hide_env_values(true)
            .help(format!(
                "A webhook to tell when an approval waits or a task has ended, signed with {secret}"
            )),
    ];
    if info.auth.oauth().is_some() {
        flags.extend([
            flag("issuer", "URL")
                .help("Take the tokens of this issuer, in place of the contract's"),
            flag("audience", "AUDIENCE")
                .help("Take tokens for this audience, in place of the contract's"),
            flag("people", "CLIENT,…")
                .help("The clients whose tokens stand for a person, in place of the contract's"),
        ]);
    }
    flags.extend(Limits::flags(info));
    flags
}

fn serve_command(info: &ServiceInfo) -> Command {
    let list = |name: &'static str, variable| {
        let flag = Arg::new(name).long(name).env(info.variable(variable));
        flag.action(ArgAction::Append).value_delimiter(',')
    };
    Command::new("serve")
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
            discovery_flag(),
        ])
        .args(deployment_flags(info))
}

fn command(contract: &Contract) -> Command {
    let info = &contract.service;
    let token = info.variable("TOKEN");
    let mcp = Command::new("mcp").about(format!(
        "Serve MCP on stdio as the holder of {token}, and run tasks"
    ));

    let worker = Command::new("worker").about("Run tasks only");
    let command = Command::new(info.name.clone())
        .about(format!("The server of {}", info.title))
        .version(info.version.clone())
        .subcommand_required(true)
        .arg_required_else_help(true)
        .subcommand(serve_command(info))
        .subcommands([mcp.arg(discovery_flag()), worker].map(|it| it.args(deployment_flags(info))));
    with_store(command, contract)
}

/// A flag overrides what the application has set.
fn configured(mut service: Service, flags: &ArgMatches) -> Service {
    let each = |name| {
        flags
            .try_get_many::<String>(name)
            .into_iter()
            .flatten()
            .flatten()
            .cloned()
    };
    let settings = &mut service.settings;
    for (name, setting) in [
        ("store", &mut settings.store),
        ("engine", &mut settings.task_engine),
        ("artifacts", &mut settings.artifacts),
        ("issuer", &mut settings.issuer),
        ("audience", &mut settings.audience),
        ("people", &mut settings.people),
        ("public-url", &mut settings.public_url),
        ("notify-url", &mut settings.notify_url),
    ] {
        *setting = each(name).find(|it| !it.is_empty()).or(setting.take());
    }
    settings.limits.override_with(flags);
    service.guard.hosts.extend(each("allow-host"));
    service.guard.origins.extend(each("allow-origin"));
    service.mcp_discovery |= matches!(flags.try_get_one::<bool>(DISCOVERY_FLAG), Ok(Some(true)));
    service
}

async fn dispatch(service: Service, arguments: Vec<OsString>) -> Result<(), StartError> {
    let contract = service.contract()?;
    let matches = command(&contract).get_matches_from(arguments);
    let Some((name, flags)) = matches.subcommand() else {
        return Ok(());
    };
    let exporter = match name {
        "serve" | "mcp" | "worker" => Exporter::start(&contract.service.name)?,
        _ => Exporter::default(),
    };
    log::start(&exporter);
    let service = configured(service, flags);
    if admin::run(&service.settings, &contract, &matches).await? {
        return Ok(());
    }
    let stop = process::stop_on_signal()?;
    match name {
        "serve" => serve(service, async || None, flags, stop).await,
        "mcp" => stdio(service, &contract.service, stop).await,
        _ => {
            let worker = Worker(service.assemble(TaskTracker::new()).await?);
            tracing::info!("working");
            worker.run(stop.cancelled()).await;
            Ok(())
        }
    }
}

/// `later` gives each service that is to take the place of the last, on the same port.
async fn serve(
    first: Service,
    mut later: impl AsyncFnMut() -> Option<Result<Service, StartError>>,
    flags: &ArgMatches,
    stop: CancellationToken,
) -> Result<(), StartError> {
    let listen = flags.get_one::<String>("listen").map_or("", String::as_str);
    let cannot_listen = |error| {
        StartError(format!(
            "can't listen on {listen}: {error}; give another address, such as --listen \
             127.0.0.1:8081"
        ))
    };
    let addresses = Vec::from_iter(lookup_host(listen).await.map_err(cannot_listen)?);
    let running = TaskTracker::new();
    let start = async |service: Service| {
        if let Some(address) = addresses.iter().find(|it| !it.ip().is_loopback())
            && service.contract()?.service.auth == Auth::None
            && !flags.get_flag(OPEN_TO_ALL)
        {
            return Err(StartError(format!(
                "with `auth: none`, anyone who reaches {address} could call every operation; \
                 listen on 127.0.0.1, or say --{OPEN_TO_ALL}"
            )));
        }
        let guard = service.guard.clone();
        let engine = service.assemble(TaskTracker::new()).await?;
        Ok((Site::new(&engine, guard)?, engine))
    };
    let (site, mut engine) = start(first).await?;
    let listener = http::listen(&addresses).map_err(cannot_listen)?;
    let address = listener.local_addr().map_err(cannot_listen)?;
    // Not through `tracing`, so that no log filter hides the port.
    // In one write, since a script may read the log at any moment.
    let line = format!("listening on http://{address}\n");
    eprint!("{line}");
    let (publish, latest) = tokio::sync::watch::channel(site);
    running.spawn(http::standalone(
        engine.limits().clone(),
        listener,
        latest,
        stop.clone(),
    ));
    loop {
        let mut next = None;
        let replace = async {
            while next.is_none() {
                let Some(service) = later().await else {
                    return std::future::pending().await;
                };
                let started = async { start(service?).await }
                    .await
                    .inspect_err(|it| eprintln!("error: {it}"));
                next = started.ok().map(|(site, engine)| {
                    publish.send_replace(site);
                    engine
                });
            }
        };
        engine
            .state
            .work_until(async {
                stop.run_until_cancelled(replace).await;
            })
            .await;
        let Some(next) = next else { break };
        // Handlers need their engine for as long as its calls and tasks run.
        let last = std::mem::replace(&mut engine, next);
        running.spawn(async move { ended(&last.calls.running).await });
        eprintln!("serving the changed records");
    }
    (engine.calls.running).spawn(async move { ended(&running).await });
    Worker(engine).drain().await;
    Ok(())
}

async fn ended(running: &TaskTracker) {
    running.close();
    running.wait().await;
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
    let engine = service.assemble(TaskTracker::new()).await?;
    let serving = async {
        let ended = stop
            .run_until_cancelled(mcp::over_stdio(&engine, token))
            .await;
        stop.cancel();
        ended.unwrap_or(Ok(()))
    };
    tokio::join!(serving, Worker(engine.clone()).run(stop.cancelled())).0
}
