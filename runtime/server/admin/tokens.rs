//! The stored tokens.

use std::fmt;

use serde::Serialize;

use super::handle::{Admin, check_names};
use crate::store::Turn;
use crate::{Account, Caller, Problem};

/// A stored token. Only its hash is kept, so it is shown this once.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct NewToken {
    /// What revokes it, and its holder's [`credential_id`](Caller::credential_id).
    pub id: String,
    pub token: String,
}

/// It leaves the token out.
impl fmt::Debug for NewToken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NewToken")
            .field("id", &self.id)
            .finish_non_exhaustive()
    }
}

impl Admin {
    /// A token for the tenant, name, kind and scopes of `holder`.
    pub async fn create_token(&self, holder: &Caller) -> Result<NewToken, Problem> {
        self.create_token_with(holder, None).await
    }

    /// Sets the holder's budget in the same transaction.
    pub(in crate::server) async fn create_token_with(
        &self,
        holder: &Caller,
        credits: Option<u64>,
    ) -> Result<NewToken, Problem> {
        if let Some(why) = &self.without_tokens {
            return Err(Problem::conflict(why));
        }
        let (account, holder) = (Account::from(holder), holder.clone());
        // A token with no tenant still reads the metrics.
        self.check_tenant(holder.tenant())?;
        credits.map_or(check_names(&account), |_| self.check(&account))?;
        self.store
            .write(Turn::of(&account.owner()), async move |tx| {
                if let Some(credits) = credits {
                    tx.set_budget(&account, credits).await?;
                }
                let (id, token) = tx.create_token(&holder).await?;
                Ok(NewToken { id, token })
            })
            .await
    }

    /// Ends a token, and with it the tasks that it has queued. `not_found` if none has this id.
    pub async fn revoke_token(&self, id: &str) -> Result<(), Problem> {
        let id = id.to_owned();
        match self
            .store
            .write(Turn::about("opgen_tokens"), async move |tx| {
                tx.revoke_token(&id).await
            })
            .await?
        {
            true => Ok(()),
            false => Err(Self::no_token()),
        }
    }

    /// The id is not repeated, since it may be the token itself.
    pub(in crate::server) fn no_token() -> Problem {
        Problem::not_found("no token has this id; see `tokens list`")
    }
}
