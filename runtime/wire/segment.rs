//! How a path is spelt, and what a template's segment with parameters matches.

use std::borrow::Cow;
use std::cmp::Reverse;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};

use crate::contract::template::{Part, literals, parts};

/// What a URL's path can't hold as it is.
const NOT_IN_PATHS: &AsciiSet = &CONTROLS
    .add(b' ')
    .add(b'"')
    .add(b'#')
    .add(b'<')
    .add(b'>')
    .add(b'?')
    .add(b'\\')
    .add(b'`')
    .add(b'{')
    .add(b'}');

/// The text that each of a template's paths begins with.
pub(crate) fn opening(template: &str) -> Cow<'_, str> {
    canonical(literals(template).next().unwrap_or_default())
}

/// One spelling for a path's text. Escapes stay escapes: that tells a value from a literal.
pub(super) fn canonical(text: &str) -> Cow<'_, str> {
    let escaped: Cow<str> = utf8_percent_encode(text, NOT_IN_PATHS).into();
    if !escaped.contains('%') {
        return escaped;
    }
    let upper = |(at, character): (usize, char)| match in_escape(&escaped, at) {
        true => character.to_ascii_uppercase(),
        false => character,
    };
    escaped.char_indices().map(upper).collect::<String>().into()
}

/// Whether the byte at `at` is one of the two digits of an escape.
fn in_escape(text: &str, at: usize) -> bool {
    (at.saturating_sub(2)..at).any(|start| match text.as_bytes().get(start..start + 3) {
        Some([b'%', high, low]) => high.is_ascii_hexdigit() && low.is_ascii_hexdigit(),
        _ => false,
    })
}

/// A segment of a template, without its parameters' names.
#[derive(PartialEq)]
pub(super) struct Segment {
    pub prefix: String,
    /// For each parameter: whether it may span segments, and the literal after it.
    pub parameters: Vec<(bool, String)>,
}

impl Segment {
    pub fn new(segment: &str) -> Self {
        let mut prefix = String::new();
        let mut parameters: Vec<(bool, String)> = Vec::new();
        for part in parts(segment) {
            match (part, parameters.last_mut()) {
                (Part::Literal(text), Some((_, after))) => *after = canonical(text).into(),
                (Part::Literal(text), None) => prefix = canonical(text).into(),
                (Part::Parameter { spans, .. }, _) => parameters.push((spans, String::new())),
            }
        }
        Self { prefix, parameters }
    }

    pub fn spans(&self) -> bool {
        self.parameters.iter().any(|(spans, _)| *spans)
    }

    /// Lower is tried first: the leftmost literal, then the most literal text. The text itself
    /// breaks a tie, so that the order of two routes depends on no third.
    pub fn rank(&self) -> impl Ord + use<'_> {
        let literal: usize = self.parameters.iter().map(|(_, after)| after.len()).sum();
        let lengths = (Reverse(self.prefix.len()), Reverse(literal));
        (lengths, self.spans(), &self.parameters)
    }

    /// The parameters' texts, none empty. An earlier one takes all it can: `a.tar` and `gz`.
    pub fn capture<'p>(&self, text: &'p str) -> Option<Vec<&'p str>> {
        let (_, suffix) = self.parameters.last()?;
        let inner = text.strip_prefix(&self.prefix)?;
        let mut rest = inner.strip_suffix(suffix)?;
        if in_escape(inner, rest.len()) {
            return None;
        }
        let mut values = Vec::new();
        for (_, separator) in self.parameters.iter().rev().skip(1) {
            let (before, value) = split_last(rest, separator)?;
            values.push(value);
            rest = before;
        }
        values.push(rest);
        values.reverse();
        let mut pairs = values.iter().zip(&self.parameters);
        let fits =
            pairs.all(|(text, (spans, _))| !text.is_empty() && (*spans || !text.contains('/')));
        fits.then_some(values)
    }
}

/// Splits at the last `separator` that has text after it and is no part of an escape.
fn split_last<'p>(text: &'p str, separator: &str) -> Option<(&'p str, &'p str)> {
    let mut starts = (0..text.len()).rev().filter(|at| !in_escape(text, *at));
    starts.find_map(|at| {
        let (before, from) = text.split_at_checked(at)?;
        let after = from.strip_prefix(separator)?;
        (!after.is_empty()).then_some((before, after))
    })
}
