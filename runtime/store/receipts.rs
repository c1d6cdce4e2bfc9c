//! Receipts and the Ed25519 keys that sign them.

use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use ed25519_dalek::{Signature, Signer as _, SigningKey};
use serde_json::{Map, Value, json};

use super::digest::{canonical, new_id, random_secret};
use super::error::{StoreError, Stored};
use super::owner::Owner;
use super::reader::Reader;
use super::run::Run;
use super::sql::{Row, sought, sql};
use super::tx::Tx;

/// What was signed, and what is kept beside it.
pub(crate) struct Receipt {
    pub signed: Value,
    pub owner: Owner,
    pub operation: String,
    pub price: u64,
    /// Its outcome, or `corrected`.
    pub status: String,
    pub approval_id: Option<String>,
    pub corrected_by: Option<String>,
}

pub(crate) struct Signer {
    id: String,
    key: SigningKey,
}

const NEWEST_FIRST: &str = "SELECT id, seed FROM opgen_signing_keys ORDER BY created_at DESC";

impl Signer {
    fn read(row: &Row) -> Stored<Self> {
        let (id, seed) = (row.get("id")?, row.get::<String>("seed")?);
        let key = SigningKey::from_bytes(URL_SAFE_NO_PAD.decode(seed)?.as_slice().try_into()?);
        Ok(Self { id, key })
    }

    /// The public key as a JSON Web Key.
    pub fn public(&self) -> Value {
        let x = URL_SAFE_NO_PAD.encode(self.key.verifying_key().as_bytes());
        json!({"kid": self.id, "kty": "OKP", "crv": "Ed25519", "use": "sig", "x": x})
    }

    /// Adds `keyId`, and then a `signature` over every other member.
    pub fn sign(&self, mut receipt: Map<String, Value>) -> Value {
        receipt.insert("keyId".into(), self.id.as_str().into());
        let mut receipt = Value::from(receipt);
        let signature = self.key.sign(canonical(&receipt).as_bytes());
        receipt["signature"] = URL_SAFE_NO_PAD.encode(signature.to_bytes()).into();
        receipt
    }

    pub fn has_signed(&self, receipt: &Map<String, Value>) -> bool {
        if receipt.get("keyId").and_then(Value::as_str) != Some(&self.id) {
            return false;
        }
        let mut signed = receipt.clone();
        let signature = signed.remove("signature").and_then(|signature| {
            Signature::from_slice(&URL_SAFE_NO_PAD.decode(signature.as_str()?).ok()?).ok()
        });
        let signed = canonical(&signed.into());
        signature.is_some_and(|it| self.key.verify_strict(signed.as_bytes(), &it).is_ok())
    }
}

impl Reader {
    /// Newest first.
    pub async fn signers(&self) -> Stored<Vec<Signer>> {
        self.all(sql!(NEWEST_FIRST), Signer::read).await
    }

    pub async fn receipt(&self, id: &str) -> Stored<Option<Receipt>> {
        let read = |row: &Row| {
            Ok(Receipt {
                owner: Owner::read(row, "caller")?,
                signed: row.json("receipt")?,
                operation: row.get("operation")?,
                price: row.get("price")?,
                status: row.get("status")?,
                approval_id: row.get("approval_id")?,
                corrected_by: row.get("corrected_by")?,
            })
        };
        self.first(
            sql!("SELECT * FROM opgen_receipts WHERE id = $1"; sought(id)),
            read,
        )
        .await
    }
}

impl Tx {
    /// Adds the key that signs from now on, even if the clock was set back, and returns its id.
    pub async fn add_signing_key(&mut self) -> Stored<String> {
        let insert = "INSERT INTO opgen_signing_keys (id, seed, created_at)
             SELECT $1, $2, COALESCE(MAX(created_at) + 1, $3)
             FROM opgen_signing_keys WHERE created_at >= $3";
        let (id, seed) = (new_id("key"), URL_SAFE_NO_PAD.encode(random_secret()?));
        self.execute(sql!(insert; id, seed, self.now)).await?;
        Ok(id)
    }

    /// Read by each group, so that a rotation reaches every server at once.
    pub async fn signer(&mut self) -> Stored<Signer> {
        let known = &self.group().key;
        let read = |row: &Row| match known.get() {
            Some(known) => Ok(known.clone()),
            None => Signer::read(row).map(|it| known.get_or_init(|| (it.id, it.key)).clone()),
        };
        let newest = match known.get() {
            Some(known) => Some(known.clone()),
            None => self.first(sql!(NEWEST_FIRST), read).await?,
        };
        let (id, key) =
            newest.ok_or_else(|| StoreError::Unusable("it has no signing key".into()))?;
        Ok(Signer { id, key })
    }

    /// Signs and keeps a receipt with these members, and returns its id. It corrects the one that
    /// the run has.
    pub async fn issue(&mut self, run: &Run, members: Map<String, Value>) -> Stored<String> {
        let signer = self.signer().await?;
        let id = new_id("receipt");
        let mut receipt = Map::with_capacity(members.len() + 4);
        receipt.insert("id".into(), id.as_str().into());
        receipt.extend(members);
        receipt.insert("time".into(), self.now.rfc3339().into());
        let (signed, owner) = (signer.sign(receipt), &run.owner);
        let insert = "INSERT INTO opgen_receipts
                (id, receipt, created_at, tenant, caller, operation, status, price, approval_id)
            VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)";
        let insert = sql!(insert; id, serde_json::to_string(&signed)?, self.now, owner.column(), owner.name,
            signed["operation"].as_str(), signed["outcome"].as_str(), signed["price"].as_u64(), run.approval_id);
        self.execute(insert).await?;
        if let Some(approval) = &run.approval_id {
            let update = "UPDATE opgen_approvals SET receipt_id = $2 WHERE id = $1";
            self.execute(sql!(update; approval, id)).await?;
        }
        if let Some((_, Some(first))) = run.ending() {
            let update =
                "UPDATE opgen_receipts SET status = 'corrected', corrected_by = $2 WHERE id = $1";
            self.execute(sql!(update; first, id)).await?;
        }
        Ok(id)
    }
}
