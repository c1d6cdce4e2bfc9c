//! Code mode's tokens, each with its parent and the calls that it has left. Only hashes are kept.

use std::time::Duration;

use super::digest::{hash_text, new_id, random_secret};
use super::error::Stored;
use super::handle::Store;
use super::owner::Owner;
use super::sql::{Row, sql};
use super::tx::Tx;
use crate::Caller;

/// Tells these tokens from any that an authenticator knows.
const PREFIX: &str = "opgen_code_";

pub(crate) struct CodeToken {
    pub id: String,
    pub owner: Owner,
    /// The credential that made it.
    pub parent: String,
}

impl CodeToken {
    /// The code-mode token in a request's token. With `basic` it is the user or the password.
    pub fn within(presented: &str) -> Option<&str> {
        presented.split(':').find(|part| part.starts_with(PREFIX))
    }
}

impl Tx {
    pub async fn create_code_token(
        &mut self,
        parent: &Caller,
        calls: u32,
        lifetime: Duration,
    ) -> Stored<String> {
        let expired = "DELETE FROM opgen_code_tokens WHERE id IN
             (SELECT id FROM opgen_code_tokens WHERE expires_at < $1 LIMIT 500)";
        // Later than it expires, so that a call which it has just let in can still be counted.
        self.execute(sql!(expired; self.now.minus(lifetime)))
            .await?;
        let token = format!("{PREFIX}{}", hex::encode(random_secret()?));
        let insert = "INSERT INTO opgen_code_tokens (id, hash, caller, parent, calls_left, expires_at, tenant)
             VALUES ($1, $2, $3, $4, $5, $6, $7)";
        let insert = sql!(insert; new_id("code"), hash_text(&token), parent.name(),
            parent.credential_id(), i64::from(calls), self.now.plus(lifetime), Owner::of(parent).column());
        self.execute(insert).await?;
        Ok(token)
    }

    /// Changes the calls that a token has left, unless they would go below zero.
    pub async fn add_code_calls(&mut self, id: &str, change: i64) -> Stored<bool> {
        let update = "UPDATE opgen_code_tokens SET calls_left = calls_left + $2
             WHERE id = $1 AND calls_left + $2 >= 0";
        Ok(self.change(sql!(update; id, change)).await? > 0)
    }
}

impl Store {
    /// `None` once it has expired.
    pub async fn code_token(&self, token: &str) -> Stored<Option<CodeToken>> {
        let select = "SELECT * FROM opgen_code_tokens WHERE hash = $1 AND expires_at > $2";
        let read = |row: &Row| {
            Ok(CodeToken {
                id: row.get("id")?,
                owner: Owner::read(row, "caller")?,
                parent: row.get("parent")?,
            })
        };
        self.first(sql!(select; hash_text(token), self.now()), read)
            .await
    }
}
