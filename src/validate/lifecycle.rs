//! An operation's earlier ids, and its deprecation.

use std::collections::{BTreeMap, BTreeSet};

use chrono::{Datelike, NaiveDate};

use super::read::every;
use super::records::Context;
use super::report::Report;
use crate::diagnostic::{Code, quote};
use crate::load::{Data, Node};
use crate::model::{Deprecated, Deprecation, Descriptor, Origins, Subject};
use crate::validate::record_schema::keys;

pub(super) fn formerly(node: &Node, cx: &mut Context) -> Option<Vec<String>> {
    every(cx.report.names(node)?.into_iter().map(|(id, at)| {
        cx.report.operation_id(id, at, cx.author)?;
        cx.catalog.claim_former_id(id, at, cx.report);
        Some(id.to_owned())
    }))
}

pub(super) fn deprecated(node: &Node, report: &mut Report) -> Option<Deprecated> {
    match node.data {
        Data::Bool(is_set) => return Some(Deprecated::Flag(is_set)),
        Data::Map(_) => {}
        _ => {
            let help = "write `true`, or `{sunset: 2027-06-01, use: other.id}`";
            return report.wrong_type(node, "a boolean or a mapping", help);
        }
    }
    let keys = report.keys(node, "`deprecated`", keys!(Deprecation))?;
    let since = keys.optional("since", |node| day(node, report));
    let sunset = keys.optional("sunset", |node| day(node, report));
    let successor = keys.optional("use", |node| report.string(node));
    let (since, sunset, successor) = (since?, sunset?, successor?);
    if since
        .zip(sunset)
        .is_some_and(|(since, sunset)| sunset < since)
    {
        let message = "the sunset is before the day of the deprecation";
        let found = report.add(
            Code::Contradiction,
            keys.at("sunset"),
            message,
            "change one of them",
        );
        found.also(keys.at("since"), "because of this");
    }
    let details = Deprecation {
        since,
        sunset,
        successor,
    };
    Some(match details == Deprecation::default() {
        true => Deprecated::Flag(true),
        false => Deprecated::With(details),
    })
}

fn day(node: &Node, report: &mut Report) -> Option<NaiveDate> {
    let help = "write a day from 1970 on, as in `2027-06-01`";
    let Some(text) = node.text() else {
        return report.wrong_type(node, "a date", help);
    };
    let day = text.parse::<NaiveDate>().ok();
    day.filter(|day| (1970..=9999).contains(&day.year()) && day.to_string() == text)
        .or_else(|| {
            report.refuse(
                Code::InvalidValue,
                &node.at,
                format!("{} is not a date", quote(text)),
                help,
            )
        })
}

/// Whoever is sent on to another operation must be able to call it. `ids` are all that are written.
pub(super) fn check_successors(
    operations: &[Descriptor],
    ids: &BTreeSet<&str>,
    origins: &Origins,
    cx: &mut Context,
) {
    let by_id: BTreeMap<_, _> = operations.iter().map(|op| (&op.id, op)).collect();
    let place =
        |op: &Descriptor, pointer| origins.locate(&Subject::Operation(op.id.clone()), pointer);
    for op in operations {
        let successor = op.deprecated.details().and_then(|it| it.successor.as_ref());
        let Some((id, at)) = successor.zip(place(op, "/deprecated/use")) else {
            continue;
        };
        let (fault, pointer) = match by_id.get(id) {
            Some(_) if *id == op.id => ("is this very operation", "/id"),
            Some(next) if next.is_internal() && !op.is_internal() => (
                "is internal, and this would name it to outsiders",
                "/audience",
            ),
            Some(next) if next.rest().is_none() && op.rest().is_some() => {
                ("has no route for callers to move to", "/bindings/rest")
            }
            None if !ids.contains(id.as_str()) && !cx.types.may_hide(id) => {
                let help =
                    cx.report
                        .suggest(id, ids.iter().copied(), "name an operation by its `id`");
                let message = format!("there is no operation {}", quote(id));
                cx.report.add(Code::UnknownOperation, &at, message, help);
                continue;
            }
            _ => continue,
        };
        let (message, help) = (
            format!("{} {fault}", quote(id)),
            "name another, or remove `use`",
        );
        let found = cx.report.add(Code::Contradiction, &at, message, help);
        found
            .related
            .extend(place(by_id[id], pointer).map(|it| (it, "because of this".to_owned())));
    }
}
