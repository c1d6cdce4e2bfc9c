//! What generated types are built from.

mod maybe;

pub use maybe::Maybe;
