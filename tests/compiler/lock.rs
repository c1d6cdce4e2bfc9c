//! `surface.lock`, in `check`, in merges and in the manual's pre-commit hook.

use serde_json::json;

use crate::diff::{commit, git, read, try_git};
use crate::support::{Project, REPOSITORY, opgen};

const LOCK: &str = "surface.lock";
const RECORDS: &str = "operations/a.yaml";
const DELETE: &str = "id: sites.delete
description: Deletes.
effect: mutation
idempotency: required
task: immediate
approval: policy_may_require
programmatic: direct_only
scopes: [sites, admin]
bindings:
  rest: DELETE /sites
  cli: sites delete
";

fn mend(project: &Project) {
    project.run(&["build"]).exits(0);
    project.run(&["lock"]).exits(0);
    project.run(&["check"]).exits(0);
}

fn locked(records: &str) -> Project {
    let project = Project::with(records);
    mend(&project);
    project
}

#[test]
fn an_operation_is_one_line() {
    let lock = locked(DELETE).read(LOCK);
    let line = "sites.delete effect=mutation idempotency=required task=immediate \
                approval=policy_may_require programmatic=direct_only stage=strict \
                scopes=[\"admin\",\"sites\"] auth=bearer rest=\"DELETE /sites\" cli=\"sites delete\"";
    assert_eq!(Vec::from_iter(lock.lines().skip(1)), [line]);
}

#[test]
fn a_new_tool_or_a_looser_rule_fails_check_until_it_is_locked() {
    let project = locked(DELETE);
    project.write("opgen.yaml", "auth: bearer");
    for (file, from, to) in [
        (RECORDS, "  cli:", "  mcp: delete_site\n  cli:"),
        (RECORDS, "policy_may_require", "never"),
        (RECORDS, "scopes: [sites, admin]\n", ""),
        ("opgen.yaml", "bearer", "none"),
    ] {
        let before = project.read(LOCK);
        project.edit(file, from, to);
        project.run(&["build"]).exits(0);
        assert_eq!(project.read(LOCK), before);
        project
            .run(&["check"])
            .exits(1)
            .says("\n+sites.delete ")
            .says("run `opgen lock`");
        let drift = project.run(&["check", "--format", "json"]).json()["drift"].take();
        assert_eq!(drift, json!([{"path": LOCK, "kind": "modified"}]));
        let run = project.run(&["check", "--format", "github"]);
        run.says("::error file=surface.lock,title=drift::Run `opgen lock`");
        project.run(&["lock"]).exits(0);
        project.run(&["check"]).exits(0);
    }
}

#[test]
fn only_the_surface_is_locked_and_only_on_request() {
    let project = Project::built(DELETE);
    project.run(&["check"]).exits(0);
    assert!(!project.path(LOCK).exists());
    project.write(LOCK, b"\xff anything");
    project.run(&["check"]).exits(1);
    mend(&project);

    project.write(
        LOCK,
        format!("\u{feff}{}", project.read(LOCK).replace('\n', "\r\n")),
    );
    project.edit(RECORDS, "Deletes.", "Removes.");
    project.edit(RECORDS, "sites, admin", "admin, sites");
    project.run(&["build"]).exits(0);
    project.run(&["check"]).exits(0);

    let before = project.read(LOCK);
    project.edit(RECORDS, "mutation", "other");
    project.run(&["lock"]).exits(3);
    assert_eq!(project.read(LOCK), before);
}

/// Merges two branches that each add an operation, and gives the files in conflict.
fn merge(ours: &str, theirs: &str) -> String {
    let project = locked(&["a.get", "m.get", "z.get"].map(|id| read(id, "")).concat());
    let root = project.root();
    commit(root);
    for (branch, id) in [("theirs", theirs), ("ours", ours)] {
        git(root, &["switch", "--create", branch, "main"]);
        project.write(&format!("operations/{id}.yaml"), read(id, ""));
        mend(&project);
        commit(root);
    }
    try_git(root, &["merge", "--no-edit", "theirs"]);
    let conflicts = try_git(root, &["diff", "--name-only", "--diff-filter=U"]).stdout;
    project
        .run(&["check"])
        .exits((!conflicts.is_empty()).into());
    mend(&project);
    let lock = project.read(LOCK);
    assert!(lock.contains(ours) && lock.contains(theirs) && lock.lines().count() == 6);
    String::from_utf8(conflicts).unwrap()
}

#[test]
fn two_branches_that_each_add_an_operation_merge() {
    assert_eq!(merge("a.list", "m.list"), "");
}

#[test]
fn build_and_lock_mend_a_conflict() {
    assert!(merge("b.list", "c.list").contains(LOCK));
}

#[test]
fn this_repository_is_locked() {
    let root = std::path::Path::new(REPOSITORY);
    assert!(root.join(LOCK).exists());
    let drift = opgen(root, &["check", "--format", "json"]).json()["drift"].take();
    assert!(
        drift
            .as_array()
            .unwrap()
            .iter()
            .all(|it| it["path"] != LOCK)
    );
}

#[cfg(unix)]
#[test]
fn the_manuals_hook_judges_what_is_staged() {
    use std::os::unix::fs::PermissionsExt;

    let page = include_str!("../../docs/review.md");
    let start = page.find("#!/bin/sh").unwrap();
    let hook = page[start..].split("```").next().unwrap();
    let project = locked(DELETE);
    let root = project.root();
    git(root, &["init"]);
    project.write(".git/hooks/pre-commit", hook);
    let executable = std::fs::Permissions::from_mode(0o755);
    std::fs::set_permissions(project.path(".git/hooks/pre-commit"), executable).unwrap();
    commit(root);
    let refused = |remedy: &str| {
        let output = try_git(root, &["commit", "--message=Loosen"]);
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(!output.status.success() && said.contains(remedy), "{said}");
    };

    project.edit(RECORDS, "policy_may_require", "never");
    mend(&project);
    git(root, &["add", "operations"]);
    refused("`opgen build`");
    git(root, &["add", "generated"]);
    refused("`opgen lock`");
    git(root, &["add", LOCK]);
    project.write("operations/draft.yaml", "id: unfinished");
    git(root, &["commit", "--message=Loosen"]);
}
