//! Corrects a run that ended with an unknown outcome, once someone has found out what happened.

use serde_json::{Value, json};

use super::ending::{Ending, release};
use super::receipt;
use crate::Problem;
use crate::contract::Contract;
use crate::store::{Run, Tx};

/// Gives the receipt that takes the place of the first, if the run has receipts. `NotRun` frees the
/// key and refunds the price.
pub(crate) async fn correct(
    contract: &Contract,
    tx: &mut Tx,
    mut run: Run,
    ending: Ending,
    reason: Option<&str>,
) -> Result<Option<Value>, Problem> {
    let (secret, never) = (
        matches!(ending, Ending::Secret(_)),
        matches!(ending, Ending::NotRun(_)),
    );
    let first = run
        .ending()
        .and_then(|(_, receipt)| receipt.map(str::to_owned));
    let ended = run.ended_at().unwrap_or(tx.now);
    if never {
        release(tx, &mut run).await?;
    }
    let (result, outcome) = ending.parts(&run);
    let (price, mut receipt_id) = (if never { 0 } else { run.price }, None);
    if run.receipted {
        let mut members = receipt::members(
            contract,
            &run,
            outcome.unwrap_or("never"),
            (&result, secret),
            price,
        );
        let own = [
            ("corrects", json!(first)),
            ("refund", json!(never.then_some(run.price))),
            ("reason", json!(reason)),
        ];
        members.extend(
            own.into_iter()
                .filter(|it| !it.1.is_null())
                .map(|(name, it)| (name.into(), it)),
        );
        receipt_id = Some(tx.issue(&run, members).await?);
    }
    if never {
        tx.spend(&run, (ended, run.price), -1).await?;
        tx.refund(
            &run.owner,
            (&run.id, ended),
            run.price,
            receipt_id.as_deref(),
        )
        .await?;
    }
    let answer = receipt::recorded((&result, secret), receipt_id.as_deref());
    run.end((result.is_ok(), false), answer, receipt_id.clone(), tx.now);
    match run.is_task() || run.key.is_some() {
        true => tx.save(&run).await?,
        false => tx.forget(&run).await?,
    }
    Ok(match receipt_id {
        Some(id) => tx.receipt(&id).await?.map(|it| it.signed),
        None => None,
    })
}
