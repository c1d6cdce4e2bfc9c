//! Reads outside a transaction. Those of one text that wait together are sent as one.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use futures_util::FutureExt;
use tokio::runtime::Handle;
use tokio::sync::{Semaphore, oneshot};

use super::batch;
use super::pool::{Pool, failure, is_refusal, within};
use crate::store::error::{StoreError, Stored};
use crate::store::sql::{Cell, Done, Statement};

/// Beside the writers' own, so that writers who wait for a lock never hold them up.
const CONNECTIONS: usize = 8;
/// A report for the operator may read a whole table.
const LONGEST: Duration = Duration::from_secs(30);
const RECONNECT: Duration = Duration::from_millis(100);

type Text = Cow<'static, str>;
type Waiting = Vec<(Statement, oneshot::Sender<Stored<Done>>)>;

pub(super) struct Readers {
    pool: Arc<Pool>,
    runtime: Handle,
    patience: Duration,
    connections: Semaphore,
    /// A text is here for as long as a task serves it.
    waiting: Mutex<HashMap<Text, Waiting>>,
}

impl Readers {
    pub fn new(pool: &Arc<Pool>, patience: Duration) -> Arc<Self> {
        Arc::new(Self {
            pool: Arc::clone(pool),
            runtime: Handle::current(),
            patience,
            connections: Semaphore::new(CONNECTIONS),
            waiting: Mutex::default(),
        })
    }

    fn waiting(&self) -> MutexGuard<'_, HashMap<Text, Waiting>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn read(self: &Arc<Self>, select: Statement) -> Stored<Done> {
        // It would fail the others too.
        if (select.values.iter()).any(|it| matches!(it, Cell::Text(Some(it)) if it.contains('\0')))
        {
            return Err(StoreError::Unusable("it can't hold a NUL".into()));
        }
        let ((reply, answer), text) = (oneshot::channel(), select.text.clone());
        let serve = || {
            self.runtime.spawn(Arc::clone(self).serve(text.clone()));
            Vec::new()
        };
        (self.waiting().entry(text.clone()).or_insert_with(serve)).push((select, reply));
        answer.await?
    }

    async fn serve(self: Arc<Self>, text: Text) {
        loop {
            let _connection = self.connections.acquire().await;
            let (selects, replies): (Vec<_>, Vec<_>) = {
                let mut waiting = self.waiting();
                match waiting.get_mut(&text).filter(|it| !it.is_empty()) {
                    Some(reads) => reads.drain(..).unzip(),
                    None => return drop(waiting.remove(&text)),
                }
            };
            match self.ask(selects).await {
                Ok(done) => {
                    (replies.into_iter().zip(done)).for_each(|(to, it)| drop(to.send(Ok(it))))
                }
                Err(error) => {
                    (replies.into_iter()).for_each(|to| drop(to.send(Err(error.clone()))))
                }
            }
        }
    }

    /// Waits for a server that is restarting.
    async fn ask(&self, selects: Vec<Statement>) -> Stored<Vec<Done>> {
        let asked = Instant::now();
        loop {
            let error = match within(self.patience, self.pool.take()).await {
                Ok(mut link) => match within(
                    LONGEST.max(self.patience),
                    batch::run(&mut link, selects.clone()).map(Ok),
                )
                .await?
                {
                    Ok(done) => {
                        self.pool.give_back(link);
                        return Ok(done);
                    }
                    Err(error) if is_refusal(&error) => {
                        return Err(failure(error));
                    }
                    Err(error) => failure(error),
                },
                Err(error) => error,
            };
            if asked.elapsed() > self.patience {
                return Err(error);
            }
            tokio::time::sleep(RECONNECT).await;
        }
    }
}
