//! An open store, its transactions, and the reading that both can do.

use std::ops::Deref;
use std::sync::Arc;

use super::error::Stored;
use super::owner::Owner;
use super::sql::{Database, Row, Sql, Statement, Transaction};
use super::time::Time;

#[derive(Clone)]
pub(crate) struct Reader(Arc<dyn Sql>);

#[derive(Clone)]
pub(crate) struct Store {
    pub(super) database: Arc<dyn Database>,
    reader: Reader,
}

/// A transaction that writes. Dropped without a commit, it has changed nothing.
///
/// No two of them overlap for one caller, so what one reads of a caller's rows stays true until it
/// ends.
pub(crate) struct Tx {
    pub(super) transaction: Arc<dyn Transaction>,
    reader: Reader,
    store: Store,
    /// When it began, by the database's clock.
    pub now: Time,
    /// Whether it deleted a value that must leave no trace in the files.
    pub(super) erased_secret: bool,
}

impl Deref for Store {
    type Target = Reader;
    fn deref(&self) -> &Reader {
        &self.reader
    }
}

impl Deref for Tx {
    type Target = Reader;
    fn deref(&self) -> &Reader {
        &self.reader
    }
}

impl Reader {
    pub(super) async fn all<T, C: FromIterator<T>>(
        &self,
        select: Statement,
        read: impl Fn(&Row) -> Stored<T>,
    ) -> Stored<C> {
        self.0.run(select).await?.rows.iter().map(read).collect()
    }

    pub(super) async fn first<T>(
        &self,
        select: Statement,
        read: impl Fn(&Row) -> Stored<T>,
    ) -> Stored<Option<T>> {
        self.0.run(select).await?.rows.first().map(read).transpose()
    }

    pub(super) async fn any(&self, select: Statement) -> Stored<bool> {
        Ok(!self.0.run(select).await?.rows.is_empty())
    }

    /// The column `count` of the first row, or zero.
    pub(super) async fn count(&self, select: Statement) -> Stored<u64> {
        Ok(self
            .first(select, |row| row.get("count"))
            .await?
            .unwrap_or(0))
    }
}

impl Store {
    pub(super) fn new(database: Arc<dyn Database>) -> Self {
        Self {
            reader: Reader(database.clone()),
            database,
        }
    }

    /// A transaction that overlaps no other. In PostgreSQL it holds up every server, so it is for
    /// what is rare, or about no one caller.
    pub async fn write(&self) -> Stored<Tx> {
        self.begin(None).await
    }

    /// A transaction that changes only the rows of `owner`, and may overlap those of others.
    pub async fn write_for(&self, owner: &Owner) -> Stored<Tx> {
        self.begin(Some(&format!("{}\n{}", owner.column(), owner.name)))
            .await
    }

    /// A transaction that takes turns with the others about `topic`, such as a table, and holds
    /// up no caller.
    pub async fn write_about(&self, topic: &str) -> Stored<Tx> {
        self.begin(Some(topic)).await
    }

    async fn begin(&self, topic: Option<&str>) -> Stored<Tx> {
        let (transaction, now) = self.database.begin(topic).await?;
        Ok(Tx {
            reader: Reader(transaction.clone()),
            transaction,
            store: self.clone(),
            now,
            erased_secret: false,
        })
    }

    /// Whether the database is on this machine.
    pub fn is_local(&self) -> bool {
        self.database.is_local()
    }

    /// The database's time, without asking it.
    pub fn now(&self) -> Time {
        self.database.now()
    }

    /// Removes what was deleted from SQLite's log as well, if no reader is in the way.
    pub async fn scrub(&self) {
        if let Err(error) = self.database.scrub().await {
            tracing::warn!(%error, "could not empty the store's log");
        }
    }

    pub async fn close(self) {
        self.database.close().await
    }
}

impl Tx {
    /// Says how many rows it wrote.
    pub(super) async fn change(&mut self, statement: Statement) -> Stored<u64> {
        Ok(self.transaction.run(statement).await?.changed)
    }

    pub(super) async fn execute(&mut self, statement: Statement) -> Stored<()> {
        self.change(statement).await.map(drop)
    }

    /// Makes the transactions of a tenant's callers take turns from here on, so that what they
    /// share is not given out twice.
    pub(super) async fn lock_tenant(&mut self, tenant: &str) -> Stored<()> {
        self.transaction.lock_tenant(tenant).await
    }

    pub async fn commit(self) -> Stored<()> {
        self.transaction.commit().await?;
        // Scrubbing needs SQLite's one writer, which these two hold.
        drop((self.transaction, self.reader));
        if self.erased_secret {
            self.store.scrub().await;
        }
        Ok(())
    }

    /// Commits a step of the call path. The crash test kills the process at these two events.
    pub async fn commit_step(self, step: &str) -> Stored<()> {
        tracing::trace!("committing {step}");
        self.commit().await?;
        tracing::trace!("committed {step}");
        Ok(())
    }
}
