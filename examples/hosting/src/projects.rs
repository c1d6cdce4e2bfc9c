//! Projects: an effect that happens exactly once, declared errors, pages, and a patch that tells
//! null from absent.

use hosting_api::projects::{
    CreateError, CreateInput, DeleteInput, GetInput, Handlers, ListInput, ListOutput,
    SetBudgetInput, UpdateError, UpdateInput,
};
use hosting_api::runtime::{Context, Problem, Recovery, fence};
use hosting_api::types::{Project, Region};
use sqlx::{query, query_scalar};

use crate::App;
use crate::database::{self, Transaction, tenant};

impl Handlers for App {
    async fn create(&self, context: Context, input: CreateInput) -> Result<Project, CreateError> {
        let mut tx = self.database.begin(tenant(&context)).await?;
        let project = add_project(&mut tx, tenant(&context), input).await?;
        Ok(fence::commit(tx, &context, project).await?)
    }

    async fn recover_create(&self, context: Context) -> Result<Recovery<Project>, Problem> {
        fence::recover(self.database.pool().await?, &context).await
    }

    /// The cursor is the name that a page starts at, so it outlives a deleted project.
    async fn list(&self, context: Context, input: ListInput) -> Result<ListOutput, Problem> {
        let limit = input.limit.unwrap_or(20);
        let rows =
            query("SELECT * FROM projects WHERE tenant = $1 AND name >= $2 ORDER BY name LIMIT $3")
                .bind(tenant(&context))
                .bind(input.cursor.unwrap_or_default())
                .bind(limit + 1)
                .fetch_all(self.database.pool().await?)
                .await
                .map_err(Problem::internal)?;
        let projects: sqlx::Result<Vec<_>> = rows.iter().map(database::read_project).collect();
        let mut projects = projects.map_err(Problem::internal)?;
        let next = projects
            .get(limit as usize)
            .map(|project| project.name.clone());
        projects.truncate(limit as usize);
        Ok(ListOutput { projects, next })
    }

    async fn get(&self, context: Context, input: GetInput) -> Result<Project, Problem> {
        database::project(
            self.database.pool().await?,
            tenant(&context),
            &input.project_id,
        )
        .await
    }

    async fn update(&self, context: Context, input: UpdateInput) -> Result<Project, UpdateError> {
        let tenant = tenant(&context);
        let mut tx = self.database.begin(tenant).await?;
        let mut project = database::project(&mut *tx, tenant, &input.project_id).await?;
        if let Some(name) = input.name.filter(|name| *name != project.name) {
            if is_taken(&mut tx, tenant, &name).await? {
                return Err(UpdateError::NameTaken);
            }
            project.name = name;
        }
        input.description.apply_to(&mut project.description);
        save(&mut tx, tenant, &project).await?;
        tx.commit().await.map_err(Problem::internal)?;
        Ok(project)
    }

    async fn set_budget(
        &self,
        context: Context,
        input: SetBudgetInput,
    ) -> Result<Project, Problem> {
        let tenant = tenant(&context);
        let mut tx = self.database.begin(tenant).await?;
        let mut project = database::project(&mut *tx, tenant, &input.project_id).await?;
        project.budget = input.budget;
        save(&mut tx, tenant, &project).await?;
        tx.commit().await.map_err(Problem::internal)?;
        Ok(project)
    }

    async fn delete(&self, context: Context, input: DeleteInput) -> Result<(), Problem> {
        let tenant = tenant(&context);
        let mut tx = self.database.begin(tenant).await?;
        let project = database::project(&mut *tx, tenant, &input.project_id).await?;
        query("DELETE FROM projects WHERE tenant = $1 AND id = $2")
            .bind(tenant)
            .bind(project.id)
            .execute(&mut *tx)
            .await
            .map_err(Problem::internal)?;
        tx.commit().await.map_err(Problem::internal)
    }
}

async fn add_project(
    tx: &mut Transaction,
    tenant: &str,
    input: CreateInput,
) -> Result<Project, CreateError> {
    if is_taken(tx, tenant, &input.name).await? {
        return Err(CreateError::NameTaken);
    }
    let number: i64 = query_scalar(
        "UPDATE tenants SET projects = projects + 1 WHERE tenant = $1 RETURNING projects",
    )
    .bind(tenant)
    .fetch_one(&mut **tx)
    .await
    .map_err(Problem::internal)?;
    let project = Project {
        id: format!("p{number}"),
        name: input.name,
        region: input.region.unwrap_or(Region::UsEast),
        budget: input.budget.unwrap_or(200),
        description: input.description,
    };
    save(tx, tenant, &project).await?;
    Ok(project)
}

async fn is_taken(tx: &mut Transaction, tenant: &str, name: &str) -> Result<bool, Problem> {
    let found = query("SELECT id FROM projects WHERE tenant = $1 AND name = $2")
        .bind(tenant)
        .bind(name)
        .fetch_optional(&mut **tx)
        .await
        .map_err(Problem::internal)?;
    Ok(found.is_some())
}

pub async fn save(tx: &mut Transaction, tenant: &str, project: &Project) -> Result<(), Problem> {
    let upsert = "INSERT INTO projects VALUES ($1, $2, $3, $4, $5, $6)
        ON CONFLICT (tenant, id) DO UPDATE SET name = $3, budget = $5, description = $6";
    query(upsert)
        .bind(tenant)
        .bind(&project.id)
        .bind(&project.name)
        .bind(project.region.to_string())
        .bind(project.budget)
        .bind(project.description.clone())
        .execute(&mut **tx)
        .await
        .map_err(Problem::internal)?;
    Ok(())
}
