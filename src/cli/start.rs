//! `init` and `scaffold`: files that are written once and are the user's from then on.

use std::path::Path;

use super::report::Report;
use super::{Shared, build, project};
use crate::failure::Failure;
use crate::load::Sources;
use crate::model::{Auth, Contract};
use crate::{compile, emit, sync};

pub fn init(
    shared: &Shared,
    dir: Option<&Path>,
    name: &str,
    container: bool,
    report: &mut Report,
) -> Result<(), Failure> {
    let base = shared.folder.strip_prefix(".").unwrap_or(&shared.folder);
    let root = dir.map_or(shared.folder.clone(), |dir| base.join(dir));
    let starter = emit::starter_files(name, container)?;
    let records = starter.iter().filter(|(path, _)| path.ends_with(".yaml"));
    let sources = Sources::in_memory(
        records
            .map(|(path, text)| (path.clone(), text.clone()))
            .collect(),
    );
    let compiled = compile(&sources, shared.deny_warnings, report.diagnostics())?;
    let mut files = emit::scaffold(&compiled.model)?.files;
    files.extend(starter);
    if container {
        files.extend(emit::container_files(&compiled.model.contract.service)?);
    }

    let needed = files
        .keys()
        .filter(|path| *path != ".gitignore")
        .map(String::as_str);
    let needed = needed.chain([compiled.model.options.output.as_str()]);
    let places = needed.map(|path| sync::place(&root, path));
    let places = places.collect::<Result<Vec<_>, _>>()?;
    if let Some(taken) = places.iter().find(|path| path.exists()) {
        return Err(Failure::Disk(format!(
            "{} exists already, so nothing was written; run `opgen init` in another folder",
            taken.display()
        )));
    }
    // The starter's output and handlers would leave those records out.
    let records = root.join("operations");
    if records.read_dir().is_ok_and(|mut it| it.next().is_some()) {
        return Err(Failure::Disk(format!(
            "{} is not empty, so nothing was written; `opgen build` and `opgen scaffold` make a \
             server for the records in it",
            records.display()
        )));
    }
    for (path, text) in &files {
        sync::create(&root, path, text)?;
    }
    build::write(&root, compiled, report)?;
    report.say(format!(
        "In {}, `opgen mock` serves the records at once. `cargo run -- serve` starts the real \
         server, and `cargo test` tests it.",
        root.display()
    ));
    Ok(())
}

pub fn scaffold(shared: &Shared, container: bool, report: &mut Report) -> Result<(), Failure> {
    const LIBRARY: &str = "server/src/lib.rs";
    let (root, compiled) = project::compiled(shared, report)?;
    let scaffold = emit::scaffold(&compiled.model)?;
    // A crate that exists is laid out as its owner likes; only new groups are added to it.
    let fresh = !root.join("server/Cargo.toml").exists();
    let mut written = Vec::new();
    for (path, text) in &scaffold.files {
        let is_group = scaffold.modules.iter().any(|(file, _)| file == path);
        let as_folder = root
            .join(path.trim_end_matches(".rs"))
            .join("mod.rs")
            .exists();
        if (fresh || is_group) && !as_folder && sync::create(&root, path, text)? {
            report.say(format!("Wrote {path}"));
            written.push(path.as_str());
        }
    }
    if !written.contains(&LIBRARY) {
        for (_, line) in scaffold
            .modules
            .iter()
            .filter(|(file, _)| written.contains(&file.as_str()))
        {
            report.say(format!("Add `{line}` to {LIBRARY}."));
        }
    }
    if fresh && root.join("Cargo.toml").exists() {
        report.say("Add \"server\" to the workspace's `members` in Cargo.toml.".to_owned());
    }
    if !root.join(&compiled.model.options.output).exists() {
        report.say("Run `opgen build` to write the crate that the server uses.".to_owned());
    }
    if container {
        recipe(&root, &compiled.model.contract, report)?;
    } else if written.is_empty() {
        report.say(
            "Every group has a handler file. `cargo check` names the methods that one lacks."
                .to_owned(),
        );
    }
    Ok(())
}

fn recipe(root: &Path, contract: &Contract, report: &mut Report) -> Result<(), Failure> {
    for (path, text) in emit::container_files(&contract.service)? {
        report.say(match sync::create(root, &path, &text)? {
            true => format!("Wrote {path}"),
            false => format!("{path} exists already, and stays as it is."),
        });
    }
    if contract.service.auth == Auth::None {
        report.say(
            "With `auth: none` the server refuses to listen beyond loopback, as in a container it must. \
             Set `auth: bearer` in opgen.yaml."
                .to_owned(),
        );
    }
    let manifest = std::fs::read_to_string(root.join("server/Cargo.toml")).unwrap_or_default();
    if !(manifest.contains("\"tokens\"") || contract.needs_store() || contract.has_only_oauth()) {
        report.say(format!(
            "Unless the server has its own authenticator, add `features = [\"tokens\"]` to {}-api in server/Cargo.toml.",
            contract.service.name
        ));
    }
    Ok(())
}
