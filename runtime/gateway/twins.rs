//! Members that no schema names, and that an upstream may take for one that a rule judges.
//!
//! Go and .NET read `Private` as `private`, and protobuf reads `is_open` as `isOpen`.

use std::collections::HashMap;

use serde_json::Value;

use crate::Fault;
use crate::contract::resolve::{candidates, named, possible};
use crate::contract::schema::properties;
use crate::contract::{Definitions, Place, Rest, Schema};
use crate::json::{Step, child_pointer, parts, pointer};
use crate::wire::{self, Body};

/// The first such member of an input.
pub(super) fn in_values(
    schema: &Schema,
    input: &Value,
    definitions: &Definitions,
) -> Option<Fault> {
    search(vec![schema], input, definitions, &mut Vec::new())
}

/// The first key of a query or a form that an open object has put beside a field's.
pub(super) fn on_the_wire(rest: &Rest, request: &wire::Request) -> Option<Fault> {
    let query = request
        .target
        .split_once('?')
        .map(|it| (Place::Query, it.1));
    let form = match &request.body {
        Some(Body::Text(text)) if rest.encoding.is_pairs() => Some((Place::Body, text.as_str())),
        _ => None,
    };
    query.into_iter().chain(form).find_map(|(place, pairs)| {
        let names = Vec::from_iter(
            rest.fields
                .values()
                .filter(|it| it.place == place)
                .map(|it| it.name.as_str()),
        );
        let declared: HashMap<_, _> = names.iter().map(|it| (folded(it), it)).collect();
        let mut others =
            form_urlencoded::parse(pairs.as_bytes()).filter(|(key, _)| !names.contains(&&**key));
        others.find_map(|(key, _)| {
            Some(mistakable(
                child_pointer("", &key),
                declared.get(&folded(&key))?,
            ))
        })
    })
}

fn mistakable(pointer: String, twin: &str) -> Fault {
    Fault {
        pointer,
        detail: format!("could be taken for `{twin}`; write that"),
    }
}

fn folded(name: &str) -> String {
    name.to_uppercase().to_lowercase().replace(['_', '-'], "")
}

fn search<'v>(
    schemas: Vec<&Schema>,
    value: &'v Value,
    definitions: &Definitions,
    path: &mut Vec<Step<'v>>,
) -> Option<Fault> {
    let schemas = possible(schemas, definitions);
    let mut declared = None;
    for (step, part) in parts(value).filter(|_| !schemas.is_empty()) {
        path.push(step);
        if let Step::Member(name) = step
            && schemas.iter().all(|it| named(it, step).is_none())
        {
            let names = || {
                schemas
                    .iter()
                    .flat_map(|it| properties(it))
                    .map(|(name, _)| (folded(name), name))
                    .collect::<HashMap<_, _>>()
            };
            if let Some(twin) = declared.get_or_insert_with(names).get(&folded(name)) {
                return Some(mistakable(pointer(path), twin));
            }
        }
        if part.is_array() || part.is_object() {
            let inner = schemas.iter().flat_map(|it| candidates(it, step)).collect();
            if let found @ Some(_) = search(inner, part, definitions, path) {
                return found;
            }
        }
        path.pop();
    }
    None
}
