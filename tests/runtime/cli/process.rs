//! The CLI's own program and `opgen call` against the example: keys, tasks, pages, profiles and exit statuses.

use std::fs::File;

use hosting_api::DOCUMENTS;
use hosting_api::runtime::testing::run_cli;
use serde_json::{Value, json};

use crate::example::{Example, approve, run};
use crate::state::backend::Backend;
use crate::support::{data_in, outcome, parse};

crate::with_each!(compiled: Compiled, hosted: Hosted; [
    each_problem_has_its_exit_status,
    a_repeat_prints_the_same_output_and_says_that_it_was_replayed,
    wait_stops_for_a_person_and_can_be_taken_up_again,
    all_pages_gives_every_project,
    input_comes_from_a_file_or_a_pipe_and_a_dry_run_sends_nothing,
]);

fn create(example: &Example, name: &str) -> Value {
    let line = format!("projects create {name} --idempotency-key {name}");
    outcome(&example.cli(&example.agent, &line)).unwrap()
}

fn each_problem_has_its_exit_status(example: Example) {
    let (agent, person) = (example.agent.as_str(), example.person.as_str());
    let fails = |token: &str, line: &str, code: &str, status: u8| {
        let ran = example.cli(token, line);
        let problem = outcome(&ran).expect_err(line);
        assert_eq!(
            (problem["code"].as_str(), ran.status),
            (Some(code), status),
            "{line}"
        );
        assert_eq!(ran.stdout, "", "{line}");
    };
    create(&example, "shop");
    for line in [
        "services launch p1 --name web --size large --idempotency-key 1 --wait",
        "services rotate-secret s1 --idempotency-key 2",
    ] {
        outcome(&example.cli(person, line)).unwrap();
    }

    fails(
        agent,
        "projects create Shop --idempotency-key 3",
        "invalid_input",
        2,
    );
    fails(agent, "projects create blog", "idempotency_key_required", 2);
    fails("", "projects list", "unauthenticated", 3);
    fails(agent, "projects set-budget p1 900", "forbidden", 3);
    fails(
        agent,
        "services rotate-secret s1 --idempotency-key 4",
        "forbidden",
        3,
    );
    fails(agent, "projects get p9", "not_found", 4);
    fails(
        agent,
        "projects create shop --idempotency-key 5",
        "name_taken",
        5,
    );
    fails(
        agent,
        "projects create blog --idempotency-key shop",
        "idempotency_key_reused",
        5,
    );
    fails(
        person,
        "services rotate-secret s1 --idempotency-key 2",
        "already_delivered",
        5,
    );
    fails(
        person,
        "services launch p1 --name api --idempotency-key 6 --wait",
        "project_full",
        6,
    );
    let dear = "domains register shop.com --service-id s1 --idempotency-key 7";
    fails(agent, dear, "approval_required", 7);
    for number in 0..7 {
        let line =
            format!("domains register {number}.dev --service-id s1 --idempotency-key d{number}");
        outcome(&example.cli(agent, &line)).unwrap();
    }
    fails(
        agent,
        "domains register 7.dev --service-id s1 --idempotency-key 8",
        "over_budget",
        6,
    );

    let data = Backend::at(data_in(example.home.path()));
    let runtime = tokio::runtime::Runtime::new().unwrap();
    runtime.block_on(data.execute("ALTER TABLE projects RENAME TO lost"));
    fails(agent, "projects list", "internal", 1);
    fails(agent, "projects delete p1", "outcome_unknown", 8);

    // Bound and never listening, so that no other test can be given the port.
    let deaf = tokio::net::TcpSocket::new_v4().unwrap();
    deaf.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let line = format!(
        "projects delete p1 --base-url http://{}",
        deaf.local_addr().unwrap()
    );
    fails(agent, &line, "unavailable", 9);
}

