//! What a code-mode token may do, judged by which handlers ran and for whom.

use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use hosting_api::runtime::generated::Documents;
use hosting_api::runtime::{
    Authenticator, Caller, CallerKind, ClientConfig, Context, Credentials, Problem, Service,
    generated,
};
use serde_json::{Value, json};
use tokio::task::JoinSet;

use crate::server::process::Program;
use crate::state::customer::Customer;
use crate::state::shop::{code, eventually, text};
use crate::support::{self, Server, answer, outcome, untyped};

const SETTINGS: &str = "name: fixture\nemit: [typescript]\n";
const RECORDS: &str = include_str!("code_mode.yaml");
const MINT: &str = "POST /_ops/code-mode/token";
static DOCUMENTS: LazyLock<Documents> = LazyLock::new(|| support::compile(SETTINGS, RECORDS));

struct Fixture {
    program: Program,
    server: Server,
    runs: Arc<AtomicUsize>,
}

impl Fixture {
    async fn new() -> Self {
        Self::of(*DOCUMENTS, |service| service).await
    }

    async fn of(documents: Documents, change: impl FnOnce(Service) -> Service) -> Self {
        let program = Program::on_chosen_backend(documents).await;
        let runs = Arc::new(AtomicUsize::new(0));
        let counted = Arc::clone(&runs);
        let service = support::service(documents, move |context: Context, _| {
            counted.fetch_add(1, SeqCst);
            let caller = context.caller();
            let claim = caller.claims::<&str>();
            let seen = json!({"name": caller.name(), "kind": caller.kind(), "claim": claim});
            std::future::ready(Ok(seen))
        });
        let service = (service.store(&program.backend.store))
            .engine(&program.backend.engine)
            .limits(|limits| limits.store_timeout = Duration::from_secs(60));
        let server = Server::start(documents, change(service)).await;
        Self {
            program,
            server,
            runs,
        }
    }

    fn person(&self, name: &str) -> Customer {
        let flags = format!("--name {name} --kind human --scope ops:approve");
        Customer::new(&self.program, &self.server, &flags)
    }
}

async fn mint(parent: &Server, max_calls: u32) -> String {
    let minted = parent.rest(MINT, json!({"maxCalls": max_calls})).await;
    text(&minted.unwrap()["token"])
}

async fn program_of(parent: &Customer, max_calls: u32) -> Customer {
    let token = mint(&parent.server, max_calls).await;
    Customer {
        server: parent.server.with_token(&token),
        token,
        ..parent.clone()
    }
}

#[test]
fn it_is_there_with_the_sdk_and_with_tokens_and_is_no_tool() {
    let record = "{id: a, effect: read, bindings: {rest: GET /a}}";
    for (settings, present) in [
        (SETTINGS, true),
        ("name: fixture\n", false),
        ("emit: [typescript]\nauth: none\n", false),
    ] {
        let documents = support::compile(settings, record);
        assert_eq!(documents.contract.contains("ops.codeMode.token"), present);
        assert_eq!(support::parse(documents.tools), json!({"tools": []}));
    }
}

#[tokio::test]
async fn it_acts_for_the_same_caller_as_an_agent_with_no_more_scopes() {
    let fixture = Fixture::new().await;
    let ada = fixture.person("ada");
    let minted = ada
        .server
        .cli(&["ops", "code-mode", "token", "--max-calls", "1"])
        .await;
    let program = ada
        .server
        .with_token(&text(&outcome(&minted).unwrap()["token"]));
    let seen = program.rest("POST /look", Value::Null).await;
    assert_eq!(
        seen,
        Ok(json!({"name": "ada", "kind": "agent", "claim": null}))
    );
    assert_eq!(
        code(program.rest("POST /audit", Value::Null).await),
        "forbidden"
    );
    assert_eq!(
        code(program.rest("GET /_ops/approvals", Value::Null).await),
        "forbidden"
    );
    assert_eq!(
        code(fixture.server.rest(MINT, json!({})).await),
        "unauthenticated"
    );
    let negative = ada.server.rest(MINT, json!({"maxCalls": -1})).await;
    assert_eq!(negative.unwrap_err()["errors"][0]["pointer"], "/maxCalls");
}

