//! Where the content of files is: a local folder, or an S3 bucket.

use std::fmt::Display;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Arg;
use object_store::local::LocalFileSystem;
use object_store::{ObjectStore, ObjectStoreExt};

use super::s3;
use crate::contract::ServiceInfo;
use crate::{Limits, Problem, StartError};

/// S3's bounds on the parts of a file.
pub(super) const PART_BYTES: usize = 5 << 20;
const LARGEST_PART: u64 = 5 << 30;
const MOST_PARTS: u64 = 10_000;

#[derive(Clone)]
pub(crate) struct Bucket {
    pub objects: Arc<dyn ObjectStore>,
    folder: Option<PathBuf>,
}

pub(crate) fn flag(info: &ServiceInfo) -> Arg {
    let name = &info.name;
    Arg::new("artifacts")
        .long("artifacts")
        .global(true)
        .env(info.variable("ARTIFACTS"))
        .hide_env_values(true)
        .value_name("FOLDER|URL")
        .help(format!(
            "Where files are kept: a folder, or s3://BUCKET/PREFIX [default: {name}-artifacts, beside the store]"
        ))
}

impl Bucket {
    pub fn open(place: &str, limits: &Limits) -> Result<Self, StartError> {
        match place.split_once("://") {
            None => Self::folder(place)
                .map_err(|why| StartError(format!("can't keep files in {place}: {why}"))),
            Some(("s3", _)) if limits.max_artifact > MOST_PARTS * LARGEST_PART => {
                Err(StartError(format!(
                    "S3 takes a file of at most {} bytes; lower --max-artifact",
                    MOST_PARTS * LARGEST_PART
                )))
            }
            Some(("s3", path)) => Ok(Self {
                objects: s3::open(path, limits.timeout)?,
                folder: None,
            }),
            // The URL is not repeated, since it may hold a password.
            Some(_) => Err(StartError(
                "files are kept in a folder or at s3://BUCKET/PREFIX, and at no other URL".into(),
            )),
        }
    }

    fn folder(path: &str) -> Result<Self, Box<dyn std::error::Error>> {
        let mut builder = std::fs::DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
        builder.recursive(true).create(path)?;
        Ok(Self {
            objects: Arc::new(LocalFileSystem::new_with_prefix(path)?.with_fsync(true)),
            folder: Some(std::path::absolute(path)?),
        })
    }

    /// The size of the parts in which a file of up to `largest` bytes is written.
    pub fn part_bytes(&self, largest: u64) -> usize {
        let needed = largest.div_ceil(MOST_PARTS).min(LARGEST_PART);
        let needed = usize::try_from(needed)
            .ok()
            .filter(|_| self.folder.is_none());
        needed.unwrap_or(0).max(PART_BYTES)
    }

    /// Removes a finished blob, and says whether it was here.
    pub async fn erase(&self, blob: &str) -> Result<bool, Problem> {
        match self.objects.head(&blob.into()).await {
            Ok(_) => self.remove(blob).await.map(|()| true),
            Err(object_store::Error::NotFound { .. }) => Ok(false),
            Err(error) => Err(failed(error)),
        }
    }

    /// Removes a blob, finished or not.
    pub async fn remove(&self, blob: &str) -> Result<(), Problem> {
        // object_store writes there first, and has no call to remove what a dead process left.
        if let Some(folder) = &self.folder {
            match tokio::fs::remove_file(folder.join(format!("{blob}#1"))).await {
                Err(error) if error.kind() != ErrorKind::NotFound => return Err(failed(error)),
                _ => {}
            }
        }
        match self.objects.delete(&blob.into()).await {
            Ok(()) | Err(object_store::Error::NotFound { .. }) => Ok(()),
            Err(error) => Err(failed(error)),
        }
    }
}

/// The cause names paths and hosts, so it is only logged.
pub(super) fn failed(error: impl Display) -> Problem {
    tracing::error!(%error, "the file storage failed");
    Problem::unavailable("The file storage is unavailable. Repeat the call later.")
}
