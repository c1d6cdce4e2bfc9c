//! The reading that a store and a transaction can both do.

use std::sync::Arc;

use super::error::Stored;
use super::sql::{Row, Sql, Statement};

#[derive(Clone)]
pub(crate) struct Reader(Arc<dyn Sql>);

impl Reader {
    pub(super) fn new(source: Arc<dyn Sql>) -> Self {
        Self(source)
    }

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

    /// Like `first`, for what every call looks up by a unique index.
    pub(super) async fn seek<T>(
        &self,
        select: Statement,
        read: impl Fn(&Row) -> Stored<T>,
    ) -> Stored<Option<T>> {
        self.0
            .seek(select)
            .await?
            .rows
            .first()
            .map(read)
            .transpose()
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
