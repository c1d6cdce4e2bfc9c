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

pub use coverage::table as coverage_table;
pub use rust::scaffold;
use serde::Serialize;
pub use template::starter_files;

use crate::diagnostic::Diagnostic;
use crate::model::{Extra, Model};

/// File contents by path. A path is relative, with `/` between its parts.
pub type Files = BTreeMap<String, String>;

/// A failure that no record should be able to cause.
pub type Defect = Box<dyn std::error::Error + Send + Sync>;

pub type Emitter = fn(&Model) -> Result<Output, Defect>;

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

const ATTRIBUTES: &str = ".gitattributes";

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
    path == ATTRIBUTES
        || ENTRIES.contains(&top) && !path.split('/').any(|part| part.starts_with('.'))
}

/// The documents that every server and every client reads.
pub fn documents(model: &Model) -> Result<Output, Defect> {
    let mut output = Output::default();
    add_documents(model, &mut output)?;
    Ok(output)
}

/// Those, and the pages that a mock serves besides.
pub fn served(model: &Model) -> Result<Output, Defect> {
    let mut output = documents(model)?;
    console::pages(&mut output.files)?;
    if model.options.emit.contains(&Extra::LlmsTxt) {
        llms::index(model, &mut output)?;
    }
    Ok(output)
}

fn add_documents(model: &Model, output: &mut Output) -> Result<(), Defect> {
    output.json("contract.json", &model.contract)?;
    output.json("openapi.json", openapi::document(&model.contract))?;
    mcp::manifest(model, output)
}

/// Everything that belongs in the output folder.
pub fn all(model: &Model) -> Result<Output, Defect> {
    let contract = &model.contract;
    let mut output = Output::default();
    // First, since it needs the most memory and keeps the least.
    rust::api_crate(model, &mut output)?;
    add_documents(model, &mut output)?;
    output.files.insert(
        ATTRIBUTES.to_owned(),
        template::render("gitattributes", ())?,
    );
    output.json("cli.json", commands::tree(contract))?;
    output
        .files
        .insert("coverage.md".to_owned(), coverage::page(model)?);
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
