//! Text that is safe to print where a terminal or a CI runner reads it.
//!
//! A runner takes for its own command any line that starts with `::`, and `##[` or `##name[`
//! anywhere in a line. File names and records must be able to write neither.

/// A text on one line: each character that breaks a line or steers a terminal is spelt out.
pub fn one_line(text: &str) -> String {
    spelt(text, |c| match c {
        '[' => c.escape_unicode().to_string(),
        _ => c.escape_default().to_string(),
    })
}

/// Lines of which none is a command.
pub fn inert(text: &str) -> String {
    let lines = text.split('\n').map(|line| {
        let line = one_line(line);
        // A runner skips blanks, and its comparison may skip what is invisible.
        match line.trim_start_matches(|c: char| !c.is_ascii_graphic()) {
            // A finding's second place starts so, and no command is called `:`.
            rest if rest.starts_with("::: ") => line,
            rest if rest.starts_with("::") => line.replacen(':', "\\u{3a}", 1),
            _ => line,
        }
    });
    lines.collect::<Vec<_>>().join("\n")
}

/// The same JSON on one line that is no command. Only its strings can hold what is respelt.
pub fn inert_json(json: &serde_json::Value) -> String {
    spelt(&json.to_string(), |c| format!("\\u{:04x}", u32::from(c)))
}

fn spelt(text: &str, escape: impl Fn(char) -> String) -> String {
    let mut shown = String::with_capacity(text.len());
    for (at, c) in text.char_indices() {
        let before = text.get(..at).unwrap_or_default();
        match c {
            '\t' => shown.push(c),
            '[' if opens_command(before) => shown += &escape(c),
            '\u{2028}' | '\u{2029}' => shown += &escape(c),
            _ if c.is_control() => shown += &escape(c),
            _ => shown.push(c),
        }
    }
    shown
}

fn opens_command(before: &str) -> bool {
    let name = |c: char| c.is_ascii_alphabetic();
    before.trim_end_matches(name).ends_with("##")
}
