//! The ledger. A budget changes only together with an entry, so its entries add up to it.

use serde::{Deserialize, Serialize};

use super::account::Account;
use super::error::Stored;
use super::owner::Owner;
use super::reader::Reader;
use super::sql::{Row, signed, sql, word};
use super::time::Time;
use super::tx::Tx;

/// What the store's integers can hold.
pub(crate) const MOST_CREDITS: u64 = i64::MAX.unsigned_abs();

/// One change of a budget.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Entry {
    /// Counts the budget's entries from 1.
    pub number: u64,
    pub kind: EntryKind,
    /// What it added. A charge is negative.
    pub credits: i64,
    /// The budget's credits after it.
    pub balance: u64,
    /// The key of a grant, or the id of the call that was charged or refunded.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub receipt_id: Option<String>,
    pub time: chrono::DateTime<chrono::Utc>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EntryKind {
    /// What the budget held when the store got its ledger.
    Opening,
    Set,
    Grant,
    Charge,
    Refund,
}

/// A budget that no other transaction changes until this one ends. A tenant's own has no name.
pub(crate) struct Budget {
    owner: Owner,
    pub credits: u64,
    entries: u64,
}

fn read(row: &Row) -> Stored<Entry> {
    Ok(Entry {
        number: row.get("number")?,
        kind: row.word("kind")?,
        credits: row.get("credits")?,
        balance: row.get("balance")?,
        reference: row.get("reference")?,
        receipt_id: row.get("receipt_id")?,
        time: row.get::<Time>("created_at")?.utc(),
    })
}

impl Reader {
    /// The entries that follow the one of this number.
    pub async fn ledger(&self, account: &Account, after: u64, limit: u64) -> Stored<Vec<Entry>> {
        let select = "SELECT * FROM opgen_ledger WHERE tenant = $1 AND caller = $2 AND number > $3
            ORDER BY number LIMIT $4";
        let owner = account.owner();
        self.all(sql!(select; owner.column(), owner.name, after, limit), read)
            .await
    }

    pub async fn entry(
        &self,
        budget: &Budget,
        kind: EntryKind,
        reference: &str,
    ) -> Stored<Option<Entry>> {
        let select = "SELECT * FROM opgen_ledger
            WHERE tenant = $1 AND caller = $2 AND reference = $3 AND kind = $4";
        let owner = &budget.owner;
        self.first(
            sql!(select; owner.column(), owner.name, reference, word(kind)),
            read,
        )
        .await
    }

    async fn found_budgets(&self, owner: &Owner) -> Stored<Vec<Budget>> {
        let select = "SELECT tenant, caller, credits, entries FROM opgen_budgets
                WHERE tenant = $1 AND caller = $2 AND caller <> ''
            UNION ALL SELECT tenant, '', credits, entries FROM opgen_tenant_budgets WHERE tenant = $1";
        self.all(sql!(select; owner.column(), owner.name), |row| {
            Ok(Budget {
                owner: Owner::read(row, "caller")?,
                credits: row.get("credits")?,
                entries: row.get("entries")?,
            })
        })
        .await
    }
}

impl Tx {
    /// The owner's budget and its tenant's, as far as they exist.
    pub async fn budgets(&mut self, owner: &Owner) -> Stored<Vec<Budget>> {
        let found = self.found_budgets(owner).await?;
        if found
            .iter()
            .all(|it| it.owner == *owner && !owner.name.is_empty())
        {
            return Ok(found);
        }
        self.exclude_others().await?;
        self.found_budgets(owner).await
    }

    /// An empty one if there is none. It exists from its first entry on.
    pub async fn budget(&mut self, account: &Account) -> Stored<Budget> {
        let owner = account.owner();
        self.exclude_others().await?;
        let found = self
            .found_budgets(&owner)
            .await?
            .into_iter()
            .find(|it| it.owner == owner);
        Ok(found.unwrap_or(Budget {
            owner,
            credits: 0,
            entries: 0,
        }))
    }

    /// Brings the budget to `balance`.
    pub async fn post(
        &mut self,
        budget: &Budget,
        (kind, balance): (EntryKind, u64),
        reference: Option<&str>,
        receipt_id: Option<&str>,
    ) -> Stored<()> {
        let (owner, number) = (&budget.owner, budget.entries + 1);
        let insert = "INSERT INTO opgen_ledger
            (tenant, caller, number, kind, credits, balance, reference, receipt_id, created_at)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)";
        let change = signed(balance) - signed(budget.credits);
        self.execute(
            sql!(insert; owner.column(), owner.name, number, word(kind), change, balance,
            reference, receipt_id, self.now),
        )
        .await?;
        let own = "INSERT INTO opgen_budgets (tenant, credits, entries, caller) VALUES ($1, $2, $3, $4)
            ON CONFLICT (tenant, caller) DO UPDATE SET credits = excluded.credits, entries = excluded.entries";
        let shared = "INSERT INTO opgen_tenant_budgets (tenant, credits, entries) VALUES ($1, $2, $3)
            ON CONFLICT (tenant) DO UPDATE SET credits = excluded.credits, entries = excluded.entries";
        self.execute(match owner.name.is_empty() {
            true => sql!(shared; owner.column(), balance, number),
            false => sql!(own; owner.column(), balance, number, owner.name),
        })
        .await
    }

    pub async fn set_budget(&mut self, account: &Account, credits: u64) -> Stored<()> {
        let budget = self.budget(account).await?;
        self.post(&budget, (EntryKind::Set, credits), None, None)
            .await
    }

    /// Takes what is left of one that was cut while the handler ran.
    pub async fn charge(
        &mut self,
        budgets: &[Budget],
        call: &str,
        credits: u64,
        receipt_id: Option<&str>,
    ) -> Stored<()> {
        for budget in budgets {
            let entry = (EntryKind::Charge, budget.credits.saturating_sub(credits));
            self.post(budget, entry, Some(call), receipt_id).await?;
        }
        Ok(())
    }

    /// Gives each budget back what a call took of it. One that `ended` before the ledger was
    /// opened took its `price`.
    pub async fn refund(
        &mut self,
        owner: &Owner,
        (call, ended): (&str, Time),
        price: u64,
        receipt_id: Option<&str>,
    ) -> Stored<()> {
        for budget in self.budgets(owner).await? {
            let opened = "SELECT number FROM opgen_ledger
                WHERE tenant = $1 AND caller = $2 AND number = 1 AND kind = 'opening' AND created_at >= $3";
            let taken = match self.entry(&budget, EntryKind::Charge, call).await? {
                Some(charge) => charge.credits.unsigned_abs(),
                None if self
                    .any(sql!(opened; owner.column(), budget.owner.name, ended))
                    .await? =>
                {
                    price
                }
                None => 0,
            };
            if taken > 0 {
                let entry = (
                    EntryKind::Refund,
                    budget.credits.saturating_add(taken).min(MOST_CREDITS),
                );
                self.post(&budget, entry, Some(call), receipt_id).await?;
            }
        }
        Ok(())
    }
}
