//! The forms of the CLI's output: tables, filters, and the line for a long wait.

use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use axum::body::{Body, to_bytes};
use axum::routing::{get, post};
use futures_util::{StreamExt, stream};
use hosting_api::runtime::testing::{CliRun, run_cli};
use serde_json::{Value, json};

use crate::support::{OPEN, Server, compile, listen, opgen_command, outcome, parse, service};

const RECORDS: &str = r#"
id: show
effect: read
inputSchema: {type: object, properties: {it: {}}}
outputSchema: {}
bindings: {rest: POST /show, cli: show}
---
id: odd
effect: read
inputSchema: {type: object, properties: {it: {}, json: boolean}}
outputSchema: {}
bindings: {rest: POST /odd, cli: odd}
---
id: change
effect: mutation
idempotency: none
task: immediate
approval: never
programmatic: direct_only
secret: true
inputSchema: {type: object, properties: {it: {}}}
outputSchema: {}
bindings: {rest: POST /change, cli: change}
"#;

/// Answers with the input's `it`, and counts its calls.
struct Mirror(Server, Arc<AtomicUsize>);

impl Mirror {
    async fn start() -> Self {
        let (documents, calls) = (compile(OPEN, RECORDS), Arc::new(AtomicUsize::new(0)));
        let counted = calls.clone();
        let mirror = move |_, mut input: Value| {
            counted.fetch_add(1, Ordering::SeqCst);
            std::future::ready(Ok(input["it"].take()))
        };
        Self(
            Server::start(documents, service(documents, mirror)).await,
            calls,
        )
    }

    async fn run(&self, words: &[&str], it: &Value, on_terminal: bool) -> CliRun {
        let input = json!({"it": it}).to_string();
        let arguments = [words, &["--base-url", &self.0.url, "--input-json", &input]].concat();
        let arguments = arguments.into_iter().map(String::from).collect();
        run_cli(self.0.documents, arguments, &[], on_terminal).await
    }
}

#[tokio::test]
async fn a_list_is_a_table_only_on_a_terminal() {
    let mirror = Mirror::start().await;
    let list = json!({"next": "c2", "boats": [
        {"name": "Ark", "crew": ["a"], "depth": null},
        {"name": "保存\u{1b}[2J\n", "depth": 1.5, "open": true},
    ]});
    let table = "name             crew   depth  open\n\
                 Ark              [\"a\"]\n\
                 保存\\u{1b}[2J\\n         1.5    true\n\
                 \nnext: c2\n";
    assert_eq!(mirror.run(&["show"], &list, true).await.stdout, table);
    for (words, on_terminal) in [
        (&["show"][..], false),
        (&["show", "--json"], true),
        (&["change"], true),
    ] {
        assert_eq!(
            outcome(&mirror.run(words, &list, on_terminal).await),
            Ok(list.clone()),
            "{words:?}"
        );
    }
    for other in [
        json!([]),
        json!([1, 2]),
        json!([{}]),
        json!([{"a": 1}, 2]),
        json!({"a": [{"b": 1}], "c": {}}),
        json!({"id": 1, "parts": [{"b": 1}]}),
    ] {
        assert_eq!(
            outcome(&mirror.run(&["show"], &other, true).await),
            Ok(other)
        );
    }
}

#[tokio::test]
async fn a_table_fits_the_terminal_and_says_what_it_leaves_out() {
    let (mirror, mut random) = (Mirror::start().await, fastrand::Rng::with_seed(3));
    for _ in 0..60 {
        let columns = random.usize(1..9);
        // The heart is two characters and two columns.
        let mut text = || {
            ["é", "❤\u{fe0f}"][random.usize(..2)].repeat(random.usize(1..40) * random.usize(1..3))
        };
        let row = Value::from_iter((0..columns).map(|it| (format!("c{it}"), text())));
        let shown = mirror.run(&["show"], &json!([row]), true).await.stdout;
        assert!(shown.lines().all(|it| it.chars().count() <= 80), "{shown}");
        let cells = shown.lines().nth(1).unwrap().split_whitespace();
        let is_whole = cells.eq(row.as_object().unwrap().values().filter_map(Value::as_str));
        assert_eq!(shown.contains("--json shows all."), !is_whole, "{shown}");
    }
}

