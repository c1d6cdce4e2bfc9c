//! `--all-pages`: where the next page is, and all their items as one page.

use std::collections::HashSet;

use serde_json::Value;

use crate::Problem;
use crate::client::{Answer, Sending};
use crate::contract::Pagination;

pub(super) struct Pages<'a> {
    pagination: &'a Pagination,
    items: Vec<Value>,
    /// Each cursor or link so far.
    seen: HashSet<String>,
}

impl<'a> Pages<'a> {
    pub fn new(pagination: &'a Pagination) -> Self {
        Self {
            pagination,
            items: Vec::new(),
            seen: HashSet::new(),
        }
    }

    pub fn count(&self) -> usize {
        self.seen.len()
    }

    fn list<'v>(&self, page: &'v mut Value) -> Option<&'v mut Vec<Value>> {
        match &self.pagination.items {
            Some(field) => page.get_mut(field)?.as_array_mut(),
            None => page.as_array_mut(),
        }
    }

    /// Takes a page's items. Says whether there is another, for which `sending` then asks.
    pub fn turn(
        &mut self,
        page: &mut Value,
        answer: &mut Answer,
        sending: &mut Sending,
    ) -> Result<bool, Problem> {
        let is_page = page.is_null() || (page.is_object() && self.pagination.items.is_some());
        match self.list(page) {
            Some(more) => self.items.append(more),
            None if is_page => {}
            None => {
                let detail = format!("Page {} is no page of the list", self.count() + 1);
                return Err(Problem::internal(detail).with_data(page.take()));
            }
        }
        let Pagination { cursor, next, .. } = self.pagination;
        let (what, place) = match (cursor.as_ref().zip(next.as_ref()), answer.next.take()) {
            (Some((cursor, next)), _) => {
                let Some(next) = page.get(next).filter(|it| !it.is_null() && *it != "") else {
                    return Ok(false);
                };
                sending.input.insert(cursor.clone(), next.clone());
                (format!("the cursor {next}"), next.to_string())
            }
            (None, Some(url)) => ("one link".to_owned(), sending.url.insert(url?).to_string()),
            (None, None) => return Ok(false),
        };
        match self.seen.insert(place) {
            true => Ok(true),
            false => Err(Problem::internal(format!(
                "The pages never end: the server gave {what} twice"
            ))),
        }
    }

    /// The last page, with the items of all.
    pub fn joined(self, mut last: Value) -> Value {
        match (&self.pagination.items, &mut last) {
            (Some(field), Value::Object(members)) => {
                drop(members.insert(field.clone(), self.items.into()))
            }
            (None, Value::Array(_) | Value::Null) => last = self.items.into(),
            _ => {}
        }
        last
    }
}
