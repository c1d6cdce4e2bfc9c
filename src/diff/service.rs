//! Changes to the settings, and to the errors that operations share.

use std::collections::BTreeSet;

use serde_json::Value;

use super::Both;
use super::change::{Change, Class, Entry, Interface, code, codes};
use crate::model::problem::Kind;
use crate::model::{Auth, Contract, Descriptor, Model, ServiceInfo, Subject};

pub(super) fn compare(
    contracts: Both<&Contract>,
    json: Both<&Value>,
    kept: &[Both<&Descriptor>],
    model: &Model,
    changes: &mut Vec<Change>,
) {
    let users = kept.iter().map(|op| op.new).filter(|op| !op.is_built_in());
    let mut entry = Entry::new(Subject::Service, &users.collect::<Vec<_>>(), model, changes);
    let judged = [
        "$defs",
        "errors",
        "format",
        "internal",
        "operations",
        "service",
    ];
    entry.rest(json, "", &judged, &[]);
    settings(
        contracts.map(|it| &it.service),
        json.at("service"),
        &mut entry,
    );

    let has_own = |op: &&Both<&Descriptor>| {
        [op.old, op.new]
            .iter()
            .any(|it| it.rest().is_some_and(|it| it.auth.is_some()))
    };
    for op in kept.iter().filter(has_own) {
        if let Some((class, message)) = auth(Both {
            old: contracts.old.auth_of(op.old),
            new: contracts.new.auth_of(op.new),
        }) {
            Entry::of(op.new, model, changes).add_on(
                &[Interface::Rest],
                class,
                "auth-changed",
                "/bindings/rest/auth",
                message,
            );
        }
    }
    let added = contracts.new.errors.keys();
    let added = added.filter(|name| !contracts.old.errors.contains_key(*name));
    for name in contracts.old.errors.keys().chain(added) {
        let json = json.at("errors").at(name);
        let status = contracts.map(|it| status(it, name));
        // One that comes or goes is told by the operations that list it.
        if !json.differ() || status.old.is_none() || status.new.is_none() {
            continue;
        }
        let raises =
            |op: &&Both<&Descriptor>| [op.old, op.new].iter().all(|it| it.errors.contains(name));
        let reached: Vec<_> = kept.iter().filter(raises).map(|op| op.new).collect();
        let mut entry = Entry::new(Subject::Error(name.clone()), &reached, model, changes);
        let lost = if reached.is_empty() {
            Class::Compatible
        } else {
            Class::Breaking
        };
        entry.rest(
            json,
            "",
            &["contentType", "covers", "dataSchema", "status"],
            &["title"],
        );
        for key in ["contentType", "covers"]
            .into_iter()
            .filter(|key| json.at(key).differ())
        {
            entry.add(
                lost,
                "wire-changed",
                &format!("/{key}"),
                format!("changes its `{key}`"),
            );
        }
        if let (Some(was), Some(is), true) = (status.old, status.new, status.differ()) {
            let message = format!("has the status {is} in place of {was}");
            entry.add(lost, "status-changed", "/status", message);
        }
        let data = json.map(|error| error.get("dataSchema").is_some());
        let (class, message) = match (data.old, data.new) {
            (true, false) => (lost, "no longer has data"),
            (false, true) => (Class::Compatible, "now has data"),
            _ => continue,
        };
        entry.add(
            class,
            "error-data-changed",
            "/dataSchema",
            message.to_owned(),
        );
    }
}

fn status(contract: &Contract, name: &str) -> Option<u16> {
    let standard = || Some(Kind::of_records().find(|it| it.code == name)?.status);
    contract
        .errors
        .get(name)
        .map(|it| it.status)
        .or_else(standard)
}

