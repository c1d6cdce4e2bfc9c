//! From a method and a path to an operation, through a tree of path segments.

use std::collections::HashMap;

use super::segment::{Segment, canonical};
use crate::contract::template::{literals, parameters};
use crate::contract::{Contract, Descriptor};

/// Bounds the search that `{name+}` needs. A client escapes the slashes of a longer value.
const MAX_SEGMENTS: usize = 256;

pub struct Routes {
    root: Branch,
    /// Methods and templates, by their operations' places in the contract.
    routes: HashMap<usize, (String, String)>,
}

#[derive(Default)]
struct Branch {
    literals: HashMap<String, Branch>,
    /// In the order in which they are tried.
    patterns: Vec<(Segment, Branch)>,
    /// The routes that end here.
    ends: Vec<usize>,
}

#[derive(PartialEq)]
pub enum Found {
    Operation {
        /// Into the contract's operations.
        index: usize,
        /// Each wire name and its text, still percent-encoded.
        params: Vec<(String, String)>,
    },
    OtherMethods(Vec<String>),
    Nothing,
}

/// Is offered each route that a path matches, best first, with its parameters. `true` stops.
type Visit<'v> = dyn FnMut(usize, &[&str]) -> bool + 'v;

impl Routes {
    pub fn new(contract: &Contract) -> Self {
        Self::among(contract, |_| true)
    }

    /// Of the operations that pass a test.
    pub fn among(contract: &Contract, test: fn(&Descriptor) -> bool) -> Self {
        let bindings = contract
            .operations
            .iter()
            .map(|op| op.rest().filter(|_| test(op)));
        Self::of(bindings.map(|rest| rest.map(|it| (it.method.word(), it.path.as_str()))))
    }

    /// From each operation's method and template, if it has them, in the contract's order.
    pub fn of<'a>(routes: impl Iterator<Item = Option<(&'a str, &'a str)>>) -> Self {
        let mut root = Branch::default();
        let routes = routes.enumerate().filter_map(|(index, route)| {
            let (method, template) = route?;
            root.insert(&mut template.split('/'), index);
            Some((index, (method.to_owned(), template.to_owned())))
        });
        let routes = routes.collect();
        Self { root, routes }
    }

    pub fn find(&self, method: &str, raw_path: &str) -> Found {
        let mut found = None;
        // As in OpenAPI, a path's methods are those of the template that matches it best.
        let (mut best, mut others) = (None, std::collections::BTreeSet::new());
        self.search(raw_path, &mut |index, values| {
            let Some((taken, template)) = self.routes.get(&index) else {
                return false;
            };
            if taken != method {
                if literals(best.get_or_insert(template.as_str())).eq(literals(template)) {
                    others.insert(taken.clone());
                }
                return false;
            }
            let names = parameters(template).map(|(name, _)| name.to_owned());
            let params = names.zip(values.iter().map(|text| text.to_string()));
            found = Some(Found::Operation {
                index,
                params: params.collect(),
            });
            true
        });
        match found {
            Some(found) => found,
            None if method == "HEAD" => self.find("GET", raw_path),
            None if others.is_empty() => Found::Nothing,
            None => Found::OtherMethods(others.into_iter().collect()),
        }
    }

    /// Whether a server would take `path` for this template with these parameters.
    pub fn leads_to(&self, method: &str, path: &str, template: &str, texts: &[String]) -> bool {
        let mut same = false;
        self.search(path, &mut |index, values| {
            let route = self.routes.get(&index).filter(|(taken, _)| taken == method);
            same = route.is_some_and(|(_, found)| found == template && values == texts);
            route.is_some()
        });
        same
    }

    fn search(&self, raw_path: &str, visit: &mut Visit) {
        let path = canonical(raw_path);
        if path.split('/').nth(MAX_SEGMENTS).is_none() {
            self.root.search(Some(&path), &mut Vec::new(), visit);
        }
    }
}

impl Branch {
    fn insert(&mut self, segments: &mut std::str::Split<char>, route: usize) {
        let Some(pattern) = segments.next().map(Segment::new) else {
            return self.ends.push(route);
        };
        if pattern.parameters.is_empty() {
            let next = self.literals.entry(pattern.prefix).or_default();
            return next.insert(segments, route);
        }
        if let Some((_, next)) = self.patterns.iter_mut().find(|(p, _)| *p == pattern) {
            return next.insert(segments, route);
        }
        let mut next = Self::default();
        next.insert(segments, route);
        self.patterns.push((pattern, next));
        self.patterns
            .sort_by(|(a, _), (b, _)| a.rank().cmp(&b.rank()));
    }

    /// `rest` is the path from a segment's start on, or `None` after its last segment.
    fn search<'p>(
        &self,
        rest: Option<&'p str>,
        values: &mut Vec<&'p str>,
        visit: &mut Visit,
    ) -> bool {
        let Some(rest) = rest else {
            return self.ends.iter().any(|route| visit(*route, values));
        };
        let taken = values.len();
        if let Some((segment, after)) = cuts(rest).next()
            && let Some(next) = self.literals.get(segment)
            && next.search(after, values, visit)
        {
            return true;
        }
        self.patterns.iter().any(|(pattern, next)| {
            let reach = if pattern.spans() { MAX_SEGMENTS } else { 1 };
            cuts(rest).take(reach).any(|(text, after)| {
                pattern.capture(text).is_some_and(|captured| {
                    values.truncate(taken);
                    values.extend(captured);
                    next.search(after, values, visit)
                })
            })
        })
    }
}

/// Each way to cut a path after a segment, shortest first.
fn cuts(path: &str) -> impl Iterator<Item = (&str, Option<&str>)> {
    let inner = path.match_indices('/');
    let inner = inner.filter_map(|(at, _)| Some((path.get(..at)?, path.get(at + 1..))));
    inner.chain([(path, None)])
}
