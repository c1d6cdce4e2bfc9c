//! Why the store could not do something. Its callers learn only that it is unavailable.

use std::fmt;
use std::sync::Arc;

use crate::{Problem, StartError};

pub(crate) type Stored<T> = Result<T, StoreError>;

#[derive(Clone, Debug)]
pub(crate) enum StoreError {
    Absent,
    /// It can't be used as it was named, for a reason that its operator can mend.
    Unusable(String),
    /// It was locked, or gave no answer, for too long.
    Busy,
    /// What room is left is kept for the calls that are running.
    Full,
    /// A commit failed, and may have happened all the same.
    Unconfirmed(Arc<Self>),
    /// A row lacks this column, or holds something else in it.
    Column(String),
    /// A file was written for longer than its blob was spared.
    BlobGivenUp,
    Failed(Arc<dyn std::error::Error + Send + Sync>),
}

impl<E: std::error::Error + Send + Sync + 'static> From<E> for StoreError {
    fn from(error: E) -> Self {
        Self::Failed(Arc::new(error))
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
            Self::Busy => f.write_str("it is locked or too busy"),
            Self::Full => f.write_str("it has nearly reached --max-store"),
            Self::Unconfirmed(cause) => write!(f, "a commit was not confirmed: {cause}"),
            Self::Column(name) => write!(f, "the column `{name}` can't be read"),
            Self::BlobGivenUp => f.write_str("a file was given up while being written"),
            Self::Failed(cause) => cause.fmt(f),
        }
    }
}

impl From<StoreError> for Problem {
    fn from(error: StoreError) -> Self {
        tracing::error!(%error, "the store failed");
        Self::unavailable("The store is unavailable. Repeat the call later.").for_a_moment()
    }
}

impl From<StoreError> for StartError {
    fn from(error: StoreError) -> Self {
        Self(format!("the store failed: {error}"))
    }
}
