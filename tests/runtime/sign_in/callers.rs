//! Whom a token stands for, in a call and in its task, and beside other credentials.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;

use hosting_api::runtime::{
    Authenticator, Caller, CallerKind, ClientConfig, Credentials, Problem, generated,
};
use serde_json::{Value, json};

use super::issuer::now;
use super::{DOCUMENTS, OAUTH, RECORDS, Site, handle, with_auth};
use crate::state::shop::{code, eventually, text};
use crate::support::{self, Server, answer, untyped};

#[tokio::test]
async fn only_a_listed_client_stands_for_a_person_and_never_over_mcp() {
    let site = Site::open().await;
    for (claims, kind) in [
        (json!({"client_id": "console"}), "human"),
        (json!({"client_id": null, "azp": "cli"}), "human"),
        (
            json!({"client_id": "host", "scope": "ops:approve"}),
            "agent",
        ),
        (json!({"client_id": null}), "agent"),
        (json!({"client_id": "host", "azp": "console"}), "agent"),
        (json!({"client_id": "cli", "sub": "cli"}), "agent"),
        (json!({"client_id": "cli", "sub": "cli@clients"}), "agent"),
        (
            json!({"client_id": "console", "act": {"sub": "bot"}}),
            "agent",
        ),
    ] {
        let server = site.holder(claims.clone());
        assert_eq!(
            server.rest("GET /who", Value::Null).await.unwrap()["kind"],
            kind,
            "{claims}"
        );
        assert_eq!(server.mcp("who", json!({})).await.unwrap()["kind"], "agent");
    }
}

async fn inbox(server: &Server) -> Vec<String> {
    let page = server
        .rest("GET /_ops/approvals", Value::Null)
        .await
        .unwrap();
    page["approvals"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| text(&it["id"]))
        .collect()
}

#[tokio::test]
async fn a_task_outlives_its_token_with_the_caller_that_it_had() {
    let site = Site::open().await;
    let claims =
        json!({"scope": "billing", "email": "ada@acme.test", "phone": "0", "exp": now() + 3});
    let brief = site.holder(claims);
    let seen = brief.mcp("who", json!({})).await.unwrap();
    assert_eq!(seen["claims"], json!({"email": "ada@acme.test"}));
    let task = text(
        &brief
            .mcp("launch", json!({"idempotencyKey": "1"}))
            .await
            .unwrap()["id"],
    );
    eventually(async || brief.mcp("who", json!({})).await.err()).await;

    let rita =
        site.holder(json!({"sub": "rita", "client_id": "console", "scope": "billing ops:approve"}));
    rita.rest(
        &format!("POST /_ops/approvals/{}/approve", inbox(&rita).await[0]),
        Value::Null,
    )
    .await
    .unwrap();
    let (later, line) = (
        site.holder(json!({"scope": "billing"})),
        format!("GET /_ops/tasks/{task}/result"),
    );
    assert_eq!(
        eventually(async || later.rest(&line, Value::Null).await.ok()).await["output"],
        seen
    );
    let namesake = site.holder(json!({"scope": "billing", "org_id": "other"}));
    assert_eq!(code(namesake.rest(&line, Value::Null).await), "not_found");
}

#[tokio::test]
async fn a_person_approves_their_own_agent_only_with_the_scope_for_that() {
    let site = Site::open().await;
    site.holder(json!({"scope": "billing"}))
        .mcp("launch", json!({"idempotencyKey": "1"}))
        .await
        .unwrap();
    let person = |name, scope| {
        site.holder(json!({"sub": name, "client_id": "cli", "scope": format!("billing {scope}")}))
    };
    let owner = person("ada", "ops:approve:own");
    let line = format!("POST /_ops/approvals/{}/approve", inbox(&owner).await[0]);
    let agent = site.holder(json!({"scope": "billing ops:approve ops:approve:own"}));
    for refused in [
        person("ada", "ops:approve"),
        person("eve", "ops:approve:own"),
        agent,
    ] {
        assert_eq!(code(refused.rest(&line, Value::Null).await), "forbidden");
    }
    assert_eq!(code(owner.rest(&line, Value::Null).await), "ok");
}

