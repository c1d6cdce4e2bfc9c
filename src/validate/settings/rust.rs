//! The settings for Rust: the user's own types, their crates, and where the runtime comes from.

use std::collections::BTreeMap;

use serde_json::{Map, Value};

use super::version_text;
use crate::diagnostic::{Code, quote};
use crate::load::Node;
use crate::model::RuntimeSource;
use crate::validate::names::{definition_key, is_id, made_of};
use crate::validate::read::every;
use crate::validate::report::Report;

pub(super) fn types(node: &Node, report: &mut Report) -> Option<BTreeMap<String, String>> {
    every(report.map(node)?.iter().map(|entry| {
        let path = report.text(&entry.value)?;
        // The length bounds the parser's recursion.
        let plain = path.len() <= 200 && made_of(path, "_:<>,;[]() ");
        if plain && syn::parse_str::<syn::TypePath>(path).is_ok() {
            return Some((definition_key(&entry.key), path.to_owned()));
        }
        let help = "write a type's path, as in `domain::Money`";
        report.invalid_name(path, &entry.value.at, "a Rust type", help)
    }))
}

pub(super) fn dependencies(
    node: &Node,
    service: &str,
    from_output: impl Fn(&Node, &mut Report) -> Option<String>,
    report: &mut Report,
) -> Option<BTreeMap<String, Value>> {
    let mut crates = BTreeMap::new();
    every(report.map(node)?.iter().map(|entry| {
        let name = &*entry.key;
        if let Some(first) = crates.insert(name.replace('-', "_"), &entry.at) {
            let message = format!("two dependencies are the crate {}", quote(name));
            let help = "remove or rename one: Rust reads `-` in a crate's name as `_`";
            let found = report.add(Code::DuplicateKey, &entry.at, message, help);
            found.also(first, "first here");
        }
        if !is_crate_name(name) {
            let help = "use letters, digits, `-` and `_`, with a letter first";
            return report.invalid_name(name, &entry.at, "a crate's name", help);
        }
        let own = [format!("{service}-api"), format!("{service}-runtime")];
        let mut taken = own
            .iter()
            .map(String::as_str)
            .chain(["core", "runtime", "std"]);
        if taken.any(|taken| taken.replace('-', "_") == name.replace('-', "_")) {
            return report.reserved(name, &entry.at, "the generated crate uses this name");
        }
        let spec = match entry.value.is_map() {
            true => table(&entry.value, "a dependency", &KEYS, &from_output, report)?.into(),
            false => version(&entry.value, report)?,
        };
        Some((name.to_owned(), spec))
    }))
}

/// `runtimeSource`: a folder, or a dependency. The generated crate chooses its features.
pub(super) fn runtime_source(
    node: &Node,
    from_output: impl Fn(&Node, &mut Report) -> Option<String>,
    report: &mut Report,
) -> Option<RuntimeSource> {
    let help = "write `{git: URL, rev: COMMIT}` or `{path: FOLDER}`";
    let from_output = |node: &Node, report: &mut Report| {
        if node
            .text()
            .is_some_and(|it| it.contains("://") || it.contains('@') && it.contains(':'))
        {
            return report.refuse(Code::InvalidFolder, &node.at, "a URL is no folder", help);
        }
        let path = from_output(node, report)?;
        if matches!(path.split('/').next(), Some("." | "runtime")) {
            let message = "`runtimeSource` names this project's own copy, which it would replace";
            return report.refuse(
                Code::InvalidFolder,
                &node.at,
                message,
                "remove `runtimeSource`",
            );
        }
        Some(path)
    };
    if !node.is_map() {
        return from_output(node, report).map(RuntimeSource::Folder);
    }
    if ["path", "git", "registry"]
        .iter()
        .all(|key| node.get(key).is_none_or(|it| it.text() == Some("")))
    {
        let message = "`runtimeSource` does not say where the runtime is";
        let help =
            "add `git` or `path`: the crate `opgen` on the public registry is another project's";
        return report.refuse(Code::MissingKey, &node.at, message, help);
    }
    let keys = &KEYS[..8];
    let table = table(node, "`runtimeSource`", keys, from_output, report)?;
    let stated = |key: &&str| table.contains_key(*key);
    let commits = Vec::from_iter(["branch", "tag", "rev"].into_iter().filter(stated));
    let message = match commits[..] {
        _ if stated(&"git") && stated(&"path") => {
            "`runtimeSource` has both `git` and `path`".to_owned()
        }
        [first, second, ..] => format!("`runtimeSource` has both `{first}` and `{second}`"),
        [only] if !stated(&"git") => format!("`runtimeSource` has `{only}` and no `git`"),
        _ => return Some(RuntimeSource::Dependency(table)),
    };
    report.refuse(Code::Contradiction, &node.at, message, help)
}

/// Those of a dependency's table. The first eight say where the crate is.
const KEYS: [&str; 11] = [
    "version",
    "path",
    "git",
    "branch",
    "tag",
    "rev",
    "package",
    "registry",
    "features",
    "default-features",
    "workspace",
];

fn table(
    node: &Node,
    what: &'static str,
    known: &[&'static str],
    from_output: impl Fn(&Node, &mut Report) -> Option<String>,
    report: &mut Report,
) -> Option<Map<String, Value>> {
    let keys = report.keys(node, what, known)?;
    if ["path", "git", "workspace"]
        .iter()
        .all(|key| keys.lacks(key))
    {
        keys.need("version", "\"1\"", report);
    }
    let members = node
        .entries()
        .iter()
        .filter(|member| known.contains(&&*member.key));
    every(members.map(|member| {
        let node = &member.value;
        let value = match &*member.key {
            "version" => version(node, report)?,
            "path" => from_output(node, report)?.into(),
            "features" => report.names(node).map(|_| node.to_json())?,
            "default-features" | "workspace" => report.boolean(node)?.into(),
            // A commit may be all digits.
            "rev" | "tag" => version_text(node, report)?.into(),
            _ => report.text(node)?.into(),
        };
        Some((member.key.to_string(), value))
    }))
}

fn version(node: &Node, report: &mut Report) -> Option<Value> {
    let text = version_text(node, report)?;
    if semver::VersionReq::parse(text).is_ok() {
        return Some(Value::from(text));
    }
    let message = format!("{} is not a range of versions", quote(text));
    let help = "write it as Cargo does, as in `\"1.2\"`, or write `{path: …}`";
    report.refuse(Code::InvalidValue, &node.at, message, help)
}

fn is_crate_name(name: &str) -> bool {
    is_id(name) && !name.contains('.')
}
