//! Reverse reachability, over definitions or whatever else refers to its own kind.

use std::collections::HashMap;
use std::hash::Hash;

use indexmap::IndexMap;

/// Each key that leads to one of `ends`, with that end. An edge goes from a user to what it uses.
pub fn leading_to<K: Copy + Eq + Hash>(
    edges: impl IntoIterator<Item = (K, K)>,
    ends: impl IntoIterator<Item = K>,
) -> IndexMap<K, K> {
    let mut users = HashMap::<K, Vec<K>>::new();
    for (user, used) in edges {
        users.entry(used).or_default().push(user);
    }
    let mut pending: Vec<_> = ends.into_iter().map(|end| (end, end)).collect();
    let mut found = IndexMap::new();
    while let Some((key, end)) = pending.pop() {
        found.entry(key).or_insert(end);
        let users = users.remove(&key).into_iter().flatten();
        pending.extend(users.map(|user| (user, end)));
    }
    found
}
