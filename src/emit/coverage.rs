//! `coverage.md`: operations by interface, and each gap with its reason.

use serde_json::json;

use super::{Defect, markdown, template};
use crate::model::{
    Approval, Binding, Descriptor, Effect, Extra, Idempotency, Model, Programmatic, Rest, Stage,
    Timing,
};

const HEADINGS: [&str; 6] = ["operation", "policy", "REST", "MCP", "CLI", "agent"];
const POLICY: usize = 1;
const GAP: &str = "-";

/// A column that is there when `emit` has its output: that output, its heading and its cells.
type Column = (Extra, &'static str, fn(&Descriptor) -> Option<String>);
const EXTRA_COLUMNS: [Column; 1] = [(Extra::Typescript, "code mode", code_mode)];

pub fn page(model: &Model) -> Result<String, Defect> {
    let contract = &model.contract;
    let operations = || contract.operations.iter();
    let (headings, rows) = table(model);
    let rows = rows.into_iter().map(|row| {
        let cells = row.into_iter().map(Option::unwrap_or_default).enumerate();
        let shown = cells.map(|(column, cell)| match column {
            _ if cell.is_empty() => GAP.into(),
            POLICY => markdown::cell(&cell),
            _ => markdown::code(&cell),
        });
        shown.collect::<Vec<_>>()
    });
    let gaps = contract.user_operations().flat_map(|op| {
        let gaps = match gap(Some(&op.bindings.rest)) {
            None => vec![
                ("REST", op.rest().and_then(|it| described_only(op, it))),
                ("MCP", mcp_gap(op)),
                ("CLI", cli_gap(op)),
            ],
            why => vec![("all", why)],
        };
        gaps.into_iter().filter_map(|(name, why)| {
            Some([markdown::code(&op.id), name.into(), markdown::cell(&why?)])
        })
    });
    let alone = operations()
        .filter(|op| op.command().is_none())
        .filter_map(Descriptor::mcp_tool);
    template::render(
        "coverage.md",
        json!({
            "title": markdown::cell(&contract.service.title),
            "headings": headings,
            "rows": rows.collect::<Vec<_>>(),
            "gaps": gaps.collect::<Vec<_>>(),
            "alone": alone.map(markdown::code).collect::<Vec<_>>(),
        }),
    )
}

/// The table as plain cells, under its headings. `None` is a gap.
pub fn table(model: &Model) -> (Vec<&'static str>, Vec<Vec<Option<String>>>) {
    let extras = || {
        EXTRA_COLUMNS
            .iter()
            .filter(|it| model.options.emit.contains(&it.0))
    };
    let has_plans = (model.contract.operations.iter()).any(|op| op.policy.workflow);
    let plans = has_plans.then_some("plans");
    let rows = model.contract.operations.iter().map(|op| {
        let more = extras().map(|(_, _, cell)| cell(op));
        let node = plans.map(|_| op.policy.workflow.then(|| "node".to_owned()));
        row(op).into_iter().chain(node).chain(more).collect()
    });
    let headings = HEADINGS
        .into_iter()
        .chain(plans)
        .chain(extras().map(|it| it.1));
    (headings.collect(), rows.collect())
}

fn code_mode(op: &Descriptor) -> Option<String> {
    let programmatic = op.policy.programmatic;
    (programmatic != Programmatic::DirectOnly && op.rest().is_some())
        .then(|| programmatic.word().to_owned())
}

fn row(op: &Descriptor) -> [Option<String>; 6] {
    [
        Some(op.id.clone()),
        Some(policy(op)),
        op.rest().map(Rest::route),
        op.mcp_tool().map(str::to_owned),
        op.command().map(|cli| cli.path.join(" ")),
        op.agent_tool(),
    ]
}

fn policy(op: &Descriptor) -> String {
    let policy = &op.policy;
    let facts = [
        (true, policy.effect.word()),
        (policy.idempotency == Idempotency::Required, "keyed"),
        (policy.idempotency == Idempotency::Optional, "optional key"),
        (policy.task == Timing::Durable, "durable"),
        (policy.approval != Approval::Never, policy.approval.word()),
        (
            policy.effect == Effect::Mutation,
            policy.programmatic.word(),
        ),
        (!policy.rules.deny.is_empty(), "deny rules"),
        (policy.rules.hold.is_some(), "hold rule"),
        (policy.rules.price.is_some(), "price rule"),
        (policy.stream, "stream"),
        (policy.anonymous, "anonymous"),
        (policy.secret, "secret"),
        (policy.recover, "recover"),
        (op.is_internal(), "internal"),
        (!op.deprecated.is_unset(), "deprecated"),
    ];
    let mut words: Vec<String> = facts
        .iter()
        .filter(|f| f.0)
        .map(|f| f.1.to_owned())
        .collect();
    words.extend(policy.cost.map(|cost| format!("cost {cost}")));
    words.extend(policy.rate_limit.map(|limit| format!("rate {limit}")));
    words.extend(policy.scopes.iter().map(|scope| format!("scope {scope}")));
    let sets = Vec::from_iter(
        policy
            .any_scopes
            .iter()
            .map(|set| format!("[{}]", set.join(" "))),
    );
    words.extend((!sets.is_empty()).then(|| format!("scopes {}", sets.join(" or "))));
    words.join(", ")
}

/// The media types that the binding lists, and that opgen's server and clients don't speak.
fn described_only(op: &Descriptor, rest: &Rest) -> Option<String> {
    let taken = rest
        .media_types()
        .into_iter()
        .filter(|it| rest.encoding_for(it).is_none());
    let given = rest.responses.iter().flat_map(|response| {
        let spoken = response.spoken(op.policy.stream);
        response
            .media_types()
            .into_iter()
            .filter(move |it| !spoken.contains(it))
    });
    let types: indexmap::IndexSet<&str> =
        taken.chain(given).filter(|it| !it.contains('*')).collect();
    (!types.is_empty()).then(|| {
        format!(
            "described, but not read or written: {}",
            Vec::from_iter(types).join(", ")
        )
    })
}

fn mcp_gap(op: &Descriptor) -> Option<String> {
    match &op.bindings.mcp {
        Some(Binding::Bound(_)) if op.policy.stage == Stage::Mcp => None,
        Some(Binding::Bound(_)) => Some(format!("held back at stage {}", op.policy.stage.word())),
        None if op.policy.approval == Approval::HumanOnly => {
            Some("only a person may call it".into())
        }
        None if op.rest().is_some_and(|it| it.raw_body) => {
            Some("only a request over REST has a raw body".into())
        }
        other => gap(other.as_ref()),
    }
}

fn cli_gap(op: &Descriptor) -> Option<String> {
    gap(op.bindings.cli.as_ref())
}

fn gap<T>(binding: Option<&Binding<T>>) -> Option<String> {
    match binding {
        Some(Binding::Bound(_)) => None,
        Some(Binding::Omitted { omit }) => Some(omit.clone()),
        None => Some("no reason given".to_owned()),
    }
}
