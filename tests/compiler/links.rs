//! A pull request's links and settings reach nothing outside its checkout.

use std::fs;
use std::os::unix::fs::symlink;

use crate::support::{Project, Run, opgen};

const JARS: &str = "id: jars.find\neffect: read\nbindings: {rest: GET /jars}\n";
const LIDS: &str = "id: lids.find\neffect: read\nbindings: {rest: GET /lids}\n";
const SECRET: &str = "hunter2";

/// A machine with a built project in `work/api/`, and with secrets in `home/`.
struct Machine(Project);

impl Machine {
    fn new(in_repository: bool) -> Self {
        let machine = Self(Project::empty());
        machine.0.write("work/api/operations/a.yaml", JARS);
        if in_repository {
            let config = format!("token: {SECRET}\n");
            machine.0.write("work/.git/config.yaml", config);
        }
        for name in ["mcp.json", "lib.rs", "keys.yaml"] {
            let text = format!("{SECRET}: {SECRET}\n");
            machine.0.write(&format!("home/{name}"), text);
        }
        machine
            .0
            .write("home/.opgen-files", "keys.yaml\nmcp.json\n");
        machine.run("build").exits(0);
        machine
    }

    /// Replaces a path of the project with a link.
    fn link(&self, path: &str, target: &str) {
        let path = self.0.path("work/api").join(path);
        let _ = fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path));
        symlink(self.0.path(target), path).unwrap();
    }

    /// Runs a command, which must neither change nor show a secret.
    #[track_caller]
    fn run(&self, line: &str) -> Run {
        let before = self.0.files("home");
        let run = opgen(&self.0.path("work/api"), &Vec::from_iter(line.split(' ')));
        assert_eq!(self.0.files("home"), before, "{line}");
        assert!(!format!("{run:?}").contains(SECRET), "{line}: {run:?}");
        run
    }
}

#[test]
fn the_output_is_neither_written_nor_compared_through_a_link() {
    for (output, link, target) in [
        ("generated", "generated", "home"),
        ("generated", "generated", "nowhere"),
        ("out/home", "out", ""),
        ("../beside", "../beside", "home"),
        ("generated", "generated/src", "home"),
        ("generated", "generated/mcp.json", "home/mcp.json"),
        ("generated", "generated/.opgen-files", "home/keys.yaml"),
    ] {
        let machine = Machine::new(false);
        machine
            .0
            .write("work/api/opgen.yaml", format!("output: {output}"));
        machine.link(link, target);
        for command in ["check", "check --format github", "build"] {
            machine
                .run(command)
                .exits(4)
                .says(&format!("/{link} is a link"));
        }
    }
}

#[test]
fn what_opgen_did_not_write_is_not_shown() {
    let machine = Machine::new(true);
    machine.link("generated/src/listed", "home/keys.yaml");
    machine.link("generated/unlisted", "home/keys.yaml");
    machine.0.edit(
        "work/api/generated/.opgen-files",
        "mcp.json",
        "src/listed\nmcp.json",
    );
    machine.0.write("work/api/generated/own.txt", SECRET);
    let shown = machine.run("check").exits(1);
    shown
        .says("--- generated/src/listed (extra)")
        .says("--- generated/own.txt (extra)");
    machine.run("build").exits(0);
    assert!(!machine.0.path("work/api/generated/src/listed").is_symlink());
}

#[test]
fn a_list_of_owned_files_claims_nothing_that_opgen_would_not_write() {
    let machine = Machine::new(true);
    let claimed = [".env", "keys.json", "src/.git/config"];
    for name in claimed {
        machine.0.write(&format!("work/deploy/{name}"), SECRET);
    }
    machine
        .0
        .write("work/deploy/.opgen-files", claimed.join("\n"));
    machine
        .0
        .write("work/api/opgen.yaml", "output: ../deploy\n");
    machine.run("check").exits(1);
    machine.run("build").exits(0);
    for name in claimed {
        assert_eq!(machine.0.read(&format!("work/deploy/{name}")), SECRET);
    }
}

#[test]
fn the_output_stays_in_the_repository() {
    for (in_repository, fault) in [
        (true, "is outside the repository"),
        (false, "is outside the project, and holds files"),
    ] {
        let machine = Machine::new(in_repository);
        if !in_repository {
            fs::remove_file(machine.0.path("home/.opgen-files")).unwrap();
        }
        machine.0.write("work/api/opgen.yaml", "output: ../../home");
        for command in ["check", "build"] {
            let run = machine.run(command).exits(4);
            run.says(&format!("the folder ../../home {fault}"));
        }
        machine.0.write("work/api/opgen.yaml", "output: ../beside");
        machine.run("build").exits(0);
        machine.run("check").exits(0);
    }
}

#[test]
fn no_input_is_read_through_a_link_that_leaves() {
    for in_repository in [false, true] {
        for (link, target, command) in [
            ("opgen.yaml", "home/keys.yaml", "check"),
            ("operations", "home", "check"),
            ("operations/more", "home", "list"),
            ("operations/b.yaml", "home/keys.yaml", "check --format json"),
            ("operations/b.yaml", "home/absent.yaml", "build"),
            ("operations/b.yaml", "work/.git/config.yaml", "lock"),
            ("operations/b.yaml", "work/api/.env", "check"),
            ("api.yaml", "home/keys.yaml", "import api.yaml"),
            ("old.json", "home/mcp.json", "diff --against old.json"),
        ] {
            let machine = Machine::new(in_repository);
            machine.0.write("work/api/.env", format!("key: {SECRET}"));
            machine.link(link, target);
            machine
                .run(command)
                .exits(4)
                .says(&format!("{link}: it is a link"));
        }
    }
}

#[test]
fn a_folder_outside_the_repository_gives_records_and_nothing_else() {
    let machine = Machine::new(true);
    machine.0.write("common/b.yaml", LIDS);
    machine.0.write("common/c.yaml", "# Nothing yet.\n---\n");
    let settings = |folder| format!("operations: [operations, ../../{folder}]");
    machine.0.write("work/api/opgen.yaml", settings("common"));
    machine.run("list").exits(0).says("lids.find");
    machine.0.write("work/api/opgen.yaml", settings("home"));
    let run = machine.run("check").exits(4);
    run.says("../../home/keys.yaml: it is not well-formed records");
}

#[test]
fn links_inside_the_repository_and_to_the_project_are_followed() {
    let machine = Machine::new(true);
    machine.0.write("work/common/b.yaml", LIDS);
    machine.link("operations/common", "work/common");
    machine.link("../../project", "work/api");
    for command in ["build", "lock", "check", "scaffold"] {
        machine.0.run(&["-C", "project", command]).exits(0);
    }
    machine.run("list").exits(0).says("lids.find");
}

#[test]
fn no_other_command_goes_through_a_link() {
    let document = "openapi: 3.1.0\ninfo: {title: Lids, version: '1'}\n\
                    paths: {/lids: {get: {responses: {'204': {description: Done.}}}}}\n";
    for (link, target, command) in [
        ("surface.lock", "home/keys.yaml", "check"),
        ("surface.lock", "home/keys.yaml", "lock"),
        ("server", "home", "scaffold"),
        ("new/server", "home", "init new"),
        ("new/generated", "nowhere", "init new"),
        ("new/operations", "home", "-C new import ../api.yaml"),
    ] {
        let machine = Machine::new(true);
        machine.0.write("work/api/api.yaml", document);
        fs::create_dir(machine.0.path("work/api/new")).unwrap();
        machine.link(link, target);
        machine.run(command).exits(4).says(link).says("is a link");
        assert!(machine.0.files("work/api/new").is_empty());
    }
}
