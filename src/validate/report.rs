//! Collects the findings of a run, and words their remedies.

use crate::diagnostic::{Code, Diagnostic, Fix, Help, Location, Severity, quote};

/// Past this many errors no name is suggested, since each search visits every valid name.
const SUGGESTIONS: usize = 200;

#[derive(Default)]
pub(super) struct Report {
    pub found: Vec<Diagnostic>,
    pub errors: usize,
}

impl Report {
    pub fn push(&mut self, diagnostic: Diagnostic) -> &mut Diagnostic {
        self.errors += usize::from(diagnostic.severity == Severity::Error);
        self.found.push_mut(diagnostic)
    }

    pub fn add(
        &mut self,
        code: Code,
        at: &Location,
        message: impl Into<String>,
        help: impl Into<Help>,
    ) -> &mut Diagnostic {
        self.push(Diagnostic::new(code, Some(at.clone()), message, help))
    }

    /// Reports an error in place of the value that could not be read.
    pub fn refuse<T>(
        &mut self,
        code: Code,
        at: &Location,
        message: impl Into<String>,
        help: impl Into<Help>,
    ) -> Option<T> {
        self.add(code, at, message, help);
        None
    }

    /// The valid name that `name` is most likely a slip for.
    pub fn nearest<'a>(
        &self,
        name: &str,
        valid: impl IntoIterator<Item = &'a str>,
    ) -> Option<&'a str> {
        if self.errors > SUGGESTIONS || name.len() > 200 {
            return None;
        }
        let fold = |text: &str| text.to_lowercase().replace(['_', '-'], "");
        let name = fold(name);
        let scored = valid.into_iter().filter_map(|candidate| {
            let folded = fold(candidate);
            let distance = strsim::osa_distance(&name, &folded);
            let shortened = name.len() >= 3 && folded.starts_with(&name);
            let close = distance <= name.chars().count().max(folded.chars().count()) / 3;
            (close || shortened).then_some((distance, candidate))
        });
        scored.min().map(|(_, candidate)| candidate)
    }

    /// A remedy that names the nearest valid name, or else says `otherwise`.
    pub fn suggest<'a>(
        &self,
        name: &str,
        valid: impl IntoIterator<Item = &'a str>,
        otherwise: &str,
    ) -> Help {
        let nearest = self.nearest(name, valid);
        nearest.map_or_else(|| otherwise.into(), |right| did_you_mean(name, right))
    }
}

pub(super) fn did_you_mean(wrong: &str, right: &str) -> Help {
    let text = format!("did you mean {}?", quote(right));
    let (wrong, right) = (wrong.to_owned(), right.to_owned());
    Help::with(text, Fix::Respell { wrong, right })
}

/// Names as a sentence lists them: "`a`, `b` or `c`".
pub(super) fn listed<'a>(names: impl IntoIterator<Item = &'a str>, last_joint: &str) -> String {
    let names: Vec<String> = names.into_iter().map(quote).collect();
    match names.split_last() {
        Some((last, [])) => last.clone(),
        Some((last, rest)) => format!("{} {last_joint} {last}", rest.join(", ")),
        None => String::new(),
    }
}
