//! Who may see what a call has left: its task, its approval, its receipt or its file.
//!
//! Every such question is answered here, and the tenant is compared before the policy is asked.

use std::sync::Arc;

use serde_json::Value;

use super::renames::known_id;
use crate::app::Application;
use crate::contract::Contract;
use crate::contract::names::INTERNAL_SCOPE;
use crate::store::{Approval, Heading, Owner, Run, Store};
use crate::{Caller, CallerKind, Problem, Review, Share, Shared};

/// A call that someone asks about.
#[derive(Clone, Copy)]
pub(crate) struct Subject<'a> {
    pub owner: &'a Owner,
    pub operation: &'a str,
    pub price: u64,
    /// Only an approval shows it.
    pub input: Option<&'a Value>,
    /// Only an approval says so.
    pub is_by_agent: bool,
}

impl<'a> Subject<'a> {
    pub fn new(owner: &'a Owner, operation: &'a str, price: u64) -> Self {
        Self {
            owner,
            operation,
            price,
            input: None,
            is_by_agent: false,
        }
    }
}

impl<'a> From<&'a Run> for Subject<'a> {
    fn from(run: &'a Run) -> Self {
        Self::new(&run.owner, &run.operation, run.price)
    }
}

impl<'a> From<&'a Heading> for Subject<'a> {
    fn from(row: &'a Heading) -> Self {
        Self::new(&row.owner, &row.operation, row.price)
    }
}

impl<'a> From<&'a Approval> for Subject<'a> {
    fn from(approval: &'a Approval) -> Self {
        Self {
            input: Some(&approval.input),
            is_by_agent: approval.is_by_agent,
            ..Self::new(&approval.owner, &approval.operation, approval.price)
        }
    }
}

/// What a caller wants with a task.
#[derive(PartialEq)]
pub(crate) enum Intent {
    Read,
    Cancel,
}

pub(crate) fn no_task() -> Problem {
    Problem::not_found("No task has this id.")
}

#[derive(Clone)]
pub(crate) struct Access {
    pub app: Arc<Application>,
    pub contract: Arc<Contract>,
    pub store: Store,
}

impl Access {
    /// Whether the policy lets `reviewer` review the call. Its scopes are another question.
    pub async fn may_review(&self, reviewer: &Caller, call: Subject<'_>) -> Result<bool, Problem> {
        if reviewer.kind() != CallerKind::Human || !call.owner.shares_tenant_with(reviewer) {
            return Ok(false);
        }
        let operation = known_id(&self.contract, &self.store, call.operation).await?;
        let review = Review {
            input: call.input,
            price: call.price,
            is_by_agent: call.is_by_agent,
            ..Review::new(&operation, reviewer, &call.owner.name)
        };
        self.app.may_review(review).await
    }

    /// Whether `viewer` made the call or may review it, and so may know of it.
    pub async fn is_party(&self, viewer: &Caller, call: Subject<'_>) -> Result<bool, Problem> {
        Ok(call.owner.is(viewer) || self.may_review(viewer, call).await?)
    }

    /// Refuses a viewer who may not see what the call has left, with `missing` if it may not know of it.
    pub async fn admit_party(
        &self,
        viewer: &Caller,
        call: Subject<'_>,
        missing: fn() -> Problem,
    ) -> Result<(), Problem> {
        match self.is_party(viewer, call).await? {
            true => self.admit(viewer, call.operation, missing).await,
            false => Err(missing()),
        }
    }

    /// A task may also be shared, for reading.
    pub async fn admit_to_task(
        &self,
        viewer: &Caller,
        id: &str,
        task: Subject<'_>,
        intent: Intent,
    ) -> Result<(), Problem> {
        if !self.is_party(viewer, task).await? {
            let operation = &known_id(&self.contract, &self.store, task.operation).await?;
            if !self
                .is_shared(viewer, task.owner, Shared::Task { id, operation })
                .await?
            {
                return Err(no_task());
            }
            if intent == Intent::Cancel {
                return Err(Problem::forbidden("The task is shared only for reading."));
            }
        }
        self.admit(viewer, task.operation, no_task).await
    }

    pub async fn is_shared(
        &self,
        viewer: &Caller,
        owner: &Owner,
        thing: Shared<'_>,
    ) -> Result<bool, Problem> {
        if !owner.shares_tenant_with(viewer) {
            return Ok(false);
        }
        self.app
            .may_share(Share::new(viewer, &owner.name, thing))
            .await
    }

    /// The refusal for a viewer who lacks a scope of the operation, whose record may be gone.
    pub async fn lacks_scopes(
        &self,
        viewer: &Caller,
        operation: &str,
    ) -> Result<Option<Problem>, Problem> {
        let held = match self.contract.operation(operation) {
            Some(record) => viewer.require_scopes(&record.policy.scope_sets()),
            None => viewer.require_scopes(&self.store.last_scopes(operation).await?),
        };
        Ok(held.err())
    }

    /// Whether the operation, whose record may be gone, is one that `viewer` may not hear of.
    pub async fn is_hidden(&self, viewer: &Caller, operation: &str) -> Result<bool, Problem> {
        Ok(match self.contract.operation(operation) {
            Some(record) => !viewer.may_know(record),
            None if viewer.is_insider() => false,
            None => (self.store.last_scopes(operation).await?.iter().flatten())
                .any(|it| it == INTERNAL_SCOPE),
        })
    }

    /// Refuses a viewer who lacks a scope, with `missing` if even the operation is hidden.
    pub async fn admit(
        &self,
        viewer: &Caller,
        operation: &str,
        missing: impl FnOnce() -> Problem,
    ) -> Result<(), Problem> {
        if self.is_hidden(viewer, operation).await? {
            return Err(missing());
        }
        self.require_scopes(viewer, operation).await
    }

    pub async fn require_scopes(&self, viewer: &Caller, operation: &str) -> Result<(), Problem> {
        self.lacks_scopes(viewer, operation)
            .await?
            .map_or(Ok(()), Err)
    }
}
