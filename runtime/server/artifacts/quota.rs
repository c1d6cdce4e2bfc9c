//! How much more a caller and its tenant may store.

use serde_json::json;

use crate::problem::Kind;
use crate::store::{Owner, Stored, Tx};
use crate::{Limits, Problem};

/// What is left of the tighter of the two quotas.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub bytes: u64,
    quota: u64,
    whose: &'static str,
}

impl Room {
    pub async fn of(tx: &mut Tx<'_>, owner: &Owner, limits: &Limits) -> Stored<Self> {
        let within = |quota: u64, taken, whose| Self {
            bytes: quota.saturating_sub(taken),
            quota,
            whose,
        };
        let (own, all) = tx.storage(owner).await?;
        let own = within(limits.max_caller_artifacts, own, "caller");
        let shared = all.map(|all| within(limits.max_tenant_artifacts, all, "tenant"));
        Ok(shared.filter(|it| it.bytes < own.bytes).unwrap_or(own))
    }

    pub fn require(self, bytes: u64) -> Result<(), Problem> {
        let Self { quota, whose, .. } = self;
        if bytes <= self.bytes {
            return Ok(());
        }
        let detail = format!(
            "The files of one {whose} may take {quota} bytes together, and this one does not fit. \
             Delete some with `ops.artifacts.delete`."
        );
        Err((Kind::TooLarge.because(detail)).with_data(json!({"quota": quota, "of": whose})))
    }
}
