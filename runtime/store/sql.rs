//! What the store needs of a database: statements that take and give text and integers.

use std::borrow::Cow;
use std::sync::Arc;

use async_trait::async_trait;
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::error::{StoreError, Stored};
use super::time::Time;

/// A statement, and after a `;` the values of its `$1`, `$2` and so on.
macro_rules! sql {
    ($text:expr $(; $($value:expr),+)?) => {
        $crate::store::sql::Statement {
            text: $text.into(),
            values: vec![$($($crate::store::sql::ToCell::cell(&$value)),+)?],
        }
    };
}
pub(super) use sql;

pub(super) struct Statement {
    pub text: Cow<'static, str>,
    pub values: Vec<Cell>,
}

/// A null has a type too, since PostgreSQL asks for it.
pub(super) enum Cell {
    Text(Option<String>),
    Integer(Option<i64>),
}

pub(super) struct Row {
    pub columns: Arc<[String]>,
    pub cells: Vec<Cell>,
}

#[derive(Default)]
pub(super) struct Done {
    pub rows: Vec<Row>,
    /// How many rows it wrote.
    pub changed: u64,
}

#[async_trait]
pub(super) trait Sql: Send + Sync {
    async fn run(&self, statement: Statement) -> Stored<Done>;
}

/// Its own statements only read.
#[async_trait]
pub(super) trait Database: Sql {
    /// A transaction that excludes the others of `topic`, or with none all others, and its time.
    async fn begin(&self, topic: Option<&str>) -> Stored<(Arc<dyn Transaction>, Time)>;
    /// Its time, without asking it.
    fn now(&self) -> Time;
    fn is_local(&self) -> bool;
    /// Leaves no trace of deleted values in its files, as far as it can.
    async fn scrub(&self) -> Stored<()> {
        Ok(())
    }
    /// Says goodbye to a server.
    async fn close(&self) {}
    /// The `caller` of the JSON in the column `receipt`. The databases share no way to say it.
    fn receipt_caller(&self) -> &'static str;
}

/// Dropped without a commit, it has changed nothing.
#[async_trait]
pub(super) trait Transaction: Sql {
    /// Runs several statements that have no parameters.
    async fn script(&self, text: String) -> Stored<()>;
    /// A database with one writer has no need of it.
    async fn lock_tenant(&self, _tenant: &str) -> Stored<()> {
        Ok(())
    }
    async fn commit(&self) -> Stored<()>;
}

/// What opening a store does where there is none.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum IfAbsent {
    Create,
    Fail,
}

pub(super) trait ToCell {
    const NULL: Cell;
    fn cell(&self) -> Cell;
}

pub(super) trait FromCell: Sized {
    fn of(cell: &Cell) -> Option<Self>;
}

/// Each type that is kept as an integer: how it becomes one, and how it is read back.
macro_rules! integers {
    ($($type:ty: $to:expr, $from:expr;)+) => {$(
        impl ToCell for $type {
            const NULL: Cell = Cell::Integer(None);
            fn cell(&self) -> Cell {
                Cell::Integer(Some($to(*self)))
            }
        }

        impl FromCell for $type {
            fn of(cell: &Cell) -> Option<Self> {
                match cell {
                    Cell::Integer(integer) => integer.map($from),
                    Cell::Text(_) => None,
                }
            }
        }
    )+};
}

integers! {
    i64: i64::from, i64::from;
    u64: signed, |it| it.try_into().unwrap_or(0);
    bool: i64::from, |it| it != 0;
    Time: |it: Time| it.0, Time;
}

pub(super) fn signed(count: u64) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

impl ToCell for str {
    const NULL: Cell = Cell::Text(None);
    fn cell(&self) -> Cell {
        Cell::Text(Some(self.to_owned()))
    }
}

impl ToCell for String {
    const NULL: Cell = str::NULL;
    fn cell(&self) -> Cell {
        self.as_str().cell()
    }
}

impl<T: ToCell + ?Sized> ToCell for &T {
    const NULL: Cell = T::NULL;
    fn cell(&self) -> Cell {
        T::cell(self)
    }
}

impl<T: ToCell> ToCell for Option<T> {
    const NULL: Cell = T::NULL;
    fn cell(&self) -> Cell {
        self.as_ref().map_or(T::NULL, T::cell)
    }
}

impl FromCell for String {
    fn of(cell: &Cell) -> Option<Self> {
        match cell {
            Cell::Text(text) => text.clone(),
            Cell::Integer(_) => None,
        }
    }
}

impl<T: FromCell> FromCell for Option<T> {
    fn of(cell: &Cell) -> Option<Self> {
        match cell {
            Cell::Text(None) | Cell::Integer(None) => Some(None),
            _ => T::of(cell).map(Some),
        }
    }
}

impl Row {
    pub fn get<T: FromCell>(&self, column: &str) -> Stored<T> {
        let cell = self
            .columns
            .iter()
            .zip(&self.cells)
            .find(|(name, _)| *name == column);
        cell.and_then(|(_, it)| T::of(it))
            .ok_or_else(|| StoreError::Column(column.into()))
    }

    /// What [`word`] wrote.
    pub fn word<T: DeserializeOwned>(&self, column: &str) -> Stored<T> {
        Ok(serde_json::from_value(self.get::<String>(column)?.into())?)
    }

    pub fn json<T: DeserializeOwned>(&self, column: &str) -> Stored<T> {
        Ok(serde_json::from_str(&self.get::<String>(column)?)?)
    }

    /// For a row that must not hold up the others: `None` if its JSON can't be read.
    pub fn legible<T: DeserializeOwned>(&self, column: &str) -> Option<T> {
        let log =
            |error: &StoreError| tracing::error!(%error, column, "a stored value can't be read");
        self.json(column).inspect_err(log).ok()
    }
}

/// An enum's value as the word that serde gives it.
pub(super) fn word(value: impl Serialize) -> String {
    serde_json::json!(value)
        .as_str()
        .unwrap_or_default()
        .to_owned()
}

/// An id that a caller gave, fit to be looked up. None has a NUL, which PostgreSQL refuses.
pub(super) fn sought(id: &str) -> String {
    id.replace('\0', "\u{fffd}")
}
