//! Signs in with this machine's browser: a code with PKCE, which returns to a port on loopback.

use std::collections::HashMap;
use std::process::{Command, Stdio};
use std::time::Duration;

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use ring::digest::{SHA256, digest};
use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use uuid::Uuid;

use super::grant::{Asking, Login, Refusal, unreached};
use crate::Problem;
use crate::cli::console::{Console, usage};
use crate::contract::problem::Kind;

const PATIENCE: Duration = Duration::from_secs(10 * 60);
const LONGEST_HEAD: u64 = 64 << 10;

type Query = HashMap<String, String>;

pub(super) async fn sign_in(
    asking: Asking,
    port: u16,
    console: &mut Console<'_>,
) -> Result<Login, Problem> {
    let login = &asking.login;
    let deaf = |error| {
        usage(format!(
            "The browser's answer can't be awaited on port {port}: {error}"
        ))
    };
    let listener = TcpListener::bind(("127.0.0.1", port)).await.map_err(deaf)?;
    let redirect = format!("http://{}/callback", listener.local_addr().map_err(deaf)?);
    let [state, verifier] =
        [(); 2].map(|()| format!("{}{}", Uuid::new_v4().simple(), Uuid::new_v4().simple()));
    let page = asking
        .endpoints
        .authorization_endpoint
        .as_ref()
        .and_then(|it| it.parse::<reqwest::Url>().ok());
    let mut page =
        page.ok_or_else(|| unreached(&login.issuer, "it has no `authorization_endpoint`"))?;
    (page.query_pairs_mut())
        .extend_pairs([
            login.client(),
            ("response_type", "code"),
            ("redirect_uri", &redirect),
            ("state", &state),
        ])
        .append_pair(
            "code_challenge",
            &BASE64_URL_SAFE_NO_PAD.encode(digest(&SHA256, verifier.as_bytes())),
        )
        .append_pair("code_challenge_method", "S256")
        .extend_pairs(asking.parameters())
        // OpenID Connect gives a refresh token only after it.
        .extend_pairs(asking.stays.then_some(("prompt", "consent")));
    match console.attended {
        true => {
            console.tell(format_args!("Sign in at {page}"));
            open(page.as_str(), console);
        }
        false => console.tell(json!({"open": page.as_str()})),
    }

    let answer = tokio::time::timeout(PATIENCE, returned(&listener, &state)).await;
    let answer = answer
        .map_err(|_| Kind::Unauthenticated.because("Nobody signed in within ten minutes"))?
        .map_err(deaf)?;
    let text = |name: &str| answer.get(name).map(String::as_str);
    let code = match (text("error"), text("code")) {
        _ if text("iss").is_some_and(|it| it != login.issuer) => {
            Err(Refusal::new("the answer is another issuer's", None))
        }
        (None, Some(code)) => Ok(code),
        (error, _) => Err(Refusal::new(
            error.unwrap_or("no code"),
            text("error_description"),
        )),
    };
    let grant = [
        ("grant_type", "authorization_code"),
        ("code", code.map_err(|it| it.problem())?),
        ("redirect_uri", &redirect),
        ("code_verifier", &verifier),
    ];
    login.redeem(&grant).await?.map_err(|it| it.problem())
}

/// The URL has been shown, so a failure costs the person only a click.
fn open(url: &str, console: &Console) {
    let usual = match std::env::consts::OS {
        "macos" => vec!["open"],
        "windows" => vec!["rundll32", "url.dll,FileProtocolHandler"],
        _ => vec!["xdg-open"],
    };
    let chosen = (console.variables)("BROWSER").filter(|it| !it.is_empty());
    let words = chosen.as_deref().map_or(usual, |it| vec![it]);
    let mut command = Command::new(words[0]);
    let _shown = command
        .args(&words[1..])
        .arg(url)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .spawn();
}

/// The query of the first request that has `state`. A browser opens connections that it never uses.
async fn returned(listener: &TcpListener, state: &str) -> std::io::Result<Query> {
    let mut visits = FuturesUnordered::new();
    loop {
        tokio::select! {
            accepted = listener.accept() => visits.push(answer(accepted?.0, state)),
            Some(visit) = visits.next() => if let Some(query) = visit {
                return Ok(query);
            },
        }
    }
}

async fn answer(mut stream: TcpStream, state: &str) -> Option<Query> {
    let mut lines = BufReader::new((&mut stream).take(LONGEST_HEAD)).lines();
    let first = lines.next_line().await.ok()??;
    while !lines.next_line().await.ok()??.is_empty() {}
    let query = first
        .split(' ')
        .nth(1)?
        .strip_prefix("/callback?")
        .unwrap_or_default();
    let query: Query = form_urlencoded::parse(query.as_bytes())
        .into_owned()
        .collect();
    let is_ours = query.get("state").is_some_and(|it| it == state);
    let (status, text) = match is_ours {
        true => (
            "200 OK",
            "You can close this tab, and go back to the terminal.",
        ),
        false => (
            "404 Not Found",
            "This is not the sign-in that the terminal waits for.",
        ),
    };
    let response = format!(
        "HTTP/1.1 {status}\r\ncontent-type: text/plain\r\ncontent-length: {}\r\nconnection: close\r\n\r\n{text}",
        text.len()
    );
    let _or_it_has_left = stream.write_all(response.as_bytes()).await;
    is_ours.then_some(query)
}
