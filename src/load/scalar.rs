//! What an unquoted scalar means under YAML 1.2's core schema.

use opgen::json::{self, Reading};
use serde_json::Number;

use super::Data;

/// `None` for a number that JSON can't hold.
pub(super) fn resolve(text: &str) -> Option<Data> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let whole = |digits: &str, radix| {
        let plain = !digits.is_empty() && digits.chars().all(|c| c.is_digit(radix));
        plain.then(|| u64::from_str_radix(digits, radix).ok().map(Number::from))
    };
    let number = match text {
        "" | "~" | "null" | "Null" | "NULL" => return Some(Data::Null),
        "true" | "True" | "TRUE" => return Some(Data::Bool(true)),
        "false" | "False" | "FALSE" => return Some(Data::Bool(false)),
        ".nan" | ".NaN" | ".NAN" => return None,
        _ if matches!(unsigned, ".inf" | ".Inf" | ".INF") => return None,
        _ => match text.split_at_checked(2) {
            Some(("0x", digits)) => whole(digits, 16),
            Some(("0o", digits)) => whole(digits, 8),
            _ => decimal(text, unsigned),
        },
    };
    match number {
        Some(number) => number.map(Data::Number),
        None => Some(Data::Text(text.into())),
    }
}

/// The outer `None` is for text that is no number.
fn decimal(text: &str, unsigned: &str) -> Option<Option<Number>> {
    match unsigned.as_bytes() {
        // A postal code keeps its zeros, and nobody has to guess whether `010` is octal.
        [b'0', b'0'..=b'9', ..] => return None,
        [b'0'..=b'9' | b'.', ..] => {}
        _ => return None,
    }
    let exact = text.parse().ok().and_then(Number::from_i128);
    let float = text.parse().ok()?;
    Some(exact.or_else(|| match json::reading(text, float) {
        Reading::Integer(integer) if !prints_as(float, &integer) => Some(integer),
        _ => Number::from_f64(float),
    }))
}

/// Such a float loses nothing in `contract.json`, so it keeps its spelling there.
fn prints_as(float: f64, integer: &Number) -> bool {
    float.to_string() == integer.to_string()
}
