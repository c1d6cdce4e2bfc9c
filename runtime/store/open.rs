//! Opens a store, brings its tables up to date, and keeps it to one service.

use super::digest::new_id;
use super::error::{StoreError, Stored};
use super::handle::Store;
use super::sql::{IfAbsent, Row, sql};
use super::sqlite;
use super::turn::Turn;
use super::tx::Tx;
use crate::{Limits, StartError};

/// A store's version counts those that it has had. A released one never changes.
const MIGRATIONS: [&str; 8] = [
    include_str!("migrations/1.sql"),
    include_str!("migrations/2.sql"),
    include_str!("migrations/3.sql"),
    include_str!("migrations/4.sql"),
    include_str!("migrations/5.sql"),
    include_str!("migrations/6.sql"),
    include_str!("migrations/7.sql"),
    include_str!("migrations/8.sql"),
];

pub(crate) async fn open(
    url: &str,
    service: &str,
    limits: &Limits,
    absent: IfAbsent,
) -> Result<Store, StartError> {
    // Any other URL than SQLite's is never repeated, since it may hold a password.
    let (own, patience) = (limits.clone(), limits.store_timeout);
    let (name, store) = match url.split_once(':') {
        Some(("sqlite", path)) => {
            let (name, path) = (sqlite::name(path), path.to_owned());
            let open = async move || sqlite::open(&path, &own, absent);
            (name, Store::start(open, patience).await)
        }
        #[cfg(feature = "postgres")]
        Some(("postgres" | "postgresql", _)) => {
            let url = url.to_owned();
            let open = async move || super::postgres::open(&url, patience).await;
            (
                "in PostgreSQL".to_owned(),
                Store::start(open, patience).await,
            )
        }
        #[cfg(not(feature = "postgres"))]
        Some(("postgres" | "postgresql", _)) => {
            return Err(StartError::without("postgres", service));
        }
        _ => {
            let why = "name the store as sqlite:PATH or postgres://USER@HOST/DATABASE";
            return Err(StartError(why.into()));
        }
    };
    let opening = async {
        let (store, service) = (store?, service.to_owned());
        let migrate = async move |tx: &mut Tx| migrate(tx, &service, absent).await;
        // Not through `tracing`, so that no log filter hides a start in the wrong place.
        match store.write(Turn::whole(), migrate).await? {
            Some(0) => eprintln!("created the store {name}"),
            Some(_) => eprintln!("migrated the store {name}; an older server must not use it"),
            None => {}
        }
        Ok::<_, StoreError>(store)
    };
    (opening.await).map_err(|why| StartError(format!("can't open the store {name}: {why}")))
}

/// All in one transaction, so a process that dies here leaves the store as it was. Returns the
/// version that it had, unless that was the latest.
async fn migrate(tx: &mut Tx, service: &str, absent: IfAbsent) -> Stored<Option<u64>> {
    let create = "CREATE TABLE IF NOT EXISTS opgen_store \
        (id TEXT NOT NULL, service TEXT NOT NULL, version BIGINT NOT NULL)";
    tx.script(create).await?;
    let read = |row: &Row| Ok((row.get("id")?, row.get("service")?, row.get("version")?));
    let found = tx.first(sql!("SELECT * FROM opgen_store"), read).await?;
    if found.is_none() && absent == IfAbsent::Fail {
        return Err(StoreError::Absent);
    }
    let (id, owner, version) = found.unwrap_or((new_id("store"), service.to_owned(), 0));
    if owner != service {
        return Err(StoreError::Unusable(format!(
            "it belongs to the service `{owner}`; give `{service}` a store of its own"
        )));
    }
    let latest = MIGRATIONS.len() as u64;
    if version > latest {
        return Err(StoreError::Unusable(format!(
            "it has version {version} and this server knows only {latest}; run the newer server"
        )));
    }
    if version == latest {
        return Ok(None);
    }
    for migration in MIGRATIONS.into_iter().skip(version as usize) {
        let mut migration = migration.replace("{now}", &tx.now.0.to_string());
        for member in ["caller", "operation", "outcome", "price", "corrects"] {
            let value = tx
                .group()
                .dialect
                .receipt_member
                .replace("{member}", member);
            migration = migration.replace(&format!("{{the receipt's {member}}}"), &value);
        }
        tx.script(&migration).await?;
    }
    if version == 0 {
        tx.add_signing_key().await?;
    }
    tx.execute(sql!("DELETE FROM opgen_store")).await?;
    let insert = "INSERT INTO opgen_store (id, service, version) VALUES ($1, $2, $3)";
    tx.execute(sql!(insert; id, service, latest)).await?;
    tx.step = Some("migration");
    Ok(Some(version))
}
