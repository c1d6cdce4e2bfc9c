//! Gives a held call the link to its approval. The link grants nothing.

use http::request::Parts;

use super::engine::Engine;
use super::respond::prefix;
use crate::calls::Answer;

/// `None` without a console, or where nothing says where the service is.
pub(super) fn to_approval(engine: &Engine, head: Option<&Parts>, id: &str) -> Option<String> {
    engine
        .calls
        .app
        .address
        .approval(head.map(|it| (it, prefix(it))), id)
}

/// Puts it beside the approval's id, if the answer says that one is awaited.
pub(super) fn add(engine: &Engine, head: Option<&Parts>, answer: &mut Answer) {
    if let Err(problem) = &mut answer.result
        && let Some(link) = problem
            .awaited_approval()
            .and_then(|id| to_approval(engine, head, id))
        && let Some(data) = &mut problem.0.data
    {
        data["approvalUrl"] = link.into();
    }
}
