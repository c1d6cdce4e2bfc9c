//! The mock is the whole service, with examples for handlers.

use hosting_api::runtime::generated::Table;
use serde_json::{Value, json};

use crate::state::backend::Backend;
use crate::state::shop::{code, eventually, text};
use crate::support::{OPEN, Server, answer, compile, parse, untyped, with_json};

const RECORDS: &str = "
errors:
  sold_out: {status: 410, title: Sold out}
---
id: price
description: Has examples.
effect: read
inputSchema: {type: object, properties: {item: string, count: {type: integer, default: 1}}}
outputSchema: {type: object, properties: {price: integer}}
errors: [sold_out, not_found]
examples:
  - {input: {item: tea}, output: {price: 3}}
  - {input: {item: cake}, output: {price: 5}}
  - {input: {item: pie}, error: sold_out}
  - {input: {item: soup}, error: not_found}
bindings: {rest: GET /price, mcp: price, cli: price}
---
id: bare
effect: read
bindings: {rest: GET /bare}
---
id: bake
effect: mutation
idempotency: required
task: durable
approval: never
programmatic: direct_only
outputSchema: string
examples: [{input: {}, output: baked}]
bindings: {rest: POST /bake}
";

#[tokio::test]
async fn it_answers_with_the_equal_example_else_the_first_else_not_implemented() {
    let (documents, folder) = (compile(OPEN, RECORDS), tempfile::tempdir().unwrap());
    let mut table = Table::new(documents);
    for id in ["price", "bare", "bake"] {
        table.mock(untyped(id));
    }
    let mock = table.finish().store(Backend::sqlite(folder.path()).store);
    let server = Server::start(documents, mock).await;
    let get = async |target: &str| server.rest(&format!("GET {target}"), Value::Null).await;

    for (query, price) in [
        ("item=cake", 5),
        ("count=1&item=cake", 5),
        ("count=2&item=cake", 3),
    ] {
        assert_eq!(
            get(&format!("/price?{query}")).await,
            Ok(json!({"price": price})),
            "{query}"
        );
    }
    let sold_out = get("/price?item=pie").await.unwrap_err();
    assert_eq!(
        (&sold_out["status"], &sold_out["title"]),
        (&json!(410), &json!("Sold out"))
    );
    assert_eq!(
        server.mcp("price", json!({"item": "pie"})).await,
        Err(sold_out)
    );
    assert_eq!(code(get("/price?item=soup").await), "not_found");
    assert_eq!(code(get("/price?count=many").await), "invalid_input");
    assert_eq!(code(get("/bare").await), "not_implemented");

    let bake = || with_json(server.request("POST /bake"), &json!({}));
    assert_eq!(code(answer(bake()).await), "idempotency_key_required");
    let task = answer(bake().header("idempotency-key", "k")).await.unwrap();
    let result = format!("/_ops/tasks/{}/result", text(&task["id"]));
    assert_eq!(
        eventually(async || get(&result).await.ok()).await["output"],
        "baked"
    );
}

#[tokio::test]
async fn the_generated_mock_passes_an_example_through_its_types_and_still_wants_a_token() {
    let (documents, folder) = (hosting_api::DOCUMENTS, tempfile::tempdir().unwrap());
    let mock = hosting_api::mock().store(Backend::sqlite(folder.path()).store);
    let server = Server::start(documents, mock).await;
    let contract = parse(documents.contract);
    let mut operations = contract["operations"].as_array().unwrap().iter();
    let example = &operations.find(|it| it["id"] == "domains.search").unwrap()["examples"][0];
    let found = server.mcp("search_domains", example["input"].clone()).await;
    assert_eq!(found.as_ref(), Ok(&example["output"]));
    assert_eq!(
        code(server.rest("GET /v1/projects", Value::Null).await),
        "unauthenticated"
    );
}
