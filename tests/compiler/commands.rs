//! The commands around `build` and `check`.

use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};

use crate::support::{Project, opgen};

const PING: &str = "id: net.ping\neffect: read\nbindings: {rest: GET /ping}\n";

#[test]
fn init_gives_a_project_that_passes_check_and_overwrites_nothing() {
    let project = Project::empty();
    project.write(".gitignore", "mine\n");
    project.run(&["init", "--name", "notebook"]).exits(0);
    project.run(&["check", "--deny-warnings"]).exits(0);
    assert_eq!(project.read(".gitignore"), "mine\n");
    assert!(
        project
            .read("server/src/main.rs")
            .contains("notebook_api::service")
    );

    project.write("opgen.yaml", "name: mine\n");
    let before = project.files("");
    project.run(&["init"]).exits(4).says("exists already");
    assert_eq!(project.files(""), before);
}

#[test]
fn init_leaves_a_folder_with_records_to_build_and_scaffold() {
    let project = Project::with(PING);
    let before = project.files("");
    let refused = project.run(&["init"]).exits(4);
    refused.says("is not empty").says("`opgen scaffold`");
    assert_eq!(project.files(""), before);
    project
        .run(&["scaffold"])
        .exits(0)
        .says("Run `opgen build`");
}

#[test]
fn a_container_takes_tokens_and_its_recipe_replaces_none() {
    let project = Project::empty();
    project
        .run(&["init", "--name", "note-book", "--container"])
        .exits(0);
    project.run(&["check", "--deny-warnings"]).exits(0);
    assert!(project.read("opgen.yaml").contains("\nauth: bearer\n"));
    let recipe = project.read("Dockerfile");
    for line in [
        "USER 10001",
        "VOLUME /data",
        "ENV NOTE_BOOK_LISTEN=0.0.0.0:8080",
        r#"ENTRYPOINT ["note-book-server"]"#,
    ] {
        assert!(recipe.lines().any(|it| it == line), "{line}");
    }

    let project = Project::empty();
    project.write("Dockerfile", "mine");
    project
        .run(&["init", "--container"])
        .exits(4)
        .says("Dockerfile exists already");
    project.run(&["init"]).exits(0);
    let run = project.run(&["scaffold", "--container"]);
    run.exits(0)
        .says("Wrote .dockerignore")
        .says("Dockerfile exists already")
        .says("Set `auth: bearer`");
    assert_eq!(project.read("Dockerfile"), "mine");
    project.write("opgen.yaml", "auth: bearer");
    project
        .run(&["scaffold", "--container"])
        .exits(0)
        .says(r#"add `features = ["tokens"]` to my-service-api"#);
}

#[test]
fn scaffold_adds_only_what_is_missing() {
    let project = Project::with(PING);
    project
        .run(&["scaffold"])
        .exits(0)
        .says("Wrote server/src/net.rs");
    project.write("server/src/net.rs", "// mine\n");
    project.write(
        "operations/b.yaml",
        PING.replace("net.", "disk.").replace("/ping", "/disk"),
    );
    project
        .run(&["scaffold"])
        .exits(0)
        .says("Add `mod disk;` to server/src/lib.rs");
    assert_eq!(project.read("server/src/net.rs"), "// mine\n");
    assert!(
        project
            .read("server/src/disk.rs")
            .contains("async fn ping(")
    );
}

#[test]
fn a_project_is_found_from_below_it_and_with_a_flag() {
    let project = Project::built(PING);
    opgen(&project.path("generated/src"), &["check"]).exits(0);
    let elsewhere = Project::empty();
    elsewhere
        .run(&["-C", project.root().to_str().unwrap(), "check"])
        .exits(0);
    elsewhere
        .run(&["check"])
        .exits(2)
        .says("there is no opgen.yaml or operations/");
    elsewhere
        .run(&["-C", "nowhere", "check"])
        .exits(4)
        .says("could not read nowhere");
    elsewhere.run(&["bild"]).exits(2).says("build");
}

#[test]
fn warnings_can_be_denied_and_allowed() {
    let project =
        Project::with(&PING.replace("effect", "outputSchema: {not: {type: string}}\neffect"));
    let denied = project
        .run(&["build", "--deny-warnings", "--format", "json"])
        .exits(3)
        .json();
    let found = &denied["diagnostics"][0];
    assert_eq!(
        (&found["code"], &found["line"]),
        (&"value-fallback".into(), &2.into())
    );
    assert!(!project.path("generated").exists());

    project
        .run(&["build"])
        .exits(0)
        .says("warning[value-fallback]");
    project.write("opgen.yaml", "allow: [value-fallback]\n");
    project.run(&["build", "--deny-warnings"]).exits(0);
}

#[test]
fn the_printing_commands_print() {
    let project = Project::with(PING);
    project.run(&["list"]).exits(0).says("GET /ping");
    let listed = project.run(&["list", "--format", "json"]).exits(0).json();
    assert_eq!(listed["operations"][0]["operation"], "net.ping");
    project
        .run(&["explain", "value-fallback"])
        .exits(0)
        .says("Value");
    project
        .run(&["explain", "nope"])
        .exits(2)
        .says("there is no code `nope`");
    assert!(project.run(&["schema"]).exits(0).json()["$schema"].is_string());
    project
        .run(&["completions", "bash"])
        .exits(0)
        .says("scaffold");
}

#[test]
fn watch_builds_again_after_a_change_and_outlives_a_mistake() {
    let project = Project::with(PING);
    let mut watch = Command::new(env!("CARGO_BIN_EXE_opgen"))
        .current_dir(project.root())
        .args(["build", "--watch"])
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut lines = BufReader::new(watch.stderr.take().unwrap())
        .lines()
        .map(Result::unwrap);
    let mut wait_for = |text: &str| assert!(lines.any(|line| line.starts_with(text)));
    wait_for("Built 1 operation");
    project.write("operations/b.yaml", "id: [");
    wait_for("Stopped by 1 error");
    project.write("operations/b.yaml", PING.replace("ping", "pong"));
    wait_for("Built 2 operations");
    watch.kill().unwrap();
    watch.wait().unwrap();
    assert!(project.read("generated/src/net.rs").contains("fn pong("));
}
