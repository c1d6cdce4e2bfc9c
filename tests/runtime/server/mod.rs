//! The server around the call path: mounting, guards, bad requests, MCP, the mock and its process.

mod command;
mod console;
mod embedded;
mod guards;
mod mcp;
mod mock;
mod plain;
pub mod process;
mod project;
mod requests;
#[cfg(unix)]
mod stopping;

use std::sync::LazyLock;

use hosting_api::runtime::generated::Documents;

use crate::support::{OPEN, compile};

/// A mutation and a read that keep no state.
const RECORDS: &str = "
id: write
description: Changes something.
effect: mutation
idempotency: none
task: immediate
approval: never
programmatic: direct_only
inputSchema: {type: object, properties: {mode: string, count: {type: integer, minimum: 1}, data: {}}}
outputSchema: {type: object, required: [run], properties: {run: integer}}
bindings: {rest: POST /write, mcp: write, cli: write}
---
id: read
description: Changes nothing.
effect: read
inputSchema: {type: object, properties: {mode: string}}
outputSchema: {type: object, required: [run], properties: {run: integer}}
bindings: {rest: GET /read, mcp: read, cli: read}
";

/// Those records with `auth: none`.
static PLAIN: LazyLock<Documents> = LazyLock::new(|| compile(OPEN, RECORDS));
