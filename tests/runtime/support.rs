//! Fixtures: records compiled in a temporary folder, served on loopback, called on each interface.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;

use hosting_api::runtime::generated::{Documents, Listing, Operation, Table};
use hosting_api::runtime::testing::{CliRun, run_cli};
use hosting_api::runtime::{Client, ClientConfig, Context, Problem, Recovery, Service, generated};
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

/// The settings of a fixture that needs no token.
pub const OPEN: &str = "name: fixture\nauth: none\nallow: [large-catalog]\n";

/// The compiler, which Cargo builds beside this package's programs.
pub fn opgen_command() -> Command {
    let name = format!("opgen{}", std::env::consts::EXE_SUFFIX);
    let program = Path::new(env!("CARGO_BIN_EXE_tested-cli")).with_file_name(name);
    assert!(
        program.exists(),
        "test with `--workspace`, or run `cargo build` first"
    );
    Command::new(program)
}

/// Runs a command of the compiler that must succeed.
#[track_caller]
pub fn opgen(folder: &Path, arguments: &[&str]) {
    let run = opgen_command()
        .current_dir(folder)
        .args(arguments)
        .output()
        .unwrap();
    assert!(
        run.status.success(),
        "{}",
        String::from_utf8_lossy(&run.stderr)
    );
}

/// What `opgen build` makes of an `opgen.yaml` and one file of records.
pub fn compile(settings: &str, records: &str) -> Documents {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    std::fs::create_dir(root.join("operations")).unwrap();
    std::fs::write(root.join("opgen.yaml"), settings).unwrap();
    std::fs::write(root.join("operations/records.yaml"), records).unwrap();
    built(root)
}

/// What `opgen build` makes of a project.
pub fn built(root: &Path) -> Documents {
    opgen(root, &["build"]);
    let (output, built) = (root.join("generated"), root.join("built"));
    let has_internal = output.join("internal.json").exists();
    if has_internal {
        std::fs::create_dir(&built).unwrap();
        generated::assemble(&output, &built).unwrap();
    }
    let read =
        |folder: &Path, name| Some(&*std::fs::read_to_string(folder.join(name)).ok()?.leak());
    let listing = |contract, others| Listing {
        contract: read(contract, "contract.json").unwrap(),
        tools: read(others, "mcp.json").unwrap(),
        openapi: read(others, "openapi.json").unwrap(),
        llms_txt: read(others, "llms.txt"),
    };
    let Listing {
        contract,
        tools,
        openapi,
        llms_txt,
    } = listing(&output, if has_internal { &built } else { &output });
    Documents {
        contract,
        tools,
        openapi,
        llms_txt,
        public: has_internal.then(|| listing(&built, &output)),
        console: &[],
    }
}

/// The URL of a database for the example's own data.
pub fn data_in(folder: &Path) -> String {
    format!("sqlite:{}", folder.join("hosting-data.db").display())
}

/// An operation that takes and gives plain JSON.
pub fn untyped(id: &str) -> Operation<Value, Value, Problem> {
    Operation::new(id.to_owned().leak())
}

/// A service whose every operation is `handler`, which can ask its context which one was called.
pub fn service<F, R>(documents: Documents, handler: F) -> Service
where
    F: Fn(Context, Value) -> R + Send + Sync + 'static,
    R: Future<Output = Result<Value, Problem>> + Send + 'static,
{
    recovering(documents, handler, async |_| Ok(Recovery::Unknown))
}

/// Like [`service`], with one `recovery` for all records that have one.
pub fn recovering<F, R, G, S>(documents: Documents, handler: F, recovery: G) -> Service
where
    F: Fn(Context, Value) -> R + Send + Sync + 'static,
    R: Future<Output = Result<Value, Problem>> + Send + 'static,
    G: Fn(Context) -> S + Send + Sync + 'static,
    S: Future<Output = Result<Recovery<Value>, Problem>> + Send + 'static,
{
    let contract: Value = serde_json::from_str(documents.contract).unwrap();
    let ids = contract["operations"].as_array().unwrap().iter();
    let ids = ids.map(|operation| operation["id"].as_str().unwrap());
    let (handler, recovery) = (Arc::new(handler), Arc::new(recovery));
    let mut table = Table::new(documents);
    for id in ids.filter(|id| !id.starts_with("ops.")) {
        table.add_recovery(untyped(id), &recovery, |recovery, context| {
            recovery(context)
        });
        table.add(untyped(id), &handler, |handler, context, input| {
            handler(context, input)
        });
    }
    table.finish()
}

/// Serves records that need no token, and answers each call with `{operation, input}`.
pub async fn echo(records: &str) -> Server {
    let documents = compile(OPEN, records);
    let echo = |context: Context, input| async move {
        Ok(json!({"operation": context.operation(), "input": input}))
    };
    Server::start(documents, service(documents, echo)).await
}

/// Serves a router on a loopback port until the test ends, and gives its URL.
pub async fn listen(router: axum::Router) -> String {
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, router).into_future());
    url
}

/// A running service, and the token that it is called with.
#[derive(Clone)]
pub struct Server {
    pub url: String,
    pub documents: Documents,
    token: Option<String>,
    http: reqwest::Client,
}

