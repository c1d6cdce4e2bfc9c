//! The one spelling of a JSON value that is hashed or signed.

use serde::Serialize;
use serde_json::Value;
use sha2::{Digest, Sha256};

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
    format!("sha256:{}", hex(&Sha256::digest(text)))
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    (digits.filter_map(|digit| char::from_digit(digit.into(), 16))).collect()
}
