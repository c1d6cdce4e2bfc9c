//! An input and a caller as CEL's values.

use std::collections::HashMap;

use cel::common::types::{
    CelBool, CelDouble, CelInt, CelList, CelMap, CelMapKey, CelNull, CelString, CelUInt,
};
use cel::common::value::Val;
use serde_json::{Value, json};

use crate::Caller;
use crate::contract::resolve::{candidates, possible};
use crate::contract::schema::list;
use crate::contract::{Definitions, Kinds, Schema};
use crate::json::Step;

pub(super) fn of_caller(caller: &Caller) -> Value {
    json!({"name": caller.name(), "kind": caller.kind(), "tenant": caller.tenant(), "scopes": caller.scopes()})
}

/// What a rule can know of its caller.
pub fn caller_schema() -> Schema {
    json!({
        "type": "object",
        "required": ["name", "kind", "tenant", "scopes"],
        "properties": {
            "name": {"type": "string"},
            "kind": {"enum": ["agent", "human"]},
            "tenant": {"type": ["string", "null"], "minLength": 1},
            "scopes": {"type": "array", "items": {"type": "string", "pattern": "^\\S+$"}},
        },
    })
}

/// A `number` is a double however it is spelt, or `5 / 2` would depend on the caller's spelling.
pub(super) fn convert<'v>(
    value: &'v Value,
    schemas: &[&Schema],
    definitions: &Definitions,
) -> Box<dyn Val + 'v> {
    let inside = |step| {
        possible(
            schemas.iter().flat_map(|it| candidates(it, step)).collect(),
            definitions,
        )
    };
    match value {
        Value::Null => Box::new(CelNull),
        Value::Bool(it) => Box::new(CelBool::from(*it)),
        Value::String(it) => Box::new(CelString::from(it.as_str())),
        Value::Number(number) => {
            let is_double = schemas
                .iter()
                .map(|it| Kinds::stated(it))
                .any(|it| it != Kinds::ANY && it.has(Kinds::FRACTION));
            match (number.as_i64(), number.as_u64()) {
                (Some(whole), _) if !is_double => Box::new(CelInt::from(whole)),
                (_, Some(large)) if !is_double => Box::new(CelUInt::from(large)),
                _ => Box::new(CelDouble::from(number.as_f64().unwrap_or_default())),
            }
        }
        Value::Array(items) => {
            let distinct = schemas
                .iter()
                .map(|it| list(it, "prefixItems").len())
                .max()
                .unwrap_or(0);
            let each = Vec::from_iter((0..=distinct).map(|index| inside(Step::Item(index))));
            let items = items
                .iter()
                .enumerate()
                .map(|(index, item)| convert(item, &each[index.min(distinct)], definitions));
            Box::new(CelList::from(Vec::from_iter(items)))
        }
        Value::Object(members) => {
            let members = members.iter().map(|(name, member)| {
                let schemas = if member.is_string() {
                    Vec::new()
                } else {
                    inside(Step::Member(name))
                };
                (
                    CelMapKey::from(name.as_str()),
                    convert(member, &schemas, definitions),
                )
            });
            Box::new(CelMap::from(HashMap::from_iter(members)))
        }
    }
}
