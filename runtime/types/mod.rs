//! What generated types are built from.

mod artifact;
mod errors;
#[cfg(any(feature = "server", feature = "client"))]
mod items;
pub(crate) mod local;
mod maybe;
#[cfg(any(feature = "server", feature = "client"))]
mod misfit;
mod tree;
mod union;

pub use artifact::Artifact;
pub use errors::{ErrorData, WithStatus, declared};
#[cfg(any(feature = "server", feature = "client"))]
pub use items::{Items, Sink};
pub use maybe::Maybe;
#[cfg(any(feature = "server", feature = "client"))]
pub(crate) use misfit::pointer;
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
