//! A compiled service whose handlers answer with their input.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::cases;

const SETTINGS: &str = "name: probe
auth: none
rust: {types: {Address: 'std::net::Ipv4Addr', ipv6: 'std::net::Ipv6Addr'}}
";
const WORKSPACE: &str = "[workspace]
members = ['server', 'generated', 'generated/runtime']
resolver = '3'
[profile.dev]
debug = false
";
/// Every feature that changes the generated code. The others only add slow dependencies.
pub const FEATURES: &str =
    "--features=probe-api/cli,probe-api/client,probe-api/mock,probe-api/testing,probe-api/tokens";
const CONVERT: &str = "
fn convert<O: serde::de::DeserializeOwned>(input: impl serde::Serialize) -> Result<O, Problem> {
    serde_json::to_value(input).and_then(serde_json::from_value).map_err(Problem::internal)
}";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Case {
    pub name: String,
    pub types: Map<String, Value>,
    pub schema: Value,
    pub accept: Vec<Value>,
    pub reject: Vec<Value>,
    pub variants: Vec<String>,
}

/// A fixed place, so that Cargo rebuilds only what changed.
pub fn root() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("probe")
}

/// The workspace's own, where most dependencies are compiled already.
fn target() -> &'static Path {
    Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap()
}

/// Returns what the command printed.
fn succeed(command: &mut Command) -> String {
    if command.get_current_dir().is_none() {
        command.current_dir(root());
    }
    let output = command.output().unwrap();
    let said = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    assert!(output.status.success(), "{command:?}\n{}", said.concat());
    said.concat()
}

pub fn cargo(arguments: &[&str]) -> String {
    cargo_in(&root(), arguments)
}

pub fn cargo_in(folder: &Path, arguments: &[&str]) -> String {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(folder);
    // Cargo set these for this test. Passed on, they make it compile `ring` and its users again.
    for (name, _) in std::env::vars() {
        let prefixes = ["CARGO_PKG_", "CARGO_MANIFEST_", "OUT_DIR"];
        if prefixes.iter().any(|prefix| name.starts_with(prefix)) {
            cargo.env_remove(name);
        }
    }
    cargo
        .env("CARGO_TARGET_DIR", target())
        .env("RUSTC_WORKSPACE_WRAPPER", "clippy-driver")
        .env("RUSTDOCFLAGS", "-D warnings");
    succeed(cargo.arg("--quiet").args(arguments))
}

/// Compiles with clippy as the compiler, and returns the warnings, which Cargo repeats each time.
pub fn compile() -> String {
    cargo(&["build", "--workspace", FEATURES])
}

fn write(path: &str, text: &str) {
    let path = root().join(path);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

/// Writes a record and a handler for each case, scaffolds the other groups, and compiles it all.
pub fn build(cases: &[Case]) {
    let mut records = Vec::new();
    let mut handlers = String::new();
    let mut add = |name: String, input: Value, output: Value, rest: Value, first: &str| {
        records.push(json!({
            "id": format!("echo.{name}"), "effect": "mutation", "idempotency": "none",
            "task": "immediate", "approval": "never", "programmatic": "direct_only",
            "inputSchema": input, "outputSchema": output, "bindings": {"rest": rest},
        }));
        if rest["method"] == "GET" {
            let read = records.last_mut().unwrap();
            (read["effect"], read["programmatic"]) = (json!("read"), json!("read"));
        }
        let stem = name.to_uppercase();
        handlers += &format!(
            "async fn {name}(&self, _: Context, input: {stem}Input) \
             -> Result<{stem}Output, Problem> {{ {first} convert(input) }}\n"
        );
    };
    for (index, case) in cases.iter().enumerate() {
        let members = json!({"value": case.schema, "debug": "boolean"});
        let schema = json!({"type": "object", "required": ["value"], "properties": members});
        let show =
            r#"if input.debug.is_some() { return Err(Problem::conflict(format!("{input:?}"))); }"#;
        add(
            format!("s{index}"),
            schema.clone(),
            schema,
            json!(format!("POST /echo/{index}")),
            show,
        );
    }
    for (index, case) in cases::wire().into_iter().enumerate() {
        let path = case.rest["path"].as_str().unwrap();
        let names = case.input.as_object().unwrap().keys();
        let required: Vec<_> = names
            .filter(|name| path.contains(&format!("{{{name}}}")))
            .collect();
        let schema = json!({"type": "object", "required": required, "properties": case.input});
        add(format!("w{index}"), schema.clone(), schema, case.rest, "");
    }
    records.push(
        json!({"types": cases.iter().flat_map(|case| case.types.clone()).collect::<Value>()}),
    );

    let documents: Vec<String> = records
        .iter()
        .map(|record| format!("--- {record}\n"))
        .collect();
    write("operations/echo.yaml", &documents.concat());
    write("operations/names.yaml", include_str!("../cases/names.yaml"));
    write("operations/http.yaml", include_str!("../cases/http.yaml"));
    write("opgen.yaml", SETTINGS);
    write("Cargo.toml", WORKSPACE);
    write("Cargo.lock", include_str!("../../Cargo.lock"));
    fs::remove_dir_all(root().join("server")).ok();
    for command in ["build", "scaffold"] {
        succeed(Command::new(env!("CARGO_BIN_EXE_opgen")).arg(command));
    }
    let manifest = fs::read_to_string(root().join("server/Cargo.toml")).unwrap();
    write(
        "server/Cargo.toml",
        &manifest.replace("[dependencies]", "[dependencies]\nserde = '1'"),
    );
    let imports =
        "use probe_api::echo::*;\nuse probe_api::runtime::{Context, Problem, serde_json};";
    write(
        "server/src/echo.rs",
        &format!("{imports}\nimpl Handlers for crate::App {{\n{handlers}}}{CONVERT}"),
    );
    compile();
}

pub struct Service {
    process: Child,
    url: String,
}

impl Service {
    pub fn start() -> Self {
        Self::of(Command::new(target().join("debug/probe-server")).arg("serve"))
    }

    /// `opgen mock` on the same records. They have no examples.
    pub fn mock() -> Self {
        Self::of(
            Command::new(env!("CARGO_BIN_EXE_opgen"))
                .arg("mock")
                .current_dir(root()),
        )
    }

    fn of(command: &mut Command) -> Self {
        let mut process = command
            .args(["--listen", "127.0.0.1:0"])
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut log = BufReader::new(process.stderr.take().unwrap())
            .lines()
            .map(Result::unwrap);
        let url = log.find_map(|line| Some(line.split_once("listening on ")?.1.trim().to_owned()));
        std::thread::spawn(move || log.for_each(drop));
        Self {
            process,
            url: url.unwrap(),
        }
    }

    pub fn send(&self, method: &str, path: &str, body: Option<&Value>) -> (u16, Value) {
        let config = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None);
        let agent = config.build().new_agent();
        let request = ureq::http::Request::builder()
            .method(method)
            .uri(format!("{}{path}", self.url));
        let response = match body {
            Some(body) => {
                let request = request.header("Content-Type", "application/json");
                agent.run(request.body(body.to_string()).unwrap())
            }
            None => agent.run(request.body(()).unwrap()),
        };
        let mut response = response.unwrap();
        let text = response.body_mut().read_to_string().unwrap();
        (
            response.status().as_u16(),
            serde_json::from_str(&text).unwrap(),
        )
    }
}

impl Drop for Service {
    fn drop(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }
}
