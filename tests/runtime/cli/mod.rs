//! The generated command line, on records that are hard on it.

mod foreign;
mod output;
mod process;

use serde_json::{Value, json};

use crate::support::{OPEN, Server, compile, echo, outcome, service};

const RECORDS: &str = r#"
id: boats.add
description: Add a boat. It floats.
effect: read
inputSchema:
  type: object
  required: [name]
  properties:
    name: {type: string, description: What is on the stern.}
    depth: number
    open: boolean
    hullColor: {type: [string, "null"], enum: [red, blue, null]}
    crew: {type: array, items: string}
    engine: {type: object, properties: {power: integer}}
    parts: {type: array, items: {type: object}}
outputSchema: {type: object}
bindings: {rest: POST /boats, mcp: add, cli: boats add}
---
id: boats.move
effect: read
inputSchema:
  type: object
  required: [by]
  properties: {by: integer, to: string, via: {type: array, items: string}}
outputSchema: {type: object}
bindings: {rest: POST /moves, cli: {path: [boats, move], positional: [by, to, via]}}
---
id: odd.names
effect: read
inputSchema:
  type: object
  properties:
    {help: string, h: string, version: string, profile: string, wait: integer, "null": string,
     dry_run: boolean, max_rows: integer, maxRows: integer, "+1": integer, "-1": integer,
     "größe": integer, "a b": string, "x=y": string, "$(id)": string}
outputSchema: {type: object}
bindings: {rest: POST /odd, cli: help odd__names}
---
id: hidden
effect: read
inputSchema: {type: object, properties: {n: integer}}
outputSchema: {type: object}
bindings: {rest: GET /hidden}
"#;

/// The input that the handler got from a command whose arguments hold no spaces.
async fn input(server: &Server, line: &str) -> Value {
    let run = server.cli(&line.split(' ').collect::<Vec<_>>()).await;
    outcome(&run).unwrap_or_else(|problem| panic!("{line}: {problem}"))["input"].clone()
}

