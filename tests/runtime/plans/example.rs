//! The example's plan, against its real server, on each interface.

use serde_json::{Value, json};

use super::states;
use crate::example::{Example, approve};
use crate::state::shop::{eventually, text};
use crate::support::{answer, outcome, with_json};

const FILE: &str = concat!(
    env!("CARGO_MANIFEST_DIR"),
    "/../../examples/hosting/plans/shop.yaml"
);

#[derive(Clone, Copy, Debug)]
enum Interface {
    Rest,
    Mcp,
    Cli,
}

impl Interface {
    async fn prepare(self, example: &Example) -> Result<Value, Value> {
        let server = example.as_holder_of(&example.agent);
        let plan = serde_saphyr::from_str(&std::fs::read_to_string(FILE).unwrap()).unwrap();
        match self {
            Self::Rest => server.rest("POST /_ops/plans", plan).await,
            Self::Mcp => server.mcp("ops_plans_prepare", plan).await,
            Self::Cli => outcome(&server.cli(&["ops", "plans", "prepare", FILE]).await),
        }
    }

    async fn apply(self, example: &Example, id: &str, digest: &str) -> Result<Value, Value> {
        let server = example.as_holder_of(&example.agent);
        match self {
            Self::Rest => {
                let request = server.request(&format!("POST /_ops/plans/{id}/apply"));
                let request = with_json(request, &json!({"digest": digest}));
                answer(request.header("idempotency-key", "k")).await
            }
            Self::Mcp => {
                let arguments = json!({"id": id, "digest": digest, "idempotencyKey": "k"});
                server.mcp("ops_plans_apply", arguments).await
            }
            Self::Cli => {
                let line = format!("ops plans apply {id} --digest {digest} --idempotency-key k");
                outcome(&example.cli(&example.agent, &line))
            }
        }
    }

    async fn get(self, example: &Example, id: &str) -> Value {
        let server = example.as_holder_of(&example.agent);
        match self {
            Self::Rest => answer(server.request(&format!("GET /_ops/plans/{id}"))).await,
            Self::Mcp => server.mcp("ops_plans_get", json!({"id": id})).await,
            Self::Cli => outcome(&example.cli(&example.agent, &format!("ops plans get {id}"))),
        }
        .unwrap()
    }
}

#[tokio::test]
async fn a_project_a_service_and_a_domain_on_every_interface() {
    let mut digests = Vec::new();
    for interface in [Interface::Rest, Interface::Mcp, Interface::Cli] {
        let mut example = Example::start();
        let plan = interface.prepare(&example).await.unwrap();
        let (id, digest) = (text(&plan["id"]), text(&plan["digest"]));
        assert_eq!(interface.get(&example, &id).await, plan);
        assert_eq!(plan["price"], 25 + 14);

        let task = text(&interface.apply(&example, &id, &digest).await.unwrap()["id"]);
        let wait = format!("ops tasks get {task} --wait");
        assert_eq!(example.cli(&example.agent, &wait).status, 7);
        example.restart();
        assert_eq!(
            states(&interface.get(&example, &id).await),
            "project: succeeded, service: awaiting_approval, domain: pending"
        );
        approve(&example);
        let done = eventually(async || {
            Some(interface.get(&example, &id).await).filter(|it| it["status"] == "succeeded")
        });
        let done = done.await;
        let service_id = &done["nodes"][1]["output"]["id"];
        let domain = json!({"name": "shop.dev", "service_id": service_id});
        assert_eq!(done["nodes"][2]["output"], domain, "{interface:?}");
        assert_eq!(outcome(&example.cli(&example.agent, &wait)), Ok(done));
        assert_eq!(
            interface.apply(&example, &id, &digest).await.unwrap()["id"],
            task
        );
        let budget = outcome(&example.cli(&example.agent, "ops budget"));
        assert_eq!(budget, Ok(json!({"remaining": 100 - 25 - 14})));
        digests.push(digest);
    }
    assert!(digests.iter().all(|it| *it == digests[0]), "{digests:?}");
}

#[tokio::test]
async fn the_cli_reads_a_plan_as_people_save_it() {
    let server = crate::support::Server::at(hosting_api::DOCUMENTS, "http://127.0.0.1:1".into());
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("my plan.yaml");
    let read = async |content: &str, arguments: &[&str]| {
        std::fs::write(&file, content).unwrap();
        let command = [&["--dry-run", "ops", "plans", "prepare"], arguments].concat();
        outcome(&server.cli(&command).await).map(|it| it["body"].clone())
    };
    let (path, at_path) = (file.to_str().unwrap(), format!("@{}", file.display()));
    let body = json!({"nodes": [{"id": "no", "operation": "domains.register", "input": {"zip": "007", "n": 7}}]});
    let yaml = "\u{feff}nodes:\r\n  - id: no # text\r\n    operation: domains.register\r\n    input: {zip: 007, n: 7}\r\n";
    assert_eq!(read(yaml, &[path]).await.as_ref(), Ok(&body));
    assert_eq!(
        read(yaml, &["--input-json", &at_path]).await.as_ref(),
        Ok(&body)
    );
    assert_eq!(read(&format!("{body:#}"), &[path]).await, Ok(body));
    for (content, cause) in [
        ("nodes: []\nnodes: []\n", "line 2"),
        ("nodes: [\n", "line"),
        ("- id: a\n", "must hold a mapping"),
    ] {
        let refused = read(content, &[path]).await.unwrap_err();
        let detail = text(&refused["detail"]);
        assert!(detail.contains(path) && detail.contains(cause), "{refused}");
    }
}