#[tokio::test]
async fn a_direct_only_operation_is_forbidden_on_rest_and_mcp_and_so_is_minting() {
    let fixture = Fixture::new().await;
    let ada = fixture.person("ada");
    let program = program_of(&ada, 5).await;
    // Nor is the parent's answer replayed to it.
    ada.call("erase", "k", json!({})).await.unwrap();
    for operation in ["export", "erase"] {
        let over_rest = program.call(operation, "k", json!({})).await;
        let over_mcp = program
            .server
            .mcp(operation, json!({"idempotencyKey": "k"}));
        assert_eq!(over_rest, over_mcp.await);
        assert_eq!(code(over_rest), "forbidden");
    }
    assert_eq!(
        code(program.server.rest(MINT, json!({})).await),
        "forbidden"
    );
    assert_eq!(fixture.runs.load(SeqCst), 1);
}

#[tokio::test]
async fn only_a_bounded_call_that_is_let_in_counts() {
    let fixture = Fixture::new().await;
    let ada = fixture.person("ada");
    let program = program_of(&ada, 2).await;
    let mut codes = Vec::new();
    for (operation, key, input) in [
        ("look", "", json!({})),
        ("write", "a", json!({"text": 5})),
        ("scan", "", json!({"text": 5})),
        ("write", "a", json!({})),
        ("write", "a", json!({})),
        ("scan", "", json!({})),
        ("scan", "", json!({})),
        ("write", "b", json!({})),
        ("print", "c", json!({})),
        ("write", "a", json!({})),
        ("look", "", json!({})),
    ] {
        codes.push(code(program.call(operation, key, input).await));
    }
    let expected = "ok invalid_input invalid_input ok ok ok \
                    rate_limited rate_limited rate_limited ok ok";
    assert_eq!(codes.join(" "), expected);
    assert_eq!(
        code(program.server.mcp("scan", json!({})).await),
        "rate_limited"
    );
    assert_eq!(fixture.runs.load(SeqCst), 4);
    // The refusal left its key unused, and the count is this token's alone.
    let next = program_of(&ada, 1).await;
    next.call("write", "b", json!({"text": "x"})).await.unwrap();
}

#[tokio::test]
async fn racing_calls_use_the_count_exactly() {
    let fixture = Fixture::new().await;
    let program = program_of(&fixture.person("ada"), 7).await;
    let mut racing = JoinSet::new();
    for turn in 0..48 {
        let program = program.clone();
        racing.spawn(async move {
            let key = turn.to_string();
            code(match turn % 4 {
                0 => program.call("scan", &key, json!({})).await,
                1 => program.call("write", &key, json!({})).await,
                2 => program.server.mcp("scan", json!({})).await,
                _ => {
                    program
                        .server
                        .mcp("write", json!({"idempotencyKey": key}))
                        .await
                }
            })
        });
    }
    let codes = racing.join_all().await;
    let count = |wanted: &str| codes.iter().filter(|code| *code == wanted).count();
    assert_eq!((count("ok"), count("rate_limited")), (7, 41));
    assert_eq!(fixture.runs.load(SeqCst), 7);
}

#[tokio::test]
async fn a_persons_program_needs_approval_and_waiting_for_it_costs_no_call() {
    let fixture = Fixture::new().await;
    let (ada, rita) = (fixture.person("ada"), fixture.person("rita"));
    let program = program_of(&ada, 2).await;
    assert_eq!(
        code(program.call("publish", "k", json!({})).await),
        "approval_required"
    );
    rita.judge("approve").await;
    program.call("publish", "k", json!({})).await.unwrap();

    let task = program.start("print", "t", json!({})).await;
    assert_eq!(program.status(&task).await, "awaiting_approval");
    rita.judge("approve").await;
    assert_eq!(ada.result(&task).await["output"]["kind"], "agent");
    assert_eq!(
        code(program.ops(&format!("GET tasks/{task}/result")).await),
        "forbidden"
    );
}