#[tokio::test]
async fn a_field_may_have_taken_the_flag_for_json() {
    let (mirror, list) = (Mirror::start().await, json!([{"a": "a".repeat(99)}]));
    let shown = mirror.run(&["odd", "--json"], &list, true).await.stdout;
    assert!(
        shown.ends_with("Long values are cut. --json, before the command, shows all.\n"),
        "{shown}"
    );
    assert_eq!(
        outcome(&mirror.run(&["--json", "odd"], &list, true).await),
        Ok(list)
    );
}

#[tokio::test]
async fn a_filter_prints_a_line_for_each_result() {
    let mirror = Mirror::start().await;
    let list = json!([{"name": "a\u{1b}", "n": u64::MAX}, {"name": "b", "n": 0.1}]);
    for (filter, piped, on_terminal) in [
        (".[].name", "a\u{1b}\nb\n", "a\\u{1b}\nb\n"),
        (
            "map(.n)",
            "[18446744073709551615,0.1]\n",
            "[18446744073709551615,0.1]\n",
        ),
        (
            r#"["a\t\"b\\", null, 1, ""] | @tsv, @csv"#,
            "a\\t\"b\\\\\t\t1\t\n\"a\t\"\"b\\\",,1,\"\"\n",
            "a\\t\"b\\\\\t\t1\t\n\"a\t\"\"b\\\",,1,\"\"\n",
        ),
        (
            r#".[].name | IN("b", "c")"#,
            "false\ntrue\n",
            "false\ntrue\n",
        ),
        (
            r#"("09.50", "+1.5", "18446744073709551617" | tonumber), ("[1.0]" | fromjson)"#,
            "9.5\n1.5\n18446744073709551617\n[1.0]\n",
            "9.5\n1.5\n18446744073709551617\n[1.0]\n",
        ),
        (".[] | select(.name | test(\"c\"))", "", ""),
    ] {
        for (wanted, on_terminal) in [(piped, false), (on_terminal, true)] {
            let run = mirror
                .run(&["show", "--jq", filter], &list, on_terminal)
                .await;
            assert_eq!((run.status, &*run.stdout), (0, wanted), "{filter}");
        }
    }
}

#[tokio::test]
async fn a_wrong_filter_costs_no_call_and_a_failing_one_loses_no_output() {
    let (mirror, secret) = (Mirror::start().await, json!({"key": "hunter2"}));
    for (filter, why) in [
        (".[", "expected closing bracket at the end"),
        ("lenght", "there is no filter `lenght`"),
        ("env", "there is no filter `env`"),
        ("$ENV", "there is no variable `$ENV`"),
        ("include \"a\"; .", "it can import nothing"),
    ] {
        let run = mirror
            .run(&["change", "--jq", filter], &secret, false)
            .await;
        assert_eq!(
            outcome(&run).unwrap_err()["detail"],
            format!("`--jq`: {why}")
        );
        assert_eq!(run.status, 2);
    }
    assert_eq!(mirror.1.load(Ordering::SeqCst), 0);
    for filter in [".key, .key.inner", "halt", ".key * 9223372036854775807"] {
        let run = mirror
            .run(&["change", "--jq", filter], &secret, false)
            .await;
        assert_eq!((run.status, parse(&run.stdout)), (1, secret.clone()));
        assert!(
            run.stderr.contains("`--jq` failed") && !run.stderr.contains("hunter2"),
            "{run:?}"
        );
    }
    for (filter, why) in [
        ("def f: 1 + f; f", "it recurses too deeply"),
        ("def f: [f]; f", "it recurses too deeply"),
        ("def f: f | .; [f]", "it recurses too deeply"),
        ("def f: try (f + 1) catch 0; f", "it recurses too deeply"),
        ("def f: .a | f | .a; path(f)", "it recurses too deeply"),
        (
            r#""[" * 1000000 | fromjson"#,
            "a text is not JSON: recursion",
        ),
        (
            r#""[" * 1000000 | tonumber"#,
            "a text is not JSON: recursion",
        ),
        ("[1, [2, 3]] | @csv", "a cell can't be a list"),
        ("1 / 0", "Infinity is not JSON"),
        ("[nan]", "[NaN] is not JSON"),
        ("{(1): 2}", "{1:2} is not JSON"),
    ] {
        let run = mirror
            .run(&["show", "--jq", filter], &json!({"a": null}), false)
            .await;
        assert_eq!((run.status, parse(&run.stdout)), (1, json!({"a": null})));
        let said = run.stderr.split_once("`--jq` failed on it: ");
        assert!(said.is_some_and(|it| it.1.contains(why)), "{run:?}");
    }
}

