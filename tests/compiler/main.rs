//! The compiler, tested through its binary.

mod commands;
mod costly;
mod diff;
mod documents;
mod drift;
mod import;
#[cfg(unix)]
mod links;
mod lock;
mod logs;
mod manual;
mod records;
mod refusals;
mod release;
mod structure;
mod support;
mod tools;
mod typescript;
