//! Changes to rules and rate limits, and to how a gateway reaches its upstream.
//!
//! Two expressions are not compared for their meaning, so any change to one may loosen it.

use Class::{Breaking, Compatible, Risky, Weakened};

use super::Both;
use super::change::{Class, Entry, code, codes};
use crate::model::{Approval, Auth, Denial, Descriptor, RateLimit, Terms, Upstream};

pub(super) fn compare(op: Both<&Descriptor>, entry: &mut Entry) {
    let policy = op.map(|op| &op.policy);
    denials(policy.map(|it| &*it.rules.deny), entry);
    // A new one takes the place of "every agent's call", or of `cost`, if the record had that.
    let in_place = [
        (
            "hold",
            policy.map(|it| &it.rules.hold),
            policy.old.approval != Approval::Never,
        ),
        (
            "price",
            policy.map(|it| &it.rules.price),
            policy.old.cost.is_some(),
        ),
    ];
    for (key, rule, had_one) in in_place.into_iter().filter(|it| it.1.differ()) {
        let class = if had_one { Weakened } else { Breaking };
        entry.add(
            class,
            "rule-changed",
            &format!("/rules/{key}"),
            goes(key, rule.map(Option::clone)),
        );
    }
    rate(policy, entry);
    let key = policy.map(|it| it.upstream_key.clone());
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

pub(super) fn upstream(stated: Both<Option<&Upstream>>, entry: &mut Entry) {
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

fn goes(key: &str, value: Both<Option<String>>) -> String {
    let [was, is] = [value.old, value.new].map(|it| it.map_or("none".to_owned(), |it| code(&it)));
    format!("`{key}` goes from {was} to {is}")
}

fn denials(Both { old, new }: Both<&[Denial]>, entry: &mut Entry) {
    let twin =
        |among: &'_ [Denial], of: &Denial| among.iter().any(|it| it.condition == of.condition);
    for lost in old.iter().filter(|it| !twin(new, it)) {
        entry.add(
            Weakened,
            "rule-removed",
            "/rules/deny",
            format!("no longer denies a call if {}", code(&lost.condition)),
        );
    }
    for (index, denial) in new.iter().enumerate().filter(|(_, it)| !old.contains(it)) {
        let (pointer, condition) = (format!("/rules/deny/{index}"), code(&denial.condition));
        match twin(old, denial) {
            true => entry.add(
                Compatible,
                "wording-changed",
                &pointer,
                format!("changes its reason for {condition}"),
            ),
            false => entry.add(
                Breaking,
                "rule-added",
                &pointer,
                format!("now denies a call if {condition}"),
            ),
        }
    }
}

fn rate(policy: Both<&Terms>, entry: &mut Entry) {
    let limit = policy.map(|it| it.rate_limit);
    // Whether all that one lets through, the other does too.
    let within = |one: RateLimit, other: RateLimit| {
        u64::from(one.calls) * other.period.as_secs().div_ceil(one.period.as_secs())
            <= other.calls.into()
    };
    let class = match (limit.old, limit.new) {
        _ if !limit.differ() => return,
        (Some(old), Some(new)) if within(new, old) => Breaking,
        (None, _) => Breaking,
        (Some(_), _) => Weakened,
    };
    entry.add(
        class,
        "rate-limit-changed",
        "/rateLimit",
        goes("rateLimit", limit.map(|it| it.map(String::from))),
    );
}
