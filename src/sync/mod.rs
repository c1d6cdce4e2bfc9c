//! The disk against the files in memory. One comparison serves both `check` and `build`.

mod compare;
mod place;
mod write;

pub use compare::{Comparison, Drift, DriftKind, compare, compare_file};
pub use place::{destination, place};
pub use write::{apply, create, replace, take_turn};

/// Lists the files in the output folder that opgen owns, one a line.
const OWNED_LIST: &str = ".opgen-files";

/// Holds a file's new text until it is renamed into place.
const TEMPORARY: &str = ".opgen-tmp";
