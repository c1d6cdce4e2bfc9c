//! Nothing that one tenant is told depends on another's calls.
//!
//! Callers of the same names in three tenants make random calls, with each other's ids too. Each
//! tenant's calls are then made again on an empty store, with nobody else there, and must get the
//! same answers. `OPGEN_SEED` and `OPGEN_STEPS` choose another round.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use fastrand::Rng;
use serde_json::{Value, json};
use sqlx::AnyConnection;

use super::{Firm, download, upload};
use crate::state::customer::Customer;
use crate::state::shop::{code, eventually};

const TENANTS: [&str; 3] = ["acme", "globex", "initech"];
const KINDS: [&str; 6] = ["task", "approval", "receipt", "plan", "artifact", "key"];
/// These differ from run to run, or are made from what does.
const UNSTABLE: [&str; 8] = [
    "time",
    "createdAt",
    "decidedAt",
    "expiresAt",
    "requestId",
    "signature",
    "inputHash",
    "answerHash",
];

struct Stage {
    firm: Firm,
    store: AnyConnection,
    /// The ids that each tenant has been told, in that order.
    told: [Vec<String>; 3],
    digests: HashMap<String, Value>,
}

impl Stage {
    async fn new() -> Self {
        let firm = Firm::with(|service| {
            service.limits(|it| {
                (it.max_pending_approvals, it.max_open_plans, it.max_attempts) = (3, 2, 1);
                (it.max_caller_artifacts, it.max_tenant_artifacts) = (3 * 4096, 4 * 4096);
            })
        })
        .await;
        for line in ["acme ada 80", "globex ada 500", "globex 120"] {
            firm.program.json(&format!("budgets set --tenant {line}"));
        }
        Self {
            store: firm.program.backend.connect().await,
            firm,
            told: Default::default(),
            digests: HashMap::new(),
        }
    }

    /// A recent id of the tenant's own, or of any tenant's. Where there is none, one of nothing.
    fn id(&self, random: &mut Rng, tenant: usize, kind: &str) -> String {
        let source = if random.bool() {
            tenant
        } else {
            random.usize(..3)
        };
        let recent = self.told[source]
            .iter()
            .rev()
            .filter(|id| id.starts_with(kind));
        let recent = Vec::from_iter(recent.take(random.usize(1..4)));
        (recent.last()).map_or(format!("{kind}_{:032}", 0), |id| id.to_string())
    }

    async fn step(&mut self, tenant: usize, seed: u64) -> Result<Value, Value> {
        let random = &mut Rng::with_seed(seed);
        let who = [
            "ada/agent",
            "ada/agent",
            "bob/agent",
            "ada/human",
            "rita/human",
        ];
        let person = |it: &str| format!("{}/{it}/ops:approve,shop,books", TENANTS[tenant]);
        let caller = self.firm.holder(&person(who[random.usize(..5)]));
        let reviewer = self.firm.holder(&person("rita/human"));
        let (key, note) = (
            format!("k{}", random.u8(..8)),
            format!("n{}", random.u8(..3)),
        );
        let (over_mcp, choice) = (random.bool(), random.u8(..24));
        let mut id = |kind| self.id(random, tenant, kind);
        let ops = async |line: &str, tool: &str, id: String| match over_mcp {
            true => caller.server.mcp(tool, json!({"id": id})).await,
            false => caller.ops(&line.replace("ID", &id)).await,
        };
        let call = async |operation, input| send(&caller, over_mcp, operation, &key, input).await;
        let answer = match choice {
            0 | 1 => call("pay", json!({"note": note})).await,
            2 => call("pay", json!({"mode": "fail"})).await,
            3 => call("pay", json!({"file": {"id": id("artifact")}})).await,
            4 => call("pay", json!({"fileId": id("artifact")})).await,
            5 | 6 => call("buy", json!({"note": note})).await,
            7 | 8 => call("launch", json!({"note": note})).await,
            9 => call("export", json!({"note": note})).await,
            10 => reviewer.ops("GET approvals").await,
            11 => reviewer.approve(&id("approval")).await,
            12 => {
                reviewer
                    .ops(&format!("POST approvals/{}/deny", id("approval")))
                    .await
            }
            13 => ops("GET tasks/ID/result", "ops_tasks_result", id("task")).await,
            14 => ops("POST tasks/ID/cancel", "ops_tasks_cancel", id("task")).await,
            15 => ops("GET receipts/ID", "ops_receipts_get", id("receipt")).await,
            16 => ops("GET plans/ID", "ops_plans_get", id("plan")).await,
            17 => {
                ops(
                    "DELETE artifacts/ID",
                    "ops_artifacts_delete",
                    id("artifact"),
                )
                .await
            }
            18 => caller.ops("GET budget").await,
            19 | 20 => upload(&caller, &key, &note).await,
            21 => Ok(json!(download(&caller, &id("artifact").into()).await)),
            22 => {
                let nodes = json!([{"id": "a", "operation": "launch", "input": {"note": note}}]);
                caller
                    .server
                    .rest("POST /_ops/plans", json!({"nodes": nodes}))
                    .await
            }
            _ => {
                let plan = id("plan");
                let digest = self.digests.get(&plan).cloned().unwrap_or("none".into());
                let input = json!({"id": plan, "digest": digest, "idempotencyKey": key});
                caller.server.mcp("ops_plans_apply", input).await
            }
        };
        if let Ok(plan) = &answer
            && let Some((id, digest)) = plan["id"].as_str().zip(plan.get("digest"))
        {
            self.digests.insert(id.to_owned(), digest.clone());
        }
        self.settle().await;
        let mut stable = |mut value| {
            stabilise(&mut value, &mut self.told[tenant]);
            value
        };
        answer.map(&mut stable).map_err(stable)
    }

