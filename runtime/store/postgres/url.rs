//! Where PostgreSQL is and how it is reached: its URL, and then libpq's variables.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::Duration;

use ::url::Url;
use percent_encoding::percent_decode_str;
use tokio_postgres::Config;
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

use super::tls::{self, Check};
use crate::store::error::{StoreError, Stored};

/// Each with the variable that stands in for it.
const PARAMETERS: [(&str, &str); 11] = [
    ("application_name", "PGAPPNAME"),
    ("dbname", "PGDATABASE"),
    ("host", "PGHOST"),
    ("options", "PGOPTIONS"),
    ("password", "PGPASSWORD"),
    ("port", "PGPORT"),
    ("sslcert", "PGSSLCERT"),
    ("sslkey", "PGSSLKEY"),
    ("sslmode", "PGSSLMODE"),
    ("sslrootcert", "PGSSLROOTCERT"),
    ("user", "PGUSER"),
];
const SOCKETS: [&str; 2] = ["/var/run/postgresql", "/tmp"];
/// How long a silent host is waited for.
const SILENCE: Duration = Duration::from_secs(10);

pub(super) struct Target {
    pub config: Config,
    pub tls: MakeRustlsConnect,
    /// Whether it is reached by a local socket or by loopback.
    pub is_local: bool,
}

/// No error repeats the URL or a part of it that could be a password.
pub(super) fn parse(url: &str) -> Stored<Target> {
    let stated = stated(url)?;
    let get = |name: &str| {
        let (_, variable) = PARAMETERS.iter().find(|it| it.0 == name)?;
        let found = stated.get(name).cloned();
        (found.or_else(|| std::env::var(variable).ok())).filter(|it| !it.is_empty())
    };
    let mut config = Config::new();
    let port = get("port")
        .map_or(Ok(5432), |it| it.parse())
        .map_err(|_| malformed())?;
    config.port(port).tcp_user_timeout(SILENCE);
    config.keepalives_idle(SILENCE).keepalives_interval(SILENCE);
    get("user").map(|it| config.user(it));
    get("password").map(|it| config.password(it));
    get("dbname").map(|it| config.dbname(it));
    get("options").map(|it| config.options(it));
    get("application_name").map(|it| config.application_name(it));

    let has_socket =
        |folder: &&str| std::fs::exists(format!("{folder}/.s.PGSQL.{port}")).unwrap_or(false);
    let host = get("host").unwrap_or_else(|| {
        SOCKETS
            .into_iter()
            .find(has_socket)
            .unwrap_or("localhost")
            .into()
    });
    let (host, is_socket) = (host.trim_matches(['[', ']']), host.starts_with('/'));
    let address = std::env::var("PGHOSTADDR")
        .ok()
        .and_then(|it| it.parse::<IpAddr>().ok());
    let address = address.filter(|_| !is_socket);
    config.host(host);
    address.map(|it| config.hostaddr(it));
    let is_local = match address.or_else(|| host.parse().ok()) {
        Some(address) => address.to_canonical().is_loopback(),
        None => is_socket || host.eq_ignore_ascii_case("localhost"),
    };

    let (mode, check) = match get("sslmode").map(|it| it.to_lowercase()).as_deref() {
        Some("disable" | "allow") => (SslMode::Disable, Check::Nothing),
        Some("prefer") => (SslMode::Prefer, Check::Nothing),
        Some("require") => (SslMode::Require, Check::Nothing),
        Some("verify-ca") => (SslMode::Require, Check::Authority),
        Some("verify-full") => (SslMode::Require, Check::AuthorityAndName),
        Some(_) if stated.contains_key("sslmode") => {
            let modes = "disable, prefer, require, verify-ca or verify-full";
            return Err(StoreError::Unusable(format!(
                "its `sslmode` is not {modes}"
            )));
        }
        _ if is_local => (SslMode::Prefer, Check::Nothing),
        // libpq's default sends the password to whoever answers.
        _ => (SslMode::Require, Check::AuthorityAndName),
    };
    config.ssl_mode(mode);
    let tls = tls::connector(check, get("sslrootcert"), get("sslcert").zip(get("sslkey")))?;
    Ok(Target {
        config,
        tls,
        is_local,
    })
}

fn malformed() -> StoreError {
    let form = "postgres://USER:PASSWORD@HOST:PORT/DATABASE";
    StoreError::Unusable(format!(
        "its URL is not of the form {form}; percent-encode the signs in a password"
    ))
}

/// The parameters that the URL gives, by its parts and then by its query.
fn stated(url: &str) -> Stored<HashMap<String, String>> {
    // With a bare `/`, `?` or `#` in it, a password would be read as a host or a database.
    let whole = |url: &Url| {
        let mut names = url.query_pairs().map(|(name, _)| name);
        url.fragment().is_none() && !url.path().contains('@') && !names.any(|it| it.contains('@'))
    };
    let url: Url = url.parse().ok().filter(whole).ok_or_else(malformed)?;
    let known = PARAMETERS.map(|it| it.0);
    if !url.query_pairs().all(|(name, _)| known.contains(&&*name)) {
        return Err(StoreError::Unusable(format!(
            "its URL has a parameter that is not one of {}",
            known.join(", ")
        )));
    }
    let port = url.port().map(|it| it.to_string()).unwrap_or_default();
    let parts = [
        ("user", url.username()),
        ("password", url.password().unwrap_or_default()),
        ("host", url.host_str().unwrap_or_default()),
        ("port", &port),
        ("dbname", url.path().trim_start_matches('/')),
    ];
    let parts = parts.into_iter().filter(|it| !it.1.is_empty());
    let parts = parts.map(|(name, it)| {
        (
            name.into(),
            percent_decode_str(it).decode_utf8_lossy().into(),
        )
    });
    Ok(parts.chain(url.query_pairs().into_owned()).collect())
}
