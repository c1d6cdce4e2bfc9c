//! The package `<name>-sdk`: JavaScript that runs as it is, with its declarations beside it.
//!
//! What is made here is types and a table. The behaviour is in `web/sdk`.

mod algebra;
mod group;
pub mod paths;
pub mod runtime;
mod text;
mod types;

use std::collections::BTreeMap;

use group::Group;
use serde_json::{Value, json};
use types::Types;

use super::names::{self, Case, Wish};
use super::{Defect, Files, template};
use crate::model::reserved::DEVICES;
use crate::model::{Contract, DeclaredError, Descriptor};

/// The types that both entries pass on from the runtime.
const EXPORTED: [&str; 10] = [
    "CallOptions",
    "ClientOptions",
    "CommonProblem",
    "Fault",
    "JsonSchema",
    "KeyedOptions",
    "Problem",
    "Result",
    "Task",
    "WaitOptions",
];

/// What the groups have in common.
struct Shared<'a> {
    types: Types<'a>,
    paths: BTreeMap<&'a str, Vec<String>>,
    /// The name of each declared error's type.
    problems: BTreeMap<&'a str, String>,
    /// The declared errors that may come with no problem around them, without their schemas.
    foreign: serde_json::Map<String, Value>,
}

pub fn package(contract: &Contract, files: &mut Files) -> Result<(), Defect> {
    let codes = || contract.errors.keys().map(String::as_str);
    let shared = Shared {
        types: Types::new(&contract.definitions),
        paths: paths::of(&contract.operations),
        foreign: (contract.errors.iter().filter(|(_, it)| it.is_foreign()))
            .map(|(name, it)| {
                (
                    name.clone(),
                    json!(DeclaredError {
                        data_schema: None,
                        ..it.clone()
                    }),
                )
            })
            .collect(),
        problems: codes().zip(grant(codes(), Case::Pascal, &[])).collect(),
    };
    let groups = groups(contract, &shared);
    let mut write = |path: &str, name: &str, view: &Value| {
        let text = template::render(&format!("typescript/{name}"), view)?;
        files.insert(format!("typescript/{path}"), text);
        Ok::<_, Defect>(())
    };
    for group in &groups {
        for extension in ["js", "d.ts"] {
            let path = format!("groups/{}.{extension}", group.file);
            write(&path, &format!("group.{extension}"), &json!(group))?;
        }
    }
    let modules = |code_mode: bool| {
        let shown = groups
            .iter()
            .filter(|it| !code_mode || !it.code_mode.is_empty());
        let modules = shown.map(|it| json!({"file": it.file, "namespace": it.namespace}));
        modules.collect::<Vec<_>>()
    };
    for (entry, code_mode) in [("index", false), ("code-mode", true)] {
        let view = json!({
            "code_mode": code_mode,
            "files": !code_mode && contract.has_artifacts(),
            "waiter": code_mode && contract.operations.iter().any(|op| op.id == "ops.tasks.get"),
            "groups": modules(code_mode),
            "exported": EXPORTED,
        });
        write(&format!("{entry}.js"), "entry.js", &view)?;
        write(&format!("{entry}.d.ts"), "entry.d.ts", &view)?;
    }

    let service = &contract.service;
    let problems = contract.errors.iter().map(|(code, error)| {
        json!({
            "about": text::comment([Some(error.title.as_str())], false),
            "name": shared.problems[code.as_str()],
            "code": text::string(code),
        "is_foreign": error.is_foreign(),
            "data": error.data_schema.as_ref().map(|it| {
                text::indent(&format!("data: {};", shared.types.of(it)))
            }),
        })
    });
    let errors = contract.errors.iter();
    let error_data = errors.filter_map(|(code, it)| Some((code.clone(), it.data_schema.clone()?)));
    let user_agent = format!("{}/{}", service.name, service.version.escape_default());
    let is_semver = semver::Version::parse(&service.version).is_ok();
    let view = json!({
        "name": service.name,
        "version": if is_semver { service.version.as_str() } else { "0.1.0" },
        "user_agent": text::string(&user_agent),
        "auth": text::value(&json!(service.auth)),
        "servers": text::value(&json!(service.servers)),
    "errors": text::value(&json!(shared.foreign)),
    "groups": modules(false),
        "definitions": text::value(&json!(contract.definitions)),
        "error_data": text::value(&error_data.collect()),
        "types": shared.types.declarations(),
        "problems": problems.collect::<Vec<_>>(),
    });
    for name in [
        "package.json",
        "tsconfig.json",
        "contract.js",
        "schemas.js",
        "types.d.ts",
        "problems.d.ts",
    ] {
        write(name, name, &view)?;
    }
    runtime::copy("typescript/runtime", files)
}

fn groups<'a>(contract: &'a Contract, shared: &Shared<'a>) -> Vec<Group> {
    let mut grouped: BTreeMap<Option<&str>, Vec<&Descriptor>> = BTreeMap::new();
    for op in contract.operations.iter().filter(|op| op.rest().is_some()) {
        grouped.entry(op.group()).or_default().push(op);
    }
    // No group's name starts with a space, so a group named `root` is told from this one.
    let wishes = || grouped.keys().map(|group| group.unwrap_or(" root"));
    let files = grant(wishes(), Case::Snake, &DEVICES);
    let taken = [EXPORTED.as_slice(), &["Client", "ProblemError"]].concat();
    let names = files.into_iter().zip(grant(wishes(), Case::Pascal, &taken));
    let groups = names.zip(grouped.values());
    groups
        .map(|(names, operations)| Group::new(names.into(), operations, shared))
        .collect()
}

fn grant<'a>(texts: impl Iterator<Item = &'a str>, case: Case, reserved: &[&str]) -> Vec<String> {
    let wishes: Vec<Wish> = texts.map(|text| Wish::new(text, None)).collect();
    names::grant(&wishes, case, reserved)
}
