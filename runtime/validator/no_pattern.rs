//! Stands in for `pattern` where no schema has one. One that has does not compile.

use std::sync::Arc;

#[derive(Clone, Default)]
pub struct Patterns {}

impl Patterns {
    pub fn compile(&mut self, _: &str) -> Option<Arc<Pattern>> {
        None
    }
}

#[derive(Default)]
pub struct Budget {}

pub enum Pattern {}

impl Pattern {
    pub(super) fn matches(&self, _: &str, _: &Budget) -> Option<bool> {
        match *self {}
    }
}
