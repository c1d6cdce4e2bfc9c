//! The router inside an application that has its own routes and its own login.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::{Arc, LazyLock};

use axum::Router;
use axum::extract::Request;
use axum::routing::get;
use hosting_api::runtime::generated::Documents;
use hosting_api::runtime::{
    Authenticator, Caller, CallerKind, Context, Credentials, Problem, Service,
};
use serde_json::{Value, json};

use super::{PLAIN, RECORDS};
use crate::state::backend::Backend;
use crate::state::shop::{code, eventually, text};
use crate::support::{Server, answer, compile, listen, outcome, parse, service};

const MORE_RECORDS: &str = "
---
id: me
description: Who calls.
effect: read
anonymous: true
inputSchema: {type: object, required: [file], properties: {file: string}}
outputSchema: {type: object}
bindings: {rest: 'GET /me/{file}.json', mcp: me, cli: me <file>}
---
id: audit
description: Needs a scope.
effect: read
scopes: [audit]
bindings: {rest: GET /audit, mcp: audit, cli: audit}
---
id: sign
effect: mutation
idempotency: none
task: immediate
approval: human_only
programmatic: direct_only
bindings: {rest: POST /sign}
---
id: job
effect: mutation
idempotency: required
task: durable
approval: never
programmatic: direct_only
outputSchema: {type: object}
bindings: {rest: POST /job}
";
static DOCUMENTS: LazyLock<Documents> =
    LazyLock::new(|| compile("name: fixture\n", &format!("{RECORDS}{MORE_RECORDS}")));

/// What the application's middleware finds in a cookie.
#[derive(Clone)]
struct Session(String);

