//! The base URL and the token, from flags, variables and the user's profiles.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use serde::Deserialize;

use super::console::usage;
use super::options::Options;
use super::{Console, login};
use crate::client::{origin, variable_for};
use crate::contract::{Auth, Contract, ServiceInfo};
use crate::{ClientConfig, Problem};

/// Where `serve` listens by default.
const LOCAL_SERVER: &str = "http://127.0.0.1:8080";

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Profile {
    #[serde(alias = "base-url")]
    base_url: Option<String>,
    token: Option<String>,
    /// The further credentials of `auth`, by name.
    #[serde(default)]
    credentials: BTreeMap<String, String>,
    /// For the servers that single operations have, by URL.
    #[serde(default)]
    servers: BTreeMap<String, Profile>,
}

impl Profile {
    /// What it lacks comes from `other`.
    fn or(self, mut other: Self) -> Self {
        // Secrets of two sources would be those of two callers.
        if self.token.is_some() || !self.credentials.is_empty() {
            (other.token, other.credentials) = (self.token, self.credentials);
        }
        for (url, own) in self.servers {
            let url = origin(&url).unwrap_or(url);
            let theirs = other
                .servers
                .extract_if(.., |it, _| origin(it).as_ref() == Some(&url))
                .next();
            other
                .servers
                .insert(url, own.or(theirs.unwrap_or_default().1));
        }
        Self {
            base_url: self.base_url.or(other.base_url),

            ..other
        }
    }

    fn config(self, url: &str) -> ClientConfig {
        let config = ClientConfig::new(self.base_url.as_deref().unwrap_or(url));
        let config = self.token.into_iter().fold(config, ClientConfig::token);
        let config = self
            .credentials
            .into_iter()
            .fold(config, |it, (name, secret)| it.credential(&name, secret));
        self.servers
            .into_iter()
            .fold(config, |it, (url, own)| it.server(&url, own.config(&url)))
    }
}

fn from_variables(contract: &Contract, variable: &dyn Fn(&str) -> Option<String>) -> Profile {
    let names = contract.auths().flat_map(Auth::schemes).map(Auth::name);
    let named =
        names.filter_map(|name| Some((name.to_owned(), variable(&variable_for("TOKEN", name))?)));
    let origins = contract
        .operations
        .iter()
        .filter_map(|op| origin(op.rest()?.server.as_ref()?));
    let servers = origins.filter_map(|origin| {
        let [base_url, token] =
            ["BASE_URL", "TOKEN"].map(|kind| variable(&variable_for(kind, &origin)));
        (base_url.is_some() || token.is_some()).then(|| {
            (
                origin,
                Profile {
                    base_url,
                    token,
                    ..Profile::default()
                },
            )
        })
    });
    Profile {
        base_url: variable("BASE_URL"),
        token: variable("TOKEN"),
        credentials: named.collect(),
        servers: servers.collect(),
    }
}

/// A flag beats a variable, so a profile that `--profile` names does too.
pub(super) fn config(
    contract: &Contract,
    options: &Options,
    console: &Console,
) -> Result<ClientConfig, Problem> {
    let service = &contract.service;
    let variable =
        |suffix: &str| (console.variables)(&service.variable(suffix)).filter(|v| !v.is_empty());
    let name = options.profile.clone().or_else(|| variable("PROFILE"));
    let (stored, from_variables) = (
        stored(service, name.as_deref(), console)?,
        from_variables(contract, &variable),
    );
    let mut profile = match options.profile {
        Some(_) => stored.or(from_variables),
        None => from_variables.or(stored),
    };
    profile.base_url = options.base_url.clone().or(profile.base_url);
    let is_chosen = profile.base_url.is_some();
    let declared = service.servers.first().filter(|it| !it.starts_with('/'));
    let mut config = profile.config(declared.map_or(LOCAL_SERVER, String::as_str));
    // Records that are read as the program runs would choose both the token and who gets it.
    if config.has_secret()
        && console.program.is_some()
        && !is_chosen
        && !options.dry_run
        && !config.is_local()
    {
        return Err(usage(format!(
            "The token is not sent to a host that only the records name; give `--base-url`, or set {}",
            service.variable("BASE_URL")
        )));
    }
    if service.auth.oauth().is_some() && !config.has_secret() {
        config = login::with_saved(config, service, console)?;
    }
    Ok(options
        .timeout
        .into_iter()
        .fold(config, ClientConfig::timeout))
}

/// The profile of this name, which must exist; with no name, `default` if it does.
fn stored(
    service: &ServiceInfo,
    name: Option<&str>,
    console: &Console,
) -> Result<Profile, Problem> {
    let Some(folder) = &console.configuration else {
        return match name {
            Some(name) => Err(usage(format!(
                "No configuration folder holds the profile `{name}`"
            ))),
            None => Ok(Profile::default()),
        };
    };
    let file = folder.join(&service.name).join("profiles.toml");
    let mut profiles = read(&file)?;
    let Some(name) = name else {
        return Ok(profiles.remove("default").unwrap_or_default());
    };
    profiles.remove(name).ok_or_else(|| {
        let file = file.display();
        usage(format!(
            "{file} has no profile `{name}`; add a table [{name}] with `base_url` and `token`"
        ))
    })
}

fn read(file: &Path) -> Result<BTreeMap<String, Profile>, Problem> {
    let text = match std::fs::read_to_string(file) {
        Ok(text) => text,
        Err(error) if error.kind() == ErrorKind::NotFound => String::new(),
        Err(error) => return Err(usage(format!("{}: {error}", file.display()))),
    };
    toml::from_str(&text).map_err(|error| {
        let before = error.span().and_then(|span| text.get(..span.start));
        let line = before.unwrap_or_default().split('\n').count();
        // The parser's own words may quote a token.
        usage(format!(
            "{}:{line}: a profile is a TOML table [NAME] with the quoted strings `base_url` and `token`",
            file.display()
        ))
    })
}
