//! Compiles operation records into a Rust server, OpenAPI, MCP tools and a CLI.
//!
//! The pipeline is `load` → `validate` → `emit` → `sync`; `compile` is its middle.

#![cfg_attr(fuzzing, no_main)]

mod cli;
mod diagnostic;
mod diff;
mod emit;
mod failure;
#[cfg(any(test, fuzzing))]
#[path = "../tests/fuzz/mod.rs"]
mod fuzz;
mod import;
mod load;
mod lsp;
mod model;
mod sync;
mod validate;

use diagnostic::{Diagnostic, Severity};
use emit::Files;
use failure::Failure;
use load::Sources;
use model::Model;

/// A build makes millions of small values, on which the system's allocator spends 40% of its time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[cfg(not(fuzzing))]
fn main() -> std::process::ExitCode {
    cli::run(std::env::args_os())
}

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
    compile_with(emit::all, sources, deny_warnings, findings)
}

fn compile_with(
    emit: emit::Emitter,
    sources: &Sources,
    deny_warnings: bool,
    findings: &mut Vec<Diagnostic>,
) -> Result<Compiled, Failure> {
    let (model, diagnostics) = validate::project(sources);
    findings.extend(diagnostics);
    let model = model.ok_or(Failure::Invalid)?;

    let output = emit(&model)?;
    findings.extend(output.diagnostics);
    model.options.sift(findings);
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
