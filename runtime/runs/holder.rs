//! The caller of a stored run, as it is now.

use super::Runs;
use crate::app::Tenancy;
use crate::contract::problem::Kind;
use crate::store::Run;
use crate::{Caller, CallerKind, Problem};

/// Work that may be half done is finished, even for a caller who has gone.
pub(super) async fn caller_of(runs: &Runs, run: &Run) -> Result<Caller, Problem> {
    let bare = || {
        run.owner
            .caller(run.kind)
            .with_credential_id(&run.credential)
    };
    let caller = (holder(runs, run).await?)
        .or_else(|| run.may_be_half_done().then(bare))
        .ok_or_else(|| Kind::Unauthenticated.because("The task's credential was revoked."))?;
    Ok(match run.kind {
        CallerKind::Agent => caller.into_agent(),
        CallerKind::Human => caller,
    })
}

/// The task's caller as it is now, or `None` if its credential no longer stands for it.
async fn holder(runs: &Runs, task: &Run) -> Result<Option<Caller>, Problem> {
    let holder = runs.calls.app.holder_of(&task.credential).await?;
    let has_tenant = holder.as_ref().is_some_and(|it| it.tenant().is_some());
    if task.owner.tenant.is_none() && (has_tenant || runs.calls.app.tenancy == Tenancy::Always) {
        tracing::warn!(
            id = task.id,
            "the task has no tenant, and waits for `tenants assign`"
        );
        return Err(Problem::unavailable("The task has no tenant yet."));
    }
    if holder.as_ref().is_some_and(|it| !task.owner.is(it)) {
        tracing::error!(
            id = task.id,
            "the task's credential id stands for another caller or tenant"
        );
        return Ok(None);
    }
    Ok(holder)
}
