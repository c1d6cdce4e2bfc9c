//! The application's say in each call: deny it, hold it for a person, or price it.

use std::any::TypeId;
use std::sync::OnceLock;

use async_trait::async_trait;
use serde_json::Value;

use crate::contract::names::{APPROVE_OWN_SCOPE, APPROVE_SCOPE};
use crate::{Artifact, Caller, CallerKind, Problem};

/// The application's rules. Write its methods as plain `async fn`; each has a default.
pub trait Policy: Send + Sync + 'static {
    /// Judges a valid call by an authorised caller, which no rule of its record denies. An error
    /// denies it. A call that a rule holds stays held.
    ///
    /// It must have no effect: it is asked again for a repeat, and before a task first runs.
    fn decide(&self, call: &Call<'_>) -> impl Future<Output = Result<Decision, Problem>> + Send {
        std::future::ready(Ok(call.default_decision()))
    }

    /// Has the last word on a call whose handler is about to start, and so can count it against a
    /// quota. An error refuses it, and frees its key and its price.
    ///
    /// It is not asked about a repeat, a held call, a built-in operation or a task that it has
    /// admitted. Only a crash just after its answer has it asked again, with the same [`Call::key`].
    fn admit(&self, call: &Call<'_>) -> impl Future<Output = Result<(), Problem>> + Send {
        let _ = call;
        std::future::ready(Ok(()))
    }

    /// Whether a person may approve or deny a call, and see its task and its receipt.
    ///
    /// It is asked only about a person of the call's tenant, who needs the operation's scopes too.
    fn may_review(
        &self,
        review: &Review<'_>,
    ) -> impl Future<Output = Result<bool, Problem>> + Send {
        review.default_of.get_or_init(TypeId::of::<Self>);
        std::future::ready(Ok(review.allowed_by_default()))
    }

    /// Whether a caller may read a task or a file of another caller's. By default none may.
    ///
    /// It is asked only within a tenant, and the viewer needs the operation's scopes too.
    fn may_share(&self, share: &Share<'_>) -> impl Future<Output = Result<bool, Problem>> + Send {
        share.default_of.get_or_init(TypeId::of::<Self>);
        std::future::ready(Ok(false))
    }
}

/// A call that is about to run.
#[non_exhaustive]
pub struct Call<'a> {
    /// The operation's id.
    pub operation: &'a str,
    pub caller: &'a Caller,
    /// Valid, with its defaults filled in. While a plan is priced, a stand-in of the right type
    /// takes the place of each value that another node will give.
    pub input: &'a Value,
    /// Whether the record says `approval: policy_may_require`.
    pub may_require_approval: bool,
    /// What the record's `price` rule gives, or else its `cost`. In `admit`, the reserved price.
    pub cost: Option<u64>,
    /// In `admit`, the handler's [`stable_key`](crate::Context::stable_key).
    pub key: Option<&'a str>,
    /// What the record's `hold` rule gives, if it has one.
    pub(crate) is_held: Option<bool>,
}

/// What a record's rules make of a call that they do not deny.
#[derive(Default)]
pub(crate) struct Ruling {
    pub holds: Option<bool>,
    pub price: Option<u64>,
}

impl<'a> Call<'a> {
    /// A call with no approval and no cost, such as a test of a policy needs.
    pub fn new(operation: &'a str, caller: &'a Caller, input: &'a Value) -> Self {
        Self {
            operation,
            caller,
            input,
            may_require_approval: false,
            cost: None,
            key: None,
            is_held: None,
        }
    }

    /// Asks for approval as the record's `hold` rule says. With none, whenever an agent calls an
    /// operation that may require it.
    pub fn default_decision(&self) -> Decision {
        let is_agent = self.caller.kind() == CallerKind::Agent;
        if self.may_require_approval && self.is_held.unwrap_or(is_agent) {
            Decision::require_approval()
        } else {
            Decision::allow()
        }
    }
}

/// What the policy makes of a call that it does not deny.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
#[non_exhaustive]
pub struct Decision {
    pub needs_approval: bool,
    /// The price in credits, in place of the record's `cost`.
    pub price: Option<u64>,
    /// Whether it is the record that holds the call, and not a policy of the application's.
    pub(crate) is_by_rule: bool,
}

