//! Budgets and their ledgers.

use super::handle::{Admin, check_names};
use crate::contract::problem::Kind;
use crate::store::{MOST_CREDITS, Turn, Tx};
use crate::{Account, Balance, Entry, EntryKind, Problem};

const LONGEST_KEY: usize = 255;

impl Admin {
    /// Adds credits to a budget, once for `key`, such as a payment's id. A repeat changes nothing
    /// and gives the same entry; with other `credits` it is a `conflict`.
    ///
    /// An account with no budget gets one, and is limited from then on.
    pub async fn add_credits(
        &self,
        account: &Account,
        credits: u64,
        key: &str,
    ) -> Result<Entry, Problem> {
        self.check(account)?;
        if key.is_empty() || key.len() > LONGEST_KEY || key.contains(char::is_control) {
            return Err(Kind::InvalidInput.because(format!(
                "a key has 1 to {LONGEST_KEY} bytes, and no control character"
            )));
        }
        let (turn, account, key) = (Turn::of(&account.owner()), account.clone(), key.to_owned());
        self.store
            .write(turn, async move |tx| {
                grant(tx, &account, credits, &key).await
            })
            .await
    }

    /// Sets what a budget holds from now on, reserved credits included.
    pub async fn set_credits(&self, account: &Account, credits: u64) -> Result<(), Problem> {
        self.check(account)?;
        let (turn, account, credits) = (
            Turn::of(&account.owner()),
            account.clone(),
            storable(Some(credits))?,
        );
        Ok(self
            .store
            .write(turn, async move |tx| tx.set_budget(&account, credits).await)
            .await?)
    }

    /// `None` if the account has no budget of its own. A caller is bounded by its tenant's too.
    pub async fn balance(&self, account: &Account) -> Result<Option<Balance>, Problem> {
        check_names(account)?;
        Ok(self.store.balance(account).await?)
    }

    /// Up to `limit` changes of a budget, oldest first, from the one `after` that number on.
    pub async fn ledger(
        &self,
        account: &Account,
        after: u64,
        limit: u32,
    ) -> Result<Vec<Entry>, Problem> {
        check_names(account)?;
        Ok(self.store.ledger(account, after, limit.into()).await?)
    }
}

fn storable(credits: Option<u64>) -> Result<u64, Problem> {
    credits.filter(|it| *it <= MOST_CREDITS).ok_or_else(|| {
        Kind::InvalidInput.because(format!("a budget holds at most {MOST_CREDITS} credits"))
    })
}

async fn grant(tx: &mut Tx, account: &Account, credits: u64, key: &str) -> Result<Entry, Problem> {
    let budget = tx.budget(account).await?;
    if tx.entry(&budget, EntryKind::Grant, key).await?.is_none() {
        let balance = storable(budget.credits.checked_add(credits))?;
        tx.post(&budget, (EntryKind::Grant, balance), Some(key), None)
            .await?;
    }
    let entry = tx
        .entry(&budget, EntryKind::Grant, key)
        .await?
        .ok_or(Kind::Internal)?;
    match entry.credits.unsigned_abs() {
        granted if granted == credits => Ok(entry),
        granted => Err(Problem::conflict(format!(
            "this key has added {granted} credits already, and not {credits}"
        ))),
    }
}
