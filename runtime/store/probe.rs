//! Whether the store could take a new call.

use std::time::Instant;

use tokio::sync::Mutex;

use super::error::Stored;
use super::handle::Store;
use super::sql::sql;
use super::turn::Turn;
use super::tx::Tx;

/// Anyone may ask, so those who ask together share one write. This is when the last one began, and
/// how it went.
#[derive(Default)]
pub(crate) struct Probe(Mutex<Option<(Instant, Stored<()>)>>);

impl Probe {
    pub async fn ask(&self, store: &Store) -> Stored<()> {
        let asked = Instant::now();
        match &mut *self.0.lock().await {
            Some((began, result)) if *began > asked => result.clone(),
            last => {
                let began = Instant::now();
                let result = store
                    .write(Turn::about("the probe").admitting(), write)
                    .await;
                last.insert((began, result)).1.clone()
            }
        }
    }
}

/// About what a call writes, since a store that is locked or full can still be read.
async fn write(tx: &mut Tx) -> Stored<()> {
    let insert = "INSERT INTO opgen_inputs (run_id, input, sensitive) VALUES ('', $1, 0)";
    tx.execute(sql!("DELETE FROM opgen_runs WHERE id = ''"))
        .await?;
    tx.execute(sql!(insert; " ".repeat(16 << 10))).await?;
    tx.execute(sql!("DELETE FROM opgen_inputs WHERE run_id = ''"))
        .await
}
