//! The example under SIGKILL: no outcome stays unknown, and each success has exactly one effect.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use tokio::task::JoinSet;

use super::hosting::Hosting;
use super::{setting, trap};
use crate::state::customer::Customer;
use crate::state::shop::{eventually, text};
use crate::support::{Server, parse};

const BUDGET: i64 = 1_000_000_000;
/// Two attempts, so that tasks run out of them.
const FLAGS: &str = "--lease 200ms --backoff 10ms --max-attempts 2 --store-timeout 1m";
const CALLERS: [(&str, &str); 4] = [
    ("acme", "ada"),
    ("acme", "bob"),
    ("globex", "ada"),
    ("globex", "bob"),
];

/// A kill falls when one of these is logged, or with `None` after a seeded time. If its point is not
/// reached in two seconds, it falls then.
const POINTS: [Option<&str>; 16] = [
    Some("committed claim"),
    Some("closed fence"),
    Some("committing effect"),
    Some("committed recovery"),
    Some("committed effect"),
    Some("committing verdict of a recovery"),
    None,
    Some("committing answer"),
    Some("committed verdict of a recovery"),
    Some("committed attempt"),
    Some("committing step"),
    Some("committed step"),
    Some("committing result"),
    Some("committed answer"),
    Some("committed task"),
    None,
];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Project,
    /// A project whose name is taken.
    Namesake,
    Domain,
    Launch,
    Secret,
}

#[derive(Clone, Debug)]
struct Order {
    kind: Kind,
    caller: usize,
    /// Whether its caller sends it again once it is told that it has had no effect.
    insists: bool,
    task: Option<String>,
    ending: Option<Result<Value, String>>,
}

/// An order's key, and the name of what it makes, is its position.
#[derive(Default)]
struct Orders {
    all: Vec<Order>,
    open: BTreeSet<usize>,
}

struct Gone;

async fn send(request: reqwest::RequestBuilder) -> Result<Result<Value, String>, Gone> {
    let response = request.send().await.map_err(|_| Gone)?;
    let is_ok = response.status().is_success();
    let body = parse(&response.text().await.map_err(|_| Gone)?);
    Ok(match body["code"].as_str() {
        _ if is_ok => Ok(body),
        // It has advice while its recovery goes on.
        Some("outcome_unknown") if body["detail"].is_string() => Err("in_progress".into()),
        code => Err(code.unwrap().into()),
    })
}

async fn ask(orders: &Mutex<Orders>, caller: &Customer, key: usize) -> Result<(), Gone> {
    let (order, name) = (orders.lock().unwrap().all[key].clone(), format!("n{key}"));
    let (route, input) = match order.kind {
        Kind::Project => ("v1/projects", json!({"name": name})),
        Kind::Namesake => ("v1/projects", json!({"name": "base"})),
        Kind::Domain => (
            "v1/domains",
            json!({"name": format!("{name}.dev"), "service_id": "s1"}),
        ),
        Kind::Launch => (
            "v1/projects/p1/services",
            json!({"name": name, "size": "small"}),
        ),
        Kind::Secret => ("v1/services/s1/secret", json!({})),
    };
    let ending = match &order.task {
        Some(task) => match send(
            caller
                .server
                .request(&format!("GET /_ops/tasks/{task}/result")),
        )
        .await?
        {
            Ok(result) if result["problem"].is_object() => Err(text(&result["problem"]["code"])),
            answer => answer.map(|it| it["output"].clone()),
        },
        None => send(caller.request(route, &key.to_string(), input)).await?,
    };
    let mut orders = orders.lock().unwrap();
    let order = &mut orders.all[key];
    match ending {
        Ok(view) if order.kind == Kind::Launch && order.task.is_none() => {
            order.task = Some(text(&view["id"]))
        }
        Err(code) if code == "in_progress" => {}
        Err(code) if code == "unavailable" && order.insists => order.task = None,
        ending => {
            order.ending = Some(ending);
            orders.open.remove(&key);
        }
    }
    Ok(())
}

