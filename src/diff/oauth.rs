//! Changes within `auth.oauth`.

use super::Both;
use super::change::{Class, Entry, code, codes};
use crate::model::OAuth;

pub(super) fn compare(Both { old, new }: Both<&OAuth>, entry: &mut Entry) {
    let OAuth {
        issuer,
        audience,
        people,
        tenant,
        scopes,
        claims,
    } = new;
    let mut add = |class, message| entry.add(class, "auth-changed", "/auth", message);
    let claim = |it: &Option<String>| it.clone().unwrap_or("none".into());
    // Each lets in other tokens, or makes other callers of the same ones.
    for (key, was, is) in [
        ("issuer", &old.issuer, issuer),
        ("audience", &old.audience, audience),
        ("tenant", &claim(&old.tenant), &claim(tenant)),
    ] {
        if was != is {
            add(
                Class::Weakened,
                format!("`oauth.{key}` goes from {} to {}", code(was), code(is)),
            );
        }
    }
    let beyond = |all: &[String], others: &[String]| {
        Vec::from_iter(all.iter().filter(|it| !others.contains(it)).cloned())
    };
    for (class, names, what) in [
        (
            Class::Weakened,
            beyond(people, &old.people),
            "the tokens of these clients now stand for a person",
        ),
        (
            Class::Breaking,
            beyond(&old.people, people),
            "the tokens of these clients no longer stand for a person",
        ),
        (
            Class::Compatible,
            beyond(claims, &old.claims),
            "the application is now shown these claims",
        ),
        (
            Class::Risky,
            beyond(&old.claims, claims),
            "the application is no longer shown these claims",
        ),
    ] {
        if !names.is_empty() {
            add(class, format!("{what}: {}", codes(&names)));
        }
    }
    if old.scopes != *scopes {
        add(
            Class::Risky,
            "the console and the CLI ask for other scopes".to_owned(),
        );
    }
}
