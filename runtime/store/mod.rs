//! The store: tokens, budgets, runs, approvals and receipts in an SQL database.
//!
//! Only [`sqlite`] and `postgres` know which database that is. The statements elsewhere are ones
//! that the two share, and each rule about them is in `server::state`.

mod approvals;
#[cfg(feature = "artifacts")]
mod artifacts;
mod assign;
mod backlog;
mod budgets;
mod code_tokens;
mod digest;
mod owner;
mod plans;
#[cfg(feature = "postgres")]
mod postgres;
mod receipts;
mod runs;
mod schema;
mod scopes;
mod sqlite;
#[cfg(feature = "temporal")]
mod sweepers;
mod tokens;

use std::fmt;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use sqlx::any::AnyRow;
use sqlx::{Any, AnyPool, Row, Transaction};

use crate::json::DEEPEST;
use crate::{Limits, Problem, StartError};
pub(crate) use approvals::{Approval, ApprovalStatus};
pub(crate) use assign::Selection;
pub(crate) use code_tokens::CodeToken;
pub(crate) use digest::{hash, hash_sorted};
pub(crate) use owner::Owner;
pub(crate) use plans::{Node, Plan, Source};
pub(crate) use receipts::Signer;
pub(crate) use runs::{Recorded, Run};
#[cfg(feature = "artifacts")]
pub(crate) use {
    artifacts::{Kept, Role, Use},
    digest::hex,
};

/// The least that a file takes of a quota, so that empty ones are bounded too.
const LEAST_BYTES: u64 = 4096;

#[derive(Clone)]
pub(crate) struct Store {
    database: Database,
    readers: AnyPool,
    writers: AnyPool,
    /// The last reading of a database's own clock, and when it was taken.
    clock: Arc<Mutex<Option<(Time, Instant)>>>,
}

#[derive(Clone, Copy, PartialEq)]
enum Database {
    Sqlite,
    #[cfg(feature = "postgres")]
    Postgres {
        patience: Duration,
        is_local: bool,
    },
}

/// What opening a store does where there is none.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum IfAbsent {
    Create,
    Fail,
}

fn no_store() -> StoreError {
    let why = "there is none. Run this where the server runs, or give --store; to make a new \
               store, run `store migrate`";
    StoreError(why.into())
}

/// A transaction that writes. Dropped without a commit, it has changed nothing.
///
/// No two of them overlap for one caller, so what one reads of a caller's rows stays true until it
/// ends.
pub(crate) struct Tx<'a> {
    store: &'a Store,
    sql: Transaction<'static, Any>,
    /// When it began, by the database's clock.
    pub now: Time,
    /// Whether it deleted a value that must leave no trace in the files.
    erased_secret: bool,
}

impl Store {
    /// Opens the store of `service`, and migrates it as needed.
    pub async fn open(
        url: &str,
        service: &str,
        limits: &Limits,
        absent: IfAbsent,
    ) -> Result<Self, StartError> {
        // Any other URL than SQLite's is never repeated, since it may hold a password.
        let (name, store) = match url.split_once(':') {
            Some(("sqlite", path)) => {
                (sqlite::name(path), sqlite::open(path, limits, absent).await)
            }
            #[cfg(feature = "postgres")]
            Some(("postgres" | "postgresql", _)) => (
                "in PostgreSQL".to_owned(),
                postgres::open(url, limits).await,
            ),
            #[cfg(not(feature = "postgres"))]
            Some(("postgres" | "postgresql", _)) => {
                return Err(StartError::without("postgres", service));
            }
            _ => {
                let why = "name the store as sqlite:PATH or postgres://USER@HOST/DATABASE";
                return Err(StartError(why.into()));
            }
        };
        let opening = async {
            let store = store?;
            // Not through `tracing`, so that no log filter hides a start in the wrong place.
            match schema::migrate(&store, service, absent).await? {
                Some(0) => eprintln!("created the store {name}"),
                Some(_) => eprintln!("migrated the store {name}; an older server must not use it"),
                None => {}
            }
            Ok::<_, StoreError>(store)
        };
        (opening.await).map_err(|why| StartError(format!("can't open the store {name}: {why}")))
    }

    fn new(database: Database, readers: AnyPool, writers: AnyPool) -> Self {
        Self {
            database,
            readers,
            writers,
            clock: Arc::default(),
        }
    }

