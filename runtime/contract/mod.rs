//! What the compiler writes and the runtime enforces, in the structs that both use.
//!
//! The doc comment of a field that a record has is its description in the editor's schema.

mod auth;
mod binding;
mod deprecation;
mod descriptor;
mod graph;
pub mod integers;
mod kinds;
pub mod media;
pub mod names;
pub mod oauth;
pub mod problem;
pub mod resolve;
mod response;
mod rules;
pub mod schema;
mod service;
pub mod template;
mod terms;
mod unlisted;
mod upstream;
mod words;

pub use auth::Auth;
pub use binding::{
    Binding, Bindings, Cli, Encoding, Mcp, Method, Place, Rest, Spelling, WireField,
};
pub use deprecation::{Deprecated, Deprecation};
pub use descriptor::{Descriptor, Example, Pagination};
pub use graph::leading_to;
pub use kinds::Kinds;
pub use media::MediaTypes;
pub use names::{ARTIFACT, CODE_MODE_TOKEN};
pub use oauth::OAuth;
pub use response::{Covers, DeclaredError, Outlet, Payload, Response, ResponseField};
pub use rules::{Denial, RateLimit, Rules};
pub use schema::{Definitions, Schema};
pub use service::{CONTRACT_FORMAT, Contract, ServiceInfo, UnknownMembers};
pub use terms::{Approval, Audience, Effect, Idempotency, Programmatic, Stage, Terms, Timing};
pub use unlisted::Unlisted;
pub use upstream::{Upstream, UpstreamRoute};
