//! A number is kept or refused, never rounded, and its spelling changes nothing.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use hosting_api::runtime::{Caller, CallerKind};
use serde_json::{Value, json};
use sha2::{Digest, Sha256};
use sqlx::{AssertSqlSafe, Executor};

use super::{call, faults, record, tool_call, tool_result};
use crate::server::process::Program;
use crate::state::shop::{Shop, text};
use crate::support::{OPEN, answer, compile, echo, outcome, parse, service};

const ROUNDED: &str = "is a number that 64 bits can't hold without rounding";
const LONG: &str = "18446744073709551617";

#[tokio::test]
async fn every_way_in_keeps_or_refuses_the_same_numbers() {
    let elsewhere = |id: &str, rest: &str| {
        let record = record(id, "{type: array, items: number}");
        record.replace(&format!("POST /{id}"), rest)
    };
    let records = [
        elsewhere("body", "POST /body"),
        elsewhere("query", "GET /query"),
        elsewhere("form", "{method: POST, path: /form, encoding: form}"),
    ];
    let server = echo(&records.concat()).await;
    let folder = tempfile::tempdir().unwrap();
    for (written, kept) in [
        ("18446744073709551615", Some(json!(u64::MAX))),
        ("9007199254740993.0", Some(json!(9_007_199_254_740_993_u64))),
        ("-9.223372036854775807e18", Some(json!(-i64::MAX))),
        ("1e30", Some(json!(1e30))),
        ("1.7976931348623157e308", Some(json!(f64::MAX))),
        ("100000000000000000000", Some(json!(1e20))),
        ("0.10000000000000000555", Some(json!(0.1))),
        ("-0.0e5", Some(json!(0))),
        (LONG, None),
        ("18446744073709551616", None),
        ("-9223372036854775809", None),
        ("18446744073709551617.0", None),
        ("9007199254740992.5", None),
        ("1.00000000000000000001", None),
        ("1e-400", None),
    ] {
        let input = format!(r#"{{"it":[0,{written}]}}"#);
        let file = folder.path().join("input.yaml");
        let tag = if written.ends_with(".0") {
            "!!float"
        } else {
            ""
        };
        std::fs::write(&file, format!("it:\n- 0\n- {tag} {written} # A comment\n")).unwrap();
        let file = format!("@{}", file.display());
        let form = (server
            .request("POST /form")
            .body(format!("it=0&it={written}")))
        .header("content-type", "application/x-www-form-urlencoded");
        let flag = format!("--it={written}");
        let answers = [
            call(&server, "body", &format!("[0,{written}]")).await,
            server
                .rest(&format!("GET /query?it=0&it={written}"), Value::Null)
                .await,
            answer(form).await,
            outcome(&server.cli(&["query", "--it", "0", &flag]).await),
            outcome(&server.cli(&["body", "--input-json", &input]).await),
            outcome(&server.cli(&["form", "--input-json", &file]).await),
        ];
        for (way, answer) in answers.into_iter().enumerate() {
            match &kept {
                Some(kept) => assert_eq!(answer.unwrap()["input"]["it"][1], *kept, "{way}"),
                None => assert_eq!(faults(answer), [format!("/it/1 {ROUNDED}")], "{way}"),
            }
        }
    }
    let quoted = format!(r#"["\\",{{"{LONG}":"\"{LONG}"}}]"#);
    let server = echo(&record("any", "{}")).await;
    assert_eq!(
        call(&server, "any", &quoted).await.unwrap()["input"]["it"],
        parse(&quoted)
    );
}

/// What a program that serves MCP on stdio makes of one call.
fn over_stdio(command: &mut Command, tool: &str, arguments: &str) -> Result<Value, Value> {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut child = piped.stderr(Stdio::null()).spawn().unwrap();
    let client = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let opening = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params});
    let mut stdin = child.stdin.take().unwrap();
    writeln!(stdin, "{opening}\n{}", tool_call(tool, arguments)).unwrap();
    let lines = BufReader::new(child.stdout.take().unwrap()).lines();
    let reply = lines
        .map(Result::unwrap)
        .filter(|it| it.starts_with('{'))
        .nth(1);
    drop(stdin);
    child.wait().unwrap();
    tool_result(&parse(&reply.unwrap()))
}

