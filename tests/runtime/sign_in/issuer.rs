//! An issuer that signs whatever it is given, counts its requests, and can be taken down.

use std::sync::{Arc, Mutex, MutexGuard};

use axum::http::{StatusCode, Uri};
use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use ed25519_dalek::{Signer, SigningKey};
use serde_json::{Value, json};

use crate::support::listen;

pub const AUDIENCE: &str = "https://127.0.0.1:2";

#[derive(Clone)]
pub struct Issuer {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
pub struct State {
    /// The numbers of the keys that it publishes.
    pub keys: Vec<u8>,
    pub requests: usize,
    pub is_down: bool,
    /// Its description, and the path that has it.
    pub described: Value,
    pub path: &'static str,
}

pub fn encoded(bytes: impl AsRef<[u8]>) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(bytes)
}

pub fn key(number: u8) -> SigningKey {
    SigningKey::from_bytes(&[number; 32])
}

pub fn now() -> i64 {
    hosting_api::runtime::chrono::Utc::now().timestamp()
}

/// `base` with the members of `changes`, and without those that are `null` there.
pub fn changed(mut base: Value, changes: &Value) -> Value {
    let members = base.as_object_mut().unwrap();
    members.extend(changes.as_object().cloned().unwrap_or_default());
    members.retain(|_, it| !it.is_null());
    base
}

impl Issuer {
    pub async fn start() -> Self {
        let state = Arc::new(Mutex::new(State {
            keys: vec![1],
            path: "/realm/.well-known/openid-configuration",
            ..State::default()
        }));
        let shared = Arc::clone(&state);
        let answer = async move |uri: Uri| {
            let mut state = shared.lock().unwrap();
            state.requests += 1;
            let jwk = |it: &u8| {
                json!({
                    "kty": "OKP",
                    "crv": "Ed25519",
                    "kid": it.to_string(),
                    "x": encoded(key(*it).verifying_key()),
                })
            };
            match uri.path() {
                _ if state.is_down => Err(StatusCode::BAD_GATEWAY),
                "/realm/keys" => {
                    Ok(json!({"keys": Vec::from_iter(state.keys.iter().map(jwk))}).to_string())
                }
                path if path == state.path => Ok(state.described.to_string()),
                _ => Err(StatusCode::NOT_FOUND),
            }
        };
        let url = format!(
            "{}/realm",
            listen(axum::Router::new().fallback(answer)).await
        );
        state.lock().unwrap().described = json!({"issuer": url, "jwks_uri": format!("{url}/keys")});
        Self { url, state }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    /// A token's first two parts: those of an agent's good one, with these changes.
    pub fn unsigned(&self, header: Value, claims: Value) -> String {
        let usual = json!({
            "iss": self.url,
            "aud": AUDIENCE,
            "sub": "ada",
            "org_id": "acme",
            "client_id": "host",
            "scope": "notes",
            "exp": now() + 600,
        });
        let header = changed(
            json!({"alg": "EdDSA", "typ": "at+jwt", "kid": "1"}),
            &header,
        );
        format!(
            "{}.{}",
            encoded(header.to_string()),
            encoded(changed(usual, &claims).to_string())
        )
    }

    pub fn signed(&self, number: u8, header: Value, claims: Value) -> String {
        let text = self.unsigned(header, claims);
        format!(
            "{text}.{}",
            encoded(key(number).sign(text.as_bytes()).to_bytes())
        )
    }

    pub fn token(&self, claims: Value) -> String {
        self.signed(1, json!({}), claims)
    }
}
