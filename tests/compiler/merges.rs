//! Two branches that pass `check`, and that git merges cleanly, pass it together.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::diff::{commit, git, try_git};
use crate::random::{GROUPS, operation, pick, rounds, set_policy, verb};
use crate::support::Project;

/// With few files there are few conflicts, and with many there is much to go stale.
const SETTINGS: [&str; 2] = [
    "",
    "emit: [typescript, agent-tools, llms-txt, openapi-3.0, internal]\nunknownMembers: refuse\n",
];
const BRANCHES: usize = 7;

fn build(project: &Project) {
    project.run(&["build"]).exits(0);
    commit(project.root());
}

/// Changes the operation with this number, or adds one. Says what it did.
fn change(rng: &mut Rng, project: &Project, number: usize, mut record: Value) -> String {
    let mut file = format!("operations/{number}.json");
    let kind = rng.u8(..16);
    match kind {
        0..4 => {
            let group = pick(rng, &[&GROUPS[..], &["cellars", "mail"]].concat());
            let verb = verb(rng, number + 100);
            (file, record) = (
                format!("operations/new{number}.json"),
                operation(rng, group, &verb),
            );
        }
        4 | 5 => {
            std::fs::remove_file(project.path(&file)).unwrap();
            return format!("removes {record}");
        }
        6..9 => set_policy(rng, &mut record),
        9 => {
            let extras = [
                json!("string"),
                json!({"properties": {"a": "string"}}),
                json!("ops.Artifact"),
            ];
            record["inputSchema"]["properties"]["extra"] = pick(rng, &extras);
        }
        12 => record["id"] = format!("{}.{}", pick(rng, &GROUPS), verb(rng, number + 100)).into(),
        13 => {
            let field = record["inputSchema"]["required"][0].as_str().unwrap();
            let method = ["POST", "PUT", "PATCH", "DELETE"][number % 4];
            record["bindings"]["rest"] =
                format!("{method} /shared{}/{{{field}}}", number / 4).into();
        }
        14 => record["bindings"]["cli"] = json!({"omit": "Nobody asked."}),
        15 => {
            record["bindings"]["cli"] = format!("{} n{number}", pick(rng, &["all", "other"])).into()
        }
        10 => record["deprecated"] = json!({"sunset": "2030-01-01"}),
        _ => {
            let (name, error) = (format!("Type{number}"), format!("error{number}"));
            let definitions = json!({
                "types": {&name: {"type": "object", "properties": {"a": "string"}}},
                "errors": {&error: {"status": 409, "title": "No"}},
            });
            project.write(
                &format!("operations/types{number}.json"),
                definitions.to_string(),
            );
            (record["outputSchema"], record["errors"]) = (name.into(), json!([error]));
        }
    }
    project.write(&file, record.to_string());
    format!("change {kind} gives {record}")
}

#[test]
fn changes_to_unrelated_operations_that_merge_cleanly_pass_check() {
    let (mut pairs, mut clean, mut red) = (0, 0, Vec::new());
    for seed in 0..rounds(2) {
        let (rng, project) = (&mut Rng::with_seed(seed), Project::empty());
        let root = project.root();
        let settings = SETTINGS[usize::from(seed % 3 == 1)];
        project.write(
            "opgen.yaml",
            format!("{settings}runtimeSource: {{path: runtime}}\n"),
        );
        project.write("runtime/Cargo.toml", "");
        let records = (0..rng.usize(BRANCHES..10)).map(|number| {
            let (group, verb) = (pick(rng, &GROUPS), verb(rng, number));
            let record = operation(rng, group, &verb);
            project.write(&format!("operations/{number}.json"), record.to_string());
            record
        });
        let records = Vec::from_iter(records);
        build(&project);
        let changes = records
            .into_iter()
            .take(BRANCHES)
            .enumerate()
            .map(|(number, record)| {
                git(
                    root,
                    &["switch", "--force-create", &format!("b{number}"), "main"],
                );
                let done = change(rng, &project, number, record);
                project.write(&format!("branch{number}"), "");
                build(&project);
                done
            });
        let changes = Vec::from_iter(changes);
        for (ours, theirs) in (0..BRANCHES).flat_map(|a| (0..a).map(move |b| (a, b))) {
            pairs += 1;
            git(
                root,
                &[
                    "switch",
                    "--discard-changes",
                    "--detach",
                    &format!("b{ours}"),
                ],
            );
            if !try_git(root, &["merge", "--no-edit", &format!("b{theirs}")])
                .status
                .success()
            {
                git(root, &["merge", "--abort"]);
                continue;
            }
            clean += 1;
            let run = project.run(&["check"]);
            if run.code != 0 {
                red.push(format!(
                    "seed {seed}\n{}\n{}\n{}",
                    changes[ours], changes[theirs], run.stdout
                ));
            }
        }
    }
    println!(
        "{pairs} pairs, {clean} merged cleanly, {} of those failed",
        red.len()
    );
    assert!(red.is_empty(), "{}", red.join("\n"));
    assert!(clean * 3 > pairs);
}

#[test]
fn two_branches_that_each_take_a_type_out_of_an_output_conflict() {
    let project = Project::with("types: {T: {type: object, properties: {a: string}}}");
    project.write("opgen.yaml", "unknownMembers: refuse\n");
    let write = |id: &str, more: &str| {
        let record = format!("id: {id}\neffect: read\n{more}\nbindings: {{rest: POST /{id}}}\n");
        project.write(&format!("operations/{id}.yaml"), record);
    };
    write("a.get", "outputSchema: T");
    write("m.put", "inputSchema: {properties: {t: T}}");
    write("z.get", "outputSchema: T");
    build(&project);
    for id in ["a.get", "z.get"] {
        git(project.root(), &["switch", "--create", id, "main"]);
        write(id, "outputSchema: string");
        build(&project);
    }
    let merge = try_git(project.root(), &["merge", "--no-edit", "a.get"]);
    let said = String::from_utf8(merge.stdout).unwrap();
    assert!(
        said.contains("conflict in generated/merge-guard.txt"),
        "{said}"
    );
}
