//! Staff: an operation that no customer can see or call, and a job that it starts.

use hosting_api::runtime::{Context, Problem};
use hosting_api::staff::{DRAIN, DrainInput, Handlers, SuspendInput};
use hosting_api::types::{Status, Suspension};

use crate::App;

impl Handlers for App {
    async fn suspend(&self, context: Context, input: SuspendInput) -> Result<Suspension, Problem> {
        let (id, name) = self.database.write::<_, Problem>(&context, |data| {
            let project = data.project(&input.project_id)?;
            project.budget = 0;
            Ok((project.id.clone(), project.name.clone()))
        })?;
        let drain = DrainInput {
            project_id: input.project_id,
        };
        let task = context.enqueue(DRAIN, &drain, context.stable_key()).await;
        // The budget is gone already, and a refusal would promise that nothing was done.
        let task_id = task.map_err(Problem::internal)?.id;
        Ok(Suspension { id, name, task_id })
    }

    async fn drain(&self, context: Context, input: DrainInput) -> Result<(), Problem> {
        self.database.write(&context, |data| {
            let own = data
                .services
                .iter_mut()
                .filter(|it| it.project_id == input.project_id);
            own.for_each(|service| service.status = Status::Stopped);
            Ok(())
        })
    }
}
