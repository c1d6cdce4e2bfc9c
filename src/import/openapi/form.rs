//! A field of a form or a multipart body, as its entry under `encoding` has it.

use opgen::json::Step;

use super::Reader;
use super::request::Field;
use crate::import::draft::origin;
use crate::import::part::Part;
use crate::import::schema::{constraints, file};
use crate::model::media::is_text;
use crate::model::resolve::{conjuncts, has_file_at};
use crate::model::schema::properties;
use crate::model::{Kinds, Schema, Spelling};

/// OpenAPI 3.1 has a file as a schema that says nothing.
fn blank_as_file(schema: &mut Schema) {
    let each = match schema["type"] == "array" {
        true => &mut schema["items"],
        false => schema,
    };
    if constraints(each).next().is_none() {
        *each = file();
    }
}

impl Reader<'_, '_> {
    pub(super) fn form_field(&mut self, field: &mut Field, stated: &Part, is_part: bool) {
        let media_type = stated.text("contentType").unwrap_or_default();
        let is_json = media_type.contains("json");
        if is_part && !media_type.is_empty() && !is_text(&media_type) && !is_json {
            blank_as_file(&mut field.schema);
        }
        let kinds = self.kinds(&field.schema);
        let is_styled = stated.has("style") || stated.has("explode");
        stated.leave_rest(&["contentType", "style", "explode"], self.notes);

        let definitions = &self.schemas.types.definitions;
        let has_file = |schema, steps| has_file_at(schema, steps, definitions);
        if has_file(&field.schema, &[]) || has_file(&field.schema, &[Step::Item(0)]) {
            return;
        }
        let parts = conjuncts(&field.schema, definitions).into_iter();
        if parts.flat_map(properties).any(|(_, it)| has_file(it, &[])) {
            let what = "a file inside a part travels as its reference, which only a server of opgen's takes";
            self.notes.change(origin(&field.schema), what);
        }
        let is_value = is_json && kinds != Kinds::STRING;
        if is_part && !(is_value || media_type.is_empty() || media_type.starts_with("text/plain")) {
            let what = "the part is sent as a text with no media type";
            self.notes.change(&stated.get("contentType").at, what);
        }
        match () {
            () if is_value && !is_styled => field.wire.style = Some(Spelling::Json),
            // With no word of the document's, brackets are what servers take, and a part holds JSON.
            () if !is_styled
                && kinds.has(Kinds::OBJECT)
                && kinds != Kinds::ANY.without(Kinds::NULL) =>
            {
                field.wire.style = (!is_part).then_some(Spelling::DeepObject);
            }
            () if !is_styled && is_part && self.is_nested(&field.schema) => {}
            () => self.spell(field, stated),
        }
    }
}
