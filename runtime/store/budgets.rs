//! Budgets. What remains of one is its credits less what the caller's runs hold.

use sqlx::{Any, Executor};

use super::{Run, Store, Stored, Tx, signed, unsigned};

/// `None` without a budget. Of the runs besides `except`, those from `attempt` on are counted.
async fn remaining(
    database: impl Executor<'_, Database = Any>,
    caller: &str,
    except: &str,
    attempt: i64,
) -> Stored<Option<u64>> {
    let left: Option<i64> = sqlx::query_scalar(
        "SELECT credits - (SELECT CAST(COALESCE(SUM(held), 0) AS BIGINT) FROM opgen_runs
                           WHERE caller = $1 AND held > 0 AND id <> $2 AND attempt >= $3)
         FROM opgen_budgets WHERE caller = $1",
    )
    .bind(caller)
    .bind(except)
    .bind(attempt)
    .fetch_optional(database)
    .await?;
    Ok(left.map(unsigned))
}

impl Store {
    pub async fn remaining(&self, caller: &str) -> Stored<Option<u64>> {
        remaining(&self.readers, caller, "", 0).await
    }
}

impl Tx<'_> {
    pub async fn set_budget(&mut self, caller: &str, credits: u64) -> Stored<()> {
        let upsert = "INSERT INTO opgen_budgets (caller, credits) VALUES ($1, $2)
                      ON CONFLICT (caller) DO UPDATE SET credits = excluded.credits";
        let upsert = sqlx::query(upsert).bind(caller).bind(signed(credits));
        upsert.execute(&mut *self.sql).await?;
        Ok(())
    }

    /// The credits that `run` may have, if its caller has a budget.
    ///
    /// A task that holds its price already gives way only to runs that have started: after a cut,
    /// the tasks that come first are the ones that run.
    pub async fn available(&mut self, run: &Run) -> Stored<Option<u64>> {
        let attempt = i64::from(run.held >= run.price);
        remaining(&mut *self.sql, &run.caller, &run.id, attempt).await
    }

    /// Takes what is left if the budget was cut while the handler ran.
    pub async fn charge(&mut self, caller: &str, credits: u64) -> Stored<()> {
        let charge = "UPDATE opgen_budgets
                      SET credits = CASE WHEN credits > $2 THEN credits - $2 ELSE 0 END
                      WHERE caller = $1";
        let charge = sqlx::query(charge).bind(caller).bind(signed(credits));
        charge.execute(&mut *self.sql).await?;
        Ok(())
    }
}
