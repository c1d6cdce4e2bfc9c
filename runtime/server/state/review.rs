//! Who may see a call, and a person's verdict on one that waits.

use super::ending::Ending;
use super::gate::unapproved;
use crate::problem::Kind;
use crate::server::engine::Engine;
use crate::store::{Approval, ApprovalStatus};
use crate::{Caller, CallerKind, Problem, Review, TaskStatus};

impl Engine {
    async fn may_review(&self, review: Review<'_>) -> Result<bool, Problem> {
        if review.reviewer.kind() != CallerKind::Human {
            return Ok(false);
        }
        let asking = async { self.policy.allows(&review).await };
        self.consult("policy", asking).await
    }

    /// Whether `viewer` may see the task or the receipt of a call by `caller`.
    pub(crate) async fn may_see(
        &self,
        viewer: &Caller,
        operation: &str,
        caller: &str,
        price: u64,
    ) -> Result<bool, Problem> {
        let review = Review {
            reviewer: viewer,
            operation,
            caller_name: caller,
            input: None,
            price,
        };
        Ok(viewer.name() == caller || self.may_review(review).await?)
    }

    pub(super) async fn may_judge(
        &self,
        reviewer: &Caller,
        approval: &Approval,
    ) -> Result<bool, Problem> {
        let review = Review {
            reviewer,
            operation: &approval.operation,
            caller_name: &approval.caller,
            input: Some(&approval.input),
            price: approval.price,
        };
        self.may_review(review).await
    }

    /// Approves or denies. Giving the verdict that an approval already has changes nothing.
    pub(super) async fn judge(
        &self,
        reviewer: &Caller,
        id: &str,
        verdict: ApprovalStatus,
    ) -> Result<Approval, Problem> {
        let store = self.store()?;
        let missing = || Problem::not_found("No approval has this id.");
        let approval = store.approval(id).await?.ok_or_else(missing)?;
        if !self.may_judge(reviewer, &approval).await? {
            return Err(Problem::forbidden("The caller may not review this call."));
        }

        let mut tx = store.write_for(&approval.caller).await?;
        let mut approval = tx.approval(id).await?.ok_or_else(missing)?;
        match approval.status {
            ApprovalStatus::Used if verdict == ApprovalStatus::Approved => return Ok(approval),
            ApprovalStatus::Used => return Err(Problem::conflict("The approval was used.")),
            _ if approval.expires_at <= tx.now => {
                return Err(unapproved(Kind::ApprovalExpired, Some(id)));
            }
            ApprovalStatus::Pending => {}
            given if given == verdict => return Ok(approval),
            _ => return Err(Problem::conflict("The approval is no longer pending.")),
        }
        approval.status = verdict;
        approval.reviewer = Some(reviewer.name().to_owned());
        approval.expires_at = tx.now.plus(self.limits.approval_expiry);
        tx.save_verdict(&approval).await?;

        let task = match &approval.task_id {
            Some(task_id) => tx.run(task_id).await?,
            None => None,
        };
        match task.filter(|task| task.status == TaskStatus::AwaitingApproval) {
            Some(mut task) if verdict == ApprovalStatus::Denied => {
                let denied = Ending::NotRun(unapproved(Kind::ApprovalDenied, Some(id)));
                self.end_now(tx, &mut task, denied).await?;
            }
            Some(mut task) => {
                (task.status, task.due_at) = (TaskStatus::Queued, Some(tx.now));
                tx.save(&task).await?;
                tx.commit_step("verdict").await?;
                self.state.wake.notify_one();
            }
            None => tx.commit_step("verdict").await?,
        }
        Ok(approval)
    }
}
