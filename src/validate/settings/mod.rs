//! Reads `opgen.yaml`. What is wrong in it is reported and replaced by its default.

mod rust;

use std::collections::BTreeSet;

use crate::diagnostic::{Code, Severity, quote};
use crate::load::{Data, Node, Sources, folder};
use crate::model::reserved::DEVICES;
use crate::model::{Auth, Extra, Options, ServiceInfo, UnknownMembers};
use crate::validate::names::made_of;
use crate::validate::read::{EXTENSION, Keys, every};
use crate::validate::report::Report;
use crate::validate::{auth, upstream};

pub const KEYS: [&str; 16] = [
    "name",
    "requires",
    "version",
    "title",
    "description",
    "servers",
    "auth",
    "upstream",
    "unknownMembers",
    "operations",
    "output",
    "rust",
    "emit",
    "allow",
    "runtimeSource",
    EXTENSION,
];
const EXTRAS: [(&str, Extra); 6] = [
    ("openapi-3.0", Extra::OpenApi30),
    ("typescript", Extra::Typescript),
    ("agent-tools", Extra::AgentTools),
    ("llms-txt", Extra::LlmsTxt),
    ("console", Extra::Console),
    ("internal", Extra::Internal),
];

/// Whether `requires` rules this version out.
pub(super) fn requires_another(settings: &Node, report: &mut Report) -> Option<()> {
    let node = settings.get("requires")?;
    let text = version_text(node, report)?;
    let own = env!("CARGO_PKG_VERSION");
    let Ok(range) = semver::VersionReq::parse(text) else {
        let message = format!("{} is not a range of versions", quote(text));
        let help = "write it as Cargo does, as in `\"0.1\"` or `\">=0.1, <0.3\"`";
        return report.refuse(Code::InvalidValue, &node.at, message, help);
    };
    if range.matches(&semver::Version::parse(own).ok()?) {
        return None;
    }
    let message = format!("this project requires opgen {range}, and this is opgen {own}");
    let help = "install a version that matches, or change `requires` and run `opgen build`";
    report.add(Code::VersionMismatch, &node.at, message, help);
    Some(())
}

pub(super) fn read(sources: &Sources, report: &mut Report) -> (ServiceInfo, Options) {
    let node = &sources.settings;
    let keys = report.keys(node, "`opgen.yaml`", &KEYS);
    let name = node.get("name").and_then(|node| service_name(node, report));
    let name = name.unwrap_or("my-service");
    let version = node
        .get("version")
        .and_then(|node| version_text(node, report));
    let title = node.get("title").and_then(|node| report.text(node));
    let servers = node.get("servers").and_then(|node| servers(node, report));
    let auth = node
        .get("auth")
        .and_then(|node| auth::of_service(node, report));
    let unknown = node.get("unknownMembers");
    let unknown = unknown.and_then(|node| report.word(node, UnknownMembers::WORDS));
    let service = ServiceInfo {
        name: name.to_owned(),
        version: version.unwrap_or("0.1.0").to_owned(),
        title: title.unwrap_or(name).to_owned(),
        description: node.get("description").and_then(|node| report.string(node)),
        servers: servers.unwrap_or_default(),
        auth: auth.unwrap_or(Auth::Bearer),
        upstream: node
            .get("upstream")
            .and_then(|node| upstream::of_service(node, report)),
        unknown_members: unknown.unwrap_or_default(),
    };
    let options = keys.map(|keys| options(&keys, name, sources, report));
    (service, options.unwrap_or_default())
}

/// A version as it was written: as a number, `1.10` would lose its zero.
fn version_text<'a>(node: &'a Node, report: &mut Report) -> Option<&'a str> {
    match node.data {
        Data::Number(_) if !node.at.text().starts_with('*') => Some(node.at.text()),
        _ => report.text(node),
    }
}

fn service_name<'a>(node: &'a Node, report: &mut Report) -> Option<&'a str> {
    let name = report.text(node)?;
    let well_formed = name.len() <= 56
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && !name.contains(|c: char| c.is_ascii_uppercase())
        && name.split(['-', '_']).all(|word| made_of(word, ""));
    if !well_formed {
        let help = "it names crates, a program and variables: use at most 56 characters, \
                    in lowercase words joined by `-`; `title` takes any text";
        report.invalid_name(name, &node.at, "a service's name", help)
    } else if DEVICES.contains(&name)
        || matches!(name, "build" | "deps" | "examples" | "incremental")
    {
        report.reserved(name, &node.at, "Cargo can't give a program this name")
    } else {
        Some(name)
    }
}

