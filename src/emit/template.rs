//! The embedded templates. They substitute and loop; decisions are made before them.

use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, UndefinedBehavior};
use serde::Serialize;

use super::{Defect, Files};
use crate::model::ServiceInfo;

pub static WEB: Dir = include_dir!("$CARGO_MANIFEST_DIR/web");
static TEMPLATES: Dir = include_dir!("$CARGO_MANIFEST_DIR/templates");

static ENVIRONMENT: LazyLock<Result<Environment, minijinja::Error>> = LazyLock::new(|| {
    let mut environment = Environment::new();
    let mut syntax = SyntaxConfig::builder();
    syntax
        .trim_blocks(true)
        .lstrip_blocks(true)
        .keep_trailing_newline(true);
    environment.set_syntax(syntax.build()?);
    environment.set_undefined_behavior(UndefinedBehavior::Strict);
    environment.set_auto_escape_callback(|_| AutoEscape::None);
    environment.set_loader(|name| Ok(TEMPLATES.get_file(format!("{name}.j2")).map(text_of)));
    Ok(environment)
});

/// An embedded file's text, the same whatever line ends opgen's own checkout had.
fn text_of(file: &include_dir::File) -> String {
    String::from_utf8_lossy(file.contents()).replace("\r\n", "\n")
}

/// Copies the files below the folder `from` of an embedded tree to the output's folder `to`.
pub fn copy(tree: &Dir, from: &str, to: &str, files: &mut Files) {
    let mut pending = vec![tree];
    while let Some(folder) = pending.pop() {
        pending.extend(folder.dirs());
        for file in folder.files() {
            if let Ok(path) = file.path().strip_prefix(from) {
                let path = path.to_string_lossy().replace('\\', "/");
                files.insert(format!("{to}/{path}"), text_of(file));
            }
        }
    }
}

pub fn render(name: &str, view: impl Serialize) -> Result<String, Defect> {
    let environment = ENVIRONMENT.as_ref().map_err(ToString::to_string)?;
    Ok(environment.get_template(name)?.render(Serde(view))?)
}

/// The files of a new project that are neither generated nor scaffolded.
pub fn starter_files(name: &str, container: bool) -> Result<Files, Defect> {
    let view = serde_json::json!({"name": name, "container": container, "api": format!("{name}_api").replace('-', "_")});
    let files = [
        (".gitignore", "gitignore"),
        ("Cargo.toml", "workspace.toml"),
        ("opgen.yaml", "opgen.yaml"),
        ("operations/notes.yaml", "notes.yaml"),
        ("server/src/lib.rs", "lib.rs"),
        ("server/src/notes.rs", "notes.rs"),
    ];
    let rendered =
        files.map(|(path, name)| Ok((path.to_owned(), render(&format!("init/{name}"), &view)?)));
    rendered.into_iter().collect()
}

/// The recipe for an image of a project's server.
pub fn container_files(service: &ServiceInfo) -> Result<Files, Defect> {
    let view = serde_json::json!({"name": service.name, "listen": service.variable("LISTEN")});
    let files = [
        ("Dockerfile", "Dockerfile"),
        (".dockerignore", "dockerignore"),
    ];
    let rendered = files.map(|(path, name)| {
        Ok((
            path.to_owned(),
            render(&format!("container/{name}"), &view)?,
        ))
    });
    rendered.into_iter().collect()
}
