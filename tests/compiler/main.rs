//! The compiler, tested through its binary.

mod commands;
mod diff;
mod documents;
mod drift;
mod import;
mod lock;
mod records;
mod refusals;
mod support;
mod typescript;
