//! A property: for random schemas and values in every place, the client's request and a tool call
//! give the handler the same input, or are refused alike.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::serve;
use crate::support::untyped;

const OPERATIONS: usize = 60;
const CALLS: usize = 25;

/// Pieces that mean something to a URL, a list, JSON or one of the routes.
const PIECES: [&str; 32] = [
    "a", "5", "-1.5", "true", "null", "\"", "\"5\"", "[", "]", "[]", "{}", ",", ".", "..", "/",
    "%", "%2C", "+", " ", "&", "=", "?", "#", "\\", "\n", "é", "😀", "raw", ".json", "-", "2F",
    "fixed",
];

fn text(rng: &mut Rng) -> String {
    let count = [0, 1, 1, 1, 1, 2, 2, 3][rng.usize(..8)];
    (0..count)
        .map(|_| PIECES[rng.usize(..PIECES.len())])
        .collect()
}

fn schema(rng: &mut Rng, depth: usize) -> Value {
    let inner = |rng: &mut Rng| schema(rng, depth - 1);
    match rng.usize(..if depth == 0 { 7 } else { 13 }) {
        0 | 1 => json!({"type": "string"}),
        2 => json!({"type": "integer"}),
        3 => json!({"type": "number"}),
        4 => json!({"type": "boolean"}),
        5 => json!({"type": ["string", "null"]}),
        6 => json!({}),
        7 | 8 => json!({"type": "array", "items": inner(rng)}),
        9 => json!({"type": "object", "properties": {"k": inner(rng), "a]": inner(rng)}}),
        10 => json!({"type": "object", "additionalProperties": inner(rng)}),
        _ => json!({"anyOf": [inner(rng), inner(rng)]}),
    }
}

pub fn value(rng: &mut Rng, of: &Value) -> Value {
    if let Some(variants) = of["anyOf"].as_array() {
        let variant = &variants[rng.usize(..2)];
        return value(rng, variant);
    }
    if let Some(members) = of["properties"].as_object() {
        let kept: Vec<_> = members.iter().filter(|_| rng.u8(..4) > 0).collect();
        let members = kept
            .into_iter()
            .map(|(name, member)| (name.clone(), value(rng, member)));
        return members.collect::<Map<_, _>>().into();
    }
    match of["type"].as_str() {
        Some("string") => text(rng).into(),
        Some("integer") => [0, -7, i64::MAX][rng.usize(..3)].into(),
        Some("number") => [json!(3), json!(-0.25), json!(1.5e-9)][rng.usize(..3)].clone(),
        Some("boolean") => rng.bool().into(),
        Some("array") => (0..rng.usize(..4))
            .map(|_| value(rng, &of["items"]))
            .collect(),
        Some(_) => {
            let member = |_| (text(rng), value(rng, &of["additionalProperties"]));
            (0..2).map(member).collect::<Map<_, _>>().into()
        }
        None if of["type"].is_array() => rng.bool().then(|| text(rng)).into(),
        None => {
            let any = schema(rng, 1);
            value(rng, &any)
        }
    }
}

/// An operation with a field in each place, and a rival route that its paths can stray into.
pub fn cases(rng: &mut Rng, number: usize) -> [Value; 2] {
    let tail = [
        "{p}/{q}",
        "{p}.{q}",
        "{p}-{q}.json",
        "{p+}/raw/{q}",
        "{p}/{q+}",
    ][rng.usize(..5)];
    let fields = ["p", "q", "query", "joined", "header", "body"];
    let input: Map<_, _> = fields
        .iter()
        .map(|name| (name.to_string(), schema(rng, 2)))
        .collect();
    let rest = json!({
        "method": "POST",
        "path": format!("/r{number}/{tail}"),
        "encoding": if rng.bool() { "form" } else { "json" },
        "fields": {
            "query": {"in": "query", "name": "q r"},
            "joined": {"in": "query", "explode": false},
            "header": {"in": "header", "name": "X-Field"},
        },
    });
    let rival = json!({"method": "POST", "path": format!("/r{number}/fixed/{{p+}}")});
    [
        json!({"name": format!("op{number}"), "input": input, "rest": rest}),
        json!({"name": format!("rival{number}"), "input": {"p": "string"}, "rest": rival}),
    ]
}

#[tokio::test]
async fn decoding_what_was_encoded_gives_the_same_input() {
    let mut rng = Rng::with_seed(1);
    let cases: Vec<Value> = (0..OPERATIONS).flat_map(|n| cases(&mut rng, n)).collect();
    let server = serve(&cases).await;
    assert_eq!(server.cli(&["ops", "verify"]).await.status, 0);
    let client = server.client();
    let mut carried = 0;
    for case in cases.iter().step_by(2) {
        let id = case["name"].as_str().unwrap();
        for _ in 0..CALLS {
            let fields = case["input"].as_object().unwrap().iter();
            let input: Value = fields
                .map(|(name, of)| (name, value(&mut rng, of)))
                .collect();
            let over_rest = client.call(untyped(id), &input, None).await;
            let over_rest = over_rest.map_err(|problem| json!(problem));
            assert_eq!(
                over_rest,
                server.mcp(id, input.clone()).await,
                "{case}\n{input}"
            );
            let Ok(answer) = over_rest else { continue };
            carried += 1;
            for (name, sent) in input.as_object().unwrap() {
                let empty = [json!(null), json!([]), json!({})].contains(sent);
                let received = answer["input"].get(name);
                assert!(
                    received == Some(sent) || (empty && received.is_none()),
                    "{name} of {input}"
                );
            }
        }
    }
    assert!(
        carried > OPERATIONS * CALLS / 2,
        "only {carried} inputs could travel"
    );
}
