//! Findings about a user's files, and their three renderings.

mod code;
mod fix;
pub mod log;
mod render;
mod source;

pub use code::Code;
pub use fix::{Fix, Help};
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
    pub fix: Option<Box<Fix>>,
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
        help: impl Into<Help>,
    ) -> Self {
        let Help { text: help, fix } = help.into();
        let used = location.iter().flat_map(|at| at.via.as_deref());
        let related = used
            .map(|at| (at.clone(), "a trait brings it to this operation".to_owned()))
            .collect();
        Self {
            severity: code.severity(),
            code,
            message: message.into(),
            help,
            fix: fix.map(Box::new),
            location,
            related,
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

/// How many other places a finding gathers from its repeats.
const MOST_RELATED: usize = 6;

/// Puts findings in the order of their places, and joins the repeats that an alias or a trait causes.
pub fn sort(diagnostics: &mut Vec<Diagnostic>) {
    diagnostics.sort_by(|a, b| a.rank().cmp(&b.rank()));
    diagnostics.dedup_by(|repeat, first| {
        let is_repeat = repeat.rank() == first.rank();
        for other in repeat.related.iter().filter(|_| is_repeat) {
            if first.related.len() < MOST_RELATED
                && !first.related.iter().any(|it| it.0.is(&other.0))
            {
                first.related.push(other.clone());
            }
        }
        is_repeat
    });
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
