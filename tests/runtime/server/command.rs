//! The server's command line, and the operations that describe the service.

use serde_json::{Value, json};

use super::process::{Program, run};
use super::{PLAIN, RECORDS};
use crate::state::customer::Customer;
use crate::state::shop::{DOCUMENTS, code, text};
use crate::support::{compile, parse};

#[tokio::test]
async fn the_default_settings_give_a_server_that_says_how_to_get_a_token() {
    let program = Program::new(compile("name: fixture\n", RECORDS));
    let process = program.start(program.serve("").env_remove("FIXTURE_STORE"));
    let server = process.server().await;
    assert_eq!(
        code(server.rest("GET /read", Value::Null).await),
        "unauthenticated"
    );

    let advice = process.logged("run this server with `").await;
    let ask = |line: &str| parse(&run(program.command(line).env_remove("FIXTURE_STORE")).stdout);
    let created = ask(advice.split('`').next().unwrap());
    assert!(program.folder().join("fixture.db").exists());
    let holder = server.with_token(&text(&created["token"]));
    assert_eq!(code(holder.rest("GET /read", Value::Null).await), "ok");

    ask(&format!("tokens revoke {}", text(&created["id"])));
    assert_eq!(
        code(holder.rest("GET /read", Value::Null).await),
        "unauthenticated"
    );
}

#[tokio::test]
async fn tokens_are_listed_without_their_secret() {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let created = program.json("tokens create --name ada --kind agent --scope a --scope b");
    assert_eq!(
        Vec::from_iter(created.as_object().unwrap().keys()),
        ["id", "token"]
    );
    program.json(&format!("tokens revoke {}", text(&created["id"])));
    let listed = program.json("tokens list");
    let expected = json!({"tokens": [{
        "id": created["id"], "name": "ada", "kind": "agent", "scopes": ["a", "b"],
        "createdAt": listed["tokens"][0]["createdAt"], "revoked": true,
    }]});
    assert_eq!(listed, expected);
}

#[test]
fn a_command_that_can_not_work_says_why() {
    let (shop, plain) = (Program::new(*DOCUMENTS), Program::new(*PLAIN));
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let listen_where_taken = format!("serve --listen {}", taken.local_addr().unwrap());
    shop.json("store migrate");
    for (program, line, status, words) in [
        (&shop, "", 2, "Usage:"),
        (&shop, "tokens create --name ada", 2, "--kind"),
        (
            &shop,
            "tokens create --name ada --kind robot",
            2,
            "agent, human",
        ),
        (&shop, "budgets set ada 1.5", 2, "<CREDITS>"),
        (&shop, "serve --timeout 5", 2, "expected a time such as"),
        (&shop, "serve --max-body 0", 2, "above zero"),
        (&shop, "tokens revoke opgen_hush", 1, "no token has this id"),
        (&shop, "serve --listen 8080", 1, "can't listen on 8080"),
        (&shop, &listen_where_taken, 1, "give another address"),
        (
            &shop,
            "worker --store other://user:hush@localhost",
            1,
            "sqlite:PATH",
        ),
        (
            &shop,
            "--store sqlite:no/a.db store migrate",
            1,
            "folder does not exist",
        ),
        (&shop, "worker --engine other://localhost", 1, "temporal"),
        (&plain, "tokens list", 1, "opgen.yaml says `auth: none`"),
    ] {
        let ran = program.run(line);
        assert_eq!(
            (ran.status, ran.stdout.as_str()),
            (Some(status), ""),
            "{line}: {ran:?}"
        );
        assert!(
            ran.stderr.contains(words) && !ran.stderr.contains("hush"),
            "{line}: {ran:?}"
        );
    }
}

#[tokio::test]
async fn a_worker_finishes_what_a_killed_server_had_accepted() {
    let program = Program::on_chosen_backend(*DOCUMENTS).await;
    let first = program.start(&mut program.serve("--lease 300ms"));
    let ada = Customer::new(&program, &first.server().await, "--name ada --kind agent");
    let task = ada.start("build", "k", json!({"mode": "wait"})).await;
    program.until_runs(1).await;
    first.kill();

    program.release();
    let worker = program.start(&mut program.command("worker"));
    worker.logged(&format!("id=\"{task}\" attempt=2")).await;
    assert!(!worker.kill().contains("listening"));
    let second = program.start(&mut program.serve(""));
    let result = ada.at(&second.server().await).result(&task).await;
    assert_eq!(result["output"]["run"], program.runs()[1]["run"]);
}

#[tokio::test]
async fn a_service_with_no_state_describes_itself_and_opens_no_store() {
    let program = Program::new(*PLAIN);
    let process = program.start(&mut program.serve(""));
    let server = process.server().await;
    let get = async |path: &str| server.rest(&format!("GET /_ops/{path}"), Value::Null).await;
    let operations = parse(PLAIN.contract)["operations"].take();
    assert_eq!(get("operations/write").await.as_ref(), Ok(&operations[4]));
    assert_eq!(
        get("operations").await,
        Ok(json!({"operations": operations}))
    );
    assert_eq!(get("openapi.json").await, Ok(parse(PLAIN.openapi)));
    for absent in [
        "operations/none",
        "budget",
        "approvals",
        "tasks/1",
        "receipts/1",
    ] {
        assert_eq!(code(get(absent).await), "not_found", "{absent}");
    }
    assert!(!program.folder().join("store.db").exists());
}
