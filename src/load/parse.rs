//! From YAML or JSON text to trees of nodes, within limits.
//!
//! This reads the parser's events and not serde's data model, which hides the places of keys,
//! the difference between `200` and `"200"`, and the cost of an alias.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use serde_saphyr::granit_parser::{ErrorKind, Event, Parser, ScanError, Span, Tag};

use super::{Data, Entry, Limits, Node, scalar, syntax};
use crate::diagnostic::{Code, Diagnostic, Location, SourceFile, quote};

/// What aliases may add to a small file, in bytes.
const ALIAS_ALLOWANCE: usize = 4 << 20;
/// What a value counts for beside its text, in bytes.
const NODE_WEIGHT: usize = 16;
/// After this many malformed documents, the rest of a file is not read.
const MALFORMED_LIMIT: usize = 20;

pub(super) struct Parsed {
    /// Empty documents are left out.
    pub documents: Vec<Node>,
    /// Whether every document was read to its end.
    pub complete: bool,
}

/// A node with what it would cost to repeat it.
#[derive(Clone)]
struct Measured {
    node: Node,
    weight: usize,
    height: usize,
    /// The text of a scalar, which is what it means as a key.
    spelling: Option<Arc<str>>,
}

/// A collection whose end has not been read.
struct Open {
    at: Location,
    anchor: usize,
    /// For a mapping, keys and values in turn.
    children: Vec<Node>,
    /// For a mapping, the spelling of each key.
    keys: Option<Vec<Option<Arc<str>>>>,
    weight: usize,
    height: usize,
}

impl Open {
    fn add(&mut self, child: Measured) {
        self.weight += child.weight;
        self.height = self.height.max(child.height + 1);
        if let Some(keys) = &mut self.keys
            && self.children.len().is_multiple_of(2)
        {
            keys.push(child.spelling);
        }
        self.children.push(child.node);
    }
}

struct Builder<'a> {
    file: &'a Arc<SourceFile>,
    limits: Limits,
    /// Where in the file the parser's text starts.
    start: usize,
    open: Vec<Open>,
    anchors: HashMap<usize, Measured>,
    alias_allowance: usize,
    /// The value of the document whose end has not been read.
    root: Option<Node>,
    documents: Vec<Node>,
    found: &'a mut Vec<Diagnostic>,
}

/// A finding after which the rest of the document is not read.
type Fatal = Box<Diagnostic>;

fn fatal(code: Code, at: &Location, message: impl Into<String>, help: &str) -> Fatal {
    Box::new(Diagnostic::new(code, Some(at.clone()), message, help))
}

pub(super) fn parse(file: &Arc<SourceFile>, limits: Limits, found: &mut Vec<Diagnostic>) -> Parsed {
    let mut builder = Builder {
        file,
        limits,
        start: 0,
        open: Vec::new(),
        anchors: HashMap::new(),
        alias_allowance: ALIAS_ALLOWANCE.max(file.text.len().saturating_mul(10)),
        root: None,
        documents: Vec::new(),
        found,
    };
    let mut complete = true;
    for _ in 0..MALFORMED_LIMIT {
        let Err(failure) = builder.read() else { break };
        complete = false;
        let next = builder.document_after(&failure);
        builder.found.push(*failure);
        let Some(start) = next else { break };
        builder.start = start;
        builder.root = None;
        builder.open.clear();
        builder.anchors.clear();
    }
    let documents = builder.documents;
    Parsed {
        documents,
        complete,
    }
}

