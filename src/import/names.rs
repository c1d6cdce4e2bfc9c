//! Makes other people's names valid, and distinct.

use std::collections::HashMap;

use deunicode::deunicode;
use heck::ToKebabCase;

/// Leaves room for a number below the 64 characters that tools and fields may have.
pub const LONGEST: usize = 60;

/// Names that are taken, each with the last number that was tried after it.
#[derive(Default)]
pub struct Taken(HashMap<String, usize>);

impl Taken {
    pub fn has(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// The name itself if it is free, or else with `joint` and a number after it.
    pub fn claim(&mut self, wanted: &str, joint: &str) -> String {
        let mut name = wanted.to_owned();
        while self.has(&name) {
            let number = self.0.entry(wanted.to_owned()).or_insert(1);
            *number += 1;
            name = format!("{wanted}{joint}{number}");
        }
        self.0.insert(name.clone(), 1);
        name
    }
}

/// Whether a text is not empty and has only ASCII letters, digits and these others.
pub fn made_of(text: &str, others: &str) -> bool {
    let allowed = |c: char| c.is_ascii_alphanumeric() || others.contains(c);
    !text.is_empty() && text.chars().all(allowed)
}

/// ASCII letters, digits and `others`, with `_` for each run of anything else between them.
pub fn plain(text: &str, others: &str) -> String {
    let text = deunicode(text);
    let pieces = text.split(|c: char| !c.is_ascii_alphanumeric() && !others.contains(c));
    let pieces: Vec<&str> = pieces.filter(|piece| !piece.is_empty()).collect();
    pieces.join("_")
}

/// One word of an id. `prefix` goes before a text that has no letter first.
pub fn word(text: &str, prefix: &str) -> String {
    let text = plain(text, "_-");
    match text.trim_start_matches(['_', '-']) {
        "" => prefix.to_owned(),
        rest if rest.starts_with(|c: char| c.is_ascii_digit()) => format!("{prefix}_{rest}"),
        rest => rest.to_owned(),
    }
}

/// The start of an ASCII name, without a joint at its end.
pub fn cut(name: &str, longest: usize) -> &str {
    let start = name.get(..longest);
    start.map_or(name, |start| start.trim_end_matches(['_', '-', '.']))
}

/// A file's or folder's name, which is the same name on every system.
pub fn file(text: &str) -> String {
    let name = word(text, "unnamed").to_kebab_case();
    let device = matches!(name.as_str(), "con" | "prn" | "aux" | "nul")
        || matches!(name.as_bytes(), [b'c', b'o', b'm', n] | [b'l', b'p', b't', n] if n.is_ascii_digit());
    format!("{}{}", cut(&name, LONGEST), if device { "_" } else { "" })
}

/// A service's name from its title. Its crate adds `-api`.
pub fn service(title: &str) -> String {
    let name = word(&title.to_lowercase(), "service").to_kebab_case();
    cut(name.strip_suffix("-api").unwrap_or(&name), 40).to_owned()
}

/// A field's name that every MCP host takes.
pub fn field(wire: &str) -> String {
    if made_of(wire, "_.-") && wire.len() <= 64 {
        return wire.to_owned();
    }
    let spelt = wire.replace("<=", " lte ").replace(">=", " gte ");
    let spelt = spelt.replace('<', " lt ").replace('>', " gt ");
    match cut(&plain(&spelt, "_.-"), LONGEST) {
        "" => "field".to_owned(),
        name => name.to_owned(),
    }
}

/// A tool's name, outside those of the built-in tools.
pub fn tool(text: &str) -> String {
    let name = match plain(text, "_-") {
        name if name.is_empty() || name.starts_with("ops_") => format!("tool_{name}"),
        name => name,
    };
    match name.len() {
        ..=64 => name,
        _ => cut(&name, LONGEST).to_owned(),
    }
}

/// A name for the first word of an id or a command, where `ops` is reserved.
pub fn unreserved(word: String) -> String {
    match word.to_kebab_case().as_str() {
        "ops" => format!("{word}_api"),
        _ => word,
    }
}
