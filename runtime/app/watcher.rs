//! What passes between a running handler and whoever waits for it.

use tokio::sync::watch;
use tokio_util::sync::CancellationToken;

use crate::operation::Progress;

#[derive(Clone, Debug, Default)]
pub(crate) struct Watcher {
    /// Only the latest is kept, so a slow reader costs the handler nothing.
    pub progress: watch::Sender<Option<Progress>>,
    pub cancellation: CancellationToken,
    /// Otherwise the call is an immediate one.
    pub is_of_task: bool,
}
