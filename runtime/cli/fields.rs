//! An operation's fields as flags and positional arguments, and the input that they give.

use std::collections::HashSet;
use std::io::Read;

use clap::{Arg, ArgAction, ArgMatches};
use serde_json::{Map, Value};

use super::console::usage;
use super::options::Options;
use super::{Console, plan};
use crate::Problem;
use crate::contract::{Binding, Contract, Descriptor, Kinds};
use crate::wire::{self, Slot, literal};

pub(super) struct Field<'a> {
    name: &'a str,
    /// `None` for a positional argument. Its field is listed again, with its flag.
    pub flag: Option<&'a str>,
    slot: Slot<'a>,
    /// Its schema, then the definitions that this refers to in turn.
    schemas: Vec<&'a Value>,
    required: bool,
    positional: bool,
    /// Whether it may be given several times.
    repeats: bool,
}

/// The fields of an operation's command. One whose flag can't be typed is left to `--input-json`.
pub(super) fn of<'a>(contract: &'a Contract, op: &'a Descriptor) -> Vec<Field<'a>> {
    let Some(Binding::Bound(cli)) = &op.bindings.cli else {
        return Vec::new();
    };
    let mut seen = HashSet::new();
    let flags = cli
        .flags
        .iter()
        .filter(|(_, flag)| is_flag(flag) && seen.insert(*flag));
    let flags = flags.map(|(name, flag)| (name, Some(flag.as_str())));
    let named = cli.positional.iter().map(|name| (name, None)).chain(flags);
    let required = op.input_schema["required"].as_array();
    let fields = named.map(|(name, flag)| {
        let slot = Slot::new(contract, &op.input_schema).member(name);
        let schemas = std::iter::successors(op.input_schema["properties"].get(name), |schema| {
            crate::contract::schema::referent(schema, &contract.definitions)
        });
        let is_last = cli.positional.last() == Some(name);
        Field {
            name,
            flag,
            schemas: schemas.collect(),
            required: required.is_some_and(|names| names.iter().any(|other| other == name)),
            positional: cli.positional.contains(name),
            repeats: flag.is_some() || (is_last && slot.kinds().has(Kinds::ARRAY)),
            slot,
        }
    });
    fields.collect()
}

pub(crate) fn is_flag(name: &str) -> bool {
    !name.is_empty() && !name.starts_with('-') && !name.contains('=')
}

impl Field<'_> {
    /// No built-in flag's id has a colon.
    fn id(&self) -> String {
        let form = self.flag.map_or("argument", |_| "flag");
        format!("{form}:{}", self.name)
    }

    fn is_switch(&self) -> bool {
        self.flag.is_some() && self.slot.kinds().without(Kinds::NULL) == Kinds::BOOLEAN
    }

    fn keyword(&self, keyword: &str) -> Option<&Value> {
        self.schemas.iter().find_map(|schema| schema.get(keyword))
    }

    /// Nothing is required or checked here: the server judges, as on every interface.
    pub fn argument(&self) -> Arg {
        let argument = Arg::new(self.id()).help(self.help());
        let action = if self.repeats {
            ArgAction::Append
        } else {
            ArgAction::Set
        };
        let argument = argument.action(action).allow_negative_numbers(true);
        let Some(flag) = self.flag else {
            return argument.value_name(self.name.to_uppercase());
        };
        let argument = argument.long(flag.to_owned()).value_name(self.value_name());
        let argument = argument.help_heading("Fields");
        match self.is_switch() {
            true => argument
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("true"),
            false => argument,
        }
    }

    /// Whether `next` is this flag's value although clap would not take it so: the `-created`
    /// of `--sort -created`, the `false` of `--open false`.
    pub fn claims(&self, argument: &str, next: &str) -> bool {
        if self.flag.is_none() || argument.strip_prefix("--") != self.flag {
            return false;
        }
        match self.is_switch() {
            true => matches!(next, "true" | "false"),
            false => next.starts_with('-') && !next.starts_with("--"),
        }
    }

    fn is_list(&self) -> bool {
        self.slot.kinds().without(Kinds::NULL) == Kinds::ARRAY
    }

    fn value_name(&self) -> &'static str {
        let slot = if self.is_list() {
            &self.slot.item(0)
        } else {
            &self.slot
        };
        let is_file = |it: &Value| it["$ref"] == "#/$defs/ops.Artifact";
        match slot.kinds().without(Kinds::NULL) {
            _ if (self.schemas.iter()).any(|it| is_file(it) || is_file(&it["items"])) => "@FILE|ID",
            Kinds::STRING => "TEXT",
            Kinds::INTEGER => "INTEGER",
            Kinds::BOOLEAN => "true|false",
            Kinds::OBJECT | Kinds::ARRAY => "JSON",
            Kinds::NUMBER => "NUMBER",
            _ => "VALUE",
        }
    }

    fn help(&self) -> String {
        if self.positional && self.flag.is_some() {
            return format!("In place of the argument {}", self.name.to_uppercase());
        }
        let shown = |value: &Value| {
            value
                .as_str()
                .map_or_else(|| value.to_string(), str::to_owned)
        };
        let described = self.keyword("description").or(self.keyword("title"));
        let values = self.keyword("enum").and_then(Value::as_array);
        let values = values.map(|values| values.iter().map(shown).collect::<Vec<_>>().join(", "));
        let deprecated = self
            .keyword("deprecated")
            .is_some_and(|value| value == true);
        let notes = [
            described.map(|text| shown(text).trim().to_owned()),
            self.required.then(|| "[required]".to_owned()),
            (self.repeats && self.is_list()).then(|| "[may be repeated]".to_owned()),
            values.map(|values| format!("[one of: {values}]")),
            self.keyword("default")
                .map(|value| format!("[default: {}]", shown(value))),
            deprecated.then(|| "[deprecated]".to_owned()),
        ];
        notes.into_iter().flatten().collect::<Vec<_>>().join(" ")
    }
}

