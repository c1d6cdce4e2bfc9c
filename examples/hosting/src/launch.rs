//! A task in steps. If its process dies, it runs again from the top and skips those that are finished.

use std::time::Duration;

use hosting_api::runtime::{Context, Problem, Recovery, fence};
use hosting_api::services::{LaunchError, LaunchInput};
use hosting_api::types::{Credits, Service, Shortfall, Size, Status};
use sqlx::{query, query_scalar};

use crate::database::{self, Database, Transaction, tenant};
use crate::pricing;

/// Stands in for a provider that takes a while to start a machine.
pub const BOOT_TIME: Duration = Duration::from_millis(200);

pub async fn run(
    database: &Database,
    context: Context,
    input: LaunchInput,
) -> Result<Service, LaunchError> {
    let launch = context.stable_key().unwrap_or_default();
    let id = context
        .step("reserve", |step| reserve(database, step, launch, input))
        .await?;
    context.progress(1, 2, "Starting the machine");
    let machine = tokio::select! {
        biased;
        machine = context.step("boot", |step| boot(step, &id)) => machine?,
        // Nothing is charged for a cancelled task, so it must leave nothing behind.
        cancelled = context.cancelled() => return match give_up(database, &context).await? {
            Recovery::Happened(service) => Ok(service),
            _ => Err(cancelled.into()),
        },
    };
    context.set_provider_reference(machine);

    let mut tx = database.begin(tenant(&context)).await?;
    query("UPDATE services SET status = 'active' WHERE launch = $1 AND status = 'starting'")
        .bind(launch)
        .execute(&mut *tx)
        .await
        .map_err(Problem::internal)?;
    let service = database::service(&mut *tx, tenant(&context), &id).await?;
    Ok(fence::commit(tx, &context, service).await?)
}

/// Finds that the launch is complete, or else fences it off and undoes its steps.
pub async fn give_up(database: &Database, context: &Context) -> Result<Recovery<Service>, Problem> {
    let pool = database.pool().await?;
    match fence::recover(pool, context).await? {
        Recovery::Unknown => {
            // A real one would release its machine too.
            query("DELETE FROM services WHERE launch = $1")
                .bind(context.stable_key())
                .execute(pool)
                .await
                .map_err(Problem::internal)?;
            Ok(Recovery::Never)
        }
        found => Ok(found),
    }
}

/// The process may die between this commit and the storing of the step. The fence closes that gap.
async fn reserve(
    database: &Database,
    step: Context,
    launch: &str,
    input: LaunchInput,
) -> Result<String, LaunchError> {
    let mut tx = database.begin(tenant(&step)).await?;
    if let Some(id) = fence::committed(&mut tx, &step).await? {
        return Ok(id);
    }
    let id = add_service(&mut tx, tenant(&step), launch, input).await?;
    Ok(fence::commit(tx, &step, id).await?)
}

/// A real provider would get `step.stable_key()` as its idempotency key.
async fn boot(step: Context, id: &str) -> Result<String, Problem> {
    tokio::time::sleep(BOOT_TIME).await;
    step.log(format!("Started a machine for {id}."));
    Ok(format!("machine-{id}"))
}

/// Adds a service that is starting, if its project has room for it, and gives its id.
async fn add_service(
    tx: &mut Transaction,
    tenant: &str,
    launch: &str,
    input: LaunchInput,
) -> Result<String, LaunchError> {
    let size = input.size.unwrap_or(Size::Medium);
    let monthly_cost = pricing::monthly_cost(size);
    let project = database::project(&mut **tx, tenant, &input.project_id).await?;
    let mut running = database::services_of(&mut **tx, tenant, &project.id).await?;
    running.retain(|service| service.status != Status::Stopped);
    if running.iter().any(|service| service.name == input.name) {
        return Err(LaunchError::NameTaken);
    }
    let spent: Credits = running.iter().map(|service| service.monthly_cost).sum();
    let budget_left = (project.budget - spent).max(0);
    if monthly_cost > budget_left {
        return Err(LaunchError::ProjectFull(Shortfall { budget_left }));
    }

    let number: i64 = query_scalar(
        "UPDATE tenants SET services = services + 1 WHERE tenant = $1 RETURNING services",
    )
    .bind(tenant)
    .fetch_one(&mut **tx)
    .await
    .map_err(Problem::internal)?;
    let id = format!("s{number}");
    query("INSERT INTO services VALUES ($1, $2, $3, $4, $5, 'starting', $6, $7)")
        .bind(tenant)
        .bind(&id)
        .bind(project.id)
        .bind(input.name)
        .bind(size.to_string())
        .bind(monthly_cost)
        .bind(launch)
        .execute(&mut **tx)
        .await
        .map_err(Problem::internal)?;
    Ok(id)
}
