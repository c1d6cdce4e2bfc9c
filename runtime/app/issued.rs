//! Shares the credentials out between an issuer and the service's other authenticator.

use std::sync::Arc;

use async_trait::async_trait;

use super::auth::{AnyAuthenticator, Authenticator, Credentials};
use crate::{Caller, Problem};

/// How the credential id of an issuer's token begins. The rest describes its holder.
pub(crate) const ISSUED: &str = "opgen-oauth:";

/// Judges an issuer's tokens.
#[async_trait]
pub(crate) trait Issued: Send + Sync {
    /// Whether the token says that it is this issuer's, truly or not.
    fn claims(&self, token: &str) -> bool;

    async fn verify(&self, token: &str) -> Result<Caller, Problem>;

    /// The holder that a credential id describes.
    fn recall(&self, credential_id: &str) -> Option<Caller>;
}

pub(super) struct Behind {
    pub issuer: Arc<dyn Issued>,
    pub others: Box<dyn AnyAuthenticator>,
}

#[async_trait]
impl AnyAuthenticator for Behind {
    async fn caller_of(&self, credentials: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        match &credentials.for_issuer {
            Some(token) if !credentials.takes_others || self.issuer.claims(token) => {
                self.issuer.verify(token).await.map(Some)
            }
            _ if !credentials.takes_others => Ok(None),
            // Such an id would give its tasks whatever scopes it describes.
            _ => Ok((self.others.caller_of(credentials).await?)
                .filter(|it| !it.credential_id().starts_with(ISSUED))),
        }
    }

    async fn holder_of(&self, credential_id: &str) -> Result<Option<Caller>, Problem> {
        match credential_id.starts_with(ISSUED) {
            true => Ok(self.issuer.recall(credential_id)),
            false => self.others.holder_of(credential_id).await,
        }
    }
}

/// The other authenticator of a service that takes only an issuer's tokens.
pub(crate) struct Nobody;

impl Authenticator for Nobody {
    async fn authenticate(&self, _: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        Ok(None)
    }

    async fn lookup(&self, _: &str) -> Result<Option<Caller>, Problem> {
        Ok(None)
    }
}
