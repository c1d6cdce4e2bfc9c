//! Where a schema stands in a contract, what a message calls it, and where it was written.

use std::collections::BTreeSet;

use opgen::json::pointer_step;

use super::change::code;
use crate::load::Node;
use crate::model::{Definitions, Origins, Subject};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Spot {
    pub subject: Subject,
    /// From the subject's entry in the contract to a schema.
    pub pointer: String,
    /// The keyword of that schema whose line is meant, as a step of a pointer; or empty.
    pub keyword: String,
}

impl Spot {
    pub fn of(subject: Subject) -> Self {
        Self {
            subject,
            pointer: String::new(),
            keyword: String::new(),
        }
    }

    pub fn service() -> Self {
        Self::of(Subject::Service)
    }

    pub fn below(&self, steps: &str) -> Self {
        Self {
            pointer: format!("{}{steps}", self.pointer),
            ..Self::of(self.subject.clone())
        }
    }

    pub fn on(&self, keyword: &str) -> Self {
        Self {
            keyword: format!("/{}", pointer_step(keyword)),
            ..self.clone()
        }
    }

    /// As in "output `domains[].price`". A definition as a whole has no name beside its own.
    pub fn name(&self) -> String {
        let (mut root, mut path) = ("", String::new());
        let mut steps = self.pointer.split('/').skip(1);
        while let Some(step) = steps.next() {
            let mut next = || steps.next().unwrap_or_default();
            match step {
                "inputSchema" => root = "input",
                "outputSchema" => root = "output",
                "dataSchema" => root = "data",
                "properties" => path += &format!(".{}", opgen::json::step_name(next())),
                "prefixItems" => path += &format!("[{}]", next()),
                "items" | "unevaluatedItems" | "contains" => path += "[]",
                "additionalProperties" | "unevaluatedProperties" => path += ".*",
                "propertyNames" => path += ".(names)",
                "patternProperties" => {
                    next();
                    path += ".*";
                }
                "allOf" | "anyOf" | "oneOf" | "dependentSchemas" => _ = next(),
                _ => {}
            }
        }
        match (root, path.strip_prefix('.').unwrap_or(&path)) {
            ("", _) if path.is_empty() => String::new(),
            (root, _) if path.is_empty() => format!("the {root}"),
            ("", path) => code(path),
            (root, path) => format!("{root} {}", code(path)),
        }
    }

    /// An input is flat in the contract. This finds the schema that a field of it came from, which
    /// may be a shared type; for a field that is gone, the type that had it in `old`.
    pub fn as_written(&self, origins: &Origins, old: &Definitions) -> Self {
        let Some(rest) = self.pointer.strip_prefix("/inputSchema/properties/") else {
            return self.clone();
        };
        let step = rest.split('/').next().unwrap_or_default();
        let name = opgen::json::step_name(step);
        let sources = input_sources(&self.subject, origins);
        let names = |node: &Node| {
            node.get("properties")
                .is_some_and(|it| it.get(&name).is_some())
        };
        let named = |place: &Spot| {
            let Subject::Definition(key) = &place.subject else {
                return false;
            };
            let field = format!("{}/properties/{step}", place.pointer);
            old.get(key).is_some_and(|it| it.pointer(&field).is_some())
        };
        let source = (sources.iter().find(|(_, node)| names(node)))
            .or_else(|| sources.iter().find(|(place, _)| named(place)));
        source.map_or(self.clone(), |(place, _)| Self {
            keyword: self.keyword.clone(),
            ..place.below(&format!("/properties/{rest}"))
        })
    }
}

/// The schemas, as written, that an operation's input was flattened from.
pub fn input_sources<'o>(operation: &Subject, origins: &'o Origins) -> Vec<(Spot, &'o Node)> {
    let input = origins.node(operation).and_then(|it| it.get("inputSchema"));
    let top = Spot::of(operation.clone()).below("/inputSchema");
    let mut pending = Vec::from_iter(input.map(|node| (top, node)));
    let (mut found, mut seen) = (Vec::new(), BTreeSet::new());
    while let Some((place, node)) = pending.pop() {
        let name = node.get("$ref").unwrap_or(node).text();
        let name = name.map(|name| name.trim_start_matches("#/$defs/"));
        if let Some(name) = name.filter(|name| seen.insert(*name)) {
            let subject = Subject::Definition(name.to_owned());
            pending.extend(
                origins
                    .node(&subject)
                    .map(|it| (Spot::of(subject.clone()), it)),
            );
        }
        let parts = node.get("allOf").map_or(&[][..], Node::items).iter();
        let parts = parts.enumerate();
        pending.extend(parts.map(|(at, part)| (place.below(&format!("/allOf/{at}")), part)));
        found.push((place, node));
    }
    found
}
