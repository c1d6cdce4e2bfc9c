//! Schemas as a graph of nodes, ready for values to be judged by.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use foldhash::HashMap;
use indexmap::{IndexMap, IndexSet};
use serde_json::{Map, Value};

use super::assertions::{Assertions, KEYWORDS};
use super::pattern::{Pattern, Patterns};
use crate::contract::integers::is_integer;
use crate::contract::leading_to;
use crate::contract::schema::target;
use crate::json;

/// The keywords that apply a schema to the value itself, or need more than a part's name or place.
const INVOLVED: [&str; 15] = [
    "$ref",
    "allOf",
    "anyOf",
    "contains",
    "dependentSchemas",
    "if",
    "not",
    "oneOf",
    "pattern",
    "patternProperties",
    "prefixItems",
    "propertyNames",
    "unevaluatedItems",
    "unevaluatedProperties",
    "uniqueItems",
];

/// A schema's place among a validator's nodes.
pub type Id = usize;

pub struct Validator<'a> {
    nodes: Vec<Compiled<'a>>,
    /// Each node's schema, by its address.
    sources: IndexMap<usize, &'a Value>,
    /// Each distinct set of [`KEYWORDS`], compiled when a value first meets it.
    assertions: IndexMap<Value, OnceLock<Option<Assertions>>>,
}

#[derive(Default)]
pub struct Compiled<'a> {
    /// It is the schema `false`.
    pub never: bool,
    pub assertions: Option<usize>,
    /// Its only numbers are integers.
    pub integer: bool,
    pub unique: bool,
    pub pattern: Option<Arc<Pattern>>,
    /// What `$ref` and `allOf` bring.
    pub all: Vec<Id>,
    pub any_of: Vec<Id>,
    pub one_of: Vec<Id>,
    pub not: Option<Id>,
    pub condition: Option<Id>,
    pub then: Option<Id>,
    pub otherwise: Option<Id>,
    pub dependent: Vec<(&'a str, Id)>,
    pub properties: HashMap<&'a str, Id>,
    /// The properties that can have only one value.
    pub tags: Vec<(&'a str, Id)>,
    pub patterned: Vec<(Arc<Pattern>, Id)>,
    pub additional: Option<Id>,
    pub unevaluated_members: Option<Id>,
    pub names: Option<Id>,
    pub prefix: Vec<Id>,
    pub items: Option<Id>,
    pub contains: Option<Id>,
    pub unevaluated_items: Option<Id>,
    /// It has only assertions, or only those and the schemas of its members or items.
    pub is_simple: bool,
}

impl<'a> Validator<'a> {
    /// For `roots` and all that they reach. The error is a reference or pattern that is broken.
    pub fn new(
        roots: impl IntoIterator<Item = &'a Value>,
        definitions: &'a BTreeMap<String, Value>,
        patterns: &mut Patterns,
    ) -> Result<Self, &'a str> {
        let mut validator = Self {
            nodes: Vec::new(),
            sources: roots.into_iter().map(|it| (address(it), it)).collect(),
            assertions: IndexMap::new(),
        };
        while let Some((_, &schema)) = validator.sources.get_index(validator.nodes.len()) {
            let node = validator.compile(schema, definitions, patterns)?;
            validator.nodes.push(node);
        }
        Ok(validator)
    }

    /// `None` for a schema that none of the roots reaches.
    pub fn id(&self, schema: &Value) -> Option<Id> {
        self.sources.get_index_of(&address(schema))
    }

    pub fn node(&self, id: Id) -> &Compiled<'a> {
        &self.nodes[id]
    }

    pub fn source(&self, id: Id) -> &'a Value {
        self.sources[id]
    }

    /// The nodes whose schema is `wanted`, and each that leads to one of them.
    pub fn leading_to(&self, wanted: impl Fn(&Value) -> bool) -> IndexSet<Id> {
        let edges = self
            .nodes
            .iter()
            .enumerate()
            .flat_map(|(id, node)| node.inner().map(move |inner| (id, inner)));
        let ends = (0..self.nodes.len()).filter(|id| wanted(self.source(*id)));
        leading_to(edges, ends).into_keys().collect()
    }

    pub fn assertions(&self, index: usize) -> Option<&Assertions> {
        let (keywords, compiled) = self.assertions.get_index(index)?;
        compiled.get_or_init(|| Assertions::new(keywords)).as_ref()
    }

    fn compile(
        &mut self,
        schema: &'a Value,
        definitions: &'a BTreeMap<String, Value>,
        patterns: &mut Patterns,
    ) -> Result<Compiled<'a>, &'a str> {
        let mut pattern = |text: &'a str| patterns.compile(text).ok_or(text);
        let referent = target(schema).map(|key| definitions.get(key).ok_or(key));
        let mut all = Vec::from_iter(referent.transpose()?.map(|it| self.queue(it)));
        all.extend(self.list(&schema["allOf"]));
        let properties = self.map(&schema["properties"]);
        let tags = (properties.iter().copied()).filter(|(_, id)| is_tag(self.source(*id)));
        let tags = tags.collect();
        let patterned = self.map(&schema["patternProperties"]).into_iter();
        let patterned = patterned.map(|(text, id)| Ok((pattern(text)?, id)));
        let patterned = patterned.collect::<Result<_, &str>>()?;
        let is_simple = schema
            .as_object()
            .is_some_and(|it| !it.keys().any(|it| INVOLVED.contains(&&**it)));
        Ok(Compiled {
            is_simple,
            never: *schema == false,
            assertions: self.assert(schema),
            integer: is_integer(schema),
            unique: schema["uniqueItems"] == true,
            pattern: schema["pattern"].as_str().map(pattern).transpose()?,
            all,
            any_of: self.list(&schema["anyOf"]),
            one_of: self.list(&schema["oneOf"]),
            not: self.one(schema, "not"),
            condition: self.one(schema, "if"),
            then: self.one(schema, "then"),
            otherwise: self.one(schema, "else"),
            dependent: self.map(&schema["dependentSchemas"]),
            properties: properties.into_iter().collect(),
            tags,
            patterned,
            additional: self.one(schema, "additionalProperties"),
            unevaluated_members: self.one(schema, "unevaluatedProperties"),
            names: self.one(schema, "propertyNames"),
            prefix: self.list(&schema["prefixItems"]),
            items: self.one(schema, "items"),
            contains: self.one(schema, "contains"),
            unevaluated_items: self.one(schema, "unevaluatedItems"),
        })
    }

    fn assert(&mut self, schema: &Value) -> Option<usize> {
        let stated = schema.as_object()?.iter();
        let stated = stated.filter(|(keyword, _)| KEYWORDS.contains(&keyword.as_str()));
        let stated = Map::from_iter(stated.map(|(keyword, it)| (keyword.clone(), it.clone())));
        let mut stated = Value::from(Some(stated).filter(|it| !it.is_empty())?);
        json::normalise(&mut stated);
        Some(self.assertions.insert_full(stated, OnceLock::new()).0)
    }

    fn queue(&mut self, schema: &'a Value) -> Id {
        self.sources.insert_full(address(schema), schema).0
    }

    fn one(&mut self, schema: &'a Value, keyword: &str) -> Option<Id> {
        schema.get(keyword).map(|it| self.queue(it))
    }

    fn list(&mut self, schemas: &'a Value) -> Vec<Id> {
        let schemas = schemas.as_array().into_iter().flatten();
        schemas.map(|it| self.queue(it)).collect()
    }

    fn map(&mut self, schemas: &'a Value) -> Vec<(&'a str, Id)> {
        let schemas = schemas.as_object().into_iter().flatten();
        (schemas.map(|(name, it)| (name.as_str(), self.queue(it)))).collect()
    }
}

