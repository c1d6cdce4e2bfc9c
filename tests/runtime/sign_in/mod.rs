//! A service that takes an issuer's tokens.

mod callers;
mod challenges;
pub mod issuer;
mod keys;
mod tokens;

use std::sync::LazyLock;

use hosting_api::runtime::generated::Documents;
use hosting_api::runtime::{Context, Problem, Service};
use issuer::{AUDIENCE, Issuer};
use serde_json::{Value, json};

use crate::server::process::Program;
use crate::support::{self, Server, compile, untyped};

const RECORDS: &str = include_str!("records.yaml");
/// Each test gives the issuer and the audience, as an operator does for staging.
pub const OAUTH: &str = "{oauth: {issuer: 'https://127.0.0.1:1', audience: unused, \
    people: [console, cli], tenant: org_id, claims: [email]}}";
static DOCUMENTS: LazyLock<Documents> = LazyLock::new(|| with_auth(OAUTH, RECORDS));

fn with_auth(auth: &str, records: &str) -> Documents {
    compile(&format!("name: fixture\nauth: {auth}\n"), records)
}

async fn handle(context: Context, input: Value) -> Result<Value, Problem> {
    if context.operation() == "relay" {
        context
            .enqueue(untyped("launch"), &input, Some("1"))
            .await?;
    }
    let caller = context.caller();
    Ok(json!({
        "name": caller.name(),
        "tenant": caller.tenant(),
        "kind": caller.kind(),
        "scopes": caller.scopes(),
        "claims": caller.claims::<Value>(),
    }))
}

struct Site {
    issuer: Issuer,
    server: Server,
    program: Program,
}

impl Site {
    async fn open() -> Self {
        Self::of(*DOCUMENTS, |it| it).await
    }

    async fn of(documents: Documents, change: impl FnOnce(Service) -> Service) -> Self {
        let (issuer, program) = (
            Issuer::start().await,
            Program::on_chosen_backend(documents).await,
        );
        let service = support::service(documents, handle)
            .issuer(&issuer.url, AUDIENCE)
            .store(&program.backend.store)
            .engine(&program.backend.engine);
        Self {
            server: Server::start(documents, change(service)).await,
            issuer,
            program,
        }
    }

    fn holder(&self, claims: Value) -> Server {
        self.server.with_token(&self.issuer.token(claims))
    }

    /// What the handler sees of the token's holder, or the problem.
    async fn who(&self, token: &str) -> Result<Value, Value> {
        self.server
            .with_token(token)
            .rest("GET /who", Value::Null)
            .await
    }
}

/// The status and the challenge of a response.
pub async fn challenged(request: reqwest::RequestBuilder) -> (u16, String) {
    let response = request.send().await.unwrap();
    let challenge = response
        .headers()
        .get("www-authenticate")
        .map_or("", |it| it.to_str().unwrap());
    (response.status().as_u16(), challenge.to_owned())
}

pub fn tool_call(server: &Server, name: &str) -> reqwest::RequestBuilder {
    server.rpc_request(
        "tools/call",
        json!({"name": name, "arguments": {"idempotencyKey": "1"}}),
    )
}
