//! The cases that are written out in `tests/cases`.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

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
    files.into_iter().flat_map(read).collect()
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
