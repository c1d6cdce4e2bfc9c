//! All that is particular to SQLite: its file, its settings, its threads and its one writer.

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::{Arc, Mutex, mpsc};
use std::thread::{JoinHandle, sleep};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use rusqlite::types::ValueRef;
use rusqlite::{Connection, ErrorCode, OpenFlags, OptionalExtension};
use tokio::sync::{Mutex as Turns, OwnedMutexGuard, oneshot};

use super::error::{StoreError, Stored};
use super::sql::{Begun, Cell, Database, Dialect, Done, IfAbsent, Row, Session, Sql, Statement};
use super::time::Time;
use super::turn::Turn;
use crate::Limits;

const PAGE_BYTES: u64 = 4096;
const READERS: usize = 4;
/// SQLite has no queue for its lock. So a writer asks for it often, and one that has held it for a
/// `STREAK` leaves it free for a `PAUSE`, in which another process finds it.
const ASK_EVERY: Duration = Duration::from_micros(250);
const STREAK: Duration = Duration::from_millis(50);
const PAUSE: Duration = Duration::from_millis(1);
const ASKS: i32 = 200;

struct Sqlite {
    readers: Threads,
    /// A reader for the asking thread itself. As there is one, a slow disk holds up one such thread.
    near: Mutex<(Connection, Arc<[String]>)>,
    /// After the readers, since the last connection to close tidies the log away.
    writer: Arc<Turns<Writer>>,
    patience: Duration,
    /// Past this many pages, the rest is kept for the calls that are running.
    most_for_new_work: i64,
}

struct Writer {
    connection: Connection,
    streak_began: Instant,
    last_ended: Instant,
}

/// The store's URL with its whole path, which shows a wrong working folder for what it is.
pub(super) fn name(path: &str) -> String {
    let path = path.strip_prefix("//").unwrap_or(path);
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.into());
    format!("sqlite:{}", whole.display())
}

