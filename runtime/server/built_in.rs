//! The handler of the built-in operations. Those that describe the contract or the caller are answered here.

use serde_json::{Value, json};

use super::context::{Context, Host};
use crate::calls::{Handler, Returned};
use crate::contract::{Contract, schema};
use crate::{Caller, Problem};

pub(super) fn handler(host: &Host) -> Handler {
    let host = host.clone();
    Box::new(move |input| {
        let input = input.clone();
        Ok(host.bind(|context| answer(context, input)))
    })
}

async fn answer(context: Context, input: Value) -> Returned {
    let (engine, caller) = (&context.engine, context.caller());
    let id = input["id"].as_str().unwrap_or_default();
    match context.operation() {
        "ops.list" => {
            let known = engine
                .calls
                .contract
                .operations
                .iter()
                .filter(|op| caller.may_know(op));
            Ok(json!({"operations": Vec::from_iter(known)}))
        }
        "ops.describe" => describe(&engine.calls.contract, caller, id),
        "ops.me" => Ok(json!({
            "name": caller.name(),
            "kind": caller.kind(),
            "tenant": caller.tenant(),
            "scopes": caller.scopes(),
            "budget": engine.state.remaining(caller).await?,
        })),
        "ops.artifacts.delete" => engine.state.files.delete(caller, id).await,
        other => engine.state.answer(other, caller, &input).await,
    }
}

/// One descriptor, with the definitions that it refers to.
fn describe(contract: &Contract, caller: &Caller, id: &str) -> Returned {
    let op = contract
        .operation(id)
        .filter(|op| caller.may_know(op))
        .ok_or_else(|| Problem::not_found("No operation has this id."))?;
    let (mut shown, definitions) = (
        json!(op),
        schema::needed(op.schemas(), &contract.definitions),
    );
    if !definitions.is_empty() {
        shown["$defs"] = definitions.into();
    }
    Ok(shown)
}
