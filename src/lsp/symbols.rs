//! The names in records: where each is defined, and where it is used.

use std::collections::HashSet;

use crate::diagnostic::Location;
use crate::load::{Entry, Node};
use crate::model::schema::{HOLDS_LIST, HOLDS_MAP, HOLDS_ONE, REF_PREFIX};
use crate::validate;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Type,
    Trait,
    Error,
    Operation,
    Scope,
}

pub(super) struct Symbol<'a> {
    pub kind: Kind,
    pub name: &'a str,
    pub at: &'a Location,
    pub is_definition: bool,
    /// What a definition defines: its value, or an operation's record.
    pub node: &'a Node,
    /// For a type of a `$defs`, that `$defs`.
    pub scope: Option<&'a Node>,
}

impl Symbol<'_> {
    pub fn is_like(&self, other: &Symbol) -> bool {
        let scope = |it: &Symbol| it.scope.map(std::ptr::from_ref);
        (self.kind, self.name, scope(self)) == (other.kind, other.name, scope(other))
    }
}

#[derive(Default)]
struct Walk<'a> {
    found: Vec<Symbol<'a>>,
    global: HashSet<&'a str>,
    /// Each enclosing `$defs`, the outermost first.
    scopes: Vec<&'a Node>,
}

fn section<'a>(node: &'a Node, key: &str) -> &'a [Entry] {
    node.get(key).map_or(&[], Node::entries)
}

pub(super) fn of(documents: &[Node]) -> Vec<Symbol<'_>> {
    let types = documents.iter().flat_map(|it| section(it, "types"));
    let mut walk = Walk {
        global: types.map(|it| &*it.key).collect(),
        ..Walk::default()
    };
    for document in documents {
        match validate::defines(document) {
            true => walk.definitions(document),
            false => walk.record(document),
        }
    }
    // An alias repeats the places of what it names.
    let mut seen = HashSet::new();
    walk.found
        .retain(|it| seen.insert((&it.at.file.path, it.at.bytes.start)));
    walk.found
}

impl<'a> Walk<'a> {
    fn define(&mut self, kind: Kind, entry: &'a Entry, scope: Option<&'a Node>) {
        let (name, at, node) = (&*entry.key, &entry.at, &entry.value);
        self.found.push(Symbol {
            kind,
            name,
            at,
            is_definition: true,
            node,
            scope,
        });
    }

    /// A name, or a list of names.
    fn names(&mut self, kind: Kind, node: Option<&'a Node>) {
        for node in node
            .into_iter()
            .flat_map(|it| it.items().iter().chain([it]))
        {
            let symbol = |name| Symbol {
                kind,
                name,
                at: &node.at,
                is_definition: false,
                node,
                scope: None,
            };
            self.found.extend(node.text().map(symbol));
        }
    }

    fn definitions(&mut self, document: &'a Node) {
        for entry in section(document, "types") {
            self.define(Kind::Type, entry, None);
            self.schema(Some(&entry.value));
        }
        for entry in section(document, "errors") {
            self.define(Kind::Error, entry, None);
            self.schema(entry.value.get("dataSchema"));
        }
        for entry in section(document, "traits") {
            self.define(Kind::Trait, entry, None);
            self.record(&entry.value);
        }
    }

    fn record(&mut self, node: &'a Node) {
        if let Some((name, at)) = node.get("id").and_then(|id| Some((id.text()?, &id.at))) {
            self.found.push(Symbol {
                kind: Kind::Operation,
                name,
                at,
                is_definition: true,
                node,
                scope: None,
            });
        }
        self.names(Kind::Trait, node.get("use"));
        self.names(Kind::Scope, node.get("scopes"));
        self.names(Kind::Error, node.get("errors"));
        self.names(Kind::Operation, node.pointed("/deprecated/use"));
        for example in node.get("examples").map_or(&[][..], Node::items) {
            self.names(Kind::Error, example.get("error"));
        }
        self.schema(node.get("inputSchema"));
        self.schema(node.get("outputSchema"));
    }

    fn schema(&mut self, node: Option<&'a Node>) {
        let Some(node) = node else { return };
        self.reference(node);
        let depth = self.scopes.len();
        self.scopes.extend(node.get("$defs"));
        for Entry { key, value, .. } in node.entries() {
            match &**key {
                "$ref" | "derive" => self.reference(value),
                "$defs" => {
                    for entry in value.entries() {
                        self.define(Kind::Type, entry, Some(value));
                        self.schema(Some(&entry.value));
                    }
                }
                key if HOLDS_ONE.contains(&key) => self.schema(Some(value)),
                key if HOLDS_LIST.contains(&key) => {
                    value.items().iter().for_each(|it| self.schema(Some(it)))
                }
                key if HOLDS_MAP.contains(&key) => value
                    .entries()
                    .iter()
                    .for_each(|it| self.schema(Some(&it.value))),
                _ => {}
            }
        }
        self.scopes.truncate(depth);
    }

    /// A bare name is looked for under `types` first, and `#/$defs/…` there last.
    fn reference(&mut self, node: &'a Node) {
        let Some(written) = node.text() else { return };
        let name = written.strip_prefix(REF_PREFIX).unwrap_or(written);
        let local = self
            .scopes
            .iter()
            .copied()
            .find(|scope| scope.get(name).is_some());
        let scope = local.filter(|_| name != written || !self.global.contains(name));
        self.found.push(Symbol {
            kind: Kind::Type,
            name,
            at: &node.at,
            is_definition: false,
            node,
            scope,
        });
    }
}
