//! A schema as a union of variants, each a conjunction with nothing left to follow.

use indexmap::IndexMap;
use serde_json::Value;

use super::Parts;
use super::oracle::Oracle;
use crate::diff::change::canonical;
use crate::model::resolve::{Order, Resolver};
use crate::model::schema::list;
use crate::model::{Definitions, Domain, Kinds, Schema};

/// Unions within unions multiply. They are multiplied out until this many schemas are copied.
const MOST_COPIES: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    String,
    Number,
    Boolean,
    Array,
    Object,
    Null,
}

/// Values by their canonical text.
pub type Listed<'a> = IndexMap<String, &'a Value>;

/// A branch that was taken.
#[derive(Clone, Copy)]
pub struct Turn<'a> {
    pub holder: &'a Schema,
    pub keyword: &'static str,
    pub branch: &'a Schema,
}

#[derive(Clone)]
pub struct Variant<'a> {
    /// The outermost first.
    pub parts: Parts<'a>,
    pub turns: Vec<Turn<'a>>,
    /// The unions in which no branch is taken yet.
    pub unions: Vec<(&'a Schema, &'static str)>,
    kinds: Kinds,
}

/// The values of one kind that a variant admits.
pub struct Case<'v, 'a> {
    pub variant: &'v Variant<'a>,
    /// All of them, where they are listed.
    pub values: Option<Listed<'a>>,
}

impl Kind {
    pub const ALL: [Self; 6] = [
        Self::String,
        Self::Number,
        Self::Boolean,
        Self::Array,
        Self::Object,
        Self::Null,
    ];

    fn of(value: &Value) -> Self {
        match value {
            Value::String(_) => Self::String,
            Value::Number(_) => Self::Number,
            Value::Bool(_) => Self::Boolean,
            Value::Array(_) => Self::Array,
            Value::Object(_) => Self::Object,
            Value::Null => Self::Null,
        }
    }

    fn kinds(self) -> Kinds {
        match self {
            Self::String => Kinds::STRING,
            Self::Number => Kinds::NUMBER,
            Self::Boolean => Kinds::BOOLEAN,
            Self::Array => Kinds::ARRAY,
            Self::Object => Kinds::OBJECT,
            Self::Null => Kinds::NULL,
        }
    }

    pub fn is_scalar(self) -> bool {
        !matches!(self, Self::Array | Self::Object)
    }
}

impl<'a> Variant<'a> {
    /// What holds for every value of these schemas, whichever branches it takes.
    pub fn trunk(schemas: &[&'a Schema], definitions: &'a Definitions) -> Self {
        let mut trunk = Self {
            parts: Vec::new(),
            turns: Vec::new(),
            unions: Vec::new(),
            kinds: Kinds::ANY,
        };
        trunk.absorb(schemas.to_vec(), definitions);
        trunk
    }

    fn absorb(&mut self, schemas: Parts<'a>, definitions: &'a Definitions) {
        let mut resolver = Resolver::new(definitions, Order::Written).besides(&self.parts);
        for part in resolver.all(schemas) {
            self.parts.push(part);
            self.kinds = self.kinds & Domain::own(part).kinds();
            let unions = ["anyOf", "oneOf"].into_iter();
            let unions = unions.filter(|keyword| part.get(keyword).is_some());
            self.unions.extend(unions.map(|keyword| (part, keyword)));
        }
    }

    /// A variant for each way through the unions, or `None` if there are too many.
    pub fn multiplied(&self, definitions: &'a Definitions) -> Option<Vec<Self>> {
        let (mut done, mut pending, mut copies) = (Vec::new(), vec![self.clone()], 0);
        while let Some(mut variant) = pending.pop() {
            let Some((holder, keyword)) = variant.unions.pop() else {
                done.push(variant);
                continue;
            };
            for branch in list(holder, keyword).iter().rev() {
                let mut taken = variant.clone();
                taken.turns.push(Turn {
                    holder,
                    keyword,
                    branch,
                });
                taken.absorb(vec![branch], definitions);
                copies += taken.parts.len();
                if copies > MOST_COPIES {
                    return None;
                }
                pending.extend((taken.kinds != Kinds::NONE).then_some(taken));
            }
        }
        Some(done)
    }

    pub fn only_integers(&self) -> bool {
        !Kinds::NUMBER.within(self.kinds)
    }

    /// `None` if it admits no value of this kind.
    pub fn case<'v>(&'v self, kind: Kind, oracle: &Oracle) -> Option<Case<'v, 'a>> {
        static NULL: [Value; 1] = [Value::Null];
        static BOOLEANS: [Value; 2] = [Value::Bool(false), Value::Bool(true)];
        if !self.kinds.has(kind.kinds()) {
            return None;
        }
        let mut values = listed(&self.parts).or_else(|| match kind {
            Kind::Null => Some(by_text(&NULL)),
            Kind::Boolean => Some(by_text(&BOOLEANS)),
            _ => None,
        });
        if let Some(values) = &mut values {
            values.retain(|_, value| Kind::of(value) == kind && self.admits(value, oracle));
        }
        let empty = values.as_ref().is_some_and(Listed::is_empty);
        (!empty).then_some(Case {
            variant: self,
            values,
        })
    }

    fn admits(&self, value: &Value, oracle: &Oracle) -> bool {
        let fraction = value.as_f64().is_some_and(|number| number.fract() != 0.0);
        !(fraction && self.only_integers()) && oracle.admits(&self.parts, value)
    }
}

impl<'v, 'a> Case<'v, 'a> {
    pub fn parts(&self) -> &'v [&'a Schema] {
        &self.variant.parts
    }

    /// Exact for a scalar of the case's kind, but for the keywords that `opaque` looks after.
    pub fn admits(&self, text: &str, value: &Value, oracle: &Oracle) -> bool {
        match &self.values {
            Some(values) => values.contains_key(text),
            None => self.variant.admits(value, oracle),
        }
    }
}

fn by_text(values: &[Value]) -> Listed<'_> {
    values.iter().map(|it| (canonical(it), it)).collect()
}

/// The values that every `enum` and `const` of these schemas lists, if there is one.
pub fn listed<'a>(parts: &[&'a Schema]) -> Option<Listed<'a>> {
    let lists = parts.iter().flat_map(|part| {
        let many = part.get("enum").and_then(Value::as_array);
        let one = part.get("const").map(std::slice::from_ref);
        many.map(Vec::as_slice).into_iter().chain(one)
    });
    lists.map(by_text).reduce(|mut common, values| {
        common.retain(|text, _| values.contains_key(text));
        common
    })
}

/// Each value that these schemas give a keyword.
pub fn stated<'a>(parts: &[&'a Schema], keyword: &str) -> Vec<&'a Value> {
    parts.iter().filter_map(|part| part.get(keyword)).collect()
}
