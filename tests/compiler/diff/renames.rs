//! A rule that is loosened shows, whatever is renamed or moved around it.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::{CONTRACT, changes, edited};
use crate::random::{GROUPS, operation, pick, rounds, verb};
use crate::support::Project;

const POLICY: [&str; 11] = [
    "approval",
    "audience",
    "cost",
    "effect",
    "idempotency",
    "programmatic",
    "scopes",
    "secret",
    "task",
    "workflow",
    "anonymous",
];

/// Each way to loosen one rule of a record: the key, its new value, and the change's code.
fn loosenings(record: &Value) -> Vec<(&'static str, Value, &'static str)> {
    let is = |key: &str, word: &str| record[key] == word;
    let has = |key: &str| record.get(key).is_some();
    let needs_key = has("cost") || has("workflow") || is("programmatic", "bounded");
    let is_barred = has("cost") || has("secret") || is("approval", "human_only");
    let is_plain = is("idempotency", "none") && is("approval", "never") && is("task", "immediate");
    let mutates = is("effect", "mutation");
    let fewer = record["scopes"].as_array().map(|it| json!(it[1..]));
    let all = [
        (
            !is("approval", "never"),
            "approval",
            json!("never"),
            "approval-changed",
        ),
        (
            is("approval", "human_only"),
            "approval",
            json!("policy_may_require"),
            "approval-changed",
        ),
        (
            has("scopes"),
            "scopes",
            fewer.unwrap_or_default(),
            "scope-removed",
        ),
        (
            is("idempotency", "required") && !needs_key,
            "idempotency",
            json!("optional"),
            "idempotency-changed",
        ),
        (
            !is("idempotency", "none") && !needs_key,
            "idempotency",
            json!("none"),
            "idempotency-changed",
        ),
        (
            has("audience"),
            "audience",
            json!("public"),
            "audience-changed",
        ),
        (has("cost"), "cost", json!(0), "cost-changed"),
        (has("secret"), "secret", json!(false), "secret-changed"),
        (
            is_plain && !has("scopes") && !has("audience"),
            "anonymous",
            json!(true),
            "anonymous-changed",
        ),
        (
            is("programmatic", "direct_only")
                && !is_barred
                && (!mutates || is("idempotency", "required")),
            "programmatic",
            json!("bounded"),
            "programmatic-changed",
        ),
    ];
    all.into_iter()
        .filter(|it| it.0)
        .map(|it| (it.1, it.2, it.3))
        .collect()
}

/// Gives it a new id, and keeps one of the things that tie it to the old one.
fn rename(rng: &mut Rng, record: &mut Value) {
    let (id, bindings) = (
        record["id"].as_str().unwrap().to_owned(),
        record["bindings"].clone(),
    );
    let ties = bindings
        .as_object()
        .unwrap()
        .keys()
        .map(String::as_str)
        .chain(["formerly"]);
    let kept = pick(rng, &Vec::from_iter(ties));
    let verb = format!("{}x", id.split_once('.').unwrap().1);
    record["id"] = format!("{}.{verb}", pick(rng, &GROUPS)).into();
    if kept == "formerly" {
        record["formerly"] = json!([id]);
    }
    for (key, binding) in record["bindings"].as_object_mut().unwrap() {
        if key != kept {
            *binding = format!(
                "{}{}",
                binding.as_str().unwrap(),
                if key == "rest" { "/x" } else { "x" }
            )
            .into();
        }
    }
}

/// Moves some policy keys into traits, one of which may use the other.
fn into_traits(rng: &mut Rng, number: usize, record: &mut Value, traits: &mut Map<String, Value>) {
    let names = [format!("outer{number}"), format!("inner{number}")];
    let mut given = [json!({}), json!({})];
    for key in POLICY {
        let at = rng.usize(..3);
        if at < 2
            && let Some(value) = record.as_object_mut().unwrap().remove(key)
        {
            given[at][key] = value;
        }
    }
    match rng.bool() {
        true => record["use"] = json!(names),
        false => (record["use"], given[0]["use"]) = (json!([names[0]]), json!([names[1]])),
    }
    traits.extend(names.into_iter().zip(given));
}

fn text(records: &[Value]) -> String {
    records.iter().map(|it| format!("---\n{it}\n")).collect()
}

#[test]
fn one_loosened_rule_among_renames_and_traits_always_fails_and_is_named() {
    let mut kinds = std::collections::BTreeSet::new();
    for seed in 0..rounds(12) {
        let rng = &mut Rng::with_seed(seed);
        let before = Vec::from_iter((0..8).map(|number| {
            let (group, verb) = (pick(rng, &GROUPS), verb(rng, number));
            operation(rng, group, &verb)
        }));
        let project = Project::built(&text(&before));
        let each = before.iter().enumerate();
        let all = each.flat_map(|(at, it)| loosenings(it).into_iter().map(move |it| (at, it)));
        let all = Vec::from_iter(all);
        // The last is the control, in which nothing is loosened.
        for loosening in (0..5)
            .map(|round| (round < 4).then(|| pick(rng, &all)))
            .collect::<Vec<_>>()
        {
            let (mut after, mut traits) = (before.clone(), Map::new());
            if let Some((at, (key, value, _))) = &loosening {
                after[*at][key] = value.clone();
            }
            for (number, record) in after.iter_mut().enumerate() {
                if rng.u8(..4) > 0 {
                    rename(rng, record);
                }
                if rng.bool() {
                    into_traits(rng, number, record, &mut traits);
                }
            }
            after.push(json!({"traits": traits}));
            project.write("operations/a.yaml", text(&after));
            let run = project.run(&[
                "diff",
                "--against",
                CONTRACT,
                "--fail-on",
                "weakened",
                "--format",
                "json",
            ]);
            let report = run.exits(loosening.is_some().into()).json();
            let weakened = report["changes"]
                .as_array()
                .unwrap()
                .iter()
                .filter(|it| it["class"] == "weakened");
            let told =
                Vec::from_iter(weakened.map(|it| (&it["operation"], it["code"].as_str().unwrap())));
            let expected =
                Vec::from_iter(loosening.iter().map(|(at, it)| (&after[*at]["id"], it.2)));
            assert_eq!(told, expected, "seed {seed}\n{}", text(&after));
            kinds.extend(loosening.map(|(_, it)| it.0));
        }
    }
    assert!(kinds.len() >= 6, "{kinds:?}");
}

