//! Reads a project's files into trees that remember their places. Judges only their syntax.

mod base;
mod checkout;
mod disk;
mod drafts;
pub mod folder;
mod node;
mod parse;
pub mod references;
mod scalar;
mod syntax;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

pub use base::{Base, base};
pub use checkout::Checkout;
pub use disk::{Unreadable, description, find_root, project, project_with, watched};
pub use drafts::{Drafts, real};
pub use node::{Data, Entry, Node};
use serde_json::Value;

use crate::diagnostic::{Code, Diagnostic, Location, SourceFile};

pub const SETTINGS: &str = "opgen.yaml";
const OPERATIONS: &str = "operations";

#[derive(Clone, Copy)]
struct Limits {
    bytes: usize,
    depth: usize,
}

/// The depth leaves room for what the outputs wrap around a schema: JSON readers stop at 128.
const RECORD_LIMITS: Limits = Limits {
    bytes: 16 << 20,
    depth: 100,
};
const DOCUMENT_LIMITS: Limits = Limits {
    bytes: 64 << 20,
    depth: 200,
};

/// A project's files, parsed.
#[derive(Clone, Debug)]
pub struct Sources {
    /// The parts of the root's absolute path.
    pub(crate) root: Vec<String>,
    /// An empty mapping where there is no such file.
    pub(crate) settings: Node,
    /// The documents of the record files, in the order of the files' names.
    pub(crate) documents: Vec<Node>,
    /// Record files that were not read to their end, and so may define any name in them.
    pub(crate) unread: Vec<Arc<SourceFile>>,
    /// Whether whole folders of records may have been missed.
    pub(crate) settings_unread: bool,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// Where each file really is, by its name in messages.
    pub(crate) paths: BTreeMap<String, PathBuf>,
}

#[derive(Clone)]
struct ParsedFile {
    file: Arc<SourceFile>,
    documents: Vec<Node>,
    complete: bool,
    found: Vec<Diagnostic>,
}

impl ParsedFile {
    fn of(file: SourceFile) -> Self {
        let (file, mut found) = (Arc::new(file), Vec::new());
        let parse::Parsed {
            documents,
            complete,
        } = parse::parse(&file, RECORD_LIMITS, &mut found);
        Self {
            file,
            documents,
            complete,
            found,
        }
    }
}

/// The documents of a text that are well-formed.
pub fn documents(text: &str) -> Vec<Node> {
    ParsedFile::of(SourceFile::new("", text)).documents
}

impl Sources {
    /// A project from root-relative paths and texts. All but `opgen.yaml` are records.
    pub fn in_memory(mut files: Vec<(String, String)>) -> Self {
        files.sort();
        let mut sources = Self::new(vec!["project".to_owned()]);
        for (path, text) in files {
            sources.add(ParsedFile::of(SourceFile::new(path, text)));
        }
        sources
    }

    /// Adds a file that is yet to be written.
    pub fn include(&mut self, path: &str, text: &str) {
        self.add(ParsedFile::of(SourceFile::new(path, text)));
    }

    /// The folder that new records go in. It is no fault any more if that does not exist.
    pub fn expect_records(&mut self) -> String {
        let Some((folder, at)) = self.record_folders().into_iter().next() else {
            return OPERATIONS.to_owned();
        };
        self.diagnostics.retain(|found| {
            let here = found.location.as_ref().is_some_and(|l| l.bytes == at.bytes);
            !(found.code == Code::InvalidFolder && here)
        });
        self.settings_unread &= !self.diagnostics.is_empty();
        folder::resolve(&[], &folder).join("/")
    }

    fn new(root: Vec<String>) -> Self {
        let (at, data) = (start_of(SETTINGS), Data::Map(Arc::new([])));
        Self {
            root,
            settings: Node { at, data },
            documents: Vec::new(),
            unread: Vec::new(),
            settings_unread: false,
            diagnostics: Vec::new(),
            paths: BTreeMap::new(),
        }
    }

    fn add(&mut self, parsed: ParsedFile) {
        let file = parsed.file;
        self.diagnostics.extend(parsed.found);
        if file.path != SETTINGS {
            self.documents.extend(parsed.documents);
        } else if let Some(settings) = only(parsed.documents, &mut self.diagnostics) {
            self.settings = settings;
        }
        if !parsed.complete {
            self.mark_unread(file);
        }
    }

    /// Whether a file parses, and has a key that marks a record or has nothing but `x-` keys.
    fn holds_records(file: &Arc<SourceFile>) -> bool {
        let parsed = parse::parse(file, RECORD_LIMITS, &mut Vec::new());
        let marks = ["bindings", "effect", "errors", "traits", "types"];
        let is_record = |it: &Node| marks.iter().any(|key| it.get(key).is_some());
        let is_blank = |it: &Node| match &it.data {
            Data::Map(entries) => entries.iter().all(|entry| entry.key.starts_with("x-")),
            other => matches!(other, Data::Null),
        };
        let documents = &parsed.documents;
        parsed.complete && (documents.iter().any(is_record) || documents.iter().all(is_blank))
    }

