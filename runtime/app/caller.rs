//! Who is calling.

use std::any::Any;
use std::sync::{Arc, Mutex};

use serde::{Deserialize, Serialize};

use super::trace::Trace;
use super::watcher::Watcher;
use crate::Problem;

/// Who is calling. Keys, budgets and ownership follow the tenant and the name.
#[derive(Clone, Debug)]
pub struct Caller {
    name: String,
    tenant: Option<String>,
    kind: CallerKind,
    scopes: Vec<String>,
    credential: Option<String>,
    /// Where a toolbox collects what the handler logs.
    pub(crate) listener: Option<Arc<Mutex<Vec<String>>>>,
    /// The request of a call whose binding has `rawBody`.
    pub(crate) raw: Option<Arc<RawRequest>>,
    /// Where a gateway's handler leaves what only REST can give, for a call that came that way.
    pub(crate) passing: Option<Arc<Mutex<Passing>>>,
    /// Where its call stands in a trace.
    pub(crate) trace: Option<Trace>,
    /// Whoever follows its call's progress, and may cancel it.
    pub(crate) watcher: Option<Watcher>,
    /// When the handler that acts for it was started. After an erasure, that one may store nothing more.
    pub(crate) handled_since: Option<std::time::Instant>,
    claims: Option<Arc<dyn Any + Send + Sync>>,
    /// The id of the code-mode token that the call came with.
    code_token: Option<String>,
    reach: Reach,
}

/// A request as it came, for a handler that checks its signature.
#[non_exhaustive]
pub struct RawRequest {
    pub headers: http::HeaderMap,
    pub body: axum::body::Bytes,
}

/// It shows nothing, since the headers hold credentials.
impl std::fmt::Debug for RawRequest {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("RawRequest")
    }
}

/// What goes from an upstream's response to the caller's, and is no part of the output.
#[derive(Debug, Default)]
pub(crate) struct Passing {
    pub headers: http::HeaderMap,
    /// It takes the place of the body that the output would give, and may still be arriving.
    pub body: Option<(http::StatusCode, axum::body::Body)>,
}

/// The operations that a call's interface offers, and so those that a plan may hold there.
#[derive(Clone, Debug)]
pub(crate) enum Reach {
    All,
    McpTools,
    /// A toolbox's, by their ids.
    Allowlist(Arc<[String]>),
}

/// Only a human may call a `human_only` operation or give an approval.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum CallerKind {
    Human,
    Agent,
}

impl Caller {
    pub fn new(name: impl Into<String>, kind: CallerKind) -> Self {
        Self {
            name: name.into(),
            tenant: None,
            kind,
            scopes: Vec::new(),
            credential: None,
            listener: None,
            raw: None,
            passing: None,
            trace: None,
            watcher: None,
            handled_since: None,
            claims: None,
            code_token: None,
            reach: Reach::All,
        }
    }

    /// Puts the caller in a tenant. Nothing that the runtime keeps for one is shown to another.
    ///
    /// The id is not empty and has no control character.
    #[must_use]
    pub fn with_tenant(mut self, id: impl ToString) -> Self {
        self.tenant = Some(id.to_string());
        self
    }

    #[must_use]
    pub fn with_scopes(mut self, scopes: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.scopes = scopes.into_iter().map(Into::into).collect();
        self
    }

    /// Sets the id that [`Authenticator::lookup`](crate::Authenticator::lookup) is given.
    ///
    /// It is stored with the caller's tasks, so it must not be the token itself. It stands for one
    /// caller in all tenants together.
    #[must_use]
    pub fn with_credential_id(mut self, id: impl Into<String>) -> Self {
        self.credential = Some(id.into());
        self
    }

    /// Attaches a value of the authenticator's own, for handlers and the policy to read.
    #[must_use]
    pub fn with_claims(mut self, claims: impl Any + Send + Sync) -> Self {
        self.claims = Some(Arc::new(claims));
        self
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The id of the caller's tenant, if it has one.
    pub fn tenant(&self) -> Option<&str> {
        self.tenant.as_deref()
    }

    /// Always [`CallerKind::Agent`] through MCP, the bridge or code mode, whatever the token.
    pub fn kind(&self) -> CallerKind {
        self.kind
    }

    pub fn scopes(&self) -> &[String] {
        &self.scopes
    }

    pub fn has_scope(&self, scope: &str) -> bool {
        self.scopes.iter().any(|held| held == scope)
    }

    /// The credential's id: the name, unless the authenticator gave another.
    pub fn credential_id(&self) -> &str {
        self.credential.as_deref().unwrap_or(&self.name)
    }

    /// The authenticator's claims, if they are a `T`.
    pub fn claims<T: Any>(&self) -> Option<&T> {
        self.claims.as_deref()?.downcast_ref()
    }

    pub(crate) fn is_insider(&self) -> bool {
        self.has_scope(crate::contract::names::INTERNAL_SCOPE)
    }

    /// For an outsider, an internal operation does not exist.
    pub(crate) fn may_know(&self, op: &crate::contract::Descriptor) -> bool {
        !op.is_internal() || self.is_insider()
    }

    /// Passes if the caller holds all the scopes of any one set.
    pub(crate) fn require_scopes(&self, sets: &[Vec<impl AsRef<str>>]) -> Result<(), Problem> {
        let mut lacks = Vec::new();
        for set in sets {
            let missing = Vec::from_iter(
                set.iter()
                    .map(AsRef::as_ref)
                    .filter(|scope| !self.has_scope(scope)),
            );
            if missing.is_empty() {
                return Ok(());
            }
            lacks.push(missing.join(", "));
        }
        let detail = format!(
            "The caller lacks a scope that this needs: {}.",
            lacks.join("; or ")
        );
        let lacking = |set: &&Vec<_>| {
            set.iter()
                .map(AsRef::as_ref)
                .filter(|it| !self.has_scope(it))
                .count()
        };
        let nearest = sets.iter().min_by_key(lacking).into_iter().flatten();
        let mut problem = Problem::forbidden(detail);
        problem.0.scopes = nearest.map(|it| it.as_ref().to_owned()).collect();
        Err(problem)
    }

    pub(crate) fn heard_by(mut self, listener: &Arc<Mutex<Vec<String>>>) -> Self {
        self.listener = Some(Arc::clone(listener));
        self
    }

    pub(crate) fn anonymous() -> Self {
        Self::new("anonymous", CallerKind::Agent)
    }

    pub(crate) fn into_program(mut self, code_token: String) -> Self {
        self.code_token = Some(code_token);
        self.into_agent()
    }

    pub(crate) fn code_token(&self) -> Option<&str> {
        self.code_token.as_deref()
    }

    /// An agent that has only these operations at hand.
    pub(crate) fn confined_to(mut self, reach: Reach) -> Self {
        self.reach = reach;
        self.into_agent()
    }

    /// Keeps a plan from being a way round an operation's stage or a toolbox's allowlist.
    pub(crate) fn may_plan(&self, op: &crate::contract::Descriptor) -> Result<(), Problem> {
        let why = match &self.reach {
            Reach::McpTools if op.mcp_tool().is_none() => "is not served over MCP",
            Reach::Allowlist(ids) if !ids.contains(&op.id) => "is not allowed here",
            _ => return Ok(()),
        };
        Err(Problem::forbidden(format!("`{}` {why}.", op.id)))
    }

    pub(crate) fn into_agent(mut self) -> Self {
        self.kind = CallerKind::Agent;
        self
    }
}
