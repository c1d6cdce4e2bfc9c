//! Turns a written schema into the model's form: short forms spelt out, `$defs` hoisted.

use std::collections::BTreeMap;
use std::sync::Arc;

use percent_encoding::percent_decode_str;
use serde_json::{Map, Value, json};

use super::keywords::{self, unquoted_null};
use super::{ARTIFACT, BROKEN, Types, broken, derive, pattern};
use crate::diagnostic::{Code, Location, quote};
use crate::load::{Data, Entry, Node, commented_reference};
use crate::model::Schema;
use crate::model::integers::drop_implied_bounds;
use crate::model::schema::{HOLDS_LIST, HOLDS_MAP, HOLDS_ONE, JSON_TYPES, reference};
use crate::validate::names::definition_key;
use crate::validate::read::every;
use crate::validate::report::{Report, listed};

const DIALECT: &str = "https://json-schema.org/draft/2020-12/schema";

struct Lowering<'a> {
    types: &'a mut Types,
    report: &'a mut Report,
    /// The key that `#` stands for, and the prefix of hoisted keys.
    owner: &'a str,
    /// The names and keys of each enclosing `$defs`, the outermost first.
    scopes: Vec<BTreeMap<Arc<str>, String>>,
    names_root: bool,
    /// How many schemas enclose the current one.
    depth: usize,
}

impl Types {
    /// Reads the declared definitions, in an order that does not depend on the files.
    pub fn define_all(&mut self, report: &mut Report) {
        while let Some(key) = self.pending.keys().next().cloned() {
            self.define(&key, report);
        }
    }

    /// False if it is being read already, or is not declared.
    pub(super) fn define(&mut self, key: &str, report: &mut Report) -> bool {
        let Some(node) = self.pending.remove(key) else {
            return false;
        };
        let (schema, _) = self.lower(key, &node, report);
        self.definitions.insert(key.to_owned(), schema);
        true
    }

    /// Reads a schema that is no definition. If it refers to its own root, it becomes one.
    pub fn read(&mut self, owner: &str, node: &Node, report: &mut Report) -> Schema {
        let owner = definition_key(owner);
        let (schema, names_root) = self.lower(&owner, node, report);
        if !names_root {
            return schema;
        }
        let entry = Entry {
            key: owner.as_str().into(),
            at: node.at.clone(),
            value: node.clone(),
        };
        if self.claim(&owner, &entry, report).is_none() {
            return broken();
        }
        let root = json!({"$ref": reference(&owner)});
        self.definitions.insert(owner, schema);
        root
    }

    fn lower(&mut self, owner: &str, node: &Node, report: &mut Report) -> (Schema, bool) {
        let mut lowering = Lowering {
            types: self,
            report,
            owner,
            scopes: Vec::new(),
            names_root: false,
            depth: 0,
        };
        (lowering.schema(node), lowering.names_root)
    }
}

