//! Reads a value as the variant of a union that loses nothing of it.

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::HashMap;

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

use super::tree::Tree;
use crate::json;

/// Implements `Deserialize` for a generated union.
#[doc(hidden)]
#[macro_export]
macro_rules! union {
    ($name:ident $(by $tag:literal)? {
        $($variant:ident $(= $($value:literal)|+)?,)+
    } $(else $other:ident)?) => {
        impl<'de> ::serde::Deserialize<'de> for $name {
            fn deserialize<D>(from: D) -> ::std::result::Result<Self, D::Error>
            where
                D: ::serde::Deserializer<'de>,
            {
                let mut union = $crate::generated::Union::read(from)?;
                $(union.tag($tag);)?
                $(union.offer(Self::$variant, |_tag| true $(&& ($(*_tag == $value)||+))?);)+
                $(union.otherwise(Self::$other);)?
                union.choose()
            }
        }
    };
}

/// Which variant a value is read as.
#[derive(Clone, Copy, PartialEq)]
enum Choice {
    Variant(usize),
    /// The variant for other values, or an error if there is none.
    Otherwise,
}

thread_local! {
    /// The choices made within the outermost union, by type and value. Each variant of a recursive
    /// union reads the same parts again, which would otherwise double the work with each level.
    static CHOICES: RefCell<Option<HashMap<(TypeId, u64), Choice>>> = const { RefCell::new(None) };
}

/// Forgets the choices when the outermost union has been read.
struct Outermost;

impl Drop for Outermost {
    fn drop(&mut self) {
        CHOICES.set(None);
    }
}

pub struct Union<T> {
    tree: Tree,
    key: Option<(TypeId, u64)>,
    known: Option<Choice>,
    tag: Option<Value>,
    offered: usize,
    /// Each with its place among the variants.
    readings: Vec<(usize, T)>,
    otherwise: Option<fn(Value) -> T>,
    _outermost: Option<Outermost>,
}

impl<T: Serialize + 'static> Union<T> {
    pub fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let tree = Tree::deserialize(from)?;
        let key = tree.fingerprint().map(|it| (TypeId::of::<T>(), it));
        let (known, outermost) = CHOICES.with_borrow_mut(|choices| match choices {
            Some(choices) => (key.and_then(|it| choices.get(&it).copied()), None),
            None => {
                *choices = Some(HashMap::new());
                (None, Some(Outermost))
            }
        });
        Ok(Self {
            tree,
            key,
            known,
            tag: None,
            offered: 0,
            readings: Vec::new(),
            otherwise: None,
            _outermost: outermost,
        })
    }

    pub fn tag(&mut self, member: &'static str) {
        let mut members = self.tree.members().into_iter().flatten();
        self.tag = members.rfind(|it| it.0 == member).map(|it| it.1.to_value());
    }

    /// Tries a variant, unless the value's tag or an earlier choice rules it out.
    pub fn offer<V: DeserializeOwned>(&mut self, variant: fn(V) -> T, takes: fn(&Value) -> bool) {
        let index = self.offered;
        self.offered += 1;
        if self.known.is_none_or(|it| it == Choice::Variant(index))
            && self.tag.as_ref().is_none_or(takes)
            && let Ok(reading) = V::deserialize(&self.tree)
        {
            self.readings.push((index, variant(reading)));
        }
    }

    pub fn otherwise(&mut self, variant: fn(Value) -> T) {
        self.otherwise = Some(variant);
    }

    /// The reading that keeps every member that any other keeps.
    ///
    /// Types carry no constraints, so several variants may read a value that only one admits.
    /// That one is among the readings, so what keeps all of their members keeps all of its.
    pub fn choose<E: Error>(mut self) -> Result<T, E> {
        let best = match self.readings.len() {
            0 => None,
            1 => Some(0),
            _ => self.fullest().or(self.otherwise.is_none().then_some(0)),
        };
        let best = best.map(|it| self.readings.swap_remove(it));
        let choice = (best.as_ref()).map_or(Choice::Otherwise, |it| Choice::Variant(it.0));
        CHOICES.with_borrow_mut(|choices| {
            if let Some((choices, key)) = choices.as_mut().zip(self.key) {
                choices.insert(key, choice);
            }
        });
        match (best, self.otherwise) {
            (Some((_, reading)), _) => Ok(reading),
            (None, Some(other)) => Ok(other(self.tree.to_value())),
            (None, None) => Err(E::custom("the value fits no variant")),
        }
    }

    fn fullest(&self) -> Option<usize> {
        let value = self.tree.to_value();
        let mut written = Vec::new();
        for (index, (_, reading)) in self.readings.iter().enumerate() {
            let Ok(mut own) = serde_json::to_value(reading) else {
                continue;
            };
            json::normalise(&mut own);
            if own == value {
                return Some(index);
            }
            written.extend(part_of(&own, &value).then_some((index, own)));
        }
        let keeps_all = |(_, own): &&(usize, Value)| written.iter().all(|(_, w)| part_of(w, own));
        written.iter().find(keeps_all).map(|(index, _)| *index)
    }
}

/// Whether `part` is `whole` less some members. A scalar may be respelt, as a time or a UUID is.
fn part_of(part: &Value, whole: &Value) -> bool {
    match (part, whole) {
        (Value::Object(part), Value::Object(whole)) => part
            .iter()
            .all(|(name, inner)| whole.get(name).is_some_and(|outer| part_of(inner, outer))),
        (Value::Array(part), Value::Array(whole)) => {
            part.len() == whole.len() && part.iter().zip(whole).all(|(a, b)| part_of(a, b))
        }
        _ => std::mem::discriminant(part) == std::mem::discriminant(whole),
    }
}
