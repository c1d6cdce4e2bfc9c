//! `opgen mock`, `call` and `admin`, with no compiler at hand, beside the programs that Cargo builds.

mod watch;

use serde_json::json;

use crate::example::{Example, Programs, approve, hosted, run};
use crate::support::{answer, outcome, parse};

crate::with_each!(compiled: CompiledMock, hosted: HostedMock; [
    an_example_answers_on_every_interface,
    keys_approvals_and_budgets_hold,
    a_task_and_its_key_outlive_the_server,
    a_revoked_token_is_refused,
]);

#[track_caller]
fn fails(example: &Example, token: &str, line: &str) -> (String, u8) {
    let ran = example.cli(token, line);
    let problem = outcome(&ran).expect_err(line);
    (problem["code"].as_str().unwrap().to_owned(), ran.status)
}

#[tokio::main(flavor = "current_thread")]
async fn an_example_answers_on_every_interface(example: Example) {
    let server = example.as_holder_of(&example.agent);
    let project = Ok(json!({"id": "p1", "name": "shop", "region": "us-east", "budget": 200}));
    assert_eq!(answer(server.request("GET /v1/projects/p1")).await, project);
    assert_eq!(
        server.mcp("get_project", json!({"project_id": "p1"})).await,
        project
    );
    assert_eq!(
        outcome(&example.cli(&example.agent, "projects get p1")),
        project
    );
    let verified = outcome(&example.cli(&example.agent, "ops verify"));
    assert_eq!(verified, Ok(json!({"same": true, "differences": []})));

    // Every file of the console that `opgen build` wrote, byte for byte.
    for (path, text) in hosting_api::DOCUMENTS.console {
        let page = server.request(&format!("GET /_ops/console/{path}")).send();
        assert_eq!(page.await.unwrap().text().await.unwrap(), *text, "{path}");
    }
}

fn keys_approvals_and_budgets_hold(example: Example) {
    let (agent, person) = (&*example.agent, &*example.person);
    let refused = |token, line, code: &str, status| {
        assert_eq!(
            fails(&example, token, line),
            (code.to_owned(), status),
            "{line}"
        )
    };
    refused(
        agent,
        "projects create Shop --idempotency-key 1",
        "invalid_input",
        2,
    );
    refused(agent, "projects create shop", "idempotency_key_required", 2);
    refused("", "projects list", "unauthenticated", 3);
    refused(agent, "projects set-budget p1 900", "forbidden", 3);
    refused(agent, "ops tasks get task_0", "not_found", 4);

    let buy = "domains register shop.dev --service-id s1 --idempotency-key 2";
    refused(agent, buy, "approval_required", 7);
    approve(&example);
    let [first, again] = [buy; 2].map(|line| example.cli(agent, line));
    assert_eq!(outcome(&first).unwrap()["name"], "shop.dev");
    assert_eq!(
        (&again.stdout, &parse(&again.stderr)["replayed"]),
        (&first.stdout, &json!(true))
    );
    let other = "domains register blog.dev --service-id s1 --idempotency-key 2";
    refused(agent, other, "idempotency_key_reused", 5);
    assert_eq!(
        outcome(&example.cli(agent, "ops budget")),
        Ok(json!({"remaining": 86}))
    );

    assert_eq!(example.admin("budgets set agent 1").status, 0);
    refused(
        agent,
        "domains register blog.dev --service-id s1 --idempotency-key 3",
        "over_budget",
        6,
    );
    let rotate = "services rotate-secret s1 --idempotency-key 4";
    assert_eq!(
        outcome(&example.cli(person, rotate)),
        Ok(json!({"secret": "not-a-real-secret"}))
    );
    refused(person, rotate, "already_delivered", 5);
}

fn a_task_and_its_key_outlive_the_server(mut example: Example) {
    let launch = "services launch p1 --name web --idempotency-key 1 --wait";
    assert_eq!(
        fails(&example, &example.agent, launch),
        ("approval_required".into(), 7)
    );
    example.restart();
    approve(&example);
    assert_eq!(
        outcome(&example.cli(&example.agent, launch)).unwrap()["id"],
        "s1"
    );
}

