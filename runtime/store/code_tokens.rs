//! Code mode's tokens, each with its parent and the calls that it has left. Only hashes are kept.

use std::time::Duration;

use sqlx::Row;

use super::digest::{hash_text, hex};
use super::{Owner, Store, Stored, Tx, new_id, random_secret};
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

impl Tx<'_> {
    pub async fn create_code_token(
        &mut self,
        parent: &Caller,
        calls: u32,
        lifetime: Duration,
    ) -> Stored<String> {
        let expired = sqlx::query(
            "DELETE FROM opgen_code_tokens WHERE id IN
             (SELECT id FROM opgen_code_tokens WHERE expires_at < $1 LIMIT 500)",
        );
        // Later than it expires, so that a call which it has just let in can still be counted.
        let cutoff = self.now.minus(lifetime);
        expired.bind(cutoff.0).execute(&mut *self.sql).await?;
        let token = format!("{PREFIX}{}", hex(&random_secret()?));
        sqlx::query(
            "INSERT INTO opgen_code_tokens (id, hash, caller, parent, calls_left, expires_at, tenant)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
        )
        .bind(new_id("code"))
        .bind(hash_text(&token))
        .bind(parent.name())
        .bind(parent.credential_id())
        .bind(i64::from(calls))
        .bind(self.now.plus(lifetime).0)
        .bind(Owner::of(parent).column())
        .execute(&mut *self.sql)
        .await?;
        Ok(token)
    }

    /// Changes the calls that a token has left, unless they would go below zero.
    pub async fn add_code_calls(&mut self, id: &str, change: i64) -> Stored<bool> {
        let update = sqlx::query(
            "UPDATE opgen_code_tokens SET calls_left = calls_left + $2
             WHERE id = $1 AND calls_left + $2 >= 0",
        );
        let done = update.bind(id).bind(change).execute(&mut *self.sql).await?;
        Ok(done.rows_affected() > 0)
    }
}

impl Store {
    /// `None` once it has expired.
    pub async fn code_token(&self, token: &str) -> Stored<Option<CodeToken>> {
        let select = "SELECT * FROM opgen_code_tokens WHERE hash = $1 AND expires_at > $2";
        let select = sqlx::query(select)
            .bind(hash_text(token))
            .bind(self.now().0);
        let Some(row) = select.fetch_optional(&self.readers).await? else {
            return Ok(None);
        };
        Ok(Some(CodeToken {
            id: row.try_get("id")?,
            owner: Owner::read(&row, "caller")?,
            parent: row.try_get("parent")?,
        }))
    }
}
