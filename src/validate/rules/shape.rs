//! What is known of an expression's value before any call.

use std::rc::Rc;

use opgen::json::Step;
use opgen::validator::{Budget, Patterns, Validator};
use serde_json::Value;

use crate::model::resolve::{candidates, conjuncts, named, possible};
use crate::model::schema::{choices, list, properties, required};
use crate::model::{Definitions, Domain, Domains, Kinds, Schema};
use crate::validate::schema::Types;

/// How far unions within unions are looked into.
const UNION_LEVELS: usize = 2;

#[derive(Clone, Default)]
pub(super) struct Shape<'a> {
    /// `INTEGER` without `FRACTION` is CEL's `int`, and with it a `double`.
    pub kinds: Kinds,
    /// The value satisfies one of these. Empty if it is no part of a variable.
    pub schemas: Vec<&'a Schema>,
    /// As a rule writes it, if it is a part of a variable or the size of one.
    pub path: Option<String>,
    /// The value, if the rule spells it out.
    pub literal: Option<Value>,
    /// Of a list's items, if no schema tells.
    pub items: Option<Rc<Self>>,
    /// Whether it is the list that a loop builds, which has no items but those that it is given.
    pub is_empty: bool,
    /// Whether it follows `.?`, so that it only may hold such a value.
    pub is_optional: bool,
    /// What `orValue` gives in its place, which its schemas need not admit.
    pub otherwise: Option<Box<Value>>,
    /// The least and the most that a size can be.
    pub size: Option<(f64, f64)>,
    /// What each of its values is left unchanged by.
    pub folded: Option<fn(&str) -> String>,
}

/// What an object says of a name.
pub(super) enum Member<'a> {
    Known {
        shape: Shape<'a>,
        is_always_there: bool,
    },
    /// With the names that it has.
    Unknown(Vec<&'a str>),
}

impl<'a> Shape<'a> {
    pub fn of(kinds: Kinds) -> Self {
        Self {
            kinds,
            ..Self::default()
        }
    }

    pub fn spelt(value: Value) -> Self {
        Self {
            kinds: Kinds::of(&value),
            literal: Some(value),
            ..Self::default()
        }
    }

    /// A value that is one of these.
    pub fn either(shapes: &[Self]) -> Self {
        let are_known = shapes.iter().all(|it| !it.schemas.is_empty());
        let schemas = shapes
            .iter()
            .filter(|_| are_known)
            .flat_map(|it| it.schemas.iter().copied());
        Self {
            schemas: schemas.collect(),
            ..Self::of(shapes.iter().map(|it| it.kinds).collect())
        }
    }

    /// An item of either, if they are lists.
    pub fn items_of(lists: [&Self; 2], types: &'a Types) -> Option<Rc<Self>> {
        let items = Vec::from_iter(
            lists
                .iter()
                .filter(|it| it.kinds.has(Kinds::ARRAY) && !it.is_empty)
                .map(|it| it.item(types)),
        );
        (!items.is_empty()).then(|| Rc::new(Self::either(&items)))
    }

    pub fn variable(name: &str, schema: &'a Schema, types: &'a Types) -> (String, Self) {
        (
            name.to_owned(),
            Self {
                path: Some(name.to_owned()),
                ..Self::under(vec![schema], types)
            },
        )
    }

    fn under(schemas: Vec<&'a Schema>, types: &'a Types) -> Self {
        // One that has an error has been reported, and nothing is concluded from it.
        if schemas.is_empty() || schemas.iter().any(|it| types.parts(it).is_none()) {
            return Self::of(Kinds::ANY);
        }
        let domains = Domains::new(&types.definitions);
        Self {
            kinds: schemas.iter().map(|it| domains.of(it).kinds()).collect(),
            schemas,
            ..Self::default()
        }
    }

    pub fn member(&self, name: &str, types: &'a Types) -> Member<'a> {
        let (all, step) = (
            possible(self.schemas.clone(), &types.definitions),
            Step::Member(name),
        );
        let mut schemas = Vec::from_iter(all.iter().filter_map(|it| named(it, step)));
        if schemas.is_empty() {
            schemas.extend(
                all.iter()
                    .flat_map(|it| candidates(it, step))
                    .filter(|it| **it != false),
            );
        }
        let names = Vec::from_iter(
            all.iter()
                .flat_map(|it| properties(it))
                .map(|(name, _)| name.as_str()),
        );
        let is_closed = all.iter().any(|it| it["additionalProperties"] == false);
        if schemas.is_empty() && (is_closed || !names.is_empty()) {
            return Member::Unknown(names);
        }
        let is_always_there = !self.schemas.is_empty()
            && self
                .schemas
                .iter()
                .all(|it| always_has(it, name, types, UNION_LEVELS));
        let is_word = name
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '_');
        let path = self.path.as_ref().map(|it| {
            if is_word {
                format!("{it}.{name}")
            } else {
                format!("{it}['{name}']")
            }
        });
        Member::Known {
            shape: Self {
                path,
                ..Self::under(schemas, types)
            },
            is_always_there,
        }
    }

