//! What an agent gets of a large API and of a large answer.

use serde_json::{Value, json};

use super::recorder::{Recorder, json};
use super::{Front, Home};
use crate::support::outcome;

async fn listed(front: &Front) -> Vec<Value> {
    let reply = front.bot.server.rpc("tools/list", json!({})).await;
    reply["result"]["tools"].as_array().unwrap().clone()
}

#[tokio::test]
async fn more_tools_than_a_host_takes_are_found_by_discovery() {
    let record = |it| {
        format!(
            "---\n{{id: r{it}, description: Count the jars of shelf{it}., effect: read, outputSchema: integer, bindings: {{rest: GET /r{it}, mcp: r{it}}}}}\n"
        )
    };
    let open = async |count, flags| {
        Front::of(
            Home::with("name: fixture", &String::from_iter((0..count).map(record))).await,
            Recorder::listening(),
            flags,
        )
        .await
    };
    assert_eq!(listed(&open(40, "").await).await.len(), 40);
    assert_eq!(listed(&open(41, "--mcp-list").await).await.len(), 41);

    let front = open(41, "").await;
    assert_eq!(
        Value::from_iter(listed(&front).await.iter().map(|it| it["name"].clone())),
        json!(["ops_search", "ops_describe", "ops_invoke"])
    );
    let server = &front.bot.server;
    assert_eq!(
        server
            .mcp("ops_search", json!({"query": "shelf7"}))
            .await
            .unwrap()["tools"][0]["name"],
        "r7"
    );
    let described = server
        .mcp("ops_describe", json!({"name": "r7"}))
        .await
        .unwrap();
    assert_eq!(
        described["_meta"]["dev.opgen/outputSchema"]["properties"]["result"]["type"],
        "integer"
    );
    front.upstream.will([json(200, 5)]);
    assert_eq!(
        server.mcp("ops_invoke", json!({"name": "r7"})).await,
        Ok(json!({"result": 5}))
    );
    // With no `upstream` in the settings, the credential travels as a caller's does.
    assert_eq!(
        front.upstream.one().header("authorization").unwrap(),
        format!("Bearer {}", super::CREDENTIAL)
    );
}

/// An official client refuses a result that misses a tool's `outputSchema`.
#[tokio::test]
async fn no_tool_promises_an_output_that_the_upstream_may_not_give() {
    let front = Front::open("").await;
    assert!(
        listed(&front)
            .await
            .iter()
            .all(|it| it.get("outputSchema").is_none())
    );
    assert_eq!(
        outcome(&front.bot.server.cli(&["ops", "verify"]).await),
        Ok(json!({"same": true, "differences": []}))
    );
}

#[tokio::test]
async fn a_large_answer_is_cut_to_the_stated_size_and_says_so() {
    let front = Front::open("").await;
    let rows = Value::from_iter((0..20_000).map(|it| json!({"id": it})));
    let large = json!({"rows": rows, "text": "é\"".repeat(50_000), "next": "page-2"});
    front
        .upstream
        .will([json(200, &large), json(200, &large), json(400, &large)]);
    assert_eq!(
        front.bot.server.rest("GET /things/a", Value::Null).await,
        Ok(large.clone())
    );

    let result = front
        .bot
        .server
        .mcp("get", json!({"name": "a"}))
        .await
        .unwrap();
    assert!((60_000..=64 << 10).contains(&result.to_string().len()));
    assert_eq!(result["truncated"]["bytes"], large.to_string().len());
    let (partial, kept) = (
        &result["partial"],
        result["partial"]["rows"].as_array().unwrap(),
    );
    assert_eq!(
        (&partial["next"], &kept[..]),
        (&large["next"], &rows.as_array().unwrap()[..kept.len()])
    );
    assert!(partial["text"].as_str().unwrap().ends_with('…'));

    let problem = front
        .bot
        .server
        .mcp("get", json!({"name": "a"}))
        .await
        .unwrap_err();
    assert!(problem.to_string().len() <= 64 << 10);
    assert_eq!(problem["data"]["partial"]["next"], "page-2");
}

fn value(random: &mut fastrand::Rng, depth: usize) -> Value {
    let text = |random: &mut fastrand::Rng, most| {
        String::from_iter(
            (0..random.usize(..most)).map(|_| ['a', '"', '\u{1}', '😀'][random.usize(..4)]),
        )
    };
    match random.u8(..if depth == 0 { 2 } else { 4 }) {
        0 => random.i64(..).into(),
        1 => text(random, 400).into(),
        2 => (0..random.usize(..9))
            .map(|_| value(random, depth - 1))
            .collect(),
        _ => (0..random.usize(..9))
            .map(|_| (text(random, 60), value(random, depth - 1)))
            .collect(),
    }
}

#[tokio::test]
async fn no_result_is_larger_than_the_limit_and_one_within_it_is_whole() {
    let (front, mut random) = (
        Front::open("--max-result 1024").await,
        fastrand::Rng::with_seed(17),
    );
    let mut cut = 0;
    for _ in 0..200 {
        let output = json!({"a": value(&mut random, 3)});
        front.upstream.will([json(200, &output)]);
        let result = front
            .bot
            .server
            .mcp("get", json!({"name": "a"}))
            .await
            .unwrap();
        assert!(result.to_string().len() <= 1024, "{result}");
        assert_eq!(result == output, output.to_string().len() <= 1024);
        cut += usize::from(result.get("truncated").is_some());
    }
    assert!((40..160).contains(&cut), "{cut}");
}
