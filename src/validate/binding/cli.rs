//! The CLI binding: a command's words, its arguments, and a distinct flag for every field.

use std::collections::{BTreeMap, BTreeSet};

use heck::ToKebabCase;
use indexmap::IndexMap;

use super::Shape;
use crate::diagnostic::{Code, Location, quote};
use crate::load::Node;
use crate::model::Cli;
use crate::validate::names::made_of;
use crate::validate::read::{Keys, every};
use crate::validate::record_schema::keys;
use crate::validate::records::{Author, Context};
use crate::validate::report::Report;
use crate::validate::schema::may_be;

type Words<'a> = Vec<(&'a str, &'a Location)>;

pub(super) fn read(node: &Node, shape: &Shape, cx: &mut Context) -> Option<Cli> {
    let (keys, path, positional) = match node.text() {
        Some(text) => {
            let (path, positional) = short_form(text, &node.at, cx.report)?;
            (Keys::none(node), Some(path), Some(positional))
        }
        None => {
            let keys = cx.report.keys(node, "a CLI binding", keys!(Cli, "omit"))?;
            keys.optional("omit", Some)?;
            let path = keys
                .need("path", "[jars, list]", cx.report)
                .and_then(|node| {
                    let items = cx.report.list(node)?.iter();
                    every(items.map(|item| Some((cx.report.text(item)?, &item.at))))
                });
            let positional = keys.or("positional", Vec::new(), |node| cx.report.names(node));
            (keys, path, positional)
        }
    };
    let path = path.and_then(|words| command(&words, keys.at("path"), cx));
    let positional = positional.and_then(|words| arguments(&words, shape, cx));
    let renamed = keys.or("flags", BTreeMap::new(), |node| {
        renamed(node, shape, cx.report)
    });
    let positional = positional?;
    let fields = shape.fields()?.keys();
    Some(Cli {
        path: path?,
        flags: flags(&fields.map(String::as_str).collect::<Vec<_>>(), &renamed?),
        positional,
    })
}

fn short_form<'a>(
    text: &'a str,
    at: &'a Location,
    report: &mut Report,
) -> Option<(Words<'a>, Words<'a>)> {
    let (mut path, mut positional) = (Words::new(), Words::new());
    for word in text.split_whitespace() {
        match word
            .strip_prefix('<')
            .and_then(|rest| rest.strip_suffix('>'))
        {
            None if positional.is_empty() => path.push((word, at)),
            Some(field) if positional.iter().all(|(other, _)| *other != field) => {
                positional.push((field, at));
            }
            _ => {
                let message = format!("{} can't stand here", quote(word));
                let help = "write the command's words, then each `<field>` once";
                return report.refuse(Code::InvalidValue, at, message, help);
            }
        }
    }
    Some((path, positional))
}

fn command(words: &Words, at: &Location, cx: &mut Context) -> Option<Vec<String>> {
    /// The CLI builds its tree of commands by recursion.
    const LONGEST: usize = 32;
    if words.is_empty() || words.len() > LONGEST {
        let message = format!("a command has 1 to {LONGEST} words");
        return cx.report.refuse(
            Code::InvalidValue,
            at,
            message,
            "name it, as in `jars list`",
        );
    }
    let words: Vec<&str> = every(words.iter().map(|&(word, at)| {
        if made_of(word, "_-.:") && !word.starts_with(['-', '.', ':']) {
            return Some(word);
        }
        let help = "use letters, digits, `-` and `_`, with no `-` first; an argument is `<field>`";
        cx.report
            .invalid_name(word, at, "a word of a command", help)
    }))?;
    if words.first() == Some(&"ops") && cx.author != Author::Opgen {
        return cx
            .report
            .reserved("ops", at, "it holds the built-in commands");
    }
    cx.catalog.claim_command(&words, at, cx.report);
    Some(words.into_iter().map(str::to_owned).collect())
}

/// Arguments are told apart by position alone, so nothing may follow a list or skip a gap.
fn arguments(words: &Words, shape: &Shape, cx: &mut Context) -> Option<Vec<String>> {
    every(words.iter().enumerate().map(|(index, &(field, at))| {
        let parts = cx.types.parts(shape.input_field(field, at, cx.report)?)?;
        let is_list = may_be(&parts, "array") && !may_be(&parts, "string");
        let fault = match words.get(index + 1) {
            Some(_) if is_list => "is a list, so no argument can follow it",
            Some((next, _)) if !shape.requires(field) && shape.requires(next) => {
                "is optional, so no required argument can follow it"
            }
            _ => return Some(field.to_owned()),
        };
        let message = format!("the argument {} {fault}", quote(field));
        cx.report.refuse(
            Code::InvalidBinding,
            at,
            message,
            "put it last, or leave it a flag",
        )
    }))
}

fn renamed<'a>(
    node: &'a Node,
    shape: &Shape,
    report: &mut Report,
) -> Option<BTreeMap<&'a str, &'a str>> {
    let mut taken = BTreeMap::new();
    every(report.map(node)?.iter().map(|entry| {
        let (field, at) = (&*entry.key, &entry.value.at);
        let known = shape.input_field(field, &entry.at, report);
        let flag = report.text(&entry.value)?;
        let flag = flag.strip_prefix("--").unwrap_or(flag);
        if !is_flag(flag) {
            let help = "write a name with no `-` first, and no space or `=` in it";
            return report.invalid_name(flag, at, "a flag", help);
        }
        if let Some(first) = taken.insert(flag, at) {
            let message = format!("two fields have the flag {}", quote(&format!("--{flag}")));
            let found = report.add(Code::InvalidBinding, at, message, "rename one");
            found.also(first, "first used here");
        }
        known.map(|_| (field, flag))
    }))
}

fn breaks_flag(c: char) -> bool {
    c == '=' || c.is_whitespace() || c.is_control()
}

fn is_flag(text: &str) -> bool {
    !text.is_empty() && !text.starts_with('-') && !text.contains(breaks_flag)
}

/// Kebab case; where two fields would share that, the nearest to each exact name that is a flag.
fn flags(fields: &[&str], renamed: &BTreeMap<&str, &str>) -> IndexMap<String, String> {
    let mut users = BTreeMap::<String, usize>::new();
    for field in fields {
        let flag = renamed.get(field).map(|flag| (*flag).to_owned());
        *users
            .entry(flag.unwrap_or_else(|| field.to_kebab_case()))
            .or_default() += 1;
    }
    let mut taken: BTreeSet<String> = renamed.values().map(|flag| (*flag).to_owned()).collect();
    let flags = fields.iter().map(|&field| {
        if let Some(flag) = renamed.get(field) {
            return (field.to_owned(), (*flag).to_owned());
        }
        let kebab = field.to_kebab_case();
        let wanted = match field.strip_prefix('-') {
            _ if is_flag(&kebab) && users.get(&kebab) == Some(&1) => kebab,
            _ if field.is_empty() => "field".to_owned(),
            Some(rest) => format!("minus-{rest}").replace(breaks_flag, "_"),
            None => field.replace(breaks_flag, "_"),
        };
        let (mut flag, mut number) = (wanted.clone(), 1);
        while !taken.insert(flag.clone()) {
            number += 1;
            flag = format!("{wanted}-{number}");
        }
        (field.to_owned(), flag)
    });
    flags.collect()
}
