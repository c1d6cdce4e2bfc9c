//! A JSON value that nested unions share, so that none of them copies its part.

use std::cell::Cell;
use std::fmt;
use std::hash::{BuildHasher, RandomState};
use std::rc::Rc;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{Error as _, IntoDeserializer, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};
use serde_json::{Error, Number, Value};

/// The name under which a tree asks a deserializer whether that is a tree itself.
const SELF: &str = "$opgen::Tree";

thread_local! {
    /// The answer to that, since serde has no other way to pass it.
    static HANDED: Cell<Option<Tree>> = const { Cell::new(None) };
    static KEYS: RandomState = RandomState::new();
}

#[derive(Clone, Hash)]
pub(super) enum Tree {
    Null,
    Bool(bool),
    Number(Number),
    Text(Rc<str>),
    List(Rc<Hashed<Tree>>),
    Object(Rc<Hashed<(String, Tree)>>),
}

pub(super) struct Hashed<T> {
    hash: u64,
    parts: Box<[T]>,
}

impl<T: std::hash::Hash> Hashed<T> {
    fn new(parts: Vec<T>) -> Rc<Self> {
        let hash = KEYS.with(|keys| keys.hash_one(&parts));
        let parts = parts.into();
        Rc::new(Self { hash, parts })
    }
}

impl<T> std::hash::Hash for Hashed<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        state.write_u64(self.hash);
    }
}

impl Tree {
    /// Tells lists and objects apart by what they hold, with keys that no caller knows.
    pub fn fingerprint(&self) -> Option<u64> {
        matches!(self, Self::List(_) | Self::Object(_)).then(|| KEYS.with(|it| it.hash_one(self)))
    }

    pub fn members(&self) -> Option<&[(String, Self)]> {
        match self {
            Self::Object(object) => Some(&object.parts),
            _ => None,
        }
    }

    pub fn to_value(&self) -> Value {
        match self {
            Self::Null => Value::Null,
            Self::Bool(value) => (*value).into(),
            Self::Number(number) => number.clone().into(),
            Self::Text(text) => (**text).into(),
            Self::List(list) => list.parts.iter().map(Self::to_value).collect(),
            Self::Object(object) => (object.parts.iter())
                .map(|(name, member)| (name.clone(), member.to_value()))
                .collect(),
        }
    }
}

impl<'de> Deserialize<'de> for Tree {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_newtype_struct(SELF, Builder)
    }
}

struct Builder;

impl<'de> Visitor<'de> for Builder {
    type Value = Tree;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("any JSON value")
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<Tree, D::Error> {
        from.deserialize_any(self)
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<Tree, D::Error> {
        from.deserialize_any(self)
    }

    fn visit_none<E>(self) -> Result<Tree, E> {
        Ok(Tree::Null)
    }

    fn visit_unit<E>(self) -> Result<Tree, E> {
        Ok(HANDED.take().unwrap_or(Tree::Null))
    }

    fn visit_bool<E>(self, value: bool) -> Result<Tree, E> {
        Ok(Tree::Bool(value))
    }

    fn visit_i64<E>(self, value: i64) -> Result<Tree, E> {
        Ok(Tree::Number(value.into()))
    }

    fn visit_u64<E>(self, value: u64) -> Result<Tree, E> {
        Ok(Tree::Number(value.into()))
    }

    fn visit_f64<E>(self, value: f64) -> Result<Tree, E> {
        Ok(Number::from_f64(value).map_or(Tree::Null, Tree::Number))
    }

    fn visit_str<E>(self, value: &str) -> Result<Tree, E> {
        Ok(Tree::Text(value.into()))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<Tree, A::Error> {
        let items = std::iter::from_fn(|| from.next_element().transpose());
        Ok(Tree::List(Hashed::new(items.collect::<Result<_, _>>()?)))
    }

    fn visit_map<A: MapAccess<'de>>(self, mut from: A) -> Result<Tree, A::Error> {
        let members = std::iter::from_fn(|| from.next_entry().transpose());
        Ok(Tree::Object(Hashed::new(
            members.collect::<Result<_, _>>()?,
        )))
    }
}

impl<'de> IntoDeserializer<'de, Error> for &'de Tree {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'de> Deserializer<'de> for &'de Tree {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Tree::Null => visitor.visit_unit(),
            Tree::Bool(value) => visitor.visit_bool(*value),
            Tree::Number(number) => number.deserialize_any(visitor),
            Tree::Text(text) => visitor.visit_borrowed_str(text),
            Tree::List(list) => SeqDeserializer::new(list.parts.iter()).deserialize_any(visitor),
            Tree::Object(object) => {
                let members = object.parts.iter().map(|(name, it)| (name.as_str(), it));
                MapDeserializer::new(members).deserialize_any(visitor)
            }
        }
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        match self {
            Tree::Null => visitor.visit_none(),
            _ => visitor.visit_some(self),
        }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        visitor: V,
    ) -> Result<V::Value, Error> {
        if name != SELF {
            return visitor.visit_newtype_struct(self);
        }
        HANDED.set(Some(self.clone()));
        visitor.visit_unit()
    }

    /// Serde would also read a struct from a list.
    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self {
            Tree::List(_) => Err(Error::custom("a list is no object")),
            _ => self.deserialize_any(visitor),
        }
    }

    /// Serde would also read an enum of strings from an object.
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        match self {
            Tree::Text(text) => visitor.visit_enum((**text).into_deserializer()),
            _ => Err(Error::custom("the value is no string")),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct seq tuple tuple_struct map identifier
    }
}
