//! A server as a process: its async runtime, its signals and its exit status.

use std::process::ExitCode;

use tokio_util::sync::CancellationToken;

use crate::StartError;

/// As a main thread has. Unoptimised, the futures of a start take much of a usual thread's.
const STACK_BYTES: usize = 8 << 20;

/// On a thread of its own, since the caller may be inside an async runtime already.
pub(super) fn run(work: impl AsyncFnOnce() -> Result<(), StartError> + Send + 'static) -> ExitCode {
    let thread = std::thread::Builder::new()
        .stack_size(STACK_BYTES)
        .spawn(|| {
            let runtime = tokio::runtime::Runtime::new()
                .map_err(|error| StartError(format!("can't start the async runtime: {error}")))?;
            let ended = runtime.block_on(work());
            // A read of the standard input, or a handler past its grace period, would block for ever.
            runtime.shutdown_background();
            ended
        });
    let ended = thread
        .map_err(|error| StartError(format!("can't start a thread: {error}")))
        .and_then(|it| {
            it.join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
    match ended {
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
