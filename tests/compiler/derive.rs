//! Derived types.

use serde_json::{Value, json};

use crate::support::Project;

const CUSTOMER: &str = "types:
  Stamped: {type: object, required: [id], properties: {id: string}}
  Zustomer:
    description: A customer.
    examples: [{id: c1, name: Ada}]
    $ref: Stamped
    required: [name]
    properties:
      name: {type: string, examples: [Ada]}
      plan: {type: string, default: free}
      parent: {$ref: '#'}
";

fn derived(more: &str) -> Value {
    let mut types =
        Project::built(&format!("{CUSTOMER}{more}")).json("generated/contract.json")["$defs"]
            .take();
    types["A"].take()
}

#[test]
fn omit_and_optional_make_a_patch_with_no_defaults() {
    let expected = json!({
        "type": "object",
        "properties": {
            "name": {"type": "string", "examples": ["Ada"]},
            "plan": {"type": "string"},
            "parent": {"$ref": "#/$defs/Zustomer"},
        },
    });
    assert_eq!(
        derived("  A: {derive: Zustomer, omit: [id], optional: true}"),
        expected
    );
}

#[test]
fn a_derived_type_may_be_the_source_of_another_and_add_its_own_keywords() {
    let more = "  B: {derive: Zustomer, pick: [plan, id]}
  A: {derive: B, description: Own., examples: [{id: a, age: 1}], required: [age], properties: {age: integer, plan: boolean}}";
    let expected = json!({
        "type": "object",
        "description": "Own.",
        "examples": [{"id": "a", "age": 1}],
        "required": ["id", "age"],
        "properties": {"id": {"type": "string"}, "age": {"type": "integer"}, "plan": {"type": "boolean"}},
    });
    assert_eq!(derived(more), expected);
}

#[test]
fn a_source_counts_as_used() {
    let read = "---\nid: a\neffect: read\noutputSchema: {derive: Zustomer, pick: [id]}\nbindings: {rest: GET /a}\n";
    Project::with(&format!("{CUSTOMER}{read}"))
        .run(&["build", "--deny-warnings"])
        .exits(0);
}

#[test]
fn copies_that_double_are_refused() {
    let level = |n| {
        format!(
            "  T{}: {{properties: {{a: {{derive: T{n}}}, b: {{derive: T{n}}}}}}}\n",
            n + 1
        )
    };
    let levels: String = (10..50).map(level).collect();
    let project = Project::with(&format!(
        "types:\n  T10: {{properties: {{a: string}}}}\n{levels}"
    ));
    project
        .run(&["check"])
        .exits(3)
        .says("error[limit-exceeded]: the copies that `derive` makes");
}

#[test]
fn optional_drops_a_default_that_a_field_has_from_its_type() {
    let more = "  A: {derive: B, optional: true}
  B: {type: object, properties: {a: Size, b: {$ref: Size, maxLength: 3}, c: {allOf: [Alias]}, d: B}}
  Alias: Size
  Size: {type: string, default: s}";
    let text = json!({"type": "string"});
    let expected = json!({"a": text, "b": {"maxLength": 3, "allOf": [text]}, "c": {"allOf": [text]}, "d": {"$ref": "#/$defs/B"}});
    assert_eq!(derived(more)["properties"], expected);
}

#[test]
fn a_long_chain_is_refused() {
    let link = |at: usize| format!("  A{at:04}: {{derive: A{:04}}}\n", at + 1);
    let types = String::from_iter((0..1001).map(link));
    let project = Project::with(&format!("types:\n{types}  A1001: {{type: object}}"));
    let found = &project.run(&["check", "--format", "json"]).exits(3).json()["diagnostics"][0];
    assert_eq!(
        json!([found["code"], found["line"]]),
        json!(["limit-exceeded", 1002])
    );
}
