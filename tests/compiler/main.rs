//! The compiler, tested through its binary.

mod audience;
mod closed;
mod commands;
mod costly;
mod derive;
mod diff;
mod documents;
mod drift;
mod import;
#[cfg(unix)]
mod links;
mod lock;
mod logs;
mod lsp;
mod manual;
mod merges;
mod oauth;
mod random;
mod records;
mod refusals;
mod release;
mod rules;
mod structure;
mod support;
mod tools;
mod traits;
mod typescript;
