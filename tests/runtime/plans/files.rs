//! Files that a plan names by a bound id.

use serde_json::json;

use super::states;
use crate::example::Example;
use crate::files::example::{RED, png};
use crate::files::upload;
use crate::state::shop::text;
use crate::support::outcome;

/// A node's turn looks its files up again, so a bound id opens no file of another caller's.
#[tokio::test]
async fn a_bound_id_must_name_a_file_that_the_caller_may_see() {
    let example = Example::start();
    let cli = |line: &str| outcome(&example.cli(&example.agent, line));
    let person = example.as_holder_of(&example.person);
    let private = upload(&person, "private.png", png(1, &[RED])).await;
    let nodes = json!([
        {"id": "p", "operation": "projects.create", "input": {"name": "shop", "description": private["id"]}},
        {"id": "r", "operation": "images.resize", "input": {"width": 1},
         "bind": {"/image/id": {"from": "p", "pointer": "/description"}}},
    ]);
    let plan = cli(&format!(
        "ops plans prepare --input-json {}",
        json!({"nodes": nodes})
    ))
    .unwrap();
    let (id, digest) = (text(&plan["id"]), text(&plan["digest"]));
    let failed = cli(&format!(
        "ops plans apply {id} --digest {digest} --idempotency-key k --wait"
    ));
    assert_eq!(
        states(&failed.unwrap_err()["data"]),
        "p: succeeded, r: not_found"
    );
}
