//! What the server behind the bridge can be relied on to enforce. Only proof counts.

use std::time::Duration;

use http::Method;
use serde_json::Value;

use crate::cli::verify::{Named, is_at, routes};
use crate::client::Answer;
use crate::contract::{Approval, Descriptor, Effect};
use crate::wire::{MARK_SEEN, OPENAPI};
use crate::{Client, Problem};

/// A host gives up on a list of tools that takes much longer.
const PATIENCE: Duration = Duration::from_secs(10);

pub(super) enum Standing {
    /// opgen made it, and the agent's mark reaches it. These are its operations.
    Opgen(Named),
    Foreign,
    /// It gave no answer to judge by, for this reason.
    Unknown(String),
}

/// Whether the record declares something that only a server made by opgen enforces.
pub(super) fn is_guarded(op: &Descriptor) -> bool {
    op.policy.approval != Approval::Never || op.policy.cost.is_some()
}

impl Standing {
    pub async fn ask(client: &Client) -> Self {
        let asked = Self::read(client).await;
        asked.unwrap_or_else(|it| Self::Unknown(it.detail().unwrap_or(it.title()).to_owned()))
    }

    async fn read(client: &Client) -> Result<Self, Problem> {
        let mut request = client.request(Method::GET, OPENAPI).await?;
        *request.timeout_mut() = Some(PATIENCE);
        let response = client.exchange(request).await?;
        // Anyone can serve a copy of the document, so it proves nothing without this header.
        let seen = (response.headers.get(MARK_SEEN)).is_some_and(|kind| kind == "agent");
        match Answer::plain(response, Effect::Read).await.result {
            Ok(document) if seen => Ok(Self::Opgen(routes(&document))),
            Err(problem) if matches!(problem.status(), 408 | 429 | 500..) => Err(problem),
            _ => Ok(Self::Foreign),
        }
    }

    /// The operation as an opgen server describes it.
    pub fn route(&self, op: &Descriptor) -> Option<&Value> {
        match self {
            Self::Opgen(routes) => routes.get(&op.id),
            Self::Foreign | Self::Unknown(_) => None,
        }
    }

    /// An internal operation is known only where the server shows it to this token.
    pub fn may_know(&self, op: &Descriptor) -> bool {
        !op.is_internal() || self.route(op).is_some()
    }

    /// Refuses an operation whose approval or cost this server may ignore.
    pub fn enforces(&self, op: &Descriptor) -> Result<(), Problem> {
        let declares = "This tool declares an approval or a cost";
        match self {
            _ if !is_guarded(op) => Ok(()),
            Self::Opgen(_) if self.route(op).is_some_and(|it| declares_alike(op, it)) => Ok(()),
            Self::Opgen(_) => Err(Problem::forbidden(format!(
                "{declares}, which the server's own contract lacks; `ops verify` compares them."
            ))),
            Self::Foreign => Err(Problem::forbidden(format!(
                "{declares}, which only a server made by opgen enforces. This server is another, \
                 or a proxy drops the header `Opgen-Agent` or `Opgen-Caller-Kind`."
            ))),
            Self::Unknown(cause) => Err(Problem::unavailable(format!(
                "{declares}, and the server did not show that it enforces them: {cause}"
            ))),
        }
    }
}

/// A server of another version may have the operation at another route, or with a looser policy.
fn declares_alike(op: &Descriptor, theirs: &Value) -> bool {
    let policy = &theirs["x-opgen"];
    let approves = matches!(
        policy["approval"].as_str(),
        Some("policy_may_require" | "human_only")
    );
    is_at(op, theirs)
        && (op.policy.approval == Approval::Never || approves)
        && (op.policy.cost.is_none() || policy["cost"].is_u64())
}
