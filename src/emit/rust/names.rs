//! Names and texts as Rust writes them.

pub use crate::emit::names::{Case, Wish, grant, words};

/// The text as a Rust string literal.
pub fn literal(text: &str) -> String {
    let escaped = text.chars().map(|c| match c {
        // `\0` before a digit looks like an octal escape.
        '\0' => c.escape_unicode().to_string(),
        '\'' => c.to_string(),
        _ => c.escape_debug().to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
