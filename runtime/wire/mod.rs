//! The REST wire format, both ways and with no I/O: what a client encodes, a server decodes.

pub(crate) mod artifacts;
mod carry;
#[cfg(feature = "server")]
mod decode;
#[cfg(feature = "client")]
mod encode;
mod keys;
#[cfg_attr(not(any(feature = "server", feature = "cli")), allow(dead_code))]
pub(crate) mod literal;
#[cfg(any(feature = "server", feature = "cli"))]
mod mark;
mod routes;
mod scan;
mod slot;
mod template;
mod text;

#[cfg(any(feature = "server", feature = "cli"))]
pub(crate) use carry::uncarried;
#[cfg(feature = "server")]
pub(crate) use decode::{decode, response_headers};
#[cfg(feature = "cli")]
pub(crate) use encode::encode_shown;
#[cfg(feature = "client")]
pub(crate) use encode::{encode, read_response_headers};
#[cfg(any(feature = "server", feature = "cli"))]
pub(crate) use mark::{MARK, MARK_SEEN};
#[cfg(feature = "server")]
pub(crate) use routes::Found;
pub(crate) use routes::Routes;
#[cfg(any(feature = "server", feature = "cli"))]
pub(crate) use scan::{MostValues, is_too_deep};
#[cfg(any(feature = "cli", feature = "store"))]
pub(crate) use slot::{Kinds, Slot};
#[cfg(feature = "cli")]
pub(crate) use template::literals;
#[cfg(feature = "cli")]
pub(crate) use template::opening;
#[cfg(feature = "cli")]
pub(crate) use text::read_arguments;

use crate::Fault;
use crate::contract::{Encoding, Rest};
pub(crate) use crate::json::child_pointer;

#[cfg(any(feature = "server", feature = "cli"))]
pub(crate) const OPENAPI: &str = "/_ops/openapi.json";

/// A fault in one of the input's fields.
pub(crate) fn fault(field: &str, detail: impl Into<String>) -> Fault {
    Fault {
        pointer: child_pointer("", field),
        detail: detail.into(),
    }
}

fn media_type(rest: &Rest) -> &str {
    match rest.encoding {
        Encoding::Form => "application/x-www-form-urlencoded",
        Encoding::Json => rest.content_type.as_deref().unwrap_or("application/json"),
    }
}