impl Builder<'_> {
    fn read(&mut self) -> Result<(), Fatal> {
        let file = self.file;
        if file.text.len() > self.limits.bytes {
            return Err(Box::new(self.limits.too_large(&file.path)));
        }
        // The parser takes a NUL for the end of the text, and would drop what follows.
        if let Some(offset) = file.text.find('\0') {
            let at = Location::new(file, offset..offset + 1);
            let (message, help) = ("the file holds a NUL byte", "save it as UTF-8 text");
            return Err(fatal(Code::InvalidEncoding, &at, message, help));
        }
        let options = serde_saphyr::granit_parser::options! { emit_comments: false };
        let text = file.text.get(self.start..).unwrap_or_default();
        for event in Parser::new_from_str_with_options(text, options) {
            let (event, span) = event.map_err(|error| self.malformed(&error))?;
            self.accept(event, span)?;
        }
        Ok(())
    }

    /// Where reading can go on. YAML lets no value hold a line `---`, so it always starts a document.
    fn document_after(&self, failure: &Diagnostic) -> Option<usize> {
        if matches!(failure.code, Code::LimitExceeded | Code::InvalidEncoding) {
            return None;
        }
        let text = &self.file.text;
        let failed = failure.location.as_ref()?.bytes.start;
        let from = text.floor_char_boundary(failed.saturating_sub(1).max(self.start));
        let marks = text.get(from..)?.match_indices("\n---");
        let mut starts = marks.map(|(offset, _)| from + offset + 1);
        starts.find(|start| matches!(text.as_bytes().get(start + 3), Some(b' ' | b'\n')))
    }

    fn accept(&mut self, event: Event<'_>, span: Span) -> Result<(), Fatal> {
        let bytes = span.byte_range().unwrap_or_default();
        let at = Location::new(self.file, self.start + bytes.start..self.start + bytes.end);
        let tag = event.tag().map(|tag| core_tag(tag, &at)).transpose()?;
        let anchor = event.anchor_id().unwrap_or(0);
        match &event {
            Event::Scalar { value, style, .. } => {
                let spelling = Arc::<str>::from(&**value);
                let data = if tag.map_or(!style.is_plain(), |tag| tag == "str") {
                    Data::Text(Arc::clone(&spelling))
                } else {
                    scalar::resolve(value).ok_or_else(|| {
                        let message = format!("JSON has no number {}", quote(value));
                        let help = "write a finite number, or put it in quotes if it is text";
                        fatal(Code::InvalidValue, &at, message, help)
                    })?
                };
                let scalar = Measured {
                    node: Node { at, data },
                    weight: NODE_WEIGHT + value.len(),
                    height: 0,
                    spelling: Some(spelling),
                };
                self.finish(scalar, anchor);
            }
            Event::SequenceStart { .. } | Event::MappingStart { .. } => {
                self.check_depth(1, &at)?;
                self.open.push(Open {
                    at,
                    anchor,
                    children: Vec::new(),
                    keys: matches!(event, Event::MappingStart { .. }).then(Vec::new),
                    weight: NODE_WEIGHT,
                    height: 1,
                });
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } => self.close()?,
            Event::Alias { anchor_id, .. } => self.repeat(*anchor_id, at)?,
            Event::DocumentEnd { .. } => self.documents.extend(self.root.take()),
            _ => {}
        }
        Ok(())
    }

    fn finish(&mut self, value: Measured, anchor: usize) {
        if anchor != 0 {
            self.anchors.insert(anchor, value.clone());
        }
        match self.open.last_mut() {
            Some(parent) => parent.add(value),
            None if value.node.is_null() => {}
            None => self.root = Some(value.node),
        }
    }

    fn repeat(&mut self, anchor: usize, at: Location) -> Result<(), Fatal> {
        let Some(mut value) = self.anchors.get(&anchor).cloned() else {
            let message = "this alias is inside the value that it names";
            let help = "for a recursive schema, define a type and refer to it by name";
            return Err(fatal(Code::InvalidSyntax, &at, message, help));
        };
        self.check_depth(value.height, &at)?;
        let left = self.alias_allowance.checked_sub(value.weight);
        self.alias_allowance = left.ok_or_else(|| {
            let message = "aliases make this file too large";
            let help = "define the repeated part under `types` and refer to it by name";
            fatal(Code::LimitExceeded, &at, message, help)
        })?;
        value.node.at = at;
        self.finish(value, 0);
        Ok(())
    }

    fn close(&mut self) -> Result<(), Fatal> {
        let Some(open) = self.open.pop() else {
            return Ok(());
        };
        let first = open.children.first().filter(|_| open.keys.is_some());
        let at = first.map_or(open.at, |key| key.at.clone());
        let data = match open.keys {
            Some(keys) => Data::Map(self.entries(keys, open.children)?),
            None => Data::List(open.children.into()),
        };
        let collection = Measured {
            node: Node { at, data },
            weight: open.weight,
            height: open.height,
            spelling: None,
        };
        self.finish(collection, open.anchor);
        Ok(())
    }

    /// Pairs keys with values. A written key wins over a merged one, wherever `<<` stands.
    fn entries(
        &mut self,
        keys: Vec<Option<Arc<str>>>,
        children: Vec<Node>,
    ) -> Result<Arc<[Entry]>, Fatal> {
        let mut entries = IndexMap::<Arc<str>, (Entry, bool)>::with_capacity(keys.len());
        let mut children = children.into_iter();
        let pairs = std::iter::from_fn(|| children.next().zip(children.next()));
        for (key, (Node { at, .. }, mut value)) in keys.into_iter().zip(pairs) {
            let key = key.ok_or_else(|| {
                let help = "if this is text that starts with `{` or `[`, put it in quotes";
                fatal(Code::InvalidSyntax, &at, "a key must be text", help)
            })?;
            if at.text().starts_with(syntax::NO_BREAK_SPACE) {
                let message = "this key starts with a no-break space, which does not indent it";
                return Err(fatal(Code::YamlTrap, &at, message, syntax::RETYPE_SPACES));
            }
            if at.text() == "<<" {
                for entry in merged(&value)? {
                    let slot = entries.entry(Arc::clone(&entry.key));
                    slot.or_insert_with(|| (entry.clone(), false));
                }
            } else if let Some((first, true)) = entries.get(&key) {
                self.found.push(duplicate(first, at));
            } else {
                let omitted = value.is_null() && !value.at.text().starts_with(['n', 'N', '~']);
                if omitted || value.is_map() || value.is_list() {
                    value.at = at.clone();
                }
                entries.insert(Arc::clone(&key), (Entry { key, at, value }, true));
            }
        }
        Ok(entries.into_values().map(|(entry, _)| entry).collect())
    }

    fn check_depth(&self, height: usize, at: &Location) -> Result<(), Fatal> {
        if self.open.len() + height > self.limits.depth {
            return Err(self.too_deep(at));
        }
        Ok(())
    }

    fn too_deep(&self, at: &Location) -> Fatal {
        let message = format!("this nests more than {} levels deep", self.limits.depth);
        let help = "move the inner part into a definition and refer to it by name";
        fatal(Code::LimitExceeded, at, message, help)
    }

    fn malformed(&self, error: &ScanError) -> Fatal {
        let text = &self.file.text;
        let offset = self.start + error.marker().byte_offset().unwrap_or(0);
        let offset = offset.min(text.trim_end().len());
        let at = Location::new(self.file, offset..offset);
        if *error.kind() == ErrorKind::RecursionLimitExceeded {
            return self.too_deep(&at);
        }
        Box::new(syntax::explain(error, at, self.start))
    }
}

