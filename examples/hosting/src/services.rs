//! Services: a durable launch that is safe to run twice, a stream, and a secret that is shown once.

use std::time::Duration;

use hosting_api::runtime::uuid::Uuid;
use hosting_api::runtime::{Context, Items, Problem};
use hosting_api::services::{
    Estimate, EstimateInput, Handlers, LaunchError, LaunchInput, ListInput, ListOutput,
    RotateSecretInput, Secret, Sighting, StopInput, WatchInput,
};
use hosting_api::types::{Credits, Service, Shortfall, Size, Status};

use crate::database::Data;
use crate::{App, pricing};

/// Stands in for a provider that takes a while to start a machine.
const BOOT_TIME: Duration = Duration::from_millis(200);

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

    /// If the process dies anywhere in here, the task runs again from the top. So the service is
    /// saved together with the task's stable key, and a later attempt carries on with that one.
    async fn launch(&self, context: Context, input: LaunchInput) -> Result<Service, LaunchError> {
        let key = context.stable_key();
        let key = key.ok_or_else(|| Problem::internal("a task has no key"))?;
        let id = self.database.write::<_, LaunchError>(&context, |data| {
            if let Some(id) = data.launches.get(key) {
                context.log(format!("Attempt {} carries on.", context.attempt()));
                return Ok(id.clone());
            }
            let id = add_service(data, input)?;
            data.launches.insert(key.to_owned(), id.clone());
            Ok(id)
        })?;
        context.set_provider_reference(format!("machine-{id}"));

        tokio::select! {
            () = tokio::time::sleep(BOOT_TIME) => {}
            cancelled = context.cancelled() => {
                // Nothing is charged for a cancelled task, so it must leave nothing behind.
                self.database.write::<_, Problem>(&context, |data| {
                    data.remove_services(|service| service.id == id);
                    Ok(())
                })?;
                return Err(cancelled.into());
            }
        }

        self.database.write(&context, |data| {
            let service = data.service(&id)?;
            if service.status == Status::Starting {
                service.status = Status::Active;
            }
            Ok(service.clone())
        })
    }

    async fn list(&self, context: Context, input: ListInput) -> Result<ListOutput, Problem> {
        let mut data = self.database.read(&context)?;
        data.project(&input.project_id)?;
        let services = data
            .services_of(&input.project_id)
            .filter(|service| input.status.is_none_or(|wanted| service.status == wanted))
            .cloned()
            .collect();
        Ok(ListOutput { services })
    }

    /// An error before the items is the response's status. The loop is dropped when the caller leaves.
    async fn watch(&self, context: Context, input: WatchInput) -> Result<Items<Sighting>, Problem> {
        let database = self.database.clone();
        let status =
            move || Ok::<_, Problem>(database.read(&context)?.service(&input.service_id)?.status);
        let mut last = status()?;
        Ok(Items::generate(async move |sink| {
            sink.send(Sighting { status: last }).await;
            while last == Status::Starting {
                tokio::time::sleep(BOOT_TIME / 4).await;
                last = status()?;
                sink.send(Sighting { status: last }).await;
            }
            Ok(())
        }))
    }

    async fn stop(&self, context: Context, input: StopInput) -> Result<(), Problem> {
        self.database.write(&context, |data| {
            data.service(&input.service_id)?.status = Status::Stopped;
            Ok(())
        })
    }

    /// A real one would hand the secret to the machine. The runtime never stores or logs it.
    async fn rotate_secret(
        &self,
        context: Context,
        input: RotateSecretInput,
    ) -> Result<Secret, Problem> {
        self.database.read(&context)?.service(&input.service_id)?;
        let secret = Uuid::new_v4().simple().to_string();
        Ok(Secret { secret })
    }
}

/// Adds a service that is starting, if its project has room for it, and gives its id.
fn add_service(data: &mut Data, input: LaunchInput) -> Result<String, LaunchError> {
    let (project_id, name) = (input.project_id, input.name);
    let size = input.size.unwrap_or(Size::Medium);
    let monthly_cost = pricing::monthly_cost(size);

    let budget = data.project(&project_id)?.budget;
    let running: Vec<&Service> = data
        .services_of(&project_id)
        .filter(|service| service.status != Status::Stopped)
        .collect();
    if running.iter().any(|service| service.name == name) {
        return Err(LaunchError::NameTaken);
    }
    let spent: Credits = running.iter().map(|service| service.monthly_cost).sum();
    let budget_left = (budget - spent).max(0);
    if monthly_cost > budget_left {
        return Err(LaunchError::ProjectFull(Shortfall { budget_left }));
    }

    let id = data.new_id('s');
    data.services.push(Service {
        id: id.clone(),
        url: format!("https://{name}.{project_id}.hosting.example"),
        status: Status::Starting,
        project_id,
        name,
        size,
        monthly_cost,
    });
    Ok(id)
}
