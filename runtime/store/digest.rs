//! The one spelling of a JSON value that is hashed or signed.

use serde_json::Value;
use sha2::{Digest, Sha256};

/// Compact, with members sorted by code point. Unlike RFC 8785 it keeps 64-bit integers exact.
pub(super) fn canonical(value: &Value) -> String {
    let mut sorted = value.clone();
    sorted.sort_all_objects();
    sorted.to_string()
}

pub(crate) fn hash(value: &Value) -> String {
    hash_text(&canonical(value))
}

pub(super) fn hash_text(text: &str) -> String {
    format!("sha256:{}", hex(&Sha256::digest(text)))
}

pub(crate) fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    (digits.filter_map(|digit| char::from_digit(digit.into(), 16))).collect()
}
