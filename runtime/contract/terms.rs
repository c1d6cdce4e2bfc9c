//! A record's policy keys: the terms on which its operation is called.

use serde::{Deserialize, Serialize};

use super::names::INTERNAL_SCOPE;
use super::rules::{RateLimit, Rules};
use super::words::words;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
pub struct Terms {
    /// Whether it changes anything.
    pub effect: Effect,
    /// Whether a call carries a key that makes it safe to repeat.
    pub idempotency: Idempotency,
    /// Whether a call answers at once, or with a task.
    pub task: Timing,
    /// Whether it answers with many items, of which `outputSchema` describes one.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub stream: bool,
    /// Whether a person must approve a call, or make it.
    pub approval: Approval,
    /// Whether an agent's program may call it.
    pub programmatic: Programmatic,
    /// How far it is opened to agents.
    pub stage: Stage,
    /// The scopes that a caller must hold.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub scopes: Vec<String>,
    /// Sets of scopes, of which a caller must hold one besides.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub any_scopes: Vec<Vec<String>>,
    /// Whether it exists only for callers who hold the scope `ops:internal`.
    #[serde(default, skip_serializing_if = "Audience::is_public")]
    pub audience: Audience,
    /// Whether it can be called with no token.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub anonymous: bool,
    /// Whether its output is shown once and never stored.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub secret: bool,
    /// Whether the application is asked what happened, where a call's outcome would be unknown.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub recover: bool,
    /// The credits that a call costs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cost: Option<u64>,
    /// Expressions in CEL, over `input` and `caller`, that deny, hold or price a call.
    #[serde(default, skip_serializing_if = "Rules::is_empty")]
    pub rules: Rules,
    /// How often one caller may call it, as in `60/m`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<String>"))]
    pub rate_limit: Option<RateLimit>,
    /// The header in which the API behind a gateway honours an idempotency key, so that a call may be sent again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub upstream_key: Option<String>,
    /// Whether it may be a node of a plan.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub workflow: bool,
    /// MCP's hint that it may destroy something.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub destructive: Option<bool>,
    /// MCP's hint that it reaches outside the service.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub open_world: Option<bool>,
}

words!(Effect { Read = "read", Mutation = "mutation" });
words!(Idempotency { None = "none", Optional = "optional", Required = "required" });
words!(Timing { Immediate = "immediate", Durable = "durable" });
words!(Approval { Never = "never", PolicyMayRequire = "policy_may_require", HumanOnly = "human_only" });
words!(Programmatic { Read = "read", Bounded = "bounded", DirectOnly = "direct_only" });
words!(Stage { Strict = "strict", Agentic = "agentic", Mcp = "mcp" });

words!(Audience { Public = "public", Internal = "internal" });

impl Audience {
    pub fn is_public(&self) -> bool {
        *self == Self::Public
    }
}

impl Idempotency {
    /// Whether a key is honoured.
    pub fn takes_key(self) -> bool {
        self != Self::None
    }
}

impl Terms {
    /// The sets of scopes that open it, and all that its calls leave behind. There is one at least.
    pub fn scope_sets(&self) -> Vec<Vec<&str>> {
        let internal = (!self.audience.is_public()).then_some(INTERNAL_SCOPE);
        let always = Vec::from_iter(self.scopes.iter().map(String::as_str).chain(internal));
        if self.any_scopes.is_empty() {
            return vec![always];
        }
        let sets = self.any_scopes.iter().map(|set| {
            let more = set
                .iter()
                .map(String::as_str)
                .filter(|it| !always.contains(it));
            always.iter().copied().chain(more).collect()
        });
        sets.collect()
    }

    /// MCP's hint, with its default.
    pub fn is_destructive(&self) -> bool {
        self.destructive.unwrap_or(self.effect == Effect::Mutation)
    }

    /// Whether a call leaves a receipt.
    pub fn leaves_receipt(&self) -> bool {
        self.effect == Effect::Mutation && self.is_accounted()
    }

    /// Whether each call is a run, which the store keeps.
    pub fn is_run(&self) -> bool {
        self.is_accounted() || self.task == Timing::Durable
    }

    fn is_accounted(&self) -> bool {
        self.idempotency.takes_key()
            || self.approval == Approval::PolicyMayRequire
            || self.cost.is_some()
    }
}
