//! Compiles operation records into a Rust server, OpenAPI, MCP tools and a CLI.

pub mod diagnostic;
pub mod load;
pub mod model;
pub mod validate;
