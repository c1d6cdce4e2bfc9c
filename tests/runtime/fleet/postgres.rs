//! What is particular to PostgreSQL: its URL, TLS, its clock and its locks.

use std::time::Duration;

use hosting_api::runtime::chrono::{DateTime, Utc};
use reqwest::Url;
use serde_json::json;
use sqlx::{AssertSqlSafe, Executor};

use super::setting;
use crate::server::process::{Program, run};
use crate::state::backend::Backend;
use crate::state::shop::{DOCUMENTS, Shop, code, eventually, mode, text};
use crate::support::answer;

async fn execute(backend: &Backend, sql: String) {
    let mut connection = backend.connect().await;
    connection.execute(AssertSqlSafe(sql)).await.unwrap();
}

#[test]
fn a_url_that_can_not_be_used_is_refused_without_its_password() {
    let program = Program::new(*DOCUMENTS);
    for (url, reason) in [
        ("ada:hunter2@127.0.0.1:x/shop", "not of the form"),
        ("127.0.0.1:1/hunter2@127.0.0.1/shop", "percent-encode"),
        ("127.0.0.1:1?hunter2@127.0.0.1/shop", "percent-encode"),
        ("127.0.0.1:1#hunter2@127.0.0.1/shop", "percent-encode"),
        ("ada@127.0.0.1:1/shop?sslpassword=hunter2", "not one of"),
    ] {
        let ran = program.run(&format!("worker --store postgres://{url}"));
        assert_eq!(ran.status, Some(1), "{url}");
        assert!(
            ran.stderr.contains(reason) && !ran.stderr.contains("hunter2"),
            "{ran:?}"
        );
    }
}

/// `127.1` is this machine by a name that does not show it.
#[cfg(target_os = "linux")]
#[tokio::test]
#[ignore = "needs tests/interop/checks/fleet"]
async fn a_store_on_another_machine_needs_a_place_for_files() {
    let program = Program::on_chosen_backend(hosting_api::DOCUMENTS).await;
    let service = || {
        let elsewhere = program.backend.store.replace("127.0.0.1", "127.1");
        hosting_server::service(crate::support::data_in(program.folder())).store(elsewhere)
    };
    let refusal = service().start().await.err().unwrap().to_string();
    assert!(refusal.contains("give --artifacts"), "{refusal}");
    let files = program.folder().join("files");
    assert!(
        service()
            .artifacts(files.to_str().unwrap())
            .start()
            .await
            .is_ok()
    );
}

/// The server here declines TLS. `127.1` is this machine by a name that does not show it.
#[cfg(all(feature = "postgres", target_os = "linux"))]
#[test]
fn beyond_loopback_nothing_is_sent_to_a_server_that_is_not_verified() {
    use std::io::{Read, Write};

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let port = listener.local_addr().unwrap().port();
    let (tell, heard) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        for mut connection in listener.incoming().map(Result::unwrap) {
            connection.read_exact(&mut [0; 8]).unwrap();
            connection.write_all(b"N").unwrap();
            tell.send(connection.read(&mut [0]).unwrap_or(0) > 0)
                .unwrap();
        }
    });
    let program = Program::new(*DOCUMENTS);
    for (rest, variables, goes_on) in [
        ("127.0.0.1/shop", "", true),
        ("LocalHost/shop", "", true),
        ("[::ffff:127.0.0.1]/shop", "PGHOSTADDR=127.0.0.1", true),
        ("127.1/shop", "", false),
        ("127.1/shop?sslmode=prefer", "", true),
        ("127.1/shop", "PGSSLMODE=prefer", true),
        ("127.1/shop", "PGSSLMODE=nonsense", false),
        ("127.0.0.1/shop?host=127.1", "", false),
        ("127.1/shop?host=127.0.0.1", "", true),
        ("/shop", "PGHOST=127.1", false),
        ("/shop", "PGHOST=127.0.0.1", true),
        ("127.1/shop", "PGHOSTADDR=127.0.0.1", true),
        ("localhost/shop", "PGHOSTADDR=0.0.0.0", false),
    ] {
        let mut command = program.command(&format!("worker --store postgres://{rest}"));
        for name in ["PGHOST", "PGHOSTADDR", "PGSSLMODE"] {
            command.env_remove(name);
        }
        let ran = run(command
            .env("PGPORT", port.to_string())
            .envs(variables.split_once('=')));
        let went_on = heard.recv_timeout(Duration::from_secs(60));
        assert_eq!(went_on, Ok(goes_on), "{rest} {variables}: {ran:?}");
        assert_eq!(
            ran.stderr.contains("`sslrootcert=FILE`"),
            !goes_on,
            "{ran:?}"
        );
    }
}

