//! From the model to files in memory. Each emitter is a pure function that knows no other.

mod agent_tools;
mod commands;
mod console;
mod coverage;
mod json;
mod llms;
pub mod lock;
pub mod markdown;
mod mcp;
mod names;
mod openapi;
mod rust;
mod template;
mod tool;
mod typescript;

use std::collections::BTreeMap;

use serde::Serialize;

pub use coverage::table as coverage_table;
pub use rust::scaffold;
pub use template::starter_files;

use crate::diagnostic::Diagnostic;
use crate::model::{Extra, Model};

/// File contents by path. A path is relative, with `/` between its parts.
pub type Files = BTreeMap<String, String>;

/// A failure that no record should be able to cause.
pub type Defect = Box<dyn std::error::Error + Send + Sync>;

#[derive(Default)]
pub struct Output {
    pub files: Files,
    pub diagnostics: Vec<Diagnostic>,
}

impl Output {
    fn json(&mut self, path: &str, value: impl Serialize) -> Result<(), Defect> {
        self.files.insert(
            path.to_owned(),
            serde_json::to_string_pretty(&value)? + "\n",
        );
        Ok(())
    }
}

/// The files and folders that [`all`] puts at the top of the output, under any settings.
const ENTRIES: [&str; 13] = [
    "Cargo.toml",
    "agent-tools",
    "cli.json",
    "console",
    "contract.json",
    "coverage.md",
    "llms.txt",
    "mcp.json",
    "openapi-3.0.json",
    "openapi.json",
    "runtime",
    "src",
    "typescript",
];

/// Whether some records could give a file of this path.
pub fn could_write(path: &str) -> bool {
    let top = path.split('/').next().unwrap_or_default();
    ENTRIES.contains(&top) && !path.split('/').any(|part| part.starts_with('.'))
}

/// Everything that belongs in the output folder.
pub fn all(model: &Model) -> Result<Output, Defect> {
    let contract = &model.contract;
    let mut output = Output::default();
    // First, since it needs the most memory and keeps the least.
    rust::api_crate(model, &mut output)?;
    output.json("contract.json", contract)?;
    output.json("openapi.json", openapi::document(contract))?;
    output.json("cli.json", commands::tree(contract))?;
    output
        .files
        .insert("coverage.md".to_owned(), coverage::page(model)?);
    mcp::manifest(model, &mut output)?;
    for extra in &model.options.emit {
        match extra {
            Extra::OpenApi30 => {
                let document = openapi::legacy::document(model, &mut output.diagnostics)?;
                output.json("openapi-3.0.json", document)?;
            }
            Extra::Typescript => typescript::package(contract, &mut output.files)?,
            Extra::AgentTools => agent_tools::files(model, &mut output)?,
            Extra::LlmsTxt => llms::index(model, &mut output)?,
            Extra::Console => console::pages(&mut output.files)?,
        }
    }
    Ok(output)
}
