//! `build` and `check` against the disk.

use std::fs;
use std::path::Path;

use serde_json::json;

use crate::support::{Project, REPOSITORY, opgen};

const JARS: &str = "\
id: jars.find
description: Find jars.
effect: read
inputSchema: {type: object, properties: {size: integer, colour: string}}
bindings: {rest: GET /jars, mcp: find_jars, cli: jars find}
";
const LIDS: &str =
    "id: lids.count\neffect: read\noutputSchema: integer\nbindings: {rest: GET /lids}\n";

fn two_groups() -> Project {
    let project = Project::with(JARS);
    project.write("operations/b.yaml", LIDS);
    project.run(&["build"]).exits(0);
    project
}

#[test]
fn the_committed_example_is_what_its_records_give() {
    opgen(Path::new(REPOSITORY), &["check", "--deny-warnings"]).exits(0);
}

#[cfg(unix)]
#[test]
fn builds_that_overlap_take_turns() {
    let project = Project::with(JARS);
    std::thread::scope(|scope| {
        let builds = [(); 6].map(|()| scope.spawn(|| project.run(&["build"]).exits(0)));
        let runs = builds.map(|build| build.join().unwrap());
        let idle = runs
            .iter()
            .filter(|it| it.stderr.contains(" 0 files changed"));
        assert_eq!(idle.count(), 5, "{runs:?}");
    });
    project.run(&["check"]).exits(0);
}

#[cfg(unix)]
#[test]
fn a_link_in_place_of_the_temporary_file_is_not_followed() {
    let project = two_groups();
    project.write("mine.txt", "mine\n");
    std::os::unix::fs::symlink("../mine.txt", project.path("generated/.opgen-tmp")).unwrap();
    project.edit("operations/a.yaml", "find_jars", "find_jugs");
    project.run(&["build"]).exits(0);
    assert_eq!(project.read("mine.txt"), "mine\n");
    project.run(&["check"]).exits(0);
}

#[test]
fn a_second_build_touches_nothing() {
    let project = two_groups();
    let times = || {
        let paths = project.files("generated").into_keys();
        let time = |path| {
            fs::metadata(project.path("generated").join(path))
                .unwrap()
                .modified()
        };
        paths.map(|path| time(path).unwrap()).collect::<Vec<_>>()
    };
    let before = times();
    project.run(&["build"]).exits(0).says("0 files changed");
    assert_eq!(times(), before);
    project.run(&["check"]).exits(0);
}

#[test]
fn edited_missing_and_extra_files_are_drift() {
    let project = two_groups();
    project.edit("generated/mcp.json", "find_jars", "find_jugs");
    fs::remove_file(project.path("generated/cli.json")).unwrap();
    project.write("generated/src/notes.txt", "mine\n");
    let before = project.files("");

    let shown = project.run(&["check"]).exits(1);
    let shown = shown.says("-      \"name\": \"find_jugs\",\n+      \"name\": \"find_jars\",");
    shown
        .says("+++ generated/cli.json (missing)")
        .says("--- generated/src/notes.txt (extra)");
    assert_eq!(
        project.run(&["check", "--format", "json"]).exits(1).json()["drift"],
        json!([
            {"path": "generated/cli.json", "kind": "missing"},
            {"path": "generated/mcp.json", "kind": "modified"},
            {"path": "generated/src/notes.txt", "kind": "extra"},
        ])
    );
    project
        .run(&["check", "--format", "github"])
        .exits(1)
        .says("::error file=generated/mcp.json");
    assert_eq!(project.files(""), before);

    project
        .run(&["build"])
        .exits(0)
        .says("generated/src/notes.txt is not opgen's");
    assert_eq!(project.read("generated/src/notes.txt"), "mine\n");
}

#[test]
fn changed_and_removed_records_are_drift() {
    let project = two_groups();
    project.edit("operations/a.yaml", "size: integer", "size: boolean");
    project
        .run(&["check"])
        .exits(1)
        .says("-    pub size: Option<i64>,\n+    pub size: Option<bool>,");
    project.run(&["build"]).exits(0);

    fs::remove_file(project.path("operations/b.yaml")).unwrap();
    project
        .run(&["check"])
        .exits(1)
        .says("--- generated/src/lids.rs (extra)");
    project.run(&["build"]).exits(0);
    assert!(!project.path("generated/src/lids.rs").exists());
    project.run(&["check"]).exits(0);
}

#[test]
fn litter_and_crlf_are_no_drift() {
    let project = two_groups();
    for (path, text) in project.files("generated") {
        project.write(
            &format!("generated/{}", path.display()),
            text.replace('\n', "\r\n"),
        );
    }
    for litter in [
        "target/debug/x",
        "Cargo.lock",
        "node_modules/x/y.js",
        "src/.DS_Store",
    ] {
        project.write(&format!("generated/{litter}"), "");
    }
    project.run(&["check"]).exits(0);
}

#[test]
fn a_users_file_is_never_overwritten() {
    let project = Project::built(JARS);
    project.write("generated/src/lids.rs", "// mine\n");
    project.write("operations/b.yaml", LIDS);
    let before = project.files("");
    project
        .run(&["build"])
        .exits(4)
        .says("lids.rs is in the way");
    assert_eq!(project.files(""), before);
}

#[test]
fn a_build_mends_a_merge_conflict_and_deletes_only_inside_the_output() {
    let project = two_groups();
    let clean = project.files("");
    for path in ["generated/.opgen-files", "generated/contract.json"] {
        let ours = project.read(path);
        let theirs = format!(
            "../operations/b.yaml\n{}\n",
            project.path("operations/a.yaml").display()
        );
        project.write(
            path,
            format!("<<<<<<< HEAD\n{ours}=======\n{theirs}>>>>>>> other\n"),
        );
    }
    project.run(&["build"]).exits(0);
    assert_eq!(project.files(""), clean);
}

#[test]
fn a_build_mends_an_interrupted_one() {
    let project = Project::built(JARS);
    project.write("operations/b.yaml", LIDS);
    // A folder in place of the temporary file stops the build after its first files.
    fs::create_dir(project.path("generated/src/.opgen-tmp")).unwrap();
    project.run(&["build"]).exits(4).says("could not write");
    fs::remove_dir(project.path("generated/src/.opgen-tmp")).unwrap();
    project.run(&["build"]).exits(0);
    assert_eq!(project.files("generated"), two_groups().files("generated"));
}

#[test]
fn file_names_and_order_change_no_byte() {
    let project = Project::empty();
    project.write("operations/deep/z.yml", format!("{LIDS}---\n{JARS}"));
    project.run(&["build"]).exits(0);
    assert_eq!(project.files("generated"), two_groups().files("generated"));
}
