//! Small helps for building JSON documents.

use serde_json::{Map, Value};

/// An object without its null members, so that `json!` can take an `Option`.
pub fn stated(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}

/// The members that are not null. Unlike `json!`, it moves its values instead of copying them.
pub fn object<const N: usize>(members: [(&str, Value); N]) -> Map<String, Value> {
    let stated = members.into_iter().filter(|(_, value)| !value.is_null());
    stated.map(|(key, value)| (key.to_owned(), value)).collect()
}

/// The members of a value that serialises as an object.
pub fn members(value: &impl serde::Serialize) -> Map<String, Value> {
    match serde_json::json!(value) {
        Value::Object(members) => members,
        _ => Map::new(),
    }
}