/// Calls until the server is gone. A caller that does not insist never comes back for an immediate
/// call, so only the worker can recover that.
async fn shop(orders: Arc<Mutex<Orders>>, (index, caller): (usize, Customer), mut rng: Rng) {
    loop {
        let key = {
            let Orders { all, open } = &mut *orders.lock().unwrap();
            let own = Vec::from_iter(open.iter().filter(|it| all[**it].caller == index).copied());
            if own.len() > 5 || !own.is_empty() && rng.bool() {
                own[rng.usize(..own.len())]
            } else {
                use Kind::*;
                let kind = rng
                    .choice([
                        Project, Project, Namesake, Domain, Domain, Domain, Launch, Secret,
                    ])
                    .unwrap();
                let insists = rng.u8(..4) > 0 || kind == Secret;
                all.push(Order {
                    kind,
                    caller: index,
                    insists,
                    task: None,
                    ending: None,
                });
                open.extend((insists || kind == Launch).then_some(all.len() - 1));
                all.len() - 1
            }
        };
        if ask(&orders, &caller, key).await.is_err() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(rng.u64(..20))).await;
    }
}

/// Gives each tenant a budget, the project `p1` and the service `s1`.
async fn prepare(hosting: &Hosting, server: &Server, callers: &[Customer]) {
    for (caller, (tenant, _)) in callers.iter().zip(CALLERS).step_by(2) {
        let caller = caller.at(server);
        caller
            .call(
                "v1/projects",
                "base",
                json!({"name": "base", "budget": 1_000_000}),
            )
            .await
            .unwrap();
        let task = caller
            .start(
                "v1/projects/p1/services",
                "web",
                json!({"name": "base", "size": "small"}),
            )
            .await;
        assert_eq!(caller.result(&task).await["output"]["id"], "s1");
        hosting.admin(&format!(
            "budgets add --tenant {tenant} {BUDGET} --key first"
        ));
    }
    for (tenant, name) in CALLERS {
        hosting.admin(&format!(
            "budgets add --tenant {tenant} {name} {BUDGET} --key first"
        ));
    }
}

#[tokio::test]
async fn no_kill_leaves_an_outcome_unknown_or_an_effect_that_is_not_one_success() {
    let (hosting, orders) = (Hosting::new().await, Arc::<Mutex<Orders>>::default());
    let callers =
        CALLERS.map(|(tenant, name)| hosting.customer(&format!("--tenant {tenant} --name {name}")));
    let mut rng = Rng::with_seed(setting("OPGEN_TEST_SEED").unwrap_or(1) as u64);
    let first = hosting.program.start(&mut hosting.serve(FLAGS));
    prepare(&hosting, &first.server().await, &callers).await;
    first.kill();

    let (count, mut fell) = (
        setting("OPGEN_TEST_KILLS").unwrap_or(POINTS.len()),
        BTreeMap::<_, u32>::new(),
    );
    for point in POINTS.into_iter().cycle().take(count) {
        let is_rare = point.is_some_and(|it| it.contains("recovery") || it.contains("fence"));
        let trap = format!(
            "{} {}",
            if is_rare { 1 } else { rng.u8(1..=6) },
            point.unwrap_or("never")
        );
        let process = hosting
            .program
            .start(hosting.serve(FLAGS).env(trap::VARIABLE, trap));
        let (server, mut load) = (process.server().await, JoinSet::new());
        for (index, caller) in callers.iter().enumerate() {
            load.spawn(shop(
                orders.clone(),
                (index, caller.at(&server)),
                rng.fork(),
            ));
        }
        let longest = Duration::from_millis(point.map_or(rng.u64(20..500), |_| 2000));
        let has_sprung = tokio::time::timeout(longest, process.logged(trap::SPRUNG))
            .await
            .is_ok();
        process.kill();
        load.join_all().await;
        *fell
            .entry(point.filter(|_| has_sprung).unwrap_or("a time"))
            .or_default() += 1;
    }

    let last = hosting.program.start(&mut hosting.serve(FLAGS));
    let server = last.server().await;
    let unended = "SELECT id FROM opgen_runs WHERE ended_at IS NULL";
    eventually(async || {
        let open = orders.lock().unwrap().open.clone();
        for &key in &open {
            let caller = orders.lock().unwrap().all[key].caller;
            assert!(
                ask(&orders, &callers[caller].at(&server), key)
                    .await
                    .is_ok()
            );
        }
        (open.is_empty() && hosting.program.backend.texts(unended).await.is_empty()).then_some(())
    })
    .await;
    last.kill();
    let orders = std::mem::take(&mut orders.lock().unwrap().all);
    let endings = audit(&hosting, &orders).await;
    println!(
        "{count} kills: {fell:#?}\n{} keys: {endings:#?}",
        orders.len()
    );
}

