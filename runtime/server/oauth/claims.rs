//! From what a token says to who holds it.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::jws::Jws;
use crate::app::{ISSUED, is_tenant};
use crate::contract::OAuth;
use crate::{Caller, CallerKind};

/// How far the issuer's clock may be ahead.
const SKEW_SECONDS: f64 = 10.0;
/// As in OpenID Connect.
const LONGEST_NAME: usize = 255;
/// Where issuers name the client: RFC 9068, OpenID Connect, Okta and Entra.
const CLIENT_CLAIMS: [&str; 4] = ["client_id", "azp", "cid", "appid"];

/// As JSON it is the credential's id, so a task knows its caller after the token has expired.
#[derive(Serialize, Deserialize)]
pub(super) struct Holder {
    name: String,
    tenant: Option<String>,
    kind: CallerKind,
    scopes: Vec<String>,
    claims: Map<String, Value>,
}

impl Holder {
    pub fn described_by(credential_id: &str) -> Option<Self> {
        serde_json::from_str(credential_id.strip_prefix(ISSUED)?).ok()
    }

    pub fn caller(self) -> Caller {
        let id = format!(
            "{ISSUED}{}",
            serde_json::to_string(&self).unwrap_or_default()
        );
        let caller = Caller::new(self.name, self.kind)
            .with_scopes(self.scopes)
            .with_claims(Value::from(self.claims));
        self.tenant
            .into_iter()
            .fold(caller.with_credential_id(id), Caller::with_tenant)
    }
}

/// An error ends the sentence "The token …". It repeats nothing of the token.
pub(super) fn holder(terms: &OAuth, jws: &Jws, now: f64) -> Result<Holder, String> {
    let claims = &jws.claims;
    let require = |holds: bool, why: &str| holds.then_some(()).ok_or_else(|| why.to_owned());
    let audiences = texts(&claims["aud"]);
    let clients = Vec::from_iter(CLIENT_CLAIMS.iter().filter_map(|it| claims.get(it)));
    require(claims["iss"] == terms.issuer, "is from another issuer")?;
    require(
        is_for_access(terms, jws, &audiences, &clients),
        "is no access token",
    )?;
    let is_ours = |it: &&str| bare(it) == bare(&terms.audience);
    require(audiences.iter().any(is_ours), "is for another audience")?;
    require(
        now < claims["exp"].as_f64().ok_or("has no expiry")?,
        "has expired",
    )?;
    let has_begun = claims
        .get("nbf")
        .is_none_or(|it| it.as_f64().is_some_and(|it| it <= now + SKEW_SECONDS));
    require(has_begun, "is not valid yet")?;
    require(
        claims.get("cnf").is_none(),
        "is bound to a key, and the service takes only bearer tokens",
    )?;

    let is_name = |it: &&str| it.len() <= LONGEST_NAME && is_tenant(it);
    let name = claims["sub"]
        .as_str()
        .filter(is_name)
        .filter(|it| *it != Caller::anonymous().name());
    let name = name.ok_or("has no `sub` that can name a caller")?;
    let tenant = |claim: &String| match &claims[claim] {
        Value::String(id) if is_name(&&**id) => Ok(id.clone()),
        Value::Number(id) if !id.is_f64() => Ok(id.to_string()),
        _ => Err(format!("names no tenant in the claim `{claim}`")),
    };
    let is_listed = |client: &&Value| terms.people.iter().any(|it| *client == it);
    // A client that signs in as itself has no person behind it, and `act` names whoever acts for one.
    let is_machine = clients
        .iter()
        .any(|it| *it == name.trim_end_matches("@clients"))
        || claims.get("act").is_some();
    let is_person = !clients.is_empty() && clients.iter().all(is_listed) && !is_machine;
    let scopes = texts(claims.get("scope").unwrap_or(&claims["scp"]));
    let kept = terms
        .claims
        .iter()
        .filter_map(|name| Some((name.clone(), claims.get(name)?.clone())));
    Ok(Holder {
        name: name.to_owned(),
        tenant: terms.tenant.as_ref().map(tenant).transpose()?,
        kind: if is_person {
            CallerKind::Human
        } else {
            CallerKind::Agent
        },
        scopes: scopes
            .iter()
            .flat_map(|it| it.split(' '))
            .filter(|it| !it.is_empty())
            .map(str::to_owned)
            .collect(),
        claims: kept.collect(),
    })
}

/// Few issuers mark an access token as RFC 9068 says, so whatever marks another kind refuses it.
fn is_for_access(
    terms: &OAuth,
    Jws { header, claims, .. }: &Jws,
    audiences: &[&str],
    clients: &[&Value],
) -> bool {
    let word = |holder: &Value, name| {
        Some(
            holder
                .get(name)?
                .as_str()
                .unwrap_or_default()
                .to_ascii_lowercase(),
        )
    };
    let is_marked = match word(header, "typ")
        .as_deref()
        .map(|it| it.trim_start_matches("application/"))
    {
        Some("at+jwt") => true,
        Some("jwt") | None => false,
        Some(_) => return false,
    };
    // Keycloak and Cognito say it in a claim.
    if let Some(kind) = word(claims, "typ").or(word(claims, "token_use")) {
        return matches!(&*kind, "bearer" | "access");
    }
    let has = |names: &[&str]| names.iter().any(|it| claims.get(it).is_some());
    let is_for_a_client = audiences.iter().any(|it| {
        clients.iter().any(|client| client == it) || terms.people.iter().any(|client| client == it)
    });
    !has(&["nonce", "at_hash", "c_hash", "s_hash", "events"])
        && (is_marked || has(&["scope", "scp"]) || !is_for_a_client)
}

/// A string, or those of a list.
fn texts(value: &Value) -> Vec<&str> {
    let all = value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice);
    all.iter().filter_map(Value::as_str).collect()
}

/// Without the slash that a client adds to a URL when it parses it.
pub(super) fn bare(url: &str) -> &str {
    url.strip_suffix('/').unwrap_or(url)
}
