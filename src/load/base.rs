//! Reads the earlier contract that `diff` compares with, from a file or from git.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::{Command, Output};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;

use super::{Checkout, SETTINGS, document, folder};
use crate::diagnostic::{SourceFile, quote};
use crate::failure::Failure;
use crate::model::schema::{choices, list, reachable, target};
use crate::model::{CONTRACT_FORMAT, Contract, Definitions, Schema};

pub struct Base {
    pub contract: Contract,
    /// The same as it was written, with any key that this version does not know.
    pub json: Value,
}

/// `against` is a file as seen from `start`, or a ref of the repository that holds `root`.
pub fn base(against: &str, start: &Path, root: &Path, output: &str) -> Result<Base, Failure> {
    let path = start.join(against);
    let is_file = path.exists() && !path.is_dir();
    let names_json = against.to_ascii_lowercase().ends_with(".json");
    if !is_file && (against.is_empty() || against.starts_with('-')) {
        return Err(Failure::Usage(format!(
            "{} is neither a ref nor a file; give `--against` a branch, tag, commit or contract.json",
            quote(against)
        )));
    }
    // A ref goes before a file of its name, so that adding a file can't replace the base.
    let commit = (!(is_file && names_json)).then(|| commit(root, against));
    match commit {
        Some(Ok(commit)) => from_git(root, against, &commit, output),
        Some(Err(_)) if path.is_dir() => Err(Failure::Disk(format!(
            "{} is a folder and no ref; name the contract.json in it",
            quote(against)
        ))),
        Some(Err(failure)) if !is_file && !names_json => Err(failure),
        _ => {
            Checkout::of(root).follow(&path)?;
            let bytes = std::fs::read(&path).map_err(|error| {
                let why = format!("{error}; give `--against` a contract.json or a git ref");
                Failure::io("read", Path::new(against), &why)
            })?;
            parse(&bytes, &quote(against))
        }
    }
}

fn git(root: &Path, arguments: &[&str]) -> Result<Output, Failure> {
    let mut command = Command::new("git");
    // A hook sets this alone, and git then takes the current folder for the top of the work tree.
    if std::env::var_os("GIT_WORK_TREE").is_none() {
        command.env_remove("GIT_DIR");
    }
    let output = command.arg("-C").arg(root).args(arguments).output();
    output.map_err(|error| {
        Failure::Disk(format!(
            "could not run git: {error}; install it, or give `--against` a contract.json"
        ))
    })
}

fn first_line(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    text.lines().next().unwrap_or_default().to_owned()
}

fn commit(root: &Path, reference: &str) -> Result<String, Failure> {
    let name = quote(reference);
    let shallow = git(root, &["rev-parse", "--is-shallow-repository"])?;
    if !shallow.status.success() {
        return Err(Failure::Disk(format!(
            "there is no file {name}, and git can't read a repository here ({}); \
             run it in a clone, or give `--against` a contract.json",
            first_line(&shallow.stderr)
        )));
    }
    let peeled = format!("{reference}^{{commit}}");
    let found = git(
        root,
        &[
            "rev-parse",
            "--verify",
            "--quiet",
            "--end-of-options",
            &peeled,
        ],
    )?;
    match (
        found.status.success(),
        first_line(&shallow.stdout) == "true",
    ) {
        (true, _) if !reference.starts_with('^') => Ok(first_line(&found.stdout)),
        _ if reference.contains("..") && !reference.starts_with('.') => {
            Err(Failure::Disk(format!(
                "{name} is a range; give `--against` one commit, such as `$(git merge-base main HEAD)`"
            )))
        }
        (_, true) => Err(Failure::Disk(format!(
            "this shallow clone does not have {name}; fetch it, as with \
             `git fetch --unshallow origin '+refs/heads/*:refs/remotes/origin/*'`, \
             or give actions/checkout `fetch-depth: 0`"
        ))),
        _ => Err(Failure::Disk(format!(
            "there is no git ref or file {name}; check the spelling with `git branch --all`, \
             or run `git fetch` and name it as `origin/BRANCH`"
        ))),
    }
}

