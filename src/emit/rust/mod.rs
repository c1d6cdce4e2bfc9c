//! The crate `<name>-api`, and the runtime beside it.

mod boxes;
mod group;
mod items;
mod lower;
mod manifest;
mod names;
mod print;
mod view;

use boxes::Boxes;
use group::Group;
use include_dir::{Dir, include_dir};
use items::Module;
use serde::Serialize;
use serde_json::json;
use view::Crate;

use super::{Defect, Files, Output, template};
use crate::model::{Model, RuntimeSource};

static RUNTIME: Dir = include_dir!("$CARGO_MANIFEST_DIR/runtime");

#[derive(Serialize)]
struct GroupFile<'a> {
    group: &'a Group,
    items: String,
}

pub fn api_crate(model: &Model, output: &mut Output) -> Result<(), Defect> {
    let (view, items) = Crate::new(model, &mut output.diagnostics);
    let files = &mut output.files;
    let mut write = |path: &str, text: String| files.insert(path.to_owned(), text);

    write("Cargo.toml", manifest::api(model)?);
    write(
        "src/typed-call.rs",
        template::render("crate/typed-call.rs", &view)?,
    );
    write("src/lib.rs", template::render("crate/lib.rs", &view)?);
    write("src/bin/cli.rs", template::render("crate/cli.rs", &view)?);
    if view.has_internal {
        write("build.rs", template::render("crate/build.rs", &view)?);
        write(
            "src/bin/internal.rs",
            template::render("crate/internal.rs", &view)?,
        );
    }
    write("src/bin/mock.rs", template::render("crate/mock.rs", &view)?);
    let boxes = Boxes::of(&items);
    let shared = print::module(&items, Module::Types, &boxes);
    write(
        "src/types.rs",
        template::render("crate/types.rs", json!({"items": shared}))?,
    );
    for (index, group) in view.groups.iter().enumerate() {
        let own = print::module(&items, Module::Group(index), &boxes);
        let text = template::render("crate/group.rs", GroupFile { group, items: own })?;
        write(&format!("src/{}.rs", group.module), text);
    }
    let library = match &model.options.runtime_source {
        RuntimeSource::Dependency(_) => return Ok(()),
        RuntimeSource::Folder(folder) => format!("../{folder}/lib.rs"),
        RuntimeSource::Copied => {
            template::copy(&RUNTIME, "", "runtime/src", files);
            "src/lib.rs".to_owned()
        }
    };
    files.insert(
        "runtime/Cargo.toml".to_owned(),
        manifest::runtime(model, &library)?,
    );
    Ok(())
}

/// A server crate with stub handlers, relative to the project's root.
pub struct Scaffold {
    pub files: Files,
    /// Each group's file among them, and the line that `server/src/lib.rs` needs for it.
    pub modules: Vec<(String, String)>,
}

pub fn scaffold(model: &Model) -> Result<Scaffold, Defect> {
    let for_types = model.for_types();
    let model = for_types.as_ref().unwrap_or(model);
    let (view, _) = Crate::new(model, &mut Vec::new());
    let mut files = Files::new();
    files.insert("server/Cargo.toml".to_owned(), manifest::server(model)?);
    for (path, name) in [
        ("src/lib", "lib"),
        ("src/main", "main"),
        ("tests/contract", "contract"),
    ] {
        files.insert(
            format!("server/{path}.rs"),
            template::render(&format!("server/{name}.rs"), &view)?,
        );
    }
    let mut modules = Vec::new();
    for group in &view.groups {
        let path = format!("server/src/{}.rs", group.module);
        let stubs = template::render("server/group.rs", json!({"api": view.api, "group": group}))?;
        files.insert(path.clone(), stubs);
        modules.push((path, format!("mod {};", group.module)));
    }
    Ok(Scaffold { files, modules })
}
