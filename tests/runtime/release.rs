//! The stores that the last release filled, in `tests/release`: they migrate, and all in them works.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use hosting_api::DOCUMENTS;
use serde_json::{Value, json};
use sqlx::{AssertSqlSafe, Executor};

use crate::crash::trap;
use crate::server::process::Program;
use crate::state::backend::Backend;
use crate::state::customer::Customer;
use crate::state::shop::{code, text};
use crate::support::{Server, data_in, parse};

/// A copy of the release's store, files and data, of the kind of store that the tests run on.
struct Released {
    program: Program,
    known: Value,
}

impl Released {
    async fn restore() -> Self {
        let program = Program::on_chosen_backend(DOCUMENTS).await;
        let file = program.backend.store.strip_prefix("sqlite:");
        let kept = Path::new(env!("CARGO_MANIFEST_DIR")).join("../release");
        let kept = kept.join(if file.is_some() { "sqlite" } else { "postgres" });
        let read = |name| fs::read_to_string(kept.join(name)).unwrap();
        if let Some(file) = file {
            fs::copy(kept.join("store.sqlite"), file).unwrap();
        } else {
            let mut store = program.backend.connect().await;
            // Copies with one id would take each other's tasks from Temporal.
            let renamed = "UPDATE opgen_store SET id = CAST(gen_random_uuid() AS TEXT)";
            let script = format!("{}\n{renamed}", read("store.sql"));
            store.execute(AssertSqlSafe(script)).await.unwrap();
        }
        let mut copy = Command::new("cp");
        copy.arg("-R").arg(kept.join("files"));
        assert!(copy.arg(program.folder()).status().unwrap().success());
        let released = Self {
            program,
            known: parse(&read("known.json")),
        };
        // The example kept its own data in a file then.
        let project = &parse(&read("data.json"))["projects"][0];
        let (id, name) = (text(&project["id"]), text(&project["name"]));
        let tables = include_str!("../../examples/hosting/src/tables.sql");
        released
            .data()
            .execute(&format!(
                "{tables} INSERT INTO tenants VALUES ('', 1, 0), ('acme', 1, 0);
            INSERT INTO projects VALUES ('', '{id}', '{name}', 'us-east', 200, NULL)"
            ))
            .await;
        released
    }

    fn data(&self) -> Backend {
        Backend::at(format!("{}?mode=rwc", data_in(self.program.folder())))
    }

    fn path(&self, name: &str) -> PathBuf {
        self.program.folder().join(name)
    }

    /// The example, with a retention that the fixture does not outlive.
    async fn serve(&self) -> Server {
        let service = hosting_server::service(data_in(self.program.folder()))
            .store(&self.program.backend.store)
            .engine(&self.program.backend.engine)
            .artifacts(self.path("files").to_str().unwrap())
            .limits(|it| it.retention *= 1000)
            .limits(|it| it.artifact_retention = std::time::Duration::from_millis(1));
        Server::start(DOCUMENTS, service).await
    }

    fn command(&self, line: &str) -> Command {
        let mut command = self.program.command(line);
        command.env("HOSTING_STORE", &self.program.backend.store);
        command
    }

    fn admin(&self, line: &str) -> Value {
        let ran = crate::server::process::run(&mut self.command(line));
        assert_eq!(ran.status, Some(0), "{ran:?}");
        parse(&ran.stdout)
    }

    fn id(&self, name: &str) -> String {
        text(&self.known[name])
    }

    async fn version(&self) -> Vec<String> {
        let select = "SELECT CAST(version AS TEXT) FROM opgen_store";
        self.program.backend.texts(select).await
    }

