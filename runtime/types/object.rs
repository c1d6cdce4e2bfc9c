//! Serde for a generated struct, in a fraction of the code that deriving it would compile.

use std::fmt;
use std::marker::PhantomData;

use serde::de::{self, DeserializeSeed, IgnoredAny, IntoDeserializer, MapAccess, SeqAccess};
use serde::ser::SerializeStruct;
use serde::{Deserialize, Deserializer, Serialize, Serializer, forward_to_deserialize_any};

use super::maybe::Maybe;

/// Implements `Serialize` and `Deserialize` for a generated struct. A member with `?` may be absent.
#[doc(hidden)]
#[macro_export]
macro_rules! object {
    (@wire $field:ident) => { ::std::stringify!($field) };
    (@wire $field:ident $wire:literal) => { $wire };
    // `$optional` never matches. It only lets the expansion tell whether there was a `?`.
    ($name:ident { $($field:ident $(= $wire:literal)? $(? $(@$optional:tt)?)?),* $(,)? }) => {
        const _: () = {
            // Each field becomes a variable, which no constant or variant in scope may be taken for.
            #[no_implicit_prelude]
            mod apart {
                impl $crate::generated::Object for super::$name {
                    const NAME: &'static str = ::std::stringify!($name);
                    const MEMBERS: &'static [&'static str] = &[$($crate::object!(@wire $field $($wire)?)),*];

                    fn read<'de, A>(from: A) -> ::std::result::Result<Self, A::Error>
                    where
                        A: ::serde::de::MapAccess<'de>,
                    {
                        $(let mut $field = $crate::generated::Slot::EMPTY $(.or_absent() $($optional)?)?;)*
                        $crate::generated::fill(from, Self::MEMBERS, &mut [$(&mut $field),*])?;
                        ::std::result::Result::Ok(Self { $($field: $field.take()),* })
                    }
                }

                impl<'de> ::serde::Deserialize<'de> for super::$name {
                    fn deserialize<D>(from: D) -> ::std::result::Result<Self, D::Error>
                    where
                        D: ::serde::Deserializer<'de>,
                    {
                        $crate::generated::read(from)
                    }
                }

                impl ::serde::Serialize for super::$name {
                    fn serialize<S>(&self, to: S) -> ::std::result::Result<S::Ok, S::Error>
                    where
                        S: ::serde::Serializer,
                    {
                        use $crate::generated::Object;
                        $crate::generated::write(to, Self::NAME, Self::MEMBERS, &[$($crate::generated::Member(
                            &self.$field,
                            $($crate::generated::Optional::is_absent(&self.$field) $($optional)? ||)? false,
                        )),*])
                    }
                }
            }
        };
    };
}

pub trait Object: Sized {
    const NAME: &'static str;
    const MEMBERS: Names;

    fn read<'de, A: MapAccess<'de>>(from: A) -> Result<Self, A::Error>;
}

type Names = &'static [&'static str];

/// The type of a member that may be absent, as it is by default.
pub trait Optional: Default {
    fn is_absent(&self) -> bool;
}

impl<T> Optional for Option<T> {
    fn is_absent(&self) -> bool {
        self.is_none()
    }
}

impl<T> Optional for Maybe<T> {
    fn is_absent(&self) -> bool {
        self.is_absent()
    }
}

/// A field, and whether it is absent. Its type is erased, so that all structs share one `write`.
pub struct Member<'a, S: SerializeStruct>(pub &'a dyn Put<S>, pub bool);

pub trait Put<S: SerializeStruct> {
    fn put(&self, name: &'static str, to: &mut S) -> Result<(), S::Error>;
}

impl<S: SerializeStruct, T: Serialize> Put<S> for T {
    fn put(&self, name: &'static str, to: &mut S) -> Result<(), S::Error> {
        to.serialize_field(name, self)
    }
}

pub fn write<S: Serializer>(
    to: S,
    name: &'static str,
    names: Names,
    members: &[Member<S::SerializeStruct>],
) -> Result<S::Ok, S::Error> {
    let mut to = to.serialize_struct(name, members.iter().filter(|it| !it.1).count())?;
    for (name, Member(value, is_absent)) in names.iter().zip(members) {
        match is_absent {
            true => to.skip_field(name)?,
            false => value.put(name, &mut to)?,
        }
    }
    to.end()
}

/// A field while its struct is read.
pub struct Slot<T>(Option<T>);

impl<T> Slot<T> {
    pub const EMPTY: Self = Self(None);