/// The name of one of YAML's own tags.
fn core_tag<'a>(tag: &'a Tag, at: &Location) -> Result<&'a str, Fatal> {
    tag.core_suffix().ok_or_else(|| {
        let message = format!("the tag {} has no meaning here", quote(&tag.original()));
        let help = "remove it, or use quotes if this is text that starts with `!`";
        fatal(Code::InvalidSyntax, at, message, help)
    })
}

/// The entries that `<<` brings, those that win first.
fn merged(value: &Node) -> Result<impl Iterator<Item = &Entry>, Fatal> {
    let sources = match &value.data {
        Data::List(items) => items,
        _ => std::slice::from_ref(value),
    };
    if let Some(other) = sources.iter().find(|source| !source.is_map()) {
        let message = format!("`<<` merges mappings, and this is {}", other.kind());
        let help = "write `<<: *name`, where `&name` marks a mapping";
        return Err(fatal(Code::InvalidSyntax, &other.at, message, help));
    }
    Ok(sources.iter().flat_map(Node::entries))
}

fn duplicate(first: &Entry, at: Location) -> Diagnostic {
    let message = format!("the key {} is here twice", quote(&first.key));
    let help = match &*first.key {
        "id" if at.column() == 1 => "put a line `---` between two operations",
        _ => "remove or rename one of them",
    };
    let mut found = Diagnostic::new(Code::DuplicateKey, Some(at), message, help);
    found.also(&first.at, "first here");
    found
}
