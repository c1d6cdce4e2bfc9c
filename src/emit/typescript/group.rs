//! A group's module: its operations' types, their methods, and their rows of the table.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use serde::Serialize;
use serde_json::json;

use super::types::Types;
use super::{Shared, text};
use crate::emit::json::stated;
use crate::emit::names::{self, Case, Wish};
use crate::model::{Deprecated, Descriptor, Idempotency, Programmatic, Timing, schema};

#[derive(Serialize)]
pub struct Group {
    /// Its files' name.
    pub file: String,
    /// The name that its types are exported under.
    pub namespace: String,
    operations: Vec<Declared>,
    methods: String,
    /// Empty if a program may call none of them.
    pub code_mode: String,
    table: String,
}

#[derive(Serialize)]
struct Declared {
    stem: String,
    input: String,
    output: String,
    problems: Vec<String>,
}

impl Group {
    pub fn new<'a>(
        [file, namespace]: [String; 2],
        operations: &[&'a Descriptor],
        shared: &Shared<'a>,
    ) -> Self {
        let wishes = operations.iter().map(|op| {
            let name = op
                .id
                .split_once('.')
                .map_or(op.id.as_str(), |(_, name)| name);
            Wish::new(name, None)
        });
        let stems = names::grant(&wishes.collect::<Vec<_>>(), Case::Pascal, &[]);
        let named = || operations.iter().copied().zip(&stems);
        let members = |code_mode: bool| {
            let shown = named()
                .filter(|(op, _)| !code_mode || op.policy.programmatic != Programmatic::DirectOnly);
            let leaves = shown.map(|(op, stem)| {
                let path = shared.paths[op.id.as_str()].as_slice();
                (path, op, method(op, stem, code_mode))
            });
            text::indent(&tree(leaves.collect()))
        };
        let rows = operations.iter().map(|op| {
            let mut rest = json!(op.bindings.rest);
            if let Some(members) = rest.as_object_mut() {
                members.shift_remove("status");
            }
            stated(json!({
                "id": op.id,
                "at": shared.paths[op.id.as_str()],
                "effect": op.policy.effect,
                "task": op.policy.task,
                "stream": op.policy.stream.then_some(true),
                "programmatic": op.policy.programmatic,
                "errors": Some(Vec::from_iter(op.errors.iter().filter(|it| shared.foreign.contains_key(*it)))).filter(|it| !it.is_empty()),
                "pagination": op.pagination,
                "rest": rest,
                "inputSchema": op.input_schema,
                "outputSchema": op.output_schema,
            }))
        });
        let declared = |(op, stem): (&'a Descriptor, &String)| {
            Declared::new(op, stem, &shared.types, &shared.problems)
        };
        Self {
            file,
            namespace,
            operations: named().map(declared).collect(),
            methods: members(false),
            code_mode: members(true),
            table: text::value(&rows.collect()),
        }
    }
}

impl Declared {
    fn new<'a>(
        op: &'a Descriptor,
        stem: &str,
        types: &Types<'a>,
        problems: &BTreeMap<&str, String>,
    ) -> Self {
        let declared = op
            .errors
            .iter()
            .filter_map(|code| problems.get(code.as_str()));
        Self {
            stem: stem.to_owned(),
            input: types.of_input(op),
            output: types.of_output(op),
            problems: declared.cloned().collect(),
        }
    }
}

fn method(op: &Descriptor, stem: &str, code_mode: bool) -> String {
    let needs_input = schema::required(&op.input_schema).next().is_some();
    let arguments = match (op.policy.idempotency, needs_input) {
        (Idempotency::Required, _) => format!("[input: {stem}Input, options: sdk.KeyedOptions]"),
        (Idempotency::Optional, true) => {
            format!("[input: {stem}Input, options?: sdk.MaybeKeyedOptions]")
        }
        (Idempotency::Optional, false) => {
            format!("[input?: {stem}Input, options?: sdk.MaybeKeyedOptions]")
        }
        (Idempotency::None, true) => format!("[input: {stem}Input, options?: sdk.CallOptions]"),
        (Idempotency::None, false) => format!("[input?: {stem}Input, options?: sdk.CallOptions]"),
    };
    let (output, problem) = (format!("{stem}Output"), format!("{stem}Problem"));
    match (op.policy.task, &op.pagination) {
        (Timing::Durable, _) if code_mode => {
            format!("sdk.Method<{arguments}, sdk.Task, {problem}>")
        }
        (Timing::Durable, _) => format!("sdk.DurableMethod<{arguments}, {output}, {problem}>"),
        (Timing::Immediate, Some(pagination)) => {
            let items = pagination
                .items
                .as_deref()
                .map_or("undefined".to_owned(), text::string);
            format!("sdk.PagedMethod<{arguments}, {output}, {problem}, {items}>")
        }
        (Timing::Immediate, None) if op.policy.stream => {
            format!("sdk.Method<{arguments}, sdk.Items<{output}>, {problem}>")
        }
        (Timing::Immediate, None) => format!("sdk.Method<{arguments}, {output}, {problem}>"),
    }
}

/// A method's path from here, its operation and its type.
type Leaf<'a> = (&'a [String], &'a Descriptor, String);

fn tree(leaves: Vec<Leaf>) -> String {
    let mut branches: IndexMap<&String, Vec<Leaf>> = IndexMap::new();
    for (path, op, of) in leaves {
        if let Some((name, rest)) = path.split_first() {
            branches.entry(name).or_default().push((rest, op, of));
        }
    }
    let members = branches.into_iter().map(|(name, below)| {
        let name = text::key(name);
        if let [([], op, of)] = below.as_slice() {
            let notice = matches!(op.deprecated, Deprecated::With(_))
                .then(|| op.deprecated.notice(|_| None))
                .flatten();
            let prose = [
                op.title.as_deref(),
                op.description.as_deref(),
                notice.as_deref(),
            ];
            return format!(
                "{}readonly {name}: {of};\n",
                text::comment(prose, !op.deprecated.is_unset())
            );
        }
        format!("readonly {name}: {{\n{}}};\n", text::indent(&tree(below)))
    });
    members.collect()
}
