//! What a build makes of rules, rate limits and an upstream.

use serde_json::{Value, json};

use crate::import::own::comes_back;
use crate::support::Project;

const TYPES: &str = "types:
  Line: {type: object, required: [quantity], properties: {quantity: {type: integer, maximum: 10}, sku: string}}
  Refund:
    type: object
    required: [cents, currency, rate, code, lines, counts, pay, maybe, odd-name]
    properties:
      cents: {type: integer, minimum: 1, maximum: 100000}
      currency: {enum: [EUR, USD]}
      rate: {type: number, exclusiveMaximum: 1}
      code: {type: string, pattern: '^[a-z]+$'}
      express: {type: boolean, default: false}
      note: string
      odd-name: string
      maybe: {type: [integer, 'null']}
      free: object
      counts: {type: object, additionalProperties: integer}
      address: {type: object, properties: {city: string}}
      lines: {type: array, maxItems: 5, items: Line}
      pay:
        oneOf:
          - {type: object, required: [kind], properties: {kind: {const: card}, last: string}}
          - {type: object, required: [kind], properties: {kind: {const: cash}}}
";

/// One record to a line, after the types.
fn project(all: impl Iterator<Item = Value>) -> Project {
    let record = |(number, rules): (usize, Value)| {
        let record = json!({
            "id": format!("r{number}"), "effect": "mutation", "idempotency": "required", "task": "immediate",
            "approval": "policy_may_require", "programmatic": "direct_only", "cost": 1, "inputSchema": "Refund",
            "rules": rules, "bindings": {"rest": format!("POST /r{number}")},
        });
        format!("--- {record}\n")
    };
    Project::with(&String::from_iter(
        [TYPES.to_owned()]
            .into_iter()
            .chain(all.enumerate().map(record)),
    ))
}

fn denying(condition: impl Into<Value>) -> Value {
    json!({"deny": [{"if": condition.into(), "reason": "No."}]})
}

/// The findings of each record.
fn findings(project: &Project, count: usize) -> Vec<Vec<Value>> {
    let (report, mut each) = (
        project.run(&["check", "--format", "json"]).json(),
        vec![Vec::new(); count],
    );
    for found in report["diagnostics"].as_array().unwrap() {
        each[found["line"].as_u64().unwrap() as usize - TYPES.lines().count() - 1]
            .push(found.clone());
    }
    each
}

#[test]
fn each_rule_is_sound_or_has_its_one_finding() {
    let cases: Vec<Value> =
        serde_saphyr::from_str(include_str!("../cases/records/rules.yaml")).unwrap();
    let rules = |case: &Value| {
        case.get("if")
            .map_or(json!({"price": case["price"]}), |it| denying(it.clone()))
    };
    let each = findings(&project(cases.iter().map(rules)), cases.len());
    let is_right = |case: &Value, found: &[Value]| match found {
        [] => case["told"].is_null(),
        [one] => {
            one["code"] == case["told"]
                && ["message", "help"].iter().any(|it| {
                    one[it]
                        .as_str()
                        .unwrap()
                        .contains(case["says"].as_str().unwrap_or_default())
                })
        }
        _ => false,
    };
    let wrong = cases
        .iter()
        .zip(&each)
        .filter(|(case, found)| !is_right(case, found));
    assert_eq!(
        Vec::from_iter(wrong.map(|(case, found)| format!("{case} gave {}", json!(found))))
            .join("\n"),
        ""
    );
}

/// A condition over `cents`, `express` and `currency`, and whether it holds for each of 20 calls.
fn condition(random: &mut fastrand::Rng, depth: u8) -> (String, [bool; 20]) {
    let each = |test: &dyn Fn(usize) -> bool| std::array::from_fn(test);
    if depth == 0 {
        // The last of the five amounts stands for all that are larger.
        let (bound, cents) = (random.usize(1..=4), |call: usize| call % 5 + 1);
        return match random.u8(..5) {
            0 => (
                format!("input.cents > {bound}"),
                each(&|it| cents(it) > bound),
            ),
            1 => (
                format!("{bound} > input.cents"),
                each(&|it| bound > cents(it)),
            ),
            2 => (
                format!("input.cents == {bound}"),
                each(&|it| cents(it) == bound),
            ),
            3 => ("input.express".into(), each(&|it| it / 5 % 2 == 0)),
            _ => ("input.currency == 'EUR'".into(), each(&|it| it < 10)),
        };
    }
    let ((left, a), (right, b)) = (condition(random, depth - 1), condition(random, depth - 1));
    match random.u8(..4) {
        0 => (format!("({left} || {right})"), each(&|it| a[it] || b[it])),
        1 => (
            format!("(!({left}) && {right})"),
            each(&|it| !a[it] && b[it]),
        ),
        _ => (format!("({left} && {right})"), each(&|it| a[it] && b[it])),
    }
}