fn a_repeat_prints_the_same_output_and_says_that_it_was_replayed(example: Example) {
    let line = "projects create shop --idempotency-key 1";
    let [first, again] = [line; 2].map(|line| example.cli(&example.agent, line));
    assert_eq!(outcome(&first).unwrap()["id"], "p1");
    assert_eq!(again.stdout, first.stdout);
    let receipt = parse(&first.stderr)["receiptId"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(parse(&first.stderr), json!({"receiptId": receipt}));
    assert_eq!(
        parse(&again.stderr),
        json!({"receiptId": receipt, "replayed": true})
    );
}

fn wait_stops_for_a_person_and_can_be_taken_up_again(example: Example) {
    create(&example, "shop");
    let line = "services launch p1 --name web --idempotency-key 1";
    let view = outcome(&example.cli(&example.agent, line)).unwrap();
    assert_eq!(view["status"], "awaiting_approval");
    let held = example.cli(&example.agent, &format!("--wait {line}"));
    assert_eq!((held.status, &parse(&held.stdout)), (7, &view));
    let inbox = outcome(&example.cli(&example.person, "ops approvals list")).unwrap();
    let id = inbox["approvals"][0]["id"].as_str().unwrap();
    let link = format!("{}/_ops/console#/approvals/{id}", example.url);
    assert_eq!(
        outcome(&held).unwrap_err()["data"],
        json!({"taskId": view["id"], "approvalId": id, "approvalUrl": link})
    );

    approve(&example);
    let by_id = format!("ops tasks get {} --wait", view["id"].as_str().unwrap());
    let [by_id, by_key] =
        [by_id, format!("{line} --wait")].map(|line| example.cli(&example.agent, &line));
    assert_eq!(outcome(&by_id).unwrap()["status"], "active");
    assert_eq!(by_key.stdout, by_id.stdout);
    // The task's progress may come first.
    let receipt = &parse(by_id.stderr.lines().last().unwrap())["receiptId"];
    assert!(receipt.is_string(), "{by_id:?}");
    assert_eq!(
        parse(&by_key.stderr),
        json!({"receiptId": receipt, "replayed": true})
    );
}

#[tokio::test]
async fn a_terminal_is_shown_a_made_up_key_and_progress() {
    let example = Example::start();
    create(&example, "shop");
    let line = "services launch p1 --name web --size small --wait";
    let variables = [
        ("HOSTING_BASE_URL", &*example.url),
        ("HOSTING_TOKEN", &*example.agent),
    ];
    let arguments = line.split(' ').map(String::from).collect();
    let ran = run_cli(DOCUMENTS, arguments, &variables, true).await;
    assert!(ran.stderr.contains(": succeeded\n"), "{ran:?}");
    let told = ran.stderr.lines().next().unwrap();
    let (_, key) = told.split_once("--idempotency-key ").unwrap();
    let again = example.cli(&example.agent, &format!("{line} --idempotency-key {key}"));
    assert_eq!(outcome(&again).unwrap(), outcome(&ran).unwrap());
}

fn all_pages_gives_every_project(example: Example) {
    let projects = ["a", "b", "c", "d", "e"].map(|name| create(&example, name));
    let list = |flags| outcome(&example.cli(&example.agent, &format!("projects list {flags}")));
    assert_eq!(
        list("--limit 2"),
        Ok(json!({"projects": projects[..2], "next": "c"}))
    );
    assert_eq!(
        list("--limit 2 --all-pages"),
        Ok(json!({"projects": projects}))
    );
    assert_eq!(
        list("--limit 1 --cursor d --all-pages"),
        Ok(json!({"projects": projects[3..]}))
    );
}

fn input_comes_from_a_file_or_a_pipe_and_a_dry_run_sends_nothing(example: Example) {
    let file = example.data_file().with_file_name("input.json");
    std::fs::write(&file, "\u{feff}{\"name\": \"old\",\r\n \"budget\": 5}\r\n").unwrap();
    for source in ["@input.json", "-"] {
        let mut command = example.command(&format!(
            "projects create new --input-json {source} --dry-run"
        ));
        let ran = run(command
            .args(["--base-url", &example.url])
            .stdin(File::open(&file).unwrap()));
        let request = outcome(&ran).unwrap();
        assert_eq!(request["body"], json!({"name": "new", "budget": 5}));
        assert_eq!(request["url"], format!("{}/v1/projects", example.url));
    }
    let listed = example.cli(&example.agent, "projects list");
    assert_eq!(outcome(&listed), Ok(json!({"projects": []})));
}

#[cfg(unix)]
#[test]
fn a_flag_beats_a_variable_and_that_beats_the_default_profile() {
    let example = Example::start();
    let Example {
        url, agent, person, ..
    } = &example;
    let file = example.configuration().join("hosting/profiles.toml");
    std::fs::create_dir_all(file.parent().unwrap()).unwrap();
    let profile =
        |name, token| format!("[{name}]\r\nbase_url = \"{url}\"\r\ntoken = \"{token}\"\r\n");
    let profiles = format!(
        "\u{feff}{}{}",
        profile("default", agent),
        profile("boss", person)
    );
    std::fs::write(&file, profiles).unwrap();

    let call = |flags: &str, variables: &[(&str, &str)]| {
        let mut command = example.command(&format!("services estimate {flags}"));
        outcome(&run(command.envs(variables.iter().copied())))
    };
    let is_agent = |flags, variables| call(flags, variables).unwrap()["needs_approval"] == true;
    assert!(is_agent("", &[]));
    assert!(!is_agent("--profile boss", &[]));
    assert!(!is_agent("", &[("HOSTING_PROFILE", "boss")]));
    assert!(is_agent(
        "--profile default",
        &[("HOSTING_PROFILE", "boss")]
    ));
    let persons_token = [("HOSTING_TOKEN", person.as_str())];
    assert!(!is_agent("", &persons_token));
    assert!(is_agent("--profile default", &persons_token));

    let named = format!("[default]\nbase_url = \"{url}\"\ncredentials.bearer = \"{agent}\"\n");
    let earlier = std::fs::read(&file).unwrap();
    std::fs::write(&file, named).unwrap();
    assert!(is_agent("", &[]) && !is_agent("", &persons_token));
    std::fs::write(&file, earlier).unwrap();

    let nested = format!("{url}/nested");
    let elsewhere = [("HOSTING_BASE_URL", nested.as_str())];
    assert_eq!(call("", &elsewhere).unwrap_err()["code"], "not_found");
    assert_eq!(
        call(&format!("--base-url {url}"), &elsewhere).unwrap()["price"],
        25
    );

    let detail = |flags| {
        call(flags, &[]).unwrap_err()["detail"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    assert!(detail("--profile nobody").contains("profiles.toml has no profile `nobody`"));
    std::fs::write(&file, format!("[default]\ntoken = {agent}\n")).unwrap();
    let unquoted = detail("");
    assert!(
        unquoted.contains("profiles.toml:2: ") && !unquoted.contains(agent),
        "{unquoted}"
    );
}