    /// Any of a list's items.
    pub fn item(&self, types: &'a Types) -> Self {
        if let Some(items) = &self.items {
            return Self::clone(items);
        }
        let all = possible(self.schemas.clone(), &types.definitions);
        match all.iter().any(|it| !list(it, "prefixItems").is_empty()) {
            true => Self::of(Kinds::ANY),
            false => Self::under(all.iter().filter_map(|it| it.get("items")).collect(), types),
        }
    }

    /// Whether it can be this string, number, boolean or null.
    pub fn may_be(&self, value: &Value, definitions: &'a Definitions) -> bool {
        let mut value = value.clone();
        opgen::json::normalise(&mut value);
        let fits = |schema: &&Schema| {
            let validator = Validator::new([*schema], definitions, &mut Patterns::default()).ok();
            validator
                .and_then(|it| it.flaws(schema, &value, 1, &Budget::default()))
                .is_none_or(|it| it.is_empty())
        };
        let is_folded = self
            .folded
            .zip(value.as_str())
            .is_none_or(|(fold, text)| fold(text) == text);
        is_folded
            && (self.otherwise.as_deref() == Some(&value)
                || self.schemas.is_empty()
                || self.schemas.iter().any(fits))
    }

    /// All of its values, if they are listed.
    pub fn listed(&self, definitions: &'a Definitions) -> Option<Vec<Value>> {
        let domains = Domains::new(definitions);
        let each = Vec::from_iter(self.schemas.iter().map(|it| domains.of(it)));
        let is_closed = !each.is_empty() && each.iter().all(|it| it.open.within(Kinds::NULL));
        let values = |it: &Domain| {
            Vec::from_iter(
                it.listed
                    .iter()
                    .copied()
                    .cloned()
                    .chain(it.open.has(Kinds::NULL).then_some(Value::Null)),
            )
        };
        is_closed.then(|| each.iter().flat_map(values).collect())
    }

    /// The least and the most that it can be as a number.
    pub fn range(&self, definitions: &'a Definitions) -> (f64, f64) {
        self.size.unwrap_or_else(|| {
            self.bounds(
                ["minimum", "exclusiveMinimum"],
                ["maximum", "exclusiveMaximum"],
                definitions,
            )
        })
    }

    pub fn size(&self, definitions: &'a Definitions) -> Self {
        let (least, most) = match self.kinds.without(Kinds::NULL) {
            Kinds::STRING => self.bounds(["minLength"], ["maxLength"], definitions),
            Kinds::ARRAY => self.bounds(["minItems"], ["maxItems"], definitions),
            _ => (0.0, f64::INFINITY),
        };
        Self {
            path: self.path.as_ref().map(|it| format!("size({it})")),
            size: Some((least.max(0.0), most)),
            ..Self::of(Kinds::INTEGER)
        }
    }

    fn bounds<const N: usize>(
        &self,
        lower: [&str; N],
        upper: [&str; N],
        definitions: &'a Definitions,
    ) -> (f64, f64) {
        let of = |schema: &&'a Schema| {
            let parts = conjuncts(schema, definitions);
            let stated =
                |keywords: [&str; N], inward: fn(f64) -> f64| {
                    let each = parts.iter().flat_map(|part| {
                        keywords.map(|it| Some((it.starts_with("exclusive"), part[it].as_f64()?)))
                    });
                    Vec::from_iter(each.flatten().map(|(is_exclusive, bound)| {
                        if is_exclusive { inward(bound) } else { bound }
                    }))
                };
            let least = stated(lower, f64::next_up)
                .into_iter()
                .fold(f64::NEG_INFINITY, f64::max);
            (
                least,
                stated(upper, f64::next_down)
                    .into_iter()
                    .fold(f64::INFINITY, f64::min),
            )
        };
        let widest = self
            .schemas
            .iter()
            .map(of)
            .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        widest.unwrap_or((f64::NEG_INFINITY, f64::INFINITY))
    }

    /// For a message.
    pub fn name(&self) -> String {
        let written = self
            .path
            .clone()
            .or_else(|| Some(self.literal.as_ref()?.to_string()));
        written.map_or("a value".to_owned(), |it| crate::diagnostic::quote(&it))
    }

    /// Its name, and its types in CEL's words.
    pub fn described(&self) -> String {
        let numeric = if self.kinds.has(Kinds::FRACTION) {
            "double"
        } else {
            "int"
        };
        let words = [
            (Kinds::BOOLEAN, "bool"),
            (Kinds::NUMBER, numeric),
            (Kinds::STRING, "string"),
            (Kinds::ARRAY, "list"),
            (Kinds::OBJECT, "map"),
            (Kinds::NULL, "null"),
        ];
        let words = Vec::from_iter(
            words
                .iter()
                .filter(|it| self.kinds.has(it.0))
                .map(|it| it.1),
        );
        format!("{} ({})", self.name(), words.join(" or "))
    }
}

/// Whether each of its values has this member, sent or by a default.
fn always_has(schema: &Schema, name: &str, types: &Types, levels: usize) -> bool {
    conjuncts(schema, &types.definitions)
        .into_iter()
        .any(|part| {
            let is_in_each = |branches: &[Schema]| {
                levels > 0
                    && branches
                        .iter()
                        .all(|it| always_has(it, name, types, levels - 1))
            };
            required(part).any(|it| it == name)
                || named(part, Step::Member(name)).is_some_and(|it| types.has_default(it))
                || choices(part).any(is_in_each)
        })
}
