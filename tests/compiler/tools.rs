//! What tool schemas leave out so that hosts and vendors take them.

use serde_json::{Value, json};

use crate::support::Project;

fn record(name: &str, input: Value, output: Value) -> Value {
    json!({
        "id": name, "description": "Reads.", "effect": "read", "inputSchema": input,
        "outputSchema": output, "bindings": {"rest": format!("POST /{name}"), "mcp": name, "cli": name},
    })
}

/// A project that emits `agent-tools`, and its build's diagnostics about tools.
fn built(types: Value, records: impl IntoIterator<Item = Value>) -> (Project, Vec<Value>) {
    let records = records.into_iter().map(|it| format!("\n---\n{it}"));
    let project =
        Project::with(&(json!({"types": types}).to_string() + &String::from_iter(records)));
    project.write("opgen.yaml", "emit: [agent-tools]");
    let report = project.run(&["build", "--format", "json"]).exits(0).json();
    let found = report["diagnostics"].as_array().unwrap().iter();
    let found = found.filter(|it| it["code"] == "tool-schema-unportable");
    (project, found.cloned().collect())
}

fn holding(schema: &Value) -> Value {
    json!({"type": "object", "properties": {"value": schema}})
}

#[test]
fn a_number_beyond_2_to_the_53_is_left_out_and_no_value_is_lost_with_it() {
    let (edge, over) = (1_i64 << 53, (1_i64 << 53) + 1);
    let within = json!({"type": "integer", "minimum": -edge, "maximum": edge});
    let (low, high) = (json!({"maximum": over}), json!({"minimum": over + 1}));
    let cases = [
        (within.clone(), within),
        (
            json!({"type": "integer", "minimum": -over, "maximum": over, "default": over, "examples": [over]}),
            json!({"type": "integer"}),
        ),
        (
            json!({"type": "number", "exclusiveMinimum": -1e300, "exclusiveMaximum": 1e19, "multipleOf": 1e17}),
            json!({"type": "number"}),
        ),
        (
            json!({"type": "array", "maxItems": i64::MAX, "items": {"type": "string", "maxLength": over}}),
            json!({"type": "array", "items": {"type": "string"}}),
        ),
        (
            json!({"type": "integer", "enum": [1, over]}),
            json!({"type": "integer"}),
        ),
        (
            json!({"type": "integer", "const": over}),
            json!({"type": "integer"}),
        ),
        (
            json!({"type": "integer", "not": high}),
            json!({"type": "integer"}),
        ),
        (
            json!({"type": "integer", "if": high, "then": {"multipleOf": 2}}),
            json!({"type": "integer"}),
        ),
        (
            json!({"type": "integer", "oneOf": [low, high]}),
            json!({"type": "integer", "anyOf": [{}, {}]}),
        ),
        (
            json!({"type": "object", "properties": {"maximum": low}}),
            json!({"type": "object", "properties": {"maximum": {}}}),
        ),
    ];
    let records = cases.iter().enumerate();
    let records = records.map(|(at, (it, _))| record(&format!("t{at}"), holding(it), holding(it)));
    let (project, _) = built(json!({}), records);
    let [mcp, anthropic, openai] = ["mcp", "agent-tools/anthropic", "agent-tools/openai"]
        .map(|name| project.json(&format!("generated/{name}.json")));
    // The built-in tools come first, by their ids.
    let first = anthropic.as_array().unwrap().len() - cases.len();
    for (at, (_, expected)) in (first..).zip(&cases) {
        let tool = &mcp["tools"][at];
        let vendors = [
            &anthropic[at]["input_schema"],
            &openai[at]["function"]["parameters"],
        ];
        for schema in [&tool["inputSchema"], &tool["outputSchema"]]
            .into_iter()
            .chain(vendors)
        {
            assert_eq!(schema["properties"]["value"], *expected);
        }
    }
}

