//! The tables of cases. Each table is one project, with operations of their own for each case.

use serde_json::{Value, json};

use super::{changes, edited};

const TYPES: &str = "types:
  Cat: {type: object, required: [kind], properties: {kind: {const: cat}}}
  Dog: {type: object, required: [kind], properties: {kind: {const: dog}, barks: boolean}}
  Bird: {type: object, required: [kind], properties: {kind: {const: bird}}}
  Tree: {type: object, properties: {children: {type: array, items: Tree}}}
  Twin: {type: object, properties: {children: {type: array, items: Twin}}}
";

fn told(cases: &[Value], records: impl Fn(usize, &Value, &str) -> Vec<Value>) -> Vec<Value> {
    let [before, after] = ["before", "after"].map(|side| {
        let each = cases.iter().enumerate();
        let documents = each.flat_map(|(at, case)| records(at, case, side));
        let documents = documents.map(|record| format!("---\n{record}\n"));
        TYPES.to_owned() + &documents.collect::<String>()
    });
    changes(&edited(&before, &after))
}

fn about<'a>(changes: &'a [Value], id: &str) -> impl Iterator<Item = &'a Value> {
    let id = json!(id);
    let reaches = move |it: &&Value| it["operations"].as_array().unwrap().contains(&id);
    changes.iter().filter(reaches)
}

#[test]
fn each_change_to_a_schema_has_its_class() {
    let cases: Vec<Value> =
        serde_saphyr::from_str(include_str!("../../cases/changes.yaml")).unwrap();
    let changes = told(&cases, |at, case, side| {
        let record = |way: &str| {
            json!({
                "id": format!("{way}{at}"),
                "effect": "read",
                format!("{way}Schema"): {"type": "object", "properties": {"field": case[side]}},
                "bindings": {"rest": format!("POST /{way}{at}")},
            })
        };
        vec![record("input"), record("output")]
    });
    let mut wrong = Vec::new();
    for (at, case) in cases.iter().enumerate() {
        for way in ["input", "output"] {
            let id = format!("{way}{at}");
            let worst = about(&changes, &id).next();
            if worst.map_or(&json!("none"), |it| &it["class"]) != &case[way] {
                wrong.push(format!("as an {way}: {case}\n  {}", json!(worst)));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

fn mutation(at: usize, case: &Value, side: &str) -> Value {
    let mut record = json!({
        "id": "case@",
        "description": "Runs.",
        "effect": "mutation",
        "idempotency": "none",
        "task": "immediate",
        "approval": "never",
        "programmatic": "direct_only",
        "inputSchema": {
            "type": "object",
            "required": ["id"],
            "properties": {"id": "string", "note": "string"},
        },
        "outputSchema": {"type": "object", "properties": {"version": "string"}},
        "bindings": {"rest": "POST /t@/{id}", "mcp": "run_@", "cli": "run@ <id>"},
    });
    let edits = ["both", side].map(|key| case[key].as_object());
    for (key, value) in edits.into_iter().flatten().flatten() {
        let holder = match key.as_str() {
            "rest" | "mcp" | "cli" => &mut record["bindings"],
            _ => &mut record,
        };
        holder[key] = value.clone();
        holder
            .as_object_mut()
            .unwrap()
            .retain(|_, it| !it.is_null());
    }
    serde_json::from_str(&record.to_string().replace('@', &at.to_string())).unwrap()
}

#[test]
fn each_change_to_an_operation_is_told_and_nothing_else() {
    let cases = include_str!("../../cases/changes-operations.yaml");
    let cases: Vec<Value> = serde_saphyr::from_str(cases).unwrap();
    let changes = told(&cases, |at, case, side| vec![mutation(at, case, side)]);
    let mut wrong = Vec::new();
    for (at, case) in cases.iter().enumerate() {
        let id = format!("case{at}");
        let told = about(&changes, &id).map(|it| {
            assert!(it["line"].is_u64(), "{it}");
            let words = [&it["class"], &it["code"]].into_iter();
            let words = words.chain(it["interfaces"].as_array().unwrap());
            Vec::from_iter(words.map(|word| word.as_str().unwrap())).join(" ")
        });
        let mut told: Vec<String> = told.collect();
        let mut expected: Vec<String> = serde_json::from_value(case["told"].clone()).unwrap();
        told.sort();
        expected.sort();
        if told != expected {
            wrong.push(format!("{case}\n  {told:?}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
