//! A request body, as fields of the input or as one field.

use indexmap::{IndexMap, IndexSet};
use serde_json::{Value, json};

use super::media::{self, Holds, Media};
use super::request::{Field, Request};
use super::{Reader, Route};
use crate::diagnostic::quote;
use crate::import::part::Part;
use crate::import::schema::{View, constraints, file};
use crate::model::media::{essence, is_utf8};
use crate::model::resolve::{Order, Resolver, conjuncts, has_file_at};
use crate::model::schema::{choices, properties, required, target, type_names};
use crate::model::{Encoding, Method, Place, Schema};

/// Keywords that judge an object as a whole, and so would judge the parameters beside its fields.
pub const RELATING: [&str; 13] = [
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
    /// The request's body and its media types, if it has one.
    pub(super) fn request_media(
        &mut self,
        route: &Route<'a>,
        method: Method,
    ) -> Result<Option<(Part<'a>, Vec<Media<'a>>)>, String> {
        let body = route.operation.get("requestBody").follow()?;
        let all = media::all(&body.get("content"))?;
        if all.is_empty() {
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
        body.leave_rest(&["content", "description", "required"], self.notes);
        Ok(Some((body, all)))
    }

    fn body_schema(&mut self, media: &Media<'a>, request: &Request) -> Schema {
        // Many APIs update with another method, and a gateway sends each default on.
        let may_update =
            request.method == Method::Patch || (self.guard && request.path.ends_with('}'));
        let mut schema = self.schemas.read(&media.schema(), self.notes);
        let views = [
            Some(View::Input),
            may_update.then_some(View::Patch),
            (media.holds == Holds::Multipart).then_some(View::Parts),
        ];
        for view in views.into_iter().flatten() {
            self.schemas.view(&mut schema, view, self.notes);
        }
        schema
    }

    pub(super) fn body(&mut self, body: &Part<'a>, all: &[Media<'a>], request: &mut Request) {
        let Some(first) = all.first() else { return };
        let holds = match first.holds {
            Holds::Foreign => self.opaque(first),
            Holds::Items => Holds::Bytes,
            holds => holds,
        };
        request.encoding = match holds {
            Holds::Json => Encoding::Json,
            Holds::Form => Encoding::Form,
            Holds::Multipart => Encoding::Multipart,
            Holds::Text => Encoding::Text,
            Holds::Bytes | Holds::Items | Holds::Foreign => Encoding::Raw,
        };
        request.content_type = media::names(
            all,
            Some(request.encoding.usual_type()).filter(|_| holds != Holds::Bytes),
        );
        if let Some(name) = request
            .content_type
            .first_mut()
            .filter(|it| holds != Holds::Bytes && !is_utf8(it))
        {
            *name = format!("{}; charset=utf-8", essence(name));
            self.notes
                .change(&first.part.at, "the body is sent in UTF-8, and says so");
        }
        let mut schema = match holds {
            Holds::Bytes => file(),
            Holds::Text if first.holds != holds || !first.part.has("schema") => {
                json!({"type": "string"})
            }
            _ => self.body_schema(first, request),
        };
        if holds == Holds::Multipart && has_file_at(&schema, &[], &self.schemas.types.definitions) {
            self.notes.change(
                &first.schema().at,
                "the document names no part for its file, so that is `file`",
            );
            schema =
                json!({"type": "object", "required": ["file"], "properties": {"file": schema}});
        }
        let (needed, description) = (
            body.flag("required") == Some(true),
            body.text("description"),
        );
        let others = all.iter().skip(1).filter(|_| holds <= Holds::Multipart);
        let more = self.further_members(&schema, first, others, request);
        let Some(mut fields) = self
            .body_fields(&schema, request)
            .filter(|_| holds <= Holds::Multipart)
        else {
            if !more.is_empty() {
                schema = json!({"allOf": [schema], "properties": Value::from_iter(more)});
            }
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
        request.base.take_if(|_| !more.is_empty());
        fields.extend(
            more.into_iter()
                .map(|(name, schema)| Field::new(Place::Body, &name, schema, false)),
        );
        for field in fields.iter_mut().filter(|_| request.encoding.is_pairs()) {
            let written = field.schema.clone();
            self.form_field(
                field,
                &first.part.get("encoding").get(&field.name),
                holds == Holds::Multipart,
            );
            request.base.take_if(|_| field.schema != written);
        }
        request.description = description.or(schema["description"].as_str().map(str::to_owned));
        request.fields.extend(fields);
    }

    /// For a body that comes only in a form which opgen does not write.
    pub(super) fn opaque(&mut self, media: &Media) -> Holds {
        let holds = media.as_opaque();
        let whole = if holds == Holds::Text {
            "a text"
        } else {
            "a file"
        };
        let what = format!(
            "the body is {whole} that this schema does not judge: opgen makes no {} from a value",
            quote(&media.name)
        );
        self.notes.change(&media.schema().at, what);
        holds
    }

    /// The members that a body has only in another of its media types, such as the files of a multipart one.
    fn further_members<'m>(
        &mut self,
        schema: &Schema,
        first: &Media,
        others: impl Iterator<Item = &'m Media<'a>>,
        request: &Request,
    ) -> IndexMap<String, Schema>
    where
        'a: 'm,
    {
        let mut more = IndexMap::new();
        for other in others.filter(|it| it.schema().value != first.schema().value) {
            if other.holds > Holds::Multipart {
                self.notes.change(
                    &other.part.at,
                    "the media type is listed, but the input has no field for such a body",
                );
                continue;
            }
            self.notes.change(
                &other.schema().at,
                format!(
                    "it only adds members to the schema of {}",
                    quote(&first.name)
                ),
            );
            let own = self.body_schema(other, request);
            let types = &mut self.schemas.types;
            let members = |schema| {
                let parts = Resolver::new(&types.definitions, Order::Inherited)
                    .with(vec![schema], |it| Vec::from_iter(choices(it).flatten()));
                parts
                    .into_iter()
                    .flat_map(properties)
                    .collect::<IndexMap<_, _>>()
            };
            let known = members(schema);
            more.extend(
                members(&own)
                    .into_iter()
                    .filter(|(name, _)| !known.contains_key(name))
                    .map(|(name, it)| (name.clone(), it.clone())),
            );
            types.copied.extend(
                conjuncts(&own, &types.definitions)
                    .into_iter()
                    .filter_map(target)
                    .map(str::to_owned),
            );
        }
        more
    }

    /// The members of a body that is a plain object.
    fn body_fields(&mut self, schema: &Schema, request: &mut Request) -> Option<Vec<Field>> {
        let types = &mut self.schemas.types;
        let parts = conjuncts(schema, &types.definitions);
        let stated = || parts.iter().flat_map(|part| constraints(part));
        let mut kinds = parts.iter().flat_map(|part| type_names(part));
        let unresolved = |key| !types.definitions.contains_key(key);
        // With no field in it, clients would send no body.
        if parts.iter().all(|part| properties(part).next().is_none())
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
        let opens = |part: &&Schema| {
            [
                "additionalProperties",
                "patternProperties",
                "unevaluatedProperties",
                "oneOf",
                "anyOf",
            ]
            .iter()
            .any(|it| part.get(it).is_some())
        };
        request.others = match limits.as_slice() {
            _ if closed => None,
            // Behind a gateway, a member that no schema names would be one that no rule can judge.
            [] if self.guard && !members.is_empty() && !parts.iter().any(opens) => None,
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
