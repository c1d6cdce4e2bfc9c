//! JSON values as opgen compares and quotes them: `3.0` is `3`.

use std::borrow::Cow;
use std::cmp::Ordering;

use serde::{Serialize, Serializer};
use serde_json::{Number, Value};

/// Below this an `f64` holds every integer.
const EXACT_BELOW: f64 = (1u64 << 53) as f64;

/// serde_json reads no more levels of nesting.
pub const DEEPEST: usize = 127;
/// How much of a member's name an error repeats, in characters.
pub const LONGEST_NAME: usize = 256;
/// How long a fault's detail or pointer may be, in characters.
pub const LONGEST_TEXT: usize = 1000;
/// How many faults one answer lists.
pub const MOST_FAULTS: usize = 200;

/// Rewrites each float that prints as a 64-bit integer into that integer.
///
/// Afterwards `==` compares values by meaning: it ignores the order of members too.
pub fn normalise(value: &mut Value) {
    respell(value, whole);
}

/// The same for a value that another parser read: a float that it may have rounded stays one.
pub fn normalise_foreign(value: &mut Value) {
    respell(value, |float| {
        whole(float).filter(|_| !may_be_rounded(float))
    });
}

fn respell(value: &mut Value, integer: fn(f64) -> Option<Number>) {
    match value {
        Value::Number(number) if number.is_f64() => {
            if let Some(integer) = number.as_f64().and_then(integer) {
                *number = integer;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(|it| respell(it, integer)),
        Value::Object(members) => members.values_mut().for_each(|it| respell(it, integer)),
        _ => {}
    }
}

fn whole(float: f64) -> Option<Number> {
    match float.abs() {
        _ if float.fract() != 0.0 => None,
        ..EXACT_BELOW => Some((float as i64).into()),
        ..1e20 => Number::from_i128(float.to_string().parse().ok()?),
        _ => None,
    }
}

/// By their exact values, which a cast to `f64` would round.
pub fn compare(one: &Number, other: &Number) -> Ordering {
    let exact = |number: &Number| {
        let float = number.as_f64().unwrap_or_default();
        (
            float,
            number.as_i128().map_or(0, |whole| whole - float as i128),
        )
    };
    exact(one)
        .partial_cmp(&exact(other))
        .unwrap_or(Ordering::Equal)
}

/// Whether `float` has the look of a long integer that lost its last digits to a parser.
pub fn may_be_rounded(float: f64) -> bool {
    (EXACT_BELOW..=u128::MAX as f64).contains(&float.abs())
        && Decimal::read(&format!("{float:e}")).digits.len() > f64::DIGITS as usize
}

/// What becomes of a number that is not written as a plain 64-bit integer.
pub enum Reading {
    /// Its float is what it says, once normalised, or is a fraction's nearest.
    Float,
    /// It is a 64-bit integer that its float may miss, as `9007199254740993.0` is.
    Integer(Number),
    /// Its float is another whole number than it says.
    Rounded,
}

/// The detail of a fault at a [`Reading::Rounded`] number.
pub const ROUNDED: &str = "is a number that 64 bits can't hold without rounding";

/// Compares a number's decimal `text` with the `float` that it parses as.
pub fn reading(text: &str, float: f64) -> Reading {
    /// A program that prints a float needs no more.
    const FLOAT_DIGITS: usize = 17;
    let short = text.len() <= f64::DIGITS as usize && !text.contains(['e', 'E']);
    if short || float.fract() != 0.0 {
        return Reading::Float;
    }
    let written = Decimal::read(text);
    let same = written == Decimal::read(&format!("{float:e}"));
    match written.integer(float < 0.0) {
        Some(_) if same && !may_be_rounded(float) => Reading::Float,
        Some(integer) => Reading::Integer(integer),
        None if same => Reading::Float,
        None if written.exponent >= 0
            && written.digits.len() <= FLOAT_DIGITS
            && text.contains(['e', 'E']) =>
        {
            Reading::Float
        }
        None => Reading::Rounded,
    }
}

/// A magnitude as `digits` × 10^`exponent`, with no zero at either end of the digits.
#[derive(PartialEq)]
struct Decimal {
    digits: String,
    exponent: i64,
}

impl Decimal {
    fn read(text: &str) -> Self {
        let (mantissa, exponent) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let fraction = mantissa.split_once('.').map_or("", |(_, it)| it);
        let all = String::from_iter(mantissa.chars().filter(char::is_ascii_digit));
        let zeros = all.len() - all.trim_end_matches('0').len();
        let digits = all.trim_matches('0').to_owned();
        // An exponent beyond this range makes the float zero or infinite.
        let exponent = i64::from(exponent.parse().unwrap_or(i32::MIN));
        let exponent = match digits.is_empty() {
            true => 0,
            false => exponent + zeros as i64 - fraction.len() as i64,
        };
        Self { digits, exponent }
    }

    fn integer(&self, negative: bool) -> Option<Number> {
        let scale = 10i128.checked_pow(self.exponent.try_into().ok()?)?;
        let magnitude = self.digits.parse::<i128>().ok()?.checked_mul(scale)?;
        Number::from_i128(if negative { -magnitude } else { magnitude })
    }
}

/// Writes a value with its members sorted by code point.
pub struct Sorted<'a>(pub &'a Value);

impl Serialize for Sorted<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        match self.0 {
            Value::Array(items) => to.collect_seq(items.iter().map(Sorted)),
            Value::Object(members) => {
                let mut members = Vec::from_iter(members);
                members.sort_unstable_by_key(|(name, _)| *name);
                to.collect_map(members.into_iter().map(|(name, it)| (name, Sorted(it))))
            }
            scalar => scalar.serialize(to),
        }
    }
}

