//! `format` and `multipleOf`, which the jsonschema crate judges.

use jsonschema::{Draft, Validator};
use serde_json::{Value, json};

pub(super) struct Delegated(Validator);

impl Delegated {
    pub fn new(keyword: &str, argument: &Value) -> Option<Self> {
        let options = jsonschema::options()
            .offline()
            .with_draft(Draft::Draft202012);
        let built = options
            .should_validate_formats(true)
            .build(&json!({keyword: argument}));
        built.ok().map(Self)
    }

    pub fn passes(&self, value: &Value) -> bool {
        self.0.is_valid(value)
    }
}
