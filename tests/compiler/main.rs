//! The compiler, tested through its binary.

mod commands;
mod diff;
mod documents;
mod drift;
mod lock;
mod records;
mod refusals;
mod support;
