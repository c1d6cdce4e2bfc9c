//! Asks the application's authenticator and policy, which may hang, panic or fail.

use std::any::TypeId;
use std::panic::AssertUnwindSafe;
use std::sync::OnceLock;

use futures_util::FutureExt;

use super::address::Address;
use super::auth::{AnyAuthenticator, Credentials};
use super::caller::{Caller, Reach};
use super::limits::Limits;
use super::policy::{AnyPolicy, Call, Decision, DefaultPolicy, Review, Share};
use super::settings::{KnownCallers, Settings};
use super::tenancy::Tenancy;
use crate::contract::names::APPROVE_SCOPE;
use crate::contract::problem::Kind;
use crate::{CallerKind, Problem};

pub(crate) struct Application {
    authenticator: Box<dyn AnyAuthenticator>,
    policy: Box<dyn AnyPolicy>,
    pub has_own_policy: bool,
    /// Whether the policy leaves `may_review` and `may_share` to the trait. Its first answer shows it.
    reviews_by_default: OnceLock<bool>,
    shares_nothing: OnceLock<bool>,
    known: Option<KnownCallers>,
    pub is_gateway: bool,
    pub applies_rules: bool,
    pub tenancy: Tenancy,
    pub limits: Limits,
    pub address: Address,
}

impl Application {
    pub fn new(settings: Settings, authenticator: Box<dyn AnyAuthenticator>) -> Self {
        Self {
            address: settings.address,
            authenticator,
            known: settings.known,
            reviews_by_default: OnceLock::new(),
            shares_nothing: OnceLock::new(),
            has_own_policy: settings.policy.is_some(),
            policy: settings.policy.unwrap_or_else(|| Box::new(DefaultPolicy)),
            is_gateway: settings.is_gateway,
            applies_rules: settings.applies_rules,
            tenancy: settings.tenancy,
            limits: settings.limits,
        }
    }

    /// The caller of an operation or a transfer.
    pub async fn identify(&self, credentials: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        let caller = self.bearer(credentials).await?;
        caller.map(|it| self.tenancy.vet(it)).transpose()
    }

    /// Whom `credentials` stand for: an agent with MCP's tools, if the bridge sent them.
    pub async fn bearer(&self, credentials: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        let caller = self
            .consult("authenticator", self.authenticator.caller_of(credentials))
            .await?;
        let marked = credentials.headers().contains_key(crate::wire::MARK);
        Ok(match marked {
            true => caller.map(|it| it.confined_to(Reach::McpTools)),
            false => caller,
        })
    }

    /// The caller that a credential's id stands for now.
    pub async fn holder_of(&self, credential: &str) -> Result<Option<Caller>, Problem> {
        if let Some(known) = self
            .known
            .as_ref()
            .and_then(|it| it.lock().ok()?.get(credential).cloned())
        {
            return Ok(Some(known));
        }
        self.consult("authenticator", self.authenticator.holder_of(credential))
            .await
    }

    /// The decision has a price exactly if the call has a cost.
    pub async fn decide(&self, call: Call<'_>) -> Result<Decision, Problem> {
        let mut decision = self.consult("policy", self.policy.decision(&call)).await?;
        decision.is_by_rule = call
            .is_held
            .unwrap_or(decision.needs_approval && !self.has_own_policy);
        decision.needs_approval |= decision.is_by_rule;
        if decision.needs_approval && !call.may_require_approval {
            return Err(Problem::forbidden(
                "The policy wants this call approved, and the operation takes no approval.",
            ));
        }
        decision.price = call.cost.map(|cost| decision.price.unwrap_or(cost));
        Ok(decision)
    }

    pub async fn admit(&self, call: Call<'_>) -> Result<(), Problem> {
        self.consult("policy", self.policy.admits(&call)).await
    }

    pub async fn may_review(&self, review: Review<'_>) -> Result<bool, Problem> {
        let allowed = self.consult("policy", self.policy.allows(&review)).await?;
        self.reviews_by_default
            .get_or_init(|| self.is_own(&review.default_of));
        Ok(allowed)
    }

    pub async fn may_share(&self, share: Share<'_>) -> Result<bool, Problem> {
        let allowed = self.consult("policy", self.policy.shares(&share)).await?;
        self.shares_nothing
            .get_or_init(|| self.is_own(&share.default_of));
        Ok(allowed)
    }

    fn is_own(&self, policy: &OnceLock<TypeId>) -> bool {
        policy.get() == Some(&self.policy.own_type())
    }

    /// Whether it is certain by now that `viewer` may review no call in another's name.
    pub fn reviews_no_other(&self, viewer: &Caller) -> bool {
        viewer.kind() != CallerKind::Human
            || self.reviews_by_default.get() == Some(&true) && !viewer.has_scope(APPROVE_SCOPE)
    }

    pub fn shares_nothing(&self) -> bool {
        self.shares_nothing.get() == Some(&true)
    }

    async fn consult<T>(
        &self,
        who: &str,
        asking: impl Future<Output = Result<T, Problem>>,
    ) -> Result<T, Problem> {
        let asking = AssertUnwindSafe(asking).catch_unwind();
        let cause = match tokio::time::timeout(self.limits.timeout, asking).await {
            Ok(Ok(Ok(found))) => return Ok(found),
            Ok(Ok(Err(problem))) => match problem.kind() {
                Some(Kind::Internal) | None => problem.to_string(),
                Some(_) => return Err(problem),
            },
            Ok(Err(_)) => "it panicked".to_owned(),
            Err(_) => return Err(Problem::unavailable(format!("The {who} timed out."))),
        };
        tracing::error!(cause, "the {who} failed");
        Err(Kind::Internal.into())
    }
}
