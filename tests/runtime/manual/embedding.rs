//! The example inside an application, with that application's login, policy and agent.

use std::error::Error;

use axum::Router;
use axum::routing::get;
use hosting_api::TypedCall;
use hosting_api::runtime::{
    Artifact, Authenticator, Call, Caller, CallerKind, Credentials, Decision, Policy, Problem,
    Share, Shared,
};
use hosting_api::types::Size;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::files::example::photo;
use crate::support::{Server, outcome};

#[derive(Clone)]
struct User {
    id: String,
    email: String,
    roles: Vec<String>,
    tenant: u32,
}

struct Users(Vec<User>);

impl Users {
    async fn active(&self, id: &str) -> std::io::Result<Option<User>> {
        Ok(self.0.iter().find(|user| user.id == id).cloned())
    }
}

struct Login {
    users: Users,
}

impl Login {
    fn new() -> Self {
        let users = Users(vec![User {
            id: "u1".into(),
            email: "owner@example.com".into(),
            roles: Vec::new(),
            tenant: 7,
        }]);
        Self { users }
    }

    fn verify(&self, jwt: &str) -> Option<User> {
        self.users.0.first().filter(|_| jwt == "signed").cloned()
    }
}

impl Authenticator for Login {
    async fn authenticate(&self, credentials: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        let user = credentials.token().and_then(|jwt| self.verify(jwt));
        Ok(user.map(caller))
    }

    async fn lookup(&self, credential_id: &str) -> Result<Option<Caller>, Problem> {
        let user = self.users.active(credential_id).await;
        let user = user.map_err(|_| Problem::unavailable("Logins are down."))?;
        Ok(user.map(caller))
    }
}

fn caller(user: User) -> Caller {
    Caller::new(&user.email, CallerKind::Human)
        .with_scopes(&user.roles)
        .with_credential_id(&user.id)
        .with_tenant(user.tenant)
        .with_claims(user)
}

struct Rules;

impl Policy for Rules {
    async fn decide(&self, call: &Call<'_>) -> Result<Decision, Problem> {
        match TypedCall::of(call)? {
            TypedCall::ServicesLaunch(input) => match input.size {
                Some(Size::Large) => Err(Problem::forbidden("Ask for a quote.")),
                Some(Size::Small) => Ok(Decision::allow().with_price(10)),
                _ => Ok(call.default_decision()),
            },
            _ => Ok(call.default_decision()),
        }
    }

    async fn may_share(&self, share: &Share<'_>) -> Result<bool, Problem> {
        Ok(match share.thing {
            Shared::File(file) => file.label.starts_with("team-"),
            _ => share.viewer.has_scope("tasks:all"),
        })
    }
}

#[tokio::test]
async fn the_policy_shares_a_teams_files() {
    let (viewer, mut file) = (
        Caller::new("bob", CallerKind::Agent),
        Artifact::from_id("a"),
    );
    for (label, shared) in [("team-plan", true), ("diary", false)] {
        file.label = label.into();
        let share = Share::new(&viewer, "ada", Shared::File(&file));
        assert_eq!(Rules.may_share(&share).await, Ok(shared));
    }
}

async fn home() -> &'static str {
    r#""home""#
}

#[tokio::test]
async fn the_application_serves_it_until_it_stops() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let store_url = format!("sqlite:{}/store.db", folder.path().display());
    let service = hosting_server::service(crate::support::data_in(folder.path()));
    let listener = TcpListener::bind("127.0.0.1:0").await?;
    let url = format!("http://{}", listener.local_addr()?);

    let (api, worker) = service
        .authenticator(Login::new())
        .tenants(true)
        .policy(Rules)
        .store(store_url)
        .allow_host("app.example.com")
        .start()
        .await?;
    let app = Router::new().route("/", get(home)).nest("/api", api);

    let stop = CancellationToken::new();
    let calls = tokio::spawn(call_then_stop(url, stop.clone()));

    let serving = axum::serve(listener, app).with_graceful_shutdown(stop.clone().cancelled_owned());
    let (served, ()) = tokio::join!(serving.into_future(), worker.run(stop.cancelled()));
    served?;
    Ok(calls.await?)
}

async fn call_then_stop(url: String, stop: CancellationToken) {
    let _stops = stop.drop_guard();
    let site = Server::at(hosting_api::DOCUMENTS, url.clone());
    assert_eq!(site.rest("GET /", Value::Null).await, Ok(json!("home")));
    let api = Server::at(hosting_api::DOCUMENTS, url + "/api");
    let cli = async |token: &str, line: &str| {
        let words: Vec<_> = line.split(' ').collect();
        outcome(&api.with_token(token).cli(&words).await)
    };

    let create = "projects create shop --idempotency-key 1";
    let refused = cli("forged", create).await.unwrap_err();
    assert_eq!(refused["code"], "unauthenticated");
    cli("signed", create).await.unwrap();
    let launch = "services launch p1 --name web --idempotency-key 2 --wait --size";
    let refused = cli("signed", &format!("{launch} large")).await.unwrap_err();
    assert_eq!(refused["detail"], "Ask for a quote.");
    let launched = cli("signed", &format!("{launch} small")).await.unwrap();
    assert_eq!(launched["status"], "active");
}

#[tokio::test]
async fn the_applications_agent_uses_a_toolbox() -> Result<(), Box<dyn Error>> {
    let folder = tempfile::tempdir()?;
    let service = hosting_server::service(crate::support::data_in(folder.path()))
        .authenticator(Login::new())
        .tenants(true)
        .store(format!("sqlite:{}/store.db", folder.path().display()));
    let (caller, photo) = (
        Caller::new("owner", CallerKind::Human).with_tenant(7),
        photo(),
    );
    let input = json!({"image": "photo", "width": 2, "idempotencyKey": "1"});
    let tool_call = json!({"type": "tool_use", "id": "1", "name": "resize_image", "input": input});

    let (router, worker) = service.start().await?;
    let toolboxes = worker.toolboxes();

    let mut toolbox = toolboxes.open(caller, ["images.resize", "images.overlay"])?;
    toolbox.add_file("photo", "image/png", photo).await?;
    let tools = toolbox.tools(hosting_api::ANTHROPIC_TOOLS)?;

    let result = toolbox.call(&tool_call).await?;

    let picture = toolbox.read_file("resized.png").await?;
    let steps = toolbox.log();

    assert!(router.has_routes());
    assert_eq!((tools.len(), steps.len()), (2, 1));
    assert_eq!(result["is_error"], false);
    assert!(picture.starts_with(b"\x89PNG"));
    Ok(())
}
