//! Budgets. What remains of one is its credits less what its runs hold.
//!
//! A caller may have one, and so may its tenant. The lesser of the two bounds a call.

use super::error::Stored;
use super::owner::Owner;
use super::reader::Reader;
use super::run::Run;
use super::sql::sql;
use super::tx::Tx;

impl Reader {
    /// `None` without a budget. Of the runs besides `except`, those from `attempt` on are counted.
    ///
    /// With no `name` it is the tenant's own.
    async fn left(
        &self,
        (tenant, name): (&str, Option<&str>),
        except: &str,
        attempt: i64,
    ) -> Stored<Option<u64>> {
        let select = "SELECT CAST(MIN(credits) AS BIGINT) AS credits FROM (
             SELECT credits - (SELECT COALESCE(SUM(held), 0) FROM opgen_runs WHERE held > 0
                 AND tenant = $1 AND caller = $2 AND id <> $3 AND attempt >= $4) AS credits
             FROM opgen_budgets WHERE tenant = $1 AND caller = $2
             UNION ALL
             SELECT credits - (SELECT COALESCE(SUM(held), 0) FROM opgen_runs WHERE held > 0
                 AND tenant = $1 AND id <> $3 AND attempt >= $4)
             FROM opgen_tenant_budgets WHERE tenant = $1
         ) budgets";
        let left = self.first(sql!(select; tenant, name, except, attempt), |row| {
            row.get("credits")
        });
        Ok(left.await?.flatten())
    }

    pub async fn remaining(&self, owner: &Owner) -> Stored<Option<u64>> {
        self.left((owner.column(), Some(&owner.name)), "", 0).await
    }

    pub async fn remaining_of_tenant(&self, tenant: &str) -> Stored<Option<u64>> {
        self.left((tenant, None), "", 0).await
    }

    /// Whether the owner has no budget of its own, while its name has one with no tenant.
    pub async fn awaits_budget(&self, owner: &Owner) -> Stored<bool> {
        let select = "SELECT caller FROM opgen_budgets WHERE tenant = '' AND caller = $2
            AND NOT EXISTS (SELECT 1 FROM opgen_budgets WHERE tenant = $1 AND caller = $2)";
        self.any(sql!(select; owner.column(), owner.name)).await
    }
}

impl Tx {
    pub async fn set_budget(&mut self, owner: &Owner, credits: u64) -> Stored<()> {
        let upsert = "INSERT INTO opgen_budgets (tenant, caller, credits) VALUES ($1, $2, $3)
             ON CONFLICT (tenant, caller) DO UPDATE SET credits = $3";
        self.execute(sql!(upsert; owner.column(), owner.name, credits))
            .await
    }

    pub async fn set_tenant_budget(&mut self, tenant: &str, credits: u64) -> Stored<()> {
        let upsert = "INSERT INTO opgen_tenant_budgets (tenant, credits) VALUES ($1, $2)
                      ON CONFLICT (tenant) DO UPDATE SET credits = $2";
        self.execute(sql!(upsert; tenant, credits)).await
    }

    /// The credits that `run` may have, if its caller or its tenant has a budget.
    ///
    /// A task that holds its price already gives way only to runs that have started: after a cut,
    /// the tasks that come first are the ones that run.
    pub async fn available(&mut self, run: &Run) -> Stored<Option<u64>> {
        let (owner, shared) = (
            &run.owner,
            "SELECT tenant FROM opgen_tenant_budgets WHERE tenant = $1",
        );
        if let Some(tenant) = &owner.tenant
            && self.any(sql!(shared; tenant)).await?
        {
            self.exclude_others().await?;
        }
        let (whose, attempt) = (
            (owner.column(), Some(&*owner.name)),
            run.held() >= run.price,
        );
        self.left(whose, &run.id, attempt.into()).await
    }

    /// Takes what is left if a budget was cut while the handler ran.
    pub async fn charge(&mut self, owner: &Owner, credits: u64) -> Stored<()> {
        let own =
            "UPDATE opgen_budgets SET credits = CASE WHEN credits > $1 THEN credits - $1 ELSE 0 END
             WHERE tenant = $2 AND caller = $3";
        let shared = "UPDATE opgen_tenant_budgets
                 SET credits = CASE WHEN credits > $1 THEN credits - $1 ELSE 0 END WHERE tenant = $2";
        self.execute(sql!(own; credits, owner.column(), owner.name))
            .await?;
        match &owner.tenant {
            Some(tenant) => self.execute(sql!(shared; credits, tenant)).await,
            None => Ok(()),
        }
    }
}
