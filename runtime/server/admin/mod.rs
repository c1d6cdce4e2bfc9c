//! What the application and the operator can do to the store. The commands are made of the same.

mod credits;
mod erase;
mod handle;
mod outcomes;
mod tokens;

pub use erase::Erased;
pub use handle::Admin;
pub use outcomes::UnknownOutcome;
pub use tokens::NewToken;
