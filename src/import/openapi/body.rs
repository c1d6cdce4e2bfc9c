//! A request body, as fields of the input or as one field.

use indexmap::{IndexMap, IndexSet};
use serde_json::json;

use super::media::{self, FORM, JSON, Media};
use super::request::{Field, Request};
use super::{Reader, Route};
use crate::diagnostic::quote;
use crate::import::part::Part;
use crate::import::schema::{View, constraints};
use crate::model::resolve::conjuncts;
use crate::model::schema::{properties, required, target, type_names};
use crate::model::{Encoding, Method, Place, Schema};

/// Keywords that judge an object as a whole, and so would judge the parameters beside its fields.
const RELATING: [&str; 13] = [
    "anyOf",
    "const",
    "dependentRequired",
    "dependentSchemas",
    "enum",
    "if",
    "maxProperties",
    "minProperties",
    "not",
    "oneOf",
    "patternProperties",
    "propertyNames",
    "unevaluatedProperties",
];

impl<'a> Reader<'a, '_> {
    /// The request's body and the media type that is kept, if it has one.
    pub(super) fn request_media(
        &mut self,
        route: &Route<'a>,
        method: Method,
    ) -> Result<Option<(Part<'a>, Media<'a>)>, String> {
        let body = route.operation.get("requestBody").follow()?;
        let content = body.get("content");
        if !content.is_stated() {
            return Ok(None);
        }
        if matches!(method, Method::Get | Method::Head) {
            let why = format!("a {} request has no body", route.method);
            if body.flag("required") == Some(true) {
                return Err(format!("it needs a body, and {why}"));
            }
            self.notes
                .change(&body.at, format!("the body is left out: {why}"));
            return Ok(None);
        }
        let media =
            media::choose(&content, true).map_err(|kind| format!("its request is {kind}"))?;
        media.note_others(&content, self.notes);
        body.leave_rest(&["content", "description", "required"], self.notes);
        Ok(Some((body, media)))
    }

    pub(super) fn body(&mut self, body: &Part<'a>, media: &Media<'a>, request: &mut Request) {
        match media.name.as_str() {
            JSON => {}
            FORM => request.encoding = Encoding::Form,
            variant => request.content_type = Some(variant.to_owned()),
        }
        let mut schema = self.schemas.read(&media.part.get("schema"), self.notes);
        self.schemas.view(&mut schema, View::Input, self.notes);
        if request.method == Method::Patch {
            self.schemas.view(&mut schema, View::Patch, self.notes);
        }
        let (needed, description) = (
            body.flag("required") == Some(true),
            body.text("description"),
        );
        let Some(mut fields) = self.body_fields(&schema, request) else {
            if let Some((members, text)) = schema.as_object_mut().zip(description) {
                members.entry("description").or_insert(text.into());
            }
            request.whole_body = true;
            return request
                .fields
                .push(Field::new(Place::Body, "body", schema, needed));
        };
        if !needed && fields.iter().any(|field| field.required) {
            self.notes.change(
                &body.at,
                "the body is required, since it has required fields",
            );
        }
        let is_form = request.encoding.is_pairs();
        for field in fields.iter_mut().filter(|_| is_form) {
            let stated = media.part.get("encoding").get(&field.name);
            let written = field.schema.clone();
            self.form_field(field, &stated);
            // The definition would bring the field back as it was.
            request.base.take_if(|_| field.schema != written);
        }
        request.description = description.or(schema["description"].as_str().map(str::to_owned));
        request.fields.extend(fields);
    }

    /// Spells a field of a form as its entry under `encoding` says.
    fn form_field(&mut self, field: &mut Field, stated: &Part) {
        let style = stated.text("style").unwrap_or("form".to_owned());
        let explode = stated.flag("explode").unwrap_or(style == "form");
        let is_list = self.is(&field.schema, "array");
        let nests = is_list || self.is(&field.schema, "object");
        let is_json = stated
            .text("contentType")
            .is_some_and(|it| it.contains("json"));
        let spelling = match style.as_str() {
            _ if !nests => return,
            "deepObject" => return,
            _ if is_json && !stated.has("style") => "JSON".to_owned(),
            _ if explode => return,
            "form" if is_list => return field.wire.explode = false,
            _ => format!("the style {}", quote(&style)),
        };
        field.schema = self.as_text(&field.schema, &stated.at, &spelling);
    }

    /// The members of a body that is a plain object.
    fn body_fields(&mut self, schema: &Schema, request: &mut Request) -> Option<Vec<Field>> {
        let types = &mut self.schemas.types;
        let parts = conjuncts(schema, &types.definitions);
        let stated = || parts.iter().flat_map(|part| constraints(part));
        let mut kinds = parts.iter().flat_map(|part| type_names(part));
        let unresolved = |key| !types.definitions.contains_key(key);
        if !stated().any(|keyword| keyword == "properties")
            || stated().any(|keyword| RELATING.contains(&keyword))
            || !kinds.all(|kind| matches!(kind, "object" | "null"))
            || parts.iter().filter_map(|part| target(part)).any(unresolved)
        {
            return None;
        }
        let mut members = IndexMap::<&str, Vec<&Schema>>::new();
        for (name, member) in parts.iter().flat_map(|part| properties(part)) {
            members.entry(name).or_default().push(member);
        }
        let needed: IndexSet<&str> = parts.iter().flat_map(|part| required(part)).collect();
        let undeclared = needed.iter().any(|name| !members.contains_key(name));
        for name in &needed {
            members.entry(name).or_default();
        }
        let limits = parts
            .iter()
            .filter_map(|part| part.get("additionalProperties"));
        let limits: Vec<&Schema> = limits.filter(|limit| **limit != true).collect();
        let closed = limits.iter().any(|limit| **limit == false);
        request.others = match limits.as_slice() {
            _ if closed => None,
            [] => Some(true.into()),
            _ => Some(all_of(&limits)),
        };
        // A limit on other members would judge the parameters too, and those of a sibling part.
        let stands_alone = closed && request.fields.is_empty() && parts.len() == 2;
        if constraints(schema).eq(["$ref"]) && !undeclared && (limits.is_empty() || stands_alone) {
            request.base = schema.get("$ref").cloned();
        }
        let keys = parts.iter().filter_map(|part| target(part));
        types.copied.extend(keys.map(str::to_owned));
        let fields = members.into_iter().map(|(name, schemas)| {
            Field::new(Place::Body, name, all_of(&schemas), needed.contains(name))
        });
        Some(fields.collect())
    }
}

fn all_of(schemas: &[&Schema]) -> Schema {
    match schemas {
        [] => json!({}),
        [one] => (*one).clone(),
        _ => json!({"allOf": schemas}),
    }
}
