//! SIGKILL at each point of the call path, under load, loses nothing and repeats nothing.
//!
//! `OPGEN_TEST_KILLS` sets the number of kills, and `OPGEN_TEST_SEED` the seed. `--nocapture` shows
//! where they fell and how the calls ended.

mod audit;
mod example;
pub mod hosting;
mod load;
mod plans;
mod soak;
pub mod trap;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use load::Ledger;
use tokio::task::JoinSet;

use crate::server::process::Program;
use crate::state::customer::Customer;
use crate::state::shop::DOCUMENTS;
use crate::support::{Server, parse};

const BUDGET: u64 = 1_000_000_000;
const CALLERS: usize = 4;
const FLAGS: &str =
    "--lease 200ms --max-attempts 3 --max-pending-approvals 1000 --store-timeout 1m";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Kill {
    /// When this message is logged, after a seeded number of calls have passed it.
    At(&'static str),
    /// When it is logged for the call that an earlier kill left running.
    Recovering(&'static str),
    /// After a seeded time, which can fall inside a commit.
    Serving,
    Starting,
}

/// In this order, since a recovery needs the call that the kill before it cut off.
const KILLS: [Kill; 22] = [
    Kill::At("deciding"),
    Kill::At("committing claim"),
    Kill::At("committed claim"),
    Kill::At("effect of a call"),
    Kill::At("committing answer"),
    Kill::Recovering("committing ending"),
    Kill::Recovering("committed ending"),
    Kill::At("committed answer"),
    Kill::At("call"),
    Kill::Serving,
    Kill::At("committing task"),
    Kill::At("committed task"),
    Kill::At("committing verdict"),
    Kill::At("committed verdict"),
    Kill::Serving,
    Kill::At("committing attempt"),
    Kill::At("committed attempt"),
    Kill::At("effect of a task"),
    Kill::At("committing result"),
    Kill::At("committed result"),
    Kill::Serving,
    Kill::Starting,
];

struct Trial {
    program: Program,
    ada: Customer,
    rita: Customer,
    ledger: Arc<Mutex<Ledger>>,
    rng: Rng,
}

impl Trial {
    /// The reviewer and this many callers, each at work until the server is gone.
    fn load(&mut self, server: &Server, callers: usize) -> JoinSet<bool> {
        let mut load = JoinSet::new();
        for _ in 0..callers {
            let (ledger, ada, rng) = (self.ledger.clone(), self.ada.at(server), self.rng.fork());
            load.spawn(async move { load::shop(&ledger, &ada, rng).await.is_ok() });
        }
        let (ledger, rita) = (self.ledger.clone(), self.rita.at(server));
        load.spawn(async move { load::review(&ledger, &rita).await.is_ok() });
        load
    }

    async fn crash(&mut self, kill: Kill) {
        let mut serve = self.program.serve(FLAGS);
        let trap = match kill {
            Kill::At(message) => format!("{} {message}", self.rng.u8(1..=4)),
            Kill::Recovering(message) => format!("1 {message}"),
            Kill::Serving | Kill::Starting => "1 never".to_owned(),
        };
        let process = self.program.start(serve.env(trap::VARIABLE, trap));
        if kill == Kill::Starting {
            tokio::time::sleep(Duration::from_micros(self.rng.u64(..30_000))).await;
            return drop(process.kill());
        }
        let load = self.load(&process.server().await, CALLERS);
        match kill {
            Kill::Serving => tokio::time::sleep(Duration::from_millis(self.rng.u64(20..200))).await,
            _ => drop(process.logged(trap::SPRUNG).await),
        }
        process.kill();
        load.join_all().await;
    }

    /// Brings every order to its end and repeats each once more. Gives the credits that are left.
    async fn settle(&mut self) -> u64 {
        let process = self.program.start(&mut self.program.serve(FLAGS));
        let server = process.server().await;
        let (reviewing, ada) = (self.load(&server, 0), self.ada.at(&server));
        load::settle(&self.ledger, &ada).await;
        let remaining = ada.remaining().await.as_u64().unwrap();
        process.kill();
        reviewing.join_all().await;
        remaining
    }
}

fn setting(name: &str) -> Option<usize> {
    std::env::var(name).ok().map(|it| it.parse().unwrap())
}

#[tokio::test]
async fn no_kill_loses_an_answer_repeats_a_call_or_miscounts_a_budget() {
    let count = setting("OPGEN_TEST_KILLS").unwrap_or(KILLS.len());
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let customer =
        |flags: &str| Customer::new(&program, &Server::at(*DOCUMENTS, String::new()), flags);
    let mut trial = Trial {
        ada: customer(&format!("--name ada --kind agent --budget {BUDGET}")),
        rita: customer("--name rita --kind human --scope ops:approve"),
        program,
        ledger: Arc::default(),
        rng: Rng::with_seed(setting("OPGEN_TEST_SEED").unwrap_or(1) as u64),
    };
    let mut fell = BTreeMap::<_, u32>::new();
    for kill in KILLS.into_iter().cycle().take(count) {
        trial.crash(kill).await;
        *fell
            .entry(format!("{kill:?}").replace('"', ""))
            .or_default() += 1;
    }
    let remaining = trial.settle().await;

    let receipts = trial
        .program
        .backend
        .texts("SELECT receipt FROM opgen_receipts")
        .await;
    let receipts = Vec::from_iter(receipts.iter().map(|it| parse(it)));
    let orders = &trial.ledger.lock().unwrap().orders;
    let (endings, spent) = audit::audit(orders, &trial.program.runs(), &receipts);
    assert_eq!(BUDGET - remaining, spent);
    println!(
        "{count} kills: {fell:#?}\n{} keys, {spent} credits: {endings:#?}",
        orders.len()
    );
}
