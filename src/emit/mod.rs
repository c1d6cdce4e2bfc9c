//! From the model to files in memory. Each emitter is a pure function that knows no other.

mod agent_tools;
mod commands;
mod console;
mod coverage;
mod guard;
mod internal;
pub mod json;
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
pub use template::{container_files, starter_files};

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
    fn copy(&mut self, folder: &str, files: Files) {
        self.files.extend(
            files
                .into_iter()
                .map(|(path, text)| (format!("{folder}{path}"), text)),
        );
    }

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
const ENTRIES: [&str; 17] = [
    "Cargo.toml",
    "agent-tools",
    "build.rs",
    "cli.json",
    "console",
    "contract.json",
    "coverage.md",
    "internal",
    "internal.json",
    "llms.txt",
    "mcp.json",
    guard::PATH,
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

/// Where [`served`] puts what an outsider gets, if that is less.
pub const PUBLIC: &str = "public/";

/// The complete documents that every server and every client reads.
pub fn documents(model: &Model) -> Result<Output, Defect> {
    let mut output = Output::default();
    output.json("contract.json", &model.contract)?;
    output.json("openapi.json", openapi::Document(&model.contract))?;
    mcp::manifest(model, &mut output)?;
    Ok(output)
}

/// Those, and the pages that a mock serves besides.
pub fn served(model: &Model) -> Result<Output, Defect> {
    let listing = |model: &Model| {
        let mut output = documents(model)?;
        if model.options.emit.contains(&Extra::LlmsTxt) {
            llms::index(model, &mut output)?;
        }
        Ok::<_, Defect>(output)
    };
    let mut output = listing(model)?;
    let public = model.public();
    if let Some(public) = &public {
        output.copy(PUBLIC, listing(public)?.files);
    }
    console::pages(
        &public.as_ref().unwrap_or(model).contract,
        &mut output.files,
    )?;
    Ok(output)
}

/// The same for a gateway, which has an upstream whether the settings speak of one or not.
pub fn relayed(model: &Model) -> Result<Output, Defect> {
    served(model.with_upstream().as_ref().unwrap_or(model))
}

/// Everything that belongs in the output folder.
pub fn all(model: &Model) -> Result<Output, Defect> {
    let mut output = Output::default();
    // First, since it needs the most memory and keeps the least.
    rust::api_crate(model.for_types().as_ref().unwrap_or(model), &mut output)?;
    output.json("contract.json", &model.contract)?;
    output.files.insert(
        ATTRIBUTES.to_owned(),
        template::render("gitattributes", ())?,
    );
    output
        .files
        .insert("coverage.md".to_owned(), coverage::page(model)?);
    output
        .files
        .insert(guard::PATH.to_owned(), guard::text(model));
    let public = model.public();
    if model.options.emit.contains(&Extra::Console) {
        console::pages(
            &public.as_ref().unwrap_or(model).contract,
            &mut output.files,
        )?;
    }
    let Output {
        mut files,
        diagnostics,
    } = handed_out(model)?;
    output.diagnostics.extend(diagnostics);
    if model.options.emit.contains(&Extra::Internal) {
        output.copy("internal/", files.clone());
    }
    if let Some(public) = public {
        let complete = std::mem::replace(&mut files, handed_out(&public)?.files);
        output.json("internal.json", internal::supplement(&complete, &files)?)?;
    }
    output.files.extend(files);
    Ok(output)
}

/// The files that describe the operations to their callers.
fn handed_out(model: &Model) -> Result<Output, Defect> {
    let (contract, mut output) = (&model.contract, Output::default());
    output.json("openapi.json", openapi::Document(contract))?;
    mcp::manifest(model, &mut output)?;
    output.json("cli.json", commands::tree(contract))?;
    for extra in &model.options.emit {
        match extra {
            Extra::OpenApi30 => {
                let document = openapi::legacy::document(model, &mut output.diagnostics)?;
                output.json("openapi-3.0.json", document)?;
            }
            Extra::Typescript => {
                typescript::package(model.open.as_ref().unwrap_or(contract), &mut output.files)?;
            }
            Extra::AgentTools => agent_tools::files(model, &mut output)?,
            Extra::LlmsTxt => llms::index(model, &mut output)?,
            Extra::Console | Extra::Internal => {}
        }
    }
    Ok(output)
}
