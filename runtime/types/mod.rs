//! What generated types are built from.

mod artifact;
mod errors;
#[cfg(any(feature = "server", feature = "client"))]
mod items;
pub(crate) mod local;
mod maybe;
mod object;
#[cfg(any(feature = "server", feature = "client"))]
mod reader;
mod tree;
mod union;

pub use artifact::Artifact;
pub use errors::{ErrorData, WithStatus, declared};
#[cfg(any(feature = "server", feature = "client"))]
pub use items::{Items, Sink};
pub use maybe::Maybe;
pub use object::{Member, Object, Optional, Slot, fill, read, write};
#[cfg(any(feature = "server", feature = "client"))]
pub(crate) use reader::{Misfit, from_value};
pub use union::Union;

/// Implements `Display` for a generated enum of strings: it shows the string.
#[doc(hidden)]
#[macro_export]
macro_rules! display {
    ($name:ident) => {
        impl ::std::fmt::Display for $name {
            fn fmt(&self, f: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::serde::Serialize::serialize(self, f)
            }
        }
    };
}
