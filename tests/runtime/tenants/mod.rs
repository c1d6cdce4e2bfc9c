//! Tenants and scopes, through a service with its own authenticator and every kind of state.

mod access;
mod apart;
mod denials;
mod files;
mod lists;
mod property;
mod switching;

use std::collections::HashSet;
use std::sync::{Arc, LazyLock, Mutex};
use std::time::Duration;

use hosting_api::runtime::generated::Documents;
use hosting_api::runtime::{
    Artifact, Authenticator, Caller, CallerKind, Context, Credentials, Problem, Service,
};
use serde_json::{Value, json};
use tokio_util::task::AbortOnDropHandle;

use crate::server::process::Program;
use crate::state::customer::Customer;
use crate::support::{self, Server, answer, compile, listen};

const SETTINGS: &str = "name: fixture\nemit: [typescript]\n";
const RECORDS: &str = include_str!("records.yaml");
static DOCUMENTS: LazyLock<Documents> = LazyLock::new(|| compile(SETTINGS, RECORDS));

/// What the application shares with the test.
#[derive(Default)]
struct Backstage {
    /// The tenant and the operation of each run of a handler.
    runs: Mutex<Vec<(Option<String>, String)>>,
    revoked: Mutex<HashSet<String>>,
}

/// A token is `TENANT/NAME/KIND/SCOPE,…`, and is its own id.
struct Login {
    backstage: Arc<Backstage>,
    gives_tenants: bool,
}

impl Login {
    fn holder(&self, token: &str) -> Option<Caller> {
        let [tenant, name, kind, scopes] = Vec::from_iter(token.split('/'))[..] else {
            return None;
        };
        let kind: CallerKind = serde_json::from_value(kind.into()).ok()?;
        let caller = Caller::new(name, kind).with_scopes(scopes.split(','));
        let caller = caller.with_credential_id(token);
        let revoked = self.backstage.revoked.lock().unwrap().contains(token);
        (!revoked).then(|| match self.gives_tenants && tenant != "-" {
            true => caller.with_tenant(tenant),
            false => caller,
        })
    }
}

impl Authenticator for Login {
    async fn authenticate(&self, given: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        Ok(given.token().and_then(|token| self.holder(token)))
    }

    async fn lookup(&self, id: &str) -> Result<Option<Caller>, Problem> {
        Ok(self.holder(id))
    }
}

async fn handle(stage: Arc<Backstage>, context: Context, input: Value) -> Result<Value, Problem> {
    let (caller, operation) = (context.caller(), context.operation());
    let run = (caller.tenant().map(str::to_owned), operation.to_owned());
    stage.runs.lock().unwrap().push(run);
    let named = input["fileId"].as_str().map(Artifact::from_id);
    match (input["mode"].as_str(), named) {
        (Some("fail"), _) => return Err(Problem::internal("after the effect")),
        (Some("leave"), _) if context.attempt() == 1 => {
            let id = caller.credential_id().to_owned();
            stage.revoked.lock().unwrap().insert(id);
            return Err(Problem::internal("half done"));
        }
        (Some("delete"), Some(file)) => context.delete_artifact(&file).await?,
        (_, Some(file)) => drop(context.read_artifact(&file).await?),
        _ => {}
    }
    if operation != "export" {
        return Ok(json!({"tenant": caller.tenant(), "note": input["note"]}));
    }
    let content = input["note"].as_str().unwrap_or_default();
    Ok(json!(
        context
            .create_artifact("books.txt", "text/plain", content)
            .await?
    ))
}

struct Firm {
    backstage: Arc<Backstage>,
    /// Its commands work on the same store.
    program: Program,
    server: Server,
    worker: Option<AbortOnDropHandle<()>>,
}

impl Firm {
    async fn open() -> Self {
        Self::with(|service| service).await
    }

    async fn with(change: impl FnOnce(Service) -> Service) -> Self {
        let mut firm = Self::closed().await;
        firm.deploy(change(firm.service(*DOCUMENTS, true).tenants(true)))
            .await;
        firm
    }

    async fn closed() -> Self {
        Self {
            backstage: Arc::default(),
            program: Program::on_chosen_backend(*DOCUMENTS).await,
            server: Server::at(*DOCUMENTS, String::new()),
            worker: None,
        }
    }

    /// It has not said whether it has tenants.
    fn service(&self, documents: Documents, gives_tenants: bool) -> Service {
        let (backstage, shared) = (self.backstage.clone(), self.backstage.clone());
        support::service(documents, move |context, input| {
            handle(shared.clone(), context, input)
        })
        .authenticator(Login {
            backstage,
            gives_tenants,
        })
        .store(&self.program.backend.store)
        .engine(&self.program.backend.engine)
        .artifacts(self.program.folder().join("files").to_str().unwrap())
        .limits(|limits| limits.backoff = Duration::from_millis(10))
    }

    async fn deploy(&mut self, service: Service) {
        self.worker = None;
        let (router, worker) = service.start().await.unwrap();
        let working = tokio::spawn(worker.run(std::future::pending()));
        self.worker = Some(AbortOnDropHandle::new(working));
        self.server = Server::at(*DOCUMENTS, listen(router).await);
    }

    fn holder(&self, token: &str) -> Customer {
        Customer {
            server: self.server.with_token(token),
            token: token.to_owned(),
            token_id: token.to_owned(),
        }
    }

    /// The agent `ada`, with every scope.
    fn agent(&self, tenant: &str) -> Customer {
        self.holder(&format!("{tenant}/ada/agent/shop,books"))
    }

    /// The person `rita`, with every scope.
    fn reviewer(&self, tenant: &str) -> Customer {
        self.holder(&format!("{tenant}/rita/human/ops:approve,shop,books"))
    }

    fn runs(&self) -> usize {
        self.backstage.runs.lock().unwrap().len()
    }
}

async fn upload(caller: &Customer, label: &str, content: &str) -> Result<Value, Value> {
    let request = (caller.server).request(&format!("POST /_ops/artifacts?label={label}"));
    answer(request.body(content.to_owned())).await
}

/// The content, or the problem's code. For an agent, REST and MCP must agree on it.
async fn download(caller: &Customer, id: &Value) -> Result<String, String> {
    let id = id.as_str().unwrap();
    let mut content = Vec::new();
    let client = caller.server.client();
    let done = client.download(&Artifact::from_id(id), &mut content).await;
    let refusal = done.err().map(|problem| problem.code().to_owned());
    if caller.token.contains("/agent/") {
        let resource = caller
            .server
            .resource(&format!("opgen://artifacts/{id}"))
            .await;
        assert_eq!(resource.err().unwrap_or_default()["code"], json!(refusal));
    }
    refusal.map_or(Ok(String::from_utf8(content).unwrap()), Err)
}

/// Prepares a plan of these nodes and applies it. Gives the ids of the plan and of its task.
async fn apply(caller: &Customer, nodes: Value) -> (String, String) {
    let plan = caller
        .server
        .rest("POST /_ops/plans", json!({"nodes": nodes}));
    let plan = plan.await.unwrap();
    let id = plan["id"].as_str().unwrap();
    let (route, digest) = (
        format!("_ops/plans/{id}/apply"),
        json!({"digest": plan["digest"]}),
    );
    (id.to_owned(), caller.start(&route, id, digest).await)
}