    /// Uses everything in the store, with the tokens that it came with.
    async fn works(&self, server: &Server) {
        let (ada, rita) = (
            holder(server, &self.known["agent"]),
            holder(server, &self.known["person"]),
        );
        let repeat = ada.request("v1/projects", "finished", json!({"name": "blog"}));
        let repeat = repeat.send().await.unwrap();
        assert_eq!(repeat.headers()["idempotent-replayed"], "true");
        assert_eq!(repeat.headers()["receipt-id"], self.id("receipt"));
        assert_eq!(parse(&repeat.text().await.unwrap())["id"], "p1");
        let unknown = ada
            .call("v1/projects", "unknown", json!({"name": "lost"}))
            .await;
        assert_eq!(unknown.as_ref().unwrap_err().get("detail"), None);
        assert_eq!(code(unknown), "outcome_unknown");

        let receipt = ada
            .ops(&format!("GET receipts/{}", self.id("receipt")))
            .await;
        let verified = ada.server.rest(
            "POST /_ops/receipts/verify",
            json!({"receipt": receipt.unwrap()}),
        );
        assert_eq!(verified.await, Ok(json!({"valid": true})));

        for (list, query, id) in [
            (
                "receipts",
                "operation=projects.create&status=succeeded",
                "receipt",
            ),
            ("tasks", "caller=ada&status=awaiting_approval", "task"),
            ("plans", "status=prepared", "plan"),
        ] {
            let rows = rita.rows(list, query).await.unwrap();
            assert_eq!(
                Vec::from_iter(rows.iter().map(|it| text(&it["id"]))),
                [self.id(id)]
            );
        }
        assert_eq!(
            ada.rows("receipts", "status=unknown").await.unwrap().len(),
            1
        );

        assert_eq!(ada.status(&self.id("task")).await, "awaiting_approval");
        rita.judge("approve").await;
        assert_eq!(
            ada.result(&self.id("task")).await["output"]["status"],
            "active"
        );

        let route = format!("_ops/plans/{}/apply", self.id("plan"));
        let applying = ada
            .start(&route, "plan", json!({"digest": self.id("digest")}))
            .await;
        rita.judge("approve").await;
        assert_eq!(ada.result(&applying).await["output"]["status"], "succeeded");
        assert_eq!(ada.remaining().await, 200 - 25 - 25 - 14);

        let file = ada
            .server
            .request(&format!("GET /_ops/artifacts/{}", self.id("file")));
        assert_eq!(file.send().await.unwrap().text().await.unwrap(), "a note");
        let projects = ada
            .server
            .rest("GET /v1/projects", Value::Null)
            .await
            .unwrap();
        let names = projects["projects"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| &it["name"]);
        assert_eq!(Vec::from_iter(names), ["blog", "shop"]);
    }
}

fn holder(server: &Server, token: &Value) -> Customer {
    Customer {
        server: server.with_token(&text(token)),
        token: text(token),
        token_id: String::new(),
    }
}

#[tokio::test]
async fn its_store_migrates_and_all_in_it_works() {
    let released = Released::restore().await;
    released.works(&released.serve().await).await;
}

#[tokio::test]
async fn a_kill_in_mid_migration_loses_nothing() {
    for (point, version) in [("committing migration", "1"), ("committed migration", "8")] {
        let released = Released::restore().await;
        let mut command = released.command("store migrate");
        command
            .env(trap::VARIABLE, format!("1 {point}"))
            .stdout(Stdio::null());
        let migrating = released.program.start(&mut command);
        migrating.logged(trap::SPRUNG).await;
        migrating.kill();
        assert_eq!(released.version().await, [version]);
        released.works(&released.serve().await).await;
    }
}

#[tokio::test]
async fn a_tenant_gets_none_of_it_until_it_is_assigned() {
    let released = Released::restore().await;
    let server = released.serve().await;
    let token = |flags| {
        holder(
            &server,
            &released.admin(&format!("tokens create --tenant acme {flags}"))["token"],
        )
    };
    let ada = token("--name ada --kind agent");
    for (key, name) in [("finished", "blog"), ("unknown", "lost")] {
        let repeat = ada.call("v1/projects", key, json!({"name": name})).await;
        assert_eq!(code(repeat), "outcome_unknown");
    }
    for (route, id) in [
        ("tasks", "task"),
        ("plans", "plan"),
        ("receipts", "receipt"),
        ("artifacts", "file"),
    ] {
        let line = format!("GET {route}/{}", released.id(id));
        assert_eq!(code(ada.ops(&line).await), "not_found", "{line}");
    }
    let rita = token("--name rita --kind human --scope ops:approve");
    assert_eq!(rita.inbox().await, [] as [Value; 0]);

    let assigned = json!({"tokens": 2, "budgets": 1, "calls": 3, "approvals": 1, "plans": 1, "receipts": 2, "files": 1});
    assert_eq!(
        released.admin("tenants assign acme --all")["assigned"],
        assigned
    );
    // The application's own data is the application's to move.
    released
        .data()
        .execute("UPDATE projects SET tenant = 'acme'")
        .await;
    released.works(&server).await;
    assert_eq!(ada.status(&released.id("task")).await, "succeeded");
}

