//! Where the content of files is: a local folder, or an S3 bucket.

use std::fmt::Display;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Arg;
use object_store::local::LocalFileSystem;
use object_store::{ObjectStore, ObjectStoreExt};

use crate::contract::ServiceInfo;
use crate::{Problem, StartError};

pub(super) struct Bucket {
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
    pub fn open(place: &str) -> Result<Self, StartError> {
        match place.split_once("://") {
            None => Self::folder(place)
                .map_err(|why| StartError(format!("can't keep files in {place}: {why}"))),
            Some(("s3", path)) => Self::s3(path),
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

    #[cfg(feature = "s3")]
    fn s3(path: &str) -> Result<Self, StartError> {
        use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey};
        let refuse = |why: &dyn Display| StartError(format!("can't keep files in S3: {why}"));
        let (bucket, prefix) = path.split_once('/').unwrap_or((path, ""));
        if bucket.is_empty() || bucket.contains(['@', ':']) || path.contains('?') {
            let form = "name it as s3://BUCKET/PREFIX, and give the rest in AWS_ variables";
            return Err(refuse(&form));
        }
        // This fails only when the application has chosen a provider, which then stands.
        #[allow(
            deprecated,
            reason = "the other provider, aws-lc, is far slower to build"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // The default of 30 seconds covers a whole download.
        let timeout = AmazonS3ConfigKey::Client(object_store::ClientConfigKey::Timeout);
        let mut builder = AmazonS3Builder::from_env().with_bucket_name(bucket);
        if std::env::var_os("AWS_TIMEOUT").is_none() {
            builder = builder.with_config(timeout, "1h");
        }
        let whole = builder.build().map_err(|error| refuse(&error))?;
        Ok(Self {
            objects: Arc::new(object_store::prefix::PrefixStore::new(whole, prefix)),
            folder: None,
        })
    }

    #[cfg(not(feature = "s3"))]
    fn s3(_: &str) -> Result<Self, StartError> {
        let how = "this server was built without S3; turn on the API crate's `s3` feature";
        Err(StartError(how.into()))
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
