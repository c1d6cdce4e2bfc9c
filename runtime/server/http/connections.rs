//! The standalone server's connections: how many there are, and how long each is waited for.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::convert::Infallible;
use std::io;
use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::body::Body;
use axum::extract::Request;
use axum::response::Response;
use axum::serve::Listener;
use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http::HeaderValue;
use http::header::CONNECTION;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::{AbortHandle, Id, JoinSet};
use tokio::time::{MissedTickBehavior, interval};
use tokio_util::sync::CancellationToken;

use super::line::{Line, Phase, Socket, State};
use crate::Limits;

/// How often the connections are looked over.
const ROUND: Duration = Duration::from_millis(100);
/// A client that has kept the server waiting this long may lose its place to another.
const DAWDLING: Duration = Duration::from_secs(1);
/// In a stop, a connection that was used this lately may well have a request on its way.
const IN_USE: Duration = Duration::from_millis(300);
const HEAD_BYTES: usize = 128 << 10;

/// With a longer queue than the usual, in which a burst waits to be accepted.
pub(crate) fn listen(addresses: &[SocketAddr]) -> io::Result<TcpListener> {
    let bind = |address: &SocketAddr| {
        let socket = if address.is_ipv4() {
            TcpSocket::new_v4()
        } else {
            TcpSocket::new_v6()
        }?;
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(*address)?;
        socket.listen(4096)
    };
    let none = Err(io::ErrorKind::AddrNotAvailable.into());
    addresses
        .iter()
        .fold(none, |bound, next| bound.or_else(|_| bind(next)))
}

/// Half of the descriptors are left to the store, to files and to the handlers.
fn most_connections(wanted: usize) -> usize {
    let needed = (wanted as u64).saturating_mul(2).saturating_add(1024);
    let allowed = rlimit::increase_nofile_limit(needed).unwrap_or(u64::MAX) / 2;
    if allowed < wanted as u64 {
        tracing::warn!("the limit on open files leaves room for only {allowed} connections");
    }
    wanted.min(allowed.try_into().unwrap_or(usize::MAX))
}

type Answer = Arc<dyn Fn(Request) -> BoxFuture<'static, Response> + Send + Sync>;

struct Connections {
    answer: Answer,
    limits: Limits,
    tasks: JoinSet<()>,
    lines: HashMap<Id, (Line, AbortHandle)>,
}

/// Accepts until `stop`, and ends with the last connection.
pub(super) async fn accept(
    limits: Limits,
    listener: TcpListener,
    answer: Answer,
    stop: CancellationToken,
) {
    let most = most_connections(limits.max_connections);
    let mut open = Connections {
        answer,
        limits,
        tasks: JoinSet::new(),
        lines: HashMap::new(),
    };
    let (mut listener, mut rounds) = (Some(listener), interval(ROUND));
    rounds.set_missed_tick_behavior(MissedTickBehavior::Delay);
    // One that has been accepted, and waits for room.
    let mut next = None;
    while listener.is_some() || !open.lines.is_empty() {
        if let Some(stream) = next.take_if(|_| open.lines.len() < most) {
            open.serve(stream);
        }
        let is_open = listener.is_some();
        let accepting = async { Some(Listener::accept(listener.as_mut()?).await.0) };
        tokio::select! {
            Some(stream) = accepting, if next.is_none() => next = Some(stream),
            Some(ended) = open.tasks.join_next_with_id() => {
                open.lines.remove(&ended.map_or_else(|it| it.id(), |it| it.0));
            }
            _ = rounds.tick(), if !open.lines.is_empty() => {
                open.close_overdue(listener.is_none());
                if next.is_some() {
                    open.make_room();
                }
            }
            () = stop.cancelled(), if is_open => {
                // Closing would reset those in its queue, whose requests are sent already.
                // Asked of the kernel, since the runtime may not have heard of them yet.
                let queue = listener.take().and_then(|it| it.into_std().ok());
                let queued = std::iter::from_fn(|| {
                    let (stream, _) = queue.as_ref()?.accept().ok()?;
                    stream.set_nonblocking(true).and_then(|()| TcpStream::from_std(stream)).ok()
                });
                let queued = next.take().into_iter().chain(queued);
                queued.take(most).for_each(|it| open.serve(it));
                open.lines.values().for_each(|it| it.0.state().is_closing = true);
            }
        }
    }
}

impl Connections {
    fn serve(&mut self, stream: TcpStream) {
        let _merely_slower = stream.set_nodelay(true);
        // Or the kernel takes megabytes for a client that reads nothing, and hides a slow one's progress.
        #[cfg(target_os = "linux")]
        let _merely_larger = socket2::SockRef::from(&stream).set_tcp_notsent_lowat(64 << 10);
        let (line, answer) = (Line::new(), Arc::clone(&self.answer));
        let (socket, watched) = (TokioIo::new(Socket(stream, line.clone())), line.clone());
        let service = service_fn(move |request: http::Request<_>| {
            let line = watched.clone();
            answer(request.map(|it| line.request(Body::new(it)))).map(move |mut response| {
                if line.state().is_closing {
                    response
                        .headers_mut()
                        .insert(CONNECTION, HeaderValue::from_static("close"));
                }
                Ok::<_, Infallible>(response.map(|it| line.answer(it)))
            })
        });
        let mut http = http1::Builder::new();
        http.header_read_timeout(None).max_buf_size(HEAD_BYTES);
        let task = self
            .tasks
            .spawn(http.serve_connection(socket, service).map(drop));
        self.lines.insert(task.id(), (line, task));
    }

    fn states(&self) -> Vec<(State, &(Line, AbortHandle))> {
        Vec::from_iter(self.lines.values().map(|it| (it.0.state().clone(), it)))
    }

    fn close_overdue(&self, is_stopping: bool) {
        let (limits, mut states) = (&self.limits, self.states());
        for (state, (_, task)) in &states {
            let allowed = match state.phase {
                _ if state.unread.is_some() => limits.timeout,
                Phase::Serving => continue,
                Phase::Idle if is_stopping => IN_USE,
                Phase::Opening if is_stopping => DAWDLING * 2,
                Phase::Opening => limits.timeout,
                Phase::Idle => limits.idle_timeout,
            };
            if state.unread.unwrap_or(state.since).elapsed() > allowed {
                task.abort();
            }
        }
        // The clients that have read most lately keep their answers.
        states.retain(|it| it.0.unread.is_some());
        states.sort_by_key(|it| Reverse(it.0.unread));
        let mut held = 0;
        for (state, (_, task)) in states {
            if held > limits.max_in_flight && state.unread.is_some_and(|it| it.elapsed() > DAWDLING)
            {
                task.abort();
            }
            held += state.held;
        }
    }

    /// Frees an eighth of the places: those of the longest dawdlers at once, and otherwise those of
    /// busy clients after their answers.
    fn make_room(&self) {
        let waiting = |state: &State| match state.phase {
            Phase::Serving => state.unread.or(state.unsent),
            Phase::Opening | Phase::Idle => Some(state.since),
        };
        let mut states = self.states();
        states.sort_by_key(|(state, _)| (waiting(state).is_none(), waiting(state)));
        for (state, (line, task)) in states.iter().take(states.len().div_ceil(8)) {
            match waiting(state).is_some_and(|it| it.elapsed() > DAWDLING) {
                true => task.abort(),
                false => line.state().is_closing = true,
            }
        }
    }
}
