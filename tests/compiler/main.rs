//! The compiler, tested through its binary.

mod commands;
mod diff;
mod documents;
mod drift;
mod import;
mod lock;
mod manual;
mod records;
mod refusals;
mod release;
mod support;
mod typescript;
