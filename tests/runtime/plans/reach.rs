//! A plan gives an agent no operation that its interface keeps from it.

use serde_json::json;

use super::{node, records};
use crate::state::shop::{SETTINGS, Shop, text};
use crate::support::{self, answer, with_json};

#[tokio::test]
async fn an_earlier_stage_is_out_of_reach_over_mcp_and_the_bridge() {
    let mut shop = Shop::open().await;
    let records = records().replace("id: pay\n", "id: pay\nstage: strict\n");
    shop.deploy(support::compile(SETTINGS, &records)).await;
    let ada = shop.agent();
    let nodes = json!([node("a", "build", "", &[]), node("b", "pay", "", &[])]);
    let plan = ada.prepare(nodes.clone()).await.unwrap();
    let (id, digest) = (text(&plan["id"]), &plan["digest"]);

    let draft = json!({"nodes": nodes});
    let apply = json!({"id": id, "digest": digest, "idempotencyKey": "k"});
    let bridged = |path: &str, body| {
        let request = with_json(ada.server.request(&format!("POST {path}")), &body);
        answer((request.header("opgen-agent", "true")).header("idempotency-key", "k"))
    };
    for refused in [
        ada.server.mcp("ops_plans_prepare", draft.clone()).await,
        ada.server.mcp("ops_plans_apply", apply).await,
        bridged("/_ops/plans", draft).await,
        bridged(
            &format!("/_ops/plans/{id}/apply"),
            json!({"digest": digest}),
        )
        .await,
    ] {
        let refused = refused.unwrap_err();
        assert_eq!(refused["code"], "forbidden");
        assert_eq!(refused["detail"], "Node `b`: `pay` is not served over MCP.");
    }
    assert_eq!(shop.runs(), 0);
    assert_eq!(ada.finish(&plan).await["status"], "succeeded");
}

#[tokio::test]
async fn a_node_may_name_its_operation_by_its_tool() {
    let mut shop = Shop::open().await;
    let records = records().replace("mcp: pay,", "mcp: make_payment,");
    shop.deploy(support::compile(SETTINGS, &records)).await;
    let draft = json!({"nodes": [node("a", "make_payment", "", &[])]});
    let ada = shop.agent();
    let plan = ada.server.mcp("ops_plans_prepare", draft).await.unwrap();
    assert_eq!(plan["nodes"][0]["operation"], "pay");
    assert_eq!(ada.finish(&plan).await["status"], "succeeded");
}
