//! Classifies the changes from an earlier contract to the records.
//!
//! Each level of the contract lists the keys that it judges. A difference under any other key is
//! reported as risky, so a key that the format gains is never passed over.

mod binding;
mod change;
mod operation;
mod policy;
pub mod render;
mod route;
mod schema;
mod service;
#[cfg(test)]
mod soundness;
mod spot;
mod uses;

use std::collections::BTreeMap;

use change::Entry;
pub use change::{Change, Class};
use serde_json::{Value, json};

use crate::load::Base;
use crate::model::{Contract, Descriptor, Model, Subject};

/// Something in both contracts.
#[derive(Clone, Copy)]
struct Both<T> {
    old: T,
    new: T,
}

impl<T: Copy> Both<T> {
    fn map<U>(self, part: impl Fn(T) -> U) -> Both<U> {
        Both {
            old: part(self.old),
            new: part(self.new),
        }
    }
}

impl<T: PartialEq> Both<T> {
    fn differ(&self) -> bool {
        self.old != self.new
    }
}

impl Both<&Value> {
    fn at(self, key: &str) -> Self {
        self.map(|value| &value[key])
    }
}

/// The changes, the worst first.
pub fn changes(base: &Base, model: &Model) -> Vec<Change> {
    let written = json!(model.contract);
    let json = Both {
        old: &base.json,
        new: &written,
    };
    let contracts = Both {
        old: &base.contract,
        new: &model.contract,
    };
    let (old, new) = (
        by_id(contracts.old, json.old),
        by_id(contracts.new, json.new),
    );

    let mut changes = Vec::new();
    let mut kept = Vec::new();
    for (id, (op, _)) in old.iter().filter(|(id, _)| !new.contains_key(*id)) {
        let subject = Subject::Operation((*id).to_owned());
        operation::removed(op, &mut Entry::new(subject, &[*op], model, &mut changes));
    }
    for (id, &(op, descriptor)) in &new {
        let subject = Subject::Operation((*id).to_owned());
        let mut entry = Entry::new(subject, &[op], model, &mut changes);
        let Some(&(was, described)) = old.get(id) else {
            operation::added(op, &mut entry);
            continue;
        };
        let ops = Both { old: was, new: op };
        let descriptors = Both {
            old: described,
            new: descriptor,
        };
        entry.served_before(was);
        operation::compare(ops, descriptors, &mut entry);
        policy::compare(ops, &mut entry);
        binding::compare(ops, descriptors.at("bindings"), &mut entry);
        kept.push(ops);
    }
    binding::result_wrappers(contracts, &kept, model, &mut changes);
    service::compare(contracts, json, &kept, model, &mut changes);
    uses::compare(contracts, &kept, model, &mut changes);
    changes.sort_by_cached_key(|change| {
        let line = change.location.as_ref().map(|at| at.bytes.start);
        (change.class, change.subject.clone(), line)
    });
    changes
}

/// Each operation, and its descriptor as written.
fn by_id<'a>(
    contract: &'a Contract,
    json: &'a Value,
) -> BTreeMap<&'a str, (&'a Descriptor, &'a Value)> {
    let descriptors = json["operations"].as_array().into_iter().flatten();
    let both = contract.operations.iter().zip(descriptors);
    both.map(|both| (both.0.id.as_str(), both)).collect()
}
