//! Asks a host to show the link to a held call's approval. No answer of the host's approves anything.

use std::time::Duration;

use rmcp::ErrorData;
use rmcp::model::{
    CallToolResponse, ErrorCode, InputRequests, InputRequiredResult, InputResponses,
};
use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::visit::Visit;
use crate::Problem;
use crate::contract::problem::Kind;

/// How revision 2025-11-25 says that a link must be opened first.
const URL_ELICITATION_REQUIRED: ErrorCode = ErrorCode(-32042);
const POLL: Duration = Duration::from_millis(250);

/// An approval that an immediate call waits for.
pub(super) struct Held {
    id: String,
    link: String,
}

fn elicitation(operation: &str, id: &str, link: &str) -> Value {
    let message = format!("A person must approve this call of {operation}.");
    json!({"mode": "url", "message": message, "url": link, "elicitationId": id})
}

/// By the approval's id.
pub(super) fn input_requests(operation: &str, id: &str, link: &str) -> Option<InputRequests> {
    serde_json::from_value(
        json!({id: {"method": "elicitation/create", "params": elicitation(operation, id, link)}}),
    )
    .ok()
}

impl Held {
    pub fn of(problem: &Problem) -> Option<Self> {
        let id = problem
            .awaited_approval()
            .filter(|_| problem.kind() == Some(Kind::ApprovalRequired))?;
        Some(Self {
            id: id.to_owned(),
            link: problem.data()?.get("approvalUrl")?.as_str()?.to_owned(),
        })
    }

    /// For a host that opens links.
    pub fn elicit(&self, visit: &Visit, operation: &str) -> Result<CallToolResponse, ErrorData> {
        if visit.takes_input_requests() {
            return Ok(InputRequiredResult::new(
                input_requests(operation, &self.id, &self.link),
                None,
            )
            .into());
        }
        let asked = elicitation(operation, &self.id, &self.link);
        let message = format!(
            "Nothing was done. Repeat the call once a person has approved it at {}",
            self.link
        );
        Err(ErrorData::new(
            URL_ELICITATION_REQUIRED,
            message,
            Some(json!({"elicitations": [asked]})),
        ))
    }

    /// Whether a verdict comes in time. A host repeats the call as soon as its user agrees to open the link.
    pub async fn is_decided(&self, visit: &Visit<'_>, responses: &InputResponses) -> bool {
        if responses
            .get(&self.id)
            .is_none_or(|it| it["action"] != "accept")
        {
            return false;
        }
        let engine = visit.engine;
        let waiting = async {
            while engine.state.is_pending(&self.id).await != Ok(false) {
                sleep(POLL).await;
            }
        };
        tokio::select! {
            decided = timeout(engine.limits().timeout, waiting) => decided.is_ok(),
            () = visit.left() => false,
            () = engine.calls.stopping.cancelled() => false,
        }
    }
}