/// `--input-json`, overridden by the fields' own arguments in `matches` and by `--null`.
pub(super) fn input(
    fields: &[Field],
    matches: Option<&ArgMatches>,
    options: &Options,
    console: &mut Console,
) -> Result<Map<String, Value>, Problem> {
    let mut input = plan::read(matches, console)?;
    if let Some(source) = &options.input_json {
        input.extend(input_json(source, console)?);
    }
    let mut given = HashSet::new();
    for field in fields {
        if let Some(texts) = matches.and_then(|matches| matches.get_many::<String>(&field.id())) {
            let value = wire::read_arguments(&field.slot, &texts.collect::<Vec<_>>());
            input.insert(field.name.to_owned(), value);
            if !given.insert(field.name) {
                let (name, flag) = (field.name, field.flag.unwrap_or_default());
                return Err(usage(format!(
                    "`{name}` is given both as an argument and as `--{flag}`"
                )));
            }
        }
    }
    for word in &options.nulls {
        let by_name = fields.iter().find(|field| field.name == word);
        let field = by_name.or_else(|| fields.iter().find(|field| field.flag == Some(word)));
        let name = field.map_or(word.as_str(), |field| field.name);
        if given.contains(name) {
            return Err(usage(format!(
                "`{name}` is given both a value and `--null`"
            )));
        }
        input.insert(name.to_owned(), Value::Null);
    }
    literal::settle(&mut input).refuse_rounded()?;
    Ok(input)
}

/// The fields that were given by their own arguments.
pub(super) fn typed<'a>(fields: &[Field<'a>], matches: Option<&ArgMatches>) -> Vec<&'a str> {
    let given = |field: &&Field| matches.is_some_and(|it| it.contains_id(&field.id()));
    fields.iter().filter(given).map(|it| it.name).collect()
}

fn input_json(source: &str, console: &mut Console) -> Result<Map<String, Value>, Problem> {
    let refuse = |why: String| usage(format!("`--input-json`: {why}"));
    let text = match source.strip_prefix('@') {
        Some(file) => std::fs::read_to_string(file).map_err(|e| refuse(format!("{file}: {e}")))?,
        None if source == "-" => {
            let mut text = String::new();
            let read = console.stdin.read_to_string(&mut text);
            read.map_err(|error| refuse(format!("standard input: {error}")))?;
            text
        }
        None => source.to_owned(),
    };
    if source.starts_with('@') && (source.ends_with(".yaml") || source.ends_with(".yml")) {
        return plan::parse(&text).map_err(refuse);
    }
    match literal::parse(text.trim_start_matches('\u{feff}')) {
        Ok(Value::Object(members)) => Ok(members),
        Ok(_) => Err(refuse("the input must be a JSON object".to_owned())),
        Err(error) => Err(refuse(format!("{error}; give JSON, @FILE or -"))),
    }
}
