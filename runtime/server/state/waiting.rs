//! What MCP asks of the store for a host that waits.

use super::{State, built_in};
use crate::server::task_facts::TaskFacts;
use crate::store::{ApprovalStatus, Turn};
use crate::{Caller, Problem, TaskStatus};

impl State {
    /// For a task that its viewer has been found to see.
    pub async fn task(&self, id: &str) -> Result<TaskFacts, Problem> {
        let runs = self.runs()?;
        let task = runs.store.run(id).await?.ok_or_else(crate::runs::no_task)?;
        let approval = match task.status() {
            TaskStatus::AwaitingApproval => built_in::awaited_approval(runs, task.clone()).await?,
            _ => None,
        };
        let approval = match approval {
            Some(id) => runs.store.approval(&id).await?,
            None => None,
        };
        Ok(TaskFacts {
            lifetime: task.has_ended().then(|| {
                task.changed_at
                    .since(task.created_at)
                    .saturating_add(runs.limits.retention)
            }),
            created_at: task.created_at.rfc3339(),
            changed_at: task.changed_at.rfc3339(),
            approval: approval.map(|it| (it.id, it.is_announced)),
            operation: task.operation,
            progress: task.reported,
        })
    }

    /// Whether the approval still waits for a person.
    pub async fn is_pending(&self, id: &str) -> Result<bool, Problem> {
        let store = &self.runs()?.store;
        Ok((store.approval(id).await?)
            .is_some_and(|it| it.status == ApprovalStatus::Pending && it.expires_at > store.now()))
    }

    /// Notes that the host of the approval's own caller has dealt with its link. That decides nothing.
    pub async fn mark_announced(&self, caller: &Caller, id: &str) -> Result<(), Problem> {
        let store = &self.runs()?.store;
        let Some(approval) = store
            .approval(id)
            .await?
            .filter(|it| it.owner.is(caller) && !it.is_announced)
        else {
            return Ok(());
        };
        Ok(store
            .write(Turn::of(&approval.owner), async move |tx| {
                tx.mark_announced(&approval.id).await
            })
            .await?)
    }
}
