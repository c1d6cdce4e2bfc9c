//! Credentials and keys: what a client puts in a header is what the server takes from it.

use hosting_api::runtime::{Authenticator, Caller, CallerKind, Credentials, Problem};
use serde_json::{Value, json};

use crate::example::Example;
use crate::support::{Server, answer, compile, outcome, service, untyped, with_json};

/// Names each caller after its token.
struct ByToken;

impl Authenticator for ByToken {
    async fn authenticate(&self, given: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        Ok(given
            .token()
            .map(|token| Caller::new(token, CallerKind::Agent)))
    }

    async fn lookup(&self, _: &str) -> Result<Option<Caller>, Problem> {
        Ok(None)
    }
}

#[tokio::test]
async fn each_kind_of_credential_reaches_the_authenticator() {
    let record = "{id: me, effect: read, outputSchema: string, bindings: {rest: GET /me, cli: me}}";
    for (auth, token) in [
        ("bearer", "t0ken"),
        ("basic", "ann:pass:wörd"),
        ("{header: X-Key}", "t0ken"),
        ("{header: Authorization, prefix: Token}", "t0ken"),
        ("{header: Authorization, prefix: 'Token '}", "t0ken"),
    ] {
        let documents = compile(&format!("name: fixture\nauth: {auth}\n"), record);
        let named = service(documents, |context, _| async move {
            Ok(context.caller().name().into())
        });
        let server = Server::start(documents, named.authenticator(ByToken)).await;
        let refused = outcome(&server.cli(&["me"]).await).unwrap_err();
        assert_eq!(refused["code"], "unauthenticated", "{auth}");
        let server = server.with_token(token);
        assert_eq!(
            outcome(&server.cli(&["me"]).await),
            Ok(token.into()),
            "{auth}"
        );
        assert_eq!(server.cli(&["ops", "verify"]).await.status, 0, "{auth}");
    }
}

#[tokio::test]
async fn a_key_is_the_same_key_on_every_interface_or_on_none() {
    let example = Example::start();
    let server = example.as_holder_of(&example.agent);
    let (longest, too_long) = ("k".repeat(255), "k".repeat(256));
    let good = ["a b", " a ", "\"a\"", "\"", "a\\\"", "null", &longest].map(|key| (key, true));
    let bad = ["", "é", "a\tb", "a\nb", "a\t", &too_long].map(|key| (key, false));
    for (number, (key, is_good)) in good.into_iter().chain(bad).enumerate() {
        let mut input = json!({"name": format!("shop{number}")});
        let client = server.client();
        let over_rest = client
            .call(untyped("projects.create"), &input, Some(key))
            .await;
        let over_rest = over_rest.map_err(|problem| json!(problem));
        // Under another key the name would be taken.
        input["idempotencyKey"] = key.into();
        assert_eq!(
            server.mcp("create_project", input).await,
            over_rest,
            "{key:?}"
        );
        let code = over_rest.err().map(|problem| problem["code"].clone());
        assert_eq!(
            code,
            (!is_good).then(|| Value::from("idempotency_key_required")),
            "{key:?}"
        );
    }

    let create = |key| {
        let request = with_json(
            server.request("POST /v1/projects"),
            &json!({"name": "blog"}),
        );
        answer(request.header("idempotency-key", key))
    };
    assert_eq!(
        create("\"open").await.unwrap_err()["code"],
        "idempotency_key_required"
    );
    assert_eq!(create("k").await.unwrap(), create("\"k\"").await.unwrap());
}
