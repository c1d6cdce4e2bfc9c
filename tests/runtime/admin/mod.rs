//! What the application and the operator can do: through the handle, and as commands.

mod credits;
mod erasure;
mod outcomes;