impl Lowering<'_> {
    fn schema(&mut self, node: &Node) -> Schema {
        let schema = match &node.data {
            Data::Bool(value) => Some(Value::Bool(*value)),
            Data::Map(entries) => Some(self.object(node, entries)),
            Data::Text(name) if JSON_TYPES.contains(&&**name) => Some(json!({"type": &**name})),
            Data::Text(name) => self.target(name, &node.at).map(|to| json!({"$ref": to})),
            Data::Null if node.at.text() == "null" => unquoted_null(node, self.report),
            _ => {
                let help = "write a type's name, or a mapping such as `{type: array, items: Name}`";
                self.report.wrong_type(node, "a schema", help)
            }
        };
        schema.unwrap_or_else(broken)
    }

    fn object(&mut self, node: &Node, entries: &[Entry]) -> Schema {
        let depth = self.scopes.len();
        if let Some(local) = node.get("$defs") {
            self.hoist(local);
        }
        let source = node.get("derive");
        self.depth += 1;
        let mut members = Map::with_capacity(entries.len());
        for entry in entries {
            let named_type = entry.value.text().filter(|name| JSON_TYPES.contains(name));
            let (keyword, value) = match (&*entry.key, named_type) {
                ("$defs", _) => continue,
                (keyword, _) if source.is_some() && derive::KEYWORDS.contains(&keyword) => continue,
                ("$schema", _) => {
                    self.dialect(&entry.value);
                    continue;
                }
                ("$ref", Some(name)) if node.get("type").is_none() => ("type", Some(name.into())),
                (keyword, _) => (keyword, self.keyword(entry)),
            };
            match value {
                Some(value) => members.insert(keyword.to_owned(), value),
                None => members.insert(BROKEN.to_owned(), true.into()),
            };
        }
        self.depth -= 1;
        let mut schema = Value::Object(members);
        if let Some(source) = source {
            schema = self.derived(source, &schema, node).unwrap_or_else(broken);
        }
        self.scopes.truncate(depth);
        if let Some(format) = schema.get("format").and_then(Value::as_str) {
            self.types.formats.insert(format.to_owned());
        }
        keywords::check_quoted(&schema, node, self.report);
        drop_implied_bounds(&mut schema);
        schema
    }

    fn derived(&mut self, source: &Node, own: &Schema, node: &Node) -> Option<Schema> {
        let name = self.report.text(source)?;
        let source = json!({"$ref": self.target(name, &source.at)?});
        // A schema takes up to two levels of its document.
        self.types
            .derive((source, own), node, 2 * self.depth, self.report)
    }

    /// Opens the scope of a `$defs` and makes its members definitions.
    fn hoist(&mut self, local: &Node) {
        let entries = self.report.map(local).unwrap_or_default();
        let mut keys = Vec::new();
        for entry in entries {
            let plain = format!("{}.{}", self.owner, definition_key(&entry.key));
            // Users never write these keys, so a clash is no fault of theirs.
            let mut key = plain.clone();
            for number in 2.. {
                if !self.types.written.contains_key(&key) {
                    break;
                }
                key = format!("{plain}-{number}");
            }
            self.types.written.insert(key.clone(), entry.clone());
            keys.push(key);
        }
        let names = entries.iter().map(|entry| Arc::clone(&entry.key));
        self.scopes.push(names.zip(keys.clone()).collect());
        for (entry, key) in entries.iter().zip(keys) {
            let schema = self.schema(&entry.value);
            self.types.definitions.insert(key, schema);
        }
    }

    fn dialect(&mut self, node: &Node) {
        let stated = self.report.text(node);
        if let Some(other) = stated.filter(|uri| uri.trim_end_matches('#') != DIALECT) {
            let message = format!("{} is not JSON Schema 2020-12", quote(other));
            let help = "remove `$schema`, and write the schema as 2020-12 has it";
            self.report
                .add(Code::ForeignKeyword, &node.at, message, help);
        }
    }

    fn keyword(&mut self, entry: &Entry) -> Option<Value> {
        keywords::check_dialect(entry, self.report)?;
        let (keyword, node) = (&*entry.key, &entry.value);
        match keyword {
            "type" => self.type_names(node),
            "$ref" if node.is_null() && node.at.line_text().contains('#') => {
                self.report.push(commented_reference(&node.at));
                None
            }
            "$ref" => {
                let name = self.report.text(node)?;
                self.target(name, &node.at).map(Value::from)
            }
            "$id" | "$anchor" | "$dynamicAnchor" | "$dynamicRef" | "$recursiveAnchor"
            | "$recursiveRef" | "$vocabulary" => {
                let message = format!("`{keyword}` is not supported");
                let help = "remove it: define the schema under `types` and refer to it by name";
                let code = Code::UnsupportedReference;
                self.report.refuse(code, &entry.at, message, help)
            }
            "pattern" => {
                let pattern = self.report.text(node)?;
                self.pattern(pattern, &node.at).map(|()| pattern.into())
            }
            _ if HOLDS_ONE.contains(&keyword) => Some(self.schema(node)),
            _ if HOLDS_LIST.contains(&keyword) => {
                let items = self.filled(keyword, node)?;
                Some(items.iter().map(|item| self.schema(item)).collect())
            }
            _ if HOLDS_MAP.contains(&keyword) => {
                every(self.report.map(node)?.iter().map(|member| {
                    let schema = self.schema(&member.value);
                    if keyword == "patternProperties" {
                        self.pattern(&member.key, &member.at)?;
                    }
                    Some((&*member.key, schema))
                }))
            }
            _ => keywords::plain(entry, self.report),
        }
    }

    /// The items of a list that may not be empty.
    fn filled<'n>(&mut self, keyword: &str, node: &'n Node) -> Option<&'n [Node]> {
        let items = self.report.list(node)?;
        if items.is_empty() {
            let message = format!("`{keyword}` can't be an empty list");
            let help = "add an item, or remove the keyword";
            return self
                .report
                .refuse(Code::InvalidSchema, &node.at, message, help);
        }
        Some(items)
    }

    fn pattern(&mut self, text: &str, at: &Location) -> Option<()> {
        let (fault, help) = match pattern::foreign(text) {
            Some(help) => ("is not in JavaScript's syntax, which schemas use", help),
            None if self.types.patterns.compile(text).is_some() => return Some(()),
            None => ("is malformed, or too large to match", pattern::remedy(text)),
        };
        let message = format!("the pattern {} {fault}", quote(text));
        self.report.refuse(Code::InvalidPattern, at, message, help)
    }

    fn type_names(&mut self, node: &Node) -> Option<Value> {
        if node.is_list() {
            let items = self.filled("type", node)?;
            every::<_, ()>(items.iter().map(|item| self.type_name(item)))?;
            self.report.names(node)?;
        } else {
            self.type_name(node)?;
        }
        Some(node.to_json())
    }

    fn type_name(&mut self, node: &Node) -> Option<()> {
        if node.is_null() && node.at.text() != "type" {
            return unquoted_null(node, self.report);
        }
        let name = self.report.text(node)?;
        if JSON_TYPES.contains(&name) {
            return Some(());
        }
        let help = if self.types.global.contains(&definition_key(name)) {
            format!(
                "for a definition, write {}",
                quote(&format!("$ref: {name}"))
            )
            .into()
        } else {
            let choices = format!("write {}", listed(JSON_TYPES, "or"));
            self.report.suggest(name, JSON_TYPES, &choices)
        };
        let message = format!("{} is not a JSON type", quote(name));
        self.report
            .refuse(Code::UnknownType, &node.at, message, help)
    }

    /// The model's `$ref` for a written reference.
    fn target(&mut self, written: &str, at: &Location) -> Option<String> {
        if written == "#" {
            self.names_root = true;
            return Some(reference(self.owner));
        }
        let step = written.strip_prefix("#/$defs/");
        let step = step.filter(|step| !step.contains('/')).map(|step| {
            let step = percent_decode_str(step).decode_utf8_lossy();
            opgen::json::step_name(&step)
        });
        let name = step.as_deref().unwrap_or(written);
        let local = self.scopes.iter().find_map(|scope| scope.get(name));
        let global = self.types.global.get(&definition_key(name));
        let found = match step {
            Some(_) => local.or(global),
            None => global.or(local),
        };
        if let Some(key) = found {
            self.types.names_artifact |= key == ARTIFACT;
            return Some(reference(key));
        }
        let file = [".json", ".yaml", ".yml"].iter().any(|e| name.ends_with(e));
        if step.is_none() && (file || name.contains(['#', '/'])) {
            let message = format!("the reference {} is not followed", quote(written));
            let help = "define the schema under `types` in any record file, and write its name";
            return self
                .report
                .refuse(Code::UnsupportedReference, at, message, help);
        }
        if self.types.may_hide(name) {
            return None;
        }
        let locals = self
            .scopes
            .iter()
            .flat_map(BTreeMap::keys)
            .map(|name| &**name);
        let valid = self.types.global.iter().map(String::as_str);
        let valid = valid.chain(locals).chain(JSON_TYPES);
        let otherwise = "define it under `types`, or write a JSON type such as `string`";
        let help = if name.ends_with("[]") {
            "for a list, write `{type: array, items: Name}`".into()
        } else if name.ends_with('?') {
            "remove the `?`: a field is optional unless `required` lists it".into()
        } else {
            self.report.suggest(name, valid, otherwise)
        };
        let message = format!("there is no type {}", quote(name));
        self.report.refuse(Code::UnknownType, at, message, help)
    }
}