    /// A transaction that overlaps no other. In PostgreSQL it holds up every server, so it is for
    /// what is rare, or about no one caller.
    pub async fn write(&self) -> Stored<Tx<'_>> {
        self.begin(None).await
    }

    /// A transaction that changes only the rows of `owner`, and may overlap those of others.
    pub async fn write_for(&self, owner: &Owner) -> Stored<Tx<'_>> {
        let name = format!("{}\n{}", owner.column(), owner.name);
        self.begin(Some(&name)).await
    }

    /// A transaction that takes turns with the others about `topic`, such as a table, and holds
    /// up no caller.
    pub async fn write_about(&self, topic: &str) -> Stored<Tx<'_>> {
        self.begin(Some(topic)).await
    }

    async fn begin(&self, caller: Option<&str>) -> Stored<Tx<'_>> {
        let (sql, now) = match (self.database, caller) {
            (Database::Sqlite, _) => (self.writers.begin_with(sqlite::BEGIN).await?, self.now()),
            #[cfg(feature = "postgres")]
            (Database::Postgres { patience, .. }, caller) => {
                let (sql, now) = postgres::begin(&self.writers, caller, patience).await?;
                let mut clock = self.clock.lock().unwrap_or_else(PoisonError::into_inner);
                *clock = Some((now, Instant::now()));
                (sql, now)
            }
        };
        Ok(Tx {
            store: self,
            sql,
            now,
            erased_secret: false,
        })
    }

    /// Whether the database is on this machine.
    #[cfg(feature = "artifacts")]
    pub fn is_local(&self) -> bool {
        match self.database {
            Database::Sqlite => true,
            #[cfg(feature = "postgres")]
            Database::Postgres { is_local, .. } => is_local,
        }
    }

    /// The database's time, without asking it. SQLite's is this machine's.
    pub fn now(&self) -> Time {
        match *self.clock.lock().unwrap_or_else(PoisonError::into_inner) {
            Some((time, read)) => time.plus(read.elapsed()),
            None => Time(chrono::Utc::now().timestamp_millis()),
        }
    }

    /// Deletes some of the runs and approvals that ended before `cutoff`. Says whether it found any.
    ///
    /// A run whose outcome is unknown stays, so that its key never runs again. A plan's runs stay
    /// as long as the plan, and the plan as long as such a run.
    pub async fn purge(&self, cutoff: Time) -> Stored<bool> {
        let mut tx = self.write().await?;
        let mut deleted = 0;
        for statement in [
            "DELETE FROM opgen_plans WHERE id IN
             (SELECT id FROM opgen_plans WHERE ended_at < $1
                AND NOT EXISTS (SELECT 1 FROM opgen_runs
                                WHERE plan_id = opgen_plans.id AND uncertain = 1)
              LIMIT 500)",
            "DELETE FROM opgen_runs WHERE id IN
             (SELECT id FROM opgen_runs run WHERE ended_at < $1 AND uncertain = 0
                AND NOT EXISTS (SELECT 1 FROM opgen_plans WHERE opgen_plans.id = run.plan_id)
              LIMIT 500)",
            "DELETE FROM opgen_approvals WHERE id IN
             (SELECT id FROM opgen_approvals WHERE expires_at < $1 LIMIT 500)",
        ] {
            let done = sqlx::query(statement).bind(cutoff.0).execute(&mut *tx.sql);
            deleted += done.await?.rows_affected();
        }
        tx.commit().await?;
        Ok(deleted > 0)
    }

    /// Removes what was deleted from SQLite's log as well, if no reader is in the way.
    pub async fn scrub(&self) {
        if self.database == Database::Sqlite
            && let Err(error) = sqlite::truncate_log(&self.writers).await
        {
            tracing::warn!(%error, "could not empty the store's log");
        }
    }

    pub async fn close(&self) {
        self.readers.close().await;
        self.writers.close().await;
    }
}

