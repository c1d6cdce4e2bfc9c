//! All that is particular to SQLite: its file, its settings, its threads and its one writer.

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags};
use tokio::sync::{Mutex as Turns, OwnedMutexGuard, oneshot};

use super::error::{StoreError, Stored};
use super::sql::{Cell, Database, Done, IfAbsent, Row, Sql, Statement, Transaction};
use super::time::Time;
use crate::Limits;

const PAGE_BYTES: u64 = 4096;
const READERS: usize = 4;

struct Sqlite {
    readers: Threads,
    /// After the readers, since the last connection to close tidies the log away.
    writer: Arc<Turns<Threads>>,
    patience: Duration,
}

/// The store's URL with its whole path, which shows a wrong working folder for what it is.
pub(super) fn name(path: &str) -> String {
    let path = path.strip_prefix("//").unwrap_or(path);
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.into());
    format!("sqlite:{}", whole.display())
}

pub(super) async fn open(
    path: &str,
    limits: &Limits,
    absent: IfAbsent,
) -> Stored<Arc<dyn Database>> {
    let path = path.strip_prefix("//").unwrap_or(path);
    if matches!(path, "" | ":memory:") || path.contains('?') {
        let why = "it must name a file, with no options, as in sqlite:data/app.db";
        return Err(StoreError::Unusable(why.into()));
    }
    let path = std::path::absolute(path)?;
    if absent == IfAbsent::Fail && !path.try_exists()? {
        return Err(StoreError::Absent);
    }
    create_private(&path)?;
    let patience = limits
        .store_timeout
        .min(Duration::from_millis(i32::MAX as u64));
    let pages = (limits.max_store / PAGE_BYTES).clamp(1, u64::from(u32::MAX - 1));
    let opening = tokio::task::spawn_blocking(move || {
        let connect = || connect(&path, patience, pages);
        let writer = Arc::new(Turns::new(Threads::new(vec![connect()?])?));
        #[cfg(unix)]
        make_private(&path);
        let readers = Threads::new((0..READERS).map(|_| connect()).collect::<Stored<_>>()?)?;
        Ok(Arc::new(Sqlite {
            readers,
            writer,
            patience,
        }) as _)
    });
    opening.await?
}

fn connect(path: &Path, patience: Duration, pages: u64) -> Stored<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let (connection, started) = (Connection::open_with_flags(path, flags)?, Instant::now());
    connection.busy_timeout(patience)?;
    connection.set_prepared_statement_cache_capacity(100);
    // SQLite does not wait for a lock here, so two servers that start together take turns.
    while let Err(error) = connection.execute_batch("PRAGMA journal_mode = WAL") {
        if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy)
            || started.elapsed() > patience
        {
            return Err(error.into());
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    let settings = "PRAGMA synchronous = FULL; PRAGMA secure_delete = ON";
    connection.execute_batch(&format!("{settings}; PRAGMA max_page_count = {pages}"))?;
    Ok(connection)
}

/// An existing file is not opened here: closing it would drop this process's locks on it.
fn create_private(path: &Path) -> Stored<()> {
    let mut options = OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(StoreError::Unusable("its folder does not exist".into()))
        }
        Err(error) if error.kind() != ErrorKind::AlreadyExists => Err(error.into()),
        _ => Ok(()),
    }
}

/// Takes a copied or restored store away from other users: whoever opens it can mint tokens.
#[cfg(unix)]
fn make_private(path: &Path) {
    use std::os::unix::fs::PermissionsExt;
    for suffix in ["", "-wal", "-shm"] {
        let mut file = path.as_os_str().to_owned();
        file.push(suffix);
        if std::fs::metadata(&file).is_ok_and(|it| it.permissions().mode() & 0o077 != 0)
            && let Err(error) = std::fs::set_permissions(&file, PermissionsExt::from_mode(0o600))
        {
            tracing::warn!(%error, "other users can open {}", file.display());
        }
    }
}

type Job = Box<dyn FnOnce(&Connection) + Send>;

/// Connections that each have a thread, and take jobs in order from one queue.
struct Threads {
    queue: mpsc::Sender<Job>,
    threads: Vec<JoinHandle<()>>,
}

impl Threads {
    fn new(connections: Vec<Connection>) -> Stored<Self> {
        let (queue, jobs) = mpsc::channel::<Job>();
        let jobs = Arc::new(Mutex::new(jobs));
        let threads = connections.into_iter().map(|connection| {
            let jobs = Arc::clone(&jobs);
            let all = std::iter::from_fn(move || jobs.lock().ok()?.recv().ok());
            std::thread::Builder::new().spawn(move || all.for_each(|job| job(&connection)))
        });
        Ok(Self {
            queue,
            threads: threads.collect::<Result<_, _>>()?,
        })
    }

