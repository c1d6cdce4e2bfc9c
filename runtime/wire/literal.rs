//! Keeps serde_json from rounding an input's numbers in silence.
//!
//! A number that a float would change is parsed as a marked string that holds its text. So it
//! passes through any decoding, and [`settle`] then finds it at its place in the input.

use std::borrow::Cow;
use std::sync::LazyLock;

use serde_json::{Map, Number, Value};

use super::scan::{self, Token};
use crate::json::{self, ROUNDED, Reading};
use crate::{Fault, Problem};

/// Random, so that no string of a caller's starts with it.
static MARK: LazyLock<String> =
    LazyLock::new(|| format!("\u{fdd0}{}", uuid::Uuid::new_v4().simple()));

/// What is to be parsed in place of a decimal number, if its float won't do.
pub(crate) fn marked(number: &str) -> Option<String> {
    let float = number.parse::<f64>().ok().filter(|it| it.is_finite())?;
    let is_plain = || number.parse().ok().and_then(Number::from_i128).is_some();
    match json::reading(number, float) {
        Reading::Float => None,
        Reading::Integer(_) if is_plain() => None,
        Reading::Integer(_) | Reading::Rounded => Some(format!("\"{}{number}\"", *MARK)),
    }
}

/// Only a long number or one with an exponent is marked, and most texts have nothing like either.
fn may_have_marked(text: &str) -> bool {
    let mut run = 0;
    text.bytes().any(|byte| {
        let has_exponent = run > 0 && byte | 0x20 == b'e';
        run = if matches!(byte, b'-'..=b'9') {
            run + 1
        } else {
            0
        };
        has_exponent || run > f64::DIGITS
    })
}

/// JSON text with those numbers marked. Text that is not JSON stays so.
pub(super) fn mark(text: &str) -> Cow<'_, str> {
    if !may_have_marked(text) {
        return text.into();
    }
    let (mut out, mut copied) = (String::new(), 0);
    for token in scan::tokens(text) {
        if let Token::Number(span) = token
            && let Some(marked) = marked(&text[span.clone()])
            && text[span.clone()].parse::<Number>().is_ok()
            && !text[span.end..].trim_ascii_start().starts_with(':')
        {
            out.extend([&text[copied..span.start], &marked]);
            copied = span.end;
        }
    }
    match copied {
        0 => text.into(),
        _ => (out + &text[copied..]).into(),
    }
}

/// Parses JSON whose value must go through [`settle`].
pub(crate) fn parse(text: &str) -> serde_json::Result<Value> {
    serde_json::from_str(&mark(text))
}

/// What the marked numbers of an input came to.
#[derive(Default)]
pub(crate) struct Literals {
    rounded: Vec<Fault>,
    /// Each as a float would have it, by its rank among all the numbers of the input.
    floats: Vec<(usize, Number)>,
}

/// Turns each marked number into the integer that it is, or else into its float.
pub(crate) fn settle(input: &mut Map<String, Value>) -> Literals {
    let mut whole = Value::Object(std::mem::take(input));
    let literals = settle_value(&mut whole);
    if let Value::Object(members) = whole {
        *input = members;
    }
    literals
}

pub(super) fn settle_value(value: &mut Value) -> Literals {
    let (mut floats, mut rank, mut any_rounded) = (Vec::new(), 0, false);
    each_scalar(value, &mut |scalar| {
        if let Some((reading, float)) = read(scalar) {
            let mut float = Value::from(float);
            json::normalise_foreign(&mut float);
            floats.extend(float.as_number().map(|it| (rank, it.clone())));
            rank += 1;
            match reading {
                Reading::Integer(integer) => *scalar = integer.into(),
                Reading::Float | Reading::Rounded => any_rounded = true,
            }
        } else {
            rank += usize::from(scalar.is_number());
        }
    });
    let mut rounded = Vec::new();
    if any_rounded {
        rounded = faults(value, &|it| unmarked(it).is_some());
        each_scalar(value, &mut |scalar| {
            if let Some((_, float)) = read(scalar) {
                *scalar = float.into();
            }
        });
    }
    Literals { rounded, floats }
}

fn unmarked(value: &Value) -> Option<&str> {
    value.as_str()?.strip_prefix(&*MARK)
}

fn read(value: &Value) -> Option<(Reading, f64)> {
    let text = unmarked(value)?;
    let float = text.parse().ok()?;
    Some((json::reading(text, float), float))
}

fn each_scalar(value: &mut Value, visit: &mut impl FnMut(&mut Value)) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(|it| each_scalar(it, visit)),
        Value::Object(members) => members.values_mut().for_each(|it| each_scalar(it, visit)),
        _ => visit(value),
    }
}

fn faults(value: &Value, is_rounded: &dyn Fn(&Value) -> bool) -> Vec<Fault> {
    let pointers = json::find(value, is_rounded).into_iter();
    let fault = |pointer| Fault {
        pointer,
        detail: ROUNDED.to_owned(),
    };
    pointers.map(fault).collect()
}

fn refuse(mut faults: Vec<Fault>) -> Result<(), Problem> {
    faults.sort();
    match faults.is_empty() {
        true => Ok(()),
        false => Err(Problem::faults(faults)),
    }
}

/// For an input that another parser has read, of which only the floats are left to go by.
pub(crate) fn refuse_doubtful(input: &Value) -> Result<(), Problem> {
    let is_doubtful = |it: &Value| it.is_f64() && it.as_f64().is_some_and(json::may_be_rounded);
    refuse(faults(input, &is_doubtful))
}

impl Literals {
    pub fn refuse_rounded(self) -> Result<(), Problem> {
        refuse(self.rounded)
    }

    pub fn has_rounded(&self) -> bool {
        !self.rounded.is_empty()
    }

    /// What `view` makes of the input with floats for its marked numbers, if it had any.
    pub fn as_floats<T>(&self, input: &mut Value, view: fn(&Value) -> T) -> Option<T> {
        self.floats.first()?;
        let mut others = self.floats.clone();
        swap(input, &mut others);
        let seen = view(input);
        swap(input, &mut others);
        Some(seen)
    }
}

fn swap(input: &mut Value, others: &mut [(usize, Number)]) {
    let (mut others, mut rank) = (others.iter_mut().peekable(), 0);
    each_scalar(input, &mut |scalar| {
        if let Value::Number(number) = scalar {
            if let Some((_, other)) = others.next_if(|(at, _)| *at == rank) {
                std::mem::swap(number, other);
            }
            rank += 1;
        }
    });
}
