//! Staff: an operation that no customer can see or call, and a job that it starts.

use hosting_api::runtime::{Context, Problem, Recovery, fence};
use hosting_api::staff::{DRAIN, DrainInput, Handlers, SuspendInput};
use hosting_api::types::{Project, Suspension};
use sqlx::query;

use crate::database::{self, tenant};
use crate::{App, projects};

impl Handlers for App {
    /// The job is started after the commit, so that a call which never happened leaves none.
    async fn suspend(&self, context: Context, input: SuspendInput) -> Result<Suspension, Problem> {
        let mut tx = self.database.begin(tenant(&context)).await?;
        let mut project = database::project(&mut *tx, tenant(&context), &input.project_id).await?;
        project.budget = 0;
        projects::save(&mut tx, tenant(&context), &project).await?;
        let project = fence::commit(tx, &context, project).await?;
        start_drain(&context, project).await
    }

    /// It finishes what the call has begun. The job starts once, since its key is the call's.
    async fn recover_suspend(&self, context: Context) -> Result<Recovery<Suspension>, Problem> {
        Ok(match self.database.recover(&context).await? {
            Recovery::Happened(project) => {
                Recovery::Happened(start_drain(&context, project).await?)
            }
            Recovery::Never => Recovery::Never,
            Recovery::SecretLost | Recovery::Unknown => Recovery::Unknown,
        })
    }

    async fn drain(&self, context: Context, input: DrainInput) -> Result<(), Problem> {
        let mut tx = self.database.begin(tenant(&context)).await?;
        query("UPDATE services SET status = 'stopped' WHERE tenant = $1 AND project_id = $2")
            .bind(tenant(&context))
            .bind(input.project_id)
            .execute(&mut *tx)
            .await
            .map_err(Problem::internal)?;
        fence::commit(tx, &context, ()).await
    }

    async fn recover_drain(&self, context: Context) -> Result<Recovery<()>, Problem> {
        self.database.recover(&context).await
    }
}

async fn start_drain(context: &Context, project: Project) -> Result<Suspension, Problem> {
    let Project { id, name, .. } = project;
    let drain = DrainInput {
        project_id: id.clone(),
    };
    let task = context.enqueue(DRAIN, &drain, context.stable_key()).await;
    // The budget is gone already, and a refusal would promise that nothing was done.
    let task_id = task.map_err(Problem::internal)?.id;
    Ok(Suspension { id, name, task_id })
}
