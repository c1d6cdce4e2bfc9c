//! Where Temporal is, and how it is reached: the engine's URL, and Temporal's own variables.

use temporalio_client::{ClientTlsOptions, ConnectionOptions, RetryOptions, TlsOptions, Url};

use crate::StartError;

const API_KEY: &str = "TEMPORAL_API_KEY";
const AUTHORITY: &str = "TEMPORAL_TLS_SERVER_CA_CERT_PATH";
const CERTIFICATE: &str = "TEMPORAL_TLS_CLIENT_CERT_PATH";
const KEY: &str = "TEMPORAL_TLS_CLIENT_KEY_PATH";

/// With the namespace. A key or a certificate turns TLS on, so that neither is sent in the clear.
pub(super) fn parse(url: &str) -> Result<(ConnectionOptions, String), StartError> {
    let malformed = || {
        let forms = "temporal://HOST:PORT/NAMESPACE, or for TLS as temporals://HOST:PORT/NAMESPACE";
        StartError(format!(
            "name the engine as {forms}; an API key goes in {API_KEY}"
        ))
    };
    let (is_secure, server, namespace) = split(url).ok_or_else(malformed)?;
    let identity = match (file(CERTIFICATE)?, file(KEY)?) {
        (Some(certificate), Some(key)) => Some(
            ClientTlsOptions::builder()
                .client_cert(certificate)
                .client_private_key(key)
                .build(),
        ),
        (None, None) => None,
        _ => {
            return Err(StartError(format!(
                "set both {CERTIFICATE} and {KEY}, or neither"
            )));
        }
    };
    let (api_key, authority) = (variable(API_KEY), file(AUTHORITY)?);
    // The client's own refusal would repeat it in the log.
    if (api_key.iter()).any(|key| !key.bytes().all(|it| it.is_ascii_graphic())) {
        return Err(StartError(format!(
            "{API_KEY} has a space or a sign that no key has"
        )));
    }
    let is_secure = is_secure || api_key.is_some() || authority.is_some() || identity.is_some();
    let tls = TlsOptions::builder()
        .maybe_server_root_ca_cert(authority)
        .maybe_client_tls_options(identity);
    let scheme = if is_secure { "https" } else { "http" };
    let address = Url::parse(&format!("{scheme}://{server}")).map_err(|_| malformed())?;
    let options = ConnectionOptions::new(address)
        .retry_options(RetryOptions::no_retries())
        .maybe_tls_options(is_secure.then(|| tls.build()))
        .maybe_api_key(api_key);
    Ok((options.build(), namespace.to_owned()))
}

/// Whether it asks for TLS, the server and the namespace, if the URL has these and no more.
fn split(url: &str) -> Option<(bool, &str, &str)> {
    let (scheme, rest) = url
        .split_once("://")
        .filter(|it| matches!(it.0, "temporal" | "temporals"))?;
    let (server, namespace) = rest.split_once('/')?;
    let plain = !url.contains(['@', '?', '#']) && !namespace.is_empty() && !namespace.contains('/');
    let (_, port) = server.rsplit_once(':').filter(|_| plain)?;
    port.parse::<u16>().ok()?;
    Some((scheme == "temporals", server, namespace))
}

fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?;
    Some(value.trim().to_owned()).filter(|it| !it.is_empty())
}

fn file(name: &str) -> Result<Option<Vec<u8>>, StartError> {
    let content = variable(name).map(std::fs::read).transpose();
    content.map_err(|error| StartError(format!("can't read the file in {name}: {error}")))
}
