//! Signs in with a code that a person enters on any machine, as in RFC 8628.

use std::time::Duration;

use serde::Deserialize;
use serde_json::json;

use super::grant::{Asking, Login, Refusal, unreached};
use crate::Problem;
use crate::cli::console::{Console, usage};

const GRANT: &str = "urn:ietf:params:oauth:grant-type:device_code";
const STEP: Duration = Duration::from_secs(5);

#[derive(Deserialize)]
struct Begun {
    device_code: String,
    user_code: String,
    verification_uri: String,
    verification_uri_complete: Option<String>,
    expires_in: u32,
    interval: Option<u32>,
}

pub(super) async fn sign_in(asking: Asking, console: &mut Console<'_>) -> Result<Login, Problem> {
    let (login, url) = (
        &asking.login,
        &asking.endpoints.device_authorization_endpoint,
    );
    let url = url
        .as_ref()
        .ok_or_else(|| usage("The issuer has no device flow; leave out `--device`"))?;
    let begun = login
        .post(url, &asking.parameters())
        .await?
        .map_err(|it| it.problem())?;
    let begun = Begun::deserialize(begun)
        .map_err(|_| unreached(&login.issuer, "it gave no device code"))?;
    let (page, code) = (
        begun
            .verification_uri_complete
            .unwrap_or(begun.verification_uri),
        begun.user_code,
    );
    match console.attended {
        true => console.tell(format_args!(
            "Open {} and give the code {}",
            page.escape_debug(),
            code.escape_debug()
        )),
        false => console.tell(json!({"open": page, "code": code})),
    }
    let mut pause = begun
        .interval
        .map_or(STEP, |it| Duration::from_secs(it.max(1).into()));
    let polling = async {
        loop {
            tokio::time::sleep(pause).await;
            match login
                .redeem(&[("grant_type", GRANT), ("device_code", &begun.device_code)])
                .await
            {
                Ok(Err(refusal)) if refusal.code == "authorization_pending" => {}
                Ok(Err(refusal)) if refusal.code != "slow_down" => return Err(refusal),
                Ok(Ok(login)) => return Ok(login),
                Ok(Err(_)) | Err(_) => pause += STEP,
            }
        }
    };
    let ended = tokio::time::timeout(Duration::from_secs(begun.expires_in.into()), polling).await;
    ended
        .unwrap_or_else(|_| Err(Refusal::new("expired_token", None)))
        .map_err(|it| it.problem())
}
