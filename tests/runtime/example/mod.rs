//! The example's handlers, called with the typed client.

mod interfaces;
mod process;
mod releases;

use std::time::Duration;

use hosting_api::runtime::ClientConfig;
use hosting_api::services::{LaunchError, LaunchInput, ListInput, StopInput};
use hosting_api::types::{Service, Shortfall, Size, Status};
use hosting_api::{Client, domains, projects};
pub use process::{Example, Programs, hosted, run};
use serde_json::json;

use crate::state::backend::Backend;
use crate::support::{data_in, outcome};

pub fn client(example: &Example, token: &str) -> Client {
    Client::new(ClientConfig::new(&example.url).token(token)).unwrap()
}

/// The example with the project `p1`.
async fn with_project(budget: i64) -> Example {
    let example = Example::start();
    let input = projects::CreateInput {
        name: "shop".into(),
        region: None,
        budget: Some(budget),
        description: None,
    };
    let agent = client(&example, &example.agent);
    assert_eq!(
        agent.projects().create(&input, "create").await.unwrap().id,
        "p1"
    );
    example
}

fn launch(name: &str, size: Size) -> LaunchInput {
    LaunchInput {
        project_id: "p1".into(),
        name: name.into(),
        size: Some(size),
    }
}

async fn launched(client: &Client, name: &str, key: &str) -> Result<Service, LaunchError> {
    let task = client
        .services()
        .launch(&launch(name, Size::Small), key)
        .await?;
    client.wait(&task).await
}

/// The example with a service, and that one's id.
pub async fn with_service() -> (Example, String) {
    let example = with_project(100).await;
    let service = launched(&client(&example, &example.agent), "web", "launch").await;
    (example, service.unwrap().id)
}

async fn services(client: &Client, status: Option<Status>) -> Vec<Service> {
    let input = ListInput {
        project_id: "p1".into(),
        status,
    };
    client.services().list(&input).await.unwrap().services
}

#[tokio::test]
async fn a_project_holds_what_its_budget_covers_and_outlives_the_server() {
    let mut example = with_project(30).await;
    let agent = client(&example, &example.agent);
    let web = launched(&agent, "web", "1").await.unwrap();
    assert_eq!((web.status, web.monthly_cost), (Status::Active, 20));
    assert!(matches!(
        launched(&agent, "web", "2").await,
        Err(LaunchError::NameTaken)
    ));
    let full = launched(&agent, "api", "3").await;
    assert!(
        matches!(
            full,
            Err(LaunchError::ProjectFull(Shortfall { budget_left: 10 }))
        ),
        "{full:?}"
    );
    agent
        .services()
        .stop(&StopInput { service_id: web.id })
        .await
        .unwrap();
    let api = launched(&agent, "api", "4").await.unwrap();

    example.restart();
    let agent = client(&example, &example.agent);
    assert_eq!(services(&agent, Some(Status::Active)).await, [api]);
    assert_eq!(services(&agent, None).await.len(), 2);
    let budget = outcome(&example.cli(&example.agent, "ops budget"));
    assert_eq!(budget, Ok(json!({"remaining": 80})));
}

#[tokio::test]
async fn a_launch_carries_on_with_what_an_earlier_attempt_left() {
    let example = with_project(200).await;
    let agent = client(&example, &example.agent);
    let task = agent
        .services()
        .launch(&launch("web", Size::Medium), "1")
        .await
        .unwrap();
    assert!(task.needs_person);

    // While the task waits, write what an attempt leaves when its process dies before its first step is stored.
    let script = format!(
        "INSERT INTO services VALUES ('', 's7', 'p1', 'web', 'medium', 'starting', 60, '{0}');
        INSERT INTO opgen_fence (call_key, step, tenant, caller, output) VALUES ('{0}', 'reserve', '', 'agent', '\"s7\"')",
        task.id
    );
    Backend::at(data_in(example.home.path()))
        .execute(&script)
        .await;
    approve(&example);

    let service = agent.wait(&task).await.unwrap();
    assert_eq!(
        (service.id.as_str(), service.status),
        ("s7", Status::Active)
    );
    assert_eq!(services(&agent, None).await, [service]);
}

/// The launch may finish before the request to cancel reaches it.
#[tokio::test]
async fn a_launch_that_is_asked_to_stop_leaves_all_or_nothing() {
    let example = with_project(200).await;
    let agent = client(&example, &example.agent);
    let input = launch("web", Size::Small);
    let task = agent.services().launch(&input, "1").await.unwrap();
    let begun = async { while services(&agent, None).await.is_empty() {} };
    tokio::time::timeout(Duration::from_secs(60), begun)
        .await
        .unwrap();
    outcome(&example.cli(&example.agent, &format!("ops tasks cancel {}", task.id))).unwrap();

    let (left, remaining) = match agent.wait(&task).await {
        Ok(service) => (vec![service], 90),
        Err(LaunchError::Other(problem)) if problem.code() == "conflict" => (vec![], 100),
        Err(other) => panic!("{other}"),
    };
    assert_eq!(services(&agent, None).await, left);
    let budget = outcome(&example.cli(&example.agent, "ops budget"));
    assert_eq!(budget, Ok(json!({"remaining": remaining})));
}

#[tokio::test]
async fn a_dear_domain_is_bought_once_a_person_approves() {
    let example = with_project(200).await;
    let agent = client(&example, &example.agent);
    let service_id = launched(&agent, "web", "1").await.unwrap().id;
    let input = domains::RegisterInput {
        name: "shop.com".into(),
        service_id,
    };
    let held = agent.domains().register(&input, "2").await;
    assert!(
        matches!(&held, Err(domains::RegisterError::Other(problem)) if problem.code() == "approval_required"),
        "{held:?}"
    );
    approve(&example);
    assert_eq!(
        agent.domains().register(&input, "2").await.unwrap().name,
        "shop.com"
    );

    let search = domains::SearchInput {
        query: "shop".into(),
        endings: None,
    };
    let offers = client(&example, "")
        .domains()
        .search(&search)
        .await
        .unwrap()
        .domains;
    let available: Vec<bool> = offers.iter().map(|offer| offer.available).collect();
    assert_eq!(available, [false, true, true]);
    let budget = outcome(&example.cli(&example.agent, "ops budget"));
    assert_eq!(budget, Ok(json!({"remaining": 100 - 10 - 22})));
}

/// Approves the one call that waits.
pub fn approve(example: &Example) {
    let listed = outcome(&example.cli(&example.person, "ops approvals list")).unwrap();
    let id = listed["approvals"][0]["id"].as_str().unwrap();
    outcome(&example.cli(&example.person, &format!("ops approvals approve {id}"))).unwrap();
}
