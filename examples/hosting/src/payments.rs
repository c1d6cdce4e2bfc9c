//! A webhook. Its sender has no token, so the handler checks its signature over the exact bytes.

use hosting_api::payments::{Handlers, ReceivedInput};
use hosting_api::runtime::{Context, Problem};
use standardwebhooks::Webhook;

use crate::App;

impl Handlers for App {
    async fn received(&self, context: Context, input: ReceivedInput) -> Result<(), Problem> {
        let refusal = || Problem::forbidden("The signature is missing, wrong or too old.");
        let request = context.raw_request().ok_or_else(refusal)?;
        let secret = self.webhook_secret.as_deref().ok_or_else(refusal)?;
        let webhook = Webhook::new(secret).map_err(Problem::internal)?;
        webhook
            .verify(&request.body, &request.headers)
            .map_err(|_| refusal())?;

        // A provider delivers a message again until it is answered.
        let id = String::from_utf8_lossy(request.headers["webhook-id"].as_bytes()).into_owned();
        self.database.write_for(input.tenant.as_deref(), |data| {
            if data.payments.insert(id) {
                let project = data.project(&input.project_id)?;
                project.budget = project.budget.saturating_add(input.credits);
            }
            Ok(())
        })
    }
}
