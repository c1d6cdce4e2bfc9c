//! One operation under several ids: the one that it has here, and those that other contracts gave it.

use crate::contract::Contract;
use crate::store::{Approval, Reader, Stored};

/// The id that this server knows a stored one by. A server from before a rename, or after it,
/// may have stored it.
pub(crate) async fn known_id(contract: &Contract, reader: &Reader, stored: &str) -> Stored<String> {
    if let Some(op) = contract.operation(stored) {
        return Ok(op.id.clone());
    }
    if stored.starts_with("ops.") {
        return Ok(stored.to_owned());
    }
    let earlier = reader.former_ids(stored).await?;
    let known = earlier.iter().find_map(|id| contract.operation(id));
    Ok(known.map_or(stored, |op| &op.id).to_owned())
}

/// Those of `approvals` that are about this operation, under any of its ids.
pub(crate) async fn approvals_of(
    contract: &Contract,
    reader: &Reader,
    operation: &str,
    approvals: Vec<Approval>,
) -> Stored<Vec<Approval>> {
    let (wanted, mut found) = (known_id(contract, reader, operation).await?, Vec::new());
    for approval in approvals {
        if known_id(contract, reader, &approval.operation).await? == wanted {
            found.push(approval);
        }
    }
    Ok(found)
}
