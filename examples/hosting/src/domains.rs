//! Domains: a read that needs no token, and a purchase that leaves a receipt.

use hosting_api::domains::{
    CheckInput, CheckOutput, Domain, Ending, Handlers, Offer, RegisterError, RegisterInput,
    SearchInput, SearchOutput,
};
use hosting_api::runtime::{Context, Problem, Recovery, fence};
use sqlx::query;

use crate::database::{self, tenant};
use crate::{App, pricing};

const ENDINGS: [Ending; 3] = [Ending::Com, Ending::Dev, Ending::Org];

impl Handlers for App {
    async fn search(&self, _: Context, input: SearchInput) -> Result<SearchOutput, Problem> {
        let mut domains = Vec::new();
        for ending in input.endings.as_deref().unwrap_or(&ENDINGS) {
            let name = format!("{}.{ending}", input.query);
            domains.push(Offer {
                available: self.is_free(&name).await?,
                price: pricing::domain_price(&name),
                name,
            });
        }
        Ok(SearchOutput { domains })
    }

    async fn check(&self, _: Context, input: CheckInput) -> Result<CheckOutput, Problem> {
        let available = self.is_free(&input.name).await?;
        Ok(CheckOutput { available })
    }

    async fn register(
        &self,
        context: Context,
        input: RegisterInput,
    ) -> Result<Domain, RegisterError> {
        let (RegisterInput { name, service_id }, tenant) = (input, tenant(&context));
        let mut tx = self.database.begin(tenant).await?;
        database::service(&mut *tx, tenant, &service_id).await?;
        let added = query("INSERT INTO domains VALUES ($1, $2, $3) ON CONFLICT DO NOTHING")
            .bind(&name)
            .bind(tenant)
            .bind(&service_id)
            .execute(&mut *tx)
            .await
            .map_err(Problem::internal)?;
        if added.rows_affected() == 0 {
            return Err(RegisterError::NameTaken);
        }
        context.log(format!("Bought {name} for {} credits.", context.price()));
        Ok(fence::commit(tx, &context, Domain { name, service_id }).await?)
    }

    async fn recover_register(&self, context: Context) -> Result<Recovery<Domain>, Problem> {
        self.database.recover(&context).await
    }
}

impl App {
    async fn is_free(&self, name: &str) -> Result<bool, Problem> {
        let found = query("SELECT name FROM domains WHERE name = $1")
            .bind(name)
            .fetch_optional(self.database.pool().await?)
            .await
            .map_err(Problem::internal)?;
        Ok(found.is_none())
    }
}
