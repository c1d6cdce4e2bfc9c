//! The example's staff operations, with the programs that Cargo builds and with `opgen` alone.

use hosting_api::runtime::ClientConfig;
use hosting_api::{Client, projects, staff};
use serde_json::{Value, json};

use crate::example::{Example, Programs};
use crate::state::shop::{code, text};
use crate::support::{outcome, parse};

const NAMES: [&str; 6] = [
    "staff.suspend",
    "staff.drain",
    "/v1/staff",
    "suspend_project",
    "Suspension",
    "hosting_api::staff",
];

fn insider(example: &Example) -> String {
    text(
        &parse(
            &example
                .admin("tokens create --name staff --kind human --scope ops:internal")
                .stdout,
        )["token"],
    )
}

#[test]
fn the_command_line_program_holds_no_internal_name() {
    let program = std::fs::read(env!("CARGO_BIN_EXE_tested-cli")).unwrap();
    let program = String::from_utf8_lossy(&program);
    assert!(program.contains("launch_service"));
    assert_eq!(NAMES.iter().find(|name| program.contains(**name)), None);
}

#[tokio::test]
async fn a_server_and_a_mock_serve_each_caller_its_own_documents() {
    for programs in [Programs::Compiled, Programs::HostedMock] {
        let example = Example::of(programs);
        for (token, sees) in [(&insider(&example), true), (&example.person, false)] {
            assert_eq!(
                outcome(&example.cli(token, "ops verify")).unwrap()["same"],
                true
            );
            let server = example.as_holder_of(token);
            for path in [
                "_ops/openapi.json",
                "llms.txt",
                "_ops/console/contract.json",
            ] {
                let page = server.page(&format!("GET /{path}")).await;
                assert!(page.contains("services.launch"), "{path}");
                assert_eq!(NAMES.iter().any(|name| page.contains(name)), sees, "{path}");
            }
        }
    }
}

#[tokio::test]
async fn a_suspension_starts_its_job_once() {
    let example = Example::start();
    let token = insider(&example);
    let client = Client::new(ClientConfig::new(&example.url).token(&token)).unwrap();
    let input = projects::CreateInput {
        name: "spam".into(),
        region: None,
        budget: None,
        description: None,
    };
    let project_id = client.projects().create(&input, "create").await.unwrap().id;
    outcome(&example.cli(
        &token,
        "services launch p1 --name web --idempotency-key launch --wait",
    ))
    .unwrap();

    let input = staff::SuspendInput { project_id };
    let first = client.staff().suspend(&input, Some("k")).await.unwrap();
    assert_eq!(
        client.staff().suspend(&input, Some("k")).await.unwrap(),
        first
    );
    assert_ne!(
        client.staff().suspend(&input, None).await.unwrap().task_id,
        first.task_id
    );
    assert_eq!(
        example
            .cli(&token, &format!("ops tasks get {} --wait", first.task_id))
            .status,
        0
    );
    let services = outcome(&example.cli(&token, "services list p1")).unwrap();
    assert_eq!(services["services"][0]["status"], json!("stopped"));
    let outsider = example.as_holder_of(&example.person);
    assert_eq!(
        code(
            outsider
                .rest("POST /v1/staff/projects/p1/suspend", Value::Null)
                .await
        ),
        "not_found"
    );
}