    /// Waits until no task has a turn, so that the next answer does not depend on the worker's pace.
    async fn settle(&mut self) {
        let due =
            "SELECT 1 FROM opgen_runs WHERE due_at IS NOT NULL AND status <> 'awaiting_approval'";
        eventually(async || {
            let found = sqlx::query(due).fetch_optional(&mut self.store).await;
            found.unwrap().is_none().then_some(())
        })
        .await;
        // Approvals are listed by the millisecond.
        tokio::time::sleep(Duration::from_millis(2)).await;
    }
}

/// The output or the problem, with the receipt's id where REST gives one.
async fn send(
    caller: &Customer,
    over_mcp: bool,
    operation: &str,
    key: &str,
    mut input: Value,
) -> Result<Value, Value> {
    if over_mcp {
        input["idempotencyKey"] = key.into();
        return caller.server.mcp(operation, input).await;
    }
    let response = caller.request(operation, key, input).send().await.unwrap();
    let header = |name| {
        response
            .headers()
            .get(name)
            .map(|it| it.to_str().unwrap().to_owned())
    };
    let (headers, succeeded) = (
        ["receipt-id", "idempotent-replayed"].map(header),
        response.status().is_success(),
    );
    let mut body = crate::support::parse(&response.text().await.unwrap());
    body["headers"] = json!(headers);
    if succeeded { Ok(body) } else { Err(body) }
}

/// Numbers the ids in the order in which a tenant has met them, and drops what is unstable.
fn stabilise(value: &mut Value, told: &mut Vec<String>) {
    match value {
        Value::Object(members) => {
            members.retain(|name, _| !UNSTABLE.contains(&name.as_str()));
            members.values_mut().for_each(|it| stabilise(it, told));
        }
        Value::Array(items) => items.iter_mut().for_each(|it| stabilise(it, told)),
        Value::String(id)
            if id.split_once('_').is_some_and(|it| {
                (KINDS.contains(&it.0) || it.0 == "call") && it.1.len() == 32
            }) =>
        {
            let place = told.iter().position(|it| it == id).unwrap_or_else(|| {
                told.push(id.clone());
                told.len() - 1
            });
            *value = format!("id {place}").into();
        }
        _ => {}
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn no_answer_of_one_tenant_depends_on_anothers_calls() {
    let number = |name, default| std::env::var(name).map_or(default, |it| it.parse().unwrap());
    let seed = number("OPGEN_SEED", 1);
    let mut random = Rng::with_seed(seed);
    let script = (0..number("OPGEN_STEPS", 450)).map(|_| (random.usize(..3), random.u64(..)));

    let (mut together, mut played) = (Stage::new().await, Vec::new());
    for (tenant, step) in script {
        played.push((tenant, step, together.step(tenant, step).await));
    }
    for (tenant, name) in TENANTS.iter().enumerate() {
        let mut alone = Stage::new().await;
        for (number, (_, step, answer)) in played.iter().enumerate().filter(|it| it.1.0 == tenant) {
            assert_eq!(
                &alone.step(tenant, *step).await,
                answer,
                "seed {seed}, step {number}, {name}"
            );
        }
    }
    let codes = BTreeSet::from_iter(played.iter().map(|it| code(it.2.clone())));
    for expected in [
        "approval_denied",
        "approval_required",
        "idempotency_key_reused",
        "not_found",
        "ok",
        "over_budget",
        "rate_limited",
        "too_large",
    ] {
        assert!(
            codes.contains(expected) || seed != 1,
            "the default round met no `{expected}`: {codes:?}"
        );
    }
}