struct Tenant(&'static str);

#[derive(Default)]
struct Login {
    is_down: Arc<AtomicBool>,
}

fn user(name: &str) -> Option<Caller> {
    let caller = match name {
        "hal" => Caller::new(name, CallerKind::Human).with_scopes(["audit"]),
        "bot" => Caller::new(name, CallerKind::Agent),
        "panic" => panic!("a private detail"),
        _ => return None,
    };
    Some(
        caller
            .with_credential_id(format!("id:{name}"))
            .with_claims(Tenant("acme")),
    )
}

impl Authenticator for Login {
    async fn authenticate(&self, offered: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        let session = offered
            .extensions()
            .get()
            .map(|Session(name)| name.as_str());
        Ok(session.or(offered.token()).and_then(user))
    }

    async fn lookup(&self, id: &str) -> Result<Option<Caller>, Problem> {
        // Down for one question, which must delay a task and not end it.
        match self.is_down.swap(false, SeqCst) {
            true => Err(Problem::unavailable("The directory is down.")),
            false => Ok(id.strip_prefix("id:").and_then(user)),
        }
    }
}

fn logged_in(documents: Documents, login: Login) -> Service {
    let handler = async |context: Context, _| {
        let caller = context.caller();
        let tenant = caller.claims().map(|Tenant(name)| name);
        Ok(
            json!({"run": context.attempt(), "name": caller.name(), "kind": caller.kind(), "tenant": tenant}),
        )
    };
    service(documents, handler)
        .authenticator(login)
        .tenants(false)
}

/// The application, and the service under `prefix` in it.
async fn application(prefix: &str, login: Login) -> (Server, Server, tempfile::TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let service = logged_in(*DOCUMENTS, login).store(Backend::sqlite(folder.path()).store);
    let (router, worker) = service.start().await.unwrap();
    tokio::spawn(worker.run(std::future::pending()));
    let own = Router::new()
        .route("/", get("home"))
        .route(
            &format!("{prefix}/own"),
            get("own").post(async |body: String| body),
        )
        .fallback("the application's fallback");
    let app = match prefix {
        "" => own.merge(router),
        _ => own.nest(prefix, router),
    };
    let sessions = axum::middleware::map_request(async |mut request: Request| {
        if let Some(cookie) = request.headers().get("cookie") {
            let session = Session(cookie.to_str().unwrap().to_owned());
            request.extensions_mut().insert(session);
        }
        request
    });
    let url = listen(app.layer(sessions)).await;
    let inner = Server::at(*DOCUMENTS, format!("{url}{prefix}"));
    (Server::at(*DOCUMENTS, url), inner, folder)
}

#[tokio::test]
async fn nested_or_merged_it_serves_every_interface_and_leaves_other_routes_alone() {
    for prefix in ["/api/v2", ""] {
        let (app, service, _folder) = application(prefix, Login::default()).await;
        let bot = service.with_token("bot");
        let expected = Ok(json!({"run": 1, "name": "bot", "kind": "agent", "tenant": "acme"}));
        assert_eq!(bot.rest("GET /me/a.json", Value::Null).await, expected);
        assert_eq!(bot.mcp("me", json!({"file": "a"})).await, expected);
        assert_eq!(outcome(&bot.cli(&["me", "a"]).await), expected);
        let verified = bot.cli(&["ops", "verify"]).await;
        assert_eq!(verified.status, 0, "{verified:?}");

        for (request, expected) in [
            (app.request("GET /"), "home"),
            (service.request("GET /own"), "own"),
            (service.request("POST /own").body("{ no JSON"), "{ no JSON"),
            (
                service.request("GET /nothing"),
                "the application's fallback",
            ),
        ] {
            let foreign = request
                .header("host", "other.test")
                .header("origin", "https://other.test");
            assert_eq!(
                foreign.send().await.unwrap().text().await.unwrap(),
                expected
            );
        }
        let foreign = bot
            .request("GET /read")
            .header("origin", "https://other.test");
        assert_eq!(code(answer(foreign).await), "forbidden");
    }
}

#[tokio::test]
async fn the_applications_login_decides_who_may_call_what() {
    let (_, nobody, _folder) = application("/api", Login::default()).await;
    let (hal, bot) = (nobody.with_token("hal"), nobody.with_token("bot"));
    let stranger = nobody.with_token("stranger");
    for (line, expected) in [
        ("GET /me/a.json", ["ok", "ok", "ok", "ok"]),
        (
            "GET /read",
            ["unauthenticated", "unauthenticated", "ok", "ok"],
        ),
        (
            "GET /read?unknown=1",
            [
                "unauthenticated",
                "unauthenticated",
                "invalid_input",
                "invalid_input",
            ],
        ),
        (
            "GET /audit",
            ["unauthenticated", "unauthenticated", "forbidden", "ok"],
        ),
        (
            "POST /sign",
            ["unauthenticated", "unauthenticated", "forbidden", "ok"],
        ),
        (
            "GET /_ops/operations",
            ["unauthenticated", "unauthenticated", "ok", "ok"],
        ),
        ("GET /_ops/health", ["ok"; 4]),
        ("GET /_ops/openapi.json", ["ok"; 4]),
        ("GET /_ops/keys", ["ok"; 4]),
    ] {
        for (caller, expected) in [&nobody, &stranger, &bot, &hal].into_iter().zip(expected) {
            assert_eq!(
                code(caller.rest(line, Value::Null).await),
                expected,
                "{line}"
            );
        }
    }
    assert_eq!(code(nobody.mcp("read", json!({})).await), "unauthenticated");
    assert_eq!(code(bot.mcp("audit", json!({})).await), "forbidden");
    assert_eq!(hal.mcp("read", json!({})).await.unwrap()["kind"], "agent");
    let challenge = nobody.request("GET /read").send().await.unwrap();
    assert_eq!(challenge.headers()["www-authenticate"], "Bearer");
    assert_eq!(
        code(
            nobody
                .with_token("panic")
                .rest("GET /read", Value::Null)
                .await
        ),
        "internal"
    );

    let by_cookie = answer(nobody.request("GET /read").header("cookie", "hal")).await;
    assert_eq!(by_cookie.unwrap()["kind"], "human");
}

#[tokio::test]
async fn a_task_has_its_location_under_the_prefix_and_its_caller_looked_up_again() {
    let is_down = Arc::new(AtomicBool::new(true));
    let (app, service, _folder) = application(
        "/api",
        Login {
            is_down: is_down.clone(),
        },
    )
    .await;
    let request = service
        .with_token("hal")
        .request("POST /job")
        .header("idempotency-key", "k");
    let response = request.send().await.unwrap();
    let location = response.headers()["location"].to_str().unwrap().to_owned();
    let id = text(&parse(&response.text().await.unwrap())["id"]);
    assert_eq!(location, format!("/api/_ops/tasks/{id}"));

    let (hal, line) = (app.with_token("hal"), format!("GET {location}/result"));
    let result = eventually(async || hal.rest(&line, Value::Null).await.ok()).await;
    assert_eq!(
        result["output"],
        json!({"run": 1, "name": "hal", "kind": "human", "tenant": "acme"})
    );
    assert!(!is_down.load(SeqCst));
}

#[tokio::test]
async fn the_token_is_taken_from_where_the_settings_put_it() {
    for (auth, header, right, wrong) in [
        ("bearer", "authorization", "bearer  bot", "Bearerbot"),
        ("basic", "authorization", "Basic Ym90", "Bearer bot"),
        ("{header: X-Key}", "x-key", "bot", "Bearer bot"),
        (
            "{header: X-Key, prefix: Token}",
            "x-key",
            "Token bot",
            "bot",
        ),
    ] {
        let documents = compile(&format!("name: fixture\nauth: {auth}\n"), RECORDS);
        let server = Server::start(documents, logged_in(documents, Login::default())).await;
        let send = |value| answer(server.request("GET /read").header(header, value));
        assert_eq!(send(right).await.unwrap()["name"], "bot", "{auth}");
        assert_eq!(code(send(wrong).await), "unauthenticated", "{auth}");
    }
}

#[tokio::test]
async fn an_authenticator_that_the_contract_hides_is_refused() {
    let refused = logged_in(*PLAIN, Login::default())
        .start()
        .await
        .err()
        .unwrap();
    assert!(
        refused.to_string().contains("opgen.yaml says `auth: none`"),
        "{refused}"
    );
}
