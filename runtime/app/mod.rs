//! What the application gives a service: its callers, its rules and its limits.

mod address;
mod application;
mod auth;
mod caller;
mod issued;
mod limits;
mod policy;
mod recovery;
mod settings;
mod start_error;
mod tenancy;
mod trace;
mod watcher;

pub(crate) use address::Address;
pub(crate) use application::Application;
pub(crate) use auth::{AnyAuthenticator, Everyone};
pub use auth::{Authenticator, Credentials};
pub use caller::{Caller, CallerKind, RawRequest};
pub(crate) use caller::{Passing, Reach};
pub(crate) use issued::{ISSUED, Issued, Nobody};
pub use limits::Limits;
pub(crate) use policy::Ruling;
pub use policy::{Call, Decision, Policy, Review, Share, Shared};
pub use recovery::Recovery;
pub(crate) use settings::{KnownCallers, Settings, setting};
pub use start_error::StartError;
pub(crate) use start_error::damaged;
pub(crate) use tenancy::{Tenancy, is_tenant};
pub(crate) use trace::Trace;
pub(crate) use watcher::Watcher;

pub(crate) use crate::operation::Progress;
