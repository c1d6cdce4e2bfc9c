//! All that is particular to PostgreSQL. Here are its transactions, its locks and its clock.
//!
//! No setting and no lock outlasts its transaction, so a pooler may change the session between two.

mod batch;
mod link;
mod pool;
mod readers;
mod tls;
mod url;

use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use futures_util::FutureExt;
use link::Link;
use pool::{Pool, failure, is_refusal, within};
use readers::Readers;
use sha2::{Digest, Sha256};
use tokio_postgres::error::SqlState;

use super::error::{StoreError, Stored};
use super::sql::{Begun, Database, Dialect, Done, Session, Sql, Statement, sql};
use super::time::Time;
use super::turn::{Scope, Turn};

const WRITERS: usize = 7;
/// The first half of the advisory locks: "opge" and "opgf" in ASCII.
const STORE_LOCK: i32 = 0x6f70_6765;
const PART_LOCK: i32 = STORE_LOCK + 1;
/// How long a group waits for its first turn, and for a row that someone else holds.
const FOR_A_TURN: Duration = Duration::from_millis(50);
const FOR_A_ROW: Duration = Duration::from_millis(500);
const NOW: &str = "CAST(floor(extract(epoch FROM clock_timestamp()) * 1000) AS BIGINT)";

struct Postgres {
    pool: Arc<Pool>,
    readers: Arc<Readers>,
    patience: Duration,
    is_local: bool,
    /// The last reading of the server's clock, and when it was taken.
    clock: Mutex<(Time, Instant)>,
}

pub(super) async fn open(url: &str, patience: Duration) -> Stored<Arc<dyn Database>> {
    let target = url::parse(url)?;
    let (is_local, pool) = (target.is_local, Arc::new(Pool::new(target)));
    let mut link = within(patience, pool.take().map(Ok))
        .await?
        .map_err(with_advice)?;
    let facts = format!("SELECT current_setting('server_encoding') AS encoding, {NOW} AS now");
    let facts = within(patience, batch::run(&mut link, vec![sql!(facts)])).await?;
    let facts = facts
        .iter()
        .flat_map(|it| &it.rows)
        .next()
        .ok_or(StoreError::Busy)?;
    let encoding: String = facts.get("encoding")?;
    if !matches!(encoding.as_str(), "UTF8" | "SQL_ASCII") {
        return Err(StoreError::Unusable(format!(
            "its encoding, {encoding}, can't hold every input; create it with ENCODING 'UTF8'"
        )));
    }
    pool.give_back(link);
    Ok(Arc::new(Postgres {
        readers: Readers::new(&pool, patience),
        pool,
        patience,
        is_local,
        clock: Mutex::new((facts.get("now")?, Instant::now())),
    }))
}

/// The driver gives the kind of an error only in its text.
fn with_advice(error: tokio_postgres::Error) -> StoreError {
    if !error.to_string().contains("TLS") {
        return failure(error);
    }
    StoreError::Unusable(format!(
        "{}; give its URL the certificate of the server's authority as `sslrootcert=FILE` and the \
         host that the server's certificate names, or choose another `sslmode`: `require` verifies \
         nothing, and `disable` encrypts nothing",
        failure(error)
    ))
}

fn milliseconds(time: Duration) -> String {
    time.as_millis().clamp(1, i32::MAX as u128).to_string()
}

fn lock_of(name: &str) -> i64 {
    let hash = Sha256::digest(name);
    i32::from_be_bytes([0, hash[0], hash[1], hash[2]]).into()
}

impl Postgres {
    /// The last gives the time, and for each turn whether it has come.
    ///
    /// It waits only while it holds no other turn, so no two groups wait for each other. At READ
    /// COMMITTED each later statement sees what a lock's last holder wrote.
    fn beginning(&self, turns: &[&Turn], may_wait: bool) -> Vec<Statement> {
        let wait = match turns.first().map(|it| &it.scope) {
            Some(Scope::Whole) => {
                let wait = format!(
                    "SELECT set_config('enable_seqscan', 'on', true),
                     CAST(pg_advisory_xact_lock({STORE_LOCK}, 0) AS TEXT)"
                );
                Some((self.patience, sql!(wait)))
            }
            Some(Scope::Part { lock, .. }) if may_wait => {
                let wait = format!(
                    "SELECT CAST(pg_advisory_xact_lock_shared({STORE_LOCK}, 0) AS TEXT),
                     CAST(pg_advisory_xact_lock({PART_LOCK}, CAST($1 AS INT)) AS TEXT)"
                );
                Some((FOR_A_TURN, sql!(wait; lock_of(lock))))
            }
            _ => None,
        };
        let timeout =
            |time| sql!("SELECT set_config('lock_timeout', $1, true)"; milliseconds(time));
        let wait = wait
            .into_iter()
            .flat_map(|(time, wait)| [timeout(time), wait]);
        let held = format!(
            "SELECT {NOW} AS now, set_config('lock_timeout', $1, true),
             set_config('idle_in_transaction_session_timeout', $2, true),
             set_config('client_min_messages', 'warning', true),
             CASE WHEN current_setting('synchronous_commit') = 'off'
                 THEN set_config('synchronous_commit', 'on', true) END,
             CASE WHEN $3 = '' THEN 't' WHEN pg_try_advisory_xact_lock_shared({STORE_LOCK}, 0)
             THEN array_to_string(ARRAY(SELECT pg_try_advisory_xact_lock({PART_LOCK}, CAST(key AS INT))
                 FROM unnest(string_to_array($3, ' ')) key), '') ELSE '' END AS held"
        );
        let for_a_row = match turns.len() {
            1 => self.patience,
            _ => FOR_A_ROW.min(self.patience),
        };
        // The server ends the session of a process that freezes, before the others lose patience.
        let idle = (self.patience / 2).max(Duration::from_secs(2));
        let locks = turns
            .iter()
            .filter_map(|it| Some(lock_of(it.lock()?).to_string()));
        let held = sql!(held; milliseconds(for_a_row), milliseconds(idle), Vec::from_iter(locks).join(" "));
        let begin = sql!("BEGIN ISOLATION LEVEL READ COMMITTED");
        [begin].into_iter().chain(wait).chain([held]).collect()
    }
}

