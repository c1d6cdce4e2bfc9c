//! Follows a running call: its progress goes to the host, and the host's cancellation to it.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use rmcp::model::{ProgressNotificationParam, RequestId};
use tokio_util::sync::CancellationToken;

use super::visit::Visit;
use crate::app::{Progress, Watcher};
use crate::calls::{Answer, Endpoint, withdrawn};

/// The least time between two notifications of one call.
const PAUSE: Duration = Duration::from_millis(20);

/// The calls that this process runs, by their session and their id in it.
#[derive(Default)]
pub(crate) struct Running(Mutex<HashMap<(String, RequestId), CancellationToken>>);

/// The one session of a server on stdio.
pub(super) const STDIO: &str = "stdio";

struct Entered<'a>(&'a Running, (String, RequestId));

impl Drop for Entered<'_> {
    fn drop(&mut self) {
        self.0.all().remove(&self.1);
    }
}

impl Running {
    fn all(&self) -> MutexGuard<'_, HashMap<(String, RequestId), CancellationToken>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn cancel(&self, session: &str, id: RequestId) {
        if let Some(cancellation) = self.all().get(&(session.to_owned(), id)) {
            cancellation.cancel();
        }
    }

    /// A read that keeps no state is dropped when it is cancelled, or its host hangs up. Any other call
    /// is only asked to stop, and not for a lost connection, after which the host repeats it.
    pub(super) async fn follow(
        &self,
        visit: &Visit<'_>,
        endpoint: &Endpoint,
        watcher: &Watcher,
        call: impl Future<Output = Answer>,
    ) -> Answer {
        let session = visit
            .head
            .map_or(Some(STDIO), |_| visit.exchange.session.as_deref());
        let _entered = session.map(|session| {
            let key = (session.to_owned(), visit.id.clone());
            self.all().insert(key.clone(), watcher.cancellation.clone());
            Entered(self, key)
        });
        let may_drop = endpoint.duties.may_be_dropped();
        let (token, mut reports) = (
            visit.meta.get_progress_token().zip(visit.context),
            watcher.progress.subscribe(),
        );
        let mut sent = None;
        let mut notify = async |progress: Option<Progress>| {
            // The protocol has it grow with each notification.
            let Some((Progress { done, total, text }, (token, context))) = progress
                .filter(|it| Some(it.done) > sent)
                .zip(token.clone())
            else {
                return;
            };
            sent = Some(done);
            let mut report = ProgressNotificationParam::new(token, done as f64);
            (report.total, report.message) = (
                total.map(|it| it as f64),
                Some(text).filter(|it| !it.is_empty()),
            );
            let _or_it_has_left = context.peer.notify_progress(report).await;
        };
        let forwarding = async {
            while token.is_some() && reports.changed().await.is_ok() {
                let latest = reports.borrow_and_update().clone();
                notify(latest).await;
                tokio::time::sleep(PAUSE).await;
            }
            std::future::pending().await
        };
        let answer = tokio::select! {
            biased;
            answer = call => answer,
            () = watcher.cancellation.cancelled(), if may_drop => return Err(withdrawn()).into(),
            () = visit.left(), if may_drop => return Err(withdrawn()).into(),
            never = forwarding => never,
        };
        let last = watcher.progress.borrow().clone();
        notify(last).await;
        answer
    }
}
