//! Axum patterns that cover the contract's paths. `wire::Routes` then matches exactly.
//!
//! Axum panics on a path that it can't express and on two that conflict, so each is coarsened
//! until neither can happen, and no further: the rest of the paths are the application's.

use std::collections::BTreeMap;

use crate::contract::template;

/// Axum's router takes 25 parameters in a route, and a prefix may bring its own.
const MOST_PARAMETERS: usize = 16;

#[derive(Default)]
struct Branch<'a> {
    is_route: bool,
    takes_rest: bool,
    literals: BTreeMap<&'a str, Branch<'a>>,
    parameter: Option<Box<Branch<'a>>>,
}

pub(super) fn covering<'a>(templates: impl Iterator<Item = &'a str>) -> Vec<String> {
    let mut root = Branch::default();
    for template in templates {
        root.insert(template.split('/').skip(1), 0);
    }
    let mut patterns = Vec::new();
    root.collect("", &mut patterns);
    patterns
}

/// Whether a segment is a literal that no client would percent-encode.
fn is_plain(segment: &str) -> bool {
    (segment.bytes()).all(|byte| byte.is_ascii_alphanumeric() || b"-._~".contains(&byte))
}

impl<'a> Branch<'a> {
    fn insert(&mut self, mut segments: impl Iterator<Item = &'a str>, parameters: usize) {
        match segments.next() {
            None => self.is_route = true,
            Some(literal) if is_plain(literal) => {
                let next = self.literals.entry(literal).or_default();
                next.insert(segments, parameters);
            }
            Some(other)
                if template::parameters(other).any(|(_, spans)| spans)
                    || parameters == MOST_PARAMETERS =>
            {
                self.takes_rest = true;
            }
            Some(_) => {
                let next = self.parameter.get_or_insert_default();
                next.insert(segments, parameters + 1);
            }
        }
    }

    fn collect(&self, path: &str, patterns: &mut Vec<String>) {
        if self.is_route {
            patterns.push(path.to_owned());
        }
        for (literal, next) in &self.literals {
            next.collect(&format!("{path}/{literal}"), patterns);
        }
        if self.takes_rest {
            patterns.push(format!("{path}/{{*opgen_rest}}"));
        } else if let Some(next) = &self.parameter {
            let position = path.matches('/').count();
            next.collect(&format!("{path}/{{opgen_{position}}}"), patterns);
        }
    }
}
