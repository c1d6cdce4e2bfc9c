//! Stands in for `formats` where no schema has `format` or `multipleOf`. One that has does not compile.

use serde_json::Value;

pub(super) enum Delegated {}

impl Delegated {
    pub fn new(_: &str, _: &Value) -> Option<Self> {
        None
    }

    pub fn passes(&self, _: &Value) -> bool {
        match *self {}
    }
}
