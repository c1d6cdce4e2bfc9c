//! The items of an operation that has `stream: true`, as a handler gives them and a client gets them.

use std::future::ready;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures_util::stream::{self, BoxStream};
use futures_util::{FutureExt, Stream, StreamExt};
use tokio::sync::mpsc;

use crate::Problem;

/// Items that are made only as fast as they are read. An error is the last.
#[must_use = "nothing is made until it is read"]
pub struct Items<T, E = Problem>(BoxStream<'static, Result<T, E>>);

/// Where [`Items::generate`] puts its items.
pub struct Sink<T, E = Problem>(mpsc::Sender<Result<T, E>>);

impl<T: Send + 'static, E: Send + 'static> Items<T, E> {
    pub fn new(stream: impl Stream<Item = Result<T, E>> + Send + 'static) -> Self {
        Self(stream.boxed())
    }

    /// What `work` sends. It runs while the items are read, and is dropped when their reader leaves.
    pub fn generate<R>(work: impl FnOnce(Sink<T, E>) -> R) -> Self
    where
        R: Future<Output = Result<(), E>> + Send + 'static,
    {
        let (sender, mut receiver) = mpsc::channel(1);
        let working = work(Sink(sender.clone()));
        let working = async move {
            if let Err(error) = working.await {
                let _nobody_reads = sender.send(Err(error)).await;
            }
        };
        let sent = stream::poll_fn(move |cx| receiver.poll_recv(cx));
        Self::new(stream::select(
            sent,
            working.into_stream().filter_map(|()| ready(None)),
        ))
    }

    /// The next item, or `None` at the end.
    pub async fn next(&mut self) -> Option<Result<T, E>> {
        self.0.next().await
    }
}

impl<T, E> Sink<T, E> {
    /// Waits until the item is taken.
    pub async fn send(&self, item: T) {
        if self.0.send(Ok(item)).await.is_err() || self.0.reserve().await.is_err() {
            tokio::task::yield_now().await;
        }
    }
}

impl<T, E> Stream for Items<T, E> {
    type Item = Result<T, E>;

    fn poll_next(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        self.0.poll_next_unpin(cx)
    }
}

impl<T, E> std::fmt::Debug for Items<T, E> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Items")
    }
}
