//! A webhook. Its sender has no token, so the handler checks its signature over the exact bytes.

use hosting_api::payments::{Handlers, ReceivedInput};
use hosting_api::runtime::{Account, Context, Problem};
use sqlx::query;
use standardwebhooks::Webhook;

use crate::{App, database, projects};

impl Handlers for App {
    async fn received(&self, context: Context, input: ReceivedInput) -> Result<(), Problem> {
        let refusal = || Problem::forbidden("The signature is missing, wrong or too old.");
        let request = context.raw_request().ok_or_else(refusal)?;
        let secret = self.webhook_secret.as_deref().ok_or_else(refusal)?;
        let webhook = Webhook::new(secret).map_err(Problem::internal)?;
        webhook
            .verify(&request.body, &request.headers)
            .map_err(|_| refusal())?;

        // A provider delivers a message again until it is answered, so each effect is tied to its id.
        let id = String::from_utf8_lossy(request.headers["webhook-id"].as_bytes()).into_owned();
        let tenant = input.tenant.as_deref().unwrap_or_default();
        let mut tx = self.database.begin(tenant).await?;
        let mut project = database::project(&mut *tx, tenant, &input.project_id).await?;
        let added = query("INSERT INTO payments VALUES ($1, $2) ON CONFLICT DO NOTHING")
            .bind(tenant)
            .bind(&id)
            .execute(&mut *tx)
            .await
            .map_err(Problem::internal)?;
        if added.rows_affected() == 1 {
            project.budget = project.budget.saturating_add(input.credits);
            projects::save(&mut tx, tenant, &project).await?;
        }
        tx.commit().await.map_err(Problem::internal)?;

        let account = match (input.tenant, input.caller) {
            (Some(tenant), Some(name)) => Account::caller_in(tenant, name),
            (None, Some(name)) => Account::caller(name),
            (_, None) => return Ok(()),
        };
        let admin = context.admin()?;
        admin
            .add_credits(&account, input.credits as u64, &id)
            .await?;
        Ok(())
    }
}
