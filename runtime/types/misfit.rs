//! Where a value does not fit a Rust type.

use serde_path_to_error::{Path, Segment};

use crate::json::child_pointer;

pub(crate) fn pointer(path: &Path) -> String {
    let mut pointer = String::new();
    for segment in path {
        pointer = match segment {
            Segment::Seq { index } => format!("{pointer}/{index}"),
            Segment::Map { key } => child_pointer(&pointer, key),
            Segment::Enum { .. } | Segment::Unknown => break,
        };
    }
    pointer
}