#[test]
fn a_rule_is_called_dead_exactly_if_no_call_meets_it() {
    let mut random = fastrand::Rng::with_seed(17);
    let all = Vec::from_iter((0..300).map(|it| condition(&mut random, 1 + (it % 3) as u8)));
    let each = findings(&project(all.iter().map(|it| denying(&*it.0))), all.len());
    for ((text, holds), found) in all.iter().zip(&each) {
        let codes = Vec::from_iter(found.iter().map(|it| it["code"].as_str().unwrap()));
        assert_eq!(
            codes,
            Vec::from_iter((!holds.contains(&true)).then_some("dead-rule")),
            "{text}"
        );
    }
    assert!((50..250).contains(&each.iter().flatten().count()));
}

#[test]
fn no_text_makes_the_checker_panic() {
    let pieces = "input caller .cents .lines .?note .free [ ] ( ) { } , : ? ! - + * / % == < && || in 1 1u 2.5 1e999 99999999999999999999 'a' b'a' r'\\' \" \\ é null true x .exists( .map( has( size( .matches( .orValue( @result // \n".split(' ');
    let (pieces, mut random) = (Vec::from_iter(pieces), fastrand::Rng::with_seed(17));
    let soup = |_| {
        String::from_iter(
            (0..random.usize(1..9)).map(|_| format!("{} ", pieces[random.usize(..pieces.len())])),
        )
    };
    let long = ["(", "[", "!", "-", "input.", "1 + ", "true ? true : "]
        .map(|it| it.repeat(1990 / it.len()) + "1");
    let texts = Vec::from_iter((0..3000).map(soup).chain(long).chain(["1".repeat(2001)]));
    let each = findings(&project(texts.iter().map(|it| denying(&**it))), texts.len());
    assert!(
        each.iter()
            .flatten()
            .all(|it| it["code"].as_str().unwrap().ends_with("-rule"))
    );
    assert_eq!(
        each[texts.len() - 1][0]["message"],
        "this rule is longer than 2000 characters"
    );
}

const RECORD: &str = "id: refund
description: Refund.
effect: mutation
idempotency: required
task: immediate
approval: policy_may_require
programmatic: direct_only
cost: 5
rateLimit: 60/m
upstreamKey: Request-Key
inputSchema: {required: [cents], properties: {cents: integer}}
rules:
  deny: [{if: \"input.cents < 0\", reason: \"No \\\"*/ <b>credit.\"}]
  hold: |
    caller.kind == 'agent'
      && input.cents > 5000
  price: input.cents / 100
bindings:
  rest: {method: POST, path: /refunds, upstream: {server: 'https://pay.example', auth: {query: key}}}
  mcp: refund
  cli: refund
";

#[test]
fn they_stand_in_the_lock_and_come_back_from_the_openapi_document() {
    let project = Project::with(RECORD);
    project.write(
        "opgen.yaml",
        "name: shop\nupstream: {auth: [basic, {header: X-Key}], callerHeader: X-Caller, reserved: [GET /a/b]}\n",
    );
    project.run(&["build", "--deny-warnings"]).exits(0);
    project.run(&["lock"]).exits(0);
    let locked = r#" rules={"deny":["input.cents < 0"],"hold":"caller.kind == 'agent'\n  && input.cents > 5000","price":"input.cents / 100"} rateLimit="60/m" upstreamKey=Request-Key "#;
    assert!(
        project.read("surface.lock").contains(locked),
        "{}",
        project.read("surface.lock")
    );
    comes_back(&project.path("generated"));

    project.edit("operations/a.yaml", "5000", "9000");
    project.run(&["build"]).exits(0);
    project.run(&["check"]).exits(1).says("surface.lock");
}

#[test]
fn only_a_service_with_rules_compiles_their_language() {
    let has_it = |records: &str| {
        Project::built(records)
            .read("generated/Cargo.toml")
            .contains("-runtime/rules")
    };
    assert!(has_it(RECORD));
    assert!(!has_it(
        "{id: a, effect: read, rateLimit: 1/s, bindings: {rest: GET /a}}"
    ));
}

#[test]
fn losing_what_protects_the_upstream_is_weakened() {
    let project = Project::with(RECORD);
    project.write(
        "opgen.yaml",
        "upstream: {auth: basic, callerHeader: X-Caller, reserved: [GET /a/b]}\n",
    );
    project.run(&["build"]).exits(0);
    project.write(
        "opgen.yaml",
        "upstream: {auth: bearer, tenantHeader: X-Tenant}\n",
    );
    let report = project
        .run(&[
            "diff",
            "--against",
            "generated/contract.json",
            "--format",
            "json",
        ])
        .exits(1)
        .json();
    let told = report["changes"].as_array().unwrap().iter().map(|it| {
        format!(
            "{} {}",
            it["class"].as_str().unwrap(),
            it["message"].as_str().unwrap()
        )
    });
    let mut told = Vec::from_iter(told);
    told.sort();
    assert_eq!(
        told,
        [
            "compatible the service: `upstream.tenantHeader` goes from none to `X-Tenant`",
            "risky the service: `upstream.auth` goes from `basic` to `bearer`",
            "weakened the service: `upstream.callerHeader` goes from `X-Caller` to none",
            "weakened the service: a parameter may now spell `GET /a/b`",
        ]
    );
}
