//! The routes of an API that another route's parameter could spell, as `{name}` can spell `search`.
//!
//! A gateway must know them when they have no record, or deleting one would leave it within reach.

use std::collections::{BTreeSet, HashMap};

use crate::model::Method;
use crate::model::template::{SPANS, folded_outline};

/// Each as in `GET /users/search`, in order.
pub fn among(routes: &[(String, String)]) -> BTreeSet<String> {
    let is_usable = |(method, path): &&(String, String)| {
        Method::WORDS.iter().any(|it| it.0 == method)
            && path.starts_with('/')
            && !path.contains(|it: char| it.is_whitespace() || "#?".contains(it))
    };
    let outlines = Vec::from_iter(
        routes
            .iter()
            .filter(is_usable)
            .map(|(method, path)| (method, path, folded_outline(path))),
    );
    let (mut alike, mut spanning) = (HashMap::<_, Vec<&str>>::new(), Vec::new());
    for (method, _, outline) in outlines.iter().filter(|it| it.2.contains('{')) {
        match outline.contains(SPANS) {
            true => spanning.push((*method, outline.as_str())),
            false => alike
                .entry((*method, outline.split('/').count()))
                .or_default()
                .push(outline),
        }
    }
    let shadowed = outlines.iter().filter(|(method, _, outline)| {
        let spanning = spanning.iter().filter(|it| it.0 == *method).map(|it| &it.1);
        let mut others = alike
            .get(&(*method, outline.split('/').count()))
            .into_iter()
            .flatten()
            .chain(spanning);
        others.any(|other| can_spell(other, outline))
    });
    shadowed
        .map(|(method, path, _)| format!("{method} {path}"))
        .collect()
}

/// Whether a parameter of `one` stands where `other` has text of its own, and the rest can agree.
fn can_spell(one: &str, other: &str) -> bool {
    let mut takes_text = false;
    for (own, theirs) in one.split('/').zip(other.split('/')) {
        match (own.contains('{'), theirs.contains('{')) {
            _ if own.contains(SPANS) => return one != other,
            (false, false) if own != theirs => return false,
            (true, _) => takes_text |= own != theirs && theirs != "{}",
            (false, _) => {}
        }
    }
    takes_text && !one.contains(SPANS)
}
