//! The cases that are written out in `tests/cases`.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::echo::Case;

#[derive(Deserialize)]
pub struct WireCase {
    pub name: String,
    pub input: Value,
    pub rest: Value,
    pub calls: Vec<Call>,
}

#[derive(Deserialize)]
pub struct Call {
    pub url: String,
    pub json: Option<Value>,
    pub means: Value,
}

fn read<T: DeserializeOwned>(yaml: &str) -> Vec<T> {
    serde_saphyr::from_str(yaml).unwrap()
}

pub fn written() -> Vec<Case> {
    let files = [
        include_str!("../cases/schemas.yaml"),
        include_str!("../cases/shapes.yaml"),
    ];
    let cases = files.into_iter().flat_map(read);
    cases.chain([doubling()]).collect()
}

/// Each type holds the next one twice, and the last holds the first. In place, that is gigabytes.
fn doubling() -> Case {
    const LEVELS: usize = 26;
    let name = |level: usize| format!("Doubling{}", level % LEVELS);
    let types = (0..LEVELS).map(|level| {
        let next = name(level + 1);
        let members = json!({"left": next, "right": {"anyOf": ["string", next]}, "name": "string"});
        (
            name(level),
            json!({"type": "object", "properties": members}),
        )
    });
    let deep = |leaf| (0..LEVELS).fold(json!({"name": leaf}), |it, _| json!({"right": it}));
    Case {
        name: "types-that-double".to_owned(),
        types: types.collect(),
        schema: json!(name(0)),
        accept: vec![json!({"left": {"right": "x"}}), deep(json!("x"))],
        reject: vec![deep(json!(1))],
        variants: Vec::new(),
    }
}

pub fn wire() -> Vec<WireCase> {
    read(include_str!("../cases/wire.yaml"))
}

/// The value as the server writes it: `3.0` is `3`.
pub fn whole(value: &Value) -> Value {
    match value.as_f64() {
        Some(number) if value.is_f64() && number.fract() == 0.0 => (number as i64).into(),
        _ => value.clone(),
    }
}
