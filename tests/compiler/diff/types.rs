//! Shared and recursive types, errors, settings, and keys that no rule knows.

use serde_json::{Value, json};

use super::{CONTRACT, changes, edited, read};
use crate::support::{Project, REPOSITORY};

fn brief(changes: &[Value]) -> Vec<String> {
    let each = changes.iter();
    let each = each.map(|it| format!("{} {} {}", it["class"], it["line"], it["operations"]));
    each.map(|text| text.replace('"', "")).collect()
}

fn replaced(records: &str, from: &str, to: &str) -> Vec<Value> {
    assert!(records.contains(from));
    changes(&edited(records, &records.replace(from, to)))
}

#[test]
fn a_shared_type_is_told_once_by_its_worse_use() {
    let records = "types:\n  Region:\n    type: string\n    enum: [a, b]\n  \
                   Site: {type: object, properties: {region: Region}}\n"
        .to_owned()
        + &read(
            "in",
            "inputSchema: {type: object, properties: {r: {$ref: Region, default: a}}}",
        )
        + &read(
            "out",
            "outputSchema: {type: array, items: {anyOf: [Site, 'null']}}",
        )
        + &read("other", "");
    assert_eq!(
        brief(&replaced(&records, "[a, b]", "[a, b, c]")),
        ["risky 4 [in,out]"]
    );
    assert_eq!(
        brief(&replaced(&records, "[a, b]", "[a]")),
        ["breaking 4 [in,out]"]
    );
    assert_eq!(brief(&replaced(&records, "Region", "Zone")), [""; 0]);
}

#[test]
fn a_type_that_inputs_are_flattened_from_is_told_once_at_its_field() {
    let records = "types:\n  Page:\n    type: object\n    properties:\n      cursor: string\n      \
                   limit: {type: integer, maximum: 9}\n"
        .to_owned()
        + &read("a", "inputSchema: Page")
        + &read("b", "inputSchema: {allOf: [Page], properties: {q: string}}")
        + &read("c", "outputSchema: Page");
    assert_eq!(
        brief(&replaced(&records, "maximum: 9", "maximum: 5")),
        ["breaking 6 [a,b,c]"]
    );
    assert_eq!(
        brief(&replaced(&records, "      cursor: string\n", "")),
        ["breaking 4 [a,b,c]"]
    );
}

#[test]
fn a_field_that_takes_another_type_is_told_at_the_field() {
    let records = "types: {Short: {type: string, maxLength: 3}, Long: string}\n".to_owned()
        + &read(
            "a",
            "outputSchema:\n  type: object\n  properties:\n    name: Short",
        );
    let told = brief(&replaced(&records, "name: Short", "name: Long"));
    assert_eq!(told, ["breaking 10 [a]", "compatible 10 [a]"]);
}

#[test]
fn recursion_ends_and_finds_a_change_however_the_cycle_is_unrolled() {
    let node = |name: &str, next: &str, size: &str| {
        format!("  {name}: {{type: object, properties: {{next: {next}, size: {size}}}}}\n")
    };
    let records =
        |types: &[String]| format!("types:\n{}{}", types.concat(), read("a", "outputSchema: A"));
    let before = records(&[node("A", "A", "integer")]);
    let unrolled = |size| records(&[node("A", "B", "integer"), node("B", "A", size)]);
    assert_eq!(
        brief(&changes(&edited(&before, &unrolled("integer")))),
        [""; 0]
    );
    assert_eq!(
        brief(&changes(&edited(&before, &unrolled("number")))),
        ["breaking 3 [a]"]
    );
}

/// Each level doubles the paths to the type that changes.
#[test]
fn types_that_share_types_are_compared_once() {
    for (levels, level) in [
        (40, "{type: object, properties: {a: @, b: @}}"),
        (14, "{anyOf: [@, {allOf: [@]}]}"),
    ] {
        let types = (1..=levels)
            .map(|n| format!("  T{n}: {}\n", level.replace('@', &format!("T{}", n - 1))));
        let records = format!(
            "types:\n  T0: {{type: string, maxLength: 9}}\n{}---\n\
             {{id: a, effect: read, outputSchema: T{levels}, bindings: {{rest: GET /a}}}}",
            types.collect::<String>()
        );
        assert_eq!(
            brief(&replaced(&records, "Length: 9", "Length: 10")),
            ["breaking 2 [a]"]
        );
    }
}

