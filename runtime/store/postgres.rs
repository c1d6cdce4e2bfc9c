//! All that is particular to PostgreSQL: its URL, its locks and its clock.

use std::net::IpAddr;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures_util::TryStreamExt;
use sha2::{Digest, Sha256};
use sqlx_core::column::Column;
use sqlx_core::connection::{ConnectOptions, Connection};
use sqlx_core::executor::Executor;
use sqlx_core::row::Row as _;
use sqlx_core::sql_str::AssertSqlSafe;
use sqlx_core::{Either, Error, Url};
use sqlx_postgres::{
    PgConnectOptions, PgConnection, PgPool, PgPoolOptions, PgSslMode, PgTransaction,
};

use super::error::{StoreError, Stored};
use super::sql::{Cell, Database, Done, Row, Sql, Statement, Transaction, sql};
use super::time::Time;
use crate::Limits;

/// Of each pool. Readers have their own, so that writers who wait for a lock never hold them up.
const CONNECTIONS: u32 = 8;
/// The id of that type. Every other column is text.
const BIGINT: u32 = 20;

/// The first half of the advisory locks: "opge", "opgf" and "opgg" in ASCII.
const STORE_LOCK: i32 = 0x6f70_6765;
const CALLER_LOCK: i32 = STORE_LOCK + 1;
const TENANT_LOCK: i32 = STORE_LOCK + 2;
/// The driver ignores any other, and logs it with its value.
const PARAMETERS: [&str; 11] = [
    "application_name",
    "dbname",
    "host",
    "options",
    "password",
    "port",
    "sslcert",
    "sslkey",
    "sslmode",
    "sslrootcert",
    "user",
];

struct Postgres {
    readers: PgPool,
    writers: PgPool,
    patience: Duration,
    is_local: bool,
    /// The last reading of the server's clock, and when it was taken.
    clock: Mutex<(Time, Instant)>,
}

/// No error repeats the URL or a part of it that could be a password.
pub(super) async fn open(url: &str, limits: &Limits) -> Stored<Arc<dyn Database>> {
    let options = parse(url)?.disable_statement_logging();
    let patience = limits.store_timeout;
    // A pool would only say that it timed out.
    let first = tokio::time::timeout(patience, PgConnection::connect_with(&options)).await;
    let mut first =
        match first.map_err(|_| StoreError::Unusable("the server does not answer".into()))? {
            // Without the driver's addition, a line of PostgreSQL's source.
            Err(Error::Database(refusal)) => {
                return Err(StoreError::Unusable(refusal.message().into()));
            }
            Err(error) if is_about_tls(&error) => {
                return Err(StoreError::Unusable(format!(
                    "{error}; give its URL the certificate of the server's authority as \
                 `sslrootcert=FILE` and the host that the server's certificate names, or choose \
                 another `sslmode`: `require` verifies nothing, and `disable` encrypts nothing"
                )));
            }
            other => other?,
        };
    let encoding = first.fetch_one("SELECT current_setting('server_encoding')");
    let encoding: String = encoding.await?.try_get(0)?;
    let clock = Mutex::new((now(&mut first).await?, Instant::now()));
    first.close().await?;
    if !matches!(encoding.as_str(), "UTF8" | "SQL_ASCII") {
        return Err(StoreError::Unusable(format!(
            "its encoding, {encoding}, can't hold every input; create it with ENCODING 'UTF8'"
        )));
    }
    // A connection is tested before each use, so a restarted database is found again.
    let pool = || {
        PgPoolOptions::new()
            .max_connections(CONNECTIONS)
            .acquire_timeout(patience)
            .connect_lazy_with(options.clone())
    };
    Ok(Arc::new(Postgres {
        readers: pool(),
        writers: pool(),
        patience,
        is_local: is_local(&options),
        clock,
    }))
}

fn parse(url: &str) -> Stored<PgConnectOptions> {
    // With a bare `/`, `?` or `#` in it, a password would be read as a host or a database.
    let whole = |url: &Url| {
        let mut names = url.query_pairs().map(|(name, _)| name);
        url.fragment().is_none() && !url.path().contains('@') && !names.any(|it| it.contains('@'))
    };
    let url: Url = url.parse().ok().filter(whole).ok_or_else(|| {
        let form = "postgres://USER:PASSWORD@HOST:PORT/DATABASE";
        StoreError::Unusable(format!(
            "its URL is not of the form {form}; percent-encode the signs in a password"
        ))
    })?;
    if !url
        .query_pairs()
        .all(|(name, _)| PARAMETERS.contains(&&*name))
    {
        let known = PARAMETERS.join(", ");
        return Err(StoreError::Unusable(format!(
            "its URL has a parameter that is not one of {known}"
        )));
    }
    // The driver's own default sends the password to whoever answers.
    let chosen = url.query_pairs().any(|it| it.0 == "sslmode")
        || std::env::var("PGSSLMODE").is_ok_and(|it| it.parse::<PgSslMode>().is_ok());
    let options = PgConnectOptions::from_url(&url)?;
    Ok(match chosen || is_local(&options) {
        true => options,
        false => options.ssl_mode(PgSslMode::VerifyFull),
    })
}

/// Whether the driver will use a local socket or loopback, by its own order of precedence.
fn is_local(options: &PgConnectOptions) -> bool {
    let host = options.get_host();
    if options.get_socket().is_some() || host.starts_with('/') {
        return true;
    }
    let address = |text: &str| text.parse::<IpAddr>().ok();
    let given = std::env::var("PGHOSTADDR").ok().and_then(|it| address(&it));
    match given.or_else(|| address(host.trim_matches(['[', ']']))) {
        Some(address) => address.to_canonical().is_loopback(),
        None => host.eq_ignore_ascii_case("localhost"),
    }
}