#[tokio::test]
async fn flags_are_typed_by_their_fields() {
    let server = echo(RECORDS).await;
    for (flags, mut expected) in [
        ("--depth -1.5", json!({"depth": -1.5})),
        ("--open", json!({"open": true})),
        ("--open false", json!({"open": false})),
        ("--open=false", json!({"open": false})),
        ("--hull-color red", json!({"hullColor": "red"})),
        ("--null hullColor", json!({"hullColor": null})),
        ("--null hull-color", json!({"hullColor": null})),
        ("--crew a,b", json!({"crew": ["a,b"]})),
        ("--crew -x --crew 5", json!({"crew": ["-x", "5"]})),
        (r#"--engine {"power":9}"#, json!({"engine": {"power": 9}})),
        (
            r#"--parts {"a":1} --parts {}"#,
            json!({"parts": [{"a": 1}, {}]}),
        ),
        (
            r#"--input-json {"name":"x","crew":[]}"#,
            json!({"crew": []}),
        ),
    ] {
        expected["name"] = "007".into();
        assert_eq!(
            input(&server, &format!("boats add --name 007 {flags}")).await,
            expected
        );
    }
}

#[tokio::test]
async fn positionals_may_be_negative_optional_or_many() {
    let server = echo(RECORDS).await;
    let moved = input(&server, "boats move -3 dock a b").await;
    assert_eq!(moved, json!({"by": -3, "to": "dock", "via": ["a", "b"]}));
    let moved = input(&server, r#"boats move --input-json {"by":2}"#).await;
    assert_eq!(moved, json!({"by": 2}));
    assert_eq!(
        input(&server, "boats move -- 1 --wait").await,
        json!({"by": 1, "to": "--wait"})
    );
}

#[tokio::test]
async fn a_positional_field_has_a_flag_too() {
    let server = echo(RECORDS).await;
    for line in [
        "boats move --by -3 --to dock --via a --via b",
        "boats move -3 --via a --to dock --via b",
    ] {
        let expected = json!({"by": -3, "to": "dock", "via": ["a", "b"]});
        assert_eq!(input(&server, line).await, expected);
    }
    let twice = server.cli(&["boats", "move", "1", "--by", "2"]).await;
    assert_eq!(twice.status, 2);
    assert_eq!(
        outcome(&twice).unwrap_err()["detail"],
        "`by` is given both as an argument and as `--by`"
    );
}

#[tokio::test]
async fn a_file_name_without_its_at_sign_is_told_so() {
    let server = echo(RECORDS).await;
    for file in ["in.json", "in.yaml"] {
        let problem = outcome(&server.cli(&["boats", "add", "--input-json", file]).await);
        let detail = problem.unwrap_err()["detail"].to_string();
        assert!(detail.contains("give JSON, @FILE or -"), "{detail}");
    }
}

#[tokio::test]
async fn a_field_takes_a_built_in_name_and_the_built_in_goes_before_the_command() {
    let server = echo(RECORDS).await;
    let line = "help odd__names --help a --h b --version c --profile d --wait 1 --null e --dry-run \
                --max_rows 2 --maxRows 3";
    let expected = json!({"help": "a", "h": "b", "version": "c", "profile": "d", "wait": 1,
        "null": "e", "dry_run": true, "max_rows": 2, "maxRows": 3});
    assert_eq!(input(&server, line).await, expected);
    let dry = server
        .cli(&["--dry-run", "help", "odd__names", "--wait", "1"])
        .await;
    assert_eq!(outcome(&dry).unwrap()["body"], json!({"wait": 1}));
    let help = server.cli(&["help", "odd__names", "-h"]).await;
    assert!(
        help.status == 0 && help.stdout.contains("--help <TEXT>"),
        "{help:?}"
    );
}

#[tokio::test]
async fn every_field_has_a_flag_that_works() {
    let server = echo(RECORDS).await;
    let contract = crate::support::parse(server.documents.contract);
    let mut operations = contract["operations"].as_array().unwrap().iter();
    let odd = operations.find(|op| op["id"] == "odd.names").unwrap();
    for (field, flag) in odd["bindings"]["cli"]["flags"].as_object().unwrap() {
        let (text, value) = match odd["inputSchema"]["properties"][field]["type"].as_str() {
            Some("boolean") => ("true", json!(true)),
            Some("integer") => ("1", json!(1)),
            _ => ("1", json!("1")),
        };
        let argument = format!("--{}={text}", flag.as_str().unwrap());
        let run = server.cli(&["help", "odd__names", &argument]).await;
        assert_eq!(outcome(&run).unwrap()["input"], json!({field: value}));
    }
}

#[tokio::test]
async fn input_faults_are_the_servers_own() {
    let server = echo(RECORDS).await;
    let run = server
        .cli(&["boats", "add", "--depth", "deep", "--hull-color", "green"])
        .await;
    let over_mcp = server
        .mcp("add", json!({"depth": "deep", "hullColor": "green"}))
        .await;
    assert_eq!((run.status, run.stdout.as_str()), (2, ""));
    assert_eq!(outcome(&run), over_mcp);
    assert_eq!(over_mcp.unwrap_err()["errors"].as_array().unwrap().len(), 3);
}

#[tokio::test]
async fn misuse_is_a_problem_with_exit_2() {
    let server = echo(RECORDS).await;
    for (line, words) in [
        ("boats ad", "'add'"),
        ("boats add --nme x", "'--name'"),
        ("boats add --name --dry-run", "a value is required"),
        (
            "boats add --name x --null name",
            "both a value and `--null`",
        ),
        ("boats add --input-json []", "must be a JSON object"),
        ("boats add --input-json {", "line 1 column 1"),
        ("boats add --input-json @/no/such/file", "/no/such/file"),
        ("ops verify --dry-run", "leave out `--dry-run`"),
        ("boats add --all-pages", "has no pages"),
        ("boats add --timeout 0", "number of seconds"),
        ("boats add --token x", "'--token'"),
        (
            "boats add --base-url 127.0.0.1:1",
            "no http:// or https:// URL",
        ),
        (
            "boats add --base-url http://me:secret@127.0.0.1:1",
            "can't hold a credential",
        ),
    ] {
        let run = server.cli(&line.split(' ').collect::<Vec<_>>()).await;
        let problem = outcome(&run).unwrap_err();
        assert_eq!(
            (run.status, problem["code"].as_str()),
            (2, Some("invalid_input"))
        );
        assert!(
            problem["detail"].as_str().unwrap().contains(words),
            "{line}: {problem}"
        );
    }
}

#[tokio::test]
async fn help_lists_commands_and_fields() {
    let server = echo(RECORDS).await;
    for (line, words) in [
        ("--help", "add, move"),
        ("--version", "fixture 0.1.0"),
        ("boats --help", "Add a boat\n"),
        ("boats help add", "What is on the stern. [required]"),
        ("boats add --help", "Usage: fixture boats add"),
        ("boats add --help", "[one of: red, blue, null]"),
        ("ops --help", "verify"),
    ] {
        let run = server.cli(&line.split(' ').collect::<Vec<_>>()).await;
        assert!(
            run.status == 0 && run.stdout.contains(words),
            "{line}: {run:?}"
        );
    }
    let bare = server.cli(&[]).await;
    assert!(
        bare.status == 2 && bare.stderr.contains("Usage: fixture"),
        "{bare:?}"
    );
}

#[tokio::test]
async fn invoke_reaches_an_operation_with_no_command() {
    let server = echo(RECORDS).await;
    assert_eq!(
        input(&server, r#"ops invoke hidden --input-json {"n":1}"#).await,
        json!({"n": 1})
    );
    let unknown = server.cli(&["ops", "invoke", "nothing"]).await;
    assert_eq!(unknown.status, 4);
    assert_eq!(
        outcome(&unknown).unwrap_err()["detail"],
        "The contract has no operation `nothing`"
    );
}

#[tokio::test]
async fn completions_name_the_flags_and_hold_no_shell_syntax_from_the_records() {
    let server = echo(&RECORDS.replace("help odd__names", "odd")).await;
    let with_odd_command = echo(RECORDS).await;
    for shell in ["bash", "zsh", "fish", "powershell", "elvish"] {
        for server in [&server, &with_odd_command] {
            let run = server.cli(&["ops", "completions", shell]).await;
            assert!(
                run.status == 0 && run.stdout.contains("hull-color"),
                "{shell}"
            );
            assert!(!run.stdout.contains("$(id)"), "{shell}");
        }
    }
}

#[tokio::test]
async fn all_pages_follows_the_task_of_each_page() {
    let records = "
id: count
effect: read
task: durable
inputSchema: {type: object, properties: {from: integer}}
outputSchema: {type: object, properties: {numbers: {type: array, items: integer}, next: integer}}
pagination: {cursor: from, next: next, items: numbers}
bindings: {rest: GET /count, cli: count}
";
    let documents = compile(OPEN, records);
    let pages = service(documents, |_, input| async move {
        Ok(match input["from"].as_i64() {
            None => json!({"numbers": [0], "next": 1}),
            Some(from) => json!({"numbers": [from]}),
        })
    });
    let folder = tempfile::tempdir().unwrap();
    let store = format!("sqlite:{}", folder.path().join("pages.db").display());
    let server = Server::start(documents, pages.store(store)).await;
    for line in [
        &["count", "--all-pages"][..],
        &["count", "--all-pages", "--wait"],
    ] {
        assert_eq!(
            outcome(&server.cli(line).await),
            Ok(json!({"numbers": [0, 1]}))
        );
    }
}

#[tokio::test]
async fn all_pages_joins_the_pages_and_stops_on_a_cursor_seen_before() {
    let records = "
id: count
effect: read
inputSchema: {type: object, properties: {from: integer, loop: boolean}}
outputSchema: {type: object, properties: {numbers: {type: array, items: integer}, next: integer}}
pagination: {cursor: from, next: next, items: numbers}
bindings: {rest: GET /count, cli: count}
";
    let documents = compile(OPEN, records);
    let pages = service(documents, |_, input| async move {
        Ok(
            match (input["from"].as_i64().unwrap_or(0), input["loop"] == true) {
                (4, false) => json!({"numbers": [4]}),
                (from, _) => json!({"numbers": [from, from + 1], "next": (from + 2) % 6}),
            },
        )
    });
    let server = Server::start(documents, pages).await;
    let all = server.cli(&["count", "--all-pages"]).await;
    assert_eq!(outcome(&all), Ok(json!({"numbers": [0, 1, 2, 3, 4]})));
    let endless = outcome(&server.cli(&["count", "--all-pages", "--loop"]).await).unwrap_err();
    assert_eq!(
        endless["detail"],
        "The pages never end: the server gave the cursor 2 twice"
    );
}

#[tokio::test]
async fn an_argument_never_strays_into_another_route() {
    let record = |id: &str, path: &str| {
        format!(
            "id: {id}\neffect: read\noutputSchema: {{type: object}}\n\
             inputSchema: {{type: object, required: [name], properties: {{name: string}}}}\n\
             bindings: {{rest: 'GET {path}', cli: {id} <name>}}\n"
        )
    };
    let records = [
        record("any", "/städte/{name}"),
        record("fixed", "/st%C3%A4dte/nearest"),
        record("numbered", "/städte/no-{name}"),
    ];
    let server = echo(&records.join("---\n")).await;
    for name in ["nearest", "no-5", "other"] {
        let answer = outcome(&server.cli(&["any", name]).await).unwrap();
        assert_eq!(answer, json!({"operation": "any", "input": {"name": name}}));
    }
}
