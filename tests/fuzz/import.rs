//! Any bytes as a document either give records that build, or are refused with nothing written.

use std::fs;
use std::process::ExitCode;

pub fn target(bytes: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path().to_str().unwrap();
    let name = match bytes.first() {
        Some(b'{' | b'[') => "api.json",
        _ => "api.yaml",
    };
    fs::write(folder.path().join(name), bytes).unwrap();
    let status = crate::cli::run(["opgen", "-C", root, "import", name]);
    if status == ExitCode::SUCCESS {
        assert_eq!(crate::cli::run(["opgen", "-C", root, "list"]), status);
        assert_eq!(
            crate::cli::run(["opgen", "-C", root, "import", name, "--update"]),
            status
        );
    } else {
        assert_eq!(status, ExitCode::from(3));
        assert_eq!(fs::read_dir(root).unwrap().count(), 1);
    }
}
