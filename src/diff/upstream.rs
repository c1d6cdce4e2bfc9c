//! Changes to how a gateway reaches its upstream.

use Class::{Compatible, Risky, Weakened};

use super::Both;
use super::change::{Class, Entry, codes};
use super::rules::goes;
use crate::model::{Auth, Descriptor, Upstream};

pub(super) fn of_operation(op: Both<&Descriptor>, entry: &mut Entry) {
    let key = op.map(|it| it.policy.upstream_key.clone());
    if key.old != key.new {
        // With one, a mutation is sent again.
        let class = if key.new.is_some() { Weakened } else { Risky };
        entry.add(
            class,
            "upstream-key-changed",
            "/upstreamKey",
            goes("upstreamKey", key),
        );
    }
    if let (Some(old), Some(new)) = (op.old.rest(), op.new.rest()) {
        let route = Both {
            old: &old.upstream,
            new: &new.upstream,
        };
        changed(
            Risky,
            "/bindings/rest/upstream/server",
            route.map(|it| it.server.clone()),
            entry,
        );
        changed(
            Risky,
            "/bindings/rest/upstream/auth",
            route.map(|it| it.auth.as_ref().map(Auth::summary)),
            entry,
        );
    }
}

pub(super) fn of_service(stated: Both<Option<&Upstream>>, entry: &mut Entry) {
    if stated.old.is_some() != stated.new.is_some() {
        let message = if stated.new.is_some() {
            "now has an `upstream`"
        } else {
            "no longer has an `upstream`"
        };
        entry.add(
            Risky,
            "upstream-changed",
            "/upstream",
            format!("{message}, which decides whether tools promise their outputs"),
        );
    }
    changed(
        Risky,
        "/upstream/auth",
        stated.map(|it| it?.auth.as_ref().map(Auth::summary)),
        entry,
    );
    let is_lost = |route: &&String| stated.new.is_none_or(|it| !it.reserved.contains(route));
    let lost = Vec::from_iter(
        stated
            .old
            .iter()
            .flat_map(|it| &it.reserved)
            .filter(is_lost),
    );
    if !lost.is_empty() {
        entry.add(
            Weakened,
            "upstream-changed",
            "/upstream/reserved",
            format!("a parameter may now spell {}", codes(&lost)),
        );
    }
    let headers = [
        (
            "/upstream/callerHeader",
            stated.map(|it| it?.caller_header.clone()),
        ),
        (
            "/upstream/tenantHeader",
            stated.map(|it| it?.tenant_header.clone()),
        ),
    ];
    for (pointer, header) in headers {
        // The upstream may trust the old one, which a field is now free to take.
        changed(
            if header.old.is_some() {
                Weakened
            } else {
                Compatible
            },
            pointer,
            header,
            entry,
        );
    }
}

fn changed(class: Class, pointer: &str, value: Both<Option<String>>, entry: &mut Entry) {
    if value.old != value.new {
        let key = pointer.rsplit('/').next().unwrap_or_default();
        entry.add(
            class,
            "upstream-changed",
            pointer,
            goes(&format!("upstream.{key}"), value),
        );
    }
}
