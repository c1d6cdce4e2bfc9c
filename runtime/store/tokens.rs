//! The stored tokens: the authenticator of a service that brings none. Only hashes are kept.

use indexmap::IndexSet;
use serde_json::{Value, json};
use sqlx::Row;
use sqlx::any::AnyRow;

use super::digest::{hash_text, hex};
use super::{Owner, Store, Stored, Time, Tx, json, new_id, random_secret, to_word, word};
use crate::{Authenticator, Caller, Credentials, Problem};

/// Lets a secret scanner recognise a token.
const PREFIX: &str = "opgen_";

impl Tx<'_> {
    /// Returns the new token's id and the token itself.
    pub async fn create_token(&mut self, holder: &Caller) -> Stored<(String, String)> {
        let secret = random_secret()?;
        let (id, token) = (new_id("token"), format!("{PREFIX}{}", hex(&secret)));
        sqlx::query(
            "INSERT INTO opgen_tokens (id, hash, name, kind, scopes, created_at, tenant)
             VALUES ($1, $2, $3, $4, $5, $6, $7)",
        )
        .bind(&id)
        .bind(hash_text(&token))
        .bind(holder.name())
        .bind(to_word(holder.kind()))
        .bind(json!(holder.scopes()).to_string())
        .bind(self.now.0)
        .bind(Owner::of(holder).column())
        .execute(&mut *self.sql)
        .await?;
        Ok((id, token))
    }

    /// Adds scopes to a token that is in force, and returns all that it has.
    pub async fn grant(&mut self, id: &str, added: &[String]) -> Stored<Option<Vec<String>>> {
        let select = "SELECT scopes FROM opgen_tokens WHERE id = $1 AND revoked_at IS NULL";
        let Some(row) = (sqlx::query(select).bind(id).fetch_optional(&mut *self.sql)).await? else {
            return Ok(None);
        };
        let mut scopes: IndexSet<String> = json(&row, "scopes")?;
        scopes.extend(added.iter().cloned());
        let update = sqlx::query("UPDATE opgen_tokens SET scopes = $2 WHERE id = $1");
        let update = update.bind(id).bind(json!(scopes).to_string());
        update.execute(&mut *self.sql).await?;
        Ok(Some(scopes.into_iter().collect()))
    }

    /// Says whether a token has this id.
    pub async fn revoke_token(&mut self, id: &str) -> Stored<bool> {
        let revoke = "UPDATE opgen_tokens SET revoked_at = COALESCE(revoked_at, $2) WHERE id = $1";
        let revoke = sqlx::query(revoke).bind(id).bind(self.now.0);
        Ok(revoke.execute(&mut *self.sql).await?.rows_affected() > 0)
    }
}

impl Store {
    pub async fn tokens(&self) -> Stored<Vec<Value>> {
        let all = sqlx::query("SELECT * FROM opgen_tokens ORDER BY created_at, id");
        let describe = |row: &AnyRow| {
            let holder = holder(row)?;
            let mut shown = json!({
                "id": holder.credential_id(),
                "name": holder.name(),
                "kind": holder.kind(),
                "scopes": holder.scopes(),
                "createdAt": Time(row.try_get("created_at")?).rfc3339(),
                "revoked": row.try_get::<Option<i64>, _>("revoked_at")?.is_some(),
            });
            if let Some(tenant) = holder.tenant() {
                shown["tenant"] = tenant.into();
            }
            Ok(shown)
        };
        all.fetch_all(&self.readers)
            .await?
            .iter()
            .map(describe)
            .collect()
    }

    /// Whether any token is in force.
    pub async fn has_tokens(&self) -> Stored<bool> {
        let any = sqlx::query("SELECT id FROM opgen_tokens WHERE revoked_at IS NULL LIMIT 1");
        Ok(any.fetch_optional(&self.readers).await?.is_some())
    }

    async fn holder(&self, select: &'static str, value: &str) -> Stored<Option<Caller>> {
        let found = sqlx::query(select)
            .bind(value)
            .fetch_optional(&self.readers);
        found.await?.as_ref().map(holder).transpose()
    }
}

fn holder(row: &AnyRow) -> Stored<Caller> {
    Ok(Owner::read(row, "name")?
        .caller(word(row, "kind")?)
        .with_scopes(json::<Vec<String>>(row, "scopes")?)
        .with_credential_id(row.try_get::<String, _>("id")?))
}

impl Authenticator for Store {
    async fn authenticate(&self, credentials: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        // With `basic`, the token may be the user or the password.
        let mut parts = credentials.token().unwrap_or_default().rsplit(':');
        let Some(token) = parts.find(|part| part.starts_with(PREFIX)) else {
            return Ok(None);
        };
        let select = "SELECT * FROM opgen_tokens WHERE hash = $1 AND revoked_at IS NULL";
        Ok(self.holder(select, &hash_text(token)).await?)
    }

    async fn lookup(&self, credential_id: &str) -> Result<Option<Caller>, Problem> {
        let select = "SELECT * FROM opgen_tokens WHERE id = $1 AND revoked_at IS NULL";
        Ok(self.holder(select, credential_id).await?)
    }
}
