//! SIGKILL of two gateways and of their upstream, under load, sends no key upstream twice.
//!
//! `OPGEN_TEST_KILLS` sets the number of kills, and `OPGEN_TEST_SEED` the seed. `--nocapture` shows how the calls ended.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::net::{SocketAddr, TcpStream};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::Mutex;
use std::time::Duration;

use futures_util::future::join_all;
use serde_json::{Value, json};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::recorder::{free_address, json, serve};
use super::{Home, RECORDS, SETTINGS};
use crate::state::customer::Customer;
use crate::state::shop::{eventually, text};
use crate::support::parse;

const FLAGS: &str = "--lease 300ms --backoff 20ms --store-timeout 1m";
const CALLERS: usize = 8;
const ADDRESS: &str = "OPGEN_TEST_UPSTREAM";

/// The upstream, as a process that can be killed. It writes each call down before it answers.
#[test]
#[ignore = "the other test of this file runs it"]
fn upstream() {
    let Ok(address) = std::env::var(ADDRESS) else {
        return;
    };
    let journal = File::options()
        .append(true)
        .create(true)
        .open("journal")
        .unwrap();
    serve(address.parse().unwrap(), move |heard| {
        if let Ok(body) = serde_json::from_str::<Value>(&heard.body) {
            (&journal)
                .write_all(format!("{}\n", text(&body["note"])).as_bytes())
                .unwrap();
        }
        std::thread::sleep(Duration::from_millis(fastrand::u64(..40)));
        json(201, r#"{"id":1}"#)
    });
    // It ends with the test that started it.
    std::io::copy(&mut std::io::stdin(), &mut std::io::sink()).unwrap();
}

async fn start_upstream(folder: &Path, address: SocketAddr) -> Child {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command
        .args(["--ignored", "--exact", "gateway::kills::upstream"])
        .env(ADDRESS, address.to_string());
    let child = command
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .spawn()
        .unwrap();
    eventually(async || TcpStream::connect(address).ok()).await;
    child
}

type Doors = Mutex<Vec<Customer>>;

/// The status and the body of an answer from either gateway, unless that died.
async fn ask(
    doors: &Doors,
    request: impl Fn(&Customer) -> reqwest::RequestBuilder,
) -> Option<(bool, Value)> {
    let door = doors.lock().unwrap()[fastrand::usize(..2)].clone();
    let response = request(&door).send().await.ok()?;
    Some((
        response.status().is_success(),
        parse(&response.text().await.ok()?),
    ))
}

/// Repeats a call under its key, as a careful caller does, until it has an ending that stays.
async fn settle(doors: &Doors, path: &str, key: &str) -> String {
    eventually(async || {
        let (mut is_ok, mut body) =
            ask(doors, |it| it.request(path, key, json!({"note": key}))).await?;
        if is_ok && path == "later" {
            let line = format!("GET /_ops/tasks/{}/result", text(&body["id"]));
            let (_, result) = ask(doors, |it| it.server.request(&line))
                .await
                .filter(|it| it.0)?;
            (is_ok, body) = (result.get("output").is_some(), result["problem"].clone());
        }
        let ending = if is_ok {
            "ok".to_owned()
        } else {
            text(&body["code"])
        };
        (!["in_progress", "unavailable"].contains(&&*ending)).then_some(ending)
    })
    .await
}

#[tokio::test]
async fn no_key_reaches_the_upstream_twice() {
    let setting = |name, usual| std::env::var(name).map_or(usual, |it| it.parse().unwrap());
    let (kills, mut random) = (
        setting("OPGEN_TEST_KILLS", 16),
        fastrand::Rng::with_seed(setting("OPGEN_TEST_SEED", 17)),
    );
    let (home, address) = (Home::with(SETTINGS, RECORDS).await, free_address());
    let start = async || {
        home.start(&mut home.serve(&format!("http://{address}"), FLAGS))
            .await
    };
    let mut upstream = start_upstream(home.folder.path(), address).await;
    let mut gateways = [start().await, start().await];
    let bot = home.customer(&gateways[0], "--name bot --kind agent --budget 100000000");
    let doors: Doors = Mutex::new(gateways.iter().map(|it| bot.at(&it.server)).collect());

    let stop = CancellationToken::new();
    let call = async |caller: usize| {
        let (mut endings, path) = (Vec::new(), ["orders", "later"][caller % 2]);
        while !stop.is_cancelled() {
            let key = format!("{caller}-{}", endings.len());
            endings.push((path, settle(&doors, path, &key).await, key));
        }
        endings
    };
    let killing = async {
        for kill in 0..kills {
            sleep(Duration::from_millis(random.u64(50..350))).await;
            if kill % 2 == 0 {
                let victim = random.usize(..2);
                gateways[victim].child.kill().unwrap();
                gateways[victim] = start().await;
                doors.lock().unwrap()[victim] = bot.at(&gateways[victim].server);
            } else {
                upstream.kill().unwrap();
                upstream.wait().unwrap();
                sleep(Duration::from_millis(random.u64(..60))).await;
                upstream = start_upstream(home.folder.path(), address).await;
            }
        }
        stop.cancel();
    };
    let endings = tokio::join!(join_all((0..CALLERS).map(call)), killing)
        .0
        .concat();
    // Every key once more, which must change nothing.
    for (path, ending, key) in &endings {
        assert_eq!(&settle(&doors, path, key).await, ending, "{key}");
    }
    upstream.kill().unwrap();
    upstream.wait().unwrap();

    let (journal, mut arrivals) = (
        fs::read_to_string(home.folder.path().join("journal")).unwrap(),
        BTreeMap::new(),
    );
    journal
        .lines()
        .for_each(|key| *arrivals.entry(key).or_insert(0) += 1);
    let mut tally = BTreeMap::new();
    for (path, ending, key) in &endings {
        let count = arrivals.remove(key.as_str()).unwrap_or(0);
        assert!(
            matches!((&**ending, count), ("ok", 1) | ("outcome_unknown", 0 | 1)),
            "{key} is {ending}, and arrived {count} times"
        );
        *tally.entry((path, ending.as_str(), count)).or_insert(0) += 1;
    }
    println!("{kills} kills; (path, ending, arrivals): {tally:?}");
    assert_eq!(arrivals, BTreeMap::new());
    assert!(
        tally.keys().any(|it| it.1 == "outcome_unknown"),
        "no kill met a call"
    );
    let charged = endings.iter().filter(|it| it.0 == "orders").count();
    assert_eq!(
        bot.at(&gateways[0].server).remaining().await,
        100_000_000 - 3 * charged
    );
}