fn a_revoked_token_is_refused(example: Example) {
    let tokens = parse(&example.admin("tokens list").stdout);
    let id = tokens["tokens"][0]["id"].as_str().unwrap();
    assert_eq!(example.admin(&format!("tokens revoke {id}")).status, 0);
    assert_eq!(
        fails(&example, &example.agent, "projects list"),
        ("unauthenticated".into(), 3)
    );
    let unknown = example.admin("tokens revoke nobody");
    assert_eq!(
        (unknown.status, &*unknown.stderr),
        (1, "error: no token has this id; see `tokens list`\n")
    );
}

#[test]
fn nothing_but_the_store_and_its_files_is_written() {
    let example = Example::of(Programs::HostedMock);
    outcome(&example.cli(&example.agent, "projects create shop --idempotency-key 1")).unwrap();
    let entries = example.home.path().read_dir().unwrap();
    let mut names =
        Vec::from_iter(entries.map(|it| it.unwrap().file_name().into_string().unwrap()));
    names.retain(|name| !name.starts_with("hosting.db"));
    names.sort();
    assert_eq!(names, ["hosting-artifacts", "operations", "opgen.yaml"]);
}

#[test]
fn usage_names_the_command_and_invalid_records_stop_it() {
    let example = Example::of(Programs::Hosted);
    let (home, elsewhere) = (example.home.path(), tempfile::tempdir().unwrap());
    for (name, of_the_records) in [
        ("mock", "HOSTING_LISTEN"),
        ("call", "projects"),
        ("admin", "HOSTING_STORE"),
    ] {
        for (folder, has_records) in [(home, true), (elsewhere.path(), false)] {
            let help = run(&mut hosted(folder, &format!("{name} --help")));
            assert!(
                help.status == 0 && help.stdout.contains(&format!("Usage: opgen {name}")),
                "{help:?}"
            );
            assert_eq!(
                help.stdout.contains(of_the_records),
                has_records,
                "{help:?}"
            );
        }
        let wrong = run(&mut hosted(home, &format!("{name} --colour")));
        assert!(
            wrong.status == 2 && wrong.stderr.contains("--colour"),
            "{wrong:?}"
        );
    }
    let listed = run(&mut hosted(
        elsewhere.path(),
        &format!("-C {} admin tokens list", home.display()),
    ));
    assert_eq!(parse(&listed.stdout)["tokens"][0]["name"], "agent");
    let below = run(&mut hosted(&home.join("operations"), "admin tokens list"));
    assert_eq!(below.stdout, listed.stdout);
    let dashed = run(&mut hosted(home, "call projects get --dry-run -- -C"));
    assert_eq!(
        parse(&dashed.stdout)["url"],
        "http://127.0.0.1:8080/v1/projects/-C"
    );

    std::fs::write(home.join("operations/new.yaml"), "id: new\neffect: raed\n").unwrap();
    for line in [
        "mock --listen 127.0.0.1:0",
        "call projects list --dry-run",
        "admin tokens list",
    ] {
        let ran = run(&mut hosted(home, line));
        assert!(
            ran.status == 3 && ran.stderr.contains("operations/new.yaml:2"),
            "{ran:?}"
        );
    }
    let help = run(&mut hosted(home, "mock --watch --help"));
    assert!(
        help.status == 0 && help.stdout.contains("Usage: opgen mock"),
        "{help:?}"
    );
}

#[test]
fn records_do_not_choose_who_gets_a_token() {
    let home = tempfile::tempdir().unwrap();
    // It is not loopback by its name, and it reaches no other machine.
    let settings = "{name: github, servers: ['http://0.0.0.0:1']}";
    let record =
        "{id: get, effect: read, outputSchema: string, bindings: {rest: GET /a, cli: get}}";
    std::fs::create_dir(home.path().join("operations")).unwrap();
    std::fs::write(home.path().join("opgen.yaml"), settings).unwrap();
    std::fs::write(home.path().join("operations/a.yaml"), record).unwrap();
    let call = |line| run(hosted(home.path(), line).env("GITHUB_TOKEN", "secret"));
    for line in ["call get", "call ops verify", "call ops mcp"] {
        let ran = call(line);
        assert!(
            ran.status == 2 && ran.stderr.contains("set GITHUB_BASE_URL"),
            "{ran:?}"
        );
    }
    assert_eq!(
        parse(&call("call get --dry-run").stdout)["url"],
        "http://0.0.0.0:1/a"
    );
}
