//! Deletes what a caller or a tenant has in the store, a batch at a time.

use serde_json::json;

use super::account::Account;
use super::digest::hash;
use super::error::Stored;
use super::sql::{Statement, sql};
use super::tx::Tx;
use crate::{Caller, Problem};

const BATCH: u64 = 500;

/// Rows that nothing else hangs on: their label, their table, and the columns with the caller's
/// name and with what tells them apart.
pub(crate) type Rows = (&'static str, &'static str, &'static str, &'static str);

/// What lets a caller in, and so goes first.
pub(crate) const CREDENTIALS: [Rows; 2] = [
    ("tokens", "opgen_tokens", "name", "id"),
    ("tokens", "opgen_code_tokens", "caller", "id"),
];

/// What a call leaves when it ends, and so goes last.
pub(crate) const TRACES: [Rows; 4] = [
    ("approvals", "opgen_approvals", "caller", "id"),
    ("receipts", "opgen_receipts", "caller", "id"),
    ("events", "opgen_events", "caller", "id"),
    ("entries", "opgen_ledger", "caller", "number"),
];

/// The statement, with `{whose}` as the condition for the account's rows. `name` is their column
/// with the caller's name.
fn about(account: &Account, name: &str, text: &str) -> Statement {
    let whose = match account.name {
        Some(_) => format!("tenant = $1 AND {name} = $2"),
        None => "tenant = $1 AND $2 = ''".to_owned(),
    };
    let owner = account.owner();
    sql!(text.replace("{whose}", &whose); owner.column(), owner.name)
}

fn mark(tenant: Option<&str>, name: Option<&str>) -> String {
    hash(&json!([tenant, name]))
}

impl Tx {
    /// From now on, a handler that has begun for the account stores nothing more.
    pub async fn shut_out(&mut self, account: &Account) -> Stored<()> {
        let upsert = "INSERT INTO opgen_erasures (account, erased_at) VALUES ($1, $2)
            ON CONFLICT (account) DO UPDATE SET erased_at = excluded.erased_at";
        let mark = mark(account.tenant.as_deref(), account.name.as_deref());
        self.execute(sql!(upsert; mark, self.now)).await
    }

    /// For a write that a handler may be making for its caller.
    pub async fn refuse_if_erased(&mut self, caller: &Caller) -> Result<(), Problem> {
        let Some(since) = caller.handled_since else {
            return Ok(());
        };
        let select =
            "SELECT account FROM opgen_erasures WHERE account IN ($1, $2) AND erased_at >= $3";
        let [own, shared] = [Some(caller.name()), None].map(|name| mark(caller.tenant(), name));
        match self
            .any(sql!(select; own, shared, self.now.minus(since.elapsed())))
            .await?
        {
            true => Err(Problem::forbidden(
                "The caller was erased while its call ran.",
            )),
            false => Ok(()),
        }
    }

    /// Says how many it deleted.
    pub async fn erase_some(
        &mut self,
        account: &Account,
        (_, table, name, key): Rows,
    ) -> Stored<u64> {
        let delete = format!(
            "DELETE FROM {table} WHERE {{whose}} AND {key} IN (SELECT {key} FROM {table} WHERE {{whose}} LIMIT {BATCH})"
        );
        self.change(about(account, name, &delete)).await
    }

    /// Deletes some runs on which no handler is at work, and the one that `asks`.
    pub async fn erase_idle_runs(&mut self, account: &Account, asks: &str) -> Stored<u64> {
        let select = format!(
            "SELECT id FROM opgen_runs WHERE {{whose}}
                AND (status <> 'running' OR recoveries > 0 OR COALESCE(due_at, 0) <= {} OR id = $3) LIMIT {BATCH}",
            self.now.0
        );
        let mut select = about(account, "caller", &select);
        select.values.extend(sql!(""; asks).values);
        let ids: Vec<String> = self.all(select, |row| row.get("id")).await?;
        for id in &ids {
            for (table, column) in [
                ("opgen_inputs", "run_id"),
                ("opgen_steps", "run_id"),
                ("opgen_runs", "id"),
            ] {
                self.execute(sql!(format!("DELETE FROM {table} WHERE {column} = $1"); id))
                    .await?;
            }
        }
        Ok(ids.len() as u64)
    }

    /// Asks the tasks among the account's runs to stop, and says how many runs it has.
    pub async fn cancel_runs(&mut self, account: &Account) -> Stored<u64> {
        let update = "UPDATE opgen_runs SET cancel_requested = durable WHERE {whose}";
        self.change(about(account, "caller", update)).await
    }

    /// Some of its plans' ids. A plan may be large.
    pub async fn plans_of(&mut self, account: &Account) -> Stored<Vec<String>> {
        let select = about(
            account,
            "caller",
            "SELECT id FROM opgen_plans WHERE {whose} LIMIT 20",
        );
        self.all(select, |row| row.get("id")).await
    }

    pub async fn erase_plan(&mut self, id: &str) -> Stored<()> {
        self.execute(sql!("DELETE FROM opgen_plans WHERE id = $1"; id))
            .await
    }

    /// Ends some of its files, and gives their blobs, which are loose now.
    pub async fn erase_artifacts(&mut self, account: &Account) -> Stored<Vec<String>> {
        let select = about(
            account,
            "owner",
            "SELECT id FROM opgen_artifacts WHERE {whose} LIMIT 100",
        );
        let mut blobs = Vec::new();
        for id in self
            .all::<String, Vec<_>>(select, |row| row.get("id"))
            .await?
        {
            blobs.extend(self.remove_artifact(&id, None).await?.map(|it| it.blob));
        }
        Ok(blobs)
    }

    /// Gives up its uploads, and deletes its sums and its name beside others' files. Says how many
    /// budgets it had.
    pub async fn erase_rest(&mut self, account: &Account) -> Stored<u64> {
        let give_up = format!(
            "UPDATE opgen_loose_blobs SET tenant = '', caller = '', bytes = 0, due_at = {} WHERE {{whose}}",
            self.now.0
        );
        let uses = "DELETE FROM opgen_artifact_uses WHERE caller = $2
            AND artifact_id IN (SELECT id FROM opgen_artifacts WHERE tenant = $1)";
        // With the budget, since a new one numbers its entries from 1.
        let entries = "DELETE FROM opgen_ledger WHERE {whose}";
        for text in [
            &give_up,
            uses,
            entries,
            "DELETE FROM opgen_spending WHERE {whose}",
            "DELETE FROM opgen_storage WHERE {whose}",
        ] {
            self.execute(about(account, "caller", text)).await?;
        }
        let mut budgets = 0;
        for text in [
            "DELETE FROM opgen_budgets WHERE {whose}",
            "DELETE FROM opgen_tenant_budgets WHERE tenant = $1 AND $2 = ''",
        ] {
            budgets += self.change(about(account, "caller", text)).await?;
        }
        Ok(budgets)
    }
}