    pub fn or_absent(self) -> Self
    where
        T: Optional,
    {
        Self(Some(T::default()))
    }

    pub fn take(self) -> T {
        match self.0 {
            Some(value) => value,
            None => unreachable!("`fill` leaves no slot empty"),
        }
    }
}

/// A slot with its type erased, so that all structs share one `fill`.
pub trait Take<'de, A: MapAccess<'de>> {
    fn read(&mut self, from: &mut A) -> Result<(), A::Error>;
    fn finish(&mut self, name: &'static str) -> Result<(), A::Error>;
}

impl<'de, A: MapAccess<'de>, T: Deserialize<'de>> Take<'de, A> for Slot<T> {
    fn read(&mut self, from: &mut A) -> Result<(), A::Error> {
        self.0 = Some(from.next_value()?);
        Ok(())
    }

    fn finish(&mut self, name: &'static str) -> Result<(), A::Error> {
        if self.0.is_none() {
            self.0 = Some(T::deserialize(Missing(name, PhantomData))?);
        }
        Ok(())
    }
}

pub fn fill<'de, A: MapAccess<'de>>(
    mut from: A,
    names: Names,
    slots: &mut [&mut dyn Take<'de, A>],
) -> Result<(), A::Error> {
    let mut likely = 0;
    while let Some(place) = from.next_key_seed(Place { names, likely })? {
        match place {
            Some(place) => {
                slots[place].read(&mut from)?;
                likely = place + 1;
            }
            None => drop(from.next_value::<IgnoredAny>()?),
        }
    }
    (slots.iter_mut().zip(names)).try_for_each(|(slot, name)| slot.finish(name))
}

pub fn read<'de, T: Object, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    from.deserialize_struct(T::NAME, T::MEMBERS, Whole(PhantomData))
}

struct Whole<T>(PhantomData<T>);

impl<'de, T: Object> de::Visitor<'de> for Whole<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "struct {}", T::NAME)
    }

    fn visit_map<A: MapAccess<'de>>(self, from: A) -> Result<T, A::Error> {
        T::read(from)
    }

    fn visit_seq<A: SeqAccess<'de>>(self, from: A) -> Result<T, A::Error> {
        T::read(InOrder(from, T::MEMBERS.iter()))
    }
}

/// Reads a member's name as its place among the fields. Members mostly come in their order.
struct Place {
    names: Names,
    likely: usize,
}

impl<'de> DeserializeSeed<'de> for Place {
    type Value = Option<usize>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Self::Value, D::Error> {
        from.deserialize_identifier(self)
    }
}

impl de::Visitor<'_> for Place {
    type Value = Option<usize>;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a member's name")
    }

    fn visit_str<E: de::Error>(self, name: &str) -> Result<Self::Value, E> {
        self.visit_bytes(name.as_bytes())
    }

    fn visit_bytes<E>(self, name: &[u8]) -> Result<Self::Value, E> {
        let mut places = (self.likely..self.names.len()).chain(0..self.likely);
        Ok(places.find(|it| self.names[*it].as_bytes() == name))
    }

    fn visit_u64<E>(self, place: u64) -> Result<Self::Value, E> {
        Ok(usize::try_from(place)
            .ok()
            .filter(|it| *it < self.names.len()))
    }
}

/// A struct in a format that writes only its values.
struct InOrder<A>(A, std::slice::Iter<'static, &'static str>);

impl<'de, A: SeqAccess<'de>> MapAccess<'de> for InOrder<A> {
    type Error = A::Error;

    fn next_key_seed<K: DeserializeSeed<'de>>(
        &mut self,
        seed: K,
    ) -> Result<Option<K::Value>, A::Error> {
        let name = self.1.next();
        name.map(|it| seed.deserialize(it.into_deserializer()))
            .transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, A::Error> {
        (self.0.next_element_seed(seed)?)
            .ok_or_else(|| de::Error::custom("too few values for the struct"))
    }
}

/// A required member that is not there: `None` if it may be null, and otherwise an error.
struct Missing<E>(&'static str, PhantomData<E>);

impl<'de, E: de::Error> Deserializer<'de> for Missing<E> {
    type Error = E;

    fn deserialize_any<V: de::Visitor<'de>>(self, _: V) -> Result<V::Value, E> {
        Err(E::missing_field(self.0))
    }

    fn deserialize_option<V: de::Visitor<'de>>(self, visitor: V) -> Result<V::Value, E> {
        visitor.visit_none()
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str string bytes byte_buf unit
        unit_struct newtype_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}
