//! Examples and defaults are judged as a server judges inputs, and at the same cost.

use serde_json::{Value, json};

use crate::support::Project;

const TYPES: &str = include_str!("../cases/costly.yaml");

fn with_default(schema: &str, default: &str) -> Project {
    let project = Project::with(&format!(
        "id: get\ndescription: Gets.\neffect: read\nbindings: {{rest: POST /get}}\n\
         inputSchema:\n  properties:\n    it: {{{schema}, default: {default}}}\n"
    ));
    project.write("operations/types.yaml", TYPES);
    project
}

fn expression(levels: usize) -> Value {
    let leaf = json!({"op": "eq", "value": "x"});
    (0..levels).fold(leaf, |inner, _| json!({"args": [inner], "op": "and"}))
}

#[test]
fn a_costly_default_is_refused_at_its_fault() {
    let slugs = Value::from_iter((0..60).map(|it| format!("{}{it}!", "a".repeat(40))));
    for (schema, default, says) in [
        (
            "$ref: Expr",
            expression(24),
            r#""x" is not of type "integer""#,
        ),
        (
            "type: array, items: Slug",
            slugs,
            "takes too long to match its pattern",
        ),
        (
            "$ref: Words",
            vec![1; 20_000].into(),
            r#"at /9: 1 is not of type "string""#,
        ),
    ] {
        let run = with_default(schema, &default.to_string()).run(&["build"]);
        let run = run.exits(3).says("invalid-default").says(says);
        assert!(run.stderr.matches("error[").count() <= 10);
    }
}

#[test]
fn an_import_leaves_a_costly_example_out() {
    let text = TYPES.replace("items: Expr", "items: {$ref: '#/components/schemas/Expr'}");
    let types: Value =
        serde_saphyr::from_str(&text.replace("value: integer", "value: {type: integer}")).unwrap();
    let content = json!({"application/json": {
        "schema": {"$ref": "#/components/schemas/Expr"},
        "example": expression(22),
    }});
    let document = json!({
        "openapi": "3.1.0",
        "info": {"title": "Rules", "version": "1"},
        "paths": {"/rule": {"get": {"responses": {"200": {"description": "It.", "content": content}}}}},
        "components": {"schemas": {"Expr": types["types"]["Expr"]}},
    });
    let project = Project::empty();
    project.write("rules.json", document.to_string());
    let run = project.run(&["import", "rules.json"]);
    run.exits(0).says(r#""x" is not of type "integer""#);
}

#[test]
fn a_default_is_judged_as_a_server_would() {
    let exact = "const: 9007199254740993.0";
    for (schema, good, bad, says) in [
        (
            "format: idn-hostname",
            "münchen.de",
            "'-a b'",
            "is not a valid idn-hostname",
        ),
        (
            "format: idn-email",
            "δ@münchen.de",
            "nobody",
            "is not a valid idn-email",
        ),
        (r"pattern: '\bé'", "aé", "é", "does not match"),
        (
            exact,
            "9007199254740993",
            "9007199254740992",
            "must be 9007199254740993",
        ),
        (
            "type: number",
            "1e30",
            "18446744073709551617",
            "18446744073709551617 is a number that 64 bits can't hold",
        ),
    ] {
        with_default(schema, good).run(&["build"]).exits(0);
        let run = with_default(schema, bad).run(&["build"]);
        run.exits(3).says("invalid-default").says(says);
    }
}

#[test]
fn examples_get_no_new_budget_once_one_has_spent_its_own() {
    let examples = json!(["a".repeat(40) + "!", "a".repeat(14) + "!"]);
    let run = with_default(&format!("$ref: Slug, examples: {examples}"), "a").run(&["build"]);
    let run = run.exits(3).says("invalid-example");
    assert_eq!(run.stderr.matches("takes too long").count(), 2);
}

#[test]
fn a_keyword_s_number_is_kept_or_refused() {
    for keyword in [
        "const: 18446744073709551617",
        "enum: [1, 18446744073709551617]",
        "maximum: 18446744073709551617",
    ] {
        let run = with_default(keyword, "1").run(&["build"]);
        let run = run.exits(3).says("invalid-schema").says("a.yaml:7:");
        run.says("`18446744073709551617` is a number that 64 bits can't hold");
    }
    let exact = "type: number, exclusiveMaximum: 18446744073709551616";
    with_default(exact, "1").run(&["build"]).exits(0);

    let project = Project::empty();
    let schema = r#"{"type": "object", "properties": {"n": {"const": 18446744073709551617}}}"#;
    project.write(
        "tools.json",
        format!(r#"[{{"name": "a", "inputSchema": {schema}}}]"#),
    );
    let run = project.run(&["import", "tools.json"]);
    run.exits(0)
        .says("#/0/inputSchema/properties/n/const: 64 bits can't hold the number");
}

#[test]
fn only_an_international_format_brings_its_tables() {
    for (format, is_there) in [("hostname", false), ("idn-hostname", true)] {
        let project = with_default(&format!("format: {format}"), "example.com");
        project.run(&["build"]).exits(0);
        let manifest = project.read("generated/Cargo.toml");
        assert_eq!(manifest.contains(r#"features = ["idna"]"#), is_there);
    }
}