    fn mark_unread(&mut self, file: Arc<SourceFile>) {
        if file.path == SETTINGS {
            self.settings_unread = true;
        } else {
            self.unread.push(file);
        }
    }

    /// The usable folders that `operations` names, each with its place.
    pub(crate) fn record_folders(&self) -> Vec<(String, Location)> {
        let Some(stated) = self.settings.get(OPERATIONS) else {
            return vec![(OPERATIONS.to_owned(), self.settings.at.clone())];
        };
        let nodes = stated.items().iter().chain([stated]);
        let named = nodes.filter_map(|node| Some((node.text()?.to_owned(), node.at.clone())));
        named
            .filter(|(name, _)| folder::is_relative(name))
            .collect()
    }
}

/// One JSON or YAML document that is no record, such as an API description.
pub struct Document {
    pub value: Value,
    /// The pointers of the numbers that became another.
    pub rounded: Vec<String>,
}

pub fn document(file: Arc<SourceFile>) -> Result<Document, Vec<Diagnostic>> {
    let mut found = Vec::new();
    let parsed = parse::parse(&file, DOCUMENT_LIMITS, &mut found);
    match only(parsed.documents, &mut found) {
        _ if !found.is_empty() => Err(found),
        Some(node) => {
            let mut json = node.to_json();
            keep_texts(&node, &mut json);
            // YAML takes an API's version `2.10` for the number 2.1.
            let version = node.get("info").and_then(|info| info.get("version"));
            let written = version.map(|it| it.at.text());
            if let Some(text) = written.filter(|text| text.parse::<f64>().is_ok())
                && json["info"]["version"].is_number()
            {
                json["info"]["version"] = text.into();
            }
            let rounded = node.rounded().into_iter().map(|(pointer, _)| pointer);
            Ok(Document {
                value: json,
                rounded: rounded.collect(),
            })
        }
        None => {
            let at = Some(Location::new(&file, 0..0));
            let (message, help) = ("the file is empty", "give a JSON or YAML document");
            Err(vec![Diagnostic::new(
                Code::InvalidSyntax,
                at,
                message,
                help,
            )])
        }
    }
}

/// The first document of a file that may have only one.
fn only(documents: Vec<Node>, found: &mut Vec<Diagnostic>) -> Option<Node> {
    let mut documents = documents.into_iter();
    let first = documents.next();
    found.extend(documents.next().map(|second| {
        let message = "a second document starts here, and this file may hold only one";
        let help = "remove the `---` line before it";
        Diagnostic::new(Code::InvalidSyntax, Some(second.at), message, help)
    }));
    first
}

/// The place for a finding about a file whose text is not at hand.
pub(crate) fn start_of(path: &str) -> Location {
    Location::new(&Arc::new(SourceFile::new(path, "")), 0..0)
}

/// The finding for `$ref: #/…`, which shows as bad syntax within braces and as no value outside.
pub(crate) fn commented_reference(at: &Location) -> Diagnostic {
    let message = "YAML reads an unquoted `#` as the start of a comment, so `$ref` has no value";
    let help = "put the reference in quotes, as in `$ref: \"#/$defs/Name\"`, or write `$ref: Name`";
    Diagnostic::new(Code::YamlTrap, Some(at.clone()), message, help)
}

/// YAML takes `1.10` for the number 1.1. Where a schema's type is `string`, it is what was written.
fn keep_texts(node: &Node, json: &mut Value) {
    let written = |node: &Node, json: &mut Value| {
        let is_meant = !matches!(node.data, Data::Text(_) | Data::Null)
            && scalar::resolve(node.at.text()).is_some_and(|data| {
                Node {
                    data,
                    at: node.at.clone(),
                }
                .to_json()
                    == *json
            });
        if is_meant {
            *json = node.at.text().into();
        }
    };
    if node.get("type").and_then(Node::text) == Some("string") {
        let listed = node.get("enum").into_iter().flat_map(Node::items);
        let respelt = listed.zip(
            json.get_mut("enum")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten(),
        );
        respelt.for_each(|(item, json)| written(item, json));
        for (key, entry) in ["const", "default"]
            .into_iter()
            .filter_map(|key| Some((key, node.get(key)?)))
        {
            written(entry, &mut json[key]);
        }
    }
    for (item, json) in node
        .items()
        .iter()
        .zip(json.as_array_mut().into_iter().flatten())
    {
        keep_texts(item, json);
    }
    for (entry, (_, json)) in node
        .entries()
        .iter()
        .zip(json.as_object_mut().into_iter().flatten())
    {
        keep_texts(&entry.value, json);
    }
}

impl Limits {
    fn too_large_together(self, path: &str) -> Diagnostic {
        let message = format!(
            "with this file, those that the document refers to are larger than {} MiB",
            self.bytes >> 20
        );
        Diagnostic::new(
            Code::LimitExceeded,
            Some(start_of(path)),
            message,
            "import the API in parts",
        )
    }

    fn too_large(self, path: &str) -> Diagnostic {
        let message = format!("the file is larger than {} MiB", self.bytes >> 20);
        let help = "split it into several files";
        Diagnostic::new(Code::LimitExceeded, Some(start_of(path)), message, help)
    }
}
