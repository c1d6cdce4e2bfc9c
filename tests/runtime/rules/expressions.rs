//! What an expression means, and what it may cost.

use serde_json::{Value, json};

use crate::state::backend::Backend;
use crate::state::shop::text;
use crate::support::{OPEN, Server, compile, echo, service, with_json};

const INPUT: &str = "{properties: {n: integer, x: number, s: string, secret: {type: string, writeOnly: true}, flag: {type: boolean, default: true},
    any: {}, tags: {type: array, items: string}, rows: {type: array, items: {required: [x], properties: {x: number}}}, map: {additionalProperties: integer}}}";

/// A read at `/NUMBER` for each condition, which denies it.
async fn denying(conditions: &[&str]) -> Server {
    let record = |(number, condition)| {
        let rules = json!({"deny": [{"if": condition, "reason": "matched"}]});
        format!(
            "---\nid: r{number}\neffect: read\ninputSchema: {INPUT}\noutputSchema: object\nrules: {rules}\nbindings: {{rest: POST /{number}}}\n"
        )
    };
    echo(&String::from_iter(
        conditions.iter().enumerate().map(record),
    ))
    .await
}

async fn verdict(server: &Server, number: usize, input: Value) -> String {
    match server.rest(&format!("POST /{number}"), input).await {
        Ok(_) => "passed".to_owned(),
        Err(problem) => {
            assert_eq!(problem["code"], "forbidden", "{problem}");
            text(&problem["detail"])
                .rsplit("` ")
                .next()
                .unwrap()
                .to_owned()
        }
    }
}

#[tokio::test]
async fn each_expression_gives_its_verdict() {
    let deep = format!("{}input.n{} == 22", "(".repeat(21), " + 1)".repeat(21));
    let loops = "input.tags.all(a, input.tags.all(b, input.tags.all(c, input.tags.exists(d, input.tags.exists(e, [a].map(f, f + b)[0] == c + d)))))";
    let cases = [
        ("input.x / 2.0 == 2.5", json!({"x": 5}), "matched"),
        (
            "input.rows.exists(row, row.x * 1.5 > 4)",
            json!({"rows": [{"x": 1.5}, {"x": 3}]}),
            "matched",
        ),
        ("input.n / 2 == 2", json!({"n": 5.0}), "matched"),
        (
            "input.n == 9007199254740993",
            json!({"n": 9007199254740992u64}),
            "passed",
        ),
        (
            "input.n > 0.5 && input.x >= 1",
            json!({"n": 1, "x": 1}),
            "matched",
        ),
        ("input.any > 5", json!({"any": u64::MAX}), "matched"),
        ("input.flag", json!({}), "matched"),
        ("has(input.s) && input.s == 'a'", json!({}), "passed"),
        (
            "input.?s.orValue('none') == 'none' && !input.?n.hasValue()",
            json!({}),
            "matched",
        ),
        (
            "input.s.trim().lowerAscii() in ['root', 'admin']",
            json!({"s": " Admin"}),
            "matched",
        ),
        (
            "input.s.matches('^a.c$') && !matches(input.s, 'x') && input.s.matches('^a.c$')",
            json!({"s": "aéc"}),
            "matched",
        ),
        (
            "size(input.s) == 2 && input.s.startsWith('é')",
            json!({"s": "é😀"}),
            "matched",
        ),
        (
            "input.tags.filter(t, t != 'a').map(t, t + '!') == ['b!']",
            json!({"tags": ["a", "b"]}),
            "matched",
        ),
        (
            "input.map.exists_one(k, input.map[k] > 1) && 'a' in input.map",
            json!({"map": {"a": 1, "b": 2}}),
            "matched",
        ),
        ("type(input.any) == string", json!({"any": "a"}), "matched"),
        (
            "caller.name == 'anonymous' && caller.tenant == null && caller.scopes == []",
            json!({}),
            "matched",
        ),
        (&deep, json!({"n": 1}), "matched"),
        (loops, json!({"tags": ["a"]}), "matched"),
        // One that fails denies, and repeats nothing of the input.
        ("input.s == 'a'", json!({}), "reads `s`, which is absent."),
        ("input.n + 1 < 0", json!({"n": i64::MAX}), "fails."),
        ("10 / input.n > 1", json!({"n": 0}), "fails."),
        (
            "int(input.secret) > 1",
            json!({"secret": "hunter2"}),
            "fails.",
        ),
        (
            "input.map[input.secret] > 1",
            json!({"map": {}, "secret": "hunter2"}),
            "fails.",
        ),
        ("input.any", json!({"any": 1}), "is neither true nor false."),
    ];
    let server = denying(&cases.each_ref().map(|it| it.0)).await;
    for (number, (condition, input, wanted)) in cases.into_iter().enumerate() {
        let found = verdict(&server, number, input).await;
        assert!(
            wanted.ends_with(&found) && !found.is_empty(),
            "{condition}: {found}"
        );
    }
}

#[tokio::test]
async fn a_rule_that_costs_too_much_denies_the_call() {
    let conditions = [
        "input.tags.exists(a, input.tags.exists(b, a == b + 'x'))",
        "input.tags.exists(a, (a + 'x') in input.tags)",
        "input.tags.exists(a, input.s.contains(a + 'x'))",
        "input.tags.exists(a, input.s.matches('x') || input.s.size() < 0 || input.map[input.s] > 0) && false",
        "input.tags.map(a, input.s).size() == 0",
        "input.tags.map(a, [input]).size() == 0",
    ];
    let server = denying(
        &[
            &conditions[..],
            &["input.tags.exists(a, a == 'x' || size(input.tags) == 0)"],
        ]
        .concat(),
    )
    .await;
    let input = |count| json!({"tags": Value::from_iter((0..count).map(|it| it.to_string())), "s": "s".repeat(count * 100), "map": {}});
    for (number, condition) in conditions.iter().enumerate() {
        assert_eq!(
            verdict(&server, number, input(3)).await,
            "passed",
            "{condition}"
        );
        assert_eq!(
            verdict(&server, number, input(20_000)).await,
            "takes more than 1000000 steps.",
            "{condition}"
        );
    }
    assert_eq!(
        verdict(&server, conditions.len(), input(20_000)).await,
        "passed"
    );
}

#[tokio::test]
async fn a_price_that_is_no_number_of_credits_denies_the_call() {
    let record = "{id: a, effect: mutation, idempotency: required, task: immediate, approval: never, programmatic: direct_only, cost: 1,
        inputSchema: {required: [n], properties: {n: integer}}, rules: {price: input.n}, bindings: {rest: POST /a}}";
    let (documents, folder) = (compile(OPEN, record), tempfile::tempdir().unwrap());
    let service = service(documents, async |_, _| Ok(Value::Null));
    let server = Server::start(
        documents,
        service.store(Backend::sqlite(folder.path()).store),
    )
    .await;
    for (n, status) in [(0, 204), (-1, 403), (i64::MAX, 403)] {
        let request = with_json(server.request("POST /a"), &json!({"n": n}));
        assert_eq!(
            request
                .header("idempotency-key", n)
                .send()
                .await
                .unwrap()
                .status(),
            status,
            "{n}"
        );
    }
}
