//! A type that is another with some of its fields, or with all of them optional.

use serde_json::{Value, json};

use super::keywords::is_annotation;
use super::overlay::Layer;
use super::{Types, is_broken};
use crate::diagnostic::{Code, Location, quote};
use crate::load::Node;
use crate::model::Schema;
use crate::model::resolve::conjuncts;
use crate::model::schema::{target, type_names};
use crate::validate::read::every;
use crate::validate::report::Report;

pub(super) const KEYWORDS: [&str; 4] = ["derive", "pick", "omit", "optional"];

/// How many JSON values all the derived types of a project may copy, and how deep these may nest.
const MOST_COPIED: usize = 2_000_000;
const DEEPEST: usize = 100;

/// Each waits on the stack.
const MOST_WAITING: usize = 1000;

/// What a source may say beyond its fields, since it holds for any of them too.
const KEPT: [&str; 3] = ["maxProperties", "patternProperties", "propertyNames"];

#[derive(Default)]
pub(super) struct Deriving {
    /// The place of each `derive` that waits for its source to be read.
    waiting: Vec<Location>,
    copied: usize,
}

impl Types {
    /// `own` has the keywords that are written beside `derive`, `depth` levels into a document.
    pub(super) fn derive(
        &mut self,
        (source, own): (Schema, &Schema),
        node: &Node,
        depth: usize,
        report: &mut Report,
    ) -> Option<Schema> {
        let at = &node.get("derive")?.at;
        if self.deriving.waiting.len() >= MOST_WAITING {
            let message =
                format!("more than {MOST_WAITING} derived types wait for each other here");
            return report.refuse(
                Code::LimitExceeded,
                at,
                message,
                "derive them from one source",
            );
        }
        self.deriving.waiting.push(at.clone());
        let read = self
            .demand(&source, at, report)
            .and_then(|()| self.demand(own, at, report));
        self.deriving.waiting.pop();
        read?;
        let parts = self.parts(&source)?;
        let mut layer = Layer::of(&Value::Null, &parts);
        let is_object = |part: &&Schema| type_names(part).any(|it| it == "object");
        let keywords = layer.relations.iter().flat_map(|it| it.keys());
        let fault = match keywords.into_iter().find(|it| !KEPT.contains(&it.as_str())) {
            _ if layer.fields.is_empty() && !parts.iter().any(is_object) => {
                Some("is no object with named fields".to_owned())
            }
            Some(keyword) => Some(format!(
                "has `{keyword}`, which may not hold for other fields"
            )),
            None => None,
        };
        if let Some(fault) = fault {
            let message = format!("{} {fault}", quote(node.get("derive")?.text()?));
            let help = "derive from a type that only lists fields, or write this one out";
            return report.refuse(Code::InvalidSchema, at, message, help);
        }
        if choose(&mut layer, node, report)? {
            layer.required.clear();
            self.deriving.waiting.push(at.clone());
            for field in layer.fields.values_mut() {
                self.drop_default(field, 0, report);
            }
            self.deriving.waiting.pop();
        }
        let derived = layer.under(Layer::of(own, &self.parts(own)?)).into_schema();
        self.also_used.push(source);
        let was_within = self.deriving.copied <= MOST_COPIED;
        if depth + self.deriving.count(&derived) <= DEEPEST && self.deriving.copied <= MOST_COPIED {
            return Some(derived);
        }
        if was_within {
            let message = "the copies that `derive` makes are too large, or nest too deep";
            let help = "give the inner types names, so that they are not copied";
            report.add(Code::LimitExceeded, at, message, help);
        }
        None
    }

