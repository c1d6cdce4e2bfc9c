//! Where a credential travels, and which scopes are enough.

use hosting_api::runtime::generated::client;
use hosting_api::runtime::{
    Authenticator, Caller, CallerKind, ClientConfig, Context, Credentials, Problem,
};
use serde_json::{Value, json};

use super::Depot;
use crate::state::shop::{code, text};
use crate::support::{Server, answer, compile, outcome, service, untyped};

const SETTINGS: &str = "
name: fixture
servers: [/api]
auth: [{query: key}, {cookie: session}, {all: [{header: X-Key}, {query: app}]}]
";
const RECORDS: &str = "
id: me
effect: read
outputSchema: string
bindings: {rest: GET /me, cli: me}
---
id: own
effect: read
outputSchema: string
bindings: {rest: {method: GET, path: /own, auth: bearer, server: /api/v2}, cli: own}
";

/// A caller is named after its credentials.
pub struct Anyone;

impl Authenticator for Anyone {
    async fn authenticate(&self, given: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        let name = |token| format!("{token}{}", given.get("app").unwrap_or_default());
        Ok(given
            .token()
            .map(|it| Caller::new(name(it), CallerKind::Agent)))
    }

    async fn lookup(&self, _: &str) -> Result<Option<Caller>, Problem> {
        Ok(None)
    }
}

async fn start() -> Server {
    let documents = compile(SETTINGS, RECORDS);
    let name = async |context: Context, _| Ok(json!(context.caller().name()));
    Server::start(
        documents,
        service(documents, name)
            .authenticator(Anyone)
            .tenants(false)
            .allow_origin("https://page.example"),
    )
    .await
}

#[tokio::test]
async fn the_first_alternative_that_a_request_meets_whole_is_taken() {
    let server = start().await;
    for (target, headers, expected) in [
        ("/me?key=a%26b", &[][..], "a&b"),
        ("/api/me?key=a", &[("cookie", "session=b")], "a"),
        ("/me", &[("cookie", "x=1; session=b")], "b"),
        ("/me?app=2", &[("x-key", "c")], "c2"),
        ("/own", &[("authorization", "Bearer d")], "d"),
        ("/me", &[("x-key", "c")], "unauthenticated"),
        ("/me?app=2", &[], "unauthenticated"),
        ("/me", &[("authorization", "Bearer d")], "unauthenticated"),
        ("/own?key=a", &[], "unauthenticated"),
        ("/api/v2/own", &[("authorization", "Bearer d")], "d"),
        (
            "/me",
            &[
                ("cookie", "session=b"),
                ("sec-fetch-site", "cross-site"),
                ("sec-fetch-dest", "script"),
            ],
            "unauthenticated",
        ),
        (
            "/me",
            &[
                ("cookie", "session=b"),
                ("sec-fetch-site", "cross-site"),
                ("sec-fetch-dest", "document"),
            ],
            "b",
        ),
        (
            "/me",
            &[("cookie", "session=b"), ("origin", "https://page.example")],
            "unauthenticated",
        ),
    ] {
        let request = server.request(&format!("GET {target}"));
        let request = headers
            .iter()
            .fold(request, |it, (name, value)| it.header(*name, *value));
        let answered = answer(request)
            .await
            .unwrap_or_else(|it| it["code"].clone());
        assert_eq!(answered, expected, "{target} {headers:?}");
    }
}

#[tokio::test]
async fn a_client_sends_each_credential_in_its_place_and_shows_none() {
    let server = start().await;
    let base = || ClientConfig::new(&server.url);
    for (config, id, expected) in [
        (base().token("a&b"), "me", "a&b"),
        (base().token("d"), "own", "d"),
        (base().credential("session", "b; c"), "me", "b; c"),
        (
            base().credential("x-key", "c").credential("app", "2"),
            "me",
            "c2",
        ),
    ] {
        let client = client(server.documents, config).unwrap();
        assert_eq!(
            client.call(untyped(id), &json!({}), None).await,
            Ok(json!(expected))
        );
    }
    let server = server.with_token("hunter2");
    let dry = server.cli(&["--dry-run", "me"]).await;
    assert!(
        text(&outcome(&dry).unwrap()["url"]).contains("/api/me?key="),
        "{dry:?}"
    );
    let unreached = Server::at(server.documents, "http://127.0.0.1:1".to_owned());
    let failed = unreached.with_token("hunter2").cli(&["me"]).await;
    assert_eq!(code(outcome(&failed)), "unavailable");
    assert!(!format!("{dry:?}{failed:?}").contains("hunter2"));
}

#[tokio::test]
async fn a_call_that_is_meant_for_loopback_goes_nowhere_else() {
    let record = "id: far\neffect: read\nbindings: {rest: {method: GET, path: /a, server: 'https://far.invalid'}, cli: far}";
    let server = Server::at(
        compile("name: fixture", record),
        "http://127.0.0.1:1".to_owned(),
    );
    let refused = super::refusal(outcome(&server.cli(&["--dry-run", "far"]).await));
    assert!(
        refused.contains("FIXTURE_BASE_URL_FAR_INVALID"),
        "{refused}"
    );
}

#[tokio::test]
async fn stored_tokens_do_not_pass_for_a_check_of_two_credentials() {
    let documents = compile(SETTINGS, RECORDS);
    let service = service(documents, async |_, _| Ok(Value::Null)).store("sqlite::memory:");
    let refusal = service.start().await.err().unwrap().to_string();
    assert!(refusal.contains("authenticator"), "{refusal}");
}

#[tokio::test]
async fn one_whole_set_of_scopes_is_enough() {
    let depot = Depot::open().await;
    for (at, (scopes, expected)) in [
        ("depot read issues", "ok"),
        ("depot admin", "ok"),
        ("depot read", "forbidden"),
        ("admin read issues", "forbidden"),
    ]
    .into_iter()
    .enumerate()
    {
        let scopes = scopes.replace(' ', " --scope ");
        let server = depot
            .customer(&format!(
                "--name n{at} --kind agent --tenant north --scope {scopes}"
            ))
            .server;
        assert_eq!(
            code(server.rest("GET /audit", Value::Null).await),
            expected,
            "{scopes}"
        );
        assert_eq!(
            code(server.mcp("audit", json!({})).await),
            expected,
            "{scopes}"
        );
    }
}
