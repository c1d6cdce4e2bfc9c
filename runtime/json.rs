//! JSON values as opgen compares them: `3.0` is `3`.

use serde_json::{Number, Value};

/// Rewrites each whole number that is written as a decimal into an integer.
///
/// Afterwards `==` compares values by meaning: it ignores the order of members too.
pub(crate) fn normalise(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number.as_f64().and_then(whole) {
                *number = whole;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(normalise),
        Value::Object(members) => members.values_mut().for_each(normalise),
        _ => {}
    }
}

/// The integer that `float` was written as, unless parsing may have rounded it.
fn whole(float: f64) -> Option<Number> {
    const EXACT_BELOW: f64 = (1u64 << 53) as f64;
    if float.fract() != 0.0 {
        return None;
    }
    let digits = float.to_string();
    let significant = digits.trim_matches(['-', '0']).len();
    if float.abs() >= EXACT_BELOW && significant > f64::DIGITS as usize {
        return None;
    }
    Number::from_i128(digits.parse().ok()?)
}
