//! Plans, on the shop of the state tests with its priced operations allowed as nodes.

mod applying;
mod binding;
mod example;
mod files;
mod reach;
mod refusals;
mod running;
mod workers;

use std::sync::LazyLock;

use hosting_api::runtime::Limits;
use hosting_api::runtime::generated::Documents;
use serde_json::{Value, json};

use crate::state::customer::Customer;
use crate::state::shop::{self, SETTINGS, Shop, eventually, text};
use crate::support;

pub static DOCUMENTS: LazyLock<Documents> =
    LazyLock::new(|| support::compile(SETTINGS, &records()));

fn records() -> String {
    let shop = shop::RECORDS.replace("cost: 10\n", "cost: 10\nworkflow: true\n");
    format!("{shop}---\n{}", include_str!("audit.yaml"))
}

async fn open() -> Shop {
    open_with(|_| {}).await
}

async fn open_with(limits: fn(&mut Limits)) -> Shop {
    let mut shop = Shop::with(limits).await;
    shop.deploy(*DOCUMENTS).await;
    shop
}

/// A node whose handler is in `mode`.
fn node(id: &str, operation: &str, mode: &str, after: &[&str]) -> Value {
    json!({"id": id, "operation": operation, "input": {"mode": mode}, "after": after})
}

/// Each node as `id: status`, with its problem's code if it failed.
pub fn states(plan: &Value) -> String {
    let state = |node: &Value| {
        let (id, status) = (text(&node["id"]), text(&node["status"]));
        match status == "failed" {
            true => format!("{id}: {}", text(&node["problem"]["code"])),
            false => format!("{id}: {status}"),
        }
    };
    Vec::from_iter(plan["nodes"].as_array().unwrap().iter().map(state)).join(", ")
}

async fn count(shop: &Shop, table: &str) -> usize {
    let select = format!("SELECT CAST('row' AS TEXT) FROM opgen_{table}");
    shop.program.backend.texts(&select).await.len()
}

impl Customer {
    pub async fn prepare(&self, nodes: Value) -> Result<Value, Value> {
        let plan = json!({"nodes": nodes});
        self.server.rest("POST /_ops/plans", plan).await
    }

    pub async fn apply(&self, plan: &Value, key: &str) -> Result<Value, Value> {
        let path = format!("_ops/plans/{}/apply", text(&plan["id"]));
        self.call(&path, key, json!({"digest": plan["digest"]}))
            .await
    }

    /// Applies a plan, with its id for a key, and gives its task's id.
    async fn begin(&self, plan: &Value) -> String {
        text(&self.apply(plan, &text(&plan["id"])).await.unwrap()["id"])
    }

    /// Applies a plan, and shows it once it has ended.
    async fn finish(&self, plan: &Value) -> Value {
        self.result(&self.begin(plan).await).await;
        self.plan(plan).await.unwrap()
    }

    pub async fn plan(&self, plan: &Value) -> Result<Value, Value> {
        self.ops(&format!("GET plans/{}", text(&plan["id"]))).await
    }

    /// Waits until the plan's nodes are in these [`states`].
    async fn until(&self, plan: &Value, wanted: &str) -> Value {
        eventually(async || self.plan(plan).await.ok().filter(|it| states(it) == wanted)).await
    }
}
