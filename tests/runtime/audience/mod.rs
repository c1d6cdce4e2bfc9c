//! `audience: internal`: for an outsider it does not exist, and an insider gets all of it.

mod example;

use std::sync::LazyLock;

use hosting_api::runtime::generated::Documents;
use hosting_api::runtime::{Caller, CallerKind, Context, Service};
use serde_json::{Value, json};

use crate::server::process::Program;
use crate::state::customer::Customer;
use crate::state::shop::{code, eventually, text};
use crate::support::{Server, compile, outcome, service};

static DOCUMENTS: LazyLock<Documents> = LazyLock::new(|| {
    let documents = compile(
        "name: fixture\nemit: [llms-txt, agent-tools]\n",
        include_str!("records.yaml"),
    );
    Documents {
        console: hosting_api::DOCUMENTS.console,
        ..documents
    }
});

const SCOPES: &str = "--scope ops:approve --scope ops:metrics";

struct Office {
    anyone: Server,
    outsider: Customer,
    insider: Customer,
    program: Program,
}

fn echo(program: &Program) -> Service {
    let echo = async |context: Context, _| Ok(json!({"operation": context.operation()}));
    service(*DOCUMENTS, echo)
        .store(&program.backend.store)
        .engine(&program.backend.engine)
}

impl Office {
    async fn open(discovery: bool) -> Self {
        let program = Program::on_chosen_backend(*DOCUMENTS).await;
        let anyone = Server::start(*DOCUMENTS, echo(&program).mcp_discovery(discovery)).await;
        let person = |flags: &str| {
            Customer::new(&program, &anyone, &format!("--kind human {SCOPES} {flags}"))
        };
        let (outsider, insider) = (
            person("--name out"),
            person("--name in --scope ops:internal"),
        );
        Self {
            anyone,
            outsider,
            insider,
            program,
        }
    }
}

/// The status, the headers and the body.
async fn whole(server: &Server, line: &str) -> String {
    let response = server
        .request(line)
        .header("x-request-id", "1")
        .send()
        .await
        .unwrap();
    let mut headers = response.headers().clone();
    headers.remove("date");
    format!(
        "{} {headers:?} {}",
        response.status(),
        response.text().await.unwrap()
    )
}

fn names_it(text: &str) -> bool {
    text.to_lowercase().contains("zebra")
}

