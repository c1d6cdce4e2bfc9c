//! `cli.json`: the command tree with its flags.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

use super::json::stated;
use crate::model::{Contract, Descriptor};

#[derive(Default, Serialize)]
pub struct Command<'a> {
    name: &'a str,
    #[serde(flatten)]
    call: Option<Value>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty", serialize_with = "as_list")]
    commands: BTreeMap<&'a str, Command<'a>>,
}

fn as_list<S: serde::Serializer>(
    commands: &BTreeMap<&str, Command>,
    to: S,
) -> Result<S::Ok, S::Error> {
    to.collect_seq(commands.values())
}

pub fn tree(contract: &Contract) -> Command<'_> {
    let mut root = Command {
        name: &contract.service.name,
        ..Command::default()
    };
    for op in &contract.operations {
        let Some(cli) = op.command() else { continue };
        let leaf = cli.path.iter().fold(&mut root, |parent, name| {
            parent.commands.entry(name).or_insert(Command {
                name,
                ..Command::default()
            })
        });
        let positional = cli.positional.iter().map(|field| argument(op, field, None));
        let flags = cli
            .flags
            .iter()
            .map(|(field, flag)| argument(op, field, Some(flag)));
        leaf.call = Some(stated(json!({
            "operation": op.id,
            "title": op.title,
            "description": op.description,
            "deprecated": (!op.deprecated.is_unset()).then_some(&op.deprecated),
            "positional": positional.collect::<Vec<_>>(),
            "flags": flags.collect::<Vec<_>>(),
        })));
    }
    root
}

fn argument(op: &Descriptor, field: &str, flag: Option<&str>) -> Value {
    stated(json!({
        "flag": flag.map(|flag| format!("--{flag}")),
        "field": field,
        "required": op.requires(field),
        "description": op.input_schema["properties"][field].get("description"),
    }))
}
