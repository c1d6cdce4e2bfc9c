//! A user's prose as Markdown that shows it and does nothing else.

/// The lines of a text, each safe at the start of a line of Markdown, as in a doc comment.
pub fn lines(text: &str) -> Vec<String> {
    let text = text.trim().replace("\r\n", "\n");
    let lines = text
        .split(['\n', '\r'])
        .map(|line| without_block(&inline(line.trim())));
    let mut lines: Vec<String> = lines.collect();
    lines.dedup_by(|line, previous| line.is_empty() && previous.is_empty());
    if text.is_empty() { Vec::new() } else { lines }
}

/// A text as one cell of a table.
pub fn cell(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    escaped(&words.join(" "))
}

/// A name as code, in a table or out of one.
pub fn code(text: &str) -> String {
    if text.is_empty() || text.contains(|c| matches!(c, '`' | '|') || hidden(c)) {
        cell(text)
    } else {
        format!("`{text}`")
    }
}

/// Escapes a line, but for its code spans where they are plainly paired.
fn inline(line: &str) -> String {
    let pieces: Vec<&str> = line.split('`').collect();
    if pieces.len().is_multiple_of(2) || line.contains("``") {
        return escaped(line);
    }
    let pieces = pieces.iter().enumerate();
    pieces
        .map(|(at, piece)| {
            if at % 2 == 0 {
                escaped(piece)
            } else {
                code(piece)
            }
        })
        .collect()
}

fn escaped(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        match c {
            '\\' | '`' | '*' | '[' | ']' | '<' | '>' | '|' | '~' | '&' => out.extend(['\\', c]),
            // Inside a word an underscore is no emphasis.
            '_' if !out.ends_with(char::is_alphanumeric) => out.extend(['\\', c]),
            ':' if text[at..].starts_with("://") => out.extend(['\\', c]),
            '\t' => out.push(' '),
            _ if hidden(c) => out.extend(c.escape_unicode()),
            _ => out.push(c),
        }
    }
    out
}

/// Control characters, and those that are invisible or reorder the text around them.
pub fn hidden(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{200b}' | '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{2069}')
}

/// Keeps a line from opening a heading or a list.
fn without_block(line: &str) -> String {
    let digits = line.len() - line.trim_start_matches(|c: char| c.is_ascii_digit()).len();
    let (number, rest) = line.split_at(digits);
    let opens = match digits {
        0 => rest.starts_with(['#', '-', '+', '=', ':']),
        _ => rest.starts_with(['.', ')']),
    };
    if opens {
        format!("{number}\\{rest}")
    } else {
        line.to_owned()
    }
}
