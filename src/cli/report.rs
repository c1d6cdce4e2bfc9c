//! Collects what a command has to say, and prints it in the chosen format.
//!
//! Results go to stdout. Diagnostics for a person, and remarks, go to stderr. All that a user
//! wrote is made inert here, on its way out.

use std::io::{self, IsTerminal, Write};
use std::path::Path;
use std::time::Duration;

use serde_json::{Map, Value, json};
use similar::TextDiff;

use crate::diagnostic::{self, Diagnostic, Severity, log};
use crate::failure::Failure;
use crate::load::Checkout;
use crate::sync::{Drift, DriftKind};

/// A longer diff of one file is cut.
const MOST_DIFF_LINES: usize = 200;

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Human,
    /// One JSON object on stdout
    Json,
    /// GitHub Actions annotations
    Github,
    /// A pull-request comment, for `diff`
    Markdown,
}

#[derive(Default)]
pub struct Report {
    format: Format,
    /// From the repository's root to the project's, as annotations need it.
    prefix: String,
    diagnostics: Vec<Diagnostic>,
    members: Map<String, Value>,
    /// What stdout gets, made inert already.
    text: String,
    remarks: Vec<String>,
}

impl Report {
    pub fn new(format: Format) -> Self {
        Self {
            format,
            ..Self::default()
        }
    }

    pub fn set_root(&mut self, root: &Path) {
        let parts = Checkout::of(root).below(root).into_iter().flatten();
        self.prefix = parts
            .map(|part| format!("{}/", part.to_string_lossy()))
            .collect();
    }

    pub fn prefix(&self) -> &str {
        &self.prefix
    }

    pub fn diagnostics(&mut self) -> &mut Vec<Diagnostic> {
        &mut self.diagnostics
    }

    pub fn say(&mut self, remark: String) {
        self.remarks.push(remark);
    }

    /// A result: a member of the JSON object, or text in the other formats.
    pub fn result(&mut self, key: &str, json: Value, text: String) {
        self.members.insert(key.to_owned(), json);
        self.text += &log::inert(&text);
    }

    /// Lines that [`diagnostic::annotation`] made: the only commands that a CI runner is given.
    pub fn annotate(&mut self, annotations: &str) {
        self.text += annotations;
    }

    /// A result that is the same in every format.
    pub fn verbatim(&mut self, text: String) {
        (self.format, self.text) = (Format::Human, text);
    }

    pub fn drift(&mut self, output: &str, drift: &[Drift], lock: Option<&Drift>) {
        let mut entries = Vec::new();
        let mut text = String::new();
        let built = drift
            .iter()
            .map(|it| (it, format!("{output}/{}", it.path), "build"));
        for (drift, path, command) in built.chain(lock.map(|it| (it, it.path.clone(), "lock"))) {
            entries.push(json!({"path": path, "kind": drift.kind}));
            if self.format == Format::Json {
                continue;
            }
            let diff = unified_diff(&log::one_line(&path), drift);
            match self.format {
                Format::Github => {
                    let file = format!("{}{path}", self.prefix);
                    let message = format!("Run `opgen {command}` and commit the result.\n{diff}");
                    let line = diagnostic::annotation("error", &file, None, "drift", &message);
                    self.annotate(&(line + "\n"));
                }
                _ => text += &diff,
            }
        }
        self.result("drift", entries.into(), text);
    }

    /// Prints everything, and gives the exit status.
    pub fn finish(mut self, outcome: Result<(), Failure>) -> u8 {
        let error = outcome.as_ref().err().and_then(Failure::message);
        let mut notes = String::new();
        match self.format {
            Format::Json => {
                let diagnostics = self.diagnostics.iter().map(diagnostic::json).collect();
                self.members
                    .shift_insert(0, "diagnostics".to_owned(), diagnostics);
                self.members
                    .extend(error.iter().map(|error| ("error".to_owned(), json!(error))));
                self.text = log::inert_json(&std::mem::take(&mut self.members).into()) + "\n";
            }
            Format::Github => {
                let lines = self
                    .diagnostics
                    .iter()
                    .map(|d| diagnostic::github(d, &self.prefix) + "\n");
                self.text = lines.collect::<String>() + &self.text;
            }
            Format::Human | Format::Markdown => {
                let colour = io::stderr().is_terminal() && std::env::var_os("NO_COLOR").is_none();
                let rendered = self.diagnostics.iter().map(|d| {
                    let plain = diagnostic::human(d, false);
                    // Colours are control characters too, so only harmless text gets them.
                    match log::inert(&plain) {
                        inert if colour && inert == plain => diagnostic::human(d, true),
                        inert => inert,
                    }
                });
                notes.extend(rendered.map(|text| format!("{}\n\n", text.trim_end())));
            }
        }
        let errors = self
            .diagnostics
            .iter()
            .filter(|d| d.severity == Severity::Error)
            .count();
        if errors > 0 {
            self.remarks.push(format!(
                "Stopped by {}; nothing was written. `opgen explain CODE` says more.",
                counted(errors, "error")
            ));
        }
        self.remarks
            .extend(error.map(|error| format!("error: {error}")));
        let remarks: String = self
            .remarks
            .iter()
            .map(|remark| log::inert(&log::one_line(remark)) + "\n")
            .collect();

        // A reader that has gone, as `head` does, changes nothing about the outcome.
        let _ = io::stderr().write_all(notes.as_bytes());
        let _ = io::stdout().write_all(self.text.as_bytes());
        let _ = io::stderr().write_all(remarks.as_bytes());
        outcome.err().map_or(0, |failure| failure.exit_code())
    }
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// From what is on disk to what the records give.
fn unified_diff(path: &str, drift: &Drift) -> String {
    let (old, new) = match drift.kind {
        DriftKind::Modified => (
            format!("{path} (on disk)"),
            format!("{path} (from the records)"),
        ),
        DriftKind::Missing => ("/dev/null".to_owned(), format!("{path} (missing)")),
        DriftKind::Extra => (format!("{path} (extra)"), "/dev/null".to_owned()),
    };
    let mut text = format!("--- {old}\n+++ {new}\n");
    let Some(on_disk) = &drift.on_disk else {
        return text + "(not opgen's, so not shown)\n";
    };
    if on_disk.contains('\0') {
        return text + "(not text)\n";
    }
    let diff = TextDiff::configure()
        .timeout(Duration::from_secs(1))
        .diff_lines(on_disk, &drift.expected);
    let hunks = diff.unified_diff().to_string();
    let mut lines = hunks.split_inclusive('\n');
    text.extend(lines.by_ref().take(MOST_DIFF_LINES));
    match lines.count() {
        0 => text,
        more => format!("{text}(and {})\n", counted(more, "more line")),
    }
}
