//! A handler alone, and the whole service in the test's process.

use std::collections::HashSet;
use std::error::Error;
use std::sync::Mutex;

use hosting_api::projects::{self, CreateError, CreateInput, Handlers};
use hosting_api::runtime::testing::TestService;
use hosting_api::runtime::{Account, Call, Caller, CallerKind, Policy, Problem, Recovery};
use hosting_api::services::{self, LaunchError, LaunchInput};
use hosting_api::types::Status;
use hosting_server::App;
use serde_json::json;

use crate::support::data_in;

fn project(name: &str) -> CreateInput {
    CreateInput {
        name: name.into(),
        region: None,
        budget: None,
        description: None,
    }
}

#[tokio::test]
async fn a_handler_and_its_recovery_agree() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let (app, shop) = (App::new(data_in(folder.path())), project("shop"));
    let ada = Caller::new("ada", CallerKind::Human);

    let context = hosting_api::test_context(projects::CREATE, ada).await?;
    let project = app.create(context.clone(), shop).await?;
    assert_eq!(
        app.recover_create(context).await?,
        Recovery::Happened(project)
    );
    Ok(())
}

#[derive(Default)]
struct Quota {
    calls: Mutex<HashSet<String>>,
}

impl Policy for Quota {
    async fn admit(&self, call: &Call<'_>) -> Result<(), Problem> {
        let ("projects.create", Some(key)) = (call.operation, call.key) else {
            return Ok(());
        };
        let mut calls = self.calls.lock().map_err(Problem::internal)?;
        if calls.len() >= 2 && !calls.contains(key) {
            return Err(Problem::forbidden("The trial has room for two projects."));
        }
        calls.insert(key.to_owned());
        Ok(())
    }
}

#[tokio::test]
async fn a_quota_counts_calls_and_not_their_repeats() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let service = hosting_server::service(data_in(folder.path())).policy(Quota::default());
    let (service, ada) = (
        TestService::start(service).await?,
        Caller::new("ada", CallerKind::Human),
    );
    let create = async |name| {
        service
            .call(&ada, projects::CREATE, &project(name), Some(name))
            .await
    };
    for name in ["one", "one", "two", "one"] {
        create(name).await?;
    }
    let refusal = Problem::forbidden("The trial has room for two projects.");
    assert_eq!(create("three").await, Err(CreateError::Other(refusal)));
    Ok(())
}

#[tokio::test]
async fn a_launch_waits_for_a_person_and_is_charged_once() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let (data, shop) = (data_in(folder.path()), project("shop"));

    let service = TestService::start(hosting_server::service(data)).await?;
    let bot = Caller::new("bot", CallerKind::Agent).with_tenant("acme");
    let project = service.call(&bot, projects::CREATE, &shop, None).await?;

    let again = service.call(&bot, projects::CREATE, &shop, None).await;
    assert_eq!(again, Err(CreateError::NameTaken));
    let (admin, account) = (service.worker().admin()?, Account::from(&bot));
    admin.add_credits(&account, 30, "payment-1").await?;

    let web = LaunchInput {
        project_id: project.id,
        name: "web".into(),
        size: None,
    };
    let launch = async || {
        service
            .call(&bot, services::LAUNCH, &web, Some("launch-1"))
            .await
    };
    let Err(LaunchError::Other(held)) = launch().await else {
        panic!("it was not held")
    };
    assert_eq!(held.code(), "approval_required");
    let approval = json!({"id": held.data().map(|it| &it["approvalId"])});
    let person = Caller::new("person", CallerKind::Human).with_scopes(["ops:approve"]);
    let stranger = person.clone().with_tenant("globex");
    let refused = service
        .call_json(&stranger, "ops.approvals.approve", approval.clone(), None)
        .await;
    assert_eq!(refused.unwrap_err().code(), "not_found");
    service
        .call_json(
            &person.with_tenant("acme"),
            "ops.approvals.approve",
            approval,
            None,
        )
        .await?;

    assert_eq!(launch().await?.status, Status::Active);
    assert_eq!(launch().await?.id, "s1");
    assert_eq!(
        admin.balance(&account).await?.map(|it| it.remaining),
        Some(5)
    );
    Ok(())
}
