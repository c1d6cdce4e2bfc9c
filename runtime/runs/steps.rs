//! Stores a finished step for the attempts that may follow.

use std::sync::Arc;

use tokio::time::sleep;

use super::Runs;
use super::attempt::{STORE_RETRY, superseded};
use crate::calls::Attempt;
use crate::store::{Owner, Turn};
use crate::{Caller, Problem};

/// It waits out a store that is down, since giving up would have the work done again. It fails only
/// for an attempt that has lost its lease, which must not go on to its next step.
pub(crate) async fn keep(
    runs: &Arc<Runs>,
    (caller, attempt): (&Caller, &Attempt),
    name: &str,
    result: Option<&str>,
) -> Result<(), Problem> {
    let step = Arc::new((
        attempt.key.clone(),
        attempt.number,
        name.to_owned(),
        result.map(str::to_owned),
    ));
    loop {
        let (step, reported) = (
            Arc::clone(&step),
            caller
                .watcher
                .as_ref()
                .and_then(|it| it.progress.borrow().clone()),
        );
        let keeping = runs.write(
            Turn::of(&Owner::of(caller)).finishing(),
            async move |runs, tx| {
                let (id, number, name, result) = &*step;
                let Some(mut run) = tx.run(id).await?.filter(|it| it.is_at(*number)) else {
                    return Ok(Err(superseded()));
                };
                run.advance(tx.now.plus(runs.limits.lease));
                run.reported = reported.clone();
                tx.keep_step(id, name, result.as_deref()).await?;
                tx.save(&run).await?;
                tx.step = Some("step");
                Ok(Ok(()))
            },
        );
        match keeping.await {
            Ok(kept) => return kept,
            Err(_) => sleep(STORE_RETRY).await,
        }
    }
}
