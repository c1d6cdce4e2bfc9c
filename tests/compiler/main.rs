//! The compiler, tested through its binary.

mod commands;
mod documents;
mod drift;
mod records;
mod refusals;
mod support;
