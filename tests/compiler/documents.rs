//! What the JSON and Markdown outputs say.

use serde_json::{Value, json};

use crate::support::Project;

/// The tool of an operation that has these schemas, and the build's diagnostics.
fn tool(types: Value, input: Value, output: Value) -> (Value, Value) {
    let record = json!({
        "id": "a.b", "description": "B.", "effect": "read", "inputSchema": input,
        "outputSchema": output, "bindings": {"rest": "POST /b", "mcp": "b", "cli": "a b"},
    });
    let project = Project::with(&format!("{}\n---\n{record}", json!({"types": types})));
    let report = project.run(&["build", "--format", "json"]).exits(0).json();
    (
        project.json("generated/mcp.json")["tools"][0].clone(),
        report["diagnostics"].clone(),
    )
}

#[test]
fn tool_schemas_are_portable() {
    let (tool, _) = tool(
        json!({
            "Name": {"type": "string", "maxLength": 9},
            "Tree": {"type": "object", "properties": {"below": "Tree"}},
        }),
        json!({
            "type": "object",
            "properties": {
                "name": {"$ref": "Name", "description": "Who."},
                "anything": true,
                "list": {"type": "array"},
                "tree": "Tree",
            },
            "anyOf": [{"required": ["name"]}, {"required": ["list"]}],
        }),
        json!({"type": "array", "items": "Name"}),
    );
    let tree = json!({"type": "object", "properties": {"below": {"$ref": "#/$defs/Tree"}}});
    assert_eq!(
        tool["inputSchema"],
        json!({
            "type": "object",
            "properties": {
                "name": {"type": "string", "maxLength": 9, "description": "Who."},
                "anything": {},
                "list": {"type": "array", "items": {}},
                "tree": tree,
            },
            "additionalProperties": false,
            "$defs": {"Tree": tree},
        })
    );
    let list = json!({"type": "array", "items": {"type": "string", "maxLength": 9}});
    assert_eq!(tool["outputSchema"]["properties"], json!({"result": list}));
    assert_eq!(tool["annotations"]["readOnlyHint"], true);
}

#[test]
fn references_that_would_multiply_stay_with_a_warning() {
    let level = |n: usize| {
        let next = format!("L{}", n + 1);
        (
            format!("L{n}"),
            json!({"type": "object", "properties": {"a": next, "b": next}}),
        )
    };
    let mut types: Value = (0..40).map(level).collect();
    types["L40"] = json!("string");
    let (tool, diagnostics) = tool(types, json!("L0"), json!("string"));
    assert_eq!(tool["inputSchema"]["$defs"].as_object().unwrap().len(), 40);
    assert_eq!(diagnostics[0]["code"], "tool-schema-unportable");
}

#[test]
fn routes_that_differ_in_names_share_one_openapi_path() {
    let record = |verb: &str, method: &str, name: &str| {
        format!(
            "id: t.{verb}\neffect: read\nbindings: {{rest: '{method} /t/{{{name}}}'}}\n\
             inputSchema: {{type: object, required: [{name}], properties: {{{name}: integer}}}}\n"
        )
    };
    let project =
        Project::built(&[record("a", "GET", "id"), record("b", "POST", "key")].join("---\n"));
    let path = &project.json("generated/openapi.json")["paths"]["/t/{id}"];
    let limits =
        json!({"type": "integer", "minimum": i64::MIN, "maximum": i64::MAX, "format": "int64"});
    let parameter = json!([{"name": "id", "in": "path", "required": true, "schema": limits}]);
    assert_eq!(
        (&path["get"]["parameters"], &path["post"]["parameters"]),
        (&parameter, &parameter)
    );
}

#[test]
fn coverage_gives_each_gap_its_reason_as_text() {
    let project = Project::built(
        "id: a.b\ndescription: B.\neffect: read\n\
         bindings: {rest: GET /b, mcp: b, cli: {omit: \"no | <b>pipes</b>\\nhere\"}}\n",
    );
    let page = project.read("generated/coverage.md");
    assert!(
        page.contains("| `a.b` | CLI | no \\| \\<b\\>pipes\\</b\\> here |\n"),
        "{page}"
    );
    assert!(
        page.ends_with("## Tools with no CLI fallback\n\n- `b`\n"),
        "{page}"
    );
}

#[test]
fn no_colliding_name_keeps_the_plain_form() {
    let project = Project::built(
        "id: a.b\neffect: read\nbindings: {rest: POST /b}\ninputSchema: {type: object, properties: \
         {max_rows: integer, maxRows: integer, MAX_ROWS: {type: integer, x-rust-name: most}}}\n",
    );
    let source = project.read("generated/src/a.rs");
    let fields: Vec<_> = source
        .lines()
        .filter_map(|line| line.strip_suffix(": Option<i64>,"))
        .collect();
    assert_eq!(
        fields,
        [
            "    pub max_rows_2875",
            "    pub max_rows_c043",
            "    pub most"
        ]
    );
}
