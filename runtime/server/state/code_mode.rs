//! Code mode: a token for an agent's program, and the count of its `bounded` calls.
//!
//! Such a token has no identity of its own. Each request asks the authenticator about its parent,
//! so it has the parent's scopes of the moment and dies with it. A task that it starts is kept
//! under the parent's credential, and so outlives it.

use serde::Deserialize;
use serde_json::json;

use crate::contract::{Descriptor, Programmatic};
use crate::server::engine::Engine;
use crate::server::table::Returned;
use crate::store::{CodeToken, Owner, Tx};
use crate::{Caller, Context, Credentials, Problem};

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Allowance {
    max_calls: u32,
}

pub(super) async fn mint(context: Context, Allowance { max_calls }: Allowance) -> Returned {
    let (engine, parent) = (context.engine(), context.caller());
    let found = engine
        .parent(parent.credential_id(), &Owner::of(parent))
        .await?;
    if found.is_none() {
        return Err(Problem::forbidden(
            "The authenticator can't look this credential up again, so a token made from it \
             would never be valid.",
        ));
    }
    // Mints take turns among themselves, since each deletes the tokens that have expired.
    let mut tx = engine.store()?.write_about("opgen_code_tokens").await?;
    let token = tx.create_code_token(parent, max_calls, engine.limits.code_mode_expiry);
    let token = token.await?;
    tx.commit().await?;
    Ok(json!({"token": token}))
}

impl Engine {
    /// The code-mode token that a request presents, valid or not. No authenticator is shown it.
    pub(crate) fn code_token<'c>(&self, credentials: &'c Credentials<'_>) -> Option<&'c str> {
        let token = CodeToken::within(credentials.token()?)?;
        self.contract.has_code_mode().then_some(token)
    }

    pub(crate) async fn program_of(&self, token: &str) -> Result<Option<Caller>, Problem> {
        let Some(token) = self.store()?.code_token(token).await? else {
            return Ok(None);
        };
        let parent = self.parent(&token.parent, &token.owner).await?;
        let parent = parent.map(|parent| parent.with_credential_id(token.parent));
        Ok(parent.map(|parent| parent.into_program(token.id)))
    }

    async fn parent(&self, credential: &str, owner: &Owner) -> Result<Option<Caller>, Problem> {
        let asking = async { self.authenticator.holder_of(credential).await };
        let holder = self.consult("authenticator", asking).await?;
        Ok(holder.filter(|holder| owner.is(holder)))
    }

    /// Counts a call that keeps no state. Any other is counted as its key is claimed.
    pub(crate) async fn count_call(&self, op: &Descriptor, caller: &Caller) -> Result<(), Problem> {
        let Some(count) = Count::of(op, caller) else {
            return Ok(());
        };
        let mut tx = self.store()?.write_for(&Owner::of(caller)).await?;
        count.take(&mut tx).await?;
        Ok(tx.commit().await?)
    }
}

/// The count of a code-mode token, as it bears on one call.
pub(super) struct Count<'a>(&'a str);

impl<'a> Count<'a> {
    /// `None` for a call that is not counted.
    pub fn of(op: &Descriptor, caller: &'a Caller) -> Option<Self> {
        let bounded = op.programmatic == Programmatic::Bounded;
        caller.code_token().filter(|_| bounded).map(Self)
    }

    pub async fn take(&self, tx: &mut Tx<'_>) -> Result<(), Problem> {
        if tx.add_code_calls(self.0, -1).await? {
            return Ok(());
        }
        let detail = "This code-mode token has made all the bounded calls that it may.";
        Err(Problem::rate_limited(detail))
    }

    /// For a call that was refused in the transaction that took it.
    pub async fn give_back(&self, tx: &mut Tx<'_>) -> Result<(), Problem> {
        tx.add_code_calls(self.0, 1).await?;
        Ok(())
    }
}
