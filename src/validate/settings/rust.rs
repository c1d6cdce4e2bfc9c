//! The `rust` settings: the user's own types, and the crates that they come from.

use std::collections::BTreeMap;

use serde_json::Value;

use super::version_text;
use crate::diagnostic::{Code, quote};
use crate::load::Node;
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
    let version = |node: &Node, report: &mut Report| {
        let text = version_text(node, report)?;
        if semver::VersionReq::parse(text).is_ok() {
            return Some(Value::from(text));
        }
        let message = format!("{} is not a range of versions", quote(text));
        let help = "write it as Cargo does, as in `\"1.2\"`, or write `{path: …}`";
        report.refuse(Code::InvalidValue, &node.at, message, help)
    };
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
        if !entry.value.is_map() {
            return Some((name.to_owned(), version(&entry.value, report)?));
        }
        let keys = report.keys(&entry.value, "a dependency", &KEYS)?;
        if ["path", "git", "workspace"]
            .iter()
            .all(|key| keys.lacks(key))
        {
            keys.need("version", "\"1\"", report);
        }
        let members = entry.value.entries().iter();
        let table = members.filter(|member| KEYS.contains(&&*member.key));
        let table = every(table.map(|member| {
            let node = &member.value;
            let value = match &*member.key {
                "version" => version(node, report)?,
                "path" => from_output(node, report)?.into(),
                "features" => report.names(node).map(|_| node.to_json())?,
                "default-features" | "workspace" => report.boolean(node)?.into(),
                _ => report.text(node)?.into(),
            };
            Some((&*member.key, value))
        }));
        Some((name.to_owned(), table?))
    }))
}

fn is_crate_name(name: &str) -> bool {
    is_id(name) && !name.contains('.')
}
