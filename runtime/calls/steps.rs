//! The finished steps of a call, as one attempt knows them, and their limits.

use std::collections::{HashMap, HashSet};

use crate::{Limits, Problem};

pub(crate) struct Steps {
    /// As JSON text. One that could not be kept is `None`, so that its work is not done again.
    pub results: HashMap<String, Option<String>>,
    bytes: usize,
    /// Those that count against the limit: the finished ones, and those that this attempt has begun.
    begun: HashSet<String>,
    /// Those that this attempt has been given.
    passed: HashSet<String>,
}

impl Steps {
    pub fn new(results: HashMap<String, Option<String>>) -> Self {
        Self {
            bytes: results.values().flatten().map(String::len).sum(),
            begun: results.keys().cloned().collect(),
            results,
            passed: HashSet::new(),
        }
    }

    /// The result of the step if an earlier attempt has finished it. `None` lets its work start.
    pub fn reach(&mut self, name: &str, limits: &Limits) -> Result<Option<String>, Problem> {
        if !self.begun.contains(name) && self.begun.len() >= limits.max_steps {
            return Err(Problem::internal(format!(
                "the step `{name}` is one more than --max-steps allows"
            )));
        }
        self.begun.insert(name.to_owned());
        let earlier = self.results.get(name).cloned();
        earlier.map(|result| self.pass(name, result)).transpose()
    }

    /// The result, if there is room for it, which it takes.
    pub fn make_room(&mut self, result: Option<String>, limits: &Limits) -> Option<String> {
        let result = result.filter(|it| self.bytes + it.len() <= limits.max_step_results)?;
        self.bytes += result.len();
        Some(result)
    }

    /// Notes a finished step, and gives its result.
    pub fn pass(&mut self, name: &str, result: Option<String>) -> Result<String, Problem> {
        // Or each round of a loop would silently get the result of the first.
        if !self.passed.insert(name.to_owned()) {
            return Err(Problem::internal(format!(
                "two steps are named `{name}`; give each its own name"
            )));
        }
        self.results.insert(name.to_owned(), result.clone());
        result.ok_or_else(|| {
            Problem::internal(format!(
                "the result of the step `{name}` is no JSON, or goes beyond --max-step-results"
            ))
        })
    }
}
