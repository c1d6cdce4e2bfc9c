//! Where each operation's method is on a client: `ops.tasks.get` is `client.ops.tasks.get`.

use std::collections::{BTreeMap, BTreeSet};

use heck::ToLowerCamelCase;

use crate::model::Descriptor;

/// JavaScript itself calls or reads these: `await client` would make a call of one named `then`.
const RESERVED: [&str; 5] = ["constructor", "then", "toJSON", "toString", "valueOf"];

/// By id, the members that lead to its method.
///
/// A word is in camel case. Words that would be one, and a reserved one, are as written and end in
/// `$`. None of the rivals keeps the plain form, so adding one can't silently redirect a call.
pub fn of(operations: &[Descriptor]) -> BTreeMap<&str, Vec<String>> {
    let mut rivals: BTreeMap<(&str, String), BTreeSet<&str>> = BTreeMap::new();
    let mut parents = BTreeSet::new();
    for (parent, word) in operations.iter().flat_map(|op| steps(&op.id)) {
        rivals
            .entry((parent, folded(word)))
            .or_default()
            .insert(word);
        parents.insert(parent);
    }
    let paths = operations.iter().map(|op| {
        let path = steps(&op.id).map(|(parent, word)| {
            let name = folded(word);
            let alone = rivals[&(parent, name.clone())].len() == 1;
            match alone && !RESERVED.contains(&name.as_str()) {
                true => name,
                false => format!("{word}$"),
            }
        });
        let mut path: Vec<String> = path.collect();
        // An id that others start with leaves them its name.
        if let Some(last) = path.last_mut().filter(|_| parents.contains(op.id.as_str())) {
            last.push('$');
        }
        (op.id.as_str(), path)
    });
    paths.collect()
}

/// By id, the methods that are not spelt as it is.
pub fn renamed(operations: &[Descriptor]) -> BTreeMap<&str, String> {
    let methods = of(operations)
        .into_iter()
        .map(|(id, path)| (id, path.join(".")));
    methods.filter(|(id, method)| id != method).collect()
}

/// Each word of an id, after the part of the id that comes before it.
fn steps(id: &str) -> impl Iterator<Item = (&str, &str)> {
    let mut start = 0_usize;
    id.split('.').map(move |word| {
        let parent = &id[..start.saturating_sub(1)];
        start += word.len() + 1;
        (parent, word)
    })
}

fn folded(word: &str) -> String {
    match word.contains(['-', '_']) {
        true => word.to_lower_camel_case(),
        false => word.to_owned(),
    }
}