impl Server {
    pub async fn start(documents: Documents, service: Service) -> Self {
        let (router, worker) = service.start().await.unwrap();
        tokio::spawn(worker.run(std::future::pending()));
        Self::at(documents, listen(router).await)
    }

    /// A server that runs already.
    pub fn at(documents: Documents, url: String) -> Self {
        #[allow(
            deprecated,
            reason = "the other provider, aws-lc, is far slower to build"
        )]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let http = reqwest::Client::builder().no_proxy().tls_certs_only([]);
        Self {
            url,
            documents,
            token: None,
            http: http.build().unwrap(),
        }
    }

    pub fn with_token(&self, token: &str) -> Self {
        Self {
            token: Some(token.to_owned()),
            ..self.clone()
        }
    }

    /// A plain HTTP request, such as `request("GET /v1/projects?limit=1")`.
    pub fn request(&self, line: &str) -> RequestBuilder {
        let (method, target) = line.split_once(' ').unwrap();
        let method: Method = method.parse().unwrap();
        let request = self.http.request(method, format!("{}{target}", self.url));
        match &self.token {
            Some(token) => request.bearer_auth(token),
            None => request,
        }
    }

    pub async fn page(&self, line: &str) -> String {
        let response = self.request(line).send().await.unwrap();
        response.text().await.unwrap()
    }

    /// The output or the problem of a request with this JSON body, or with none for `null`.
    pub async fn rest(&self, line: &str, body: Value) -> Result<Value, Value> {
        match body {
            Value::Null => answer(self.request(line)).await,
            body => answer(with_json(self.request(line), &body)).await,
        }
    }

    /// The whole JSON-RPC reply to one MCP request.
    pub async fn rpc(&self, method: &str, params: Value) -> Value {
        answer(self.rpc_request(method, params)).await.unwrap()
    }

    /// A resource's contents, or the problem in its JSON-RPC error or its challenge.
    pub async fn resource(&self, uri: &str) -> Result<Value, Value> {
        let reply = answer(self.rpc_request("resources/read", json!({"uri": uri}))).await?;
        match reply.get("error") {
            Some(error) => Err(error["data"].clone()),
            None => Ok(reply["result"]["contents"][0].clone()),
        }
    }

    pub fn rpc_request(&self, method: &str, params: Value) -> RequestBuilder {
        let message = json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params});
        with_json(self.request("POST /mcp"), &message)
            .header("accept", "application/json, text/event-stream")
            .header("mcp-protocol-version", "2025-11-25")
    }

    /// A tool's structured content, `null` if it has none, or its problem.
    pub async fn mcp(&self, tool: &str, arguments: Value) -> Result<Value, Value> {
        let call = self.rpc_request("tools/call", json!({"name": tool, "arguments": arguments}));
        tool_result(&answer(call).await?)
    }

    /// Runs the generated CLI in this process, with no terminal.
    pub async fn cli(&self, arguments: &[&str]) -> CliRun {
        let contract = parse(self.documents.contract);
        let name = contract["service"]["name"]
            .as_str()
            .unwrap()
            .to_uppercase()
            .replace('-', "_");
        let (url, token) = (format!("{name}_BASE_URL"), format!("{name}_TOKEN"));
        let variables = [
            (&*url, &*self.url),
            (&*token, self.token.as_deref().unwrap_or("")),
        ];
        let arguments = arguments.iter().map(ToString::to_string).collect();
        run_cli(self.documents, arguments, &variables, false).await
    }

    /// The generated client.
    pub fn client(&self) -> Client {
        let config = ClientConfig::new(&self.url).token(self.token.as_deref().unwrap_or(""));
        generated::client(self.documents, config).unwrap()
    }
}

/// The structured content or the problem in the reply to a tool call.
pub fn tool_result(reply: &Value) -> Result<Value, Value> {
    let result = reply.get("result").unwrap_or_else(|| panic!("{reply}"));
    match result["isError"] == true {
        true => Err(parse(result["content"][0]["text"].as_str().unwrap())),
        false => Ok(result["structuredContent"].clone()),
    }
}

pub fn with_json(request: RequestBuilder, body: &Value) -> RequestBuilder {
    request
        .header("content-type", "application/json")
        .body(body.to_string())
}

/// Sends a request, and gives its output or its problem.
pub async fn answer(request: RequestBuilder) -> Result<Value, Value> {
    let response = request.send().await.unwrap();
    let succeeded = response.status().is_success();
    let body = parse(&response.text().await.unwrap());
    if succeeded { Ok(body) } else { Err(body) }
}

/// A command's output or its problem.
pub fn outcome(run: &CliRun) -> Result<Value, Value> {
    match run.status {
        0 => Ok(parse(&run.stdout)),
        _ => Err(parse(run.stderr.lines().last().unwrap_or_default())),
    }
}

/// JSON text as a value; no text is `null`.
pub fn parse(text: &str) -> Value {
    match text {
        "" => Value::Null,
        _ => serde_json::from_str(text).unwrap_or_else(|error| panic!("{error}: {text}")),
    }
}

/// A YAML list of cases.
pub fn yaml(text: &str) -> Vec<Value> {
    let options = serde_saphyr::options! { strict_booleans: true };
    serde_saphyr::from_str_with_options(text, options).unwrap()
}
