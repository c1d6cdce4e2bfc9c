//! Where in a document the cursor is, and what the record format says of that place.

use std::sync::LazyLock;

use opgen::json::Step;
use serde_json::{Value, json};

use crate::load::{Entry, Node};
use crate::model::Definitions;
use crate::model::resolve::{Order, Resolver, candidates};
use crate::model::schema::{choices, properties};
use crate::validate;

static FORMAT: LazyLock<Definitions> = LazyLock::new(|| {
    let mut format: Definitions =
        serde_json::from_value(validate::record_schema()["$defs"].take()).unwrap_or_default();
    let keys = validate::SETTING_KEYS
        .iter()
        .filter(|key| !key.ends_with('-'));
    let settings = json!({"properties": keys.map(|key| (*key, json!({}))).collect::<Value>()});
    format.insert("settings".to_owned(), settings);
    format
});

/// A key or a scalar.
pub(super) struct Cursor<'a> {
    document: &'a Node,
    /// To the scalar, or to the mapping that has the key.
    steps: Vec<Step<'a>>,
    /// With that mapping.
    pub key: Option<(&'a Entry, &'a Node)>,
}

impl<'a> Cursor<'a> {
    pub fn at(documents: impl IntoIterator<Item = &'a Node>, offset: usize) -> Option<Self> {
        documents.into_iter().find_map(|document| {
            let mut cursor = Self {
                document,
                steps: Vec::new(),
                key: None,
            };
            cursor.seek(document, offset).then_some(cursor)
        })
    }

    fn seek(&mut self, node: &'a Node, offset: usize) -> bool {
        let holds =
            |at: &crate::diagnostic::Location| (at.bytes.start..=at.bytes.end).contains(&offset);
        if let Some(entry) = node.entries().iter().find(|it| holds(&it.at)) {
            self.key = Some((entry, node));
            return true;
        }
        let members = node
            .entries()
            .iter()
            .map(|it| (Step::Member(&it.key), &it.value));
        let items = node
            .items()
            .iter()
            .enumerate()
            .map(|(at, it)| (Step::Item(at), it));
        for (step, inner) in members.chain(items) {
            self.steps.push(step);
            if self.seek(inner, offset) {
                return true;
            }
            self.steps.pop();
        }
        !node.is_map() && !node.is_list() && holds(&node.at)
    }

    pub fn document(&self) -> &'a Node {
        self.document
    }

    pub fn is_item(&self) -> bool {
        self.key.is_none() && matches!(self.steps.last(), Some(Step::Item(_)))
    }

    /// The schemas, of which the scalar or the key's mapping must fit one.
    pub fn schemas(&self, is_settings: bool) -> Vec<&'static Value> {
        let kinds: &[_] = match self.document.entries() {
            _ if is_settings => &["settings"],
            [_] if self.steps.is_empty() => &["operation", "definitions"],
            _ if validate::defines(self.document) => &["definitions"],
            _ => &["operation"],
        };
        let spread = |schemas| {
            Resolver::new(&FORMAT, Order::Written)
                .with(schemas, |it| Vec::from_iter(choices(it).flatten()))
        };
        let roots = kinds.iter().filter_map(|kind| FORMAT.get(*kind)).collect();
        self.steps.iter().fold(spread(roots), |schemas, step| {
            spread(
                schemas
                    .into_iter()
                    .flat_map(|it| candidates(it, *step))
                    .collect(),
            )
        })
    }

    /// The keys that those schemas know, each with its description.
    pub fn keys(
        &self,
        is_settings: bool,
    ) -> impl Iterator<Item = (&'static str, Option<&'static str>)> + use<> {
        let keys = self.schemas(is_settings).into_iter().flat_map(properties);
        keys.map(|(key, schema)| (key.as_str(), schema["description"].as_str()))
    }
}
