//! What generated types are built from.

mod artifact;
mod errors;
mod maybe;
mod tree;
mod union;

pub use artifact::Artifact;
pub use errors::{declared, declared_data};
pub use maybe::Maybe;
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