#[tokio::test]
async fn a_filter_that_fails_on_an_item_loses_no_later_one() {
    let record = "{id: watch, effect: read, stream: true, outputSchema: {}, bindings: {rest: GET /watch, cli: watch}}";
    let items = "data: [1]\n\ndata: 2\n\ndata: [3]\n\n";
    let answer = ([("content-type", "text/event-stream")], items);
    let url = listen(axum::Router::new().route("/watch", get(async move || answer))).await;
    let arguments = ["watch", "--jq", ".[] * 10", "--base-url", &url].map(String::from);
    let run = run_cli(compile(OPEN, record), arguments.into(), &[], false).await;
    assert_eq!((run.status, &*run.stdout), (1, "10\n2\n30\n"), "{run:?}");
    assert!(run.stderr.contains("an item is printed whole"), "{run:?}");
}

/// What `opgen call` shows on a real terminal, or else prints to stderr, against a slow server.
#[cfg(target_os = "linux")]
#[tokio::test(flavor = "multi_thread")]
async fn a_long_wait_or_transfer_shows_on_a_terminal_and_nowhere_else() {
    const SLOW: Duration = Duration::from_millis(2500);
    let half = || Ok::<_, std::io::Error>(vec![b' '; 1 << 20]);
    let download = move || async move {
        let late = stream::once(tokio::time::sleep(SLOW)).map(move |()| half());
        (
            [("content-length", 2 << 20)],
            Body::from_stream(stream::iter([half()]).chain(late)),
        )
    };
    let upload = async |body: Body| {
        tokio::time::sleep(SLOW).await;
        to_bytes(body, usize::MAX).await.map(drop).unwrap();
    };
    let router = axum::Router::new()
        .route("/down", get(download))
        .route("/up", post(upload));
    let url = listen(router.route("/wait", get(|| tokio::time::sleep(SLOW)))).await;
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| std::fs::write(folder.path().join(name), text).unwrap();
    std::fs::create_dir(folder.path().join("operations")).unwrap();
    write("opgen.yaml", OPEN);
    write("large", &" ".repeat(64 << 20));
    write(
        "operations/a.yaml",
        "
id: wait
effect: read
bindings: {rest: GET /wait, cli: wait}
---
id: down
effect: read
outputSchema: ops.Artifact
bindings: {rest: {method: GET, path: /down, responses: [{encoding: raw}]}, cli: down}
---
id: up
effect: read
inputSchema: {type: object, required: [file], properties: {file: ops.Artifact}}
bindings: {rest: {method: POST, path: /up, body: file, encoding: raw}, cli: up}
",
    );
    let start = |line: &str| {
        let line = format!(
            "'{}' call --base-url {url} {line}",
            opgen_command().get_program().display()
        );
        let mut script = Command::new("script");
        script.args(["--quiet", "--return", "--command", &line, "/dev/null"]);
        script.env("TERM", "xterm").current_dir(folder.path());
        std::thread::spawn(move || script.output().unwrap())
    };
    let cases = [
        ("wait", "\r\u{1b}[KWaiting, 1 s"),
        ("down --save-to .", "\r\u{1b}[KReceived 1.0 of 2.0 MiB, "),
        ("up --file @large", " of 64.0 MiB, "),
    ];
    let (runs, piped) = (cases.map(|it| start(it.0)), start("wait 2>&1 | cat"));
    for ((line, wanted), run) in cases.into_iter().zip(runs) {
        let run = run.join().unwrap();
        let shown = String::from_utf8(run.stdout).unwrap();
        assert!(
            run.status.success() && shown.contains(wanted),
            "{line}: {shown:?}"
        );
        assert!(
            !shown.rsplit("\u{1b}[K").next().unwrap().contains(" s"),
            "{line}: {shown:?}"
        );
    }
    assert_eq!(piped.join().unwrap().stdout, b"");
}
