//! A list has exactly what its asker can fetch by id or may review, however it is filtered and paged.
//!
//! `OPGEN_SEED` chooses another round.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use hosting_api::runtime::{Policy, Problem, Review, Share};
use serde_json::{Value, json};

use super::Firm;
use crate::state::customer::Customer;
use crate::state::shop::{code, eventually, text};

const TENANTS: [&str; 2] = ["acme", "globex"];
const NAMES: [&str; 3] = ["ada", "bob", "rita"];
const OPERATIONS: [&str; 4] = ["pay", "buy", "launch", "export"];
const SCOPES: [&str; 4] = ["shop", "books", "ops:approve", "ops:approve:own"];
/// Each list with its table.
const LISTS: [(&str, &str); 3] = [
    ("tasks", "opgen_runs"),
    ("plans", "opgen_plans"),
    ("receipts", "opgen_receipts"),
];

/// It asks for no scope to review, hides one operation from reviewers, and shares one caller's tasks.
struct Picky;

impl Policy for Picky {
    async fn may_review(&self, review: &Review<'_>) -> Result<bool, Problem> {
        Ok(review.reviewer.name() == "rita" && review.operation != "buy")
    }

    async fn may_share(&self, share: &Share<'_>) -> Result<bool, Problem> {
        Ok(share.owner_name == "bob")
    }
}

struct Viewer {
    tenant: &'static str,
    name: &'static str,
    is_human: bool,
    scopes: Vec<&'static str>,
}

impl Viewer {
    fn at_random(random: &mut Rng) -> Self {
        Self {
            tenant: random.choice(TENANTS).unwrap(),
            name: random.choice(NAMES).unwrap(),
            is_human: random.u8(..3) > 0,
            scopes: SCOPES.into_iter().filter(|_| random.u8(..3) > 0).collect(),
        }
    }

    fn token(&self) -> String {
        let kind = if self.is_human { "human" } else { "agent" };
        format!(
            "{}/{}/{kind}/{}",
            self.tenant,
            self.name,
            self.scopes.join(",")
        )
    }

    /// Agents made all the held calls, each of an operation with the scope `shop`.
    fn may_review(&self, is_picky: bool, [tenant, caller, operation]: [&str; 3]) -> bool {
        let scope = if caller == self.name {
            "ops:approve:own"
        } else {
            "ops:approve"
        };
        let is_allowed = match is_picky {
            true => self.name == "rita" && operation != "buy",
            false => self.scopes.contains(&scope),
        };
        is_allowed && tenant == self.tenant && self.scopes.contains(&"shop")
    }
}

/// Calls of every kind, which end in every way or still wait.
async fn populate(firm: &Firm, random: &mut Rng) {
    for step in 0..120 {
        let (tenant, name) = (
            random.choice(TENANTS).unwrap(),
            random.choice(NAMES).unwrap(),
        );
        let caller = firm.holder(&format!("{tenant}/{name}/agent/shop,books"));
        let (operation, key) = (random.choice(OPERATIONS).unwrap(), format!("k{step}"));
        let mode = if random.u8(..5) == 0 { "fail" } else { "work" };
        let input = json!({"note": key, "mode": mode});
        if random.u8(..5) == 0 {
            let node = |id| json!({"id": id, "operation": id, "input": input});
            let mut nodes = ["pay", "launch", "export"].map(node);
            random.shuffle(&mut nodes);
            let nodes = json!(nodes[random.usize(..3)..]);
            match random.bool() {
                true => drop(super::apply(&caller, nodes).await),
                false => drop(
                    caller
                        .server
                        .rest("POST /_ops/plans", json!({"nodes": nodes}))
                        .await
                        .unwrap(),
                ),
            }
            continue;
        }
        let held = caller.call(operation, &key, input.clone()).await.err();
        let reviewer = firm.reviewer(tenant);
        if let Some(approval) = random
            .choice(reviewer.inbox().await)
            .filter(|_| random.u8(..3) == 0)
        {
            let verdict = random.choice(["approve", "approve", "deny"]).unwrap();
            let line = format!("POST approvals/{}/{verdict}", text(&approval["id"]));
            reviewer.ops(&line).await.unwrap();
        }
        if held.is_some() {
            caller.call(operation, &key, input).await.ok();
        }
    }
    let due =
        "SELECT id FROM opgen_runs WHERE due_at IS NOT NULL AND status <> 'awaiting_approval'";
    eventually(async || {
        firm.program
            .backend
            .texts(due)
            .await
            .is_empty()
            .then_some(())
    })
    .await;
}

fn ids(rows: &[Value]) -> Vec<String> {
    rows.iter().map(|it| text(&it["id"])).collect()
}

fn time(row: &Value) -> String {
    text(row.get("createdAt").unwrap_or(&row["time"]))
}