#[test]
fn an_error_is_told_once_with_those_that_raise_it() {
    let records = "errors:\n  taken:\n    status: 409\n    title: Taken\n    dataSchema: integer\n"
        .to_owned()
        + &read("a", "errors: [taken]")
        + &read("b", "errors: [taken]");
    assert_eq!(
        brief(&replaced(&records, "409", "422")),
        ["breaking 3 [a,b]"]
    );
    assert_eq!(
        brief(&replaced(&records, "Taken", "In use")),
        ["compatible 4 [a,b]"]
    );
    assert_eq!(
        brief(&replaced(&records, "integer", "number")),
        ["breaking 5 [a,b]"]
    );
}

#[test]
fn an_operation_that_goes_breaks_and_one_that_comes_does_not() {
    let told = changes(&edited(&read("a", ""), &read("b", "")));
    assert_eq!(brief(&told), ["breaking null [a]", "compatible 2 [b]"]);
    assert_eq!(told[0]["interfaces"], json!(["rest", "mcp", "cli"]));
}

#[test]
fn settings_are_judged() {
    let project = Project::built(&read("a", ""));
    for (settings, class) in [
        ("auth: none", "weakened"),
        ("auth: basic", "breaking"),
        ("name: other\ntitle: my-service", "breaking"),
        ("version: 2.0.0", "compatible"),
        ("servers: ['http://127.0.0.1:1']", "compatible"),
    ] {
        project.write("opgen.yaml", settings);
        assert_eq!(
            brief(&changes(&project)),
            [format!("{class} 1 [a]")],
            "{settings}"
        );
    }
}

#[test]
fn a_key_that_no_rule_knows_is_risky_wherever_it_is() {
    let records = "errors: {taken: {status: 409, title: Taken}}\n".to_owned()
        + &read(
            "a",
            "errors: [taken]\ninputSchema: {type: object, properties: {c: string}}\n\
             outputSchema: {type: object, properties: {n: string, i: {type: array, items: string}}}\n\
             pagination: {cursor: c, next: n, items: i}",
        );
    let project = Project::built(&records);
    let contract = project.json(CONTRACT);
    let inner = [
        "",
        "/pagination",
        "/inputSchema",
        "/outputSchema/properties/n",
        "/bindings",
    ];
    let bindings = ["rest", "rest/fields/c", "mcp", "cli"];
    let pointers = (["", "/service", "/service/auth", "/errors/taken"]
        .map(String::from)
        .into_iter())
    .chain(inner.map(|it| format!("/operations/0{it}")))
    .chain(bindings.map(|it| format!("/operations/0/bindings/{it}")));
    for pointer in pointers {
        let mut later = contract.clone();
        later.pointer_mut(&pointer).unwrap()["quota"] = json!(3);
        project.write(CONTRACT, later.to_string());
        let told = changes(&project);
        assert_eq!(told.len(), 1, "{pointer}: {told:?}");
        assert_eq!(told[0]["class"], "risky");
        assert!(told[0]["message"].as_str().unwrap().contains("`quota`"));
    }
}

#[test]
fn to_drop_the_last_approval_weakens_and_breaks_nothing() {
    let record = |approval: &str| {
        format!(
            "id: a.b\neffect: mutation\nidempotency: required\ntask: immediate\n\
             approval: {approval}\nprogrammatic: direct_only\nbindings: {{rest: POST /a}}\n"
        )
    };
    let told = changes(&edited(&record("policy_may_require"), &record("never")));
    assert_eq!(told[0]["code"], "approval-changed");
    assert_eq!(told[0]["class"], "weakened");
    assert_eq!(told[1]["operation"], "ops.approvals.approve");
    assert!(told[1..].iter().all(|it| it["class"] == "risky"));
}

#[test]
fn the_example_with_every_type_renamed_is_no_change() {
    let text = std::fs::read_to_string(format!("{REPOSITORY}/{CONTRACT}")).unwrap();
    let mut contract: Value =
        serde_json::from_str(&text.replace("#/$defs/", "#/$defs/Old")).unwrap();
    let types = contract["$defs"].as_object().unwrap().iter();
    contract["$defs"] = types
        .map(|(key, it)| (format!("Old{key}"), it.clone()))
        .collect();
    let project = Project::empty();
    project.write("old.json", contract.to_string());
    let run = project.run(&[
        "-C",
        REPOSITORY,
        "diff",
        "--against",
        project.path("old.json").to_str().unwrap(),
    ]);
    assert_eq!(run.exits(0).says("No change").stdout, "");
}
