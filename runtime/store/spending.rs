//! What was charged, summed by day, caller, operation and price, whether or not there is a budget.

use super::error::Stored;
use super::run::Run;
use super::sql::sql;
use super::time::Time;
use super::tx::Tx;

const INSERT: &str =
    "INSERT INTO opgen_spending (tenant, created_at, id, price, operation, caller, calls)";
const OR_ADD: &str = "ON CONFLICT (tenant, created_at, id) DO UPDATE SET calls = opgen_spending.calls + excluded.calls";

impl Tx {
    /// Counts a charge, or with `calls` at -1 takes back the one that was made at that time.
    pub async fn spend(&mut self, run: &Run, (time, price): (Time, u64), calls: i64) -> Stored<()> {
        if price == 0 {
            return Ok(());
        }
        let (owner, operation) = (&run.owner, &run.operation);
        let id = format!("{price} {operation} {}", owner.name);
        let upsert = format!("{INSERT} VALUES ($1, $2, $3, $4, $5, $6, $7) {OR_ADD}");
        self.execute(
            sql!(upsert; owner.column(), time.day(), id, price, operation, owner.name, calls),
        )
        .await
    }

    /// Adds the rows for which `selected` holds, with `value` as its `$2`, to those of `tenant`.
    pub(super) async fn move_spending(
        &mut self,
        tenant: &str,
        (selected, value): (String, &str),
    ) -> Stored<()> {
        for statement in [
            format!(
                "{INSERT} SELECT $1, created_at, id, price, operation, caller, calls
                 FROM opgen_spending WHERE {selected} {OR_ADD}"
            ),
            format!("DELETE FROM opgen_spending WHERE tenant <> $1 AND {selected}"),
        ] {
            self.execute(sql!(statement; tenant, value)).await?;
        }
        Ok(())
    }
}
