//! The steps of a call that need no store: who may make it, what its input must be, what the
//! policy says, and what its handler may answer.

mod allowance;
mod duties;
mod endpoint;
mod examine;
mod invocation;
#[cfg_attr(not(feature = "otlp"), path = "no_otlp.rs")]
pub(crate) mod otlp;
pub(crate) mod outcome;
mod request;
pub(crate) mod request_id;
#[cfg_attr(not(feature = "rules"), path = "no_rules.rs")]
pub(crate) mod rules;
mod schema;
mod slots;
mod steps;
pub(crate) mod stream;
pub(crate) mod trace;

pub(crate) use allowance::Pass;
pub(crate) use endpoint::Endpoint;
pub(crate) use examine::{Calls, InputFiles, Resolved, too_deep_to_store};
pub use invocation::decode;
pub(crate) use invocation::{
    Attempt, Bound, Deed, Handler, Implementation, Invocation, Occasion, Recoverer, Returned,
    Streamed, beyond_its_type, cancelled, stopping, withdrawn,
};
pub(crate) use request::{Answer, Interface, Origin, Parent, Request};
pub(crate) use schema::{Root, Schema, too_deep};
pub(crate) use slots::{Room, Slots, Space};
pub(crate) use steps::Steps;