#[tokio::test]
async fn its_unknown_outcome_is_settled_and_its_budget_has_a_ledger() {
    let released = Released::restore().await;
    let listed = released.admin("outcomes list");
    let [unknown] = &listed["outcomes"].as_array().unwrap()[..] else {
        panic!("{listed}")
    };
    assert_eq!(unknown["key"], "unknown");
    // The release's unknown call was free. One that had a price would be refunded that.
    let id = text(&unknown["id"]);
    released
        .program
        .backend
        .execute(&format!(
            "UPDATE opgen_runs SET price = 7 WHERE id = '{id}'"
        ))
        .await;
    let receipt = &released.admin(&format!("outcomes settle {id} --never"))["receipt"];
    assert_eq!(receipt["corrects"], unknown["receiptId"]);
    let ledger = released.admin("budgets ledger ada");
    let entries = ledger["entries"].as_array().unwrap().iter();
    let entries =
        Value::from_iter(entries.map(|it| json!([it["kind"], it["credits"], it["balance"]])));
    assert_eq!(entries, json!([["opening", 200, 200], ["refund", 7, 207]]));

    let ada = holder(&released.serve().await, &released.known["agent"]);
    let repeat = ada
        .call("v1/projects", "unknown", json!({"name": "lost"}))
        .await;
    assert_eq!(repeat.unwrap()["id"], "p2");
}

#[tokio::test]
async fn its_receipts_count_as_spending_and_move_with_their_caller() {
    let released = Released::restore().await;
    let priced =
        r#"UPDATE opgen_receipts SET receipt = replace(receipt, '"price":0', '"price":7')"#;
    released.program.backend.execute(priced).await;
    let server = released.serve().await;
    let ada = holder(&server, &released.known["agent"]);
    let before = ada.rows("spending", "").await.unwrap();
    let [row] = &before[..] else {
        panic!("{before:?}")
    };
    assert_eq!(
        json!([row["operation"], row["calls"], row["credits"]]),
        json!(["projects.create", 2, 14])
    );
    released.admin("tenants assign acme --all");
    assert_eq!(ada.rows("spending", "").await, Ok(before));
}

#[tokio::test]
async fn a_receipt_that_was_settled_before_the_lists_counts_once_or_not_at_all() {
    for (outcome, price, credits) in [("succeeded", 7, 14), ("never", 0, 7)] {
        let released = Released::restore().await;
        let settled = format!(
            r#"UPDATE opgen_receipts SET receipt = replace(receipt, '"price":0', '"price":7');
            INSERT INTO opgen_receipts (id, receipt, created_at)
            SELECT 'receipt_later', replace(replace(receipt, '"price":7', '"price":{price}'),
                '"outcome":"unknown"', '"outcome":"{outcome}","corrects":"' || id || '"'), created_at + 1
            FROM opgen_receipts WHERE receipt LIKE '%"outcome":"unknown"%'"#
        );
        released.program.backend.execute(&settled).await;
        let ada = holder(&released.serve().await, &released.known["agent"]);
        assert_eq!(
            ada.rows("spending", "").await.unwrap()[0]["credits"],
            credits
        );
        assert_eq!(ada.rows("receipts", "status=unknown").await, Ok(vec![]));
        let corrected = ada.rows("receipts", "status=corrected").await.unwrap();
        assert_eq!(corrected[0]["correctedBy"], "receipt_later");
    }
}
