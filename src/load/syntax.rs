//! Words the parser's errors. Its place is often past the cause, so this looks around for one.

use serde_saphyr::granit_parser::{ErrorKind, ScanError};

use crate::diagnostic::{Code, Diagnostic, Location};

pub(super) const NO_BREAK_SPACE: char = '\u{a0}';
pub(super) const RETYPE_SPACES: &str =
    "type the spaces here again: YAML takes a no-break space (U+00A0) for a letter";

/// `start` is where in the file the parser began.
pub(super) fn explain(error: &ScanError, at: Location, start: usize) -> Diagnostic {
    let text = &at.file.text;
    // Within braces the comment swallows the closing one, and the parser fails further on.
    let references = text.match_indices("$ref: #");
    let mut references = references.filter(|(offset, _)| *offset >= start);
    let swallowed = references.find_map(|(offset, found)| {
        let at = Location::new(&at.file, offset..offset + found.len());
        let line = at.line_text();
        (line.contains('}') && !line.trim_start().starts_with('#')).then_some(at)
    });
    if let Some(reference) = swallowed.filter(|found| found.line() <= at.line()) {
        return super::commented_reference(&reference);
    }
    let message = format!("this is not valid YAML or JSON: {}", error.info());
    let help = remedy(error, &at);
    Diagnostic::new(Code::InvalidSyntax, Some(at), message, help)
}

fn remedy(error: &ScanError, at: &Location) -> &'static str {
    let (mut lines, line) = (at.file.text.lines(), at.line_text());
    let above = at.line().checked_sub(2).and_then(|n| lines.clone().nth(n));
    let marks = ["<<<<<<<", "=======", ">>>>>>>"];
    if lines.any(|line| marks.iter().any(|mark| line.starts_with(mark))) {
        "resolve the merge conflict in this file"
    } else if line.starts_with("```") {
        "remove this line: it is Markdown's fence around the YAML"
    } else if line.trim_start_matches(' ').starts_with('\t') {
        "indent with spaces: YAML allows no tab there"
    } else if *error.kind() == ErrorKind::UnknownQuotedScalarEscape {
        "use single quotes, which keep a backslash as it is"
    } else if line.contains(NO_BREAK_SPACE) {
        RETYPE_SPACES
    } else if above.is_some_and(|above| above.contains(":\u{a0}")) {
        "the line above has a no-break space (U+00A0) after its `:`: type a plain space"
    } else if line.contains("/{") {
        "within `{…}` or `[…]`, put a path that has parameters in quotes"
    } else {
        "check the indentation and the brackets, and quote text that holds `: ` or ` #`"
    }
}
