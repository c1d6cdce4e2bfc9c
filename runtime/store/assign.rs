//! Gives a tenant what was stored with none.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::artifacts::LEAST_BYTES;
use super::error::Stored;
use super::handle::Store;
use super::owner::Owner;
use super::sql::{Row, sql};
use super::tx::Tx;

/// Which of the things with no tenant are meant.
pub(crate) enum Selection<'a> {
    All,
    Name(&'a str),
    /// For a name that callers of several tenants had: what can be traced to one of them.
    Credential(&'a str),
    /// By its id, since nothing says whose credential made it.
    File(&'a str),
}

/// A kind of thing that a caller owns.
struct Holding {
    label: &'static str,
    table: &'static str,
    /// The column with the caller's name.
    name: &'static str,
    /// Whether a row is the credential `$2`'s.
    traced: &'static str,
    /// Whether a row can move to the tenant `$1` without meeting one that is there.
    free: &'static str,
}

const fn holding(
    label: &'static str,
    table: &'static str,
    name: &'static str,
    traced: &'static str,
) -> Holding {
    Holding {
        label,
        table,
        name,
        traced,
        free: ALWAYS,
    }
}

const ALWAYS: &str = "$2 = $2";
const NEVER: &str = "$2 <> $2";

/// The runs come last, since the others are traced through them.
const HOLDINGS: [Holding; 7] = [
    holding("tokens", "opgen_tokens", "name", "id = $2"),
    BUDGETS,
    FILES,
    holding(
        "plans",
        "opgen_plans",
        "caller",
        "id IN (SELECT plan_id FROM opgen_runs WHERE tenant = '' AND credential = $2)",
    ),
    holding(
        "approvals",
        "opgen_approvals",
        "caller",
        "id IN (SELECT approval_id FROM opgen_runs WHERE tenant = '' AND credential = $2)",
    ),
    holding(
        "receipts",
        "opgen_receipts",
        "caller",
        "id IN (SELECT receipt_id FROM opgen_runs WHERE tenant = '' AND credential = $2)",
    ),
    RUNS,
];
const BUDGETS: Holding = Holding {
    free: "caller NOT IN (SELECT caller FROM opgen_budgets WHERE tenant = $1)",
    ..holding("budgets", "opgen_budgets", "caller", NEVER)
};
const SPENDING: Holding = holding("spending", "opgen_spending", "caller", NEVER);
const FILES: Holding = holding("files", "opgen_artifacts", "owner", NEVER);
const RUNS: Holding = Holding {
    free: "NOT EXISTS (SELECT 1 FROM opgen_runs own WHERE own.tenant = $1
           AND own.caller = opgen_runs.caller AND own.call_key = opgen_runs.call_key)",
    ..holding("calls", "opgen_runs", "caller", "credential = $2")
};

impl Holding {
    /// The condition for the rows that are selected, and the value of its `$2`.
    fn selected<'a>(&self, selection: &Selection<'a>) -> (String, &'a str) {
        let (condition, value) = match *selection {
            Selection::All => (ALWAYS.to_owned(), ""),
            Selection::Name(name) => (format!("{} = $2", self.name), name),
            Selection::Credential(id) => (self.traced.to_owned(), id),
            Selection::File(id) if self.table == FILES.table => ("id = $2".to_owned(), id),
            Selection::File(id) => (NEVER.to_owned(), id),
        };
        (format!("tenant = '' AND {condition}"), value)
    }
}

/// What one name has with no tenant.
#[derive(Default, Serialize)]
pub(crate) struct Unassigned {
    /// Those that made its calls. More than one may mean more than one tenant.
    credentials: BTreeSet<String>,
    #[serde(flatten)]
    counts: BTreeMap<&'static str, i64>,
}

impl Store {
    /// By name.
    pub async fn unassigned(&self) -> Stored<BTreeMap<String, Unassigned>> {
        let mut all = BTreeMap::<String, Unassigned>::new();
        for Holding {
            label, table, name, ..
        } in HOLDINGS
        {
            let count = format!(
                "SELECT {name}, COUNT(*) AS count FROM {table} WHERE tenant = '' GROUP BY {name}"
            );
            let read = |row: &Row| Ok((row.get(name)?, row.get("count")?));
            for (name, count) in self.all::<_, Vec<_>>(sql!(count), read).await? {
                all.entry(name).or_default().counts.insert(label, count);
            }
        }
        let made = "SELECT DISTINCT caller, credential FROM opgen_runs WHERE tenant = ''";
        let read = |row: &Row| Ok((row.get("caller")?, row.get("credential")?));
        for (name, credential) in self.all::<_, Vec<_>>(sql!(made), read).await? {
            all.entry(name).or_default().credentials.insert(credential);
        }
        Ok(all)
    }
}

