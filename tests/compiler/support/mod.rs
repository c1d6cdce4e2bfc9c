//! A project in a folder, and the `opgen` binary run on it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

pub const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

pub struct Project {
    folder: TempDir,
}

#[derive(Debug)]
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Project {
    pub fn empty() -> Self {
        let folder = tempfile::Builder::new()
            .prefix("project")
            .tempdir()
            .unwrap();
        Self { folder }
    }

    /// A project whose one file of records is `operations/a.yaml`.
    pub fn with(records: &str) -> Self {
        let project = Self::empty();
        project.write("operations/a.yaml", records);
        project
    }

    /// The same, after a build that must succeed.
    pub fn built(records: &str) -> Self {
        let project = Self::with(records);
        project.run(&["build"]).exits(0);
        project
    }

    pub fn root(&self) -> &Path {
        self.folder.path()
    }

    pub fn path(&self, path: &str) -> PathBuf {
        self.root().join(path)
    }

    pub fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    pub fn json(&self, path: &str) -> Value {
        serde_json::from_str(&self.read(path)).unwrap()
    }

    /// Replaces a text that the file must contain.
    pub fn edit(&self, path: &str, from: &str, to: &str) {
        let text = self.read(path);
        assert!(text.contains(from), "{path} lacks {from}");
        self.write(path, text.replacen(from, to, 1));
    }

    /// Every file below a folder, by its path from there.
    pub fn files(&self, below: &str) -> BTreeMap<PathBuf, String> {
        let top = self.path(below);
        let entries = walkdir::WalkDir::new(&top).into_iter().map(Result::unwrap);
        let files = entries
            .filter(|entry| entry.file_type().is_file())
            .map(|file| {
                let text = String::from_utf8_lossy(&fs::read(file.path()).unwrap()).into_owned();
                (file.path().strip_prefix(&top).unwrap().to_owned(), text)
            });
        files.collect()
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        opgen(self.root(), arguments)
    }
}

pub fn opgen(folder: &Path, arguments: &[&str]) -> Run {
    let mut command = Command::new(env!("CARGO_BIN_EXE_opgen"));
    let output = command
        .current_dir(folder)
        .args(arguments)
        .output()
        .unwrap();
    Run {
        code: output.status.code().unwrap(),
        stdout: String::from_utf8(output.stdout).unwrap(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

impl Run {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{}\n{}", self.stdout, self.stderr);
        self
    }

    #[track_caller]
    pub fn says(self, text: &str) -> Self {
        let said = format!("{}{}", self.stdout, self.stderr);
        assert!(said.contains(text), "no {text:?} in:\n{said}");
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}
