//! The base URL and the token, from flags, variables and the user's profiles.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::path::Path;

use serde::Deserialize;

use super::Console;
use super::console::usage;
use super::options::Options;
use crate::contract::ServiceInfo;
use crate::{ClientConfig, Problem};

/// Where `serve` listens by default.
const LOCAL_SERVER: &str = "http://127.0.0.1:8080";

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields)]
struct Profile {
    #[serde(alias = "base-url")]
    base_url: Option<String>,
    token: Option<String>,
}

/// A flag beats a variable, so a profile that `--profile` names does too.
pub(super) fn config(
    service: &ServiceInfo,
    options: &Options,
    console: &Console,
) -> Result<ClientConfig, Problem> {
    let variable =
        |suffix| (console.variables)(&service.variable(suffix)).filter(|v| !v.is_empty());
    let from_variables = Profile {
        base_url: variable("BASE_URL"),
        token: variable("TOKEN"),
    };
    let name = options.profile.clone().or_else(|| variable("PROFILE"));
    let stored = stored(service, name.as_deref(), console)?;
    let (first, second) = match options.profile {
        Some(_) => (stored, from_variables),
        None => (from_variables, stored),
    };
    let base_url = options
        .base_url
        .clone()
        .or(first.base_url)
        .or(second.base_url);
    let url = base_url.as_ref().or(service.servers.first());
    let mut config = ClientConfig::new(url.map_or(LOCAL_SERVER, String::as_str));
    if let Some(token) = first.token.or(second.token) {
        // Records that are read as the program runs would choose both the token and who gets it.
        if console.program.is_some() && base_url.is_none() && !options.dry_run && !config.is_local()
        {
            return Err(usage(format!(
                "The token is not sent to a host that only the records name; give `--base-url`, or set {}",
                service.variable("BASE_URL")
            )));
        }
        config = config.token(token);
    }
    if let Some(timeout) = options.timeout {
        config = config.timeout(timeout);
    }
    Ok(config)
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