    /// The job runs even if its answer is not awaited.
    fn ask<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Connection) -> Stored<T> + Send + 'static,
    ) -> BoxFuture<'static, Stored<T>> {
        let (reply, answer) = oneshot::channel();
        let _shows_in_the_answer = self
            .queue
            .send(Box::new(move |it| drop(reply.send(job(it)))));
        Box::pin(async { answer.await? })
    }
}

impl Drop for Threads {
    fn drop(&mut self) {
        self.queue = mpsc::channel().0;
        self.threads
            .drain(..)
            .for_each(|thread| drop(thread.join()));
    }
}

fn execute(connection: &Connection, Statement { text, values }: Statement) -> Stored<Done> {
    let mut statement = connection.prepare_cached(&text)?;
    // To SQLite `$2` is a name, and its position is where it first appears.
    for (number, value) in (1..).zip(&values) {
        match (statement.parameter_index(&format!("${number}"))?, value) {
            (Some(at), Cell::Text(text)) => statement.raw_bind_parameter(at, text)?,
            (Some(at), Cell::Integer(integer)) => statement.raw_bind_parameter(at, integer)?,
            (None, _) => {}
        }
    }
    let (mut found, mut rows) = (statement.raw_query(), Vec::<Row>::new());
    while let Some(row) = found.next()? {
        // Not before the first row: after a migration, that step is what renews a `SELECT *`.
        let names = (0..row.as_ref().column_count()).map(|at| row.as_ref().column_name(at));
        let columns = match rows.first() {
            Some(first) => Arc::clone(&first.columns),
            None => names
                .map(|it| it.map(Into::into))
                .collect::<Result<_, _>>()?,
        };
        let cell = |index| match row.get_ref(index)? {
            ValueRef::Integer(integer) => Ok(Cell::Integer(Some(integer))),
            _ => row.get(index).map(Cell::Text),
        };
        let cells = (0..columns.len()).map(cell).collect::<Result<_, _>>()?;
        rows.push(Row { columns, cells });
    }
    Ok(Done {
        rows,
        changed: connection.changes(),
    })
}

impl Sqlite {
    async fn writer(&self) -> Stored<OwnedMutexGuard<Threads>> {
        let turn = tokio::time::timeout(self.patience, Arc::clone(&self.writer).lock_owned());
        turn.await.map_err(|_| StoreError::Busy)
    }
}

#[async_trait]
impl Sql for Sqlite {
    async fn run(&self, statement: Statement) -> Stored<Done> {
        let (asked, patience) = (Instant::now(), self.patience);
        self.readers
            .ask(move |connection| match asked.elapsed() > patience {
                true => Err(StoreError::Busy),
                false => execute(connection, statement),
            })
            .await
    }
}

#[async_trait]
impl Database for Sqlite {
    async fn begin(&self, _: Option<&str>) -> Stored<(Arc<dyn Transaction>, Time)> {
        // Made first, so that a `begin` which is cancelled is rolled back too.
        let writing = Writing(self.writer().await?);
        // It takes the write lock at once, and so never fails halfway for want of it.
        writing
            .0
            .ask(|it| Ok(it.execute_batch("BEGIN IMMEDIATE")?))
            .await?;
        Ok((Arc::new(writing) as _, self.now()))
    }

    fn now(&self) -> Time {
        Time(chrono::Utc::now().timestamp_millis())
    }

    fn is_local(&self) -> bool {
        true
    }

    /// Waits only briefly for readers, since every writer waits for this.
    async fn scrub(&self) -> Stored<()> {
        let patience = self.patience;
        let truncate = move |connection: &Connection| {
            connection.busy_timeout(Duration::from_millis(200))?;
            let done = connection.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)");
            Ok(connection.busy_timeout(patience).and(done)?)
        };
        self.writer().await?.ask(truncate).await
    }

    fn receipt_caller(&self) -> &'static str {
        "CASE WHEN json_valid(receipt) THEN receipt ->> 'caller' END"
    }
}

struct Writing(OwnedMutexGuard<Threads>);

impl Writing {
    /// When the disk is full SQLite rolls back by itself. What followed would each commit alone.
    fn within<T: Send + 'static>(
        &self,
        job: impl FnOnce(&Connection) -> Stored<T> + Send + 'static,
    ) -> BoxFuture<'static, Stored<T>> {
        self.0.ask(|connection| match connection.is_autocommit() {
            true => Err(StoreError::RolledBack),
            false => job(connection),
        })
    }
}

#[async_trait]
impl Sql for Writing {
    async fn run(&self, statement: Statement) -> Stored<Done> {
        self.within(|it| execute(it, statement)).await
    }
}

#[async_trait]
impl Transaction for Writing {
    async fn script(&self, text: String) -> Stored<()> {
        self.within(move |it| Ok(it.execute_batch(&text)?)).await
    }

    async fn commit(&self) -> Stored<()> {
        self.script("COMMIT".into()).await
    }
}

impl Drop for Writing {
    /// After a commit there is nothing to roll back.
    fn drop(&mut self) {
        drop(self.within(|it| Ok(it.execute_batch("ROLLBACK")?)));
    }
}
