//! Erases a caller or a tenant. Each batch is a transaction, in an order that lets a repeat finish
//! what a crash has left.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use serde::Serialize;

use super::handle::{Admin, check_names};
use crate::store::{CREDENTIALS, Rows, Stored, TRACES, Turn, Tx};
use crate::{Account, Problem};

const PAUSE: Duration = Duration::from_millis(200);

/// What an erasure has deleted.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Erased {
    /// How many `tokens`, `calls`, `plans`, `files`, `receipts` and so on.
    pub erased: BTreeMap<&'static str, u64>,
    /// The files whose content was not where this process keeps files. A worker removes it.
    pub files_left_to_worker: u64,
}

impl Erased {
    /// Says whether there were any.
    fn count(&mut self, label: &'static str, count: u64) -> bool {
        *self.erased.entry(label).or_default() += count;
        count > 0
    }
}

impl Admin {
    /// Deletes for good all that the runtime keeps of a caller or of a whole tenant, files included.
    ///
    /// Its stored tokens end first. Any other login must be ended before this. Its running tasks are
    /// asked to stop, and if a handler has not within half of `--timeout`, this is a `conflict`.
    /// After any error, call it again.
    pub async fn erase(&self, account: &Account) -> Result<Erased, Problem> {
        check_names(account)?;
        let mut erased = Erased::default();
        self.erase_rows(account, &CREDENTIALS, &mut erased).await?;
        self.erase_runs(account, &mut erased).await?;
        while erased.count("plans", self.batch(account, erase_plans).await?) {}
        self.erase_files(account, &mut erased).await?;
        self.erase_rows(account, &TRACES, &mut erased).await?;
        erased.count(
            "budgets",
            self.batch(account, async |tx, it| tx.erase_rest(it).await)
                .await?,
        );
        self.store.compact().await?;
        Ok(erased)
    }

    /// Beside no other transaction, which could save again what it has read before.
    fn batch<T, F>(
        &self,
        account: &Account,
        work: F,
    ) -> impl Future<Output = Stored<T>> + Send + use<T, F>
    where
        T: Send + 'static,
        F: AsyncFn(&mut Tx, &Account) -> Stored<T> + Send + 'static,
    {
        let account = account.clone();
        self.store
            .write(Turn::whole(), async move |tx| work(tx, &account).await)
    }

    async fn erase_rows(&self, account: &Account, all: &[Rows], erased: &mut Erased) -> Stored<()> {
        for &rows in all {
            let some = async move |tx: &mut Tx, it: &Account| tx.erase_some(it, rows).await;
            while erased.count(rows.0, self.batch(account, some).await?) {}
        }
        Ok(())
    }

    /// A handler that is at work is waited for, so that it can undo what it has begun.
    async fn erase_runs(&self, account: &Account, erased: &mut Erased) -> Result<(), Problem> {
        let mut waiting = None;
        loop {
            let asker = self.asker.clone();
            let idle = self.batch(account, async move |tx, it| {
                tx.erase_idle_runs(it, &asker).await
            });
            if erased.count("calls", idle.await?) {
                continue;
            }
            match self.batch(account, stop_handlers).await? {
                0 => return Ok(()),
                running
                    if waiting.get_or_insert_with(Instant::now).elapsed()
                        > self.limits.timeout / 2 =>
                {
                    return Err(Problem::conflict(format!(
                        "the erasure is not finished, since {running} of its calls still run; repeat it when they have ended"
                    )));
                }
                _ => tokio::time::sleep(PAUSE).await,
            }
        }
    }

    /// The blobs stay loose, so a worker removes whatever this can't find.
    async fn erase_files(&self, account: &Account, erased: &mut Erased) -> Result<(), Problem> {
        loop {
            let blobs = self
                .batch(account, async |tx, it| tx.erase_artifacts(it).await)
                .await?;
            if !erased.count("files", blobs.len() as u64) {
                return Ok(());
            }
            for blob in &blobs {
                let is_gone = match &self.bucket {
                    Some(bucket) => bucket.erase(blob).await?,
                    None => false,
                };
                erased.files_left_to_worker += u64::from(!is_gone);
            }
        }
    }
}

/// Says how many runs are left. A handler that has none, or has lost its lease, can't be waited for.
async fn stop_handlers(tx: &mut Tx, account: &Account) -> Stored<u64> {
    let running = tx.cancel_runs(account).await?;
    if running == 0 {
        tx.shut_out(account).await?;
    }
    Ok(running)
}

async fn erase_plans(tx: &mut Tx, account: &Account) -> Stored<u64> {
    let ids = tx.plans_of(account).await?;
    for id in &ids {
        if let Some(plan) = tx.plan(id).await? {
            for node in &plan.nodes {
                tx.erase_input(&plan.task_of(&node.id)).await?;
            }
        }
        tx.erase_plan(id).await?;
    }
    Ok(ids.len() as u64)
}
