//! What passes between a running handler and whoever waits for it.

use serde::{Deserialize, Serialize};
use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

#[derive(Clone, Debug, Default)]
pub(crate) struct Watcher {
    /// Only the latest is kept, so a slow reader costs the handler nothing.
    pub progress: watch::Sender<Option<Progress>>,
    pub cancellation: CancellationToken,
    /// Otherwise the call is an immediate one.
    pub is_of_task: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub done: u64,
    pub total: Option<u64>,
    pub text: String,
}

impl std::fmt::Display for Progress {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let total = self.total.map(|it| format!(" of {it}")).unwrap_or_default();
        let colon = if self.text.is_empty() { "" } else { ": " };
        write!(f, "{}{total}{colon}{}", self.done, self.text)
    }
}