impl Tx {
    /// Whether a handler is at work for one of these runs. It would go on with no tenant.
    pub async fn has_running(&mut self, selection: &Selection<'_>) -> Stored<bool> {
        let (runs, value) = RUNS.selected(selection);
        let live = format!(
            "SELECT id FROM opgen_runs WHERE status = 'running' AND due_at > $1 AND {runs}"
        );
        self.any(sql!(live; self.now, value)).await
    }

    /// The name of a stored token that would move to `tenant` and leave its budget behind.
    pub async fn would_lift_budget(&mut self, tenant: &str, token: &str) -> Stored<Option<String>> {
        let select = "SELECT name FROM opgen_tokens WHERE id = $1 AND tenant = ''";
        let name = self.first(sql!(select; token), |row| row.get("name"));
        let Some(name) = name.await? else {
            return Ok(None);
        };
        let owner = Owner {
            tenant: Some(tenant.to_owned()),
            name,
        };
        Ok(self.awaits_budget(&owner).await?.then_some(owner.name))
    }

    /// Returns how many of each kind it moved. A key that the caller has in the tenant already
    /// stands, and the other stays where it is. Such a budget stands too, and the other ends.
    pub async fn assign(
        &mut self,
        tenant: &str,
        selection: &Selection<'_>,
    ) -> Stored<BTreeMap<&'static str, u64>> {
        let (runs, value) = RUNS.selected(selection);
        // A task that waited for its tenant need wait no longer.
        let wake = format!(
            "UPDATE opgen_runs SET due_at = $1
            WHERE status = 'queued' AND COALESCE(not_before, 0) <= $1 AND {runs}"
        );
        self.execute(sql!(wake; self.now, value)).await?;

        self.move_weights(tenant, selection).await?;
        self.move_spending(tenant, SPENDING.selected(selection))
            .await?;
        // A ledger goes with its budget, or ends with it.
        let (budgets, value) = BUDGETS.selected(selection);
        for statement in [
            format!(
                "UPDATE opgen_ledger SET tenant = $1 WHERE {budgets} AND {}",
                BUDGETS.free
            ),
            format!("DELETE FROM opgen_ledger WHERE tenant <> $1 AND {budgets}"),
        ] {
            self.execute(sql!(statement; tenant, value)).await?;
        }
        let mut moved = BTreeMap::new();
        for holding in HOLDINGS {
            let (Holding { table, free, .. }, (selected, value)) =
                (&holding, holding.selected(selection));
            let update = format!("UPDATE {table} SET tenant = $1 WHERE {selected} AND {free}");

            moved.insert(
                holding.label,
                self.change(sql!(update; tenant, value)).await?,
            );
        }
        let replaced = format!("DELETE FROM opgen_budgets WHERE tenant <> $1 AND {budgets}");

        *moved.entry(BUDGETS.label).or_default() +=
            self.change(sql!(replaced; tenant, value)).await?;
        Ok(moved)
    }

    /// Takes the weight of the files that are about to move from one quota to the other.
    async fn move_weights(&mut self, tenant: &str, selection: &Selection<'_>) -> Stored<()> {
        let (files, value) = FILES.selected(selection);
        let weight =
            format!("SUM(CASE WHEN bytes > {LEAST_BYTES} THEN bytes ELSE {LEAST_BYTES} END)");
        for (to, sign) in [(tenant, ""), ("", "-")] {
            let upsert = format!(
                "INSERT INTO opgen_storage
                 SELECT $1, owner, {sign}{weight} FROM opgen_artifacts WHERE {files} GROUP BY owner
                 ON CONFLICT (tenant, caller) DO UPDATE SET bytes = opgen_storage.bytes + excluded.bytes"
            );
            self.execute(sql!(upsert; to, value)).await?;
        }
        Ok(())
    }
}
