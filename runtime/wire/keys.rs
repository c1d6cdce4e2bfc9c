//! Which field each key of a query, a form or a JSON body belongs to.

use std::collections::HashMap;

use super::slot::Slot;
use super::styled::Styled;
use super::text::Style;
use crate::contract::{Kinds, Place, Rest, WireField};

/// The names on the wire of the members of one object.
pub(super) struct Keys<'a> {
    /// The input, or the field that is the whole body.
    pub object: Slot<'a>,
    /// By wire name: the field, and how it travels.
    fields: HashMap<&'a str, (&'a str, &'a WireField)>,
}

impl<'a> Keys<'a> {
    pub fn new(input: &Slot<'a>, rest: &'a Rest, place: Place) -> Self {
        if let (Place::Body, Some(whole)) = (place, &rest.body) {
            return Self {
                object: input.member(whole),
                fields: HashMap::new(),
            };
        }
        let here = rest.fields.iter().filter(|(_, wire)| wire.place == place);
        let fields = here.map(|(field, wire)| (wire.name.as_str(), (field.as_str(), wire)));
        Self {
            object: input.clone(),
            fields: fields.collect(),
        }
    }

    /// The field with this wire name, if there is one.
    pub fn field(&self, name: &str) -> Option<&'a str> {
        self.fields.get(name).map(|(field, _)| *field)
    }

    pub fn style(&self, name: &str) -> Style {
        match self.fields.get(name) {
            Some((_, wire)) if !wire.explode => Style::Joined,
            _ => Style::Repeated,
        }
    }

    pub fn styled(&self, name: &str) -> Option<Styled<'a>> {
        Styled::of(self.fields.get(name)?.1)
    }

    /// The wire name of the field whose members are the keys that no field has.
    pub fn of_other_keys(&self) -> Option<&'a str> {
        let takes = |(field, wire): &&(&'a str, &WireField)| {
            Styled::of(wire).is_some_and(|it| it.takes_other_keys(&self.object.member(field)))
        };
        self.fields
            .values()
            .filter(takes)
            .map(|(_, wire)| wire.name.as_str())
            .min()
    }

    /// A key as a wire name and, in `name[member]`, the member.
    pub fn split<'k>(&self, key: &'k str) -> (&'k str, Option<&'k str>) {
        let whole = (key, None);
        let Some(open) = key.strip_suffix(']') else {
            return whole;
        };
        if self.fields.contains_key(key) {
            return whole;
        }
        // A wire name may hold brackets itself, so the longest one that fits is meant.
        let names = self.fields.keys();
        let members = names.filter_map(|name| open.strip_prefix(name)?.strip_prefix('['));
        if let Some(member) = members.min_by_key(|member| member.len()) {
            let name = open.strip_suffix(member).and_then(|n| n.strip_suffix('['));
            return name.map_or(whole, |name| (name, Some(member)));
        }
        match open.split_once('[') {
            Some((name, member)) if self.is_object(name) => (name, Some(member)),
            _ => whole,
        }
    }

    fn is_object(&self, name: &str) -> bool {
        let kinds = self.object.member(name).kinds();
        kinds.has(Kinds::OBJECT) && kinds != Kinds::ANY
    }
}
