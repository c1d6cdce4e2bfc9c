//! A remedy that an editor can apply.

use super::{Location, quote};

#[derive(Clone, Debug)]
pub enum Fix {
    /// Within the finding's place.
    Respell { wrong: String, right: String },
    /// In place of a scalar.
    Write(Location, String),
    /// Takes out the entry that has this key.
    Remove(Location),
    /// Adds entries after the one that has this key.
    Add(Location, Vec<String>),
}

/// A remedy in words, and as an edit where there is only one way to follow it.
pub struct Help {
    pub text: String,
    pub fix: Option<Fix>,
}

impl<T: Into<String>> From<T> for Help {
    fn from(text: T) -> Self {
        let text = text.into();
        Self { text, fix: None }
    }
}

impl Help {
    pub fn with(text: impl Into<String>, fix: impl Into<Option<Fix>>) -> Self {
        let (text, fix) = (text.into(), fix.into());
        Self { text, fix }
    }
}

impl Fix {
    pub fn title(&self) -> String {
        match self {
            Self::Respell { right: text, .. } | Self::Write(_, text) => {
                format!("Change to {}", quote(text))
            }
            Self::Remove(key) => format!("Remove {}", quote(key.text())),
            Self::Add(_, entries) => {
                format!(
                    "Add {}",
                    Vec::from_iter(entries.iter().map(|it| quote(it))).join(", ")
                )
            }
        }
    }

    /// What to replace, and with what. `None` where the text is not laid out for it.
    pub fn edit(&self, finding: &Location) -> Option<(Location, String)> {
        let part = |of: &Location, bytes| Location::new(&of.file, bytes);
        match self {
            Self::Respell { wrong, right } => {
                let start = finding.bytes.start + word_in(finding.text(), wrong)?;
                Some((part(finding, start..start + wrong.len()), right.clone()))
            }
            Self::Write(at, text) => Some((at.clone(), text.clone())),
            Self::Remove(key) => Some((part(key, lines_of(key)?.1), String::new())),
            Self::Add(key, entries) => {
                let (margin, lines) = lines_of(key)?;
                let end = key.file.text.get(..lines.end)?.trim_end_matches('\n').len();
                let added = entries.iter().map(|entry| format!("\n{margin}{entry}"));
                Some((part(key, end..end), added.collect()))
            }
        }
    }
}

/// Where a name stands as a whole word. A place may hold more, as `GET /jars/{id}` does.
fn word_in(text: &str, name: &str) -> Option<usize> {
    let joins = |c: char| c.is_alphanumeric() || "_-".contains(c);
    let mut whole = text
        .match_indices(name)
        .map(|(at, _)| at)
        .filter(|at| !text[..*at].ends_with(joins) && !text[at + name.len()..].starts_with(joins));
    let first = whole.next()?;
    let mut all = [first].into_iter().chain(whole);
    all.find(|at| text[..*at].ends_with(['{', '<']))
        .or(Some(first))
}

/// The indentation and the lines of the entry with this key, unless it shares them with others.
fn lines_of(key: &Location) -> Option<(&str, std::ops::Range<usize>)> {
    let text = &key.file.text;
    let (_, line) = key.file.line_at(key.bytes.start);
    let margin = text.get(line.start..key.bytes.start)?;
    let before = text.get(..line.start)?.trim_end();
    let is_in_braces = before.ends_with(['{', ',']) || text.get(line.clone())?.ends_with(',');
    if margin.contains(|c| c != ' ') || is_in_braces {
        return None;
    }
    let mut end = (line.end + 1).min(text.len());
    let mut offset = end;
    for next in text.get(end..)?.split_inclusive('\n') {
        offset += next.len();
        let inner = next.strip_prefix(margin);
        match inner.filter(|it| it.starts_with(' ') || it.starts_with("- ")) {
            _ if next.trim().is_empty() || next.trim_start().starts_with('#') => {}
            Some(_) => end = offset,
            None => break,
        }
    }
    Some((margin, line.start..end))
}