/// rustls reports a refused certificate as invalid data.
fn is_about_tls(error: &Error) -> bool {
    match error {
        Error::Io(error) => error.kind() == std::io::ErrorKind::InvalidData,
        other => matches!(other, Error::Tls(_)),
    }
}

async fn execute(
    connection: &mut PgConnection,
    Statement { text, values }: Statement,
) -> Stored<Done> {
    let query = sqlx_core::query::query(AssertSqlSafe(text.into_owned()));
    let query = values.into_iter().fold(query, |query, value| match value {
        Cell::Text(text) => query.bind(text),
        Cell::Integer(integer) => query.bind(integer),
    });
    let (mut results, mut done) = (connection.fetch_many(query), Done::default());
    while let Some(result) = results.try_next().await? {
        let row = match result {
            Either::Left(end) => {
                done.changed += end.rows_affected();
                continue;
            }
            Either::Right(row) => row,
        };
        let cell = |index| match row.column(index).type_info().oid().map(|it| it.0) {
            Some(BIGINT) => row.try_get(index).map(Cell::Integer),
            _ => row.try_get(index).map(Cell::Text),
        };
        let columns = match done.rows.first() {
            Some(first) => Arc::clone(&first.columns),
            None => row
                .columns()
                .iter()
                .map(|it| it.name().to_owned())
                .collect(),
        };
        let cells = (0..row.len()).map(cell).collect::<Result<_, _>>()?;
        done.rows.push(Row { columns, cells });
    }
    Ok(done)
}

async fn now(connection: &mut PgConnection) -> Stored<Time> {
    let clock = "SELECT CAST(floor(extract(epoch FROM clock_timestamp()) * 1000) AS BIGINT) AS now";
    let rows = execute(connection, sql!(clock)).await?.rows;
    rows.first().ok_or(Error::RowNotFound)?.get("now")
}

#[async_trait]
impl Sql for Postgres {
    async fn run(&self, statement: Statement) -> Stored<Done> {
        execute(&mut *self.readers.acquire().await?, statement).await
    }
}

#[async_trait]
impl Database for Postgres {
    /// At READ COMMITTED each statement sees what the lock's last holder wrote. The server ends the
    /// session of a process that freezes while it holds a lock.
    async fn begin(&self, topic: Option<&str>) -> Stored<(Arc<dyn Transaction>, Time)> {
        let locks = match topic.map(lock_of) {
            None => format!("SELECT pg_advisory_xact_lock({STORE_LOCK}, 0)"),
            Some(lock) => format!(
                "SELECT pg_advisory_xact_lock_shared({STORE_LOCK}, 0);
                 SELECT pg_advisory_xact_lock({CALLER_LOCK}, {lock})"
            ),
        };
        let milliseconds = |time: Duration| time.as_millis().clamp(1, i32::MAX as u128);
        let begin = format!(
            "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL lock_timeout = {};
             SET LOCAL idle_in_transaction_session_timeout = {};
             SET LOCAL client_min_messages = warning; {locks}",
            milliseconds(self.patience),
            milliseconds(self.patience.max(Duration::from_secs(5))),
        );
        let mut open = self.writers.begin_with(AssertSqlSafe(begin)).await?;
        let now = now(&mut open).await?;
        *self.clock.lock().unwrap_or_else(PoisonError::into_inner) = (now, Instant::now());
        Ok((Arc::new(Writing(Some(open).into())) as _, now))
    }

    fn now(&self) -> Time {
        let (time, read) = *self.clock.lock().unwrap_or_else(PoisonError::into_inner);
        time.plus(read.elapsed())
    }

    fn is_local(&self) -> bool {
        self.is_local
    }

    async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
    }

    /// The whole of a receipt may hold a `\u0000`, which PostgreSQL's JSON can't.
    fn receipt_caller(&self) -> &'static str {
        r#"CAST(substring(receipt from '"caller":("(?:[^"\\]|\\.)*")') AS json) #>> '{}'"#
    }
}

/// Empty once it has committed.
struct Writing(tokio::sync::Mutex<Option<PgTransaction<'static>>>);

#[async_trait]
impl Sql for Writing {
    async fn run(&self, statement: Statement) -> Stored<Done> {
        let mut open = self.0.lock().await;
        execute(open.as_mut().ok_or(StoreError::RolledBack)?, statement).await
    }
}

#[async_trait]
impl Transaction for Writing {
    async fn script(&self, text: String) -> Stored<()> {
        let mut open = self.0.lock().await;
        open.as_mut()
            .ok_or(StoreError::RolledBack)?
            .execute(AssertSqlSafe(text))
            .await?;
        Ok(())
    }

    /// Always after a caller's lock, so that the two can't deadlock.
    async fn lock_tenant(&self, tenant: &str) -> Stored<()> {
        self.script(format!(
            "SELECT pg_advisory_xact_lock({TENANT_LOCK}, {})",
            lock_of(tenant)
        ))
        .await
    }

    async fn commit(&self) -> Stored<()> {
        Ok(self
            .0
            .lock()
            .await
            .take()
            .ok_or(StoreError::RolledBack)?
            .commit()
            .await?)
    }
}

fn lock_of(name: &str) -> i32 {
    let hash = Sha256::digest(name);
    i32::from_be_bytes([0, hash[0], hash[1], hash[2]])
}
