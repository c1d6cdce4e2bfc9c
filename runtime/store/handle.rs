//! An open store.

use std::ops::Deref;
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::Duration;

use tokio::runtime::{Builder, Handle};
use tokio::sync::mpsc::{UnboundedSender, unbounded_channel};
use tokio::sync::oneshot;

use super::error::{StoreError, Stored};
use super::queue::Job;
use super::reader::Reader;
use super::sql::{Database, Dialect};
use super::time::Time;
use super::turn::Turn;
use super::tx::Tx;
use super::writer;

#[derive(Clone)]
pub(crate) struct Store {
    reader: Reader,
    database: Arc<dyn Database>,
    jobs: UnboundedSender<Job>,
    runtime: Handle,
    /// Last, since the thread ends when `jobs` is gone.
    _thread: Arc<Joined>,
}

/// So that the database is closed by the time that a process ends.
struct Joined(Option<JoinHandle<()>>);

impl Drop for Joined {
    fn drop(&mut self) {
        let is_another = |it: &JoinHandle<()>| it.thread().id() != std::thread::current().id();
        let _logged = self.0.take().filter(is_another).map(JoinHandle::join);
    }
}

impl Deref for Store {
    type Target = Reader;
    fn deref(&self) -> &Reader {
        &self.reader
    }
}

impl Store {
    /// Starts the store's thread, and opens the database there.
    pub(super) async fn start(
        open: impl AsyncFnOnce() -> Stored<Arc<dyn Database>> + Send + 'static,
        patience: Duration,
    ) -> Stored<Self> {
        let ((jobs, asked), (tell, opened)) = (unbounded_channel(), oneshot::channel());
        let work = move || match Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => {
                runtime.block_on(async {
                    let database = open().await;
                    let _unwanted = tell.send(database.clone().map(|it| (it, Handle::current())));
                    if let Ok(database) = database {
                        writer::write(&*database, asked, patience).await;
                        database.close().await;
                    }
                });
                runtime.shutdown_background();
            }
            Err(error) => drop(tell.send(Err(error.into()))),
        };
        let thread = std::thread::Builder::new().name("store".into());
        // Inputs are walked and dropped there, to the depth that the store holds.
        let thread = thread.stack_size(8 << 20).spawn(work)?;
        let (database, runtime) = opened.await??;
        Ok(Self {
            reader: Reader::new(database.clone()),
            database,
            jobs,
            runtime,
            _thread: Arc::new(Joined(Some(thread))),
        })
    }

    pub(super) fn dialect(&self) -> &'static Dialect {
        self.database.dialect()
    }

    /// Runs `body` as a transaction, which is kept unless it gives an error, and answers once that
    /// is on the disk.
    ///
    /// It runs on the store's thread, so it must call none of the application's code. It may run
    /// twice, so it must change nothing but the store.
    pub fn write<T, E, F>(
        &self,
        turn: Turn,
        body: F,
    ) -> impl Future<Output = Result<T, E>> + Send + use<T, E, F>
    where
        T: Send + 'static,
        E: From<StoreError> + Send + 'static,
        F: AsyncFn(&mut Tx) -> Result<T, E> + Send + 'static,
    {
        let (reply, answer) = oneshot::channel();
        let _shows_in_the_answer = self.jobs.send(Job::new(turn, body, reply));
        async { answer.await.map_err(StoreError::from)?? }
    }

    /// Runs `chore` on the store's thread, until the store is dropped.
    pub fn spawn(&self, chore: impl Future<Output = ()> + Send + 'static) {
        self.runtime.spawn(chore);
    }

    /// Whether the database is on this machine.
    pub fn is_local(&self) -> bool {
        self.database.is_local()
    }

    /// The database's time, without asking it.
    pub fn now(&self) -> Time {
        self.database.now()
    }

    /// Leaves nothing that was deleted in SQLite's files. Every writer waits for it.
    pub async fn compact(&self) -> Stored<()> {
        let database = Arc::clone(&self.database);
        self.runtime
            .spawn(async move { database.compact().await })
            .await?
    }

    /// Removes what was deleted from SQLite's log as well, if no reader is in the way.
    pub async fn scrub(&self) -> Stored<()> {
        let scrub = async |tx: &mut Tx| {
            tx.erased_secret = true;
            Ok(())
        };
        self.write(Turn::about("the log"), scrub).await
    }
}
