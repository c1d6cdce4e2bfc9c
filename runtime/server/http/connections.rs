//! The standalone server's connections. Unlike `axum::serve`, it closes one that stays silent.

use std::pin::pin;
use std::time::Duration;

use axum::Router;
use axum::serve::Listener;
use hyper::server::conn::http1;
use hyper_util::rt::{TokioIo, TokioTimer};
use hyper_util::service::TowerToHyperService;
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

/// Accepts until `stop`. A connection counts as a running call, so both share the grace period.
pub(crate) async fn accept(
    (running, timeout): (TaskTracker, Duration),
    mut listener: TcpListener,
    router: Router,
    stop: CancellationToken,
) {
    let mut http = http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(timeout);
    while let Some((stream, _)) = (stop.run_until_cancelled(Listener::accept(&mut listener))).await
    {
        let _merely_slower = stream.set_nodelay(true);
        let service = TowerToHyperService::new(router.clone());
        let connection = http.serve_connection(TokioIo::new(stream), service);
        let stop = stop.clone();
        running.spawn(async move {
            let mut connection = pin!(connection);
            if stop.run_until_cancelled(&mut connection).await.is_none() {
                connection.as_mut().graceful_shutdown();
                let _closed = connection.await;
            }
        });
    }
}