/// Gives the whole list, once its filtered pages have been found to agree with it.
async fn listed(viewer: &Customer, list: &str, random: &mut Rng) -> Vec<Value> {
    let any = if list == "approvals" {
        "status=any"
    } else {
        ""
    };
    let all = viewer
        .rows(list, &format!("limit=1000&{any}"))
        .await
        .unwrap();
    assert!(all.is_sorted_by_key(|it| std::cmp::Reverse(time(it))));
    for _ in 0..all.len().min(3) {
        let mut pick = || random.choice(&all).unwrap().clone();
        let (model, since, until) = (pick(), time(&pick()), time(&pick()));
        let operation = model.get("operation").unwrap_or(&model["operations"][0]);
        let status = if model["unknown"] == true {
            "unknown"
        } else {
            model["status"].as_str().unwrap()
        };
        let filters = [
            ("caller", text(&model["caller"])),
            ("operation", text(operation)),
            ("status", status.to_owned()),
            ("since", since),
            ("until", until),
        ];
        let filters = BTreeMap::from_iter(filters.into_iter().filter(|_| random.u8(..5) < 2));
        let fits = |row: &&Value| {
            filters.iter().all(|(name, value)| match *name {
                "since" => time(row) >= *value,
                "until" => time(row) < *value,
                "operation" if list == "plans" => row["operations"]
                    .as_array()
                    .unwrap()
                    .contains(&json!(value)),
                "status" if value == "unknown" && list != "receipts" => row["unknown"] == true,
                name => row[name] == **value,
            })
        };
        let mut expected = Vec::from_iter(all.iter().filter(fits).cloned());
        if filters.get("status").is_some_and(|it| it == "pending") {
            expected.reverse();
        }
        let mut query = Vec::from_iter(filters.iter().map(|(name, it)| format!("{name}={it}")));
        query.push(format!("limit={}", random.usize(1..8)));
        query.extend((!filters.contains_key("status")).then(|| any.to_owned()));
        let query = query.join("&");
        assert_eq!(
            viewer.rows(list, &query).await,
            Ok(expected),
            "{list}?{query}"
        );
    }
    all
}

/// The credits by caller and operation.
fn sums(rows: &[Value], member: &str) -> BTreeMap<[String; 2], u64> {
    let mut sums = BTreeMap::new();
    for row in rows.iter().filter(|it| it[member] != 0) {
        let key = [text(&row["caller"]), text(&row["operation"])];
        *sums.entry(key).or_default() += row[member].as_u64().unwrap();
    }
    sums
}

async fn round(is_picky: bool) {
    let seed = std::env::var("OPGEN_SEED").map_or(1, |it| it.parse().unwrap());
    let random = &mut Rng::with_seed(seed);
    let firm = Firm::with(|service| {
        let service = service.limits(|it| it.max_attempts = 1);
        if is_picky {
            service.policy(Picky)
        } else {
            service
        }
    })
    .await;
    populate(&firm, random).await;
    let store = &firm.program.backend;
    let held =
        "SELECT id || ' ' || tenant || ' ' || caller || ' ' || operation FROM opgen_approvals";
    let held = store.texts(held).await;
    let mut shown_to_others = BTreeSet::new();
    for _ in 0..14 {
        let who = Viewer::at_random(random);
        let (viewer, token) = (firm.holder(&who.token()), who.token());
        for (list, table) in LISTS {
            let mut fetched = BTreeSet::new();
            for id in store.texts(&format!("SELECT id FROM {table}")).await {
                match &*code(viewer.ops(&format!("GET {list}/{id}")).await) {
                    "ok" => drop(fetched.insert(id)),
                    refusal => assert!(["not_found", "forbidden"].contains(&refusal)),
                }
            }
            let rows = listed(&viewer, list, random).await;
            let mut found = ids(&rows);
            found.sort();
            assert_eq!(
                found,
                Vec::from_iter(fetched),
                "seed {seed}, {token}, {list}"
            );
            shown_to_others.extend(
                rows.iter()
                    .any(|it| it["caller"] != who.name)
                    .then_some(list),
            );
            if !who.is_human {
                let tool = format!("ops_{list}_list");
                let over_mcp = viewer.server.mcp(&tool, json!({"limit": 1000})).await;
                assert_eq!(over_mcp, Ok(json!({list: rows})));
            }
            if list == "receipts" {
                let spent = viewer.rows("spending", "limit=2").await.unwrap();
                assert_eq!(
                    sums(&spent, "credits"),
                    sums(&rows, "price"),
                    "seed {seed}, {token}"
                );
            }
        }
        if !who.is_human {
            assert_eq!(code(viewer.ops("GET approvals").await), "forbidden");
            continue;
        }
        let reviewable = held.iter().filter_map(|line| {
            let [id, tenant, caller, operation] = Vec::from_iter(line.split(' '))[..] else {
                panic!("{line}")
            };
            who.may_review(is_picky, [tenant, caller, operation])
                .then(|| id.to_owned())
        });
        let found = BTreeSet::from_iter(ids(&listed(&viewer, "approvals", random).await));
        assert_eq!(found, reviewable.collect(), "seed {seed}, {token}");
        shown_to_others.extend((!found.is_empty()).then_some("approvals"));
    }
    assert!(
        seed != 1 || shown_to_others.len() == 4,
        "{shown_to_others:?}"
    );
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn by_the_default_policy() {
    round(false).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 2)]
async fn by_a_policy_that_hides_and_shares() {
    round(true).await;
}
