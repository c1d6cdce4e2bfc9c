//! One effect for one call, in the application's own SQLite or PostgreSQL database, with sqlx.
//!
//! [`commit`] writes the call's output in the transaction that has its effect. [`recover`] closes
//! the call: either it finds that output, or no transaction of the call can commit from then on.

use futures_util::future::BoxFuture;
use serde::Serialize;
use serde::de::DeserializeOwned;
use sqlx_core::arguments::IntoArguments;
use sqlx_core::column::ColumnIndex;
use sqlx_core::decode::Decode;
use sqlx_core::encode::Encode;
use sqlx_core::executor::Executor;
use sqlx_core::pool::Pool;
use sqlx_core::query_scalar::query_scalar;
use sqlx_core::transaction::Transaction;
use sqlx_core::types::Type;

use crate::calls::Deed;
use crate::{Context, Problem, Recovery};

/// The fence's table, for the application's migrations. A call's own row has the step `''`.
pub const TABLE: &str = "CREATE TABLE IF NOT EXISTS opgen_fence (
    call_key   TEXT NOT NULL,
    step       TEXT NOT NULL,
    tenant     TEXT NOT NULL,
    caller     TEXT NOT NULL,
    output     TEXT NOT NULL,
    closed     INTEGER NOT NULL DEFAULT 0,
    created_at TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (call_key, step)
)";

/// Gives no row if the output is there already, or the call is closed. Either waits for the other.
const WRITE: &str =
    "INSERT INTO opgen_fence (call_key, step, tenant, caller, output) VALUES ($1, $2, $3, $4, $5)
    ON CONFLICT (call_key, step) DO UPDATE SET output = excluded.output
    WHERE opgen_fence.output = '' AND opgen_fence.closed = 0 RETURNING step";
const CLOSE: &str = "INSERT INTO opgen_fence (call_key, step, tenant, caller, output, closed) VALUES ($1, $2, $3, $4, $5, 1)
    ON CONFLICT (call_key, step) DO UPDATE SET closed = 1 RETURNING output";
const READ: &str =
    "SELECT output FROM opgen_fence WHERE call_key = $1 AND step = $2 AND output <> ''";
const ANY_STEP: &str = "SELECT step FROM opgen_fence WHERE call_key = $1 AND step <> '' LIMIT 1";

/// sqlx's `Sqlite`, `Postgres` and `Any` are such databases.
pub trait Database: sqlx_core::database::Database {
    /// The text in the first row, if there is one.
    #[doc(hidden)]
    fn first<'a>(
        connection: &'a mut Self::Connection,
        statement: &'static str,
        values: &[&str],
    ) -> BoxFuture<'a, Result<Option<String>, Problem>>;
}

impl<DB: sqlx_core::database::Database> Database for DB
where
    for<'a> &'a mut DB::Connection: Executor<'a, Database = DB>,
    for<'a> String: Encode<'a, DB> + Decode<'a, DB> + Type<DB>,
    DB::Arguments: IntoArguments<DB>,
    usize: ColumnIndex<DB::Row>,
{
    fn first<'a>(
        connection: &'a mut Self::Connection,
        statement: &'static str,
        values: &[&str],
    ) -> BoxFuture<'a, Result<Option<String>, Problem>> {
        let query = values.iter().fold(query_scalar(statement), |query, it| {
            query.bind(it.to_string())
        });
        Box::pin(async move {
            query
                .fetch_optional(connection)
                .await
                .map_err(Problem::internal)
        })
    }
}

