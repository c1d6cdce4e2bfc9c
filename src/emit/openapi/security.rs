//! The security schemes, and what each operation requires of them.

use serde_json::{Map, Value, json};

use crate::emit::json::stated;
use crate::emit::markdown;
use crate::model::oauth::discovery_url;
use crate::model::{Auth, Contract, Descriptor};

pub fn schemes(contract: &Contract) -> Option<Value> {
    let all = contract.auths().flat_map(Auth::schemes);
    let mut named: Map<_, _> = all
        .filter_map(|it| Some((name(contract, it), scheme(it)?)))
        .collect();
    named.sort_keys();
    (!named.is_empty()).then(|| named.into())
}

/// It depends on no operation, so that the public document and the complete one agree.
fn name(contract: &Contract, scheme: &Auth) -> String {
    if contract.service.auth.schemes().next() == Some(scheme) {
        return "token".to_owned();
    }
    if let Auth::Oauth(_) = scheme {
        return "oauth".to_owned();
    }
    let place = if matches!(scheme, Auth::Header { .. }) {
        "header "
    } else {
        ""
    };
    let words = format!("{place}{}", scheme.summary().replace(':', ""));
    String::from_iter(words.chars().map(|c| match c {
        ' ' => ".".to_owned(),
        _ if c.is_ascii_alphanumeric() || "-_".contains(c) => c.to_string(),
        _ => format!("_{:x}", u32::from(c)),
    }))
}

fn scheme(auth: &Auth) -> Option<Value> {
    let key = |place| json!({"type": "apiKey", "in": place, "name": auth.name()});
    Some(match auth {
        Auth::None | Auth::All { .. } | Auth::Any { .. } => return None,
        Auth::Bearer | Auth::Basic => json!({"type": "http", "scheme": auth.name()}),
        Auth::Oauth(oauth) => json!({
            "type": "openIdConnect",
            "openIdConnectUrl": discovery_url(&oauth.issuer),
            "description": format!("An access token for the audience {}.", markdown::code(&oauth.audience)),
        }),
        Auth::Query { .. } => key("query"),
        Auth::Cookie { .. } => key("cookie"),
        Auth::Header { prefix, .. } => {
            let mut scheme = key("header");
            scheme["description"] =
                json!((!prefix.is_empty()).then(|| format!("`{prefix}`, a space and the token.")));
            stated(scheme)
        }
    })
}

/// Each alternative with each set of scopes, which its token has.
fn requirements(contract: &Contract, auth: &Auth, sets: &[Vec<&str>]) -> Vec<Value> {
    let each = auth.alternatives().into_iter().flat_map(|schemes| {
        sets.iter().map(move |set| {
            let scopes = std::iter::once(json!(set)).chain(std::iter::repeat(json!([])));
            schemes
                .iter()
                .map(|it| name(contract, it))
                .zip(scopes)
                .collect()
        })
    });
    each.collect()
}

pub fn of_service(contract: &Contract) -> Option<Vec<Value>> {
    Some(requirements(
        contract,
        &contract.service.auth,
        &[Vec::new()],
    ))
    .filter(|it| !it.is_empty())
}

/// `None` where it is the service's.
pub fn of_operation(contract: &Contract, op: &Descriptor) -> Option<Vec<Value>> {
    let usual = of_service(contract)?;
    let own = requirements(contract, contract.auth_of(op), &op.policy.scope_sets());
    let own = Vec::from_iter(
        op.policy
            .anonymous
            .then(|| json!({}))
            .into_iter()
            .chain(own),
    );
    (own != usual).then_some(own)
}
