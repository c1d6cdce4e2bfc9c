//! A service with every kind of state, a real store, and a handler that counts its runs.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::{Duration, Instant};

use hosting_api::runtime::generated::Documents;
use hosting_api::runtime::{Call, Context, Decision, Limits, Policy, Problem, Service};
use serde_json::{Value, json};
use tokio::runtime::Runtime;
use tokio::sync::Semaphore;

use super::customer::Customer;
use crate::server::process::Program;
use crate::support::{self, Server};

pub const SETTINGS: &str = "name: fixture\nallow: [unkeyed-mutation]\n";
pub const RECORDS: &str = include_str!("shop.yaml");
pub const PASSWORD: &str = "correct-horse-battery";
pub static DOCUMENTS: LazyLock<Documents> = LazyLock::new(|| support::compile(SETTINGS, RECORDS));

/// What the handler and the policy share with the test.
pub struct Till {
    /// The attempt number and the stable key of each run.
    pub runs: Mutex<Vec<(u32, String)>>,
    /// A handler in the mode `wait` or `stubborn` goes on when it gets a permit.
    pub go: Semaphore,
    /// At 0 the policy denies every call that has a cost.
    pub price: AtomicU64,
}

impl Till {
    async fn handle(&self, context: Context, input: Value) -> Result<Value, Problem> {
        let run = {
            let mut runs = self.runs.lock().unwrap();
            runs.push((context.attempt(), context.stable_key().unwrap().to_owned()));
            runs.len()
        };
        context.log("charged the card");
        context.set_provider_reference("order-7");
        match input["mode"].as_str().unwrap_or_default() {
            "wait" => tokio::select! {
                permit = self.go.acquire() => permit.unwrap().forget(),
                problem = context.cancelled() => return Err(problem),
            },
            "stubborn" => self.go.acquire().await.unwrap().forget(),
            "declined" => return Err(declared("declined")),
            "undeclared" => return Err(declared("mystery")),
            "internal" => return Err(Problem::internal("the ledger is on fire")),
            "invalid" => return Ok(json!({"run": PASSWORD})),
            "panic" => panic!("after the effect"),
            "panic-once" if run == 1 => panic!("after the effect"),
            "busy" => return Err(Problem::unavailable("Try later.")),
            "busy-once" if run == 1 => return Err(Problem::rate_limited("Try later.")),
            _ => {}
        }
        Ok(match context.operation() {
            "rotate" => json!({"run": run, "password": PASSWORD}),
            _ => json!({"run": run}),
        })
    }
}

/// A declared error as generated code hands it over: a code and nothing else.
pub fn declared(code: &str) -> Problem {
    serde_json::from_value(json!({"type": "", "code": code, "status": 0, "title": ""})).unwrap()
}

struct Pricing(Arc<Till>);

impl Policy for Pricing {
    async fn decide(&self, call: &Call<'_>) -> Result<Decision, Problem> {
        match self.0.price.load(SeqCst) {
            0 if call.cost.is_some() => Err(Problem::forbidden("The shop is closed.")),
            price => Ok(call.default_decision().with_price(price)),
        }
    }
}

pub struct Shop {
    pub till: Arc<Till>,
    pub server: Server,
    limits: fn(&mut Limits),
    /// The server has a runtime of its own, so that a test can end it in mid-call.
    runtime: Option<Runtime>,
    pub program: Program,
}

impl Drop for Shop {
    fn drop(&mut self) {
        self.crash();
    }
}

impl Shop {
    pub async fn open() -> Self {
        Self::with(|_| {}).await
    }

    pub async fn with(limits: fn(&mut Limits)) -> Self {
        Self::of(Program::on_chosen_backend(*DOCUMENTS).await, limits).await
    }

    pub async fn on_sqlite(limits: fn(&mut Limits)) -> Self {
        Self::of(Program::new(*DOCUMENTS), limits).await
    }

    async fn of(program: Program, limits: fn(&mut Limits)) -> Self {
        let till = Till {
            runs: Mutex::default(),
            go: Semaphore::new(0),
            price: AtomicU64::new(10),
        };
        let mut shop = Self {
            till: Arc::new(till),
            program,
            server: Server::at(*DOCUMENTS, String::new()),
            limits,
            runtime: None,
        };
        shop.restart().await;
        shop
    }

    pub fn service(&self, documents: Documents) -> Service {
        let till = Arc::clone(&self.till);
        let handler = move |context, input| {
            let till = Arc::clone(&till);
            async move { till.handle(context, input).await }
        };
        support::service(documents, handler)
            .policy(Pricing(Arc::clone(&self.till)))
            .store(&self.program.backend.store)
            .engine(&self.program.backend.engine)
            .limits(|limits| limits.backoff = Duration::from_millis(10))
            .limits(self.limits)
    }

    /// Drops every running call and task where it stands.
    pub fn crash(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            std::thread::spawn(move || drop(runtime)).join().unwrap();
        }
    }

    /// Crashes, and starts on another port. A caller from before must be [`moved`](Self::moved).
    pub async fn restart(&mut self) {
        self.deploy(*DOCUMENTS).await;
    }

    pub async fn deploy(&mut self, documents: Documents) {
        self.crash();
        let runtime = self
            .runtime
            .insert(Runtime::new().unwrap())
            .handle()
            .clone();
        let starting = runtime.spawn(Server::start(documents, self.service(documents)));
        self.server = Server::at(documents, starting.await.unwrap().url);
    }

    pub fn moved(&self, caller: &Customer) -> Customer {
        caller.at(&self.server)
    }

    /// Runs a command of the server's, such as `budgets set ada 5`, on the store.
    pub fn admin(&self, line: &str) -> Value {
        self.program.json(line)
    }

    pub fn customer(&self, flags: &str) -> Customer {
        Customer::new(&self.program, &self.server, flags)
    }

    /// The agent `ada`, with a budget of 100.
    pub fn agent(&self) -> Customer {
        self.customer("--name ada --kind agent --budget 100")
    }

    pub fn reviewer(&self) -> Customer {
        self.customer("--name rita --kind human --scope ops:approve")
    }

    pub fn runs(&self) -> usize {
        self.till.runs.lock().unwrap().len()
    }

    pub async fn until_runs(&self, count: usize) {
        eventually(async || (self.runs() >= count).then_some(())).await;
    }
}

pub fn text(value: &Value) -> String {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is no string"))
        .to_owned()
}

pub fn mode(mode: &str) -> Value {
    json!({"mode": mode})
}

pub fn code(answer: Result<Value, Value>) -> String {
    answer.map_or_else(|problem| text(&problem["code"]), |_| "ok".to_owned())
}

/// Asks until there is an answer. The limit only keeps a broken test from hanging.
pub async fn eventually<T>(mut ask: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        if let Some(found) = ask().await {
            return found;
        }
        assert!(
            started.elapsed() < Duration::from_secs(60),
            "it never happened"
        );
        tokio::time::sleep(Duration::from_millis(15)).await;
    }
}
