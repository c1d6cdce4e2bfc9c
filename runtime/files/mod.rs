//! Files. [`write`] and [`read`] move their content to and from the [`bucket`], [`access`] says who
//! may see one, and [`remove`] ends them.

mod access;
mod bucket;
mod examples;
mod inputs;
mod keeper;
mod quota;
mod read;
mod remove;
#[cfg_attr(not(feature = "s3"), path = "no_s3.rs")]
mod s3;
mod write;

pub(crate) use bucket::{Bucket, flag};
pub(crate) use keeper::{Files, no_artifact, place, unpromised};
pub use read::ArtifactReader;
pub(crate) use read::{answered, download, read_any};
pub(crate) use remove::{delete, delete_any, keep_sweeping};
pub use write::ArtifactWriter;
pub(crate) use write::{LABEL_CHARACTERS, writer};
