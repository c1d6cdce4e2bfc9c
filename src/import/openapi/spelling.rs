//! How a parameter or a form's field is written, where that is not as opgen would write it.

use serde_json::json;

use super::Reader;
use super::request::Field;
use crate::import::draft::AT;
use crate::import::part::Part;
use crate::model::resolve::conjuncts;
use crate::model::schema::{choices, properties};
use crate::model::{Definitions, Kinds, Place, Schema, Spelling};

/// Through how many unions a value's types are looked for. A draft's references may form a cycle.
const DEEPEST: usize = 3;

fn kinds(schema: &Schema, all: &Definitions, depth: usize) -> Kinds {
    conjuncts(schema, all)
        .into_iter()
        .fold(Kinds::ANY, |found, part| {
            let unions = choices(part).filter(|_| depth > 0);
            let unions = unions.map(|branches| {
                branches
                    .iter()
                    .map(|it| kinds(it, all, depth - 1))
                    .collect()
            });
            unions.fold(found & Kinds::stated(part), |found, union: Kinds| {
                found & union
            })
        })
}

impl Reader<'_, '_> {
    /// The JSON types of its values other than null.
    pub(super) fn kinds(&self, schema: &Schema) -> Kinds {
        kinds(schema, &self.schemas.types.definitions, DEEPEST).without(Kinds::NULL)
    }

    /// Those of each item and member that it describes.
    fn inner_kinds(&self, schema: &Schema) -> Vec<Kinds> {
        let all = &self.schemas.types.definitions;
        let own = conjuncts(schema, all);
        let branches = Vec::from_iter(
            own.iter()
                .flat_map(|it| choices(it).flatten())
                .flat_map(|it| conjuncts(it, all)),
        );
        let inner = own.into_iter().chain(branches).flat_map(|part| {
            let others = ["items", "additionalProperties"]
                .into_iter()
                .filter_map(|key| part.get(key));
            others.chain(properties(part).map(|(_, it)| it))
        });
        inner.map(|it| self.kinds(it)).collect()
    }

    pub(super) fn is_nested(&self, schema: &Schema) -> bool {
        self.inner_kinds(schema)
            .iter()
            .any(|it| it.has(Kinds::ARRAY | Kinds::OBJECT))
    }

    /// `stated` has the field's `style` and `explode`.
    pub(super) fn spell(&mut self, field: &mut Field, stated: &Part) {
        let in_pairs = matches!(field.wire.place, Place::Query | Place::Body);
        let style = stated.text("style").or(stated.text("x-style"));
        let is_form = style
            .as_deref()
            .map_or(in_pairs || field.wire.place == Place::Cookie, |it| {
                it == "form" || it == "cookie"
            });
        let (explode, kinds) = (
            stated.flag("explode").unwrap_or(is_form),
            self.kinds(&field.schema),
        );
        let is_whole = !kinds.has(Kinds::ARRAY | Kinds::OBJECT);
        // opgen would put quotes around a string that could be read as another of its types.
        let is_mixed = |it: &Kinds| it.has(Kinds::STRING) && *it != Kinds::STRING;
        let has_mixed = is_mixed(&kinds) || self.inner_kinds(&field.schema).iter().any(is_mixed);
        let delimited = [Spelling::Spaces, Spelling::Pipes, Spelling::Tabs]
            .into_iter()
            .find(|it| Some(it.word()) == style.as_deref());
        (field.wire.style, field.wire.explode) = match style.as_deref() {
            _ if is_whole => (has_mixed.then_some(Spelling::Plain), true),
            Some("deepObject") if in_pairs => {
                let is_plain =
                    kinds == Kinds::OBJECT && !has_mixed && !self.is_nested(&field.schema);
                ((!is_plain).then_some(Spelling::DeepObject), true)
            }
            Some(other @ ("label" | "matrix")) if explode => {
                self.notes.change(
                    &stated.at,
                    format!(
                        "the parameter is a string, which the caller writes in the style `{other}`"
                    ),
                );
                let mut text = json!({"type": "string", AT: stated.at});
                if let Some(description) = field.schema.get("description") {
                    text["description"] = description.clone();
                }
                field.schema = text;
                (None, true)
            }
            _ if delimited.is_some() && !explode => (delimited, true),
            _ if kinds.has(Kinds::OBJECT) || has_mixed => (
                Some(Spelling::Plain),
                explode && field.wire.place != Place::Cookie,
            ),
            _ => (None, explode || !in_pairs),
        };
    }
}
