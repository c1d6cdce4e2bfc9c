//! The one place that chooses the store and the task engine which the tests of state run on.
//!
//! | variable | default | or |
//! |---|---|---|
//! | `OPGEN_TEST_STORE` | an SQLite file | `postgres://…/DATABASE`; each test creates a database beside it |
//! | `OPGEN_TEST_ENGINE` | leases on the store | `temporal://…`, passed on as it is |
//! | `OPGEN_TEST_POOLER` | none | the port of a PgBouncer in front of that store |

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
            url.set_port(pooler().or(url.port())).unwrap();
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

    /// Any database, to look into it.
    pub fn at(store: String) -> Self {
        Self {
            store,
            engine: String::new(),
        }
    }

    /// Another database of the same kind, for the example's own data. Its driver can't use a pooler.
    pub async fn for_data(folder: &Path) -> Self {
        match std::env::var("OPGEN_TEST_STORE") {
            Ok(_) => Self::at(Self::chosen(folder).await.direct()),
            Err(_) => Self::at(crate::support::data_in(folder)),
        }
    }

    pub async fn execute(&self, script: &str) {
        let script = AssertSqlSafe(script.to_owned());
        self.connect().await.execute(script).await.unwrap();
    }

    /// Past a pooler, which the tests' own driver can't use.
    pub async fn connect(&self) -> AnyConnection {
        connect(&self.direct()).await
    }

    fn direct(&self) -> String {
        let mut url = self.store.clone();
        if let Ok(direct) = std::env::var("OPGEN_TEST_STORE")
            && let Some(pooler) = pooler()
        {
            let port = reqwest::Url::parse(&direct).unwrap().port().unwrap();
            url = url.replace(&format!(":{pooler}/"), &format!(":{port}/"));
        }
        url
    }

    /// A connection that keeps every writer out until it says `ROLLBACK`.
    pub async fn lock(&self) -> AnyConnection {
        let lock = match self.store.starts_with("sqlite:") {
            true => "BEGIN EXCLUSIVE",
            false => "BEGIN; LOCK TABLE opgen_runs, opgen_approvals IN EXCLUSIVE MODE",
        };
        let mut connection = self.connect().await;
        while let Err(error) = connection.execute(lock).await {
            assert!(error.to_string().contains("deadlock"), "{error}");
            connection.execute("ROLLBACK").await.unwrap();
        }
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

fn pooler() -> Option<u16> {
    Some(std::env::var("OPGEN_TEST_POOLER").ok()?.parse().unwrap())
}

async fn connect(url: &str) -> AnyConnection {
    sqlx::any::install_default_drivers();
    AnyConnection::connect(url).await.unwrap()
}