#[async_trait]
impl Sql for Postgres {
    async fn run(&self, statement: Statement) -> Stored<Done> {
        self.readers.read(statement).await
    }
}

#[async_trait]
impl Database for Postgres {
    async fn begin(&self, turns: &[&Turn], may_wait: bool) -> Stored<Begun> {
        let is_whole = turns.iter().any(|it| it.scope == Scope::Whole);
        let mut link = within(self.patience, self.pool.take()).await?;
        let longest = self.patience.saturating_mul(2).max(Duration::from_secs(5));
        let said = within(longest, async {
            match batch::run(&mut link, self.beginning(turns, may_wait)).await {
                Err(error) if error.code() == Some(&SqlState::LOCK_NOT_AVAILABLE) && !is_whole => {
                    link.client.batch_execute("ROLLBACK").await?;
                    batch::run(&mut link, self.beginning(turns, false)).await
                }
                said => said,
            }
        });
        let row = (said.await?.pop().and_then(|mut it| it.rows.pop())).ok_or(StoreError::Busy)?;
        let now = row.get("now")?;
        *self.clock.lock().unwrap_or_else(PoisonError::into_inner) = (now, Instant::now());
        let mut held = Vec::from_iter(row.get::<String>("held")?.chars().map(|it| it == 't'));
        held.resize(turns.len(), false);
        let session = Box::new(Writing {
            link,
            pool: Arc::clone(&self.pool),
            // A migration takes as long as it takes.
            longest: if is_whole { Duration::MAX } else { longest },
        });
        Ok(Begun {
            session,
            now,
            held,
            is_full: false,
        })
    }

    fn writers(&self) -> usize {
        WRITERS
    }

    fn now(&self) -> Time {
        let (time, read) = *self.clock.lock().unwrap_or_else(PoisonError::into_inner);
        time.plus(read.elapsed())
    }

    fn is_local(&self) -> bool {
        self.is_local
    }

    async fn close(&self) {
        self.pool.close().await;
    }

    fn dialect(&self) -> &'static Dialect {
        &Dialect {
            // The whole of a receipt may hold a `\u0000`, which PostgreSQL's JSON can't.
            receipt_member: r#"CAST(substring(receipt from '"{member}":("(?:[^"\\]|\\.)*"|\d+)') AS json) #>> '{}'"#,
            skip_locked: "FOR UPDATE SKIP LOCKED",
            needs_index_named: false,
            // It keeps track of this many savepoints cheaply.
            largest_group: 64,
        }
    }
}

/// Dropped, it closes its connection, and the server rolls it back.
struct Writing {
    link: Link,
    pool: Arc<Pool>,
    longest: Duration,
}

#[async_trait]
impl Session for Writing {
    async fn run(&mut self, statements: Vec<Statement>) -> Stored<Vec<Done>> {
        within(self.longest, batch::run(&mut self.link, statements)).await
    }

    async fn script(&mut self, text: &str) -> Stored<()> {
        within(self.longest, self.link.client.batch_execute(text)).await
    }

    async fn commit(mut self: Box<Self>, mut last: Vec<Statement>) -> Stored<()> {
        last.push(sql!("COMMIT"));
        let sent = within(self.longest, batch::run(&mut self.link, last).map(Ok)).await;
        let cause = match sent {
            Ok(Ok(_)) => {
                self.pool.give_back(self.link);
                return Ok(());
            }
            // After such a refusal, `COMMIT` rolls back.
            Ok(Err(error)) if is_refusal(&error) => {
                return Err(failure(error));
            }
            Ok(Err(error)) => failure(error),
            Err(error) => error,
        };
        Err(StoreError::Unconfirmed(cause.into()))
    }
}