impl Tx<'_> {
    /// Makes the transactions of a tenant's callers take turns from here on, so that what they
    /// share is not given out twice. SQLite has one writer anyway.
    #[cfg_attr(not(feature = "postgres"), allow(unused_variables))]
    async fn lock_tenant(&mut self, tenant: &str) -> Stored<()> {
        match self.store.database {
            Database::Sqlite => Ok(()),
            #[cfg(feature = "postgres")]
            Database::Postgres { .. } => postgres::lock_tenant(&mut self.sql, tenant).await,
        }
    }

    pub async fn commit(self) -> Stored<()> {
        self.sql.commit().await?;
        if self.erased_secret {
            self.store.scrub().await;
        }
        Ok(())
    }

    /// Commits a step of the call path. The crash test kills the process at these two events.
    pub async fn commit_step(self, step: &str) -> Stored<()> {
        tracing::trace!("committing {step}");
        self.commit().await?;
        tracing::trace!("committed {step}");
        Ok(())
    }
}

/// Milliseconds since 1970.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Time(i64);

impl Time {
    pub fn plus(self, span: Duration) -> Self {
        Self(self.0.saturating_add(signed(span.as_millis())))
    }

    pub fn minus(self, span: Duration) -> Self {
        Self(self.0.saturating_sub(signed(span.as_millis())))
    }

    pub fn since(self, earlier: Self) -> Duration {
        Duration::from_millis(unsigned(self.0.saturating_sub(earlier.0)))
    }

    pub fn rfc3339(self) -> String {
        let time = chrono::DateTime::from_timestamp_millis(self.0).unwrap_or_default();
        time.to_rfc3339_opts(chrono::SecondsFormat::Millis, true)
    }
}

/// A new id that can't be guessed, such as `task_3f…`.
pub(crate) fn new_id(prefix: &str) -> String {
    format!("{prefix}_{}", uuid::Uuid::new_v4().simple())
}

fn random_secret() -> Stored<[u8; 32]> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret).map_err(|error| StoreError(error.to_string()))?;
    Ok(secret)
}

/// An id that a caller gave, fit to be looked up. None has a NUL, which PostgreSQL refuses.
fn sought(id: &str) -> String {
    id.replace('\0', "\u{fffd}")
}

fn signed(count: impl TryInto<i64>) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

fn unsigned(count: i64) -> u64 {
    count.try_into().unwrap_or(0)
}

fn flag(row: &AnyRow, column: &str) -> Stored<bool> {
    Ok(row.try_get::<i64, _>(column)? != 0)
}

/// An enum's value as the word that serde gives it.
fn to_word(value: impl Serialize) -> String {
    let word = serde_json::json!(value);
    word.as_str().unwrap_or_default().to_owned()
}

fn word<T: DeserializeOwned>(row: &AnyRow, column: &str) -> Stored<T> {
    let word: String = row.try_get(column)?;
    Ok(serde_json::from_value(word.into())?)
}

fn json<T: DeserializeOwned>(row: &AnyRow, column: &str) -> Stored<T> {
    Ok(serde_json::from_str(&row.try_get::<String, _>(column)?)?)
}

/// Like [`json`], for a row that must not hold up the others: `None` if its text can't be read.
fn legible<T: DeserializeOwned>(row: &AnyRow, column: &str) -> Stored<Option<T>> {
    let read = serde_json::from_str(&row.try_get::<String, _>(column)?);
    Ok(
        (read.inspect_err(|error| tracing::error!(%error, column, "a stored value can't be read")))
            .ok(),
    )
}

/// Whether `value` can be read back when it is stored inside `levels` objects or lists.
pub(crate) fn is_storable(value: &Value, levels: usize) -> bool {
    let inner = |it| is_storable(it, levels + 1);
    match value {
        Value::Array(items) => levels < DEEPEST && items.iter().all(inner),
        Value::Object(members) => levels < DEEPEST && members.values().all(inner),
        _ => true,
    }
}

pub(crate) type Stored<T> = Result<T, StoreError>;

/// Why the store could not do something. Its callers learn only that it is unavailable.
#[derive(Debug)]
pub(crate) struct StoreError(String);

impl<E: std::error::Error> From<E> for StoreError {
    fn from(error: E) -> Self {
        Self(error.to_string())
    }
}

impl fmt::Display for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        tracing::error!(%error, "the store failed");
        Self::unavailable("The store is unavailable. Repeat the call later.")
    }
}

impl From<StoreError> for StartError {
    fn from(error: StoreError) -> Self {
        Self(format!("the store failed: {error}"))
    }
}
