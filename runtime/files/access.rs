//! Who may see a file.

use super::{Files, examples};
use crate::contract::names::UPLOAD;
use crate::runs::Subject;
use crate::store::{Kept, Owner, Relation, Use};
use crate::{Caller, Problem, Shared};

/// The artifact, if `viewer` owns it, may review a call with it, or has it shared.
///
/// It is `forbidden` to such a viewer who lacks the scopes of the operation that made it.
pub(super) async fn visible(
    files: &Files,
    viewer: &Caller,
    id: &str,
) -> Result<Option<Kept>, Problem> {
    let kept = match files.kept(id).await? {
        Some(kept) if examples::is_example(&kept) => return Ok(Some(kept)),
        Some(kept) if kept.owner.shares_tenant_with(viewer) => kept,
        _ => return Ok(None),
    };
    let uses = files.store.artifact_uses(id).await?;
    let known = kept.owner.is(viewer)
        || reviews_any(files, viewer, &kept.owner, &uses).await?
        || (files
            .access
            .is_shared(viewer, &kept.owner, Shared::File(&kept.artifact)))
        .await?;
    if !known {
        return Ok(None);
    }
    require_maker(files, viewer, &uses).await?;
    Ok(Some(kept))
}

async fn reviews_any(
    files: &Files,
    viewer: &Caller,
    owner: &Owner,
    uses: &[Use],
) -> Result<bool, Problem> {
    // An upload is nothing to review, and would open the input of a call that needs scopes.
    for call in uses.iter().filter(|call| call.operation != UPLOAD) {
        let (tenant, name) = (owner.tenant.clone(), call.caller.clone());
        let caller = Owner { tenant, name };
        let subject = Subject::new(&caller, &call.operation, call.price);
        if files
            .access
            .lacks_scopes(viewer, &call.operation)
            .await?
            .is_none()
            && files.access.may_review(viewer, subject).await?
        {
            return Ok(true);
        }
    }
    Ok(false)
}

/// The scopes of one operation that made the file, or else of all that may have.
async fn require_maker(files: &Files, viewer: &Caller, uses: &[Use]) -> Result<(), Problem> {
    let (mut of_a_maker, mut of_a_candidate, mut has_candidates) = (None, None, false);
    for call in uses {
        match (
            call.relation,
            files.access.lacks_scopes(viewer, &call.operation).await?,
        ) {
            (Relation::Made, None) => return Ok(()),
            (Relation::Made, lack) => of_a_maker = lack,
            (Relation::Either, lack) => {
                (has_candidates, of_a_candidate) = (true, of_a_candidate.or(lack))
            }
            (Relation::Took, _) => {}
        }
    }
    let refusal = if has_candidates {
        of_a_candidate
    } else {
        of_a_maker
    };
    refusal.map_or(Ok(()), Err)
}
