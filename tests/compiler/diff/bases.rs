//! Where the old side comes from: real repositories, and files as people have them.

use super::{CONTRACT, commit, git, read};
use crate::support::{Project, opgen};

const REMOVED: &str = "`a`: is removed";

/// On `main`, built, with an edit that is not committed.
fn repository() -> Project {
    let project = Project::built(&read("a", ""));
    commit(project.root());
    project.write("operations/a.yaml", read("b", ""));
    project
}

#[test]
fn a_ref_is_a_branch_a_tag_or_a_commit() {
    let project = repository();
    git(
        project.root(),
        &["tag", "--annotate", "v1", "--message=One"],
    );
    project.run(&["build"]).exits(0);
    // A file of the ref's name does not stand in for it.
    project.write("main", project.read(CONTRACT));
    for against in ["main", "v1", "HEAD", "HEAD~0"] {
        project
            .run(&["diff", "--against", against])
            .exits(1)
            .says(REMOVED);
    }
    commit(project.root());
    project
        .run(&["diff", "--against", "main"])
        .exits(0)
        .says("No change");
}

#[test]
fn a_project_may_be_in_a_subfolder_and_its_output_may_have_moved() {
    let project = Project::empty();
    project.write("my api/opgen.yaml", "output: ../out/first");
    project.write("my api/operations/a.yaml", read("a", ""));
    project.run(&["-C", "my api", "build"]).exits(0);
    commit(project.root());
    project.write("my api/operations/a.yaml", read("b", ""));
    let arguments = ["diff", "--against", "main", "--format", "github"];
    for settings in ["output: ../out/first", "output: second"] {
        project.write("my api/opgen.yaml", settings);
        let run = opgen(&project.path("my api/operations"), &arguments);
        run.exits(1)
            .says(REMOVED)
            .says("file=my api/operations/a.yaml,line=2");
    }
}

#[test]
fn a_base_that_git_does_not_have_says_what_to_do() {
    let project = repository();
    let diff = |against: &str| project.run(&["diff", &format!("--against={against}")]);
    diff("mian")
        .exits(4)
        .says("no git ref or file `mian`")
        .says("git fetch");
    diff("main...HEAD").exits(4).says("git merge-base");
    diff("generated")
        .exits(4)
        .says("name the contract.json in it");
    diff("--output=written")
        .exits(2)
        .says("neither a ref nor a file");
    diff("").exits(2);
    assert!(!project.path("written").exists());

    std::fs::remove_dir_all(project.path("generated")).unwrap();
    commit(project.root());
    diff("main")
        .exits(4)
        .says("has no generated/contract.json")
        .says("opgen build");

    let elsewhere = Project::empty();
    let url = format!("file://{}", project.root().display());
    git(elsewhere.root(), &["clone", "--depth=1", &url, "."]);
    let earlier = ["diff", "--against", "HEAD~1"];
    elsewhere
        .run(&earlier)
        .exits(4)
        .says("shallow clone")
        .says("fetch-depth: 0");
    let all = "+refs/heads/*:refs/remotes/origin/*";
    git(elsewhere.root(), &["fetch", "--unshallow", "origin", all]);
    elsewhere.run(&earlier).exits(1).says(REMOVED);

    let outside = Project::with(&read("a", ""));
    outside
        .run(&["diff", "--against", "main"])
        .exits(4)
        .says("contract.json");
}

#[test]
fn a_file_is_read_as_saved_or_refused_with_the_cause() {
    let project = Project::built(&read("a", ""));
    let contract = project.read(CONTRACT);
    let against = |text: &[u8]| {
        project.write("old.json", text);
        project.run(&["diff", "--against", "old.json"])
    };
    let saved = format!("\u{feff}{}", contract.replace('\n', "\r\n"));
    against(saved.as_bytes()).exits(0).says("No change");
    let looped = r##""$defs": {"A": {"$ref": "#/$defs/A"},"##;
    for (text, cause) in [
        (
            contract.replace("\"format\": 1", "\"format\": 2"),
            "install a newer opgen",
        ),
        (
            project.read("generated/openapi.json"),
            "an OpenAPI document",
        ),
        (project.read("generated/mcp.json"), "no `format`"),
        (format!("<<<<<<< ours\n{contract}"), "a merge conflict"),
        (String::new(), "not JSON"),
        ("{\"format\": 1}".to_owned(), "missing field"),
        (contract.replace("#/$defs/", "#/$defs/x"), "is missing"),
        (contract.replace("\"$defs\": {", looped), "its type `A`"),
    ] {
        against(text.as_bytes())
            .exits(4)
            .says("`old.json`")
            .says(cause);
    }
    against(b"\xff\xfe{\0").exits(4).says("not UTF-8");
    project
        .run(&["diff", "--against", "gone.json"])
        .exits(4)
        .says("could not read gone.json");
}
