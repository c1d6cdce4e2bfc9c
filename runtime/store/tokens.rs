//! The stored tokens: the authenticator of a service that brings none. Only hashes are kept.

use indexmap::IndexSet;
use serde_json::{Value, json};

use super::digest::{hash_text, new_id, random_secret};
use super::error::Stored;
use super::handle::Store;
use super::owner::Owner;
use super::sql::{Row, sought, sql, word};
use super::time::Time;
use super::tx::Tx;
use crate::{Authenticator, Caller, Credentials, Problem};

/// Lets a secret scanner recognise a token.
const PREFIX: &str = "opgen_";

impl Tx {
    /// Returns the new token's id and the token itself.
    pub async fn create_token(&mut self, holder: &Caller) -> Stored<(String, String)> {
        let (id, token) = (
            new_id("token"),
            format!("{PREFIX}{}", hex::encode(random_secret()?)),
        );
        let insert = "INSERT INTO opgen_tokens (id, hash, name, kind, scopes, created_at, tenant)
             VALUES ($1, $2, $3, $4, $5, $6, $7)";
        let insert = sql!(insert; id, hash_text(&token), holder.name(), word(holder.kind()),
            json!(holder.scopes()).to_string(), self.now, Owner::of(holder).column());
        self.execute(insert).await?;
        Ok((id, token))
    }

    /// Adds scopes to a token that is in force, and returns all that it has.
    pub async fn grant(&mut self, id: &str, added: &[String]) -> Stored<Option<Vec<String>>> {
        let select = "SELECT scopes FROM opgen_tokens WHERE id = $1 AND revoked_at IS NULL";
        let held = self.first(sql!(select; id), |row| {
            row.json::<IndexSet<String>>("scopes")
        });
        let Some(mut scopes) = held.await? else {
            return Ok(None);
        };
        scopes.extend(added.iter().cloned());
        let update = "UPDATE opgen_tokens SET scopes = $2 WHERE id = $1";
        self.execute(sql!(update; id, json!(scopes).to_string()))
            .await?;
        Ok(Some(scopes.into_iter().collect()))
    }

    /// Says whether a token has this id.
    pub async fn revoke_token(&mut self, id: &str) -> Stored<bool> {
        let revoke = "UPDATE opgen_tokens SET revoked_at = COALESCE(revoked_at, $2) WHERE id = $1";
        Ok(self.change(sql!(revoke; sought(id), self.now)).await? > 0)
    }
}

impl Store {
    pub async fn tokens(&self) -> Stored<Vec<Value>> {
        let all = sql!("SELECT * FROM opgen_tokens ORDER BY created_at, id");
        let describe = |row: &Row| {
            let holder = holder(row)?;
            let mut shown = json!({
                "id": holder.credential_id(),
                "name": holder.name(),
                "kind": holder.kind(),
                "scopes": holder.scopes(),
                "createdAt": row.get::<Time>("created_at")?.rfc3339(),
                "revoked": row.get::<Option<Time>>("revoked_at")?.is_some(),
            });
            if let Some(tenant) = holder.tenant() {
                shown["tenant"] = tenant.into();
            }
            Ok(shown)
        };
        self.all(all, describe).await
    }

    /// Whether any token is in force.
    pub async fn has_tokens(&self) -> Stored<bool> {
        self.any(sql!(
            "SELECT id FROM opgen_tokens WHERE revoked_at IS NULL LIMIT 1"
        ))
        .await
    }
}

fn holder(row: &Row) -> Stored<Caller> {
    Ok(Owner::read(row, "name")?
        .caller(row.word("kind")?)
        .with_scopes(row.json::<Vec<String>>("scopes")?)
        .with_credential_id(row.get::<String>("id")?))
}

impl Authenticator for Store {
    async fn authenticate(&self, credentials: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        // With `basic`, the token may be the user or the password.
        let mut parts = credentials.token().unwrap_or_default().rsplit(':');
        let Some(token) = parts.find(|part| part.starts_with(PREFIX)) else {
            return Ok(None);
        };
        let select = "SELECT * FROM opgen_tokens WHERE hash = $1 AND revoked_at IS NULL";
        Ok(self.seek(sql!(select; hash_text(token)), holder).await?)
    }

    async fn lookup(&self, credential_id: &str) -> Result<Option<Caller>, Problem> {
        let select = "SELECT * FROM opgen_tokens WHERE id = $1 AND revoked_at IS NULL";
        Ok(self.first(sql!(select; credential_id), holder).await?)
    }
}
