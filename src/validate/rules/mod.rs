//! Reads a record's `rules`, and holds each expression to the input's schema.

mod check;
mod compare;
mod doubts;
mod function;
mod mistake;
mod satisfy;
mod shape;

use check::Checker;
use mistake::Mistake;
use opgen::hosted::{caller_schema, parse_rule};
use shape::Shape;

use super::read::every;
use super::record_schema::keys;
use super::records::Context;
use super::report::Report;
use crate::diagnostic::{Code, quote};
use crate::load::{Data, Node};
use crate::model::{Denial, Kinds, RateLimit, Rules, Schema};

const MOST_DENIALS: usize = 100;

pub(super) fn read(node: &Node, report: &mut Report) -> Option<Rules> {
    let keys = report.keys(node, "`rules`", keys!(Rules))?;
    let deny = keys.or("deny", Vec::new(), |node| match report.list(node)? {
        many if many.len() > MOST_DENIALS => {
            let message = format!("an operation has at most {MOST_DENIALS} denials");
            report.refuse(
                Code::LimitExceeded,
                &node.at,
                message,
                "join some with `||`, or with `in` and a list",
            )
        }
        items => every(items.iter().map(|it| denial(it, report))),
    });
    let hold = keys.optional("hold", |node| expression(node, report));
    let price = keys.optional("price", |node| expression(node, report));
    Some(Rules {
        deny: deny?,
        hold: hold?,
        price: price?,
    })
}

fn denial(node: &Node, report: &mut Report) -> Option<Denial> {
    if !node.is_map() {
        return report.wrong_type(
            node,
            "a mapping",
            "write `{if: \"CONDITION\", reason: WHAT THE CALLER IS TOLD}`",
        );
    }
    let keys = report.keys(node, "a denial", keys!(Denial))?;
    let condition = keys
        .need("if", "\"input.cents > 5000\"", report)
        .and_then(|node| expression(node, report));
    let reason = keys
        .need("reason", "That is too much.", report)
        .and_then(|node| report.string(node));
    Some(Denial {
        condition: condition?,
        reason: reason?,
    })
}

/// YAML reads `true` and `5` as what CEL does.
fn expression(node: &Node, report: &mut Report) -> Option<String> {
    match node.data {
        Data::Bool(_) | Data::Number(_) => Some(node.to_json().to_string()),
        Data::List(_) | Data::Map(_) => report.wrong_type(
            node,
            "one expression",
            "write it as one text in quotes; `||` joins conditions",
        ),
        Data::Null | Data::Text(_) => report.text(node).map(|it| it.trim().to_owned()),
    }
}

pub(super) fn rate_limit(node: &Node, report: &mut Report) -> Option<RateLimit> {
    let text = node.text().unwrap_or(node.at.text());
    text.parse().map_or_else(
        |help: String| {
            report.refuse(
                Code::InvalidValue,
                &node.at,
                format!("{} is no rate", quote(text)),
                help,
            )
        },
        Some,
    )
}

/// `node` is where `rules` were written, and `input` is the operation's flat input.
pub(super) fn check(rules: &Rules, node: &Node, input: &Schema, cx: &mut Context) {
    let denials = rules
        .deny
        .iter()
        .enumerate()
        .map(|(index, it)| (format!("/deny/{index}/if"), &it.condition, Kinds::BOOLEAN));
    let hold = rules
        .hold
        .iter()
        .map(|it| ("/hold".to_owned(), it, Kinds::BOOLEAN));
    let price = rules
        .price
        .iter()
        .map(|it| ("/price".to_owned(), it, Kinds::INTEGER));
    let caller = caller_schema();
    for (pointer, text, wanted) in denials.chain(hold).chain(price) {
        let at = &node.nearest(&pointer).at;
        let variables = [("input", input), ("caller", &caller)]
            .map(|(name, schema)| Shape::variable(name, schema, cx.types));
        let mut checker = Checker::new(cx.types, cx.report, variables);
        let checked = parse_rule(text)
            .map_err(|why| {
                Mistake::new(
                    format!("this rule {why}"),
                    "mend it; `opgen explain invalid-rule` has examples",
                )
            })
            .and_then(|tree| checker.rule(&tree, wanted));
        let warnings = checker.doubts.warnings();
        match checked {
            Err(Mistake { message, help }) => {
                cx.report.add(Code::InvalidRule, at, message, help);
            }
            Ok(claim) if wanted == Kinds::BOOLEAN && !satisfy::is_possible(&claim) => {
                let cause = warnings
                    .into_iter()
                    .find(|it| it.0 == Code::DeadRule)
                    .map(|(_, it)| format!("{}: {}", it.message, it.help));
                let help = cause.unwrap_or(
                    "no valid call meets it: mend the condition, or remove the rule".to_owned(),
                );
                cx.report
                    .add(Code::DeadRule, at, "this rule can never match", help);
            }
            Ok(_) => {
                for (code, Mistake { message, help }) in warnings {
                    cx.report.add(code, at, message, help);
                }
            }
        }
    }
}
