//! Findings about a user's files, and their three renderings.

use std::ops::Range;
use std::sync::Arc;

/// A file that the user wrote.
#[derive(Debug)]
pub struct SourceFile {
    /// Relative to the project's root, with `/` between its parts.
    pub path: String,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Location {
    pub file: Arc<SourceFile>,
    pub bytes: Range<usize>,
}
