//! Budgets. What remains of one is its credits less what its runs hold.
//!
//! A caller may have one, and so may its tenant. The lesser of the two bounds a call.

use serde::Serialize;

use super::account::Account;
use super::error::Stored;
use super::owner::Owner;
use super::reader::Reader;
use super::run::Run;
use super::sql::sql;
use super::tx::Tx;

/// What one budget holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Balance {
    /// The sum of its ledger.
    pub credits: u64,
    /// The part that calls hold which have not ended.
    pub reserved: u64,
    pub remaining: u64,
}

impl Reader {
    /// `None` without a budget. Of the runs besides `except`, those from `attempt` on are counted.
    async fn left(&self, owner: &Owner, except: &str, attempt: i64) -> Stored<Option<u64>> {
        let select = "SELECT CAST(MIN(credits) AS BIGINT) AS credits FROM (
             SELECT credits - (SELECT COALESCE(SUM(held), 0) FROM opgen_runs WHERE held > 0
                 AND tenant = $1 AND caller = $2 AND id <> $3 AND attempt >= $4) AS credits
             FROM opgen_budgets WHERE tenant = $1 AND caller = $2
             UNION ALL
             SELECT credits - (SELECT COALESCE(SUM(held), 0) FROM opgen_runs WHERE held > 0
                 AND tenant = $1 AND id <> $3 AND attempt >= $4)
             FROM opgen_tenant_budgets WHERE tenant = $1
         ) budgets";
        let left = self.first(
            sql!(select; owner.column(), owner.name, except, attempt),
            |row| row.get("credits"),
        );
        Ok(left.await?.flatten())
    }

    pub async fn remaining(&self, owner: &Owner) -> Stored<Option<u64>> {
        self.left(owner, "", 0).await
    }

    /// `None` without a budget.
    pub async fn balance(&self, account: &Account) -> Stored<Option<Balance>> {
        let owner = account.owner();
        let select = match account.name {
            Some(_) => {
                "SELECT credits, (SELECT CAST(COALESCE(SUM(held), 0) AS BIGINT) FROM opgen_runs
                    WHERE held > 0 AND tenant = $1 AND caller = $2) AS held
                FROM opgen_budgets WHERE tenant = $1 AND caller = $2"
            }
            None => {
                "SELECT credits, (SELECT CAST(COALESCE(SUM(held), 0) AS BIGINT) FROM opgen_runs
                    WHERE held > 0 AND tenant = $1) AS held
                FROM opgen_tenant_budgets WHERE tenant = $1 AND $2 = ''"
            }
        };
        self.first(sql!(select; owner.column(), owner.name), |row| {
            let (credits, reserved): (u64, u64) = (row.get("credits")?, row.get("held")?);
            Ok(Balance {
                credits,
                reserved,
                remaining: credits.saturating_sub(reserved),
            })
        })
        .await
    }

    /// Whether the owner has no budget of its own, while its name has one with no tenant.
    pub async fn awaits_budget(&self, owner: &Owner) -> Stored<bool> {
        let select = "SELECT caller FROM opgen_budgets WHERE tenant = '' AND caller = $2
            AND NOT EXISTS (SELECT 1 FROM opgen_budgets WHERE tenant = $1 AND caller = $2)";
        self.any(sql!(select; owner.column(), owner.name)).await
    }
}

impl Tx {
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
        self.left(owner, &run.id, (run.held() >= run.price).into())
            .await
    }
}
