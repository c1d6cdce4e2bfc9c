//! Finds the types and the errors that an outsider has no use for.

use std::collections::{BTreeMap, BTreeSet};

use crate::model::schema::reachable;
use crate::model::{Contract, Descriptor, Schema, Unlisted};

/// `forms` are one contract, with its inputs as written and as enforced. `inputs` has each
/// operation's input before it was flattened.
pub(super) fn unlisted(forms: &[&Contract], inputs: &BTreeMap<String, Schema>) -> Unlisted {
    let mut unlisted = Unlisted::default();
    let mut listed = BTreeSet::new();
    for contract in forms.iter().filter(|it| it.has_internal()) {
        let public = || contract.operations.iter().filter(|op| !op.is_internal());
        let raised: BTreeSet<&String> = public().flat_map(|op| &op.errors).collect();
        let data = raised
            .iter()
            .filter_map(|name| contract.errors.get(*name)?.data_schema.as_ref());
        let written = public().filter_map(|op| inputs.get(&op.id));
        let roots = public()
            .flat_map(Descriptor::schemas)
            .chain(written)
            .chain(data);
        listed.extend(reachable(roots, &contract.definitions));
        let own = contract
            .definitions
            .keys()
            .filter(|key| !key.starts_with("ops."));
        unlisted.types.extend(own.cloned());
        let others = contract.errors.keys().filter(|name| !raised.contains(name));
        unlisted.errors.extend(others.cloned());
    }
    unlisted.types.retain(|key| !listed.contains(key.as_str()));
    unlisted
}
