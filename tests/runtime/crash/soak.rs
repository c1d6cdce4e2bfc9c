//! Two servers under load, while signals and outages of the store fall at seeded times.
//!
//! `OPGEN_TEST_FAULTS` sets their number, and `OPGEN_TEST_SEED` the seed. With the first, the test
//! must run by itself, since it also stops a PostgreSQL that `tests/interop/checks/fleet` started.

use std::collections::BTreeMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use fastrand::Rng;
use futures_util::future::join_all;
use sqlx::Executor;
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::load::{self, Ledger};
use super::{BUDGET, audit, setting};
use crate::server::process::{Process, Program};
use crate::state::customer::Customer;
use crate::state::shop::DOCUMENTS;
use crate::support::{Server, parse};

const FLAGS: &str =
    "--lease 500ms --grace 200ms --max-attempts 3 --backoff 10ms --max-pending-approvals 1000";
const IMPATIENT: &str = "--store-timeout 1s";
const CALLERS: [(&str, &str); 4] = [
    ("ada", ""),
    ("bob", ""),
    ("cy", "--tenant north"),
    ("dan", "--tenant north"),
];
/// Of each caller, at once.
const REQUESTS: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Kill,
    Terminate,
    Freeze,
    LockStore,
    StopStore,
}

struct Site<'a> {
    program: &'a Program,
    processes: [Process; 2],
    servers: &'a Mutex<Vec<Server>>,
}

/// A server does not start while its store is slow to answer, so this insists like a supervisor.
async fn start(program: &Program, flags: &str) -> (Process, Server) {
    for _ in 0..20 {
        let process = program.start(&mut program.serve(&format!("{FLAGS} {flags}")));
        if process.has_logged("listening on ").await {
            let server = process.server().await;
            return (process, server);
        }
    }
    panic!("the server does not start");
}

impl Site<'_> {
    async fn suffer(&mut self, fault: Fault, rng: &mut Rng) {
        let at = rng.usize(..2);
        // Mostly brief, and at times past the lease and the store's timeout.
        let longest = if rng.u8(..5) == 0 { 1500 } else { 300 };
        let (process, time) = (
            &mut self.processes[at],
            Duration::from_millis(rng.u64(..longest)),
        );
        match fault {
            Fault::Kill | Fault::Terminate => {
                process.signal(if fault == Fault::Kill { "KILL" } else { "TERM" });
                assert_eq!(
                    process.status().await,
                    (fault == Fault::Terminate).then_some(0)
                );
                let (next, server) = start(self.program, IMPATIENT).await;
                (*process, self.servers.lock().unwrap()[at]) = (next, server);
            }
            Fault::Freeze => {
                process.signal("STOP");
                sleep(time).await;
                process.signal("CONT");
            }
            Fault::LockStore => {
                let mut other = self.program.backend.lock().await;
                sleep(time).await;
                other.execute("ROLLBACK").await.unwrap();
            }
            Fault::StopStore => {
                crate::fleet::servers("stop", "postgres").await;
                sleep(time).await;
                crate::fleet::servers("start", "postgres").await;
            }
        }
    }
}

