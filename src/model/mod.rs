//! What valid records mean: the runtime's own contract, and what only the compiler needs.
//!
//! Only `validate` builds a [`Model`]. Emitters read it and trust it.

mod domain;
pub mod needs;
mod origin;
pub mod pattern;
pub mod reserved;

use std::collections::{BTreeMap, BTreeSet};

pub use domain::{Domain, Domains};
pub use opgen::contract::*;
pub use origin::{Origins, Subject};
use serde::{Deserialize, Serialize};

use crate::diagnostic::{self, Diagnostic};

#[derive(Debug)]
pub struct Model {
    pub contract: Contract,
    /// The same before `unknownMembers` changed its inputs, if it did. Types are made from this, so
    /// that an input and an output share theirs.
    pub open: Option<Contract>,
    pub options: Options,
    pub origins: Origins,
}

impl Model {
    fn with(&self, contract: Contract, open: Option<Contract>) -> Self {
        let (options, origins) = (self.options.clone(), self.origins.clone());
        Self {
            contract,
            open,
            options,
            origins,
        }
    }

    /// As much of it as an outsider may know, if that is less.
    pub fn public(&self) -> Option<Self> {
        let public = || {
            self.with(
                self.contract.public(),
                self.open.as_ref().map(Contract::public),
            )
        };
        self.contract.has_internal().then(public)
    }

    /// The same with an `upstream`, if it has none.
    pub fn with_upstream(&self) -> Option<Self> {
        self.contract.service.upstream.is_none().then(|| {
            let mut contract = self.contract.clone();
            contract.service.upstream = Some(Upstream::default());
            self.with(contract, self.open.clone())
        })
    }

    /// The model to make types from, if it is another.
    pub fn for_types(&self) -> Option<Self> {
        Some(self.with(self.open.clone()?, None))
    }
}

/// Whether a text is an absolute URL with no query, or only the path of one.
pub fn is_base_url(url: &str) -> bool {
    let is_plain = |text: &str| {
        text.chars()
            .all(|c| c.is_ascii_alphanumeric() || "-._~:/[]@!$&'()*+,;=%".contains(c))
    };
    match url.strip_prefix("https://").or(url.strip_prefix("http://")) {
        Some(rest) => !rest.is_empty() && !rest.starts_with(['/', ':']) && is_plain(rest),
        None => url.starts_with('/') && !url.contains("//") && !url.contains("/.") && is_plain(url),
    }
}

/// The settings that shape the output and are no part of the contract.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The output folder, relative to the project's root, with `/` between its parts.
    pub output: String,
    pub emit: BTreeSet<Extra>,
    /// Warning codes to silence.
    pub allow: BTreeSet<String>,
    /// The user's Rust type for a definition or a `format`; each parses as a type path.
    pub rust_types: BTreeMap<String, String>,
    /// Cargo dependencies: a version, or a table whose `path` is relative to the output folder.
    pub rust_dependencies: BTreeMap<String, serde_json::Value>,
    /// Whether a client's enums have a variant for a value that the records don't list.
    pub open_enums: bool,
    pub runtime_source: RuntimeSource,
}

impl Options {
    /// Puts findings in order, without those that `allow` silences.
    pub fn sift(&self, findings: &mut Vec<Diagnostic>) {
        diagnostic::sort(findings);
        findings.retain(|found| !self.allow.contains(found.code.name()));
    }
}

/// Where a service's runtime comes from. Paths are relative to the output folder.
#[derive(Clone, Debug, Default)]
pub enum RuntimeSource {
    /// A crate of its own, with a copy of the source.
    #[default]
    Copied,
    /// A crate of its own, compiled from this folder.
    Folder(String),
    /// A crate that other services may share, as a Cargo dependency's table.
    Dependency(serde_json::Map<String, serde_json::Value>),
}

/// An output that `emit` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Extra {
    #[serde(rename = "openapi-3.0")]
    OpenApi30,
    Typescript,
    AgentTools,
    LlmsTxt,
    Console,
    /// Copies of the documents and the SDK that have the internal operations too.
    Internal,
}
