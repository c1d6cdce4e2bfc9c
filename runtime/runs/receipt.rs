//! What a run's receipt says.

use serde_json::{Map, Value, json};

use crate::Problem;
use crate::contract::Contract;
use crate::contract::problem::Kind;
use crate::store::{Recorded, Run, hash};

/// The members but for the handler's. A `secret` output is not hashed.
pub(super) fn members(
    contract: &Contract,
    run: &Run,
    outcome: &str,
    (result, secret): (&Result<Value, Problem>, bool),
    price: u64,
) -> Map<String, Value> {
    let answer_hash = (!secret).then(|| match result {
        Ok(output) => hash(output),
        Err(problem) => hash(&json!(problem)),
    });
    let members = [
        ("service", json!(contract.service.name)),
        ("operation", json!(contract.current_id(&run.operation))),
        ("tenant", json!(run.owner.tenant)),
        ("caller", json!(run.owner.name)),
        ("callerKind", json!(run.kind)),
        ("requestId", json!(run.request_id)),
        ("callId", json!((!run.is_task()).then_some(&run.id))),
        ("taskId", json!(run.is_task().then_some(&run.id))),
        ("planId", json!(run.plan_id())),
        ("nodeId", json!(run.node_id())),
        ("parent", json!(run.parent)),
        ("outcome", json!(outcome)),
        ("inputHash", json!(run.hashes.shown)),
        ("answerHash", json!(answer_hash)),
        ("price", json!(price)),
        ("approver", json!(run.approver)),
        ("log", json!([])),
    ];
    let present = members.into_iter().filter(|(_, value)| !value.is_null());
    present.map(|(name, value)| (name.into(), value)).collect()
}

/// What a repeat is answered with. For a `secret` output that is only the way to its receipt.
pub(super) fn recorded(
    (result, secret): (&Result<Value, Problem>, bool),
    receipt_id: Option<&str>,
) -> Recorded {
    match result {
        Ok(_) if secret => {
            let mut problem = Problem::from(Kind::AlreadyDelivered);
            problem.0.data = receipt_id.map(|id| json!({"receiptId": id}));
            Recorded::Problem(problem)
        }
        Ok(output) => Recorded::Output(output.clone()),
        Err(problem) => Recorded::Problem(problem.clone()),
    }
}
