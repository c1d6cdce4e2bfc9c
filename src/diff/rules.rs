//! Changes to rules and rate limits.
//!
//! Two expressions are not compared for their meaning, so any change to one may loosen it.

use Class::{Breaking, Compatible, Weakened};

use super::Both;
use super::change::{Class, Entry, code};
use crate::model::{Approval, Denial, Descriptor, RateLimit, Terms};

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
}

pub(super) fn goes(key: &str, value: Both<Option<String>>) -> String {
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
