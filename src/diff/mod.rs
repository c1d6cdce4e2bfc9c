//! Classifies the changes from an earlier contract to the records.
//!
//! Each level of the contract lists the keys that it judges. A difference under any other key is
//! reported as risky, so a key that the format gains is never passed over.

mod binding;
mod change;
mod oauth;
mod operation;
mod pairing;
mod policy;
pub mod render;
mod route;
mod rules;
mod schema;
mod service;
#[cfg(test)]
mod soundness;
mod spot;
mod upstream;
mod uses;

use std::collections::BTreeSet;

use change::Entry;
pub use change::{Change, Class};
use pairing::Tie;
use serde_json::{Value, json};

use crate::load::Base;
use crate::model::{Contract, Descriptor, Model};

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
    let pairing = pairing::of(contracts);
    let operations = |at: Both<usize>| Both {
        old: &contracts.old.operations[at.old],
        new: &contracts.new.operations[at.new],
    };
    let mut changes = Vec::new();
    let paired = |side: fn(Both<usize>) -> usize| {
        BTreeSet::from_iter(pairing.same.iter().map(|it| side(it.1)))
    };
    let (continued, continuing) = (paired(|it| it.old), paired(|it| it.new));
    for (_, op) in (0..)
        .zip(&contracts.old.operations)
        .filter(|it| !continued.contains(&it.0))
    {
        operation::removed(op, &mut Entry::of(op, model, &mut changes));
    }
    for (_, op) in (0..)
        .zip(&contracts.new.operations)
        .filter(|it| !continuing.contains(&it.0))
    {
        operation::added(op, &mut Entry::of(op, model, &mut changes));
    }
    let mut kept = Vec::new();
    for &(tie, at) in &pairing.same {
        let ops = operations(at);
        let descriptors = Both {
            old: &json.old["operations"][at.old],
            new: &json.new["operations"][at.new],
        };
        let mut entry = Entry::of(ops.new, model, &mut changes);
        entry.served_before(ops.old);
        operation::ids(ops, tie, &mut entry);
        operation::compare(ops, descriptors, &mut entry);
        policy::compare(ops, &mut entry);
        binding::compare(ops, descriptors.at("bindings"), &mut entry);
        kept.push(ops);
    }
    binding::result_wrappers(contracts, &kept, model, &mut changes);
    service::compare(contracts, json, &kept, model, &mut changes);
    uses::compare(contracts, &kept, model, &mut changes);
    let taken_over = Vec::from_iter(
        pairing
            .taken_over
            .iter()
            .map(|&(tie, at)| (tie, operations(at))),
    );
    lost_rules(contracts, &taken_over, model, &mut changes);
    changes.sort_by_cached_key(|change| {
        let line = change.location.as_ref().map(|at| at.bytes.start);
        (change.class, change.subject.clone(), line)
    });
    changes
}

/// Adds what is looser where one operation answers under a name that was another's.
fn lost_rules(
    contracts: Both<&Contract>,
    taken_over: &[(Tie, Both<&Descriptor>)],
    model: &Model,
    changes: &mut Vec<Change>,
) {
    let mut found = Vec::new();
    for &(tie, ops) in taken_over {
        let known = found.len();
        let mut entry = Entry::of(ops.new, model, &mut found);
        policy::compare(ops, &mut entry);
        route::compare(ops, &mut entry);
        for change in &mut found[known..] {
            change.message = format!("{}, and so: {}", tie.clause(ops.old), change.message);
        }
    }
    if !taken_over.is_empty() {
        uses::compare(
            contracts,
            &Vec::from_iter(taken_over.iter().map(|it| it.1)),
            model,
            &mut found,
        );
    }
    let told: BTreeSet<_> = changes
        .iter()
        .map(|it| (&it.subject, &it.message))
        .collect();
    found.retain(|it| it.class == Class::Weakened && !told.contains(&(&it.subject, &it.message)));
    changes.extend(found);
}
