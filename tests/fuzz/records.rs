//! Any bytes as records, and after a NUL as settings, either compile or are refused as invalid.

use std::fs;
use std::process::ExitCode;

const EVERY_OUTPUT: &[u8] = b"emit: [openapi-3.0, typescript, agent-tools, llms-txt]";

pub fn target(bytes: &[u8]) {
    let mut parts = bytes.splitn(2, |byte| *byte == 0);
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    fs::create_dir(root.join("operations")).unwrap();
    fs::write(root.join("operations/a.yaml"), parts.next().unwrap()).unwrap();
    fs::write(
        root.join("opgen.yaml"),
        parts.next().unwrap_or(EVERY_OUTPUT),
    )
    .unwrap();
    // It makes every output in memory, and writes none.
    let status = crate::cli::run(["opgen", "-C", root.to_str().unwrap(), "list"]);
    assert!([0, 3].map(ExitCode::from).contains(&status), "{status:?}");
}
