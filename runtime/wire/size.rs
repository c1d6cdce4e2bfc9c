//! The bound on how many values an input holds.

use serde_json::Value;

use super::literal;
use super::scan::{CONTAINER, Token, is_too_deep, tokens};
use crate::Problem;
use crate::contract::problem::Kind;

/// How many values an input may hold. Each counts for about the same memory.
#[derive(Clone, Copy)]
pub(crate) struct MostValues(pub usize);

impl MostValues {
    /// One for every four bytes that a body may have, so that raising that limit raises this one.
    pub fn for_body(max_body: usize) -> Self {
        Self((max_body / 4).max(1 << 20))
    }

    pub fn check(self, json: &str) -> Result<(), Problem> {
        if json.len() < self.0 / CONTAINER {
            return Ok(());
        }
        let weights = tokens(json).map(|token| match token {
            Token::Open => CONTAINER,
            Token::Separator => 1,
            Token::Close | Token::Number(_) => 0,
        });
        self.admit(weights.sum())
    }

    pub(super) fn admit(self, count: usize) -> Result<(), Problem> {
        let Self(most) = self;
        match count < most {
            true => Ok(()),
            false => Err(Kind::TooLarge.because(format!(
                "The limit is {most} values. A member's name counts as one, \
                 and a list or an object as {CONTAINER}."
            ))),
        }
    }

    /// Parses a caller's JSON, which a fault calls `what`. Its numbers are yet to be settled.
    pub fn parse(self, json: &str, what: &str) -> Result<Value, Problem> {
        let refuse = |why: &str| Problem::invalid_input("", format!("{what} {why}").trim_start());
        if is_too_deep(json) {
            return Err(refuse("is nested too deeply"));
        }
        self.check(json)?;
        literal::parse(json).map_err(|error| refuse(&format!("is not JSON: {error}")))
    }
}
