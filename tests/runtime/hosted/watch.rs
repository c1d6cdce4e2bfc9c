//! `opgen mock --watch`.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::example::{hosted, run};
use crate::support::outcome;

const CHANGED: &str = "serving the changed records";

struct Watched {
    home: TempDir,
    mock: Child,
    log: Receiver<String>,
}

fn record(greeting: &str) -> String {
    format!(
        "{{id: greet, effect: mutation, idempotency: required, task: durable, approval: never,
          programmatic: direct_only, outputSchema: string, examples: [{{input: {{}}, output: {greeting}}}],
          bindings: {{rest: POST /greet, cli: greet}}}}"
    )
}

impl Watched {
    fn start(settings: &str, records: &str) -> Self {
        let home = tempfile::tempdir().unwrap();
        std::fs::create_dir(home.path().join("operations")).unwrap();
        std::fs::write(home.path().join("opgen.yaml"), settings).unwrap();
        std::fs::write(home.path().join("operations/a.yaml"), records).unwrap();
        let mut command = hosted(
            home.path(),
            "mock --listen 127.0.0.1:0 --watch --max-attempts 1",
        );
        let mut mock = command.stderr(Stdio::piped()).spawn().unwrap();
        let ((tell, log), lines) = (
            channel(),
            BufReader::new(mock.stderr.take().unwrap()).lines(),
        );
        std::thread::spawn(move || lines.map_while(Result::ok).try_for_each(|it| tell.send(it)));
        Self { home, mock, log }
    }

    /// What follows `text` in the next line that has it.
    #[track_caller]
    fn says(&self, text: &str) -> String {
        let mut lines = std::iter::from_fn(|| self.log.recv_timeout(Duration::from_secs(60)).ok());
        lines
            .find_map(|line| Some(line.split_once(text)?.1.to_owned()))
            .expect(text)
    }

    /// As an editor does it, so that no half of the file is seen.
    fn save(&self, path: &str, text: &str) {
        let (draft, path) = (self.home.path().join("draft"), self.home.path().join(path));
        std::fs::write(&draft, text).unwrap();
        std::fs::rename(draft, path).unwrap();
    }
}

impl Drop for Watched {
    fn drop(&mut self) {
        self.mock.kill().unwrap();
        self.mock.wait().unwrap();
    }
}

/// From another copy of the records, since the mock's own may be broken.
fn greet(url: &str, key: &str) -> Result<Value, Value> {
    let home = tempfile::tempdir().unwrap();
    std::fs::create_dir(home.path().join("operations")).unwrap();
    std::fs::write(home.path().join("operations/a.yaml"), record("any")).unwrap();
    let line = format!("call greet --wait --idempotency-key {key} --base-url {url}");
    outcome(&run(&mut hosted(home.path(), &line)))
}

#[test]
fn a_saved_record_answers_and_a_broken_one_leaves_the_last_serving() {
    let watched = Watched::start("{name: a, auth: none}", "id: [");
    watched.says("operations/a.yaml:1");
    watched.save("operations/a.yaml", &record("hello"));
    let url = watched.says("listening on ");
    assert_eq!(greet(&url, "1"), Ok(json!("hello")));

    watched.save("operations/a.yaml", &record("welcome"));
    watched.says(CHANGED);
    assert_eq!(greet(&url, "2"), Ok(json!("welcome")));
    assert_eq!(greet(&url, "1"), Ok(json!("hello")));

    watched.save("operations/a.yaml", &record("7"));
    watched.says("error[invalid-example]");
    assert_eq!(greet(&url, "3"), Ok(json!("welcome")));

    watched.save("operations/a.yaml", &record("again"));
    watched.says(CHANGED);
    watched.save("opgen.yaml", "{name: a, auth: bearer}");
    watched.says("run `opgen admin tokens create");
    watched.says(CHANGED);
    assert_eq!(greet(&url, "4").unwrap_err()["code"], "unauthenticated");
}

#[test]
fn valid_records_that_can_not_start_leave_the_last_serving() {
    let watched = Watched::start("{name: a, auth: none}", &record("hello"));
    let url = watched.says("listening on ");
    watched.save("opgen.yaml", "{name: b, auth: none}");
    let why = watched.says("error: can't open the store sqlite:");
    assert!(
        why.contains("/a.db: it belongs to the service `a`"),
        "{why}"
    );
    assert_eq!(greet(&url, "1"), Ok(json!("hello")));
}

#[test]
fn tasks_that_begin_as_the_records_change_finish() {
    let watched = Watched::start("{name: a, auth: none}", &record("hello"));
    let (url, saving) = (watched.says("listening on "), AtomicBool::new(true));
    std::thread::scope(|threads| {
        for caller in 0..4 {
            let (url, saving) = (&url, &saving);
            threads.spawn(move || {
                for call in (0..).take_while(|_| saving.load(Ordering::Relaxed)) {
                    assert_eq!(greet(url, &format!("{caller}-{call}")), Ok(json!("hello")));
                }
            });
        }
        for save in 0..8 {
            watched.save(
                "operations/a.yaml",
                &format!("{} # {save}", record("hello")),
            );
            watched.says(CHANGED);
        }
        saving.store(false, Ordering::Relaxed);
    });
}
