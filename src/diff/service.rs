//! Changes to the settings, and to the errors that operations share.

use serde_json::Value;

use super::Both;
use super::change::{Change, Class, Entry, code, codes};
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
        entry.rest(json, "", &["dataSchema", "status"], &["title"]);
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
        &["auth", "name", "servers", "unknownMembers"],
        &wording,
    );
    entry.rest(
        json.at("auth"),
        "/auth",
        &["header", "prefix", "scheme"],
        &[],
    );
    if old.name != new.name {
        let (was, is) = (code(&old.name), code(&new.name));
        let message = format!("is renamed from {was} to {is}, as are its CLI, crate and variables");
        entry.add(Class::Breaking, "name-changed", "/name", message);
    }
    if old.servers != new.servers {
        let kept = old.servers.iter().all(|url| new.servers.contains(url));
        let same_default = old.servers.is_empty() || old.servers.first() == new.servers.first();
        let class = if kept && same_default {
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
    let (was, is) = (scheme(&old.auth), scheme(&new.auth));
    if was != is {
        let class = if new.auth == Auth::None {
            Class::Weakened
        } else {
            Class::Breaking
        };
        let message = format!("`auth` goes from {} to {}", code(&was), code(&is));
        entry.add(class, "auth-changed", "/auth", message);
    }
}

fn scheme(auth: &Auth) -> String {
    match auth {
        Auth::Header { header, prefix } => {
            let text = format!("{}: {prefix}", header.to_ascii_lowercase());
            text.trim_end().to_owned()
        }
        Auth::None => "none".to_owned(),
        Auth::Bearer => "bearer".to_owned(),
        Auth::Basic => "basic".to_owned(),
    }
}
