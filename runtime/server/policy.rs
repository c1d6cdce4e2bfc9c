//! The application's say in each call: deny it, hold it for a person, or price it.

use futures_util::future::BoxFuture;
use serde_json::Value;

use super::{Caller, CallerKind};
use crate::Problem;

/// The application's rules. Write its methods as plain `async fn`; each has a default.
pub trait Policy: Send + Sync + 'static {
    /// Judges a valid call by an authorised caller. An error denies it.
    ///
    /// It must have no effect: it is asked again for a repeat, and before a task first runs.
    fn decide(&self, call: &Call<'_>) -> impl Future<Output = Result<Decision, Problem>> + Send {
        std::future::ready(Ok(call.default_decision()))
    }

    /// Whether a person may approve or deny a call, and see its task and its receipt.
    fn may_review(
        &self,
        review: &Review<'_>,
    ) -> impl Future<Output = Result<bool, Problem>> + Send {
        std::future::ready(Ok(review.allowed_by_default()))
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
    /// The record's `cost`.
    pub cost: Option<u64>,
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
        }
    }

    /// Asks for approval whenever an agent calls an operation that may require it.
    pub fn default_decision(&self) -> Decision {
        if self.may_require_approval && self.caller.kind() == CallerKind::Agent {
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
}

impl Decision {
    pub fn allow() -> Self {
        Self {
            needs_approval: false,
            price: None,
        }
    }

    /// Holds the call until a person approves. If its record can't be held, it is denied.
    pub fn require_approval() -> Self {
        Self {
            needs_approval: true,
            price: None,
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
    /// The input as an approval shows it. A task and a receipt have none.
    pub input: Option<&'a Value>,
    pub price: u64,
}

impl<'a> Review<'a> {
    /// A review of a free call with no input, such as a test of a policy needs.
    pub fn new(operation: &'a str, reviewer: &'a Caller, caller_name: &'a str) -> Self {
        Self {
            reviewer,
            operation,
            caller_name,
            input: None,
            price: 0,
        }
    }

    /// Whether the reviewer holds `ops:approve` and did not make the call.
    pub fn allowed_by_default(&self) -> bool {
        self.reviewer.has_scope("ops:approve") && self.reviewer.name() != self.caller_name
    }
}

pub(crate) struct DefaultPolicy;

impl Policy for DefaultPolicy {}

/// [`Policy`] as a trait object.
pub(crate) trait AnyPolicy: Send + Sync {
    fn decision<'a>(&'a self, call: &'a Call<'a>) -> BoxFuture<'a, Result<Decision, Problem>>;
    #[cfg(feature = "store")]
    fn allows<'a>(&'a self, review: &'a Review<'a>) -> BoxFuture<'a, Result<bool, Problem>>;
}

impl<P: Policy> AnyPolicy for P {
    fn decision<'a>(&'a self, call: &'a Call<'a>) -> BoxFuture<'a, Result<Decision, Problem>> {
        Box::pin(self.decide(call))
    }

    #[cfg(feature = "store")]
    fn allows<'a>(&'a self, review: &'a Review<'a>) -> BoxFuture<'a, Result<bool, Problem>> {
        Box::pin(self.may_review(review))
    }
}
