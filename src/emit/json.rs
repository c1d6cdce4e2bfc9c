//! Small helps for building JSON documents.

use std::cell::RefCell;

use serde::{Serialize, Serializer};
use serde_json::{Map, Value};

/// A list whose items are made as they are written, once. A tree takes far more room than its text.
pub struct Lazy<I>(RefCell<I>);

impl<I> Lazy<I> {
    pub fn new(items: I) -> Self {
        Self(RefCell::new(items))
    }
}

impl<I: Iterator<Item: Serialize>> Serialize for Lazy<I> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(&mut *self.0.borrow_mut())
    }
}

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

/// An object of one member, which is moved.
pub fn holding(key: &str, value: Value) -> Value {
    Value::from_iter([(key, value)])
}

/// The members of a value that serialises as an object.
pub fn members(value: &impl Serialize) -> Map<String, Value> {
    match serde_json::json!(value) {
        Value::Object(members) => members,
        _ => Map::new(),
    }
}
