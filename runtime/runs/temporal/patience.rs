//! How long Temporal is waited for.

use std::error::Error;
use std::time::Duration;

/// The wait for an answer from Temporal, and the wait before asking again.
pub(super) const PATIENCE: Duration = Duration::from_secs(5);
pub(super) const RETRY: Duration = Duration::from_secs(1);

pub(super) type Failure = Box<dyn Error + Send + Sync>;
