//! Writes YAML as a person would: short collections on one line, long text as a block.

use serde_json::Value;

use super::draft::Members;

const WIDTH: usize = 100;

/// `remark` is a key, and a comment for the line above it.
pub fn document(members: &Members, remark: Option<(&str, &str)>) -> String {
    let mut text = String::new();
    for (key, value) in members {
        if let Some((_, comment)) = remark.filter(|(above, _)| above == key) {
            text.extend(comment.lines().map(|line| format!("# {line}\n")));
        }
        member(key, value, 0, &mut text);
    }
    text
}

/// Writes from the key on; the line's indentation is there already.
fn member(key: &str, value: &Value, indent: usize, out: &mut String) {
    // These read best with an entry to a line, however short they are.
    let listing = ["properties", "bindings", "fields", "types"].contains(&key);
    let key = scalar(key, false);
    // YAML looks no further than 1,024 characters for the colon.
    match key.len() {
        ..1000 => *out += &format!("{key}:"),
        _ => *out += &format!("? {key}\n{:indent$}:", ""),
    }
    let room = WIDTH.saturating_sub(indent + key.len() + 2);
    let room = if listing { 0 } else { room };
    if !leaf(value, room, indent + 2, out) {
        *out += &format!("\n{:1$}", "", indent + 2);
        block(value, indent + 2, out);
    }
}

/// Writes a collection that is not empty, an entry to a line.
fn block(value: &Value, indent: usize, out: &mut String) {
    let margin = |index: usize| " ".repeat(if index == 0 { 0 } else { indent });
    for (index, (key, value)) in value.as_object().into_iter().flatten().enumerate() {
        *out += &margin(index);
        member(key, value, indent, out);
    }
    for (index, item) in value.as_array().into_iter().flatten().enumerate() {
        *out += &(margin(index) + "-");
        if !leaf(item, WIDTH.saturating_sub(indent + 2), indent + 2, out) {
            out.push(' ');
            block(item, indent + 2, out);
        }
    }
}

/// Writes a value that starts on this line, or says that it needs a block.
fn leaf(value: &Value, room: usize, indent: usize, out: &mut String) -> bool {
    let text = match value {
        Value::String(text) => prose(text, room, indent).or_else(|| Some(scalar(text, false))),
        Value::Array(items) if !items.is_empty() => flow(value, room, 2),
        Value::Object(members) if !members.is_empty() => flow(value, room, 2),
        _ => Some(value.to_string()),
    };
    out.extend(text.iter().map(|text| format!(" {text}\n")));
    text.is_some()
}

/// A value on one line, if it fits and nests no more than `levels` deep.
fn flow(value: &Value, room: usize, levels: usize) -> Option<String> {
    let inner = |value| flow(value, room, levels.checked_sub(1)?);
    let text = match value {
        Value::String(text) if text.contains('\n') => return None,
        Value::String(text) => scalar(text, true),
        Value::Array(items) if items.len() <= room => {
            let items: Option<Vec<_>> = items.iter().map(inner).collect();
            format!("[{}]", items?.join(", "))
        }
        Value::Object(members) if members.len() <= room && !members.contains_key("properties") => {
            let members = members.iter();
            let members = members.map(|(k, v)| Some(format!("{}: {}", scalar(k, true), inner(v)?)));
            format!("{{{}}}", members.collect::<Option<Vec<_>>>()?.join(", "))
        }
        Value::Array(_) | Value::Object(_) => return None,
        _ => value.to_string(),
    };
    (text.len() <= room).then_some(text)
}

/// Text of several lines as a literal block, and one long line as a folded one.
fn prose(text: &str, room: usize, indent: usize) -> Option<String> {
    let body = text.strip_suffix('\n').unwrap_or(text);
    let blank_edge = body.starts_with(char::is_whitespace) || body.ends_with(char::is_whitespace);
    let hidden = body.contains(|c| needs_escape(c) && c != '\n' && c != '\t');
    if body.is_empty() || blank_edge || hidden {
        return None;
    }
    let (style, lines) = if text.contains('\n') {
        let style = if body == text { "|-" } else { "|" };
        (style, body.split('\n').collect())
    } else if text.len() > room && text.contains(' ') {
        (">-", wrapped(text, WIDTH.saturating_sub(indent).max(40)))
    } else {
        return None;
    };
    let lines = lines.into_iter().map(|line| match line {
        "" => "\n".to_owned(),
        _ => format!("\n{:indent$}{line}", ""),
    });
    Some(style.to_owned() + &lines.collect::<String>())
}

/// Breaks only at a space that stands alone, which is what folding puts back.
fn wrapped(text: &str, width: usize) -> Vec<&str> {
    let alone = |at: &usize| {
        !text[..*at].ends_with([' ', '\t']) && !text[at + 1..].starts_with([' ', '\t'])
    };
    let spaces = text.match_indices(' ').map(|(at, _)| at).filter(alone);
    let (mut lines, mut start, mut last) = (Vec::new(), 0, 0);
    for at in spaces.chain([text.len()]) {
        if at - start > width && last > start {
            lines.push(&text[start..last]);
            start = last + 1;
        }
        last = at;
    }
    lines.push(&text[start..]);
    lines
}

fn needs_escape(c: char) -> bool {
    c.is_control()
        || matches!(
            c,
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
}

fn scalar(text: &str, in_flow: bool) -> String {
    // YAML 1.1's booleans are quoted too, for the sake of other tools.
    const WORDS: [&str; 7] = ["null", "true", "false", "yes", "no", "on", "off"];
    let visible = !text.contains(needs_escape);
    let ambiguous = text.ends_with(|c: char| c == ':' || c.is_whitespace())
        || text.contains(": ")
        || text.contains(" #")
        || (in_flow && text.contains([',', '[', ']', '{', '}']))
        || WORDS.iter().any(|word| word.eq_ignore_ascii_case(text));
    if visible && !ambiguous && text.starts_with(|c: char| c.is_alphabetic() || "_$/".contains(c)) {
        return text.to_owned();
    }
    if visible && text.contains(['\\', '"']) {
        return format!("'{}'", text.replace('\'', "''"));
    }
    let escaped = text.chars().map(|c| match c {
        '"' | '\\' | '\n' | '\r' | '\t' => c.escape_default().to_string(),
        _ if needs_escape(c) => format!("\\u{:04x}", u32::from(c)),
        _ => c.to_string(),
    });
    format!("\"{}\"", escaped.collect::<String>())
}
