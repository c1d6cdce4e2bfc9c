//! What a generated project depends on, and how it gets its runtime.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use crate::state::shop::RECORDS;

const PLAIN_DEPENDENCY: &str = r#"{ path = "../generated" }"#;
const WITH_TOKENS: &str = r#"{ path = "../generated", features = ["tokens"] }"#;

/// What `opgen init` makes, with the repository's versions of every dependency.
struct Project(tempfile::TempDir);

impl Project {
    fn new() -> Self {
        let project = Self(tempfile::tempdir().unwrap());
        project.opgen("init");
        project.write("Cargo.lock", include_str!("../../../Cargo.lock"));
        project
    }

    fn opgen(&self, command: &str) {
        crate::support::opgen(self.0.path(), &[command]);
    }

    fn write(&self, path: &str, text: &str) {
        fs::write(self.0.path().join(path), text).unwrap();
    }

    fn replace(&self, path: &str, old: &str, new: &str) {
        let text = self.read(path);
        assert!(text.contains(old), "{text}");
        self.write(path, &text.replace(old, new));
        self.opgen("build");
    }

    fn cargo(&self, line: &str) -> Output {
        self.cargo_online(&format!("--offline {line}"))
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.0.path().join(path)).unwrap()
    }

    /// Gives what a command that must succeed printed.
    #[track_caller]
    fn succeeds(&self, line: &str) -> String {
        let output = self.cargo_online(line);
        assert!(
            output.status.success(),
            "{}",
            String::from_utf8_lossy(&output.stderr)
        );
        String::from_utf8(output.stdout).unwrap()
    }

    #[track_caller]
    fn fails(&self, line: &str, says: &str) {
        let output = self.cargo(line);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(!output.status.success() && said.contains(says), "{said}");
    }

    fn cargo_online(&self, line: &str) -> Output {
        Command::new(env!("CARGO"))
            .arg("--quiet")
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
        packages.contains("tokio-postgres") || packages.contains("sqlite")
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

#[test]
fn only_a_keyword_brings_the_crate_that_judges_it() {
    for (keyword, wanted) in [
        ("minLength: 2", [false, false]),
        ("pattern: a", [true, false]),
        ("patternProperties: {a: string}", [true, false]),
        ("format: email", [true, true]),
        ("multipleOf: 2", [true, true]),
    ] {
        let project = Project::new();
        let record = "id: a\neffect: read\noutputSchema: A\nbindings: {rest: GET /a}";
        project.write(
            "operations/a.yaml",
            &format!("types: {{A: {{{keyword}}}}}\n---\n{record}"),
        );
        project.opgen("build");
        let tree = String::from_utf8(project.cargo("tree --prefix none").stdout).unwrap();
        assert!(tree.contains("\naxum "), "{tree}");
        assert_eq!(
            ["\nregex v", "\njsonschema v"].map(|it| tree.contains(it)),
            wanted,
            "{keyword}"
        );
    }
}

/// A new project has no lock file, and two releases of these do not compile together.
#[test]
fn every_part_of_the_validator_is_pinned() {
    let project = Project::new();
    project.replace("operations/notes.yaml", "minLength: 1", "format: hostname");
    let runtime = fs::read_to_string(project.0.path().join("generated/runtime/Cargo.toml"));
    let manifests = [&runtime.unwrap(), include_str!("../../../Cargo.toml")];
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

#[test]
#[ignore = "compiles a project twice, and needs the registry"]
fn a_project_can_have_the_newest_rusqlite_with_and_without_the_store() {
    let project = Project::new();
    project.succeeds("add rusqlite --features bundled --package my-service-server");
    let own = "fn main() -> ExitCode {
        rusqlite::Connection::open_in_memory().unwrap().execute_batch(\"CREATE TABLE a (b)\").unwrap();";
    project.replace("server/src/main.rs", "fn main() -> ExitCode {", own);
    assert_eq!(project.succeeds("run -- --version"), "my-service 0.1.0\n");

    project.replace(
        "operations/notes.yaml",
        "idempotency: none",
        "idempotency: required",
    );
    assert_eq!(
        project.succeeds("run -- store migrate"),
        "{\"migrated\":true}\n"
    );
    let elsewhere = "run -- worker --store postgres://ada:hunter2@127.0.0.1:1/shop";
    project.fails(elsewhere, "built without the feature `postgres`");
    assert!(!String::from_utf8_lossy(&project.cargo(elsewhere).stderr).contains("hunter2"));
    project.fails(
        "run -- worker --engine temporal://127.0.0.1:1/a",
        "built without the feature `temporal`",
    );
}

#[test]
#[ignore = "compiles a project"]
fn a_policy_key_that_is_not_enforced_does_not_compile() {
    let project = Project::new();
    let check = "check --package my-service-runtime --features store";
    project.succeeds(check);
    let edit = |path: &str, old: &str, new: &str| {
        let path = format!("generated/runtime/src/{path}");
        project.write(&path, &project.read(&path).replacen(old, new, 1));
    };
    edit(
        "contract/terms.rs",
        "pub struct Terms {",
        "pub struct Terms { pub curfew: bool,",
    );
    project.fails(check, "pattern does not mention field `curfew`");
    edit("calls/duties.rs", "let Terms {", "let Terms { curfew,");
    project.fails(check, "error: unused variable: `curfew`");
    edit(
        "calls/duties.rs",
        "struct Duties {",
        "struct Duties { pub curfew: bool,",
    );
    edit(
        "calls/duties.rs",
        "mutates: effect",
        "curfew, mutates: effect",
    );
    project.fails(check, "error: field `curfew` is never read");
}

const TWO_SERVICES: &str = r#"
use a_api::runtime::{Authenticator, Caller, CallerKind, ClientConfig, Context, Credentials, Problem, axum};

#[derive(Clone)]
struct Login;

impl Authenticator for Login {
    async fn authenticate(&self, given: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        self.lookup(given.token().unwrap_or_default()).await
    }

    async fn lookup(&self, id: &str) -> Result<Option<Caller>, Problem> {
        Ok((id == "ada").then(|| Caller::new(id, CallerKind::Human)))
    }
}

fn greet(service: &str, context: Context) -> Result<String, b_api::runtime::Problem> {
    Ok(format!("{service} greets {}", context.caller().name()))
}

impl a_api::me::Handlers for Login {
    async fn greet(&self, context: Context) -> Result<String, Problem> { greet("a", context) }
}

impl b_api::me::Handlers for Login {
    async fn greet(&self, context: Context) -> Result<String, Problem> { greet("b", context) }
}

#[tokio::main]
async fn main() {
    let mut app = axum::Router::new();
    for (prefix, service) in [("/a", a_api::service(Login)), ("/b", b_api::service(Login))] {
        let (router, worker) = service.authenticator(Login).start().await.unwrap();
        tokio::spawn(worker.run(std::future::pending()));
        app = app.nest(prefix, router);
    }
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, app).into_future());
    for token in ["ada", "eve"] {
        let config = |prefix| ClientConfig::new(format!("{url}/{prefix}")).token(token);
        let a = a_api::Client::new(config("a")).unwrap().me().greet().await;
        let b = b_api::Client::new(config("b")).unwrap().me().greet().await;
        for answer in [a, b] {
            println!("{}", answer.unwrap_or_else(|problem| problem.code().to_owned()));
        }
    }
}
"#;

#[test]
#[ignore = "compiles a project"]
fn two_services_share_a_runtime_that_must_match() {
    let project = Project(tempfile::tempdir().unwrap());
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let checkout = repository.canonicalize().unwrap();
    let record = "{id: me.greet, effect: read, outputSchema: string, bindings: {rest: GET /me}}";
    for name in ["a", "b"] {
        let folder = project.0.path().join(name);
        fs::create_dir_all(folder.join("operations")).unwrap();
        project.write(&format!("{name}/operations/me.yaml"), record);
        let up = "../".repeat(folder.canonicalize().unwrap().iter().count() - 1);
        let source = Path::new(&up).join(checkout.strip_prefix("/").unwrap());
        project.write(
            &format!("{name}/opgen.yaml"),
            &format!("name: {name}\nruntimeSource: {{path: {source:?}}}"),
        );
        crate::support::opgen(&folder, &["build"]);
        assert!(!folder.join("generated/runtime").exists());
    }
    let manifest = "workspace = {}
        package = {name = 'both', edition = '2024'}
        bin = [{name = 'both', path = 'main.rs'}]
        [dependencies]
        a-api = {path = 'a/generated', features = ['client']}
        b-api = {path = 'b/generated', features = ['client']}
        tokio = '1'";
    project.write("Cargo.toml", manifest);
    project.write("Cargo.lock", include_str!("../../../Cargo.lock"));
    project.write("main.rs", TWO_SERVICES);
    let answers = project.succeeds("run");
    assert_eq!(
        answers,
        "a greets ada\nb greets ada\nunauthenticated\nunauthenticated\n"
    );

    let path = "b/generated/src/lib.rs";
    project.write(
        path,
        &project.read(path).replace("must_match!(", "must_match!(1"),
    );
    project.fails(
        "build",
        "this code was generated for another version of the runtime",
    );
}

const OAUTH: &str = "auth: {oauth: {issuer: 'https://127.0.0.1:1', audience: api, tenant: none}}";

#[test]
fn only_their_use_brings_what_sign_in_webhooks_and_traces_need() {
    let project = Project::new();
    let brought = || {
        let tree = project.succeeds("tree --edges normal --prefix none");
        let has = |name: &&str| tree.contains(&format!("\n{name} v"));
        Vec::from_iter(
            [
                "reqwest",
                "rustls",
                "ring",
                "opentelemetry",
                "prost",
                "rusqlite",
            ]
            .into_iter()
            .filter(has),
        )
    };
    assert_eq!(brought(), [""; 0]);
    project.replace("opgen.yaml", "auth: none", OAUTH);
    assert_eq!(brought(), ["reqwest", "rustls", "ring"]);

    project.replace("opgen.yaml", OAUTH, "auth: bearer");
    project.write("operations/shop.yaml", RECORDS);
    project.replace("server/Cargo.toml", PLAIN_DEPENDENCY, WITH_TOKENS);
    assert_eq!(brought(), ["rusqlite"]);
    project.replace("server/Cargo.toml", "\"tokens\"", "\"webhooks\"");
    assert_eq!(brought(), ["reqwest", "rustls", "ring", "rusqlite"]);
    project.replace("server/Cargo.toml", "\"webhooks\"", "\"otlp\"");
    assert_eq!(brought().len(), 6);
}

#[test]
#[ignore = "compiles a project"]
fn a_project_with_oauth_and_no_store_compiles_with_its_cli_and_passes_its_test() {
    let project = Project::new();
    project.replace("opgen.yaml", "auth: none", OAUTH);
    assert!(project.succeeds("run -- serve --help").contains("--issuer"));
    let cli = "run --package my-service-api --no-default-features --features cli --bin my-service";
    assert!(
        project
            .succeeds(&format!("{cli} -- ops login --help"))
            .contains("--device")
    );
    project.succeeds("test");
}
