//! What a generated project depends on: a database driver only if it keeps state or stores tokens.

use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode, Output};

use crate::state::shop::RECORDS;

const PLAIN_DEPENDENCY: &str = r#"{ path = "../generated" }"#;
const WITH_TOKENS: &str = r#"{ path = "../generated", features = ["tokens"] }"#;

/// What `opgen init` makes, with the repository's versions of every dependency.
struct Project(tempfile::TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.opgen("init");
        project.write("Cargo.lock", include_str!("../../../../../Cargo.lock"));
        project
    }

    fn opgen(&self, command: &str) {
        let status = opgen::run(["opgen", "-C", self.0.path().to_str().unwrap(), command]);
        assert_eq!(status, ExitCode::SUCCESS);
    }

    fn write(&self, path: &str, text: &str) {
        fs::write(self.0.path().join(path), text).unwrap();
    }

    fn replace(&self, path: &str, old: &str, new: &str) {
        let text = fs::read_to_string(self.0.path().join(path)).unwrap();
        assert!(text.contains(old), "{text}");
        self.write(path, &text.replace(old, new));
        self.opgen("build");
    }

    fn cargo(&self, line: &str) -> Output {
        Command::new(env!("CARGO"))
            .args(["--offline", "--quiet"])
            .args(line.split(' '))
            .current_dir(self.0.path())
            .env(
                "CARGO_TARGET_DIR",
                Path::new(env!("CARGO_TARGET_TMPDIR")).join("target"),
            )
            .env("CARGO_PROFILE_DEV_DEBUG", "false")
            .output()
            .unwrap()
    }

    /// Whether the server or its tests depend on one.
    fn has_driver(&self) -> bool {
        let tree = self.cargo("tree --prefix none");
        let packages = String::from_utf8_lossy(&tree.stdout);
        assert!(packages.contains("\naxum "), "{tree:?}");
        packages.contains("sqlx") || packages.contains("sqlite")
    }
}

#[test]
fn only_state_or_stored_tokens_bring_a_driver() {
    let project = Project::new();
    assert!(!project.has_driver());
    // As with an authenticator of the server's own.
    project.replace("opgen.yaml", "auth: none", "auth: bearer");
    assert!(!project.has_driver());
    project.replace("server/Cargo.toml", PLAIN_DEPENDENCY, WITH_TOKENS);
    assert!(project.has_driver());

    project.write("operations/shop.yaml", RECORDS);
    project.replace("server/Cargo.toml", WITH_TOKENS, PLAIN_DEPENDENCY);
    assert!(project.has_driver());
}

#[test]
fn only_artifacts_bring_object_store() {
    let project = Project::new();
    let has_it = || String::from_utf8_lossy(&project.cargo("tree").stdout).contains("object_store");
    project.write("operations/shop.yaml", RECORDS);
    project.replace("opgen.yaml", "auth: none", "auth: bearer");
    assert!(project.has_driver() && !has_it());
    let record = "id: logo\neffect: read\noutputSchema: ops.Artifact\nbindings: {rest: GET /logo}";
    project.write("operations/logo.yaml", record);
    project.opgen("build");
    assert!(has_it());
}

/// A new project has no lock file, and two releases of these do not compile together.
#[test]
fn every_part_of_the_validator_is_pinned() {
    let project = Project::new();
    let runtime = fs::read_to_string(project.0.path().join("generated/runtime/Cargo.toml"));
    let manifests = [&runtime.unwrap(), include_str!("../../../../../Cargo.toml")];
    let tree = String::from_utf8(project.cargo("tree --prefix none").stdout).unwrap();
    let packages = tree.lines().filter_map(|line| line.split_once(" v"));
    let parts: Vec<_> = packages
        .filter(|(name, _)| name.starts_with("jsonschema") || *name == "referencing")
        .collect();
    assert!(parts.len() > 1, "{tree}");
    for (name, version) in parts {
        let pin = format!("\"={}\"", version.trim_end_matches(" (*)"));
        let pins = |line: &str| line.starts_with(&format!("{name} =")) && line.contains(&pin);
        for manifest in manifests {
            assert!(manifest.lines().any(pins), "{name} lacks {pin}");
        }
    }
}

#[test]
fn a_server_that_is_scaffolded_for_the_default_auth_stores_tokens() {
    let project = Project::new();
    project.replace("opgen.yaml", "auth: none", "");
    fs::remove_dir_all(project.0.path().join("server")).unwrap();
    project.opgen("scaffold");
    assert!(project.has_driver());
}

#[test]
#[ignore = "compiles a project twice"]
fn a_server_that_can_check_no_token_says_what_to_do_and_that_works() {
    let project = Project::new();
    project.replace("opgen.yaml", "auth: none", "auth: bearer");
    let create = "run -- tokens create --name ada --kind human";
    for line in ["run -- serve --listen 127.0.0.1:0", create] {
        let refused = project.cargo(line);
        let said = String::from_utf8_lossy(&refused.stderr);
        assert!(said.contains("error: callers must send a token"), "{said}");
        assert!(said.contains(r#"add `features = ["tokens"]`"#), "{said}");
    }
    project.replace("server/Cargo.toml", PLAIN_DEPENDENCY, WITH_TOKENS);
    let created = project.cargo(create);
    assert!(
        created.stdout.starts_with(br#"{"id":"token_"#),
        "{created:?}"
    );
}