    /// A default would reset the field in a patch that leaves it out. A type that has one is copied
    /// without it. Says whether there was any.
    fn drop_default(&mut self, field: &mut Schema, depth: usize, report: &mut Report) -> bool {
        let key = target(field).map(str::to_owned);
        let is_within = depth < DEEPEST && self.deriving.copied <= MOST_COPIED;
        let Some(keywords) = field.as_object_mut().filter(|_| is_within) else {
            return false;
        };
        let mut had = keywords.shift_remove("default").is_some();
        for part in keywords
            .get_mut("allOf")
            .and_then(Value::as_array_mut)
            .into_iter()
            .flatten()
        {
            had |= self.drop_default(part, depth + 1, report);
        }
        // Any other is left unread, since it may hold the type that is being derived.
        let may_have_one = |node: &Node| {
            node.text().is_some()
                || ["default", "$ref", "allOf"]
                    .iter()
                    .any(|it| node.get(it).is_some())
        };
        let Some(key) = key.filter(|key| {
            self.written
                .get(key)
                .is_some_and(|it| may_have_one(&it.value))
        }) else {
            return had;
        };
        if !self.definitions.contains_key(&key) {
            self.define(&key, report);
        }
        let mut copy = self.definitions.get(&key).cloned().unwrap_or_default();
        self.deriving.count(&copy);
        if !self.drop_default(&mut copy, depth + 1, report) {
            return had;
        }
        self.also_used
            .extend(keywords.shift_remove("$ref").map(|it| json!({"$ref": it})));
        let mut copy = copy.as_object_mut().map(std::mem::take).unwrap_or_default();
        copy.shift_remove("x-rust-name");
        if keywords.keys().all(|it| is_annotation(it)) {
            copy.append(keywords);
            *keywords = copy;
        } else if let Value::Array(parts) = keywords.entry("allOf").or_insert(json!([])) {
            parts.push(copy.into());
        }
        true
    }

    /// Reads the definitions that a schema is made of, which may come later in the order.
    fn demand(&mut self, schema: &Schema, at: &Location, report: &mut Report) -> Option<()> {
        loop {
            let parts = conjuncts(schema, &self.definitions);
            let mut keys = parts.iter().filter_map(|part| target(part));
            let Some(key) = keys.find(|key| !self.definitions.contains_key(*key)) else {
                return (!parts.iter().any(|part| is_broken(part))).then_some(());
            };
            let key = key.to_owned();
            if !self.define(&key, report) {
                let message = format!(
                    "{} can't be derived from here, since it holds this",
                    quote(&key)
                );
                let help = "write out one of the types, and derive the others from it";
                let found = report.add(Code::ReferenceCycle, at, message, help);
                let others = self.deriving.waiting.iter().rev().skip(1).take(5);
                others.for_each(|it| found.also(it, "this leads to it"));
                return None;
            }
        }
    }
}

impl Deriving {
    /// Counts the values in one, and gives how deep they nest.
    fn count(&mut self, value: &Value) -> usize {
        self.copied += 1 + value.as_str().map_or(0, |text| text.len() / 32);
        let members = value.as_object().into_iter().flat_map(|it| it.values());
        let inner = members.chain(value.as_array().into_iter().flatten());
        inner.map(|it| self.count(it) + 1).max().unwrap_or(0)
    }
}

/// Applies `pick` and `omit`, and gives `optional`.
fn choose(layer: &mut Layer, node: &Node, report: &mut Report) -> Option<bool> {
    if let Some((pick, omit)) = node.entry("pick").zip(node.entry("omit")) {
        let (message, help) = ("`omit` contradicts `pick`", "keep one of them");
        report
            .add(Code::Contradiction, &omit.at, message, help)
            .also(&pick.at, "because of this");
        return None;
    }
    let optional = node
        .get("optional")
        .map_or(Some(false), |it| report.boolean(it));
    if let Some(list) = node.get("pick").or(node.get("omit")) {
        let names: std::collections::BTreeSet<_> =
            every(report.names(list)?.into_iter().map(|(name, at)| {
                if layer.fields.contains_key(name) {
                    return Some(name);
                }
                let help =
                    report.suggest(name, layer.fields.keys().map(String::as_str), "remove it");
                let message = format!(
                    "the type that this derives from has no field {}",
                    quote(name)
                );
                report.refuse(Code::UnknownField, at, message, help)
            }))?;
        let is_kept = |name: &String| names.contains(name.as_str()) == node.get("pick").is_some();
        layer.fields.retain(|name, _| is_kept(name));
        layer.required.retain(is_kept);
    }
    optional
}

/// The keywords with their schemas, for an editor.
pub fn derive_keywords() -> [(&'static str, Value); 4] {
    let names = |about| json!({"description": about, "type": "array", "items": {"type": "string"}});
    let [derive, pick, omit, optional] = KEYWORDS;
    [
        (
            derive,
            json!({"description": "The type whose fields this one has.", "type": "string"}),
        ),
        (pick, names("With `derive`: only these fields.")),
        (omit, names("With `derive`: all fields but these.")),
        (
            optional,
            json!({"description": "With `derive`: no field is required.", "type": "boolean"}),
        ),
    ]
}