#[tokio::test]
#[ignore = "needs tests/interop/checks/fleet"]
async fn a_password_goes_over_verified_tls_and_into_no_log() {
    let mut program = Program::on_chosen_backend(*DOCUMENTS).await;
    let role =
        "CREATE ROLE guarded LOGIN PASSWORD 'hunter2/@'; GRANT ALL ON SCHEMA public TO guarded";
    execute(&program.backend, role.into()).await;
    let mut url = Url::parse(&program.backend.store).unwrap();
    url.set_username("guarded").unwrap();
    let verified = format!(
        "sslmode=verify-full&sslrootcert={}",
        setting("OPGEN_TEST_AUTHORITY")
    );
    let by_another_name = |mode| verified.replace("verify-full", mode) + "&host=localhost";
    for (password, query, refusal) in [
        ("hunter2/@", &*verified, ""),
        ("hunter2/@", "sslmode=require", ""),
        ("hunter2/@", &by_another_name("verify-ca"), ""),
        (
            "hunter2/@",
            &by_another_name("verify-full"),
            "not valid for name",
        ),
        ("hunter2/@", "sslmode=verify-ca", "UnknownIssuer"),
        (
            "hunter2/@",
            "sslmode=verify-ca&sslrootcert=none.crt",
            "can't read `sslrootcert`",
        ),
        ("hunter2/@", "sslmode=sometimes", "`sslmode` is not"),
        ("hunter2", &*verified, "password authentication failed"),
        ("hunter2/@", "sslmode=verify-full", "UnknownIssuer"),
        ("hunter2/@", "host=127.1", "`sslrootcert=FILE`"),
        ("hunter2/@", "sslmode=disable", "no encryption"),
    ] {
        url.set_password(Some(password)).unwrap();
        url.set_query(Some(query));
        program.backend.store = url.to_string();
        let ran = run(program.command("store migrate").env("RUST_LOG", "trace"));
        assert_eq!(
            ran.status,
            Some(i32::from(!refusal.is_empty())),
            "{query}: {ran:?}"
        );
        assert!(
            ran.stderr.contains(refusal) && !ran.stderr.contains("hunter2"),
            "{ran:?}"
        );
    }
}

#[tokio::test]
#[ignore = "needs tests/interop/checks/fleet"]
async fn leases_and_receipts_follow_the_databases_clock() {
    for days in [-1, 1] {
        let mut shop = Shop::with(|limits| limits.lease = Duration::from_secs(2)).await;
        let backend = &shop.program.backend;
        let database = backend
            .texts("SELECT current_database()::text")
            .await
            .remove(0);
        let skew = format!(
            "CREATE FUNCTION public.clock_timestamp() RETURNS timestamptz LANGUAGE sql
             AS $$ SELECT pg_catalog.clock_timestamp() + interval '{days} day' $$;
             ALTER DATABASE {database} SET search_path = public, pg_catalog"
        );
        execute(backend, skew).await;
        shop.restart().await;
        let ada = shop.agent();
        let task = ada.start("build", "k", mode("wait")).await;
        shop.until_runs(1).await;
        let is_leased = "SELECT (due_at - extract(epoch FROM clock_timestamp()) * 1000
                                 BETWEEN 0 AND 2000)::text FROM opgen_runs";
        let backend = &shop.program.backend;
        eventually(async || (backend.texts(is_leased).await == ["true"]).then_some(())).await;

        shop.restart().await;
        shop.till.go.add_permits(1);
        let ada = shop.moved(&ada);
        let result = ada.result(&task).await;
        assert_eq!(result["output"], json!({"run": 2}));
        let receipt = format!("GET receipts/{}", text(&result["receiptId"]));
        let time: DateTime<Utc> = text(&ada.ops(&receipt).await.unwrap()["time"])
            .parse()
            .unwrap();
        assert!(
            ((time - Utc::now()).num_hours() - 24 * days).abs() <= 1,
            "{time}"
        );
    }
}