/// A member's name as one step of a JSON pointer.
pub fn pointer_step(name: &str) -> String {
    jsonptr::Token::new(name).encoded().to_owned()
}

/// The name that a pointer's step stands for.
pub fn step_name(step: &str) -> String {
    jsonptr::Token::from_encoded(step).map_or(step.to_owned(), |it| it.decoded().into_owned())
}

/// The JSON pointer of a member.
pub fn child_pointer(pointer: &str, member: &str) -> String {
    format!("{pointer}/{}", pointer_step(member))
}

/// `text` in at most `most` characters, the last of which is `…` if any are missing.
pub fn clip(text: &str, most: usize) -> Cow<'_, str> {
    let mut ends = text.char_indices().skip(most.saturating_sub(1));
    match (ends.next(), ends.next()) {
        // Half of a pointer's escape would leave no pointer.
        (Some((end, _)), Some(_)) => format!("{}…", text[..end].trim_end_matches('~')).into(),
        _ => text.into(),
    }
}

/// One step from a value to a part of it.
#[derive(Clone, Copy)]
pub enum Step<'v> {
    Item(usize),
    Member(&'v str),
}

/// The items or the members of a value.
pub fn parts(value: &Value) -> impl Iterator<Item = (Step<'_>, &Value)> {
    let items = value.as_array().into_iter().flatten().enumerate();
    let members = value.as_object().into_iter().flatten();
    (items.map(|(index, item)| (Step::Item(index), item)))
        .chain(members.map(|(name, member)| (Step::Member(name), member)))
}

/// The pointer that an error gives for a place, with each long name cut short.
pub fn pointer(path: &[Step]) -> String {
    path.iter().fold(String::new(), |at, step| match step {
        Step::Item(index) => format!("{at}/{index}"),
        Step::Member(name) => child_pointer(&at, &clip(name, LONGEST_NAME)),
    })
}

/// The pointers of the first values in `value` that are `wanted`, for as many faults.
pub fn find(value: &Value, wanted: &dyn Fn(&Value) -> bool) -> Vec<String> {
    fn visit<'v>(
        value: &'v Value,
        wanted: &dyn Fn(&Value) -> bool,
        path: &mut Vec<Step<'v>>,
        found: &mut Vec<String>,
    ) {
        if found.len() < MOST_FAULTS && wanted(value) {
            found.push(pointer(path));
        }
        for (step, part) in parts(value) {
            path.push(step);
            visit(part, wanted, path, found);
            path.pop();
        }
    }
    let mut found = Vec::new();
    visit(value, wanted, &mut Vec::new(), &mut found);
    found
}

/// Whether `value` has a number that a host's floats may not hold. A tool leaves such a keyword out.
pub fn is_too_large(value: &Value) -> bool {
    const LARGEST: u64 = 1 << 53;
    match value {
        Value::Number(number) => match number.as_i128() {
            Some(whole) => whole.unsigned_abs() > LARGEST.into(),
            None => number.as_f64().is_none_or(|it| it.abs() > LARGEST as f64),
        },
        Value::Array(items) => items.iter().any(is_too_large),
        Value::Object(members) => members.values().any(is_too_large),
        _ => false,
    }
}

/// Whether `value` can be read back when it is stored inside `levels` objects or lists.
pub fn is_storable(value: &Value, levels: usize) -> bool {
    let inner = |it| is_storable(it, levels + 1);
    match value {
        Value::Array(items) => levels < DEEPEST && items.iter().all(inner),
        Value::Object(members) => levels < DEEPEST && members.values().all(inner),
        _ => true,
    }
}

/// An object without its members that are null.
pub(crate) fn without_nulls(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, it| !it.is_null());
    }
    object
}