const PAY: &str = "---
id: pay
effect: mutation
idempotency: required
task: immediate
approval: policy_may_require
programmatic: direct_only
inputSchema: {properties: {pin: {type: string, writeOnly: true}}}
bindings: {rest: POST /pay, cli: pay}
";

fn told(before: &str, after: &str) -> Vec<String> {
    let line =
        |it: &Value| format!("{} {} {}", it["class"], it["code"], it["operation"]).replace('"', "");
    let all = changes(&edited(before, after));
    all.iter()
        .map(line)
        .filter(|it| !it.contains(" ops."))
        .collect()
}

#[test]
fn a_rename_is_one_change_and_breaks_only_without_formerly() {
    let renamed = PAY.replace("id: pay", "id: settle");
    assert_eq!(told(PAY, &renamed), ["breaking operation-renamed settle"]);
    let declared = format!("{renamed}formerly: [pay]\n");
    assert_eq!(told(PAY, &declared), ["risky operation-renamed settle"]);
    assert_eq!(told(&declared, &renamed), ["risky formerly-changed settle"]);
}

#[test]
fn a_new_operation_that_takes_a_route_from_one_that_stays_is_held_to_its_rules() {
    let usurper = PAY
        .replace("id: pay", "id: quick")
        .replace("policy_may_require", "never");
    let usurper = usurper
        .replace(", writeOnly: true", "")
        .replace(", cli: pay", "");
    let after = PAY.replace("/pay", "/old") + &usurper;
    let expected = [
        "breaking route-changed pay",
        "weakened approval-changed quick",
        "weakened write-only-changed quick",
        "compatible operation-added quick",
    ];
    assert_eq!(told(PAY, &after), expected);
}

#[test]
fn a_new_anonymous_mutation_is_weakened_and_a_read_is_not() {
    let open = "---\nid: open\neffect: mutation\nidempotency: none\ntask: immediate\napproval: never\n\
                programmatic: direct_only\nanonymous: true\nbindings: {rest: POST /open}\n";
    assert_eq!(
        told(PAY, &format!("{PAY}{open}")),
        ["weakened anonymous-added open"]
    );
    let read = open.replace("mutation", "read");
    assert_eq!(
        told(PAY, &format!("{PAY}{read}")),
        ["compatible operation-added open"]
    );
}

#[test]
fn an_operation_that_answers_the_urls_of_one_that_goes_is_held_to_its_rules() {
    let read = |id, path, more| {
        format!(
            "id: {id}\neffect: read\ninputSchema: {{required: [x], properties: {{x: string}}}}\nbindings: {{rest: 'GET {path}'}}\n{more}"
        )
    };
    for (was, is) in [("/a/prod", "/a/{x}"), ("/a/{x}", "/a/prod")] {
        let expected = [
            "breaking operation-removed old",
            "weakened scope-removed new",
            "compatible operation-added new",
        ];
        assert_eq!(
            told(&read("old", was, "scopes: [admin]"), &read("new", is, "")),
            expected
        );
    }
}

#[test]
fn a_job_whose_id_goes_to_an_operation_with_a_route_is_weakened() {
    let pay = PAY.replace("immediate", "durable");
    let job = pay
        .replace("id: pay", "id: job")
        .replace("POST /pay, cli: pay", "{omit: A job.}");
    let all = told(
        &format!("{pay}---\n{job}"),
        &format!("{pay}formerly: [job]\n"),
    );
    assert!(
        all.contains(&"weakened route-added pay".to_owned()),
        "{all:?}"
    );
}

#[test]
fn opening_one_object_is_weakened_where_the_project_refuses_unknown_members() {
    let record = |more| {
        format!(
            "id: a\neffect: read\ninputSchema: {{properties: {{b: {{type: object, properties: {{c: string}}, {more}}}}}}}\nbindings: {{rest: POST /a}}"
        )
    };
    let project = Project::empty();
    project.write("opgen.yaml", "unknownMembers: refuse\n");
    project.write("operations/a.yaml", record(""));
    project.run(&["build"]).exits(0);
    project.write("operations/a.yaml", record("additionalProperties: true"));
    let classes = Vec::from_iter(
        changes(&project)
            .into_iter()
            .map(|mut it| it["class"].take()),
    );
    assert_eq!(classes, ["weakened"]);
}
