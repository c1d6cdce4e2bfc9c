//! A page of a list: the rows that a viewer may see, found with a bounded amount of work.

use std::collections::VecDeque;

use serde_json::Value;

use super::access::Access;
use crate::store::{Cursor, Filter, Heading, List, Owner, Time};
use crate::{Caller, Problem};

/// A page ends early once it has passed over this many rows, or at this size.
const MOST_PASSED: usize = 1000;
const MOST_PLANS_PASSED: usize = 200;
const PAGE_BYTES: usize = 4 << 20;
/// After the first rows, which would fill the page.
const AT_A_TIME: usize = 250;

/// Offers rows until the page is complete. Its user judges each, and keeps those that are to be shown.
pub(crate) struct Pager<'a> {
    access: &'a Access,
    viewer: &'a Caller,
    filter: Filter,
    limit: usize,
    ahead: VecDeque<Heading>,
    is_exhausted: bool,
    offered: usize,
    last_time: Option<Time>,
    rows: Vec<Value>,
    bytes: usize,
    last_kept: Option<Cursor>,
    next: Option<Cursor>,
}

impl<'a> Pager<'a> {
    pub fn new(access: &'a Access, viewer: &'a Caller, filter: Filter, limit: usize) -> Self {
        Self {
            access,
            viewer,
            filter,
            limit,
            ahead: VecDeque::new(),
            is_exhausted: false,
            offered: 0,
            last_time: None,
            rows: Vec::new(),
            bytes: 0,
            last_kept: None,
            next: None,
        }
    }

    pub async fn offer(&mut self) -> Result<Option<Heading>, Problem> {
        if self.next.is_some() {
            return Ok(None);
        }
        if self.ahead.is_empty() && !self.is_exhausted {
            self.fetch().await?;
        }
        let Some(row) = self.ahead.pop_front() else {
            return Ok(None);
        };
        let most = match self.filter.list {
            List::Plans => MOST_PLANS_PASSED,
            _ => MOST_PASSED,
        };
        // Only between two times, where the cursor need not name a row that is hidden.
        if let Some(last) = self.last_time.replace(row.time)
            && last != row.time
            && self.offered - self.rows.len() >= most
        {
            let is_rising = self.filter.is_oldest_first();
            self.next = Some(Cursor::at(if is_rising { row.time } else { last }));
            return Ok(None);
        }
        self.offered += 1;
        Ok(Some(row))
    }

    /// Others' rows are not even read once it is certain that none of them will be shown.
    async fn fetch(&mut self) -> Result<(), Problem> {
        let (app, own) = (&self.access.app, Owner::of(self.viewer));
        let may_be_shared = self.filter.list == List::Tasks && !app.shares_nothing();
        if app.reviews_no_other(self.viewer)
            && !may_be_shared
            && *self.filter.caller.get_or_insert_with(|| own.name.clone()) != own.name
        {
            return Ok(());
        }
        let wanted = match self.offered {
            0 => self.limit + 1,
            _ => AT_A_TIME,
        };
        self.ahead = self
            .access
            .store
            .headings(&own, &self.filter, wanted)
            .await?
            .into();
        self.is_exhausted = self.ahead.len() < wanted;
        self.filter.after = self.ahead.back().map(Heading::cursor);
        Ok(())
    }

    /// A row that finds the page full begins the next.
    pub fn keep(&mut self, heading: &Heading, row: Value) {
        if self.rows.len() == self.limit || self.bytes > PAGE_BYTES {
            self.next = self.last_kept.take();
            return;
        }
        self.bytes += row.to_string().len();
        self.rows.push(row);
        self.last_kept = Some(heading.cursor());
    }

    pub fn finish(self) -> (Vec<Value>, Option<Cursor>) {
        (self.rows, self.next)
    }
}
