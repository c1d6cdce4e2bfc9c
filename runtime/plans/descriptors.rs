//! The hashes that tie a plan's node to what its operation was when it was prepared.

use indexmap::IndexSet;
use serde_json::{Value, json};

use crate::contract::{Contract, Descriptor, Schema, schema};
use crate::store::{Descriptors, hash};

/// Of each `workflow` operation, under each of its ids. A new node gets the first hash.
pub(super) fn of(contract: &Contract) -> Descriptors {
    let planned = contract.operations.iter().filter(|op| op.policy.workflow);
    let hashes = planned.flat_map(|op| {
        // It changes nothing of what a plan's owner has agreed to.
        let mut plain = op.clone();
        plain.policy.recover = false;
        let terms = of_terms(contract, &plain);
        op.ids().map(move |id| {
            (
                id.clone(),
                vec![terms.clone(), of_whole(contract, &plain, id)],
            )
        })
    });
    hashes.collect()
}

/// What it takes, gives and may fail with, and its policy: all that a rename leaves as it is.
fn of_terms(contract: &Contract, op: &Descriptor) -> String {
    let errors = op.errors.iter().map(|code| contract.errors.get(code));
    let data = errors.clone().flatten().flat_map(|it| &it.data_schema);
    let mut schemas: Vec<Schema> = op.schemas().chain(data).cloned().collect();
    // Types are numbered as they are met, since the key of a local one holds the operation's id.
    let (mut met, mut done) = (IndexSet::new(), 0);
    while let Some(next) = schemas.get_mut(done) {
        let known = met.len();
        schema::rewrite(next, &mut |inner| {
            if let Some(key) = schema::target(inner) {
                inner["$ref"] = met.insert_full(key.to_owned()).0.into();
            }
        });
        let new = met
            .iter()
            .skip(known)
            .filter_map(|key| contract.definitions.get(key));
        schemas.extend(new.cloned());
        done += 1;
    }
    let statuses: Value = errors.map(|it| it.map(|it| it.status)).collect();
    hash(&json!([op.policy, op.errors, statuses, schemas]))
}

/// What a plan holds that was stored at migration 1: the whole descriptor, which had this `id`.
fn of_whole(contract: &Contract, op: &Descriptor, id: &str) -> String {
    let op = Descriptor {
        id: id.to_owned(),
        formerly: Vec::new(),
        ..op.clone()
    };
    let errors = Vec::from_iter(op.errors.iter().map(|code| contract.errors.get(code)));
    let data = errors.iter().flatten().flat_map(|it| &it.data_schema);
    let definitions = schema::needed(op.schemas().chain(data), &contract.definitions);
    hash(&json!([definitions, [op, errors]]))
}