#[test]
fn a_recursive_definition_that_loses_a_bound_loosens_what_refers_to_it() {
    let members =
        json!({"size": {"type": "integer", "minimum": 1_u64 << 60}, "next": {"not": "Chain"}});
    let types = json!({"Chain": {"type": "object", "properties": members}});
    let (project, _) = built(
        types,
        [record("t", holding(&json!("Chain")), json!("string"))],
    );
    let tools = project.json("generated/mcp.json");
    let tool = tools["tools"].as_array().unwrap().last().unwrap();
    let chain = &tool["inputSchema"]["$defs"]["Chain"]["properties"];
    assert_eq!(*chain, json!({"size": {"type": "integer"}, "next": {}}));
}

#[test]
fn an_agents_tool_is_checked_as_an_mcp_tool_is_and_once() {
    for (stage, who) in [("agentic", "model vendors"), ("mcp", "MCP hosts")] {
        let input = json!({"type": "object", "properties": {"a[b]": "string"}});
        let mut record = record("t", input, json!("string"));
        record["stage"] = stage.into();
        let (_, found) = built(json!({}), [record]);
        let message = format!(
            "some {who} will reject the tool `t`: the field name \"a[b]\" is not 1 to 64 of `A-Za-z0-9_.-`"
        );
        let told = found
            .iter()
            .map(|it| json!([it["message"], it["file"], it["line"]]));
        assert_eq!(
            Vec::from_iter(told),
            [json!([message, "operations/a.yaml", 3])]
        );
    }
}

/// Types with five members each, which are a string or another of the types.
fn interlinked(count: usize) -> Value {
    let mut random = fastrand::Rng::with_seed(1);
    let mut member = |at: usize| match random.bool() {
        true => (format!("m{at}"), json!("string")),
        false => (
            format!("m{at}"),
            json!(format!("T{}", random.usize(..count))),
        ),
    };
    let types = (0..count).map(|n| {
        let members: Value = (0..5).map(&mut member).collect();
        (
            format!("T{n}"),
            json!({"type": "object", "properties": members}),
        )
    });
    types.collect()
}

#[test]
fn interlinked_types_give_tools_of_a_bounded_size() {
    const COUNT: usize = 300;
    let records = (0..COUNT).map(|n| {
        let own = json!(format!("T{n}"));
        let input = if n % 10 == 0 {
            holding(&own)
        } else {
            json!({"type": "object"})
        };
        record(&format!("t{n}"), input, own)
    });
    let (project, found) = built(interlinked(COUNT), records);
    assert!(found.iter().any(|it| {
        it["message"]
            .as_str()
            .unwrap()
            .contains("only its outer levels")
    }));
    for (path, text) in project.files("generated") {
        assert!(text.len() < 8 << 20, "{path:?} has {} bytes", text.len());
    }
    for tool in project.json("generated/mcp.json")["tools"]
        .as_array()
        .unwrap()
    {
        for schema in [&tool["inputSchema"], &tool["outputSchema"]] {
            assert!(schema.to_string().len() < 34 << 10, "{}", tool["name"]);
            jsonschema::validator_for(schema).unwrap();
        }
    }
}

#[test]
fn an_abridged_schema_admits_all_that_its_record_does() {
    let words = Vec::from_iter((0..5000).map(|n| format!("word{n}")));
    let types = json!({
        "Word": {"enum": words},
        "Wide": {"type": "object", "properties": {"word": {"enum": words}}},
    });
    let members = json!({
        "word": {"$ref": "Word", "description": "One."},
        "other": {"type": "string", "not": "Word"},
        "either": {"oneOf": ["Word", {"const": "none"}]},
    });
    let input = json!({"type": "object", "properties": members});
    let (project, _) = built(types, [record("t", input, json!("Wide"))]);
    let tools = project.json("generated/mcp.json");
    let tool = tools["tools"].as_array().unwrap().last().unwrap();
    assert_eq!(
        tool["inputSchema"]["properties"],
        json!({
            "word": {"type": "string", "description": "One."},
            "other": {"type": "string"},
            "either": {"anyOf": [{"type": "string"}, {"const": "none"}]},
        })
    );
    assert_eq!(
        tool["outputSchema"],
        json!({"type": "object", "properties": {}})
    );
}
