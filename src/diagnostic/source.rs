//! Files that a user wrote, and places in them.

use std::fmt;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A file that the user wrote.
pub struct SourceFile {
    /// Relative to the project's root, with `/` between its parts.
    pub path: String,
    /// Has no byte-order mark, and every line ends in `\n`.
    pub text: String,
    line_starts: OnceLock<Vec<usize>>,
}

#[derive(Clone, Debug)]
pub struct Location {
    pub file: Arc<SourceFile>,
    pub bytes: Range<usize>,
    /// For a place in a trait: the item of `use` by which an operation has it.
    pub via: Option<Arc<Location>>,
}

impl SourceFile {
    pub fn new(path: impl Into<String>, text: impl Into<String>) -> Self {
        let mut text: String = text.into();
        if let Some(rest) = text.strip_prefix('\u{feff}') {
            text = rest.to_owned();
        }
        if text.contains('\r') {
            text = text.replace("\r\n", "\n").replace('\r', "\n");
        }
        Self {
            path: path.into(),
            text,
            line_starts: OnceLock::new(),
        }
    }

    /// The number of the line that holds `offset`, and that line's bytes without its end.
    pub fn line_at(&self, offset: usize) -> (usize, Range<usize>) {
        let starts = self.line_starts.get_or_init(|| {
            let ends = self.text.match_indices('\n');
            ends.map(|(end, _)| end + 1).collect()
        });
        let before = starts.partition_point(|start| *start <= offset);
        let start = before.checked_sub(1).and_then(|line| starts.get(line));
        let end = starts.get(before).map_or(self.text.len(), |next| next - 1);
        (before + 1, start.copied().unwrap_or(0)..end)
    }
}

impl fmt::Debug for SourceFile {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.path)
    }
}

impl Location {
    pub fn new(file: &Arc<SourceFile>, bytes: Range<usize>) -> Self {
        let file = Arc::clone(file);
        Self {
            file,
            bytes,
            via: None,
        }
    }

    pub fn is(&self, other: &Self) -> bool {
        self.file.path == other.file.path && self.bytes == other.bytes
    }

    /// Counted from 1.
    pub fn line(&self) -> usize {
        self.file.line_at(self.bytes.start).0
    }

    /// Counted from 1, in characters.
    pub fn column(&self) -> usize {
        let (_, line) = self.file.line_at(self.bytes.start);
        let before = self.file.text.get(line.start..self.bytes.start);
        before.map_or(0, |text| text.chars().count()) + 1
    }

    /// The source text at this place.
    pub fn text(&self) -> &str {
        self.file.text.get(self.bytes.clone()).unwrap_or_default()
    }

    /// The whole line on which this place starts.
    pub fn line_text(&self) -> &str {
        let (_, line) = self.file.line_at(self.bytes.start);
        self.file.text.get(line).unwrap_or_default()
    }
}
