//! A service whose handler and recovery each test writes, on the chosen store and engine.

use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use hosting_api::runtime::generated::Documents;
use hosting_api::runtime::{
    Account, Admin, Caller, CallerKind, Context, Jobs, Problem, Recovery, Service,
};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::server::process::Program;
use crate::state::customer::Customer;
use crate::state::shop::{SETTINGS, eventually};
use crate::support::{self, Server, parse};

pub const RECORDS: &str = include_str!("records.yaml");
pub static DOCUMENTS: LazyLock<Documents> = LazyLock::new(|| support::compile(SETTINGS, RECORDS));

/// What the application's code has noted, in order.
#[derive(Clone, Default)]
pub struct Diary(Arc<Mutex<Vec<String>>>);

impl Diary {
    /// Says how often it has been noted now.
    pub fn note(&self, line: impl Into<String>) -> usize {
        let line = line.into();
        self.0.lock().unwrap().push(line.clone());
        self.count(&line)
    }

    pub fn count(&self, line: &str) -> usize {
        self.lines().iter().filter(|it| *it == line).count()
    }

    pub fn lines(&self) -> Vec<String> {
        self.0.lock().unwrap().clone()
    }

    pub async fn until(&self, line: &str, count: usize) {
        let (diary, line) = (self.clone(), line.to_owned());
        eventually(move || std::future::ready((diary.count(&line) >= count).then_some(()))).await;
    }
}

/// Its first run fails as the mode says. Any later one succeeds.
pub async fn fails_once(diary: Diary, _: Context, input: Value) -> Result<Value, Problem> {
    let run = diary.note("run");
    match input["mode"].as_str().unwrap_or_default() {
        "always" => Err(Problem::internal("it always fails")),
        _ if run > 1 => Ok(json!({"run": run})),
        "panic" => panic!("after the effect"),
        "hang" => std::future::pending().await,
        "internal" => Err(Problem::internal("the database has gone")),
        "invalid" => Ok(json!({"run": "none"})),
        _ => Ok(json!({"run": run})),
    }
}

pub fn service<R, S>(
    diary: &Diary,
    handler: impl Fn(Diary, Context, Value) -> R + Send + Sync + 'static,
    recovery: impl Fn(Diary, Context) -> S + Send + Sync + 'static,
) -> Service
where
    R: Future<Output = Result<Value, Problem>> + Send + 'static,
    S: Future<Output = Result<Recovery<Value>, Problem>> + Send + 'static,
{
    let (own, other) = (diary.clone(), diary.clone());
    let handler = move |context, input| handler(own.clone(), context, input);
    quick(support::recovering(*DOCUMENTS, handler, move |context| {
        recovery(other.clone(), context)
    }))
}

pub fn quick(service: Service) -> Service {
    service.limits(|limits| {
        (limits.backoff, limits.lease) = (Duration::from_millis(10), Duration::from_millis(500));
        limits.max_attempts = 2;
    })
}

pub async fn unknown(_: Diary, _: Context) -> Result<Recovery<Value>, Problem> {
    Ok(Recovery::Unknown)
}

pub struct Stall {
    pub admin: Admin,
    pub jobs: Jobs,
    pub server: Server,
    /// The server has a runtime of its own, so that a test can end it in mid-call.
    runtime: Option<Runtime>,
    pub program: Arc<Program>,
}

impl Drop for Stall {
    fn drop(&mut self) {
        let runtime = self.runtime.take();
        std::thread::spawn(move || drop(runtime)).join().unwrap();
    }
}

impl Stall {
    pub async fn open(service: Service) -> Self {
        Self::on(
            Program::on_chosen_backend(*DOCUMENTS).await.into(),
            service,
            true,
        )
        .await
    }

    /// Drops every running call where it stands, and serves `next` on the same store.
    pub async fn crash(self, next: Service, has_worker: bool) -> Self {
        let program = Arc::clone(&self.program);
        drop(self);
        Self::on(program, next, has_worker).await
    }

    async fn on(program: Arc<Program>, service: Service, has_worker: bool) -> Self {
        let runtime = Runtime::new().unwrap();
        let service = (service
            .store(&program.backend.store)
            .engine(&program.backend.engine))
        .artifacts(program.folder().join("files").to_str().unwrap());
        let starting = runtime.spawn(async move {
            let (router, worker) = service.start().await.unwrap();
            let handles = (worker.admin().unwrap(), worker.jobs());
            if has_worker {
                tokio::spawn(worker.run(std::future::pending()));
            }
            (handles, support::listen(router).await)
        });
        let ((admin, jobs), url) = starting.await.unwrap();
        Self {
            admin,
            jobs,
            server: Server::at(*DOCUMENTS, url),
            runtime: Some(runtime),
            program,
        }
    }

    pub async fn holder(&self, caller: &Caller) -> Customer {
        let made = self.admin.create_token(caller).await.unwrap();
        Customer {
            server: self.server.with_token(&made.token),
            token: made.token,
            token_id: made.id,
        }
    }

    /// The agent `ada` of this tenant, with 100 credits.
    pub async fn agent(&self, tenant: &str) -> Customer {
        let ada = Caller::new("ada", CallerKind::Agent).with_tenant(tenant);
        self.admin
            .add_credits(&Account::from(&ada), 100, "welcome")
            .await
            .unwrap();
        self.holder(&ada).await
    }

    pub async fn reviewer(&self, tenant: &str) -> Customer {
        let rita = Caller::new("rita", CallerKind::Human).with_scopes(["ops:approve"]);
        self.holder(&rita.with_tenant(tenant)).await
    }

    /// Oldest first.
    pub async fn receipts(&self) -> Vec<Value> {
        let select = "SELECT receipt FROM opgen_receipts ORDER BY created_at, id";
        self.program
            .backend
            .texts(select)
            .await
            .iter()
            .map(|it| parse(it))
            .collect()
    }

    /// These members of each receipt.
    pub async fn receipted(&self, members: &[&str]) -> Value {
        let part = |it: &Value| Value::from_iter(members.iter().map(|name| it[name].clone()));
        self.receipts().await.iter().map(part).collect()
    }

    /// The kind and the credits of each entry. They must add up.
    pub async fn ledger(&self, account: &Account) -> Value {
        let (entries, mut sum) = (self.admin.ledger(account, 0, 10_000).await.unwrap(), 0);
        for (number, entry) in (1..).zip(&entries) {
            sum += entry.credits;
            assert_eq!((entry.number, entry.balance), (number, sum as u64));
        }
        let balance = self.admin.balance(account).await.unwrap();
        assert_eq!(balance.map_or(0, |it| it.credits), sum as u64);
        entries
            .iter()
            .map(|it| json!([it.kind, it.credits]))
            .collect()
    }
}

/// Repeats a call while it is in progress.
pub async fn repeat(
    caller: &Customer,
    operation: &str,
    key: &str,
    input: Value,
) -> Result<Value, Value> {
    let ask = async || {
        let answer = caller.call(operation, key, input.clone()).await;
        Some(answer).filter(|it| !it.as_ref().is_err_and(|it| it["code"] == "in_progress"))
    };
    eventually(ask).await
}

/// Sends a call whose answer will not come.
pub fn abandon(caller: &Customer, operation: &str, key: &str, input: Value) {
    tokio::spawn(caller.request(operation, key, input).send());
}
