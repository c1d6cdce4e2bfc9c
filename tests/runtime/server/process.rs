//! A real server process. This test binary runs itself, and there serves a fixture's documents.

use std::fs::OpenOptions;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, Command, ExitCode, Stdio};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use std::time::Duration;

use hosting_api::runtime::generated::Documents;
use hosting_api::runtime::{Call, Context, Decision, Policy, Problem};
use serde_json::{Value, json};

use crate::state::backend::Backend;
use crate::state::shop::{PASSWORD, declared, eventually};
use crate::support::{self, Server, parse};

/// With it the server is the example.
pub const HOSTING_DATA: &str = "OPGEN_TEST_HOSTING_DATA";
const ARGUMENTS: &str = "OPGEN_TEST_ARGUMENTS";

/// The server of a fixture that is named `fixture`, with a folder and a store of its own.
pub struct Program {
    pub backend: Backend,
    documents: Documents,
    folder: tempfile::TempDir,
}

/// How a command ended. `stdout` is without the test harness's own lines.
#[derive(Debug)]
pub struct Ran {
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Program {
    pub fn new(documents: Documents) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let write = |name, text| std::fs::write(folder.path().join(name), text).unwrap();
        write("contract.json", documents.contract);
        write("mcp.json", documents.tools);
        write("openapi.json", documents.openapi);
        write("runs.jsonl", "");
        Self {
            backend: Backend::sqlite(folder.path()),
            documents,
            folder,
        }
    }

    pub async fn on_chosen_backend(documents: Documents) -> Self {
        let mut program = Self::new(documents);
        program.backend = Backend::chosen(program.folder()).await;
        program
    }

    pub fn folder(&self) -> &Path {
        self.folder.path()
    }

    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(std::env::current_exe().unwrap());
        command
            .args(["--exact", "server::process::as_the_server"])
            .args(["--ignored", "--nocapture", "--quiet"])
            .current_dir(self.folder())
            .env(ARGUMENTS, line)
            .env("FIXTURE_STORE", &self.backend.store)
            .env("FIXTURE_ENGINE", &self.backend.engine)
            .env_remove("RUST_LOG");
        command
    }

    pub fn serve(&self, flags: &str) -> Command {
        self.command(&format!("serve --listen 127.0.0.1:0 {flags}"))
    }

    pub fn run(&self, line: &str) -> Ran {
        run(&mut self.command(line))
    }

    /// The output of a command that must succeed.
    pub fn json(&self, line: &str) -> Value {
        let ran = self.run(line);
        assert_eq!(ran.status, Some(0), "{ran:?}");
        parse(&ran.stdout)
    }

    pub fn start(&self, command: &mut Command) -> Process {
        let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = piped.stderr(Stdio::piped()).spawn().unwrap();
        let log = Arc::new(Mutex::new(String::new()));
        let (lines, kept) = (
            BufReader::new(child.stderr.take().unwrap()).lines(),
            log.clone(),
        );
        let keep = move |line: String| kept.lock().unwrap().push_str(&(line + "\n"));
        Process {
            child,
            documents: self.documents,
            log,
            reader: Some(std::thread::spawn(|| {
                lines.map_while(Result::ok).for_each(keep)
            })),
        }
    }

    /// Every run of a handler in any process so far: `{key, attempt, stableKey, run, caller}`.
    pub fn runs(&self) -> Vec<Value> {
        let runs = std::fs::read_to_string(self.folder().join("runs.jsonl")).unwrap();
        runs.split_inclusive('\n')
            .filter(|it| it.ends_with('\n'))
            .map(parse)
            .collect()
    }

    pub async fn until_runs(&self, count: usize) {
        eventually(async || (self.runs().len() >= count).then_some(())).await;
    }

    /// The attempt number of each run so far with this `key`.
    pub fn attempts(&self, key: &str) -> Vec<u64> {
        let runs = self.runs().into_iter().filter(|it| it["key"] == key);
        runs.filter_map(|it| it["attempt"].as_u64()).collect()
    }

    /// Lets handlers in the modes `wait` and `block` go on.
    pub fn release(&self) {
        std::fs::write(self.folder().join("go"), "").unwrap();
    }
}

pub fn run(command: &mut Command) -> Ran {
    let output = command.output().unwrap();
    let stdout = String::from_utf8(output.stdout).unwrap();
    Ran {
        status: output.status.code(),
        stdout: stdout.split_once("running 1 test\n").unwrap().1.to_owned(),
        stderr: String::from_utf8(output.stderr).unwrap(),
    }
}

/// A running command. It is killed when dropped.
pub struct Process {
    pub child: Child,
    documents: Documents,
    log: Arc<Mutex<String>>,
    reader: Option<JoinHandle<()>>,
}

impl Drop for Process {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}

impl Process {
    /// Waits for a line of the log with `words`, and gives what follows them.
    pub async fn logged(&self, words: &str) -> String {
        self.has_logged(words).await;
        let log = self.log.lock().unwrap();
        let found = log.lines().find_map(|line| line.split_once(words));
        found
            .unwrap_or_else(|| panic!("it ended without `{words}`:\n{log}"))
            .1
            .to_owned()
    }