impl Compiled<'_> {
    /// Every schema directly inside this one.
    fn inner(&self) -> impl Iterator<Item = Id> {
        let lists = [&self.all, &self.any_of, &self.one_of, &self.prefix];
        let in_place = [self.not, self.condition, self.then, self.otherwise];
        let members = [self.additional, self.unevaluated_members, self.names];
        let items = [self.items, self.contains, self.unevaluated_items];
        (lists.into_iter().flatten().copied())
            .chain(in_place.into_iter().chain(members).chain(items).flatten())
            .chain(self.properties.values().copied())
            .chain(self.dependent.iter().map(|(_, id)| *id))
            .chain(self.patterned.iter().map(|(_, id)| *id))
    }

    /// Whether it says anything of the items or the members that `value` has.
    pub fn looks_into(&self, value: &Value) -> bool {
        match value {
            Value::Array(_) => {
                !self.prefix.is_empty() || self.items.or(self.unevaluated_items).is_some()
            }
            Value::Object(_) => {
                !(self.properties.is_empty() && self.patterned.is_empty())
                    || self.additional.or(self.unevaluated_members).is_some()
            }
            _ => false,
        }
    }

    pub fn unevaluated(&self, value: &Value) -> Option<Id> {
        match value {
            Value::Array(_) => self.unevaluated_items,
            Value::Object(_) => self.unevaluated_members,
            _ => None,
        }
    }
}

pub fn is_tag(schema: &Value) -> bool {
    schema.get("const").is_some() || schema["enum"].as_array().is_some_and(|it| it.len() == 1)
}

pub fn address(value: &Value) -> usize {
    std::ptr::from_ref(value).addr()
}
