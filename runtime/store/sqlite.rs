//! All that is particular to SQLite: its file, its settings and its one writer.

use std::fs::OpenOptions;
use std::io::ErrorKind;
use std::path::Path;
use std::time::{Duration, Instant};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::{AnyConnection, AnyPool, AssertSqlSafe, ConnectOptions, Connection, Executor};

use super::{Database, IfAbsent, Store, StoreError, Stored, no_store};
use crate::Limits;

/// Takes the write lock at once, so that a transaction never fails halfway for want of it.
pub(super) const BEGIN: &str = "BEGIN IMMEDIATE";
const PAGE_BYTES: u64 = 4096;
const READERS: u32 = 4;

/// The `caller` of the JSON in the column `receipt`.
pub(super) const RECEIPT_CALLER: &str =
    "CASE WHEN json_valid(receipt) THEN receipt ->> 'caller' END";

/// The store's URL with its whole path, which shows a wrong working folder for what it is.
pub(super) fn name(path: &str) -> String {
    let path = path.strip_prefix("//").unwrap_or(path);
    let whole = std::path::absolute(path).unwrap_or_else(|_| path.into());
    format!("sqlite:{}", whole.display())
}

pub(super) async fn open(path: &str, limits: &Limits, absent: IfAbsent) -> Stored<Store> {
    let path = path.strip_prefix("//").unwrap_or(path);
    if matches!(path, "" | ":memory:") || path.contains('?') {
        let why = "it must name a file, with no options, as in sqlite:data/app.db";
        return Err(StoreError(why.into()));
    }
    let path = std::path::absolute(path)?;
    if absent == IfAbsent::Fail && !path.try_exists()? {
        return Err(no_store());
    }
    create_private(&path)?;
    let encoded = percent_encode(path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
    sqlx::any::install_default_drivers();
    let options: AnyConnectOptions = format!("sqlite:{encoded}").parse()?;
    let options = options.disable_statement_logging();
    switch_to_wal(&options, limits.store_timeout).await?;
    #[cfg(unix)]
    make_private(&path);

    let settings = format!(
        "PRAGMA busy_timeout = {}; PRAGMA synchronous = FULL; PRAGMA secure_delete = ON;
         PRAGMA max_page_count = {}",
        limits.store_timeout.as_millis().min(i32::MAX as u128),
        (limits.max_store / PAGE_BYTES).clamp(1, u64::from(u32::MAX - 1)),
    );
    let pool = |size| {
        let settings = settings.clone();
        AnyPoolOptions::new()
            .max_connections(size)
            .acquire_timeout(limits.store_timeout)
            .test_before_acquire(false)
            .after_connect(move |connection, _| {
                let settings = AssertSqlSafe(settings.clone());
                Box::pin(async move { connection.execute(settings).await.map(drop) })
            })
    };
    // When the disk is full SQLite rolls back by itself, and the driver never learns that the
    // transaction is over. Such a connection is replaced.
    let writers = pool(1).after_release(|connection, _| {
        Box::pin(async move {
            connection.ping().await?;
            Ok(!connection.is_in_transaction())
        })
    });
    let writers = writers.connect_lazy_with(options.clone());
    let readers = pool(READERS).connect_lazy_with(options);
    Ok(Store::new(Database::Sqlite, readers, writers))
}

/// An existing file is not opened here: closing it would drop this process's locks on it.
fn create_private(path: &Path) -> Stored<()> {
    let mut options = OpenOptions::new();
    options.write(true).create_new(true);
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    match options.open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(StoreError("its folder does not exist".into()))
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

/// SQLite does not wait for a lock here, so two servers that start together take turns.
async fn switch_to_wal(options: &AnyConnectOptions, patience: Duration) -> Stored<()> {
    const BUSY: &str = "5";
    let started = Instant::now();
    let mut connection = AnyConnection::connect_with(options).await?;
    loop {
        match connection.execute("PRAGMA journal_mode = WAL").await {
            Ok(_) => return Ok(connection.close().await?),
            Err(sqlx::Error::Database(error))
                if error.code().as_deref() == Some(BUSY) && started.elapsed() < patience =>
            {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
            Err(error) => return Err(error.into()),
        }
    }
}

/// Waits only briefly for readers, since every writer waits for this.
pub(super) async fn truncate_log(writers: &AnyPool) -> Stored<()> {
    let mut connection = writers.acquire().await?;
    let usual = sqlx::query_scalar("PRAGMA busy_timeout").fetch_one(&mut *connection);
    let usual: i64 = usual.await?;
    let steps = format!(
        "PRAGMA busy_timeout = 200; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA busy_timeout = {usual}"
    );
    let done = connection.execute(AssertSqlSafe(steps)).await;
    Ok(done.map(drop).inspect_err(|_| connection.close_on_drop())?)
}
