//! Small inputs whose cost could grow far faster than their size.

use serde_json::{Value, json};

use super::{call, faults, post, record, tool_call, tool_result};
use crate::server::process::Program;
use crate::state::customer::Customer;
use crate::support::{Server, compile, echo};

const TYPES: &str = include_str!("../../cases/costly.yaml");
/// Other ways for several schemas to meet at each level of a tree.
const MORE_TYPES: &str = "---
types:
  Both:
    allOf:
      - {type: object, properties: {child: Both, id: integer}}
      - {type: object, properties: {child: Both}}
  Tested:
    type: object
    properties: {id: integer}
    if: {properties: {child: Tested}}
    then: {properties: {child: Tested}}
    else: {properties: {child: Tested}}
  Alike:
    type: object
    anyOf:
      - {properties: {child: Alike, id: integer, a: string}}
      - {properties: {child: Alike, id: integer, b: string}}
    unevaluatedProperties: false
  Apart:
    anyOf:
      - {type: object, properties: {left: Apart, id: integer}}
      - {type: object, properties: {right: Apart, id: {type: integer, minimum: 1}}}
";

async fn server() -> Server {
    let names = [
        "Expr", "Tree", "Both", "Tested", "Alike", "Apart", "Words", "Slugs",
    ];
    let records = names.map(|it| record(&it.to_lowercase(), it)).concat();
    let more = [
        record("many", "{type: array, items: Slug}"),
        record(
            "keyed",
            r"{patternProperties: {'^(?!-)([a-z0-9]+-?)+(?<!-)$': string}}",
        ),
        record("negated", "{not: Slug}"),
        record("scanning", "{type: string, pattern: '(?=.*x)'}"),
        record("unique", "{type: array, uniqueItems: true}"),
    ];
    echo(&format!("{TYPES}{MORE_TYPES}{records}{}", more.concat())).await
}

fn nest(levels: usize, open: &str, leaf: &str, close: &str) -> String {
    format!("{}{leaf}{}", open.repeat(levels), close.repeat(levels))
}

fn list(item: &str, count: usize) -> String {
    format!("[{}]", vec![item; count].join(","))
}

