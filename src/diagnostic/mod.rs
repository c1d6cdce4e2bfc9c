//! Findings about a user's files, and their three renderings.

mod code;
pub mod log;
mod render;
mod source;

pub use code::Code;
pub use render::{annotation, github, human, json};
pub use source::{Location, SourceFile};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    Error,
    Warning,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub severity: Severity,
    pub code: Code,
    pub message: String,
    /// What to do about it.
    pub help: String,
    pub location: Option<Location>,
    /// Other places that take part, each with its label.
    pub related: Vec<(Location, String)>,
}

impl Severity {
    pub fn word(self) -> &'static str {
        match self {
            Self::Error => "error",
            Self::Warning => "warning",
        }
    }
}

impl Diagnostic {
    pub fn new(
        code: Code,
        location: Option<Location>,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self {
            severity: code.severity(),
            code,
            message: message.into(),
            help: help.into(),
            location,
            related: Vec::new(),
        }
    }

    /// Shows another place beside this finding's own.
    pub fn also(&mut self, place: &Location, label: impl Into<String>) {
        self.related.push((place.clone(), label.into()));
    }

    fn rank(&self) -> impl Ord + '_ {
        let place = self.location.as_ref();
        let place = place.map(|at| (&at.file.path, at.bytes.start));
        (place, self.code, &self.message)
    }
}

/// Puts findings in the order of their places, and drops the repeats that an alias causes.
pub fn sort(diagnostics: &mut Vec<Diagnostic>) {
    diagnostics.sort_by(|a, b| a.rank().cmp(&b.rank()));
    diagnostics.dedup_by(|a, b| a.rank() == b.rank());
}

/// A user's text as a message shows it: in backticks, on one line, and short.
pub fn quote(text: &str) -> String {
    format!("`{}`", excerpt(text, 80))
}

/// At most `limit` characters of a text, with the invisible ones spelt out.
pub fn excerpt(text: &str, limit: usize) -> String {
    let mut shown = String::new();
    for (count, c) in text.chars().enumerate() {
        match c {
            _ if count == limit => return shown + "…",
            '"' | '\'' | '\\' => shown.push(c),
            _ => shown.extend(c.escape_debug()),
        }
    }
    shown
}
