//! Why the store could not do something. Its callers learn only that it is unavailable.

use std::fmt;

use crate::{Problem, StartError};

pub(crate) type Stored<T> = Result<T, StoreError>;

#[derive(Debug)]
pub(crate) enum StoreError {
    Absent,
    /// It can't be used as it was named, for a reason that its operator can mend.
    Unusable(String),
    /// No connection came free in time.
    Busy,
    /// The database ended a transaction by itself.
    RolledBack,
    /// A row lacks this column, or holds something else in it.
    Column(String),
    /// A file was written for longer than its blob was spared.
    BlobGivenUp,
    Failed(Box<dyn std::error::Error + Send + Sync>),
}

impl<E: std::error::Error + Send + Sync + 'static> From<E> for StoreError {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

impl fmt::Display for StoreError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Absent => f.write_str(
                "there is none. Run this where the server runs, or give --store; to make a new \
                 store, run `store migrate`",
            ),
            Self::Unusable(why) => f.write_str(why),
            Self::Busy => f.write_str("no connection came free in time"),
            Self::RolledBack => f.write_str("the database gave the transaction up"),
            Self::Column(name) => write!(f, "the column `{name}` can't be read"),
            Self::BlobGivenUp => f.write_str("a file was given up while being written"),
            Self::Failed(cause) => cause.fmt(f),
        }
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        tracing::error!(%error, "the store failed");
        Self::unavailable("The store is unavailable. Repeat the call later.")
    }
}

impl From<StoreError> for StartError {
    fn from(error: StoreError) -> Self {
        Self(format!("the store failed: {error}"))
    }
}
