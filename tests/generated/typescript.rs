//! The SDK of every case passes `tsc --strict`, and its types admit each valid value.
//!
//! It needs Node, so `tests/interop/run typescript` runs it.

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::{cases, random};

/// A value as TypeScript writes it.
fn literal(value: &Value) -> String {
    let member = |(name, value): (&String, _)| format!("{}: {}", json!(name), literal(value));
    match value {
        Value::Array(items) => {
            format!("[{}]", Vec::from_iter(items.iter().map(literal)).join(", "))
        }
        Value::Object(all) => format!("{{{}}}", Vec::from_iter(all.iter().map(member)).join(", ")),
        Value::Number(n) if n.as_i128().is_some_and(|n| n.abs() >= 1 << 53) => format!("{n}n"),
        _ => value.to_string(),
    }
}

#[test]
#[ignore = "needs Node"]
fn every_case_compiles_and_admits_its_values() {
    let root = Path::new(env!("CARGO_TARGET_TMPDIR")).join("sdk");
    fs::remove_dir_all(&root).ok();
    fs::create_dir_all(root.join("operations")).unwrap();
    let write = |path: &str, text: &str| fs::write(root.join(path), text).unwrap();

    let mut records = String::new();
    // Through a type parameter, so that a member which the schema leaves open is no fault.
    let mut program = "import type { Cases } from './generated/typescript/index.js';\n\
        declare function fits<T>(): <V extends T>(value: V) => void;\n"
        .to_owned();
    for (index, case) in cases::written().iter().chain(&random::cases()).enumerate() {
        let record = json!({
            "id": format!("cases.s{index}"), "effect": "read", "outputSchema": case.schema,
            "bindings": {"rest": format!("GET /cases/{index}")},
        });
        records += &format!("--- {record}\n--- {}\n", json!({"types": case.types}));
        for value in &case.accept {
            program += &format!("fits<Cases.S{index}Output>()({});\n", literal(value));
        }
    }
    write("opgen.yaml", "emit: [typescript]");
    write("operations/cases.yaml", &records);
    write("operations/names.yaml", include_str!("../cases/names.yaml"));
    write(
        "operations/typescript.yaml",
        include_str!("../cases/typescript.yaml"),
    );
    write("values.mts", &program);

    let tsc = concat!(env!("CARGO_MANIFEST_DIR"), "/node_modules/.bin/tsc");
    for (program, arguments) in [
        (env!("CARGO_BIN_EXE_opgen"), "build"),
        (
            tsc,
            "--strict --noEmit --module nodenext --lib es2022,dom values.mts generated/typescript/code-mode.d.ts",
        ),
        ("node", "generated/typescript/index.js"),
    ] {
        let mut command = Command::new(program);
        let output = command
            .args(arguments.split(' '))
            .current_dir(&root)
            .output()
            .unwrap();
        let said = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        assert!(
            output.status.success(),
            "{program} in {root:?}\n{}",
            said.concat()
        );
    }
}
