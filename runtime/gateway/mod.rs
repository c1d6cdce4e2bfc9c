//! A service whose every handler is a call to another API, the upstream.
//!
//! [`outbound`] makes the request, [`relay`] sends it, and [`success`] and [`failure`] say what came of it.

mod command;
mod conceal;
mod failure;
mod outbound;
mod passing;
mod path;
mod relay;
mod success;
mod twins;
mod upstream;

pub use command::{gateway, serve_gateway};
