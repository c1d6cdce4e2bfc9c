//! One connection: what the server is waiting for on it, and since when.

use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::{Context, Poll};
use std::time::Instant;

use axum::body::{Body, Bytes, HttpBody};
use hyper::body::{Frame, SizeHint};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Phase {
    /// A request's head is arriving, or the connection is new.
    Opening,
    Serving,
    Idle,
}

#[derive(Clone)]
pub(super) struct State {
    pub phase: Phase,
    pub since: Instant,
    /// Since when the client has taken no more of an answer.
    pub unread: Option<Instant>,
    /// Since when the client has sent no more of a body.
    pub unsent: Option<Instant>,
    /// The bytes of answers that are held for it.
    pub held: usize,
    /// Whether its next answer is its last.
    pub is_closing: bool,
    has_body: bool,
}

#[derive(Clone)]
pub(super) struct Line(Arc<Mutex<State>>);

impl Line {
    pub fn new() -> Self {
        Self(Arc::new(Mutex::new(State {
            phase: Phase::Opening,
            since: Instant::now(),
            unread: None,
            unsent: None,
            held: 0,
            is_closing: false,
            has_body: false,
        })))
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn request(&self, body: Body) -> Body {
        let mut state = self.state();
        (state.phase, state.since, state.has_body) = (Phase::Serving, Instant::now(), true);
        Body::new(Watched {
            body,
            line: self.clone(),
            is_answer: false,
        })
    }

    pub fn answer(&self, body: Body) -> Body {
        Body::new(Watched {
            body,
            line: self.clone(),
            is_answer: true,
        })
    }
}

struct Watched {
    body: Body,
    line: Line,
    is_answer: bool,
}

impl HttpBody for Watched {
    type Data = Bytes;
    type Error = axum::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
    ) -> Poll<Option<Result<Frame<Bytes>, axum::Error>>> {
        let polled = Pin::new(&mut self.body).poll_frame(cx);
        let mut state = self.line.state();
        match (&polled, self.is_answer) {
            (Poll::Ready(Some(Ok(frame))), true) => {
                state.held += frame.data_ref().map_or(0, Bytes::len)
            }
            (_, true) => {}
            (Poll::Pending, false) => state.unsent = state.unsent.or_else(|| Some(Instant::now())),
            (Poll::Ready(_), false) => state.unsent = None,
        }
        polled
    }

    fn is_end_stream(&self) -> bool {
        self.body.is_end_stream()
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        let mut state = self.line.state();
        match self.is_answer {
            true => (state.phase, state.since) = (Phase::Idle, Instant::now()),
            false => (state.has_body, state.unsent) = (false, None),
        }
    }
}

pub(super) struct Socket(pub TcpStream, pub Line);

impl AsyncRead for Socket {
    fn poll_read(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        buffer: &mut ReadBuf<'_>,
    ) -> Poll<io::Result<()>> {
        let polled = Pin::new(&mut self.0).poll_read(cx, buffer);
        let mut state = self.1.state();
        if polled.is_ready() && state.phase == Phase::Idle && !state.has_body {
            (state.phase, state.since) = (Phase::Opening, Instant::now());
        }
        polled
    }
}

impl AsyncWrite for Socket {
    fn poll_write(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        pieces: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let polled = Pin::new(&mut self.0).poll_write_vectored(cx, pieces);
        let mut state = self.1.state();
        match polled {
            Poll::Ready(Ok(bytes)) => {
                (state.held, state.unread) = (state.held.saturating_sub(bytes), None);
                if state.phase == Phase::Idle {
                    state.since = Instant::now();
                }
            }
            _ => state.unread = state.unread.or_else(|| Some(Instant::now())),
        }
        polled
    }

    fn is_write_vectored(&self) -> bool {
        true
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.0).poll_shutdown(cx)
    }
}
