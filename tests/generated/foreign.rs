//! The typed client of an imported API, against answers that its document did not foresee.

use std::fs;
use std::process::Command;

use crate::echo::{FEATURES, cargo_in, root};

const MANIFEST: &str = "[package]
name = 'caller'
edition = '2024'
[dependencies]
loose-api = {path = 'generated'}
tokio = {version = '1', features = ['macros', 'rt']}
[workspace]
[profile.dev]
debug = false
";

const PROGRAM: &str = r##"
use loose_api::runtime::{ClientConfig, axum};

#[tokio::main(flavor = "current_thread")]
async fn main() {
    let answer = async |axum::extract::Path(kind): axum::extract::Path<String>| match &*kind {
        "new" => r#"{"state": "ajar"}"#,
        _ => r#"{"tags": ["a", 1]}"#,
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let config = ClientConfig::new(format!("http://{}", listener.local_addr().unwrap()));
    let router = axum::Router::new().route("/loose/{kind}", axum::routing::get(answer));
    tokio::spawn(axum::serve(listener, router).into_future());
    let client = loose_api::Client::new(config).unwrap();
    for kind in ["new", "misfit"] {
        let input = loose_api::loose::LooseInput { kind: kind.into() };
        match client.loose().loose(&input).await {
            Ok(output) => println!("{:?}", output.state),
            Err(problem) => println!("{}", problem.errors()[0].pointer),
        }
    }
}
"##;

#[test]
fn a_new_enum_value_is_kept_and_another_misfit_names_its_field() {
    let root = root().with_file_name("foreign");
    fs::remove_dir_all(root.join("operations")).ok();
    fs::remove_file(root.join("opgen.yaml")).ok();
    fs::remove_dir_all(root.join(".opgen-import")).ok();
    fs::create_dir_all(root.join("src")).unwrap();
    for (path, text) in [
        (
            "api.yaml",
            include_str!("../cases/import/foreign/loose-answers.yaml"),
        ),
        ("Cargo.toml", MANIFEST),
        ("Cargo.lock", include_str!("../../Cargo.lock")),
        ("src/main.rs", PROGRAM),
    ] {
        fs::write(root.join(path), text).unwrap();
    }
    for line in ["import api.yaml --name loose", "build"] {
        let mut opgen = Command::new(env!("CARGO_BIN_EXE_opgen"));
        let done = opgen
            .current_dir(&root)
            .args(line.split(' '))
            .output()
            .unwrap();
        assert!(done.status.success(), "{done:?}");
    }
    assert_eq!(
        cargo_in(&root, &["run", &FEATURES.replace("probe", "loose")]),
        "Some(Unlisted(\"ajar\"))\n/tags/1\n"
    );
}