fn servers(node: &Node, report: &mut Report) -> Option<Vec<String>> {
    report.names(node)?;
    every(node.items().iter().map(|it| auth::base_url(it, report)))
}

fn options(keys: &Keys, service: &str, sources: &Sources, report: &mut Report) -> Options {
    let root: Vec<&str> = sources.root.iter().map(String::as_str).collect();
    let output = output(keys, sources, &root, report);
    let from_output = |node: &Node, report: &mut Report| {
        let target = folder::resolve(&root, relative(node, report)?);
        Some(folder::between(&output, &target))
    };
    let emit = keys.get("emit").and_then(|node| {
        let items = report.list(node)?.iter();
        every(items.map(|item| report.word(item, &EXTRAS)))
    });
    let allow = keys.get("allow").and_then(|node| allowed(node, report));
    let rust = keys.get("rust");
    let rust =
        rust.and_then(|node| report.keys(node, "`rust`", &["types", "dependencies", "openEnums"]));
    let part = |key| rust.as_ref().and_then(|rust| rust.get(key));
    let types = part("types").and_then(|node| rust::types(node, report));
    let needed = part("dependencies")
        .and_then(|node| rust::dependencies(node, service, from_output, report));
    let runtime = keys
        .get("runtimeSource")
        .and_then(|node| rust::runtime_source(node, from_output, report));
    Options {
        output: folder::between(&root, &output),
        emit: emit.unwrap_or_default(),
        allow: allow.unwrap_or_default(),
        rust_types: types.unwrap_or_default(),
        rust_dependencies: needed.unwrap_or_default(),
        open_enums: part("openEnums")
            .and_then(|node| report.boolean(node))
            .unwrap_or_default(),
        runtime_source: runtime.unwrap_or_default(),
    }
}

fn relative<'a>(node: &'a Node, report: &mut Report) -> Option<&'a str> {
    let path = report.text(node)?;
    if folder::is_relative(path) {
        return Some(path);
    }
    let message = format!("{} is not a relative path", quote(path));
    let help = "write the way from `opgen.yaml`, so that it holds on every machine";
    report.refuse(Code::InvalidFolder, &node.at, message, help)
}

/// The output folder, checked against the folders that are the user's.
fn output<'a>(
    keys: &Keys<'a>,
    sources: &Sources,
    root: &[&'a str],
    report: &mut Report,
) -> Vec<&'a str> {
    if let Some(stated) = keys.get("operations") {
        let one = Some(stated).filter(|node| !node.is_list());
        for node in stated.items().iter().chain(one) {
            relative(node, report);
        }
    }
    let name = keys.get("output").and_then(|node| relative(node, report));
    let name = name.unwrap_or("generated");
    let output = folder::resolve(root, name);
    // Windows and macOS take `Generated` and `generated` for one folder.
    let holds = |outer: &[&str], inner: &[&str]| {
        let mut pairs = outer.iter().zip(inner);
        outer.len() <= inner.len() && pairs.all(|(a, b)| a.eq_ignore_ascii_case(b))
    };
    let help = "give the output a folder of its own, as in `output: generated`";
    if holds(&output, root) || output.contains(&"..") {
        let message = format!("the output folder {} holds the project", quote(name));
        report.add(Code::InvalidFolder, keys.at("output"), message, help);
        return output;
    }
    if name
        .split(['/', '\\'])
        .any(|part| part.eq_ignore_ascii_case(".git"))
    {
        let message = format!("the output folder {} is git's own", quote(name));
        report.add(Code::InvalidFolder, keys.at("output"), message, help);
    }
    for (records, at) in sources.record_folders() {
        let path = folder::resolve(root, &records);
        if holds(&output, &path) || holds(&path, &output) {
            let (name, records) = (quote(name), quote(&records));
            let message = format!("the output folder {name} overlaps the records in {records}");
            let at = keys.get("output").map_or(&at, |node| &node.at);
            report.add(Code::InvalidFolder, at, message, help);
        }
    }
    output
}

fn allowed(node: &Node, report: &mut Report) -> Option<BTreeSet<String>> {
    let codes = Code::ALL.iter();
    let warnings = codes.filter(|code| code.severity() == Severity::Warning);
    let words: Vec<_> = warnings.map(|code| (code.name(), code.name())).collect();
    every(
        report
            .list(node)?
            .iter()
            .map(|item| match item.text().and_then(Code::from_name) {
                Some(code) if code.severity() == Severity::Error => {
                    let message = format!("`{}` is an error, not a warning", code.name());
                    let help = "remove it: only warnings can be silenced";
                    report.refuse(Code::InvalidValue, &item.at, message, help)
                }
                _ => report.word(item, &words).map(str::to_owned),
            }),
    )
}