#[tokio::test]
async fn every_document_and_list_is_complete_for_an_insider_alone() {
    let office = Office::open(false).await;
    office
        .insider
        .server
        .rest("GET /users/all", Value::Null)
        .await
        .unwrap();
    let forged = office.anyone.with_token("forged");
    for path in [
        "_ops/openapi.json",
        "llms.txt",
        "_ops/console/contract.json",
        "_ops/operations",
        "_ops/metrics",
    ] {
        let line = format!("GET /{path}");
        assert!(
            names_it(&whole(&office.insider.server, &line).await),
            "{path}"
        );
        let public = whole(&office.outsider.server, &line).await;
        assert!(
            public.starts_with("200") && !names_it(&public),
            "{path}: {public}"
        );
        for stranger in [&office.anyone, &forged] {
            assert!(!names_it(&whole(stranger, &line).await), "{path}");
        }
    }
    let (complete, public) = (&office.insider.server, &office.outsider.server);
    assert!(
        whole(complete, "GET /_ops/openapi.json")
            .await
            .contains("private, no-store")
    );
    assert!(
        whole(public, "GET /_ops/openapi.json")
            .await
            .contains(r#""vary": "authorization""#)
    );
    for (server, sees) in [
        (complete, true),
        (public, false),
        (&office.anyone, false),
        (&forged, false),
    ] {
        let tools = server.rpc("tools/list", json!({})).await.to_string();
        assert_eq!((tools.contains("get_user"), names_it(&tools)), (true, sees));
    }
}

#[tokio::test]
async fn an_outsider_is_answered_as_if_it_did_not_exist() {
    let office = Office::open(false).await;
    let (insider, outsider) = (&office.insider.server, &office.outsider.server);
    let operation = async |server: &Server| {
        server.rest("GET /users/all", Value::Null).await.unwrap()["operation"].clone()
    };
    assert_eq!(
        (operation(insider).await, operation(outsider).await),
        (json!("users.zebra"), json!("users.get"))
    );
    assert!(whole(insider, "PUT /touch").await.contains("DELETE, POST"));
    for server in [outsider, &office.anyone] {
        for (hidden, absent) in [
            ("DELETE /touch", "PUT /touch"),
            (
                "GET /_ops/operations/users.zebra",
                "GET /_ops/operations/users.other",
            ),
            (
                "GET /_ops/operations/zebras.drop",
                "GET /_ops/operations/users.other",
            ),
        ] {
            assert_eq!(whole(server, hidden).await, whole(server, absent).await);
        }
        let call = async |name: &str| {
            server
                .rpc("tools/call", json!({"name": name, "arguments": {}}))
                .await
        };
        assert_eq!(call("purge").await, call("other").await);
    }
    assert_eq!(
        insider.mcp("zebra_count", json!({})).await,
        Ok(json!({"operation": "users.zebra"}))
    );
    for name in ["purge", "zebras.purge", "zebras.drop"] {
        let prepare = async |name| {
            office
                .outsider
                .prepare(json!([{"id": "a", "operation": name}]))
                .await
                .unwrap_err()
        };
        assert_eq!(
            prepare(name).await.to_string(),
            prepare("other").await.to_string().replace("other", name)
        );
    }
}

#[tokio::test]
async fn discovery_finds_it_for_an_insider_alone() {
    let office = Office::open(true).await;
    for (server, sees) in [
        (&office.insider.server, true),
        (&office.outsider.server, false),
    ] {
        for query in ["", "zebras", "purge"] {
            let found = server
                .mcp("ops_search", json!({"query": query, "limit": 50}))
                .await
                .unwrap();
            assert_eq!(names_it(&found.to_string()), sees, "{found}");
        }
        for tool in ["ops_describe", "ops_invoke"] {
            let answer = server.mcp(tool, json!({"name": "zebra_count"})).await;
            assert_eq!(code(answer), if sees { "ok" } else { "not_found" });
        }
    }
}

#[tokio::test]
async fn a_reviewer_who_is_an_outsider_learns_nothing_of_its_calls() {
    let office = Office::open(false).await;
    let agent = Customer::new(
        &office.program,
        &office.anyone,
        "--name bot --kind agent --scope ops:internal",
    );
    let nodes = json!([{"id": "a", "operation": "users.touch"}, {"id": "b", "operation": "purge"}]);
    let plan = eventually(async || agent.prepare(nodes.clone()).await.ok()).await;
    let applying = text(&agent.apply(&plan, "k").await.unwrap()["id"]);
    let approval = eventually(async || office.insider.inbox().await.pop()).await;
    assert_eq!(office.outsider.inbox().await, [] as [Value; 0]);
    let (approval, task) = (text(&approval["id"]), text(&approval["taskId"]));
    assert_eq!(code(office.outsider.approve(&approval).await), "not_found");
    office.insider.approve(&approval).await.unwrap();
    agent.result(&applying).await;
    let receipt = text(&agent.result(&task).await["receiptId"]);
    for path in [
        format!("plans/{}", text(&plan["id"])),
        format!("tasks/{applying}/result"),
        format!("tasks/{task}/result"),
        format!("receipts/{receipt}"),
    ] {
        let line = format!("GET /_ops/{path}");
        assert!(
            names_it(&whole(&office.insider.server, &line).await),
            "{path}"
        );
        let refusal = whole(&office.outsider.server, &line).await;
        assert!(
            refusal.starts_with('4') && !names_it(&refusal),
            "{path}: {refusal}"
        );
    }
}

#[tokio::test]
async fn verify_passes_for_both_kinds_of_caller_with_either_command_line() {
    let public = DOCUMENTS.public.unwrap();
    let public = Documents::of_client(public.contract, public.tools, public.openapi);
    let same = Ok(json!({"same": true, "differences": []}));
    for discovery in [false, true] {
        let office = Office::open(discovery).await;
        for caller in [&office.outsider, &office.insider] {
            for documents in [public, *DOCUMENTS] {
                let mut server = caller.server.clone();
                server.documents = documents;
                assert_eq!(outcome(&server.cli(&["ops", "verify"]).await), same);
            }
        }
    }
    // To an insider, an internal operation that a server lacks is a difference.
    let program = Program::new(public);
    let lacking = service(public, async |_, _| Ok(Value::Null)).store(&program.backend.store);
    let lacking = Server::start(*DOCUMENTS, lacking).await;
    let insider = Customer::new(
        &program,
        &lacking,
        "--name in --kind human --scope ops:internal",
    );
    let ran = insider.server.cli(&["ops", "verify"]).await;
    assert!(
        ran.status == 1 && ran.stdout.contains("zebras.purge"),
        "{ran:?}"
    );
}

#[tokio::test]
async fn a_toolbox_has_it_for_an_insider_alone() {
    let program = Program::new(*DOCUMENTS);
    let (_, worker) = echo(&program).start().await.unwrap();
    let all = r#"[{"name": "zebra_count"}, {"name": "get_user"}]"#;
    for (scopes, count) in [(&["ops:internal"][..], 2), (&[], 1)] {
        let caller = Caller::new("a", CallerKind::Agent).with_scopes(scopes.iter().copied());
        let toolbox = worker
            .toolboxes()
            .open(caller, ["users.zebra", "users.get"])
            .unwrap();
        assert_eq!(toolbox.tools(all).unwrap().len(), count);
    }
}
