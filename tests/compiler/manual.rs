//! The manual's examples: its records build, and its code is quoted from code that tests run.

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Project, REPOSITORY};

/// Besides a new project, the folders whose code the manual may quote.
const QUOTED: [&str; 6] = [
    "examples/agent/src",
    "examples/hosting/plans",
    "examples/hosting/src",
    "tests/runtime/manual",
    "tests/interop/receipts",
    "tests/interop/typescript",
];

fn files(folder: &str) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(Path::new(REPOSITORY).join(folder)).unwrap();
    entries
        .map(|entry| entry.unwrap().path())
        .filter(|it| it.is_file())
}

fn blocks(page: impl AsRef<Path>, language: &str) -> Vec<String> {
    let text = fs::read_to_string(Path::new(REPOSITORY).join(page)).unwrap();
    let fenced = text.split("```").skip(1).step_by(2);
    let bodies = fenced.filter_map(|block| block.strip_prefix(language)?.strip_prefix('\n'));
    bodies.map(str::to_owned).collect()
}

/// Code without its comments, and without what a formatter may add or remove.
fn essence(code: &str) -> String {
    let lines = code.lines().filter_map(|line| line.split("// ").next());
    let characters = lines.flat_map(str::chars);
    characters
        .filter(|it| !it.is_whitespace() && *it != ',')
        .collect()
}

#[test]
fn its_code_is_quoted_from_code_that_runs() {
    let project = Project::empty();
    project.run(&["init", "--name", "notes"]).exits(0);
    let contract = Path::new(REPOSITORY).join("examples/hosting/tests/contract.rs");
    let quoted = QUOTED.into_iter().flat_map(files).chain([contract]);
    let quoted = quoted.map(|file| fs::read_to_string(file).unwrap());
    let sources = quoted.chain(project.files("server").into_values());
    let sources: Vec<_> = sources.map(|source| essence(&source)).collect();

    // The tutorial, in its folder, is run as it stands.
    let pages = files("docs").filter(|page| page.extension().is_some_and(|it| it == "md"));
    let mut examples = blocks("docs/plans.md", "yaml");
    for page in pages {
        examples.extend(
            ["rust", "ts", "python"]
                .map(|it| blocks(&page, it))
                .concat(),
        );
    }
    assert!(examples.len() > 10);
    // An example may leave lines out at a blank line, or at one that says so.
    let examples = examples.join("\n").replace("// …\n", "\n\n");
    for passage in examples.split("\n\n") {
        let wanted = essence(passage);
        let found = sources.iter().any(|source| source.contains(&wanted));
        assert!(found, "no test runs this:\n{passage}");
    }
}

#[test]
fn its_records_build() {
    let first = |page| blocks(page, "yaml").remove(0);
    let operation = "id: a\ndescription: A.\neffect: read\nbindings: {rest: POST /a}\n";
    for records in [
        first("docs/records.md"),
        first("docs/rules.md"),
        first("docs/gateway.md"),
        blocks("docs/records.md", "yaml")[1].clone(),
        blocks("docs/schemas.md", "yaml")[..2].join("---\n"),
        format!("{operation}{}", first("docs/files.md")),
    ] {
        let project = Project::with(&records);
        project.write("opgen.yaml", "allow: [unused-definition]\n");
        project.run(&["build", "--deny-warnings"]).exits(0);
    }
}

#[test]
fn the_readmes_record_gives_the_readmes_method() {
    let project = Project::built(&blocks("README.md", "yaml")[0]);
    project.run(&["scaffold"]).exits(0);
    let mut stub = project.read("server/src/services.rs");
    for unsaid in ["api::services::", "runtime::", "_"] {
        stub = stub.replace(unsaid, "");
    }
    let method = essence(&blocks("README.md", "rust")[0]);
    assert!(essence(&stub).contains(&method), "{stub}");
}
