//! The REST wire format, both ways and with no I/O: what a client encodes, a server decodes.

pub(crate) mod artifacts;
mod carry;
#[cfg(feature = "server")]
mod decode;
#[cfg(feature = "client")]
mod encode;
pub(crate) mod events;
pub(crate) mod headers;
mod keys;
pub(crate) mod literal;
pub(crate) mod names;
pub(crate) mod reply;
mod routes;
mod scan;
mod segment;
mod size;
mod slot;
#[cfg(feature = "client")]
mod spell;
mod styled;
mod text;

pub(crate) use carry::{route_of, uncarried};
#[cfg(feature = "server")]
pub(crate) use decode::{decode, encoding_of, is_file_part, refuse_compressed};
#[cfg(feature = "client")]
pub(crate) use encode::{Body, Part, Request, encode, encode_shown};
pub(crate) use names::{AUDIENCE, MARK, MARK_SEEN, OPENAPI};
pub use routes::{Found, Routes};
pub(crate) use scan::is_too_deep;
pub(crate) use segment::opening;
pub(crate) use size::MostValues;
pub(crate) use slot::Slot;
pub(crate) use text::{joined, pair, plain, read_arguments};
