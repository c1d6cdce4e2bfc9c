//! A value's defaults: filling them in, weighing them and taking them out.

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

use crate::contract::Contract;
use crate::contract::resolve::{Order, Resolver, named};
use crate::json::{self, Step, parts};

/// The nearest schema's default counts.
fn resolved<'a>(contract: &'a Contract, schemas: Vec<&'a Value>) -> Vec<&'a Value> {
    Resolver::new(&contract.definitions, Order::Nearest).all(schemas)
}

/// What `schemas` say of one part of their value.
fn of_part<'a>(schemas: &[&'a Value], step: Step) -> Vec<&'a Value> {
    schemas.iter().filter_map(|it| named(it, step)).collect()
}

/// Takes the JSON size of the defaults that `value` lacks from `room`. `None` if they don't fit.
pub(crate) fn charge_defaults(
    contract: &Contract,
    schemas: Vec<&Value>,
    value: &Value,
    room: &mut usize,
) -> Option<()> {
    if schemas.is_empty() || !(value.is_object() || value.is_array()) {
        return Some(());
    }
    let schemas = resolved(contract, schemas);
    let absent = (value.as_object()).map(|it| defaults(contract, &schemas, it, &mut Vec::new()));
    if let Some(absent) = absent.filter(|it| !it.is_empty()) {
        *room = room.checked_sub(Value::from(absent).to_string().len())?;
    }
    parts(value)
        .try_for_each(|(step, it)| charge_defaults(contract, of_part(&schemas, step), it, room))
}

/// Gives each absent member its default. A union has no say, since its branch may be unclear.
///
/// `open` holds the defaults that are being filled, so that a recursive one ends.
pub(crate) fn fill_defaults<'a>(
    contract: &'a Contract,
    schemas: Vec<&'a Value>,
    value: &mut Value,
    open: &mut Vec<&'a Value>,
) {
    if schemas.is_empty() || !(value.is_object() || value.is_array()) {
        return;
    }
    let schemas = resolved(contract, schemas);
    let of = |step: Step| of_part(&schemas, step);
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                fill_defaults(contract, of(Step::Item(index)), item, open);
            }
        }
        Value::Object(members) => {
            for (name, member) in members.iter_mut() {
                fill_defaults(contract, of(Step::Member(name)), member, open);
            }
            let absent = defaults(contract, &schemas, members, open);
            members.extend(absent);
        }
        _ => {}
    }
}

/// The members that an object lacks and that `schemas` have a default for.
fn defaults<'a>(
    contract: &'a Contract,
    schemas: &[&'a Value],
    members: &Map<String, Value>,
    open: &mut Vec<&'a Value>,
) -> Map<String, Value> {
    let mut absent = Map::new();
    let declared = (schemas.iter()).filter_map(|it| it.get("properties")?.as_object());
    for name in declared.flat_map(Map::keys) {
        if members.contains_key(name) || absent.contains_key(name) {
            continue;
        }
        let applied = resolved(contract, of_part(schemas, Step::Member(name)));
        if let Some(default) = applied.iter().find_map(|it| it.get("default"))
            && !open.iter().any(|it| std::ptr::eq(*it, default))
        {
            let mut member = default.clone();
            json::normalise(&mut member);
            open.push(default);
            fill_defaults(contract, applied, &mut member, open);
            open.pop();
            absent.insert(name.clone(), member);
        }
    }
    absent
}

/// Writes a value as if its defaults were filled in and its members sorted, and copies nothing.
pub(crate) struct Filled<'a> {
    pub contract: &'a Contract,
    pub schemas: Vec<&'a Value>,
    pub value: &'a Value,
}

impl<'a> Filled<'a> {
    fn part(&self, schemas: Vec<&'a Value>, value: &'a Value) -> Self {
        Self {
            contract: self.contract,
            schemas,
            value,
        }
    }
}

impl Serialize for Filled<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        let contract = self.contract;
        let applied = || resolved(contract, self.schemas.clone());
        match self.value {
            _ if self.schemas.is_empty() => json::Sorted(self.value).serialize(to),
            Value::Array(items) => {
                let schemas = applied();
                let of = |index| of_part(&schemas, Step::Item(index));
                to.collect_seq(
                    (items.iter().enumerate()).map(|(index, it)| self.part(of(index), it)),
                )
            }
            Value::Object(members) => {
                let schemas = applied();
                let absent = defaults(contract, &schemas, members, &mut Vec::new());
                let of = |name| of_part(&schemas, Step::Member(name));
                let sent = members
                    .iter()
                    .map(|(name, it)| (name, self.part(of(name), it)));
                let added = absent
                    .iter()
                    .map(|(name, it)| (name, self.part(Vec::new(), it)));
                let mut all = Vec::from_iter(sent.chain(added));
                all.sort_unstable_by_key(|(name, _)| *name);
                to.collect_map(all)
            }
            scalar => scalar.serialize(to),
        }
    }
}

/// Takes out each member that equals its default.
pub(crate) fn remove_defaults(contract: &Contract, schemas: Vec<&Value>, value: &mut Value) {
    let schemas = resolved(contract, schemas);
    match value {
        Value::Array(items) => {
            for (index, item) in items.iter_mut().enumerate() {
                remove_defaults(contract, of_part(&schemas, Step::Item(index)), item);
            }
        }
        Value::Object(members) => members.retain(|name, member| {
            let applied = resolved(contract, of_part(&schemas, Step::Member(name)));
            let mut default = applied.iter().find_map(|it| it.get("default")).cloned();
            if let Some(default) = &mut default {
                json::normalise(default);
                fill_defaults(contract, applied.clone(), default, &mut Vec::new());
            }
            let is_default = default.as_ref() == Some(member);
            remove_defaults(contract, applied, member);
            !is_default
        }),
        _ => {}
    }
}
