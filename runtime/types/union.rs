//! Reads a value as the variant of a union that loses nothing of it.

use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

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

pub struct Union<T> {
    value: Value,
    tag: Option<&'static str>,
    readings: Vec<T>,
    otherwise: Option<fn(Value) -> T>,
}

impl<T: Serialize> Union<T> {
    pub fn read<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(from)?;
        Ok(Self {
            value,
            tag: None,
            readings: Vec::new(),
            otherwise: None,
        })
    }

    pub fn tag(&mut self, member: &'static str) {
        self.tag = Some(member);
    }

    /// Tries a variant, unless the value's tag rules it out.
    pub fn offer<V: DeserializeOwned>(&mut self, variant: fn(V) -> T, takes: fn(&Value) -> bool) {
        if self
            .tag
            .and_then(|member| self.value.get(member))
            .is_none_or(takes)
        {
            self.readings
                .extend(V::deserialize(&self.value).map(variant));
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
        let best = match (self.readings.len(), self.otherwise) {
            (1, None) => Some(0),
            _ => self.fullest(),
        };
        match (best, self.otherwise) {
            (Some(index), _) => Ok(self.readings.swap_remove(index)),
            (None, Some(other)) => Ok(other(self.value)),
            (None, None) => {
                let first = self.readings.into_iter().next();
                first.ok_or_else(|| E::custom("the value fits no variant"))
            }
        }
    }

    fn fullest(&self) -> Option<usize> {
        let written = self
            .readings
            .iter()
            .enumerate()
            .filter_map(|(index, reading)| {
                let mut written = serde_json::to_value(reading).ok()?;
                json::normalise(&mut written);
                part_of(&written, &self.value).then_some((index, written))
            });
        let written: Vec<(usize, Value)> = written.collect();
        let exact = written.iter().find(|(_, own)| *own == self.value);
        let keeps_all = |(_, own): &&(usize, Value)| written.iter().all(|(_, w)| part_of(w, own));
        exact
            .or_else(|| written.iter().find(keeps_all))
            .map(|(index, _)| *index)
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
