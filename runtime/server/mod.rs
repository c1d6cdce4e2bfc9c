//! The server: one call path, and the interfaces that lead to it.
//!
//! [`engine`] is that path. [`http`], [`mcp`] and [`toolbox`] only translate to and from it. A
//! feature puts [`state`] and [`files`] in place of their stand-ins in `absent/`.

#[cfg(feature = "store")]
mod admin;
#[cfg(feature = "store")]
mod admin_api;
mod audience;
mod built_in;
mod command;
mod context;
mod engine;
mod enqueue;
#[cfg(feature = "artifacts")]
mod file_api;
#[cfg_attr(not(feature = "artifacts"), path = "absent/files.rs")]
mod files;
mod http;
mod incoming;
mod links;
mod log;
mod mcp;
mod metrics;
mod mock;
#[cfg_attr(not(feature = "multipart"), path = "absent/multipart.rs")]
mod multipart;
#[cfg_attr(not(feature = "oauth"), path = "absent/oauth.rs")]
mod oauth;
mod process;
#[cfg(feature = "testing")]
mod rehearsal;
mod respond;
mod service;
#[cfg_attr(not(feature = "store"), path = "absent/state.rs")]
mod state;
#[cfg(feature = "store")]
mod step;
mod table;
mod task_facts;
mod toolbox;
mod untyped;
mod worker;

#[cfg(feature = "store")]
pub use admin::{Admin, Erased, NewToken, UnknownOutcome};
pub(crate) use command::{Program, serve_in_turn};
pub use command::{administer, serve_mock};
pub use context::Context;
pub(crate) use context::Host;
pub use enqueue::Jobs;
pub use mock::untyped_mock;
#[cfg(feature = "testing")]
pub(crate) use rehearsal::Scratch;
pub(crate) use respond::INERT;
pub use service::Service;
pub use table::{Table, built_in, returned, typed};
pub use toolbox::{Toolbox, ToolboxStep, Toolboxes};
pub use worker::Worker;

pub use self::http::check_if_match;
