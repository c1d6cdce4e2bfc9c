//! Who may see a file.

use super::examples;
use crate::server::engine::Engine;
use crate::server::state::Subject;
use crate::store::{Kept, Owner, Role, Use};
use crate::wire::artifacts::UPLOAD;
use crate::{Caller, Problem, Shared};

impl Engine {
    /// The artifact, if `viewer` owns it, may review a call with it, or has it shared.
    ///
    /// It is `forbidden` to such a viewer who lacks the scopes of the operation that made it.
    pub(super) async fn visible(&self, viewer: &Caller, id: &str) -> Result<Option<Kept>, Problem> {
        let kept = match self.kept(id).await? {
            Some(kept) if examples::is_example(&kept) => return Ok(Some(kept)),
            Some(kept) if kept.owner.shares_tenant_with(viewer) => kept,
            _ => return Ok(None),
        };
        let uses = self.store()?.artifact_uses(id).await?;
        let known = kept.owner.is(viewer)
            || self.reviews_any(viewer, &kept.owner, &uses).await?
            || (self.is_shared(viewer, &kept.owner, Shared::File(&kept.artifact))).await?;
        if !known {
            return Ok(None);
        }
        self.require_maker(viewer, &uses).await?;
        Ok(Some(kept))
    }

    async fn reviews_any(
        &self,
        viewer: &Caller,
        owner: &Owner,
        uses: &[Use],
    ) -> Result<bool, Problem> {
        // An upload is nothing to review, and would open the input of a call that needs scopes.
        for call in uses.iter().filter(|call| call.operation != UPLOAD) {
            let (tenant, name) = (owner.tenant.clone(), call.caller.clone());
            let caller = Owner { tenant, name };
            let subject = Subject::new(&caller, &call.operation, call.price);
            if self.lacks_scopes(viewer, &call.operation).await?.is_none()
                && self.may_review(viewer, subject).await?
            {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The scopes of one operation that made the file, or else of all that may have.
    async fn require_maker(&self, viewer: &Caller, uses: &[Use]) -> Result<(), Problem> {
        let (mut of_a_maker, mut of_a_candidate, mut has_candidates) = (None, None, false);
        for call in uses {
            match (call.role, self.lacks_scopes(viewer, &call.operation).await?) {
                (Role::Made, None) => return Ok(()),
                (Role::Made, lack) => of_a_maker = lack,
                (Role::Either, lack) => {
                    (has_candidates, of_a_candidate) = (true, of_a_candidate.or(lack))
                }
                (Role::Took, _) => {}
            }
        }
        let refusal = if has_candidates {
            of_a_candidate
        } else {
            of_a_maker
        };
        refusal.map_or(Ok(()), Err)
    }
}