#[tokio::test]
#[ignore = "needs tests/interop/checks/fleet"]
async fn a_caller_whose_transaction_waits_holds_up_no_other() {
    let shop = Shop::with(|limits| limits.store_timeout = Duration::from_secs(60)).await;
    let (ada, bob) = (
        shop.agent(),
        shop.customer("--name bob --kind agent --budget 100"),
    );
    let backend = &shop.program.backend;
    let mut other = backend.connect().await;
    let lock = "BEGIN; SELECT 1 FROM opgen_budgets WHERE caller = 'ada' FOR UPDATE";
    other.execute(lock).await.unwrap();
    let stuck = tokio::spawn(answer(ada.request("pay", "k", json!({}))));
    let waiting = "SELECT query FROM pg_stat_activity
                   WHERE datname = current_database() AND wait_event = 'transactionid'";
    eventually(async || backend.texts(waiting).await.pop()).await;

    assert_eq!(code(bob.call("pay", "k", json!({})).await), "ok");
    assert!(!stuck.is_finished());
    other.execute("ROLLBACK").await.unwrap();
    assert_eq!(code(stuck.await.unwrap()), "ok");
}

#[tokio::test]
#[ignore = "needs tests/interop/checks/fleet"]
async fn a_database_that_can_not_hold_all_text_is_refused() {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let create = "CREATE DATABASE latin TEMPLATE template0 ENCODING 'LATIN1'";
    execute(&program.backend, create.into()).await;
    let mut url = Url::parse(&program.backend.store).unwrap();
    url.set_path("latin");
    let ran = program.run(&format!("worker --store {url}"));
    assert_eq!(ran.status, Some(1));
    assert!(
        ran.stderr.contains("create it with ENCODING 'UTF8'"),
        "{ran:?}"
    );
}

/// PostgreSQL keeps a statement's plan from when the table was small.
#[tokio::test]
#[ignore = "needs tests/interop/checks/fleet"]
async fn a_key_is_found_without_reading_the_earlier_calls() {
    const CALLS: usize = 200;
    let mut shop = Shop::open().await;
    for flags in ["--name ada", "--name bob --tenant north"] {
        let caller = shop.customer(&format!("{flags} --kind agent --budget 100000"));
        for key in 0..CALLS / 2 {
            let paid = caller.call("pay", &format!("k{key}"), json!({})).await;
            assert_eq!(code(paid), "ok");
        }
    }
    // A connection reports its counts when it closes.
    shop.restart().await;
    let read = format!(
        "SELECT (seq_tup_read + idx_tup_fetch)::text FROM pg_stat_user_tables
         WHERE relname = 'opgen_runs' AND n_tup_ins = {CALLS}"
    );
    let read = eventually(async || shop.program.backend.texts(&read).await.pop()).await;
    assert!(read.parse::<usize>().unwrap() < 20 * CALLS, "{read} rows");
}

#[tokio::test]
#[ignore = "needs tests/interop/checks/fleet"]
async fn a_commit_is_durable_whatever_the_database_s_default() {
    for (default, used) in [("off", "on"), ("remote_apply", "remote_apply")] {
        let mut shop = Shop::open().await;
        let database = shop
            .program
            .backend
            .texts("SELECT current_database()::text")
            .await
            .remove(0);
        let watch = format!(
            "ALTER DATABASE {database} SET synchronous_commit = {default};
             ALTER TABLE opgen_receipts ADD setting TEXT DEFAULT current_setting('synchronous_commit')"
        );
        execute(&shop.program.backend, watch).await;
        shop.restart().await;
        assert_eq!(code(shop.agent().call("pay", "k", json!({})).await), "ok");
        assert_eq!(
            shop.program
                .backend
                .texts("SELECT setting FROM opgen_receipts")
                .await,
            [used]
        );
    }
}

#[tokio::test]
#[ignore = "needs tests/interop/checks/fleet"]
async fn a_database_that_takes_no_more_writes_is_not_ready() {
    let shop = Shop::open().await;
    let health = async || answer(shop.server.request("GET /_ops/health")).await;
    assert!(health().await.is_ok());
    let full = "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN RAISE disk_full; END $$;
        CREATE TRIGGER refuse BEFORE INSERT ON opgen_inputs EXECUTE FUNCTION refuse()";
    execute(&shop.program.backend, full.into()).await;
    assert_eq!(health().await.unwrap_err()["reason"], "store");
    assert!(
        answer(shop.server.request("GET /_ops/health/live"))
            .await
            .is_ok()
    );
}