/// Holds what callers were told against the store, the example's tables and the ledgers.
async fn audit(hosting: &Hosting, orders: &[Order]) -> BTreeMap<String, u32> {
    assert_eq!(hosting.admin("outcomes list"), json!({"outcomes": []}));
    let store = &hosting.program.backend;
    let succeeded = "SELECT call_key FROM opgen_runs WHERE status = 'succeeded' AND call_key NOT IN ('base', 'web')";
    let succeeded = BTreeSet::from_iter(
        store
            .texts(succeeded)
            .await
            .iter()
            .map(|it| it.parse::<usize>().unwrap()),
    );
    let hashes = BTreeSet::from_iter(hosting.data.texts("SELECT sha256 FROM secrets").await);
    let (mut effects, mut spent, mut endings) = (Vec::new(), [0; 4], BTreeMap::new());
    for (key, order) in orders.iter().enumerate() {
        let (is_success, tenant) = (succeeded.contains(&key), CALLERS[order.caller].0);
        let told = match &order.ending {
            Some(Ok(_)) => "succeeded",
            Some(Err(code)) => code,
            None if is_success => "succeeded, and not asked again",
            None => "no effect, and not asked again",
        };
        let allowed = match (order.kind, is_success) {
            (Kind::Namesake, _) => &["name_taken", "no effect, and not asked again"][..],
            (Kind::Secret, true) => &["succeeded", "already_delivered"],
            (_, true) => &["succeeded", "succeeded, and not asked again"],
            (_, false) => &["unavailable", "no effect, and not asked again"],
        };
        assert!(allowed.contains(&told), "{key}: {order:?}");
        *endings
            .entry(format!("{:?} {told}", order.kind))
            .or_default() += 1;
        if let Some(Ok(output)) = order.ending.as_ref().filter(|_| order.kind == Kind::Secret) {
            let hash = String::from_iter(
                Sha256::digest(text(&output["secret"]))
                    .iter()
                    .map(|it| format!("{it:02x}")),
            );
            assert!(hashes.contains(&hash), "{key}");
        }
        let (effect, price) = match order.kind {
            _ if !is_success => continue,
            Kind::Project | Kind::Namesake => (format!("project n{key}"), 0),
            Kind::Domain => (format!("domain n{key}.dev"), 14),
            Kind::Launch => (format!("active n{key}"), 10),
            Kind::Secret => ("secret".to_owned(), 0),
        };
        effects.push(format!("{tenant} {effect}"));
        spent[order.caller] += price;
    }
    let mut rows = hosting
        .data
        .texts(
            "SELECT tenant || ' project ' || name FROM projects WHERE name <> 'base'
        UNION ALL SELECT tenant || ' domain ' || name FROM domains
        UNION ALL SELECT tenant || ' ' || status || ' ' || name FROM services WHERE name <> 'base'
        UNION ALL SELECT tenant || ' secret' FROM secrets",
        )
        .await;
    rows.sort();
    effects.sort();
    assert_eq!(rows, effects);

    let receipts = Vec::from_iter(
        store
            .texts("SELECT receipt FROM opgen_receipts")
            .await
            .iter()
            .map(|it| parse(it)),
    );
    let count = |member, value: Value| receipts.iter().filter(|it| it[member] == value).count();
    assert_eq!(
        (
            count("outcome", json!("succeeded")),
            count("outcome", json!("unknown"))
        ),
        (effects.len() + 4, 0)
    );
    endings.insert(
        "successes that a recovery found".into(),
        count("recovered", json!(true)) as u32,
    );
    let prices = BTreeMap::from_iter(
        receipts
            .iter()
            .map(|it| (text(&it["id"]), it["price"].as_i64().unwrap())),
    );
    let own = CALLERS
        .iter()
        .zip(spent)
        .map(|((tenant, name), spent)| (format!("{tenant} {name}"), spent));
    let shared = [
        ("acme".to_owned(), spent[0] + spent[1]),
        ("globex".to_owned(), spent[2] + spent[3]),
    ];
    for (account, spent) in own.chain(shared) {
        let (ledger, mut sum) = (
            hosting.admin(&format!(
                "budgets ledger --limit 1000000 --tenant {account}"
            )),
            0,
        );
        for entry in ledger["entries"].as_array().unwrap() {
            let credits = entry["receiptId"].as_str().map_or(BUDGET, |id| -prices[id]);
            sum += credits;
            assert_eq!(
                [&entry["credits"], &entry["balance"]],
                [credits, sum],
                "{account}"
            );
        }
        let balance = json!({"credits": sum, "reserved": 0, "remaining": BUDGET - spent});
        assert_eq!(
            hosting.admin(&format!("budgets show --tenant {account}")),
            balance
        );
    }
    endings.insert("credits spent".into(), spent.iter().sum::<i64>() as u32);
    endings
}
