//! Releases: a file that comes as a part of a form, and goes out as a response's body.

use hosting_api::releases::{DownloadInput, Handlers, Release, UploadInput};
use hosting_api::runtime::{Artifact, Context, Problem};

use crate::App;

impl Handlers for App {
    /// The file is kept by now, and `bundle` is its whole reference.
    async fn upload(&self, context: Context, input: UploadInput) -> Result<Release, Problem> {
        self.database.write(&context, |data| {
            data.service(&input.service_id)?;
            let bundles = data.bundles.entry(input.service_id).or_default();
            bundles.push(input.bundle.clone());
            Ok(Release {
                version: bundles.len() as i64,
                sha256: input.bundle.sha256,
                note: input.note,
            })
        })
    }

    async fn download(&self, context: Context, input: DownloadInput) -> Result<Artifact, Problem> {
        let bundles = self
            .database
            .read(&context)?
            .bundles
            .remove(&input.service_id);
        let last = bundles.and_then(|mut it| it.pop());
        last.ok_or_else(|| Problem::not_found("The service has no release."))
    }
}
