//! The application's own database, SQLite or PostgreSQL, and the rows that several handlers read.
//!
//! The runtime keeps its own state apart by tenant. This data is for the application to keep apart.

use std::sync::Arc;

use hosting_api::runtime::{Context, Problem, Recovery, fence};
use hosting_api::types::{Project, Service};
use serde::de::DeserializeOwned;
use sqlx::any::AnyRow;
use sqlx::{Any, AnyExecutor, AnyPool, Executor, Row, query};
use tokio::sync::OnceCell;

pub type Transaction = sqlx::Transaction<'static, Any>;

#[derive(Clone)]
pub struct Database {
    url: String,
    /// Opened by the first call, so that a command such as `tokens create` does without it.
    pool: Arc<OnceCell<AnyPool>>,
}

pub fn tenant(context: &Context) -> &str {
    context.caller().tenant().unwrap_or_default()
}

impl Database {
    pub fn at(url: String) -> Self {
        Self {
            url,
            pool: Arc::default(),
        }
    }

    pub async fn pool(&self) -> Result<&AnyPool, Problem> {
        let pool = self.pool.get_or_try_init(|| open(&self.url)).await;
        pool.map_err(Problem::internal)
    }

    /// The transactions of one tenant take turns, since each begins by writing that tenant's row.
    pub async fn begin(&self, tenant: &str) -> Result<Transaction, Problem> {
        let mut tx = self
            .pool()
            .await?
            .begin()
            .await
            .map_err(Problem::internal)?;
        query("INSERT INTO tenants (tenant) VALUES ($1) ON CONFLICT (tenant) DO UPDATE SET projects = tenants.projects")
            .bind(tenant).execute(&mut *tx).await.map_err(Problem::internal)?;
        Ok(tx)
    }

    /// The whole recovery of a handler that has its one effect through `fence::commit`.
    pub async fn recover<T: DeserializeOwned>(
        &self,
        context: &Context,
    ) -> Result<Recovery<T>, Problem> {
        fence::recover(self.pool().await?, context).await
    }
}

async fn open(url: &str) -> sqlx::Result<AnyPool> {
    sqlx::any::install_default_drivers();
    let (url, first) = match url.starts_with("sqlite:") {
        true => (format!("{url}?mode=rwc"), "PRAGMA journal_mode = WAL"),
        // Or two servers that start together would both create the tables.
        false => (url.to_owned(), "SELECT pg_advisory_xact_lock(1)"),
    };
    let pool = AnyPool::connect(&url).await?;
    let script = [first, include_str!("tables.sql"), fence::TABLE].join(";");
    pool.execute(sqlx::AssertSqlSafe(script)).await?;
    Ok(pool)
}

pub async fn project(
    database: impl AnyExecutor<'_>,
    tenant: &str,
    id: &str,
) -> Result<Project, Problem> {
    let row = query("SELECT * FROM projects WHERE tenant = $1 AND id = $2")
        .bind(tenant)
        .bind(id)
        .fetch_optional(database)
        .await
        .map_err(Problem::internal)?;
    let row = row.ok_or_else(|| Problem::not_found(format!("There is no project `{id}`.")))?;
    read_project(&row).map_err(Problem::internal)
}

pub async fn service(
    database: impl AnyExecutor<'_>,
    tenant: &str,
    id: &str,
) -> Result<Service, Problem> {
    let row = query("SELECT * FROM services WHERE tenant = $1 AND id = $2")
        .bind(tenant)
        .bind(id)
        .fetch_optional(database)
        .await
        .map_err(Problem::internal)?;
    let row = row.ok_or_else(|| Problem::not_found(format!("There is no service `{id}`.")))?;
    read_service(&row).map_err(Problem::internal)
}

/// The oldest first.
pub async fn services_of(
    database: impl AnyExecutor<'_>,
    tenant: &str,
    project_id: &str,
) -> Result<Vec<Service>, Problem> {
    let rows = query(
        "SELECT * FROM services WHERE tenant = $1 AND project_id = $2 ORDER BY length(id), id",
    )
    .bind(tenant)
    .bind(project_id)
    .fetch_all(database)
    .await
    .map_err(Problem::internal)?;
    rows.iter()
        .map(|row| read_service(row).map_err(Problem::internal))
        .collect()
}

pub fn read_project(row: &AnyRow) -> sqlx::Result<Project> {
    Ok(Project {
        id: row.try_get("id")?,
        name: row.try_get("name")?,
        region: word(row, "region")?,
        budget: row.try_get("budget")?,
        description: row.try_get("description")?,
    })
}

fn read_service(row: &AnyRow) -> sqlx::Result<Service> {
    let (name, project_id) = (row.try_get("name")?, row.try_get("project_id")?);
    Ok(Service {
        id: row.try_get("id")?,
        url: format!("https://{name}.{project_id}.hosting.example"),
        project_id,
        name,
        size: word(row, "size")?,
        status: word(row, "status")?,
        monthly_cost: row.try_get("monthly_cost")?,
    })
}

/// A generated enum, from the text that its `Display` gave.
fn word<T: DeserializeOwned>(row: &AnyRow, column: &str) -> sqlx::Result<T> {
    let text: String = row.try_get(column)?;
    serde_json::from_value(text.into()).map_err(|error| sqlx::Error::Decode(error.into()))
}