#[tokio::test]
async fn a_wrong_leaf_of_a_tree_is_pointed_at() {
    let server = server().await;
    let wrong = r#"is not of type "integer""#;
    let leaf = r#"{"op":"eq","value":"x"}"#;
    for (open, close) in [
        (r#"{"op":"and","args":["#, "]}"),
        (r#"{"args":["#, r#"],"op":"not"}"#),
    ] {
        let found = faults(call(&server, "expr", &nest(30, open, leaf, close)).await);
        assert_eq!(
            found,
            [format!("/it{}/value {wrong}", "/args/0".repeat(30))]
        );
    }
    let tree = nest(60, r#"{"child":"#, r#"{"id":"x"}"#, r#","id":1}"#);
    for id in ["tree", "both", "tested", "alike"] {
        let found = faults(call(&server, id, &tree).await);
        assert_eq!(
            found,
            [format!("/it{}/id {wrong}", "/child".repeat(60))],
            "{id}"
        );
    }
    let bushy = (0..11).fold(json!({"id": "x"}), |it, _| json!({"left": it, "right": it}));
    let found = faults(call(&server, "apart", &bushy.to_string()).await);
    assert!(found[0].starts_with("/it fits none of the alternatives: left fits none"));
}

#[tokio::test]
async fn a_million_wrong_items_give_the_first_faults() {
    let found = faults(call(&server().await, "words", &list("1", 1_000_000)).await);
    assert_eq!(found.len(), 200);
    assert_eq!(found[0], r#"/it/0 is not of type "string""#);
}

#[tokio::test]
async fn backtracking_has_one_budget_for_the_whole_input() {
    let server = server().await;
    let slow = "takes too long to match its pattern";
    let texts = |count, letters| (0..count).map(move |it| format!("{}{it}!", "a".repeat(letters)));
    let found = faults(
        call(
            &server,
            "slugs",
            &Value::from_iter(texts(60, 40)).to_string(),
        )
        .await,
    );
    assert_eq!(
        found,
        [
            "/it has more than 10 items".to_owned(),
            format!("/it/0 {slow}")
        ]
    );

    // Each of these is far within the budget by itself.
    let found = faults(
        call(
            &server,
            "many",
            &Value::from_iter(texts(5000, 14)).to_string(),
        )
        .await,
    );
    assert_eq!(found.iter().filter(|it| it.ends_with(slow)).count(), 1);
    let names = Value::from_iter(texts(5000, 14).map(|it| (it, "")));
    let found = faults(call(&server, "keyed", &names.to_string()).await);
    assert!(
        found[0].ends_with(&format!("! has a name that {slow}")),
        "{found:?}"
    );

    let unfinished = json!(texts(1, 40).next()).to_string();
    let long = json!("a".repeat(500_000)).to_string();
    for (id, text) in [("negated", unfinished), ("scanning", long)] {
        assert_eq!(
            faults(call(&server, id, &text).await),
            [format!("/it {slow}")]
        );
    }
    assert!(
        call(&server, "many", &list(r#""an-honest-slug-2""#, 30_000))
            .await
            .is_ok()
    );
}

/// Lists whose items each lack a default of a kilobyte.
fn swelling() -> String {
    let member = format!("{{type: string, default: {}}}", "a".repeat(1000));
    record(
        "swell",
        &format!("{{type: array, items: {{type: object, properties: {{a: {member}}}}}}}"),
    )
}

#[tokio::test]
async fn defaults_may_not_multiply_an_input() {
    let server = echo(&swelling()).await;
    let filled = call(&server, "swell", &list("{}", 100)).await.unwrap();
    assert_eq!(filled["input"]["it"][99]["a"], "a".repeat(1000));
    let problem = call(&server, "swell", &list("{}", 5000)).await.unwrap_err();
    assert_eq!(problem["code"], "too_large");
    assert!(problem["detail"].as_str().unwrap().contains("defaults"));
}

#[tokio::test]
async fn a_plan_s_nodes_share_the_limits_of_its_request() {
    let records = [record("slug", "Slug"), swelling()].map(|it| it + "workflow: true\n");
    let program = Program::new(compile(
        "name: fixture",
        &(TYPES.to_owned() + &records.concat()),
    ));
    let process = program.start(&mut program.serve(""));
    let ada = Customer::new(&program, &process.server().await, "--name ada --kind human").server;
    let prepare = |operation: &str, it: &dyn Fn(usize) -> Value| {
        let node =
            |at| json!({"id": format!("n{at}"), "operation": operation, "input": {"it": it(at)}});
        ada.rest(
            "POST /_ops/plans",
            json!({"nodes": Vec::from_iter((0..100).map(node))}),
        )
    };
    // Each node is far within them by itself.
    let found = faults(prepare("slug", &|at| json!(format!("{}{at}!", "a".repeat(16)))).await);
    assert!(found[0].contains("node `n0`: does not match"), "{found:?}");
    assert!(found[99].ends_with("node `n99`: takes too long to match its pattern"));
    let problem = prepare("swell", &|_| json!(vec![json!({}); 100])).await;
    assert_eq!(problem.unwrap_err()["code"], "too_large");
}

#[tokio::test]
async fn a_form_s_strings_and_lists_count_as_they_do_in_json() {
    let records = "id: form\ndescription: A form.\neffect: read\noutputSchema: {type: object}\n\
                   inputSchema: {properties: {text: string, words: {type: array, items: string}}}\n\
                   bindings: {rest: {method: POST, path: /form, encoding: form}}";
    let (server, text) = (echo(records).await, "{,".repeat(300_000));
    let body = format!("text={text}{}", "&words=a".repeat(270_000));
    let request = server.request("POST /form").body(body);
    let request = request.header("content-type", "application/x-www-form-urlencoded");
    let input = crate::support::answer(request).await.unwrap()["input"].take();
    assert!(input == json!({"text": text, "words": vec!["a"; 270_000]}));
}

#[tokio::test]
async fn lists_of_empty_lists_are_told_apart() {
    let shape =
        |number: usize| Vec::from_iter((0..15).map(|bit| vec![json!([]); number >> bit & 1]));
    let mut items = Vec::from_iter((0..8000).map(shape));
    items.push(shape(7));
    let found = faults(call(&server().await, "unique", &json!(items).to_string()).await);
    assert_eq!(found, ["/it has non-unique elements"]);
}

fn nested_lists() -> String {
    list(&nest(10, "[", "0", "]"), 180_000)
}

#[tokio::test]
async fn too_many_values_are_refused_before_they_are_built() {
    let form = "---\nid: form\ndescription: A form.\neffect: read\ninputSchema: {properties: {it: array}}\n\
                bindings: {rest: {method: POST, path: /form, encoding: form}}";
    let server = echo(&(record("any", "{}") + form)).await;
    let problem = call(&server, "any", &nested_lists()).await.unwrap_err();
    assert_eq!(problem["code"], "too_large");
    assert!(
        problem["detail"]
            .as_str()
            .unwrap()
            .contains("1048576 values")
    );

    let request = server
        .request("POST /form")
        .body(format!("it={}", nested_lists()));
    let request = request.header("content-type", "application/x-www-form-urlencoded");
    assert_eq!(crate::support::answer(request).await, Err(problem));

    let lists = nested_lists();
    let ping = format!(
        r#"{{"jsonrpc":"2.0","id":1,"method":"ping","params":{{"_meta":{{"a":{lists}}}}}}}"#
    );
    assert_eq!(
        post(&server, "mcp", ping).await.unwrap_err()["error"]["code"],
        -32600
    );
}

#[tokio::test]
async fn a_caller_who_may_not_call_is_refused_before_the_input_is_read() {
    let records =
        record("closed", "{}") + "scopes: [admin]\n" + &record("open", "{}") + "anonymous: true";
    let program = Program::new(compile("name: fixture", &records));
    for discovery in [false, true] {
        let flags = if discovery { "--mcp-discovery" } else { "" };
        let process = program.start(&mut program.serve(flags));
        let nobody = process.server().await;
        let ada = Customer::new(&program, &nobody, "--name ada --kind human").server;
        // A parser would stop at the number.
        let input = format!(r#"{{"it":[{},1e999]}}"#, nested_lists());
        let message = |tool: &str, input: &str| match discovery {
            true => tool_call(
                "ops_invoke",
                &format!(r#"{{"arguments":{input},"name":"{tool}"}}"#),
            ),
            false => tool_call(tool, input),
        };
        for (server, code) in [(&nobody, "unauthenticated"), (&ada, "forbidden")] {
            let problem = post(server, "closed", input.clone()).await.unwrap_err();
            assert_eq!(problem["code"], code);
            assert_eq!(
                post(server, "mcp", message("closed", &input)).await,
                Err(problem)
            );
        }
        let reply = post(&nobody, "mcp", message("open", r#"{"it":1}"#))
            .await
            .unwrap();
        assert!(tool_result(&reply).is_ok());
        assert!(nobody.rpc("tools/list", json!({})).await["result"]["tools"].is_array());

        let never = futures_util::stream::pending::<Result<Vec<u8>, std::io::Error>>();
        let request = nobody
            .request("POST /closed")
            .body(reqwest::Body::wrap_stream(never));
        let answered = tokio::time::timeout(std::time::Duration::from_secs(25), request.send());
        assert_eq!(answered.await.unwrap().unwrap().status(), 401);
    }
}
