//! Nothing that a pull request holds is a command to the CI runner, or breaks a manifest.

use serde_json::json;

use crate::support::{Project, Run};

const JARS: &str = "id: jars.find\neffect: read\nbindings: {rest: GET /jars}\n";
const HOSTILE: &str = "a\n::error::forged\r ::error::forged\u{85}\u{1b}[2J##[error]##vso[task.x]";

/// Runs a command in each format. The only commands in its log are opgen's own annotations.
#[track_caller]
fn harmless(project: &Project, arguments: &[&str], code: i32) -> Run {
    let markdown = (arguments[0] == "diff").then_some("markdown");
    let formats = markdown.into_iter().chain(["json", "github", "human"]);
    let runs = formats.map(|format| {
        let run = project
            .run(&[&["--format", format], arguments].concat())
            .exits(code);
        let log = format!("{}\n{}", run.stdout, run.stderr);
        for line in log.split('\n') {
            let own =
                format == "github" && line.contains("title=") && !line.starts_with("::error::");
            assert!(own || !line.trim_start().starts_with("::"), "{line}");
            assert!(!line.contains("##[") && !line.contains("##vso["), "{line}");
            assert!(!line.contains(char::is_control), "{line:?}");
        }
        run
    });
    Vec::from_iter(runs).pop().unwrap()
}

#[cfg(unix)]
#[test]
fn a_files_name_writes_no_command() {
    let project = Project::built(JARS);
    let name = format!("operations/{HOSTILE}.yaml");
    std::os::unix::fs::symlink("nowhere", project.path(&name)).unwrap();
    harmless(&project, &["check"], 4).says("a\\n::error::forged\\r");
    std::fs::remove_file(project.path(&name)).unwrap();

    project.write(&name, "id: 5");
    harmless(&project, &["check"], 3).says("error[");
    let report = project.run(&["check", "--format", "json"]).json();
    assert_eq!(report["diagnostics"][0]["file"], name);

    project.write(&name, JARS.replace("jars", "lids"));
    harmless(
        &project,
        &["diff", "--against", "generated/contract.json"],
        0,
    )
    .says("lids.find");
    project.write(&format!("generated/{HOSTILE}"), "");
    harmless(&project, &["build"], 0).says("is not opgen's");
    harmless(&project, &["check"], 1).says("(extra)");
}

#[test]
fn a_files_text_or_an_argument_writes_no_command() {
    let project = Project::with(&format!("description: 'Finds. ##[error]'\n{JARS}"));
    project.run(&["build"]).exits(0);
    project.edit("generated/mcp.json", "{", HOSTILE);
    harmless(&project, &["check"], 1).says("forged");

    project.write(
        "operations/a.yaml",
        format!("{JARS}{}: 1 # ##[error]", json!(HOSTILE)),
    );
    harmless(&project, &["check"], 3).says("error[unknown-key]");
    project.write("operations/a.yaml", JARS);
    harmless(&project, &["explain", HOSTILE], 2).says("there is no code");
    harmless(&project, &["check", HOSTILE], 2).says("unexpected argument");
    harmless(&project, &["import", HOSTILE], 4).says("could not read");
    harmless(&project, &["diff", "--against", HOSTILE], 4).says("there is no");
}

#[test]
fn a_manifest_parses_whatever_a_dependency_holds() {
    let text: String = ('\0'..='\u{a0}').chain(['\u{2028}', '🫙']).collect();
    let quoted: String = text
        .chars()
        .map(|c| format!("\\U{:08x}", u32::from(c)))
        .collect();
    let project = Project::with(JARS);
    project.write(
        "opgen.yaml",
        format!(
            "rust: {{dependencies: {{domain: {{git: \"{quoted}\", features: [\"{quoted}\"]}}}}}}"
        ),
    );
    project.run(&["build"]).exits(0);
    let manifest: toml::Table = project.read("generated/Cargo.toml").parse().unwrap();
    let domain = &manifest["dependencies"]["domain"];
    assert_eq!(domain["git"].as_str(), Some(&*text));
    assert_eq!(domain["features"][0].as_str(), Some(&*text));
}