fn from_git(root: &Path, against: &str, commit: &str, output: &str) -> Result<Base, Failure> {
    let read = |path: &str| {
        let shown = git(root, &["cat-file", "blob", &format!("{commit}:./{path}")])?;
        Ok::<_, Failure>(shown.status.success().then_some(shown.stdout))
    };
    // The output may have moved since.
    let settings = read(SETTINGS)?.and_then(|bytes| {
        let file = SourceFile::new(SETTINGS, String::from_utf8_lossy(&bytes));
        document(Arc::new(file)).ok().map(|it| it.value)
    });
    let stated = settings.as_ref().and_then(|it| it["output"].as_str());
    let then = folder::resolve(&[], stated.unwrap_or("generated")).join("/");
    let name = quote(against);
    for folder in [then.as_str(), output] {
        let path = format!("{folder}/contract.json");
        if let Some(bytes) = read(&path)? {
            return parse(&bytes, &format!("{} at {name}", quote(&path)));
        }
    }
    Err(Failure::Disk(format!(
        "{name} has no {output}/contract.json for this project, so there is nothing to compare \
         with; run `opgen build` there and commit the output, or give `--against` a later ref or \
         a contract.json"
    )))
}

fn parse(bytes: &[u8], name: &str) -> Result<Base, Failure> {
    let refuse = |why: &str| {
        Failure::Disk(format!(
            "{name} is not a contract: {why}; give `--against` a git ref, or the contract.json \
             that `opgen build` writes"
        ))
    };
    let text = std::str::from_utf8(bytes).map_err(|_| refuse("it is not UTF-8"))?;
    let json: Value =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|error| {
            match text.lines().any(|line| line.starts_with("<<<<<<<")) {
                true => refuse("it holds a merge conflict"),
                false => refuse(&format!("it is not JSON ({error})")),
            }
        })?;
    match json["format"].as_u64() {
        Some(format) if format == u64::from(CONTRACT_FORMAT) => {}
        Some(format) if format > u64::from(CONTRACT_FORMAT) => {
            return Err(Failure::Disk(format!(
                "{name} has contract format {format}, and this opgen reads format \
                 {CONTRACT_FORMAT}; install a newer opgen"
            )));
        }
        _ if json.get("openapi").is_some() => return Err(refuse("it is an OpenAPI document")),
        _ => return Err(refuse("it has no `format` number")),
    }
    let contract =
        Contract::deserialize(&json).map_err(|error| refuse(&quote(&error.to_string())))?;
    match faulty_reference(&contract) {
        Some(key) => Err(refuse(&format!(
            "its type {} is missing or is its own definition",
            quote(key)
        ))),
        None => Ok(Base { contract, json }),
    }
}

/// What `validate` rules out, and all that walks a schema relies on.
fn faulty_reference(contract: &Contract) -> Option<&str> {
    let types = &contract.definitions;
    let reached = reachable(contract.schemas().chain(types.values()), types);
    let missing = reached.into_iter().find(|key| !types.contains_key(*key));
    let (mut entered, mut left) = Default::default();
    missing.or_else(|| {
        types
            .values()
            .find_map(|it| cycle(it, types, &mut entered, &mut left))
    })
}

fn cycle<'a>(
    schema: &'a Schema,
    types: &'a Definitions,
    entered: &mut BTreeSet<&'a str>,
    left: &mut BTreeSet<&'a str>,
) -> Option<&'a str> {
    if let Some(key) = target(schema).filter(|key| !left.contains(key)) {
        if !entered.insert(key) {
            return Some(key);
        }
        if let found @ Some(_) = cycle(types.get(key)?, types, entered, left) {
            return found;
        }
        left.insert(key);
    }
    let mut inner = choices(schema).flatten().chain(list(schema, "allOf"));
    inner.find_map(|it| cycle(it, types, entered, left))
}
