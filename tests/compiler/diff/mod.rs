//! `opgen diff`.

mod bases;
mod cases;
mod renames;
mod reports;
mod stages;
mod types;

use std::path::Path;
use std::process::{Command, Output};

use serde_json::Value;

use crate::support::Project;

const CONTRACT: &str = "generated/contract.json";

/// A read with a tool and a command, all named after its id.
pub fn read(id: &str, rest: &str) -> String {
    let name = id.replace('.', "_");
    format!(
        "---\nid: {id}\ndescription: Reads.\neffect: read\n\
         bindings: {{rest: POST /{name}, mcp: {name}, cli: {}}}\n{rest}\n",
        id.replace('.', "-")
    )
}

/// A project that was built from one text of records and now holds another.
fn edited(before: &str, after: &str) -> Project {
    let project = Project::built(before);
    project.write("operations/a.yaml", after);
    project
}

fn changes(project: &Project) -> Vec<Value> {
    let run = project.run(&["diff", "--against", CONTRACT, "--format", "json"]);
    let changes = run.json()["changes"].as_array().cloned();
    let changes = changes.unwrap_or_else(|| panic!("{}", run.stdout));
    let refused = |it: &Value| it["class"] == "breaking" || it["class"] == "weakened";
    run.exits(changes.iter().any(refused).into());
    changes
}

/// Git, with none of the machine's or a calling hook's settings.
pub fn try_git(folder: &Path, arguments: &[&str]) -> Output {
    let opgen = Path::new(env!("CARGO_BIN_EXE_opgen")).parent().unwrap();
    let path = std::env::var_os("PATH").unwrap();
    let path = [opgen.into()]
        .into_iter()
        .chain(std::env::split_paths(&path));
    let mut git = Command::new("git");
    git.env_clear()
        .env("PATH", std::env::join_paths(path).unwrap())
        .env("GIT_CONFIG_NOSYSTEM", "1")
        .args(["-c", "user.name=test", "-c", "user.email=test@example.com"]);
    git.current_dir(folder).args(arguments).output().unwrap()
}

#[track_caller]
pub fn git(folder: &Path, arguments: &[&str]) {
    let output = try_git(folder, arguments);
    assert!(output.status.success(), "{output:?}");
}

#[track_caller]
pub fn commit(folder: &Path) {
    if !folder.join(".git").exists() {
        git(folder, &["init", "--initial-branch=main"]);
    }
    git(folder, &["add", "--all"]);
    git(folder, &["commit", "--message=Change"]);
}
