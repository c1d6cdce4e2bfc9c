//! What the store needs of a database: statements that take and give text and integers.

use std::borrow::Cow;
use std::sync::Arc;

use async_trait::async_trait;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::error::{StoreError, Stored};
use super::time::Time;
use super::turn::Turn;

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

#[derive(Clone)]
pub(super) struct Statement {
    pub text: Cow<'static, str>,
    pub values: Vec<Cell>,
}

impl Statement {
    pub fn only_reads(&self) -> bool {
        self.text.starts_with("SELECT")
    }
}

/// A null has a type too, since PostgreSQL asks for it.
#[derive(Clone)]
pub(super) enum Cell {
    Text(Option<String>),
    Integer(Option<i64>),
}

#[derive(Clone)]
pub(super) struct Row {
    pub columns: Arc<[String]>,
    pub cells: Vec<Cell>,
}

#[derive(Clone, Default)]
pub(super) struct Done {
    pub rows: Vec<Row>,
    /// How many rows it wrote.
    pub changed: u64,
}

#[async_trait]
pub(super) trait Sql: Send + Sync {
    async fn run(&self, statement: Statement) -> Stored<Done>;

    /// For a statement that reads one row by a unique index.
    async fn seek(&self, statement: Statement) -> Stored<Done> {
        self.run(statement).await
    }
}

/// Its own statements only read. All else is asked of it on the store's thread.
#[async_trait]
pub(super) trait Database: Sql {
    /// One transaction for these turns, or for as many as it can have. It waits briefly for the
    /// first if it may.
    async fn begin(&self, turns: &[&Turn], may_wait: bool) -> Stored<Begun>;
    /// How many transactions it can have open, beside one for the leases.
    fn writers(&self) -> usize;
    /// Its time, without asking it.
    fn now(&self) -> Time;
    fn is_local(&self) -> bool;
    /// Leaves no trace of deleted values in its files, as far as it can.
    async fn scrub(&self) -> Stored<()> {
        Ok(())
    }
    /// Rewrites its files, if they may hold stray copies of what was deleted.
    async fn compact(&self) -> Stored<()> {
        Ok(())
    }

    /// Says goodbye to a server.
    async fn close(&self) {}
    fn dialect(&self) -> &'static Dialect;
}

/// Where the databases differ.
pub(super) struct Dialect {
    /// The text or the count that is the `{member}` of the JSON in the column `receipt`.
    pub receipt_member: &'static str,
    /// Ends a `SELECT` of rows to change, and leaves out those that another transaction holds.
    pub skip_locked: &'static str,
    /// Whether it has no statistics, and so may take a wrong one of several indexes that fit.
    pub needs_index_named: bool,
    pub largest_group: usize,
}

pub(super) struct Begun {
    pub session: Box<dyn Session>,
    pub now: Time,
    /// For each turn, whether it has come.
    pub held: Vec<bool>,
    pub is_full: bool,
}

/// An open transaction. Dropped without a commit, it has changed nothing.
#[async_trait]
pub(super) trait Session: Send {
    /// In order. Neighbours of one text may be run as one, and then count no changed rows.
    async fn run(&mut self, statements: Vec<Statement>) -> Stored<Vec<Done>>;
    /// Runs several statements that have no parameters.
    async fn script(&mut self, text: &str) -> Stored<()>;
    /// Runs `last`, and commits.
    async fn commit(self: Box<Self>, last: Vec<Statement>) -> Stored<()>;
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
    match serde_json::json!(value) {
        Value::String(word) => word,
        _ => String::new(),
    }
}

/// An id that a caller gave, fit to be looked up. None has a NUL, which PostgreSQL refuses.
pub(super) fn sought(id: &str) -> String {
    id.replace('\0', "\u{fffd}")
}
