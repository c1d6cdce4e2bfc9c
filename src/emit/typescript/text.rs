//! A user's names, prose and values as JavaScript that holds them and does nothing else.

use serde_json::{Number, Value};

use crate::emit::markdown;

/// The largest integer that a JavaScript number holds with no neighbour rounding to it.
pub const MAX_SAFE: u64 = (1 << 53) - 1;
/// A value that is no wider, and has no object inside it, stays on one line.
const ONE_LINE: usize = 80;

pub fn string(text: &str) -> String {
    let quoted = Value::from(text).to_string();
    let shown = quoted.chars().map(|c| match markdown::hidden(c) {
        true => format!("\\u{:04x}", u32::from(c)),
        false => c.to_string(),
    });
    shown.collect()
}

/// A member's name in a type.
pub fn key(name: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '$');
    match name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(plain) {
        true => name.to_owned(),
        false => string(name),
    }
}

pub fn number(number: &Number) -> String {
    match number.as_i128() {
        Some(whole) if whole.unsigned_abs() > MAX_SAFE.into() => format!("{whole}n"),
        _ => number.to_string(),
    }
}

/// A value as an expression.
pub fn value(given: &Value) -> String {
    let (open, close, parts): (_, _, Vec<String>) = match given {
        Value::String(text) => return string(text),
        Value::Number(given) => return number(given),
        Value::Null | Value::Bool(_) => return given.to_string(),
        Value::Array(items) => ('[', ']', items.iter().map(value).collect()),
        Value::Object(members) => {
            let members = members.iter().map(|(name, member)| match name.as_str() {
                // Written any other way, it would set the object's prototype.
                "__proto__" => format!("[{}]: {}", string(name), value(member)),
                _ => format!("{}: {}", key(name), value(member)),
            });
            ('{', '}', members.collect())
        }
    };
    let nested = match given {
        Value::Object(members) => members.values().any(Value::is_object),
        _ => given.as_array().into_iter().flatten().any(Value::is_object),
    };
    let line = parts.join(", ");
    if nested || line.len() > ONE_LINE || line.contains('\n') {
        let lines: String = parts.iter().map(|part| format!("{part},\n")).collect();
        format!("{open}\n{}{close}", indent(&lines))
    } else if given.is_object() && !line.is_empty() {
        format!("{open} {line} {close}")
    } else {
        format!("{open}{line}{close}")
    }
}

/// Each line of a text, one level deeper.
pub fn indent(text: &str) -> String {
    text.lines().map(|line| format!("  {line}\n")).collect()
}

/// A documentation comment and its line break, or nothing.
pub fn comment<'a>(prose: impl IntoIterator<Item = Option<&'a str>>, deprecated: bool) -> String {
    let paragraphs: Vec<&str> = prose.into_iter().flatten().collect();
    let lines = markdown::lines(&paragraphs.join("\n\n")).into_iter();
    let inert = lines.map(|line| line.replace("*/", "*\\/").replace('@', "\\@"));
    let lines: Vec<String> = inert
        .chain(deprecated.then(|| "@deprecated".to_owned()))
        .collect();
    match lines.as_slice() {
        [] => String::new(),
        [line] => format!("/** {line} */\n"),
        _ => {
            let starred = |line| format!(" * {line}").trim_end().to_owned() + "\n";
            format!(
                "/**\n{} */\n",
                lines.iter().map(starred).collect::<String>()
            )
        }
    }
}

/// The comment that a schema's annotations make.
pub fn about(schema: &Value) -> String {
    let prose = [schema["title"].as_str(), schema["description"].as_str()];
    comment(prose, schema["deprecated"] == true)
}
