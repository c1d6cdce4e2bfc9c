//! A server as a process: its async runtime, its signals, its log and its exit status.

use std::io::IsTerminal;
use std::process::ExitCode;

use tokio_util::sync::CancellationToken;
use tracing::Level;
use tracing_subscriber::filter::{EnvFilter, LevelFilter, filter_fn};
use tracing_subscriber::prelude::*;

use crate::StartError;

/// On a thread of its own, since the caller may be inside an async runtime already.
pub(super) fn run(work: impl AsyncFnOnce() -> Result<(), StartError> + Send + 'static) -> ExitCode {
    let thread = std::thread::spawn(|| {
        log_to_stderr();
        let runtime = tokio::runtime::Runtime::new()
            .map_err(|error| StartError(format!("can't start the async runtime: {error}")))?;
        let ended = runtime.block_on(work());
        // A read of the standard input, or a handler past its grace period, would block for ever.
        runtime.shutdown_background();
        ended
    });
    match (thread.join()).unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error}");
            ExitCode::FAILURE
        }
    }
}

/// A token that SIGTERM or Ctrl-C cancels. A second signal ends the process at once.
pub(super) fn stop_on_signal() -> Result<CancellationToken, StartError> {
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
