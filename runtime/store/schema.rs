//! Brings a store's tables up to date, and keeps it to one service.

use sqlx::{AssertSqlSafe, Executor};

use super::{Database, IfAbsent, Store, StoreError, Stored, new_id, no_store, signed, unsigned};

/// A store's version counts those that it has had. A released one never changes.
const MIGRATIONS: [&str; 2] = [
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
];

/// All in one transaction, so a process that dies here leaves the store as it was. Returns the
/// version that it had, unless that was the latest.
pub(super) async fn migrate(store: &Store, service: &str, absent: IfAbsent) -> Stored<Option<i64>> {
    let mut tx = store.write().await?;
    let create = "CREATE TABLE IF NOT EXISTS opgen_store \
                  (id TEXT NOT NULL, service TEXT NOT NULL, version BIGINT NOT NULL)";
    tx.sql.execute(create).await?;
    let found = sqlx::query_as("SELECT id, service, version FROM opgen_store");
    let found: Option<(String, String, i64)> = found.fetch_optional(&mut *tx.sql).await?;
    if found.is_none() && absent == IfAbsent::Fail {
        return Err(no_store());
    }
    let (id, owner, version) = found.unwrap_or((new_id("store"), service.to_owned(), 0));
    if owner != service {
        return Err(StoreError(format!(
            "it belongs to the service `{owner}`; give `{service}` a store of its own"
        )));
    }
    let latest = signed(MIGRATIONS.len());
    if version > latest {
        return Err(StoreError(format!(
            "it has version {version} and this server knows only {latest}; run the newer server"
        )));
    }
    if version == latest {
        return Ok(None);
    }
    // The databases share no way to look into JSON.
    let caller = match store.database {
        Database::Sqlite => super::sqlite::RECEIPT_CALLER,
        #[cfg(feature = "postgres")]
        Database::Postgres { .. } => super::postgres::RECEIPT_CALLER,
    };
    for migration in MIGRATIONS.into_iter().skip(unsigned(version) as usize) {
        let migration = migration.replace("{the receipt's caller}", caller);
        tx.sql.execute(AssertSqlSafe(migration)).await?;
    }
    if version == 0 {
        tx.add_signing_key().await?;
    }
    tx.sql.execute("DELETE FROM opgen_store").await?;
    sqlx::query("INSERT INTO opgen_store (id, service, version) VALUES ($1, $2, $3)")
        .bind(id)
        .bind(service)
        .bind(latest)
        .execute(&mut *tx.sql)
        .await?;
    tx.commit_step("migration").await?;
    Ok(Some(version))
}