impl Decision {
    pub fn allow() -> Self {
        Self {
            needs_approval: false,
            price: None,
            is_by_rule: false,
        }
    }

    /// Holds the call until a person approves. If its record can't be held, it is denied.
    pub fn require_approval() -> Self {
        Self {
            needs_approval: true,
            ..Self::allow()
        }
    }

    /// Quotes a price. An operation with no `cost` stays free.
    pub fn with_price(mut self, credits: u64) -> Self {
        self.price = Some(credits);
        self
    }
}

/// A person who wants to review a call.
#[non_exhaustive]
pub struct Review<'a> {
    /// Always a human.
    pub reviewer: &'a Caller,
    /// The operation's id.
    pub operation: &'a str,
    /// Whoever made the call.
    pub caller_name: &'a str,
    /// The call's tenant, which is the reviewer's too.
    pub tenant: Option<&'a str>,
    /// The input as an approval shows it. A task and a receipt have none.
    pub input: Option<&'a Value>,
    pub price: u64,
    /// Whether it is an approval, and an agent made its call.
    pub is_by_agent: bool,
    /// The policy that has answered with the trait's own method. One that wraps it is another.
    pub(crate) default_of: OnceLock<TypeId>,
}

impl<'a> Review<'a> {
    /// A review of a free call with no input, such as a test of a policy needs.
    pub fn new(operation: &'a str, reviewer: &'a Caller, caller_name: &'a str) -> Self {
        Self {
            reviewer,
            operation,
            caller_name,
            tenant: reviewer.tenant(),
            input: None,
            price: 0,
            is_by_agent: false,
            default_of: OnceLock::new(),
        }
    }

    /// Whether the reviewer holds `ops:approve` and the call is in another name, or holds
    /// `ops:approve:own` and an agent made it in the reviewer's.
    pub fn allowed_by_default(&self) -> bool {
        match self.reviewer.name() == self.caller_name {
            true => self.is_by_agent && self.reviewer.has_scope(APPROVE_OWN_SCOPE),
            false => self.reviewer.has_scope(APPROVE_SCOPE),
        }
    }
}

/// A caller who wants to read what belongs to another caller of its tenant.
#[non_exhaustive]
pub struct Share<'a> {
    pub viewer: &'a Caller,
    pub owner_name: &'a str,
    pub thing: Shared<'a>,
    /// As in a review.
    pub(crate) default_of: OnceLock<TypeId>,
}

/// What a [`Share`] is about.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Shared<'a> {
    /// Its view and its result. `operation` is an id.
    Task { id: &'a str, operation: &'a str },
    /// Its content, and its use as an input.
    File(&'a Artifact),
}

impl<'a> Share<'a> {
    /// As a test of a policy needs it.
    pub fn new(viewer: &'a Caller, owner_name: &'a str, thing: Shared<'a>) -> Self {
        Self {
            viewer,
            owner_name,
            thing,
            default_of: OnceLock::new(),
        }
    }
}

pub(crate) struct DefaultPolicy;

impl Policy for DefaultPolicy {}

/// [`Policy`] as a trait object.
#[async_trait]
pub(crate) trait AnyPolicy: Send + Sync {
    fn own_type(&self) -> TypeId;
    async fn decision(&self, call: &Call<'_>) -> Result<Decision, Problem>;
    async fn admits(&self, call: &Call<'_>) -> Result<(), Problem>;
    async fn allows(&self, review: &Review<'_>) -> Result<bool, Problem>;
    async fn shares(&self, share: &Share<'_>) -> Result<bool, Problem>;
}

#[async_trait]
impl<P: Policy> AnyPolicy for P {
    fn own_type(&self) -> TypeId {
        TypeId::of::<P>()
    }

    async fn decision(&self, call: &Call<'_>) -> Result<Decision, Problem> {
        self.decide(call).await
    }

    async fn admits(&self, call: &Call<'_>) -> Result<(), Problem> {
        self.admit(call).await
    }

    async fn allows(&self, review: &Review<'_>) -> Result<bool, Problem> {
        self.may_review(review).await
    }

    async fn shares(&self, share: &Share<'_>) -> Result<bool, Problem> {
        self.may_share(share).await
    }
}
