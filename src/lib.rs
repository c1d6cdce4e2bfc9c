//! Compiles operation records into a Rust server, OpenAPI, MCP tools and a CLI.
//!
//! The pipeline is `load` → `validate` → `emit` → `sync`; `compile` is its middle.

mod cli;
mod diagnostic;
mod diff;
mod emit;
mod failure;
mod import;
#[path = "../runtime/json.rs"]
#[allow(dead_code, reason = "the runtime uses the rest")]
mod json;
mod load;
mod model;
mod sync;
mod validate;
#[path = "../runtime/validator/mod.rs"]
#[allow(dead_code, unused_imports, reason = "the runtime uses the rest")]
mod validator;

/// For the program, its tests and its fuzzers. The library has no stable API.
#[doc(hidden)]
pub use cli::run;

use diagnostic::{Diagnostic, Severity};
use emit::Files;
use failure::Failure;
use load::Sources;
use model::Model;

/// Valid records, and the output that they give.
struct Compiled {
    model: Model,
    files: Files,
}

/// Turns records into files in memory, and adds every finding to `findings`.
fn compile(
    sources: &Sources,
    deny_warnings: bool,
    findings: &mut Vec<Diagnostic>,
) -> Result<Compiled, Failure> {
    let (model, diagnostics) = validate::project(sources);
    findings.extend(diagnostics);
    let model = model.ok_or(Failure::Invalid)?;

    let output = emit::all(&model)?;
    findings.extend(output.diagnostics);
    diagnostic::sort(findings);

    findings.retain(|found| !model.options.allow.contains(found.code.name()));
    if deny_warnings {
        findings
            .iter_mut()
            .for_each(|found| found.severity = Severity::Error);
    }
    if findings
        .iter()
        .any(|found| found.severity == Severity::Error)
    {
        return Err(Failure::Invalid);
    }
    Ok(Compiled {
        model,
        files: output.files,
    })
}
