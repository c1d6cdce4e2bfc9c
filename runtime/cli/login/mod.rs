//! `ops login` and `ops logout`, and the token that they leave for other commands.

mod browser;
mod device;
mod grant;
mod saved;

use std::sync::Arc;

use clap::{Arg, ArgAction, ArgMatches, value_parser};
use serde::Deserialize;
use serde_json::json;

use self::grant::{Asking, Login};
use self::saved::Saved;
use super::console::{Console, usage};
use crate::client::origin;
use crate::contract::ServiceInfo;
use crate::contract::names::RESOURCE_METADATA;
use crate::contract::oauth::is_protected;
use crate::issuer::{self, Issuer, Resource};
use crate::{ClientConfig, Problem};

/// OpenID Connect's scope for a refresh token.
const OFFLINE: &str = "offline_access";

pub(super) fn arguments() -> Vec<Arg> {
    let flag = |name: &'static str, help| Arg::new(name).long(name).help(help);
    vec![
        flag("device", "Sign in with a code, in a browser on any machine")
            .action(ArgAction::SetTrue),
        flag(
            "scope",
            "Ask for this scope in place of the usual ones; repeat it for more",
        )
        .value_name("SCOPE")
        .action(ArgAction::Append),
        flag(
            "client",
            "The CLI's id at the issuer, if not the one that the service names",
        )
        .value_name("ID"),
        flag(
            "audience",
            "The server's audience, if that is a name and not the contract's",
        )
        .value_name("NAME"),
        flag(
            "port",
            "The port on 127.0.0.1 that the browser returns to [default: any]",
        )
        .value_name("PORT")
        .value_parser(value_parser!(u16))
        .conflicts_with("device"),
    ]
}

/// The file is read for each request, so that a bridge which runs for long follows it.
pub(super) fn with_saved(
    config: ClientConfig,
    service: &ServiceInfo,
    console: &Console,
) -> Result<ClientConfig, Problem> {
    let Some(folder) = &console.configuration else {
        return Ok(config);
    };
    let saved = Arc::new(Saved::at(folder, service, &config.home(service)?));
    Ok(config.token_source(move || {
        let saved = Arc::clone(&saved);
        async move { saved.token().await }
    }))
}

fn saved(service: &ServiceInfo, home: &str, console: &Console) -> Result<Saved, Problem> {
    let folder = console
        .configuration
        .as_ref()
        .ok_or_else(|| usage("There is no configuration folder to keep tokens in"))?;
    Ok(Saved::at(folder, service, home))
}

/// What the service at `home` says of itself. It may be another deployment than the contract's.
async fn metadata(home: &str) -> Result<Resource, Problem> {
    let url = format!("{home}{RESOURCE_METADATA}")
        .parse()
        .ok()
        .filter(|_| is_protected(home));
    let url =
        url.ok_or_else(|| usage("Signing in needs a base URL with https://, or one on loopback"))?;
    let asking = async {
        issuer::ask(crate::outbound::client_for(&url, issuer::PATIENCE)?.get(url.clone())).await
    };
    let (status, body) = asking
        .await
        .map_err(|it| Problem::unavailable(format!("{home} was not reached: {it}")))?;
    let found = Resource::deserialize(body).map_err(|_| {
        usage(format!(
            "{home} names no issuer to sign in at (status {status})"
        ))
    })?;
    // Or any server could have its visitors fetch it a token for another.
    if origin(&found.resource) != origin(home) {
        return Err(usage(format!(
            "{home} asks for tokens that are meant for {:?}. Use that base URL, or \
             start the server with `--audience {home}`",
            found.resource
        )));
    }
    Ok(found)
}

pub(super) async fn sign_in(
    service: &ServiceInfo,
    home: &str,
    flags: &ArgMatches,
    console: &mut Console<'_>,
) -> Result<(), Problem> {
    let (saved, found) = (saved(service, home, console)?, metadata(home).await?);
    let expected = flags
        .get_one::<String>("audience")
        .or(service.auth.oauth().map(|it| &it.audience));
    if let Some(audience) = found.audience.as_ref().filter(|it| Some(*it) != expected) {
        return Err(usage(format!(
            "{home} asks for tokens that are meant for {audience:?}. If that is its own \
             audience, say so with `--audience`"
        )));
    }
    let client = flags
        .get_one::<String>("client")
        .or(found.people.as_ref().map(|it| &it.cli));
    let client = client.ok_or_else(|| {
        usage("The service lists no client under `people`; give one with `--client`")
    })?;
    let name = found
        .authorization_servers
        .first()
        .map_or("", String::as_str);
    let issuer = Issuer::new(name)
        .map_err(|it| usage(format!("The service's issuer can't be used: {it}")))?;
    let endpoints = issuer
        .discover()
        .await
        .map_err(|it| grant::unreached(name, &it))?;
    let mut scopes = match flags.get_many::<String>("scope") {
        Some(given) => given.cloned().collect(),
        None => found
            .people
            .as_ref()
            .map_or(&found.scopes_supported, |it| &it.scopes)
            .clone(),
    };
    let stays = endpoints
        .scopes_supported
        .iter()
        .flatten()
        .any(|it| it == OFFLINE);
    scopes.extend((stays && !scopes.iter().any(|it| it == OFFLINE)).then(|| OFFLINE.to_owned()));
    let resource = found.audience.is_none().then(|| found.resource.clone());
    let asking = Asking {
        audience: found.audience.clone().unwrap_or(found.resource.clone()),
        scope: scopes.join(" "),
        stays,
        login: Login::new(&endpoints, client, resource)?,
        endpoints,
    };
    let mut login = match flags.get_flag("device") {
        true => device::sign_in(asking, console).await?,
        false => {
            browser::sign_in(asking, flags.get_one("port").copied().unwrap_or(0), console).await?
        }
    };
    let locked = saved.lock().await?;
    login.succeed(saved.read().ok().flatten());
    locked.write(&login)?;
    let variable = service.variable("TOKEN");
    if (console.variables)(&variable).is_some_and(|it| !it.is_empty()) {
        console.tell(
            json!({"warning": format!("{variable} is set, and is used in place of this login.")}),
        );
    }
    console.print(&json!({"signedIn": true, "baseUrl": home, "issuer": login.issuer}))
}

pub(super) async fn sign_out(
    service: &ServiceInfo,
    home: &str,
    console: &mut Console<'_>,
) -> Result<(), Problem> {
    let saved = saved(service, home, console)?;
    let locked = saved.lock().await?;
    let login = saved.read().ok().flatten();
    locked.delete()?;
    let mut is_revoked = false;
    if let Some(login) = login {
        is_revoked = login.revoke().await;
    }
    console.print(&json!({"signedIn": false, "baseUrl": home, "revoked": is_revoked}))
}
