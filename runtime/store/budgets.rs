//! Budgets. What remains of one is its credits less what its runs hold.
//!
//! A caller may have one, and so may its tenant. The lesser of the two bounds a call.

use sqlx::{Any, Executor};

use super::{Owner, Run, Store, Stored, Tx, signed, unsigned};

/// `None` without a budget. Of the runs besides `except`, those from `attempt` on are counted.
///
/// With no `name` it is the tenant's own.
async fn remaining(
    database: impl Executor<'_, Database = Any>,
    (tenant, name): (&str, Option<&str>),
    except: &str,
    attempt: i64,
) -> Stored<Option<u64>> {
    let left: Option<i64> = sqlx::query_scalar(
        "SELECT CAST(MIN(credits) AS BIGINT) FROM (
             SELECT credits - (SELECT COALESCE(SUM(held), 0) FROM opgen_runs WHERE held > 0
                 AND tenant = $1 AND caller = $2 AND id <> $3 AND attempt >= $4) AS credits
             FROM opgen_budgets WHERE tenant = $1 AND caller = $2
             UNION ALL
             SELECT credits - (SELECT COALESCE(SUM(held), 0) FROM opgen_runs WHERE held > 0
                 AND tenant = $1 AND id <> $3 AND attempt >= $4)
             FROM opgen_tenant_budgets WHERE tenant = $1
         ) budgets",
    )
    .bind(tenant)
    .bind(name)
    .bind(except)
    .bind(attempt)
    .fetch_one(database)
    .await?;
    Ok(left.map(unsigned))
}

/// Whether the owner has no budget of its own, while its name has one with no tenant.
async fn awaits_budget(database: impl Executor<'_, Database = Any>, owner: &Owner) -> Stored<bool> {
    let select = sqlx::query(
        "SELECT 1 FROM opgen_budgets WHERE tenant = '' AND caller = $2
           AND NOT EXISTS (SELECT 1 FROM opgen_budgets WHERE tenant = $1 AND caller = $2)",
    );
    let found = select.bind(owner.column()).bind(&owner.name);
    Ok(found.fetch_optional(database).await?.is_some())
}

impl Store {
    pub async fn remaining(&self, owner: &Owner) -> Stored<Option<u64>> {
        remaining(&self.readers, (owner.column(), Some(&owner.name)), "", 0).await
    }

    pub async fn remaining_of_tenant(&self, tenant: &str) -> Stored<Option<u64>> {
        remaining(&self.readers, (tenant, None), "", 0).await
    }

    pub async fn awaits_budget(&self, owner: &Owner) -> Stored<bool> {
        awaits_budget(&self.readers, owner).await
    }
}

impl Tx<'_> {
    pub async fn set_budget(&mut self, owner: &Owner, credits: u64) -> Stored<()> {
        let upsert = sqlx::query(
            "INSERT INTO opgen_budgets (tenant, caller, credits) VALUES ($1, $2, $3)
             ON CONFLICT (tenant, caller) DO UPDATE SET credits = $3",
        );
        let upsert = upsert.bind(owner.column()).bind(&owner.name);
        upsert.bind(signed(credits)).execute(&mut *self.sql).await?;
        Ok(())
    }

    pub async fn set_tenant_budget(&mut self, tenant: &str, credits: u64) -> Stored<()> {
        let upsert = "INSERT INTO opgen_tenant_budgets (tenant, credits) VALUES ($1, $2)
                      ON CONFLICT (tenant) DO UPDATE SET credits = $2";
        let upsert = sqlx::query(upsert).bind(tenant).bind(signed(credits));
        upsert.execute(&mut *self.sql).await?;
        Ok(())
    }

    pub async fn awaits_budget(&mut self, owner: &Owner) -> Stored<bool> {
        awaits_budget(&mut *self.sql, owner).await
    }

    /// The credits that `run` may have, if its caller or its tenant has a budget.
    ///
    /// A task that holds its price already gives way only to runs that have started: after a cut,
    /// the tasks that come first are the ones that run.
    pub async fn available(&mut self, run: &Run) -> Stored<Option<u64>> {
        let owner = &run.owner;
        if let Some(tenant) = &owner.tenant {
            let shared = sqlx::query("SELECT 1 FROM opgen_tenant_budgets WHERE tenant = $1");
            if (shared.bind(tenant).fetch_optional(&mut *self.sql).await?).is_some() {
                self.lock_tenant(tenant).await?;
            }
        }
        let (whose, attempt) = ((owner.column(), Some(&*owner.name)), run.held >= run.price);
        remaining(&mut *self.sql, whose, &run.id, attempt.into()).await
    }

    /// Takes what is left if a budget was cut while the handler ran.
    pub async fn charge(&mut self, owner: &Owner, credits: u64) -> Stored<()> {
        let charge = sqlx::query(
            "UPDATE opgen_budgets SET credits = CASE WHEN credits > $1 THEN credits - $1 ELSE 0 END
             WHERE tenant = $2 AND caller = $3",
        );
        let charge = charge.bind(signed(credits)).bind(owner.column());
        charge.bind(&owner.name).execute(&mut *self.sql).await?;
        if let Some(tenant) = &owner.tenant {
            let charge = sqlx::query(
                "UPDATE opgen_tenant_budgets
                 SET credits = CASE WHEN credits > $1 THEN credits - $1 ELSE 0 END WHERE tenant = $2",
            );
            let charge = charge.bind(signed(credits)).bind(tenant);
            charge.execute(&mut *self.sql).await?;
        }
        Ok(())
    }
}