/// Commits `tx` with the output of the call, or of the step whose context this is.
///
/// If an earlier attempt has committed, `tx` is rolled back and that one's output is given. If
/// [`recover`] has closed the call, it is rolled back too, and this is `unavailable`. Nothing of a
/// `secret` operation's output is written. A call that keeps no state is simply committed.
///
/// A context commits once, and the call's own commit is its last. Anything else is `internal`.
pub async fn commit<DB: Database, T: Serialize + DeserializeOwned>(
    mut tx: Transaction<'_, DB>,
    context: &Context,
    output: T,
) -> Result<T, Problem> {
    tracing::trace!("reached fence");
    let deed = context.stable_key().map(|it| Deed::Commit(it.to_owned()));
    if deed.as_ref().is_some_and(|it| context.deeds().contains(it)) {
        return Err(Problem::internal(
            "this context has committed already; give each commit a step of its own",
        ));
    }
    if let Some(call) = context.call_key() {
        let step = context.step_name().unwrap_or_default();
        let text = match context.endpoint().duties.is_secret {
            true => "null".to_owned(),
            false => serde_json::to_string(&output).map_err(Problem::internal)?,
        };
        // A step holds the call's row, so that it can't commit beside a recovery.
        let is_open = step.is_empty()
            || DB::first(&mut tx, WRITE, &row(context, call, "", ""))
                .await?
                .is_some();
        if !is_open
            || DB::first(&mut tx, WRITE, &row(context, call, step, &text))
                .await?
                .is_none()
        {
            let earlier = in_its_place(&mut tx, context, call).await;
            tx.rollback().await.map_err(Problem::internal)?;
            return earlier;
        }
    }
    tracing::trace!("committing effect");
    tx.commit().await.map_err(Problem::internal)?;
    tracing::trace!("committed effect");
    context.deeds().extend(deed);
    Ok(output)
}

/// What a commit gives that is shut out.
async fn in_its_place<DB: Database, T: DeserializeOwned>(
    tx: &mut Transaction<'_, DB>,
    context: &Context,
    call: &str,
) -> Result<T, Problem> {
    if let Some(earlier) = committed(tx, context).await? {
        return Ok(earlier);
    }
    Err(match DB::first(tx, READ, &[call, ""]).await? {
        Some(_) => Problem::internal("a step can't commit after its call has"),
        None => {
            Problem::unavailable("The call took too long and was given up. It has had no effect.")
        }
    })
}

/// What an earlier attempt of the task has committed, for the call or for this step. Ask before
/// work that would refuse because of that attempt, as with a name that is taken.
pub async fn committed<DB: Database, T: DeserializeOwned>(
    tx: &mut Transaction<'_, DB>,
    context: &Context,
) -> Result<Option<T>, Problem> {
    let Some(call) = context.call_key() else {
        return Ok(None);
    };
    let output = DB::first(tx, READ, &[call, context.step_name().unwrap_or_default()]).await?;
    output.as_deref().map(read).transpose()
}

/// Closes the call, and says what it has committed.
///
/// It is `Unknown` if steps have committed and the call itself has not. They stay as they are from
/// now on: undo them and say `Never`, or finish the work and say `Happened`.
pub async fn recover<DB: Database, T: DeserializeOwned>(
    pool: &Pool<DB>,
    context: &Context,
) -> Result<Recovery<T>, Problem> {
    let call = context
        .call_key()
        .ok_or_else(|| Problem::internal("a call that keeps no state has no recovery"))?;
    let mut tx = pool.begin().await.map_err(Problem::internal)?;
    let output = DB::first(&mut tx, CLOSE, &row(context, call, "", "")).await?;
    let step = DB::first(&mut tx, ANY_STEP, &[call]).await?;
    tx.commit().await.map_err(Problem::internal)?;
    tracing::trace!("closed fence");
    Ok(match output.filter(|it| !it.is_empty()) {
        Some(_) if context.endpoint().duties.is_secret => Recovery::SecretLost,
        Some(output) => Recovery::Happened(read(&output)?),
        None if step.is_some() => Recovery::Unknown,
        None => Recovery::Never,
    })
}

fn row<'a>(context: &'a Context, call: &'a str, step: &'a str, output: &'a str) -> [&'a str; 5] {
    let caller = context.caller();
    [
        call,
        step,
        caller.tenant().unwrap_or_default(),
        caller.name(),
        output,
    ]
}

/// Serde's own message is left out, since it quotes the value.
fn read<T: DeserializeOwned>(output: &str) -> Result<T, Problem> {
    serde_json::from_str(output)
        .map_err(|_| Problem::internal("the output in `opgen_fence` can't be read as its type"))
}
