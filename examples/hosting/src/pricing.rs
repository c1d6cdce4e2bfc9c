//! What things cost, and the policy that quotes each call and asks a person about the dear ones.

use hosting_api::TypedCall;
use hosting_api::runtime::{Call, Caller, CallerKind, Decision, Policy, Problem};
use hosting_api::types::{Credits, Size};

/// The most that an agent may spend on one call without asking.
const ALLOWANCE: Credits = 20;

pub fn launch_price(size: Size) -> Credits {
    match size {
        Size::Small => 10,
        Size::Medium => 25,
        Size::Large => 60,
    }
}

pub fn monthly_cost(size: Size) -> Credits {
    match size {
        Size::Small => 20,
        Size::Medium => 60,
        Size::Large => 150,
    }
}

pub fn domain_price(name: &str) -> Credits {
    if name.ends_with(".com") { 22 } else { 14 }
}

pub fn needs_approval(caller: &Caller, price: Credits) -> bool {
    caller.kind() == CallerKind::Agent && price > ALLOWANCE
}

pub struct Pricing;

impl Policy for Pricing {
    async fn decide(&self, call: &Call<'_>) -> Result<Decision, Problem> {
        let price = match TypedCall::of(call)? {
            TypedCall::ServicesLaunch(input) => launch_price(input.size.unwrap_or(Size::Medium)),
            TypedCall::DomainsRegister(input) => domain_price(&input.name),
            _ => return Ok(call.default_decision()),
        };
        let decision = match needs_approval(call.caller, price) {
            true => Decision::require_approval(),
            false => Decision::allow(),
        };
        Ok(decision.with_price(price as u64))
    }
}
