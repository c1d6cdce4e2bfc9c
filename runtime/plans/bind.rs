//! Puts values from other nodes' outputs into a node's input.

use serde_json::{Value, json};

use crate::calls::Schema;
use crate::store::{Node, Source};

/// The tokens of a JSON pointer, or `None` if it is none.
pub(super) fn path(pointer: &str) -> Option<Vec<String>> {
    let tokens = jsonptr::Pointer::parse(pointer).ok()?.tokens();
    Some(tokens.map(|it| it.decoded().into_owned()).collect())
}

/// Whether `inner` points at the place that `outer` does, or into it.
pub(super) fn is_within(inner: &str, outer: &str) -> bool {
    let rest = inner.strip_prefix(outer);
    rest.is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// What is wrong with a stand-in, or with a value that holds one, says nothing about `node`.
pub(super) fn touches(node: &Node, pointer: &str) -> bool {
    (node.bind.keys()).any(|to| is_within(pointer, to) || is_within(to, pointer))
}

/// A node's bindings by their targets, with item 2 of a list before item 10.
pub(super) fn in_order(node: &Node) -> Vec<(&str, &Source)> {
    let mut all = Vec::from_iter(node.bind.iter().map(|(to, from)| (to.as_str(), from)));
    all.sort_by_cached_key(|(to, _)| Vec::from_iter(to.split('/').map(|it| (it.len(), it))));
    all
}

/// Makes the objects and lists on the way. A list grows by one item at a time, at its end.
pub(super) fn place(
    schema: &Schema,
    input: &mut Value,
    path: &[String],
    value: Value,
) -> Result<(), &'static str> {
    let mut place = input;
    for (depth, token) in path.iter().enumerate() {
        if place.is_null() {
            let is_list = (schema.shape_at(&path[..depth])).is_some_and(|it| it.is_list());
            *place = if is_list { json!([]) } else { json!({}) };
        }
        place = match place {
            Value::Object(members) => members.entry(token).or_insert(Value::Null),
            Value::Array(items) => {
                let index = token
                    .parse()
                    .ok()
                    .filter(|it: &usize| it.to_string() == *token);
                if index == Some(items.len()) {
                    items.push(Value::Null);
                }
                let item = index.and_then(|index| items.get_mut(index));
                item.ok_or("is neither an item of its list nor the next one")?
            }
            _ => return Err("lies inside a value that is no object or list"),
        };
    }
    if !place.is_null() {
        return Err("is given by the node's input too");
    }
    *place = value;
    Ok(())
}
