//! Code mode: a token for an agent's program, and the count of its `bounded` calls.
//!
//! Such a token has no identity of its own. Each request asks the authenticator about its parent,
//! so it has the parent's scopes of the moment and dies with it. A task that it starts is kept
//! under the parent's credential, and so outlives it.

use async_trait::async_trait;
use serde_json::json;

use super::Runs;
use crate::app::AnyAuthenticator;
use crate::calls::{Endpoint, Returned};
use crate::store::{CodeToken, Owner, Store, Turn, Tx};
use crate::{Caller, Credentials, Problem};

pub(crate) async fn mint(runs: &Runs, parent: &Caller, max_calls: u32) -> Returned {
    let found = runs.calls.app.holder_of(parent.credential_id()).await?;
    if !found.is_some_and(|it| Owner::of(parent).is(&it)) {
        return Err(Problem::forbidden(
            "The authenticator can't look this credential up again, so a token made from it \
             would never be valid.",
        ));
    }
    // Mints take turns among themselves, since each deletes the tokens that have expired.
    let (parent, lifetime) = (parent.clone(), runs.limits.code_mode_expiry);
    let minting = runs
        .store
        .write(Turn::about("opgen_code_tokens"), async move |tx| {
            tx.create_code_token(&parent, max_calls, lifetime).await
        });
    let token = minting.await?;
    Ok(json!({"token": token}))
}

/// Knows code-mode tokens, and shows none of them, valid or not, to the service's own authenticator.
pub(crate) struct WithPrograms {
    pub own: Box<dyn AnyAuthenticator>,
    pub store: Store,
}

#[async_trait]
impl AnyAuthenticator for WithPrograms {
    async fn caller_of(&self, credentials: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        let Some(token) = credentials.any_token().and_then(CodeToken::within) else {
            return self.own.caller_of(credentials).await;
        };
        let Some(token) = self.store.code_token(token).await? else {
            return Ok(None);
        };
        let parent = self
            .own
            .holder_of(&token.parent)
            .await?
            .filter(|it| token.owner.is(it));
        Ok(parent.map(|it| it.with_credential_id(token.parent).into_program(token.id)))
    }

    async fn holder_of(&self, credential_id: &str) -> Result<Option<Caller>, Problem> {
        self.own.holder_of(credential_id).await
    }
}

/// Counts a call that keeps no state. Any other is counted as its key is claimed.
pub(crate) async fn count_call(
    runs: &Runs,
    endpoint: &Endpoint,
    caller: &Caller,
) -> Result<(), Problem> {
    let Some(count) = Count::of(endpoint, caller) else {
        return Ok(());
    };
    runs.store
        .write(Turn::of(&Owner::of(caller)), async move |tx| {
            count.take(tx).await
        })
        .await
}

/// The count of a code-mode token, as it bears on one call.
pub(super) struct Count(String);

impl Count {
    /// `None` for a call that is not counted.
    pub fn of(endpoint: &Endpoint, caller: &Caller) -> Option<Self> {
        caller
            .code_token()
            .filter(|_| endpoint.duties.is_counted)
            .map(|id| Self(id.to_owned()))
    }

    pub async fn take(&self, tx: &mut Tx) -> Result<(), Problem> {
        if tx.add_code_calls(&self.0, -1).await? {
            return Ok(());
        }
        let detail = "This code-mode token has made all the bounded calls that it may.";
        Err(Problem::rate_limited(detail))
    }

    /// For a call that was refused in the transaction that took it.
    pub async fn give_back(&self, tx: &mut Tx) -> Result<(), Problem> {
        tx.add_code_calls(&self.0, 1).await?;
        Ok(())
    }
}
