//! A request as one flat input, and the REST binding that takes it apart again.

use serde_json::{Value, json};

use crate::import::draft::{AT, Members};
use crate::import::names::{self, Taken};
use crate::model::names::KEY_ARGUMENT;
use crate::model::{Encoding, MediaTypes, Method, Place, Schema, WireField, template};

pub struct Field {
    /// Its name in the input.
    pub name: String,
    pub wire: WireField,
    pub schema: Schema,
    pub required: bool,
}

pub struct Request {
    pub method: Method,
    pub path: String,
    pub fields: Vec<Field>,
    pub encoding: Encoding,
    pub content_type: Vec<String>,
    /// Whether the one field in the body is all of it.
    pub whole_body: bool,
    /// The definition that declares the body's fields, if the input can extend it.
    pub base: Option<Value>,
    /// What the body admits beside its fields, if anything.
    pub others: Option<Schema>,
    pub description: Option<String>,
}

impl Field {
    pub fn new(place: Place, name: &str, schema: Schema, required: bool) -> Self {
        let wire = WireField {
            place,
            name: name.to_owned(),
            explode: true,
            style: None,
        };
        Self {
            name: name.to_owned(),
            wire,
            schema,
            required,
        }
    }
}

impl Request {
    pub fn new(method: Method, path: String) -> Self {
        Self {
            method,
            path,
            fields: Vec::new(),
            encoding: Encoding::Json,
            content_type: Vec::new(),
            whole_body: false,
            base: None,
            others: None,
            description: None,
        }
    }

    /// Gives the fields distinct names. The first to have a valid one keeps it.
    pub fn name_fields(&mut self, keyed: bool) {
        let mut taken = Taken::default();
        if keyed {
            taken.claim(KEY_ARGUMENT, "_");
        }
        let mut renamed = Vec::new();
        for field in &mut self.fields {
            if names::field(&field.name) == field.name && !taken.has(&field.name) {
                taken.claim(&field.name, "_");
            } else {
                renamed.push(field);
            }
        }
        for field in renamed {
            let mut name = names::field(&field.name);
            if taken.has(&name) {
                name = names::field(&format!("{}_{name}", field.wire.place.word()));
            }
            field.name = taken.claim(&name, "_");
            if field.wire.place == Place::Body {
                self.base = None;
                if self.whole_body {
                    field.wire.name.clone_from(&field.name);
                }
            }
        }
    }

    pub fn input(&self, at: &str) -> Option<Schema> {
        if self.fields.is_empty() && self.others.is_none() {
            return None;
        }
        let inherited = |field: &&Field| self.base.is_some() && field.wire.place == Place::Body;
        let own = || self.fields.iter().filter(|field| !inherited(field));
        let required: Vec<&str> = own().filter(|f| f.required).map(|f| &*f.name).collect();
        let fields: Members = own().map(|f| (f.name.clone(), f.schema.clone())).collect();
        let members = [
            ("$ref", self.base.clone()),
            ("type", self.base.is_none().then(|| "object".into())),
            ("description", self.description.clone().map(Value::from)),
            ("required", (!required.is_empty()).then(|| required.into())),
            ("properties", (!fields.is_empty()).then(|| fields.into())),
            ("additionalProperties", self.others.clone()),
            (AT, Some(at.into())),
        ];
        let members = members.into_iter();
        Some(
            members
                .filter_map(|(key, value)| Some((key, value?)))
                .collect(),
        )
    }

    /// The binding without what goes without saying. `more` and `last` are its other keys.
    pub fn binding(&self, mut more: Members, last: Members) -> Value {
        let body = self
            .fields
            .iter()
            .find(|field| field.wire.place == Place::Body);
        let body = body.filter(|_| self.whole_body).map(|field| &field.name);
        let in_path: Vec<_> = template::parameters(&self.path)
            .map(|(name, _)| name)
            .collect();
        let mut fields = Members::new();
        for Field { name, wire, .. } in &self.fields {
            let usual = match body {
                Some(body) if body == name => Place::Body,
                _ if in_path.contains(&wire.name.as_str()) => Place::Path,
                Some(_) => Place::Query,
                None => self.method.default_place(),
            };
            let departures = [
                (wire.place != usual).then(|| ("in", json!(wire.place))),
                (wire.name != *name).then(|| ("name", json!(wire.name))),
                (!wire.explode).then(|| ("explode", json!(false))),
                wire.style.map(|it| ("style", json!(it))),
            ];
            if departures.iter().any(Option::is_some) {
                fields.insert(name.clone(), departures.into_iter().flatten().collect());
            }
        }
        let is_usual = self.content_type.is_empty()
            || (self.encoding != Encoding::Raw
                && self.content_type == [self.encoding.usual_type()]);
        let stated = [
            (!self.encoding.is_json()).then(|| ("encoding", json!(self.encoding.word()))),
            (!is_usual).then(|| ("contentType", json!(MediaTypes(self.content_type.clone())))),
            body.map(|name| ("body", json!(name))),
            (!fields.is_empty()).then(|| ("fields", fields.into())),
        ];
        more.extend(
            stated
                .into_iter()
                .flatten()
                .map(|(key, v)| (key.to_owned(), v)),
        );
        more.extend(last);
        if more.is_empty() {
            return format!("{} {}", self.method.word(), self.path).into();
        }
        more.shift_insert(0, "method".to_owned(), json!(self.method));
        more.shift_insert(1, "path".to_owned(), json!(self.path));
        more.into()
    }
}
