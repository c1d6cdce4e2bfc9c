//! The build script of a service that has internal operations.
//!
//! Its output holds each fact once: the public documents, and in `internal.json` what each lacks. A
//! second copy would go stale when one branch creates it while another changes an operation.

use std::error::Error;
use std::fs;
use std::path::Path;

use serde_json::{Map, Value};

use crate::contract::Contract;

/// Writes the complete documents and the public contract, each under its name in `from`, to `to`.
pub fn assemble(from: &Path, to: &Path) -> Result<(), Box<dyn Error>> {
    let read = |name: &str| {
        let path = from.join(name);
        println!("cargo::rerun-if-changed={}", path.display());
        fs::read_to_string(path)
    };
    let public = Contract::parse(&read("contract.json")?)?.public();
    fs::write(to.join("contract.json"), serde_json::to_string(&public)?)?;
    fs::create_dir_all(to.join("agent-tools"))?;
    for (name, lacking) in serde_json::from_str::<Map<_, _>>(&read("internal.json")?)? {
        let complete = match lacking {
            Value::String(text) => read(&name)? + &text,
            lacking => {
                let mut document = serde_json::from_str(&read(&name)?)?;
                add(&mut document, lacking);
                document.to_string()
            }
        };
        fs::write(to.join(name), complete)?;
    }
    Ok(())
}

fn add(document: &mut Value, lacking: Value) {
    match (document, lacking) {
        (Value::Array(items), Value::Array(more)) => items.extend(more),
        (Value::Object(members), Value::Object(more)) => {
            for (name, lacking) in more {
                add(members.entry(name).or_insert(Value::Null), lacking);
            }
        }
        (absent, whole) => *absent = whole,
    }
}
