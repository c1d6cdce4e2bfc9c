//! How much more a caller and its tenant may store.

use serde_json::json;

use crate::contract::problem::Kind;
use crate::store::{Kept, Stored, Tx};
use crate::{Limits, Problem};

/// What is left of the tighter of the two quotas.
#[derive(Clone, Copy)]
pub(super) struct Room {
    pub bytes: u64,
    quota: u64,
    whose: &'static str,
}

impl Room {
    /// For a finished file.
    pub async fn of(tx: &mut Tx, new: &Kept, limits: &Limits) -> Stored<Self> {
        Ok(Self::left(limits, tx.storage(&new.owner).await?, 0, (0, 0)))
    }

    /// For a file that is being written, and so shares the room with the others that are.
    pub async fn while_writing(tx: &mut Tx, new: &Kept, limits: &Limits) -> Stored<Self> {
        // A repeat takes no room, and is known for one only at its end.
        let repeat = tx.largest_namesake(new).await?.unwrap_or(0);
        let stored = tx.storage(&new.owner).await?;
        Ok(Self::left(
            limits,
            stored,
            repeat,
            tx.reserved_beside(new).await?,
        ))
    }

    /// What is free, or `least` if that is more, less what is `reserved` of each quota.
    fn left(
        limits: &Limits,
        (own, all): (u64, Option<u64>),
        least: u64,
        reserved: (u64, u64),
    ) -> Self {
        let within = |quota: u64, taken, reserved, whose| Self {
            bytes: (quota.saturating_sub(taken).max(least)).saturating_sub(reserved),
            quota,
            whose,
        };
        let own = within(limits.max_caller_artifacts, own, reserved.0, "caller");
        let shared = all.map(|all| within(limits.max_tenant_artifacts, all, reserved.1, "tenant"));
        shared.filter(|it| it.bytes < own.bytes).unwrap_or(own)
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