#[tokio::test]
async fn a_stored_token_opens_only_where_auth_has_a_place_for_it() {
    let documents = with_auth(&format!("[{OAUTH}, {{header: X-Key}}]"), RECORDS);
    let site = Site::of(documents, |it| it).await;
    let stored = text(
        &site
            .program
            .json("tokens create --name bot --kind agent --tenant acme")["token"],
    );
    let issued = site.issuer.token(json!({}));
    let in_header =
        async |token| answer(site.server.request("GET /who").header("x-key", token)).await;
    assert_eq!(in_header(&stored).await.unwrap()["name"], "bot");
    assert_eq!(site.who(&issued).await.unwrap()["name"], "ada");
    assert_eq!(code(in_header(&issued).await), "unauthenticated");
    assert_eq!(code(site.who(&stored).await), "unauthenticated");

    let refused = Site::open()
        .await
        .program
        .run("tokens create --name bot --kind agent");
    assert!(
        refused.stderr.contains("it takes only an issuer's"),
        "{refused:?}"
    );
}

/// Takes any token for the id of a credential.
struct Trusting;

impl Authenticator for Trusting {
    async fn authenticate(&self, credentials: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        self.lookup(credentials.token().unwrap_or_default()).await
    }

    async fn lookup(&self, id: &str) -> Result<Option<Caller>, Problem> {
        Ok(Some(
            Caller::new("own", CallerKind::Agent)
                .with_tenant("acme")
                .with_credential_id(id),
        ))
    }
}

#[tokio::test]
async fn an_authenticator_is_asked_about_all_but_the_issuers_tokens() {
    let site = Site::of(with_auth(&format!("[{OAUTH}, bearer]"), RECORDS), |it| {
        it.authenticator(Trusting)
    })
    .await;
    assert_eq!(site.who("its-own").await.unwrap()["name"], "own");
    assert_eq!(
        site.who(&site.issuer.token(json!({}))).await.unwrap()["name"],
        "ada"
    );
    let misspelt = site
        .issuer
        .token(json!({"iss": format!("{}/", site.issuer.url)}));
    for token in [
        &*site.issuer.token(json!({"exp": 1})),
        &misspelt,
        "opgen-oauth:{}",
    ] {
        assert_eq!(code(site.who(token).await), "unauthenticated");
    }
}

#[tokio::test]
async fn settings_that_would_not_hold_stop_the_start() {
    let service = || support::service(*DOCUMENTS, handle);
    for (service, words) in [
        (
            service().authenticator(Trusting),
            "takes only an issuer's tokens",
        ),
        (service().tenants(false), "contradicts the `tenant`"),
        (
            service().issuer("http://login.test", "api"),
            "an issuer is an https:// URL",
        ),
        (
            service().issuer("https://127.0.0.1:1", "cli"),
            "an audience of its own",
        ),
        (
            service().issuer("https://127.0.0.1:1", "a b"),
            "printable ASCII",
        ),
        (service().public_url("api.test"), "the public URL is"),
    ] {
        let refusal = service.start().await.err().unwrap().to_string();
        assert!(refusal.contains(words), "{refusal}");
    }
}

#[tokio::test]
async fn the_client_asks_its_source_before_each_request() {
    // The token is the issuer's, so it does not go in the first scheme.
    let site = Site::of(
        with_auth(&format!("[{{query: key}}, {OAUTH}]"), RECORDS),
        |it| it,
    )
    .await;
    let (issuer, asked) = (site.issuer.clone(), AtomicU32::new(0));
    let config = ClientConfig::new(&site.server.url)
        .token("unused")
        .token_source(move || {
            std::future::ready(match asked.fetch_add(1, SeqCst) {
                2 => Err(Problem::unavailable("No token today.")),
                count => Ok(issuer.token(json!({"sub": format!("user{count}")}))),
            })
        });
    let client = generated::client(site.server.documents, config).unwrap();
    let who = async || {
        client
            .call(untyped("who"), &json!({}), None)
            .await
            .map(|it| text(&it["name"]))
    };
    let expected = [
        Ok("user0".to_owned()),
        Ok("user1".to_owned()),
        Err(Problem::unavailable("No token today.")),
    ];
    assert_eq!([who().await, who().await, who().await], expected);
}
