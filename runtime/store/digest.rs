//! Hashes, ids and secrets, and the one spelling of a JSON value that is hashed or signed.

use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::error::Stored;
use crate::json::Sorted;

/// Compact, with members sorted by code point. Unlike RFC 8785 it keeps 64-bit integers exact.
pub(super) fn canonical(value: &Value) -> String {
    text(&Sorted(value))
}

/// JSON values and views of them can't fail to be written.
fn text(sorted: &impl Serialize) -> String {
    serde_json::to_string(sorted).unwrap_or_default()
}

pub(crate) fn hash(value: &Value) -> String {
    hash_sorted(&Sorted(value))
}

/// For a view of a value that writes its members in order.
pub(crate) fn hash_sorted(view: &impl Serialize) -> String {
    hash_text(&text(view))
}

pub(super) fn hash_text(text: &str) -> String {
    format!("sha256:{}", hex::encode(Sha256::digest(text)))
}

/// A new id that can't be guessed, such as `task_3f…`.
///
/// It begins with the time, so that a large index grows at one end and not on every page.
pub(crate) fn new_id(prefix: &str) -> String {
    let milliseconds = chrono::Utc::now().timestamp_millis() as u128;
    let random = uuid::Uuid::new_v4().as_u128() & ((1 << 84) - 1);
    format!("{prefix}_{:032x}", milliseconds << 84 | random)
}

pub(super) fn random_secret() -> Stored<[u8; 32]> {
    let mut secret = [0; 32];
    getrandom::fill(&mut secret)?;
    Ok(secret)
}