#[tokio::test]
async fn stdio_the_bridge_and_the_toolbox_refuse_them_too() {
    let documents = compile(OPEN, &record("any", "{}"));
    let (input, refusal) = (format!(r#"{{"it":{LONG}}}"#), [format!("/it {ROUNDED}")]);
    let program = Program::new(documents);
    assert_eq!(
        faults(over_stdio(&mut program.command("mcp"), "any", &input)),
        refusal
    );

    let mut bridge = Command::new(env!("CARGO_BIN_EXE_tested-cli"));
    bridge.args([
        "ops",
        "mcp",
        "--base-url",
        &echo(&record("any", "{}")).await.url,
    ]);
    let answer = over_stdio(
        &mut bridge,
        "search_domains",
        &format!(r#"{{"limit":{LONG}}}"#),
    );
    assert_eq!(faults(answer), [format!("/limit {ROUNDED}")]);

    let echoing = service(documents, async |_, input| Ok(input));
    let (_, worker) = echoing.start().await.unwrap();
    let caller = Caller::new("ada", CallerKind::Agent);
    let mut toolbox = worker.toolboxes().open(caller, ["any"]).unwrap();
    for call in [
        json!({"type": "function_call", "call_id": "c", "name": "any", "arguments": input}),
        json!({"type": "tool_use", "id": "c", "name": "any", "input": parse(&input)}),
    ] {
        toolbox.call(&call).await.unwrap();
        assert_eq!(
            faults(Err(json!(toolbox.log().last().unwrap().problem))),
            refusal
        );
    }
}

fn hash(text: &str) -> String {
    let digits = Sha256::digest(text)
        .into_iter()
        .map(|it| format!("{it:02x}"));
    format!("sha256:{}", digits.collect::<String>())
}

#[tokio::test]
async fn a_receipt_s_hash_is_the_same_for_every_spelling() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    for amount in [
        "9007199254740992",
        "9007199254740992.0",
        "9.007199254740992e15",
    ] {
        let request = ada.request("pay", amount, json!({}));
        let paid = request
            .body(format!(r#"{{"amount":{amount}}}"#))
            .send()
            .await
            .unwrap();
        let id = paid.headers()["receipt-id"].to_str().unwrap();
        let receipt = ada.ops(&format!("GET receipts/{id}")).await.unwrap();
        let canonical = r#"{"amount":9007199254740992,"currency":"EUR"}"#;
        assert_eq!(text(&receipt["inputHash"]), hash(canonical), "{amount}");
    }
}

#[tokio::test]
async fn a_key_stands_for_its_number_and_not_for_its_neighbours() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    let pay = |key, amount: &str| {
        let body = format!(r#"{{"amount":{amount}}}"#);
        answer(ada.request("pay", key, json!({})).body(body))
    };
    for (first, second, code) in [
        ("1e18", "1000000000000000001.0", "idempotency_key_reused"),
        ("1", "1.00000000000000000001", "invalid_input"),
    ] {
        pay(first, first).await.unwrap();
        assert_eq!(pay(first, second).await.unwrap_err()["code"], code);
    }
}

#[tokio::test]
async fn a_whole_float_is_an_integer_to_not_and_one_of() {
    let records = record("no", "{not: integer}") + &record("one", "{oneOf: [integer, number]}");
    let server = echo(&records).await;
    for (id, fault) in [
        ("no", r#"/it must not fit {"type":"integer"}"#),
        (
            "one",
            "/it fits more than one alternative, and must fit exactly one",
        ),
    ] {
        assert_eq!(faults(call(&server, id, "1e30").await), [fault]);
        assert_eq!(call(&server, id, "0.5").await.unwrap()["input"]["it"], 0.5);
    }
}

#[tokio::test]
async fn a_key_that_was_stored_with_floats_matches_its_repeat() {
    let shop = Shop::open().await;
    let ada = shop.agent();
    let first = ada.call("pay", "k", json!({})).await;
    let stored = hash(
        r#"{"amount":9007199254740993,"card":{"more":[9007199254740992.0,1.8446744073709552e+19,3],"pin":"1"}}"#,
    );
    let update = format!(
        "UPDATE opgen_runs SET sent_hash = '{stored}', filled_hash = '{stored}', exact = 0"
    );
    let mut store = shop.program.backend.connect().await;
    store.execute(AssertSqlSafe(update)).await.unwrap();
    let repeat = |amount: &str| {
        let more = format!("[9007199254740992.0,{LONG},3.0]");
        let body = format!(r#"{{"card":{{"pin":"1","more":{more}}},"amount":{amount}}}"#);
        answer(ada.request("pay", "k", json!({})).body(body))
    };
    assert_eq!(repeat("9007199254740993").await, first);
    assert_eq!(
        faults(repeat("9007199254740992").await),
        [format!("/card/more/1 {ROUNDED}")]
    );
    assert_eq!(shop.runs(), 1);
}
