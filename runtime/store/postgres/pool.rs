//! The connections to PostgreSQL. They live on the store's thread.

use std::error::Error as _;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio_postgres::Error;
use tokio_postgres::error::Severity;
use tokio_util::task::TaskTracker;

use super::link::{Link, Sent};
use super::url::Target;
use crate::store::error::{StoreError, Stored};

pub(super) struct Pool {
    target: Target,
    idle: Mutex<Vec<Link>>,
    drivers: TaskTracker,
    may_be_direct: AtomicBool,
}

impl Pool {
    pub fn new(target: Target) -> Self {
        Self {
            target,
            idle: Mutex::default(),
            drivers: TaskTracker::new(),
            may_be_direct: AtomicBool::new(true),
        }
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Link>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Its users bound how many there are.
    pub async fn take(&self) -> Sent<Link> {
        if let Some(link) =
            std::iter::from_fn(|| self.idle().pop()).find(|it| !it.client.is_closed())
        {
            return Ok(link);
        }
        let may_be_direct = self.may_be_direct.load(Ordering::Relaxed);
        let link = Link::open(&self.target, &self.drivers, may_be_direct).await?;
        self.may_be_direct.store(link.is_direct, Ordering::Relaxed);
        Ok(link)
    }

    /// For one that is in no transaction.
    pub fn give_back(&self, link: Link) {
        self.idle().push(link);
    }

    pub async fn close(&self) {
        self.idle().clear();
        self.drivers.close();
        let _cut_off = tokio::time::timeout(Duration::from_millis(200), self.drivers.wait()).await;
    }
}

/// Whether the server refused a statement, as against a connection that was lost.
pub(super) fn is_refusal(error: &Error) -> bool {
    (error.as_db_error()).is_some_and(|it| it.parsed_severity() == Some(Severity::Error))
}

/// Without the server's detail, which quotes values.
pub(super) fn failure(error: Error) -> StoreError {
    StoreError::Unusable(match (error.as_db_error(), error.source()) {
        (Some(refusal), _) => refusal.message().to_owned(),
        (None, Some(cause)) => format!("{error}: {cause}"),
        (None, None) => error.to_string(),
    })
}

/// A server that has frozen gives no error.
pub(super) async fn within<T>(time: Duration, work: impl Future<Output = Sent<T>>) -> Stored<T> {
    let done = tokio::time::timeout(time, work).await;
    done.map_err(|_| StoreError::Unusable("the server does not answer".into()))?
        .map_err(failure)
}
