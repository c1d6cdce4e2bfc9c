//! The REST wire format, both ways and with no I/O: what a client encodes, a server decodes.

pub(crate) mod artifacts;
mod carry;
#[cfg(feature = "server")]
mod decode;
#[cfg(feature = "client")]
mod encode;
mod keys;
pub(crate) mod literal;
mod names;
mod routes;
mod scan;
mod segment;
mod size;
mod slot;
mod text;

pub(crate) use carry::{route_of, uncarried};
#[cfg(feature = "server")]
pub(crate) use decode::decode;
#[cfg(feature = "server")]
pub(crate) use decode::response_headers;
#[cfg(feature = "client")]
pub(crate) use encode::encode;
#[cfg(feature = "client")]
pub(crate) use encode::encode_shown;
#[cfg(feature = "client")]
pub(crate) use encode::read_response_headers;
pub(crate) use names::{AUDIENCE, MARK, MARK_SEEN, OPENAPI};
pub use routes::{Found, Routes};
pub(crate) use scan::is_too_deep;
pub(crate) use segment::opening;
pub(crate) use size::MostValues;
pub(crate) use slot::Slot;
pub(crate) use text::read_arguments;