#[tokio::test]
async fn it_dies_with_its_parent_and_so_does_its_waiting_task() {
    let fixture = Fixture::new().await;
    let (ada, again, rita) = (
        fixture.person("ada"),
        fixture.person("ada"),
        fixture.person("rita"),
    );
    let (program, sibling) = (program_of(&ada, 5).await, program_of(&again, 5).await);
    let task = program.start("print", "t", json!({})).await;
    fixture
        .program
        .json(&format!("tokens revoke {}", ada.token_id));
    assert_eq!(
        code(program.call("look", "", json!({})).await),
        "unauthenticated"
    );
    rita.judge("approve").await;
    assert_eq!(
        again.result(&task).await["problem"]["code"],
        "unauthenticated"
    );
    assert_eq!(fixture.runs.load(SeqCst), 0);
    sibling.call("look", "", json!({})).await.unwrap();
}

#[tokio::test]
async fn it_expires() {
    let brief = |it: Service| it.limits(|it| it.code_mode_expiry = Duration::from_millis(50));
    let fixture = Fixture::of(*DOCUMENTS, brief).await;
    let ada = fixture.person("ada");
    let program = program_of(&ada, 5).await;
    let refusal = eventually(async || program.call("look", "", json!({})).await.err()).await;
    assert_eq!(refusal["code"], "unauthenticated");
    ada.call("look", "", json!({})).await.unwrap();
}

/// Takes any token for a person's, and can look up the session `ada` until it is ended.
struct Sessions(Arc<AtomicBool>);

impl Authenticator for Sessions {
    async fn authenticate(&self, given: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        let name = given.token().map(|token| token.trim_end_matches(':'));
        Ok(name.map(|name| Caller::new(name, CallerKind::Human)))
    }

    async fn lookup(&self, id: &str) -> Result<Option<Caller>, Problem> {
        let live = id == "ada" && !self.0.load(SeqCst);
        Ok(live.then(|| Caller::new(id, CallerKind::Human).with_claims("looked up")))
    }
}

#[tokio::test]
async fn it_holds_with_the_applications_authenticator_and_records_that_keep_no_state() {
    let reads: Vec<&str> = RECORDS
        .split("---")
        .filter(|it| !it.contains("mutation"))
        .collect();
    for auth in ["bearer", "basic", "{header: X-Key, prefix: Key}"] {
        let documents = support::compile(&format!("{SETTINGS}auth: {auth}"), &reads.join("---"));
        let ended = Arc::new(AtomicBool::new(false));
        let own = |service: Service| {
            service
                .authenticator(Sessions(Arc::clone(&ended)))
                .tenants(false)
        };
        let fixture = Fixture::of(documents, own).await;
        let call = async |token: &str, id: &str, input: Value| {
            let config = ClientConfig::new(&fixture.server.url).token(token);
            let client = generated::client(documents, config).unwrap();
            let called = client.call(untyped(id), &input, None).await;
            called.map_err(|problem| json!(problem))
        };
        let minted = call("ada", "ops.codeMode.token", json!({"maxCalls": 1})).await;
        let token = text(&minted.unwrap()["token"]);
        let seen = json!({"name": "ada", "kind": "agent", "claim": "looked up"});
        assert_eq!(call(&token, "scan", json!({})).await, Ok(seen), "{auth}");
        assert_eq!(code(call(&token, "scan", json!({})).await), "rate_limited");
        assert_eq!(code(call(&token, "export", json!({})).await), "forbidden");
        assert_eq!(
            code(call("bob", "ops.codeMode.token", json!({})).await),
            "forbidden"
        );
        ended.store(true, SeqCst);
        assert_eq!(
            code(call(&token, "look", json!({})).await),
            "unauthenticated"
        );
    }
}

#[tokio::test]
async fn the_token_is_shown_once_and_leaves_no_receipt() {
    let fixture = Fixture::new().await;
    let request = fixture
        .person("ada")
        .request("_ops/code-mode/token", "k", json!({}));
    let first = request.try_clone().unwrap().send().await.unwrap();
    assert!(!first.headers().contains_key("receipt-id"));
    assert_eq!(first.headers()["cache-control"], "no-store");
    let first = support::parse(&first.text().await.unwrap());
    assert_ne!(Ok(first), answer(request).await);
}
