//! What users stored with the last release, in `tests/release`, still opens.

use std::fs;
use std::path::Path;

use crate::support::{Project, REPOSITORY};

#[test]
fn its_records_keep_their_lock_and_their_contract() {
    let (kept, project) = (
        Path::new(REPOSITORY).join("tests/release"),
        Project::empty(),
    );
    let records = fs::read_dir(kept.join("operations")).unwrap();
    let records = records.map(|it| format!("operations/{}", it.unwrap().file_name().display()));
    for name in records.chain(["opgen.yaml", "surface.lock", "contract.json"].map(String::from)) {
        project.write(&name, fs::read_to_string(kept.join(&name)).unwrap());
    }
    project.write("runtime/lib.rs", "");
    project
        .run(&["diff", "--against", "contract.json"])
        .exits(0);
    project.run(&["build", "--deny-warnings"]).exits(0);
    project.run(&["check", "--deny-warnings"]).exits(0);
}
