//! A schema's patterns, with ECMA-262's meaning and one budget for all the strings of a request.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use jsonschema_regex::{RepeatedClass, Search};

use super::backtrack::Program;

/// The steps that a match may take for each byte of its text, which no honest pattern exceeds.
const STEPS_A_BYTE: usize = 32;
/// The steps beyond those that all the matches of one request may take together.
const SHARED_STEPS: usize = 10_000_000;

/// The patterns that have been compiled, or have failed to.
#[derive(Clone, Default)]
pub struct Patterns(HashMap<String, Option<Arc<Pattern>>>);

impl Patterns {
    pub fn compile(&mut self, pattern: &str) -> Option<Arc<Pattern>> {
        let known = self.0.entry(pattern.to_owned());
        (known.or_insert_with(|| Pattern::new(pattern).map(Arc::new))).clone()
    }

    /// Whether a pattern that has been compiled is known to match.
    #[allow(dead_code, reason = "only the compiler asks")]
    pub fn matches(&self, pattern: &str, text: &str) -> bool {
        let pattern = self.0.get(pattern).and_then(Option::as_ref);
        pattern.and_then(|it| it.matches(text, &Budget::default())) == Some(true)
    }
}

/// What has been taken of `SHARED_STEPS`.
#[derive(Default)]
pub struct Budget(Mutex<Spent>);

#[derive(Default)]
struct Spent {
    steps: usize,
    /// What those steps found, by the program's address and the text, so that none is paid twice.
    found: HashMap<(usize, String), bool>,
}

impl Budget {
    #[allow(dead_code, reason = "only the compiler asks")]
    pub fn is_spent(&self) -> bool {
        self.spent().steps == SHARED_STEPS
    }

    fn spent(&self) -> MutexGuard<'_, Spent> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn run(&self, program: &Program, text: &str) -> Option<bool> {
        let mut spent = self.spent();
        let key = (std::ptr::from_ref(program).addr(), text.to_owned());
        if let Some(known) = spent.found.get(&key) {
            return Some(*known);
        }
        let shared = SHARED_STEPS - spent.steps;
        let mut left = shared.saturating_add((text.len() + 1).saturating_mul(STEPS_A_BYTE));
        let Some(matched) = program.matches(text, &mut left) else {
            spent.steps = SHARED_STEPS;
            return None;
        };
        if left < shared {
            spent.steps = SHARED_STEPS - left;
            spent.found.insert(key, matched);
        }
        Some(matched)
    }
}

pub enum Pattern {
    /// `^X{m,n}$`, whose automaton would grow with `n`.
    Counted(RepeatedClass),
    Linear(regex::Regex),
    /// One with look-around or back-references, or that is too large for an automaton.
    Backtracking(Program),
}

impl Pattern {
    fn new(pattern: &str) -> Option<Self> {
        let translated = jsonschema_regex::to_rust_regex(pattern).ok()?;
        let translated = match jsonschema_regex::search_form(pattern, &translated) {
            Some(Search::RepeatedClass(class)) => return Some(Self::Counted(class)),
            Some(Search::Collapsed(shorter)) => shorter.into(),
            None => translated,
        };
        match regex::Regex::new(&with_ascii_boundaries(&translated)) {
            Ok(regex) => Some(Self::Linear(regex)),
            Err(_) => Program::new(&translated).map(Self::Backtracking),
        }
    }

    /// `None` if the budget runs out.
    pub(super) fn matches(&self, text: &str, budget: &Budget) -> Option<bool> {
        match self {
            Self::Counted(class) => Some(class.is_match(text)),
            Self::Linear(regex) => Some(regex.is_match(text)),
            Self::Backtracking(program) => budget.run(program, text),
        }
    }
}

/// ECMA-262's `\b` knows only ASCII words. Translation has already respelt the one in a class.
fn with_ascii_boundaries(translated: &str) -> String {
    let (mut respelt, mut rest) = (String::new(), translated.chars());
    while let Some(character) = rest.next() {
        match (character == '\\').then(|| rest.next()).flatten() {
            Some(boundary @ ('b' | 'B')) => respelt += &format!(r"(?-u:\{boundary})"),
            escaped => respelt.extend([character].into_iter().chain(escaped)),
        }
    }
    respelt
}

/// A pattern as the regex crate would read it.
#[allow(dead_code, reason = "only the compiler asks")]
pub fn rust_syntax(pattern: &str) -> Option<String> {
    Some(with_ascii_boundaries(
        &jsonschema_regex::to_rust_regex(pattern).ok()?,
    ))
}