pub(super) fn open(path: &str, limits: &Limits, absent: IfAbsent) -> Stored<Arc<dyn Database>> {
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
    let connect = || connect(&path, patience, pages);
    let mut connection = connect()?;
    connection.busy_handler(Some(|asks| {
        sleep(ASK_EVERY);
        asks < ASKS
    }))?;
    // A savepoint's journal holds secrets, so it goes to no file.
    connection.execute_batch(
        "PRAGMA temp_store = MEMORY; PRAGMA cache_size = -4096; PRAGMA wal_autocheckpoint = 4096",
    )?;
    #[cfg(unix)]
    make_private(&path);
    Ok(Arc::new(Sqlite {
        readers: Threads::new((0..READERS).map(|_| connect()).collect::<Stored<_>>()?)?,
        near: Mutex::new((connect()?, Arc::default())),
        writer: Arc::new(Turns::new(Writer {
            connection,
            streak_began: Instant::now(),
            last_ended: Instant::now(),
        })),
        patience,
        most_for_new_work: (pages - (pages / 16).min(1 << 14)).try_into()?,
    }))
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
        sleep(Duration::from_millis(10));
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

    async fn ask(
        &self,
        job: impl FnOnce(&Connection) -> Stored<Done> + Send + 'static,
    ) -> Stored<Done> {
        let (reply, answer) = oneshot::channel();
        let job = move |connection: &Connection| drop(reply.send(job(connection)));
        let _shows_in_the_answer = self.queue.send(Box::new(job)).is_ok();
        answer.await?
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

/// `known` are the columns of the statement before, which is mostly of the same text.
fn execute(
    connection: &Connection,
    Statement { text, values }: Statement,
    known: &mut Arc<[String]>,
) -> Stored<Done> {
    // To SQLite `$2` is a name, whose position is where it first appears.
    let mut statement = connection.prepare_cached(&text.replace('$', "?"))?;
    for (at, value) in (1..=statement.parameter_count()).zip(&values) {
        match value {
            Cell::Text(text) => statement.raw_bind_parameter(at, text)?,
            Cell::Integer(integer) => statement.raw_bind_parameter(at, integer)?,
        }
    }
    let (mut found, mut rows) = (statement.raw_query(), Vec::<Row>::new());
    while let Some(row) = found.next()? {
        // Not before the first row: after a migration, that step is what renews a `SELECT *`.
        let names =
            (0..row.as_ref().column_count()).filter_map(|at| row.as_ref().column_name(at).ok());
        if rows.is_empty() && !names.clone().eq(known.iter()) {
            *known = names.map(Into::into).collect();
        }
        let mut cells = Vec::with_capacity(known.len());
        for index in 0..known.len() {
            cells.push(match row.get_ref(index)? {
                ValueRef::Integer(integer) => Cell::Integer(Some(integer)),
                _ => Cell::Text(row.get(index)?),
            });
        }
        rows.push(Row {
            columns: Arc::clone(known),
            cells,
        });
    }
    Ok(Done {
        rows,
        changed: connection.changes(),
    })
}

#[async_trait]
impl Sql for Sqlite {
    async fn run(&self, statement: Statement) -> Stored<Done> {
        let (asked, patience) = (Instant::now(), self.patience);
        self.readers
            .ask(move |connection| match asked.elapsed() > patience {
                true => Err(StoreError::Busy),
                false => execute(connection, statement, &mut Arc::default()),
            })
            .await
    }

    /// Waking a reader's thread would cost more than the statement.
    async fn seek(&self, statement: Statement) -> Stored<Done> {
        if let Ok((connection, columns)) = self.near.try_lock().as_deref_mut() {
            return execute(connection, statement, columns);
        }
        self.run(statement).await
    }
}

#[async_trait]
impl Database for Sqlite {
    async fn begin(&self, turns: &[&Turn], _may_wait: bool) -> Stored<Begun> {
        // The thread has timers and requests to see to, and nothing below waits for them.
        tokio::task::yield_now().await;
        let mut writer = Arc::clone(&self.writer).lock_owned().await;
        if writer.last_ended.elapsed() < PAUSE && writer.streak_began.elapsed() > STREAK {
            sleep(PAUSE);
        }
        if writer.last_ended.elapsed() >= PAUSE {
            writer.streak_began = Instant::now();
        }
        // It takes the write lock at once, and so never fails halfway for want of it.
        match writer.connection.execute_batch("BEGIN IMMEDIATE") {
            Err(error) if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) => {
                return Err(StoreError::Busy);
            }
            begun => begun?,
        }
        let writing = Writing(writer);
        let pages = |pragma| {
            let mut pragma = writing.0.connection.prepare_cached(pragma)?;
            pragma.query_row([], |row| row.get::<_, i64>(0))
        };
        let used = pages("PRAGMA page_count")? - pages("PRAGMA freelist_count")?;
        Ok(Begun {
            session: Box::new(writing),
            now: self.now(),
            held: vec![true; turns.len()],
            is_full: used > self.most_for_new_work,
        })
    }

    fn writers(&self) -> usize {
        1
    }

    fn now(&self) -> Time {
        Time(chrono::Utc::now().timestamp_millis())
    }

    fn is_local(&self) -> bool {
        true
    }

    /// Waits only briefly for readers, since every writer waits for this.
    async fn scrub(&self) -> Stored<()> {
        let writer = self.writer.lock().await;
        Ok((writer.connection).execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    /// `secure_delete` misses the copy that a row leaves behind when it moves to another page.
    async fn compact(&self) -> Stored<()> {
        let writer = self.writer.lock().await;
        let connection = &writer.connection;
        let insist = |statement| {
            let began = Instant::now();
            loop {
                // A checkpoint says in a row whether a reader was in its way.
                match connection
                    .query_row(statement, [], |row| row.get::<_, bool>(0))
                    .optional()
                {
                    Ok(None | Some(false)) => return Ok(()),
                    Err(error) if error.sqlite_error_code() != Some(ErrorCode::DatabaseBusy) => {
                        return Err(error.into());
                    }
                    _ if began.elapsed() > self.patience => return Err(StoreError::Busy),
                    _ => sleep(PAUSE),
                }
            }
        };
        // Its copy is as large as the store.
        connection.execute_batch("PRAGMA temp_store = FILE")?;
        let rewritten = insist("VACUUM");
        connection.execute_batch("PRAGMA temp_store = MEMORY")?;
        rewritten.and_then(|()| insist("PRAGMA wal_checkpoint(TRUNCATE)"))
    }

    fn dialect(&self) -> &'static Dialect {
        &Dialect {
            receipt_member: "CASE WHEN json_valid(receipt) THEN receipt ->> '{member}' END",
            skip_locked: "",
            needs_index_named: true,
            largest_group: 256,
        }
    }
}

/// Its statements block the store's thread, which has nothing better to do meanwhile.
struct Writing(OwnedMutexGuard<Writer>);

#[async_trait]
impl Session for Writing {
    async fn run(&mut self, statements: Vec<Statement>) -> Stored<Vec<Done>> {
        let (connection, mut known) = (&self.0.connection, Arc::default());
        (statements
            .into_iter()
            .map(|it| execute(connection, it, &mut known)))
        .collect()
    }

    async fn script(&mut self, text: &str) -> Stored<()> {
        Ok(self.0.connection.execute_batch(text)?)
    }

    async fn commit(mut self: Box<Self>, last: Vec<Statement>) -> Stored<()> {
        self.run(last).await?;
        let committed = self.script("COMMIT").await;
        committed.map_err(|error| StoreError::Unconfirmed(error.into()))
    }
}

impl Drop for Writing {
    fn drop(&mut self) {
        if !self.0.connection.is_autocommit() {
            let _the_next_begin_fails = self.0.connection.execute_batch("ROLLBACK");
        }
        self.0.last_ended = Instant::now();
    }
}
