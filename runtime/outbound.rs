//! What every HTTP client of the runtime has in common.

use std::error::Error;
use std::time::Duration;

use reqwest::{Client, ClientBuilder, Url};

/// For TLS. An application's own choice stands.
pub(crate) fn choose_provider() {
    #[allow(
        deprecated,
        reason = "the other provider, aws-lc, is far slower to build"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// A client that never retries and follows no redirect.
pub(crate) fn builder() -> ClientBuilder {
    choose_provider();
    Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .retry(reqwest::retry::never())
}

/// For `url` and what it leads to.
pub(crate) fn client_for(url: &Url, timeout: Duration) -> Result<Client, String> {
    let mut builder = builder().timeout(timeout);
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    if url.scheme() == "http" {
        builder = builder.tls_certs_only([]);
    }
    builder
        .build()
        .map_err(|it| format!("the HTTP client can't start: {}", root_cause(&it)))
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    crate::contract::oauth::is_loopback(url.host_str().unwrap_or_default())
}

pub(crate) fn root_cause(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |error| (*error).source());
    causes.last().unwrap_or(error).to_string()
}
