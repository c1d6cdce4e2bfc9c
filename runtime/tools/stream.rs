//! A stream as a tool's result: a list of its first items.

use std::time::Duration;

use futures_util::{Stream, StreamExt};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout_at};

use crate::Problem;

const MOST_ITEMS: usize = 100;
const MOST_BYTES: usize = 1 << 20;
const LONGEST: Duration = Duration::from_secs(10);

/// `{items, complete}`, with the `problem` that ended it after an item.
pub(crate) async fn gather(
    mut stream: impl Stream<Item = Result<Value, Problem>> + Unpin,
) -> Result<Value, Problem> {
    let (deadline, mut items, mut bytes) = (Instant::now() + LONGEST, Vec::new(), 0);
    let complete = loop {
        match timeout_at(deadline, stream.next()).await {
            Ok(Some(Ok(item))) if items.len() < MOST_ITEMS && bytes < MOST_BYTES => {
                bytes += item.to_string().len();
                items.push(item);
            }
            Ok(Some(Ok(_))) | Err(_) => break false,
            Ok(Some(Err(problem))) if items.is_empty() => return Err(problem),
            Ok(Some(Err(problem))) => {
                return Ok(json!({"items": items, "complete": false, "problem": problem}));
            }
            Ok(None) => break true,
        }
    };
    Ok(json!({"items": items, "complete": complete}))
}
