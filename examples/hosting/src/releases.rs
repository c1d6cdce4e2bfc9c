//! Releases: a file that comes as a part of a form, and goes out as a response's body.

use hosting_api::releases::{DownloadInput, Handlers, Release, UploadInput};
use hosting_api::runtime::{Artifact, Context, Problem, Recovery, fence};
use sqlx::query_scalar;

use crate::App;
use crate::database::{self, tenant};

impl Handlers for App {
    /// The file is kept by now, and `bundle` is its whole reference.
    async fn upload(&self, context: Context, input: UploadInput) -> Result<Release, Problem> {
        let tenant = tenant(&context);
        let bundle = serde_json::to_string(&input.bundle).map_err(Problem::internal)?;
        let mut tx = self.database.begin(tenant).await?;
        database::service(&mut *tx, tenant, &input.service_id).await?;
        let insert = "INSERT INTO releases SELECT $1, $2, COALESCE(MAX(version), 0) + 1, $3
            FROM releases WHERE tenant = $1 AND service_id = $2 RETURNING version";
        let version = query_scalar(insert)
            .bind(tenant)
            .bind(&input.service_id)
            .bind(bundle)
            .fetch_one(&mut *tx)
            .await
            .map_err(Problem::internal)?;
        let release = Release {
            version,
            sha256: input.bundle.sha256,
            note: input.note,
        };
        fence::commit(tx, &context, release).await
    }

    async fn recover_upload(&self, context: Context) -> Result<Recovery<Release>, Problem> {
        self.database.recover(&context).await
    }

    async fn download(&self, context: Context, input: DownloadInput) -> Result<Artifact, Problem> {
        let select = "SELECT bundle FROM releases WHERE tenant = $1 AND service_id = $2 ORDER BY version DESC LIMIT 1";
        let last: Option<String> = query_scalar(select)
            .bind(tenant(&context))
            .bind(input.service_id)
            .fetch_optional(self.database.pool().await?)
            .await
            .map_err(Problem::internal)?;
        let last = last.ok_or_else(|| Problem::not_found("The service has no release."))?;
        serde_json::from_str(&last).map_err(Problem::internal)
    }
}
