//! The TypeScript SDK as text. `tests/interop/run typescript` compiles and runs it.

use std::collections::BTreeSet;

use crate::support::Project;

fn built() -> Project {
    let project = Project::with(include_str!("../cases/typescript.yaml"));
    project.write("opgen.yaml", "emit: [typescript]");
    project.run(&["build"]).exits(0);
    project
}

#[test]
fn prose_stays_in_its_comment_and_file_names_differ_in_more_than_case() {
    let files = built().files("generated/typescript");
    let folded = files
        .keys()
        .map(|path| path.to_string_lossy().to_lowercase());
    let folded: BTreeSet<String> = folded.map(|path| path.replace('\\', "/")).collect();
    assert_eq!(folded.len(), files.len());
    assert!(folded.contains("groups/nul_.js"));
    let root = &files[std::path::Path::new("groups/root.d.ts")];
    assert!(
        root.contains(r"* \*\/ export const escaped = 1; /\*"),
        "{root}"
    );
    assert!(!root.contains(" @") && !root.contains('\u{2028}'), "{root}");
}

#[test]
fn a_new_field_changes_only_its_own_lines() {
    let project = built();
    let before = project.files("generated/typescript");
    project.edit(
        "operations/a.yaml",
        "    new: Object\n",
        "    new: Object\n    added: string\n",
    );
    project.run(&["build"]).exits(0);
    for (path, text) in project.files("generated/typescript") {
        let others = text
            .lines()
            .filter(|line| !line.trim().starts_with("added"));
        assert!(others.eq(before[&path].lines()), "{path:?}");
    }
}

#[test]
fn coverage_shows_what_a_program_may_call() {
    let page = built().read("generated/coverage.md");
    assert!(page.contains("| CLI | agent | code mode |"), "{page}");
    assert!(page.contains("`GET /t/6` | - | - | - | `read` |"), "{page}");
    assert!(page.contains("`ops code-mode token` | - | - |"), "{page}");
}