    /// Waits until it has, or until it ends.
    pub async fn has_logged(&self, words: &str) -> bool {
        eventually(async || {
            let ended = self.reader.as_ref().is_none_or(JoinHandle::is_finished);
            let found = self.log.lock().unwrap().contains(words);
            (found || ended).then_some(found)
        })
        .await
    }

    pub async fn server(&self) -> Server {
        let address = self.logged("listening on ").await;
        let port = address.rsplit(':').next().unwrap();
        Server::at(self.documents, format!("http://127.0.0.1:{port}"))
    }

    pub fn signal(&self, name: &str) {
        let kill = format!("kill -s {name} {}", self.child.id());
        assert!(
            Command::new("sh")
                .args(["-c", &kill])
                .status()
                .unwrap()
                .success()
        );
    }

    pub async fn status(&mut self) -> Option<i32> {
        eventually(async || self.child.try_wait().unwrap())
            .await
            .code()
    }

    /// Sends SIGKILL, and gives the whole log.
    pub fn kill(mut self) -> String {
        assert_eq!(
            self.child.try_wait().unwrap(),
            None,
            "{}",
            self.log.lock().unwrap()
        );
        self.child.kill().unwrap();
        self.reader.take().unwrap().join().unwrap();
        std::mem::take(&mut self.log.lock().unwrap())
    }
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
#[ignore = "the server that other tests start"]
async fn as_the_server() {
    let Ok(line) = std::env::var(ARGUMENTS) else {
        return;
    };
    crate::crash::trap::set();
    let read = |name| &*std::fs::read_to_string(name).unwrap().leak();
    let documents = Documents {
        contract: read("contract.json"),
        tools: read("mcp.json"),
        openapi: read("openapi.json"),
        llms_txt: None,
        console: &[],
        public: None,
    };
    let service = match std::env::var_os(crate::http::IS_DEPOT) {
        Some(_) => crate::http::service(documents, &Arc::default()),
        None if let Ok(data) = std::env::var(HOSTING_DATA) => hosting_server::service(data),
        None => support::service(documents, handle).policy(Traced),
    };
    let status = service.main_from(["fixture"].into_iter().chain(line.split_whitespace()));
    std::process::exit(i32::from(status != ExitCode::SUCCESS));
}

struct Traced;

impl Policy for Traced {
    async fn decide(&self, call: &Call<'_>) -> Result<Decision, Problem> {
        if !call.operation.starts_with("ops.") {
            tracing::trace!("deciding");
        }
        Ok(call.default_decision())
    }
}

/// Its effect is a line in a file, written in one system call so that it outlives a SIGKILL.
async fn handle(context: Context, input: Value) -> Result<Value, Problem> {
    let (run, stable_key) = (fastrand::u32(..), context.stable_key());
    let line = json!({
        "key": input["currency"], "attempt": context.attempt(), "stableKey": stable_key, "run": run,
        "caller": context.caller().name(),
    });
    let mut runs = OpenOptions::new().append(true).open("runs.jsonl").unwrap();
    runs.write_all(format!("{line}\n").as_bytes()).unwrap();
    match stable_key.is_some_and(|key| key.starts_with("task")) {
        true => tracing::trace!("effect of a task"),
        false => tracing::trace!("effect of a call"),
    }
    match input["mode"].as_str().unwrap_or_default() {
        "wait" => {
            while !Path::new("go").exists() {
                tokio::time::sleep(Duration::from_millis(10)).await;
            }
        }
        "block" => {
            while !Path::new("go").exists() {
                std::thread::sleep(Duration::from_millis(10));
            }
        }
        "give-way" if !Path::new("go").exists() => return Err(context.stopping().await),
        "exit" => {
            tokio::time::sleep(Duration::from_millis(100)).await;
            // As abrupt as an abort, with no core file.
            std::process::exit(70);
        }
        "cancellable" => {
            context.progress(1, None, "waiting");
            let problem = context.cancelled().await;
            tracing::info!("gave way");
            return Err(problem);
        }
        "steps" => {
            let mut sum = 0;
            for number in 1..=5 {
                let work = async |step: Context| {
                    let line = json!({"key": "step", "attempt": step.attempt(), "stableKey": step.stable_key()});
                    runs.write_all(format!("{line}\n").as_bytes()).unwrap();
                    Ok::<u32, Problem>(number)
                };
                sum += context.step(&number.to_string(), work).await?;
            }
            return Ok(json!({"run": sum}));
        }
        "slow" => tokio::time::sleep(Duration::from_millis(10)).await,
        "declined" => return Err(declared("declined")),
        "invalid" => return Ok(json!({"run": PASSWORD})),
        _ => {}
    }
    Ok(match context.operation() {
        "rotate" => json!({"run": run, "password": PASSWORD}),
        _ => json!({"run": run}),
    })
}
