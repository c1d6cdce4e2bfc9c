//! Measures text before it is parsed, since a value takes many times the room of its text.

use std::ops::Range;

use crate::json::DEEPEST;

/// What a list or an object counts for, with its first value: it has room for a few from the start.
pub(super) const CONTAINER: usize = 4;

pub(super) enum Token {
    Open,
    Close,
    /// A comma or a colon, each of which stands for one more value or name.
    Separator,
    Number(Range<usize>),
}

/// What JSON text holds outside its strings. It checks no syntax.
pub(super) fn tokens(text: &str) -> impl Iterator<Item = Token> {
    let mut bytes = text.bytes().enumerate().peekable();
    std::iter::from_fn(move || {
        loop {
            let (start, byte) = bytes.next()?;
            match byte {
                b'[' | b'{' => return Some(Token::Open),
                b']' | b'}' => return Some(Token::Close),
                b',' | b':' => return Some(Token::Separator),
                b'-' | b'0'..=b'9' => {
                    let goes_on = |(_, it): &(_, u8)| it.is_ascii_digit() || b"+-.eE".contains(it);
                    let more = std::iter::from_fn(|| bytes.next_if(goes_on)).count();
                    return Some(Token::Number(start..start + 1 + more));
                }
                b'"' => {
                    while bytes.find(|(_, it)| matches!(it, b'"' | b'\\'))?.1 == b'\\' {
                        bytes.next();
                    }
                }
                _ => {}
            }
        }
    })
}

/// The most values that an escaped text holds besides its first, as JSON or as a joined list.
pub(super) fn values_within(raw: &str) -> usize {
    let weights = percent_encoding::percent_decode_str(raw).map(|byte| match byte {
        b'[' | b'{' => CONTAINER,
        b',' | b':' | b'|' => 1,
        _ => 0,
    });
    weights.sum()
}

pub(crate) fn is_too_deep(text: &str) -> bool {
    let mut depth = 0usize;
    // Counting is many times as fast as scanning.
    let openings = text.bytes().filter(|it| matches!(it, b'[' | b'{')).count();
    openings > DEEPEST
        && tokens(text).any(|token| {
            match token {
                Token::Open => depth += 1,
                Token::Close => depth = depth.saturating_sub(1),
                Token::Separator | Token::Number(_) => {}
            }
            depth > DEEPEST
        })
}
