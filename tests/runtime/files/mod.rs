//! Artifacts and the toolbox: through the example's image actions, and through a fixture.

mod cli;
pub mod example;
mod inputs;
pub mod memory;
mod s3;
mod slow_s3;
mod stages;
mod toolbox;
mod transfer;

use std::path::PathBuf;
use std::sync::LazyLock;

use hosting_api::runtime::generated::Documents;
use hosting_api::runtime::{
    Artifact, Authenticator, Caller, CallerKind, Context, Credentials, Problem, Service, Toolboxes,
};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::support::{Server, answer, compile, listen, service};

const RECORDS: &str = "
types:
  Tree: {type: object, properties: {file: ops.Artifact, below: {type: array, items: Tree}}}
---
id: echo
description: Gives its input back.
workflow: true
effect: read
inputSchema:
  type: object
  properties:
    one: ops.Artifact
    many: {type: array, items: ops.Artifact}
    named: {type: object, additionalProperties: ops.Artifact}
    tree: Tree
    small: {$ref: ops.Artifact, properties: {bytes: {maximum: 3}}}
    note: string
    source:
      oneOf:
        - {type: object, required: [kind, at], properties: {kind: {const: file}, at: ops.Artifact}}
        - {type: object, required: [kind, at], properties: {kind: {const: repo}, at: {type: object}}}
outputSchema: {type: object, properties: {note: string}, additionalProperties: true}
bindings: {rest: POST /echo, mcp: echo, cli: echo}
---
id: make
description: Makes a file for each label.
effect: read
inputSchema: {type: object, required: [labels], properties: {labels: {type: array, items: string}}}
outputSchema: {type: array, items: ops.Artifact}
bindings: {rest: POST /make, mcp: make, cli: make}
---
id: shout
description: Copies a file in capitals, as a task.
workflow: true
effect: mutation
idempotency: required
task: durable
approval: never
programmatic: direct_only
inputSchema: {type: object, required: [text], properties: {text: ops.Artifact}}
outputSchema: ops.Artifact
bindings: {rest: POST /shout, mcp: shout, cli: shout}
";

static DOCUMENTS: LazyLock<Documents> = LazyLock::new(|| compile("name: fixture\n", RECORDS));

async fn handle(context: Context, input: Value) -> Result<Value, Problem> {
    context.log(format!("{:?} called", context.caller().kind()));
    match context.operation() {
        "make" => {
            let mut made = Vec::new();
            for label in input["labels"].as_array().unwrap() {
                let label = label.as_str().unwrap();
                made.push(context.create_artifact(label, "text/plain", label).await?);
            }
            Ok(json!(made))
        }
        "shout" => {
            let text: Artifact = serde_json::from_value(input["text"].clone()).unwrap();
            let mut reader = context.artifact_reader(&text).await?;
            let mut writer = context.artifact_writer("loud.txt", "text/plain").await?;
            while let Some(piece) = reader.read().await? {
                writer.write(&piece.to_ascii_uppercase()).await?;
            }
            Ok(json!(writer.finish().await?))
        }
        _ => Ok(input),
    }
}

/// A token is a person's name, and `reviewer` holds `ops:approve`.
struct Names;

impl Authenticator for Names {
    async fn authenticate(&self, given: &Credentials<'_>) -> Result<Option<Caller>, Problem> {
        Ok(given.token().map(person))
    }

    async fn lookup(&self, name: &str) -> Result<Option<Caller>, Problem> {
        Ok(Some(person(name)))
    }
}

fn person(name: &str) -> Caller {
    Caller::new(name, CallerKind::Human).with_scopes((name == "reviewer").then_some("ops:approve"))
}

/// A service with a store and files of its own.
struct Site {
    /// Called as `owner`.
    server: Server,
    toolboxes: Toolboxes,
    home: TempDir,
}

impl Site {
    async fn fixture(change: impl FnOnce(Service) -> Service) -> Self {
        Self::start(*DOCUMENTS, change(service(*DOCUMENTS, handle))).await
    }

    async fn start(documents: Documents, service: Service) -> Self {
        let home = tempfile::tempdir().unwrap();
        let store = format!("sqlite:{}", home.path().join("store.db").display());
        let files = home.path().join("files");
        let service = service.store(store).artifacts(files.to_str().unwrap());
        let (router, worker) = service
            .authenticator(Names)
            .tenants(false)
            .start()
            .await
            .unwrap();
        let toolboxes = worker.toolboxes();
        tokio::spawn(worker.run(std::future::pending()));
        let server = Server::at(documents, listen(router).await).with_token("owner");
        Self {
            server,
            toolboxes,
            home,
        }
    }

    fn path(&self, name: &str) -> String {
        self.home.path().join(name).to_str().unwrap().to_owned()
    }

    fn blobs(&self) -> usize {
        entries(self.path("files")).len()
    }
}

fn entries(folder: impl Into<PathBuf>) -> Vec<String> {
    let entries = std::fs::read_dir(folder.into()).unwrap();
    let names = entries.map(|it| it.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<_> = names.collect();
    names.sort();
    names
}

pub async fn upload(server: &Server, label: &str, content: impl Into<Vec<u8>>) -> Value {
    let request = server.request(&format!("POST /_ops/artifacts?label={label}"));
    let request = request.header("content-type", "text/plain");
    answer(request.body(content.into())).await.unwrap()
}

/// The content, or the problem's code.
async fn download(server: &Server, artifact: &Value) -> Result<Vec<u8>, String> {
    let artifact = Artifact::from_id(artifact["id"].as_str().unwrap());
    let mut content = Vec::new();
    let done = server.client().download(&artifact, &mut content).await;
    done.map(|()| content).map_err(|it| it.code().to_owned())
}

fn reference(artifact: &Value) -> Value {
    json!({"id": artifact["id"]})
}

async fn until(what: &str, mut holds: impl FnMut() -> bool) {
    let waiting = async {
        while !holds() {
            tokio::time::sleep(std::time::Duration::from_millis(10)).await;
        }
    };
    let waited = tokio::time::timeout(std::time::Duration::from_secs(60), waiting).await;
    waited.unwrap_or_else(|_| panic!("never: {what}"));
}
