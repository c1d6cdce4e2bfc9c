//! All that is particular to PostgreSQL: its URL, its locks and its clock.

use std::net::IpAddr;
use std::time::Duration;

use sha2::{Digest, Sha256};
use sqlx::any::{AnyConnectOptions, AnyPoolOptions};
use sqlx::postgres::{PgConnectOptions, PgSslMode};
use sqlx::{Any, AnyConnection, AnyPool, AssertSqlSafe, ConnectOptions, Connection, Transaction};

use super::{Database, Store, StoreError, Stored, Time};
use crate::Limits;

/// Of each pool. Readers have their own, so that writers who wait for a lock never hold them up.
const CONNECTIONS: u32 = 8;
/// The first half of the advisory locks: "opge", "opgf" and "opgg" in ASCII.
const STORE_LOCK: i32 = 0x6f70_6765;
const CALLER_LOCK: i32 = STORE_LOCK + 1;
const TENANT_LOCK: i32 = STORE_LOCK + 2;
/// The `caller` of the JSON in the column `receipt`. The whole of it may hold a `\u0000`, which
/// PostgreSQL's JSON can't.
pub(super) const RECEIPT_CALLER: &str =
    r#"CAST(substring(receipt from '"caller":("(?:[^"\\]|\\.)*")') AS json) #>> '{}'"#;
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

/// No error repeats the URL or a part of it that could be a password.
pub(super) async fn open(url: &str, limits: &Limits) -> Stored<Store> {
    sqlx::any::install_default_drivers();
    let options = parse(url)?.disable_statement_logging();
    let patience = limits.store_timeout;
    // A pool would only say that it timed out.
    let first = tokio::time::timeout(patience, AnyConnection::connect_with(&options)).await;
    let mut first = match first.map_err(|_| StoreError("the server does not answer".into()))? {
        // Without the driver's addition, a line of PostgreSQL's source.
        Err(sqlx::Error::Database(refusal)) => return Err(StoreError(refusal.message().into())),
        Err(error) if is_about_tls(&error) => {
            return Err(StoreError(format!(
                "{error}; give its URL the certificate of the server's authority as \
                 `sslrootcert=FILE` and the host that the server's certificate names, or choose \
                 another `sslmode`: `require` verifies nothing, and `disable` encrypts nothing"
            )));
        }
        other => other?,
    };
    let encoding = sqlx::query_scalar("SELECT current_setting('server_encoding')");
    let encoding: String = encoding.fetch_one(&mut first).await?;
    first.close().await?;
    if !matches!(encoding.as_str(), "UTF8" | "SQL_ASCII") {
        return Err(StoreError(format!(
            "its encoding, {encoding}, can't hold every input; create it with ENCODING 'UTF8'"
        )));
    }
    // A connection is tested before each use, so a restarted database is found again.
    let pool = || {
        AnyPoolOptions::new()
            .max_connections(CONNECTIONS)
            .acquire_timeout(patience)
            .connect_lazy_with(options.clone())
    };
    let is_local = is_local(&PgConnectOptions::from_url(&options.database_url)?);
    Ok(Store::new(
        Database::Postgres { patience, is_local },
        pool(),
        pool(),
    ))
}

fn parse(url: &str) -> Stored<AnyConnectOptions> {
    // With a bare `/`, `?` or `#` in it, a password would be read as a host or a database.
    let whole = |options: &AnyConnectOptions| {
        let url = &options.database_url;
        let mut names = url.query_pairs().map(|(name, _)| name);
        url.fragment().is_none() && !url.path().contains('@') && !names.any(|it| it.contains('@'))
    };
    let mut options = url.parse().ok().filter(whole).ok_or_else(|| {
        let form = "postgres://USER:PASSWORD@HOST:PORT/DATABASE";
        StoreError(format!(
            "its URL is not of the form {form}; percent-encode the signs in a password"
        ))
    })?;
    let mut given = options.database_url.query_pairs();
    if !given.all(|(name, _)| PARAMETERS.contains(&&*name)) {
        let known = PARAMETERS.join(", ");
        return Err(StoreError(format!(
            "its URL has a parameter that is not one of {known}"
        )));
    }
    // The driver's own default sends the password to whoever answers.
    let chosen = options
        .database_url
        .query_pairs()
        .any(|it| it.0 == "sslmode")
        || std::env::var("PGSSLMODE").is_ok_and(|it| it.parse::<PgSslMode>().is_ok());
    if !chosen && !is_local(&PgConnectOptions::from_url(&options.database_url)?) {
        let mut query = options.database_url.query_pairs_mut();
        query.append_pair("sslmode", "verify-full");
    }
    Ok(options)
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
fn is_about_tls(error: &sqlx::Error) -> bool {
    match error {
        sqlx::Error::Io(error) => error.kind() == std::io::ErrorKind::InvalidData,
        other => matches!(other, sqlx::Error::Tls(_)),
    }
}

/// Begins a transaction that excludes the others of `caller`, or with none, all others.
///
/// At READ COMMITTED each statement sees what the lock's last holder wrote. The server ends the
/// session of a process that freezes while it holds a lock.
pub(super) async fn begin(
    writers: &AnyPool,
    caller: Option<&str>,
    patience: Duration,
) -> Stored<(Transaction<'static, Any>, Time)> {
    let locks = match caller.map(lock_of) {
        None => format!("SELECT pg_advisory_xact_lock({STORE_LOCK}, 0)"),
        Some(lock) => format!(
            "SELECT pg_advisory_xact_lock_shared({STORE_LOCK}, 0);
             SELECT pg_advisory_xact_lock({CALLER_LOCK}, {lock})"
        ),
    };
    let milliseconds = |time: Duration| time.as_millis().clamp(1, i32::MAX as u128);
    let begin = format!(
        "BEGIN ISOLATION LEVEL READ COMMITTED;
         SET LOCAL lock_timeout = {}; SET LOCAL idle_in_transaction_session_timeout = {};
         SET LOCAL client_min_messages = warning; {locks}",
        milliseconds(patience),
        milliseconds(patience.max(Duration::from_secs(5))),
    );
    let mut sql = writers.begin_with(AssertSqlSafe(begin)).await?;
    let clock = "SELECT CAST(floor(extract(epoch FROM clock_timestamp()) * 1000) AS BIGINT)";
    let now = sqlx::query_scalar(clock).fetch_one(&mut *sql).await?;
    Ok((sql, Time(now)))
}

/// Always after a caller's lock, so that the two can't deadlock.
pub(super) async fn lock_tenant(sql: &mut AnyConnection, tenant: &str) -> Stored<()> {
    let lock = format!(
        "SELECT pg_advisory_xact_lock({TENANT_LOCK}, {})",
        lock_of(tenant)
    );
    sqlx::raw_sql(AssertSqlSafe(lock)).execute(sql).await?;
    Ok(())
}

fn lock_of(name: &str) -> i32 {
    let hash = Sha256::digest(name);
    i32::from_be_bytes([0, hash[0], hash[1], hash[2]])
}
