//! Reads `auth.oauth`.

use super::read::every;
use super::report::Report;
use crate::diagnostic::{Code, quote};
use crate::load::Node;
use crate::model::oauth::{is_protected, is_scope};
use crate::model::{OAuth, is_base_url};

const KEYS: [&str; 6] = ["issuer", "audience", "people", "tenant", "scopes", "claims"];

pub(super) fn read(node: &Node, report: &mut Report) -> Option<OAuth> {
    let keys = report.keys(node, "`oauth`", &KEYS)?;
    let issuer = keys
        .need("issuer", "https://login.example.com", report)
        .and_then(|it| issuer(it, report));
    let audience = keys
        .need("audience", "https://api.example.com", report)
        .and_then(|it| word(it, "an audience", report));
    let people = keys.or("people", Vec::new(), |node| {
        words(node, "a client's id", report)
    });
    // It has no default, since a wrong `none` would put all tenants together.
    let tenant = keys
        .need("tenant", "org_id", report)
        .and_then(|it| word(it, "a claim's name", report));
    let scopes = keys.optional("scopes", |node| words(node, "a scope", report));
    let claims = keys.or("claims", Vec::new(), |node| {
        words(node, "a claim's name", report)
    });
    let oauth = OAuth {
        issuer: issuer?,
        audience: audience?,
        people: people?,
        tenant: Some(tenant?).filter(|it| it != "none"),
        scopes: scopes?,
        claims: claims?,
    };
    match oauth.audience_fault() {
        Some((fault, help)) => report.refuse(Code::Contradiction, keys.at("audience"), fault, help),
        None => Some(oauth),
    }
}

fn issuer(node: &Node, report: &mut Report) -> Option<String> {
    let url = report.text(node)?;
    if is_base_url(url) && is_protected(url) && !url.contains("/.well-known/") {
        return Some(url.to_owned());
    }
    let help = "write the `iss` of its tokens: `https://`, a host, and a path if there is \
                one. `http://` will do on loopback";
    report.refuse(
        Code::InvalidValue,
        &node.at,
        format!("{} is not an issuer's URL", quote(url)),
        help,
    )
}

fn word(node: &Node, what: &str, report: &mut Report) -> Option<String> {
    match report.text(node)? {
        text if is_scope(text) => Some(text.to_owned()),
        other => report.invalid_name(
            other,
            &node.at,
            what,
            "use printable ASCII, with no space, quote or backslash",
        ),
    }
}

fn words(node: &Node, what: &str, report: &mut Report) -> Option<Vec<String>> {
    report.names(node)?;
    every(node.items().iter().map(|it| word(it, what, report)))
}
