//! Takes out of a tool's schema what it can't hold, and leaves it admitting no less than before.

use std::collections::BTreeSet;

use opgen::json::is_too_large;
use serde_json::{Map, Value, json};

use super::portable::replace_reference;
use crate::model::Kinds;
use crate::model::schema::{self, JSON_TYPES, Schema};

pub(super) struct Loosener<'l> {
    /// The types of each definition's values.
    kinds: &'l dyn Fn(&str) -> Kinds,
    /// The definitions that the document has. A reference to any other becomes its type.
    kept: BTreeSet<String>,
    /// Whether one of those admits more than it did.
    kept_are_looser: bool,
}

impl<'l> Loosener<'l> {
    pub fn document(root: &mut Schema, kinds: &'l dyn Fn(&str) -> Kinds) {
        let own = root.as_object_mut().and_then(|it| it.shift_remove("$defs"));
        let mut own = match own {
            Some(Value::Object(own)) => own,
            _ => Map::new(),
        };
        let mut loosener = Self {
            kinds,
            kept: own.keys().cloned().collect(),
            kept_are_looser: false,
        };
        if loosener.loosen_all(own.values_mut()) {
            // They refer to each other, so each may rest on one that is looser now.
            loosener.kept_are_looser = true;
            loosener.loosen_all(own.values_mut());
        }
        loosener.loosen(root);
        if !own.is_empty() {
            root["$defs"] = own.into();
        }
    }

    fn loosen_all<'s>(&self, schemas: impl IntoIterator<Item = &'s mut Schema>) -> bool {
        let looser = schemas.into_iter().map(|it| usize::from(self.loosen(it)));
        looser.sum::<usize>() > 0
    }

    /// Says whether the schema may now admit more.
    fn loosen(&self, schema: &mut Schema) -> bool {
        let mut looser = false;
        match schema::target(schema) {
            Some(key) if self.kept.contains(key) => looser = self.kept_are_looser,
            Some(key) => {
                let outline = self.outline(key);
                replace_reference(schema, outline);
                looser = true;
            }
            None => {}
        }
        let Some(keywords) = schema.as_object_mut() else {
            return looser;
        };
        let mut changed = BTreeSet::new();
        keywords.retain(|keyword, value| {
            if let Some(inner) = schema::held_mut(keyword, value) {
                changed.extend(self.loosen_all(inner).then(|| keyword.clone()));
                return true;
            }
            let too_large = is_too_large(value);
            looser |= too_large && !is_note(keyword);
            !too_large
        });
        looser |= !changed.is_empty();
        if looser {
            drop_what_narrows(keywords, &changed);
        }
        looser
    }

    /// A schema that says only which types a definition's values have.
    fn outline(&self, key: &str) -> Schema {
        let kinds = (self.kinds)(key);
        let mut names = JSON_TYPES.into_iter();
        // Some vendors take no list of types. A whole number is a `number` too, and comes first.
        match names.find(|name| kinds.within(Kinds::named(name))) {
            Some(name) => json!({"type": name}),
            None => json!({}),
        }
    }
}

/// These keywords refuse more once what they hold, or rest on, admits more.
fn drop_what_narrows(keywords: &mut Map<String, Value>, looser: &BTreeSet<String>) {
    keywords.retain(|keyword, _| match keyword.as_str() {
        "not" => !looser.contains("not"),
        "if" | "then" | "else" => !looser.contains("if"),
        "maxContains" => !looser.contains("contains"),
        "unevaluatedItems" | "unevaluatedProperties" => false,
        _ => true,
    });
    if looser.contains("oneOf")
        && let Some(variants) = keywords.shift_remove("oneOf")
    {
        if !keywords.contains_key("anyOf") {
            keywords.insert("anyOf".to_owned(), variants);
        } else if let Value::Array(all) = keywords.entry("allOf").or_insert(json!([])) {
            all.push(json!({"anyOf": variants}));
        }
    }
}

fn is_note(keyword: &str) -> bool {
    matches!(keyword, "default" | "examples") || keyword.starts_with("x-")
}
