//! Services: a stream, and a secret that is shown once. The launch has a file of its own.

use hosting_api::runtime::uuid::Uuid;
use hosting_api::runtime::{Context, Items, Problem, Recovery, fence};
use hosting_api::services::{
    Estimate, EstimateInput, Handlers, LaunchError, LaunchInput, ListInput, ListOutput,
    RotateSecretInput, Secret, Sighting, StopInput, WatchInput,
};
use hosting_api::types::{Service, Size, Status};
use sha2::{Digest, Sha256};
use sqlx::query;

use crate::database::{self, tenant};
use crate::{App, launch, pricing};

impl Handlers for App {
    async fn estimate(&self, context: Context, input: EstimateInput) -> Result<Estimate, Problem> {
        let size = input.size.unwrap_or(Size::Medium);
        let price = pricing::launch_price(size);
        Ok(Estimate {
            price,
            monthly_cost: pricing::monthly_cost(size),
            needs_approval: pricing::needs_approval(context.caller(), price),
        })
    }

    async fn launch(&self, context: Context, input: LaunchInput) -> Result<Service, LaunchError> {
        launch::run(&self.database, context, input).await
    }

    async fn recover_launch(&self, context: Context) -> Result<Recovery<Service>, Problem> {
        launch::give_up(&self.database, &context).await
    }

    async fn list(&self, context: Context, input: ListInput) -> Result<ListOutput, Problem> {
        let (pool, tenant) = (self.database.pool().await?, tenant(&context));
        database::project(pool, tenant, &input.project_id).await?;
        let mut services = database::services_of(pool, tenant, &input.project_id).await?;
        services.retain(|service| input.status.is_none_or(|wanted| service.status == wanted));
        Ok(ListOutput { services })
    }

    /// An error before the items is the response's status. The loop is dropped when the caller leaves.
    async fn watch(&self, context: Context, input: WatchInput) -> Result<Items<Sighting>, Problem> {
        let (pool, id) = (self.database.pool().await?.clone(), input.service_id);
        let mut status = database::service(&pool, tenant(&context), &id)
            .await?
            .status;
        Ok(Items::generate(async move |sink| {
            sink.send(Sighting { status }).await;
            while status == Status::Starting {
                tokio::time::sleep(launch::BOOT_TIME / 4).await;
                status = database::service(&pool, tenant(&context), &id)
                    .await?
                    .status;
                sink.send(Sighting { status }).await;
            }
            Ok(())
        }))
    }

    async fn stop(&self, context: Context, input: StopInput) -> Result<(), Problem> {
        let tenant = tenant(&context);
        let mut tx = self.database.begin(tenant).await?;
        let service = database::service(&mut *tx, tenant, &input.service_id).await?;
        query("UPDATE services SET status = 'stopped' WHERE tenant = $1 AND id = $2")
            .bind(tenant)
            .bind(service.id)
            .execute(&mut *tx)
            .await
            .map_err(Problem::internal)?;
        tx.commit().await.map_err(Problem::internal)
    }

    /// Neither the runtime nor the fence stores or logs the secret.
    async fn rotate_secret(
        &self,
        context: Context,
        input: RotateSecretInput,
    ) -> Result<Secret, Problem> {
        let (tenant, secret) = (tenant(&context), Uuid::new_v4().simple().to_string());
        let mut tx = self.database.begin(tenant).await?;
        let service = database::service(&mut *tx, tenant, &input.service_id).await?;
        let insert = "INSERT INTO secrets SELECT $1, $2, COALESCE(MAX(version), 0) + 1, $3
            FROM secrets WHERE tenant = $1 AND service_id = $2";
        query(insert)
            .bind(tenant)
            .bind(service.id)
            .bind(hex::encode(Sha256::digest(&secret)))
            .execute(&mut *tx)
            .await
            .map_err(Problem::internal)?;
        fence::commit(tx, &context, Secret { secret }).await
    }

    async fn recover_rotate_secret(&self, context: Context) -> Result<Recovery<Secret>, Problem> {
        self.database.recover(&context).await
    }
}