#[tokio::test]
async fn no_fault_loses_an_answer_repeats_a_call_or_miscounts_a_budget() {
    let (count, began) = (setting("OPGEN_TEST_FAULTS"), Instant::now());
    let mut rng = Rng::with_seed(setting("OPGEN_TEST_SEED").unwrap_or(1) as u64);
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let mut faults = [
        Fault::Kill,
        Fault::Terminate,
        Fault::Freeze,
        Fault::LockStore,
    ]
    .repeat(2);
    if count.is_some()
        && std::env::var("OPGEN_TEST_SERVERS").is_ok()
        && program.backend.store.starts_with("postgres")
    {
        faults.push(Fault::StopStore);
    }
    let ((first, one), (second, two)) = (
        start(&program, IMPATIENT).await,
        start(&program, IMPATIENT).await,
    );
    let customer = |flags: String| Customer::new(&program, &one, &flags);
    let callers = CALLERS.map(|(name, tenant)| {
        customer(format!(
            "--name {name} {tenant} --kind agent --budget {BUDGET}"
        ))
    });
    let reviewers = ["", "--tenant north"]
        .map(|it| customer(format!("--name rita {it} --kind human --scope ops:approve")));
    program.json(&format!("budgets set --tenant north {BUDGET}"));

    let (servers, ledgers) = (
        Mutex::new(vec![one, two]),
        CALLERS.map(|_| Mutex::<Ledger>::default()),
    );
    let (calm, done) = (CancellationToken::new(), CancellationToken::new());
    let somewhere = |caller: &Customer, rng: &mut Rng| {
        caller.at(rng.choice(&*servers.lock().unwrap()).unwrap())
    };
    let shop = async |(at, mut rng): (usize, Rng)| {
        while !calm.is_cancelled() {
            let key = ledgers[at].lock().unwrap().pick(&mut rng);
            let _repeated_later = load::ask(
                &ledgers[at],
                &somewhere(&callers[at], &mut rng),
                key,
                rng.bool(),
            )
            .await;
            sleep(Duration::from_millis(rng.u64(..60))).await;
        }
    };
    let review = async |(rita, mut rng): (&Customer, Rng)| {
        loop {
            let _gone = load::review(&ledgers[0], &somewhere(rita, &mut rng)).await;
            sleep(Duration::from_millis(20)).await;
        }
    };
    let shopping = join_all(
        Vec::from_iter((0..CALLERS.len() * REQUESTS).map(|n| (n % CALLERS.len(), rng.fork())))
            .into_iter()
            .map(shop),
    );
    let reviewing = join_all(reviewers.each_ref().map(|it| (it, rng.fork())).map(review));

    let mut site = Site {
        program: &program,
        processes: [first, second],
        servers: &servers,
    };
    let mut fell = BTreeMap::<_, u32>::new();
    let trial = async {
        let suffering = async {
            // In rounds, so that a short run has each kind.
            for n in 0..count.unwrap_or(faults.len() * 2) {
                if n % faults.len() == 0 {
                    rng.shuffle(&mut faults);
                }
                sleep(Duration::from_millis(rng.u64(..200))).await;
                site.suffer(faults[n % faults.len()], &mut rng).await;
                *fell.entry(faults[n % faults.len()]).or_default() += 1;
            }
            calm.cancel();
        };
        tokio::join!(shopping, suffering);
        let (process, server) = start(&program, "--store-timeout 1m").await;
        join_all(
            callers
                .iter()
                .zip(&ledgers)
                .map(async |(ada, it)| load::settle(it, &ada.at(&server)).await),
        )
        .await;
        done.cancel();
        (process, server)
    };
    let ((_process, server), _) = tokio::join!(trial, done.run_until_cancelled(reviewing));

    let receipts = program
        .backend
        .texts("SELECT receipt FROM opgen_receipts")
        .await;
    let (runs, receipts) = (
        program.runs(),
        Vec::from_iter(receipts.iter().map(|it| parse(it))),
    );
    let (mut endings, mut spent) = (BTreeMap::<_, usize>::new(), Vec::new());
    for ((name, _), ledger) in CALLERS.iter().zip(&ledgers) {
        let own = |all: &[serde_json::Value]| {
            Vec::from_iter(all.iter().filter(|it| it["caller"] == *name).cloned())
        };
        let (ended, credits) =
            audit::audit(&ledger.lock().unwrap().orders, &own(&runs), &own(&receipts));
        ended
            .into_iter()
            .for_each(|(how, count)| *endings.entry(how).or_default() += count);
        let select =
            format!("SELECT CAST(credits AS TEXT) FROM opgen_budgets WHERE caller = '{name}'");
        assert_eq!(
            program.backend.texts(&select).await,
            [(BUDGET - credits).to_string()]
        );
        spent.push(credits);
    }
    assert_eq!(
        callers[2].at(&server).remaining().await,
        BUDGET - spent[2] - spent[3]
    );
    assert!(
        endings.contains_key("call succeeded, runs: 1")
            && endings.contains_key("task succeeded, runs: 1")
    );
    println!(
        "{fell:?} in {:.0?}\n{} keys, {} credits: {endings:#?}",
        began.elapsed(),
        receipts.len(),
        spent.iter().sum::<u64>()
    );
}
