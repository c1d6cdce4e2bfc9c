//! What MCP's tasks show beyond a task's view.

use std::time::Duration;

use crate::app::Progress;

pub(crate) struct TaskFacts {
    pub operation: String,
    pub created_at: String,
    pub changed_at: String,
    /// From its creation until it is deleted. That is known once it has ended.
    pub lifetime: Option<Duration>,
    pub progress: Option<Progress>,
    /// The approval that it waits for, and whether the caller's host has shown its link.
    pub approval: Option<(String, bool)>,
}
