//! `cli.json`: the command tree with its flags.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::model::{Contract, Deprecated, Descriptor};

#[derive(Default, Serialize)]
pub struct Command<'a> {
    name: &'a str,
    #[serde(flatten)]
    call: Option<Call<'a>>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty", serialize_with = "as_list")]
    commands: BTreeMap<&'a str, Command<'a>>,
}

#[derive(Serialize)]
struct Call<'a> {
    operation: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    title: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
    #[serde(skip_serializing_if = "Deprecated::is_unset")]
    deprecated: &'a Deprecated,
    positional: Vec<Argument<'a>>,
    flags: Vec<Argument<'a>>,
}

#[derive(Serialize)]
struct Argument<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    flag: Option<String>,
    field: &'a str,
    required: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<&'a str>,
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
        leaf.call = Some(Call {
            operation: &op.id,
            title: op.title.as_deref(),
            description: op.description.as_deref(),
            deprecated: &op.deprecated,
            positional: positional.collect(),
            flags: flags.collect(),
        });
    }
    root
}

fn argument<'a>(op: &'a Descriptor, field: &'a str, flag: Option<&str>) -> Argument<'a> {
    Argument {
        flag: flag.map(|flag| format!("--{flag}")),
        field,
        required: op.requires(field),
        description: op.input_schema["properties"][field]["description"].as_str(),
    }
}
