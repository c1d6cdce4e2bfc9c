//! The one place that chooses the store and the task engine which the tests of state run on.
//!
//! | variable | default | or |
//! |---|---|---|
//! | `OPGEN_TEST_STORE` | an SQLite file | `postgres://…/DATABASE`; each test creates a database beside it |
//! | `OPGEN_TEST_ENGINE` | leases on the store | `temporal://…`, passed on as it is |

use std::path::Path;
use std::process::Command;

use sqlx::{AnyConnection, AssertSqlSafe, Connection, Executor};

/// An empty store of one test's own, and what delivers its tasks.
#[derive(Clone)]
pub struct Backend {
    pub store: String,
    /// Empty for leases.
    pub engine: String,
}

impl Backend {
    pub async fn chosen(folder: &Path) -> Self {
        let mut backend = Self::sqlite(folder);
        backend.engine = std::env::var("OPGEN_TEST_ENGINE").unwrap_or_default();
        if let Ok(url) = std::env::var("OPGEN_TEST_STORE") {
            let name = format!("opgen_test_{:x}", fastrand::u64(..));
            let create = AssertSqlSafe(format!("CREATE DATABASE {name}"));
            connect(&url).await.execute(create).await.unwrap();
            let mut url = reqwest::Url::parse(&url).unwrap();
            url.set_path(&name);
            backend.store = url.into();
        }
        backend
    }

    /// For a test that is about SQLite itself, or about no store in particular.
    pub fn sqlite(folder: &Path) -> Self {
        Self {
            store: format!("sqlite:{}", folder.join("store.db").display()),
            engine: String::new(),
        }
    }

    pub async fn connect(&self) -> AnyConnection {
        connect(&self.store).await
    }

    /// A connection that keeps every writer out until it says `ROLLBACK`.
    pub async fn lock(&self) -> AnyConnection {
        let lock = match self.store.starts_with("sqlite:") {
            true => "BEGIN EXCLUSIVE",
            false => "BEGIN; LOCK TABLE opgen_runs, opgen_approvals IN EXCLUSIVE MODE",
        };
        let mut connection = self.connect().await;
        connection.execute(lock).await.unwrap();
        connection
    }

    /// The one column of text that `select` gives.
    pub async fn texts(&self, select: &str) -> Vec<String> {
        let select = sqlx::query_scalar(AssertSqlSafe(select.to_owned()));
        select.fetch_all(&mut self.connect().await).await.unwrap()
    }

    /// All that the store holds: for SQLite every byte of its files, deleted rows included.
    pub async fn contents(&self) -> String {
        if let Some(path) = self.store.strip_prefix("sqlite:") {
            // By another process, since closing a file here would release the server's locks on it.
            let files = [path.to_owned(), format!("{path}-wal")];
            let read = Command::new("cat").args(files).output().unwrap();
            return String::from_utf8_lossy(&read.stdout).into_owned();
        }
        let tables = "SELECT tablename::text FROM pg_tables WHERE tablename LIKE 'opgen%'";
        let mut rows = Vec::new();
        for table in self.texts(tables).await {
            rows.extend(self.texts(&format!("SELECT t::text FROM {table} t")).await);
        }
        rows.concat()
    }
}

async fn connect(url: &str) -> AnyConnection {
    sqlx::any::install_default_drivers();
    AnyConnection::connect(url).await.unwrap()
}