fn settings(Both { old, new }: Both<&ServiceInfo>, json: Both<&Value>, entry: &mut Entry) {
    let wording = ["description", "title", "version"];
    entry.rest(
        json,
        "",
        &["auth", "name", "servers", "unknownMembers", "upstream"],
        &wording,
    );
    entry.rest(
        json.at("auth"),
        "/auth",
        &[
            "all", "any", "audience", "claims", "cookie", "header", "issuer", "people", "prefix",
            "query", "scheme", "scopes", "tenant",
        ],
        &[],
    );
    super::upstream::of_service(
        Both {
            old: old.upstream.as_ref(),
            new: new.upstream.as_ref(),
        },
        entry,
    );
    if old.name != new.name {
        let (was, is) = (code(&old.name), code(&new.name));
        let message = format!("is renamed from {was} to {is}, as are its CLI, crate and variables");
        entry.add(Class::Breaking, "name-changed", "/name", message);
    }
    if old.servers != new.servers {
        let kept = old.servers.iter().all(|url| new.servers.contains(url));
        let same_default = old.servers.is_empty() || old.servers.first() == new.servers.first();
        let class = if old.prefix() != new.prefix() {
            Class::Breaking
        } else if kept && same_default {
            Class::Compatible
        } else {
            Class::Risky
        };
        let message = match new.servers.as_slice() {
            [] => "no longer lists `servers`".to_owned(),
            servers => format!("`servers` now lists {}", codes(servers)),
        };
        entry.add(class, "servers-changed", "/servers", message);
    }
    if old.unknown_members != new.unknown_members {
        // The inputs that it closes are breaking changes of their own.
        let class = if new.unknown_members.are_allowed() {
            Class::Weakened
        } else {
            Class::Compatible
        };
        let (was, is) = (old.unknown_members.word(), new.unknown_members.word());
        let message = format!("`unknownMembers` goes from `{was}` to `{is}`");
        entry.add(class, "unknown-members-changed", "/unknownMembers", message);
    }
    if let Some((class, message)) = auth(Both {
        old: &old.auth,
        new: &new.auth,
    }) {
        entry.add(class, "auth-changed", "/auth", message);
    }
    if let Some((old, new)) = old.auth.oauth().zip(new.auth.oauth()) {
        super::oauth::compare(Both { old, new }, entry);
    }
}

/// The class of a change to `auth`, and its words. Another place for the same token opens nothing.
pub(super) fn auth(Both { old, new }: Both<&Auth>) -> Option<(Class, String)> {
    let spelt = |scheme: &Auth| match scheme {
        Auth::Header { header, prefix } => format!("{}: {prefix}", header.to_ascii_lowercase()),
        Auth::Oauth(_) => "oauth".to_owned(),
        other => other.summary(),
    };
    let sets = |auth: &Auth| {
        Vec::from_iter(
            auth.alternatives()
                .into_iter()
                .map(|it| Vec::from_iter(it.iter().map(spelt))),
        )
    };
    let (was, is) = (sets(old), sets(new));
    let fewest = |sets: &[Vec<String>]| sets.iter().map(Vec::len).min();
    let drops_one = is.iter().any(|set| {
        was.iter()
            .any(|it| it.len() > set.len() && set.iter().all(|one| it.contains(one)))
            && !was.contains(set)
    });
    // An issuer admits other callers than the service's own authenticator does.
    let judges = |auth: &Auth| BTreeSet::from_iter(auth.schemes().map(|it| it.oauth().is_some()));
    let class = match () {
        () if was == is => return None,
        () if fewest(&is) < fewest(&was) || drops_one => Class::Weakened,
        () if !was.is_empty() && judges(new).difference(&judges(old)).next().is_some() => {
            Class::Weakened
        }
        () if was.is_empty() || !was.iter().all(|it| is.contains(it)) => Class::Breaking,
        () if was.first() == is.first() => Class::Compatible,
        // Clients put their token in the first.
        () => Class::Risky,
    };
    Some((
        class,
        format!(
            "`auth` goes from {} to {}",
            code(&old.summary()),
            code(&new.summary())
        ),
    ))
}
