//! Holds a served tool against its descriptor, without the compiler's tool manifest in between.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde_json::Value;

use crate::contract::names::{KEY_ARGUMENT, OUTPUT_KEY, POLICY_KEY};
use crate::contract::resolve::{Order, Resolver};
use crate::contract::{Contract, Definitions, Descriptor, Effect, Timing};
use crate::json::is_too_large;

/// What a tool's schema says exactly as the record does, if it says it at all.
const KEPT: [&str; 12] = [
    "type",
    "enum",
    "const",
    "format",
    "pattern",
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "minLength",
    "maxLength",
    "minItems",
];
/// How many levels of members are compared. A recursive schema has no last one.
const LEVELS: usize = 3;

/// A pointer to the first part of `tool` that contradicts `op`.
pub(super) fn contradiction(contract: &Contract, op: &Descriptor, tool: &Value) -> Option<String> {
    let policy = &tool["_meta"][POLICY_KEY];
    let description = tool["description"].as_str().unwrap_or_default();
    let input = &tool["inputSchema"];
    let keyed = op.policy.idempotency.takes_key();
    let facts = [
        ("/title", tool["title"].as_str() == op.title.as_deref()),
        (
            "/description",
            op.description.as_deref().is_none_or(|own| {
                description == own || !op.deprecated.is_unset() && description.ends_with(own)
            }),
        ),
        (
            "/annotations/readOnlyHint",
            tool["annotations"]["readOnlyHint"] == (op.policy.effect == Effect::Read),
        ),
        ("/_meta", policy["operation"] == op.id),
        (
            "/inputSchema/properties",
            !keyed || input["properties"].get(KEY_ARGUMENT).is_some(),
        ),
    ];
    if let Some((at, _)) = facts.iter().find(|(_, holds)| !holds) {
        return Some((*at).to_owned());
    }
    let compare = |at: &str, ours: &Value, document: &Value, theirs: &Value, skipped| {
        let definitions = &Definitions::deserialize(&document["$defs"]).unwrap_or_default();
        let sides = Sides {
            contract,
            definitions,
            in_definition: false,
        };
        Some(format!(
            "{at}{}",
            sides.members(vec![ours], vec![theirs], skipped, LEVELS)?
        ))
    };
    compare(
        "/inputSchema",
        &op.input_schema,
        input,
        input,
        keyed.then_some(KEY_ARGUMENT),
    )
    .or_else(|| {
        let ours = op
            .output_schema
            .as_ref()
            .filter(|_| op.policy.task == Timing::Immediate)?;
        let output = tool
            .get("outputSchema")
            .unwrap_or(&tool["_meta"][OUTPUT_KEY]);
        let inside = match policy["wrapped"] == true {
            _ if op.policy.stream => "/properties/items/items",
            true => "/properties/result",
            false => "",
        };
        let theirs = output.pointer(inside).unwrap_or(&Value::Null);
        compare(
            &format!("/outputSchema{inside}"),
            ours,
            output,
            theirs,
            None,
        )
    })
}

/// Where the references of the contract's schema and of the tool's lead.
#[derive(Clone, Copy)]
struct Sides<'a> {
    contract: &'a Contract,
    definitions: &'a Definitions,
    /// Below a reference, where a tool that would be too large says less than the record.
    in_definition: bool,
}

/// Schemas that a value must all satisfy.
type All<'a> = Vec<&'a Value>;

impl<'a> Sides<'a> {
    fn resolve(&mut self, ours: All<'a>, theirs: All<'a>) -> (All<'a>, All<'a>) {
        let ours = Resolver::new(&self.contract.definitions, Order::Written).all(ours);
        self.in_definition |= ours.iter().any(|it| it.get("$ref").is_some());
        (
            ours,
            Resolver::new(self.definitions, Order::Written).all(theirs),
        )
    }

    fn differ<T: Ord>(self, ours: BTreeSet<T>, theirs: BTreeSet<T>) -> bool {
        match self.in_definition {
            true => !theirs.is_subset(&ours),
            false => ours != theirs,
        }
    }

    fn members(
        mut self,
        ours: All<'a>,
        theirs: All<'a>,
        skipped: Option<&str>,
        levels: usize,
    ) -> Option<String> {
        let (ours, theirs) = self.resolve(ours, theirs);
        let names = |all: &All<'a>, keyword: &str| {
            let keys = all
                .iter()
                .filter_map(|s| s[keyword].as_object())
                .flat_map(|m| m.keys());
            let items = all.iter().filter_map(|s| s[keyword].as_array()).flatten();
            let names = keys
                .map(String::as_str)
                .chain(items.filter_map(Value::as_str));
            names
                .filter(|name| Some(*name) != skipped)
                .collect::<BTreeSet<_>>()
        };
        let mut lists = ["properties", "required"].into_iter();
        if let Some(keyword) =
            lists.find(|list| self.differ(names(&ours, list), names(&theirs, list)))
        {
            return Some(format!("/{keyword}"));
        }
        names(&theirs, "properties").into_iter().find_map(|name| {
            let of = |all: &All<'a>| {
                all.iter()
                    .filter_map(|s| s["properties"].get(name))
                    .collect()
            };
            Some(format!(
                "/properties/{name}{}",
                self.member(of(&ours), of(&theirs), levels)?
            ))
        })
    }

    fn member(mut self, ours: All<'a>, theirs: All<'a>, levels: usize) -> Option<String> {
        let (ours, theirs) = self.resolve(ours, theirs);
        let stated = |all: &All, keyword: &str| {
            let values = all.iter().filter_map(|schema| schema.get(keyword));
            let values = values.filter(|value| !is_too_large(value));
            values.map(Value::to_string).collect::<BTreeSet<_>>()
        };
        // What stands for a definition has a type of its own, worked out from the values.
        let mut kept = KEPT
            .iter()
            .filter(|it| !self.in_definition || **it != "type");
        match kept.find(|keyword| self.differ(stated(&ours, keyword), stated(&theirs, keyword))) {
            Some(keyword) => Some(format!("/{keyword}")),
            None => self.members(ours, theirs, None, levels.checked_sub(1)?),
        }
    }
}
