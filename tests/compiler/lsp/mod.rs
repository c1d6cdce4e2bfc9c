//! `opgen lsp`.

mod client;

use client::{Editor, applied};
use serde_json::{Value, json};

use crate::support::{Project, REPOSITORY};

const FILE: &str = "operations/new file.yaml";
const SAVED: &str = "types:
  Jar: {description: A jar., type: object, properties: {id: string, label: string}}
  Label: {derive: Jar, pick: [label]}
errors:
  full: {status: 409, title: No room}
traits:
  listed:
    effect: read
    scopes: ['jars:read']
    inputSchema: {properties: {limit: integer}}
---
id: jars.list
use: [listed]
outputSchema: {type: object, properties: {jar: Jar, label: Label}}
errors: [full]
bindings: {rest: GET /jars}
";

fn editor() -> Editor {
    Editor::on(Project::with(SAVED))
}

fn texts<'a>(list: &'a Value, key: &str) -> Vec<&'a str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|it| it[key].as_str().unwrap())
        .collect()
}

#[test]
fn every_finding_of_a_build_comes_at_its_place() {
    let cases = std::fs::read_dir(format!("{REPOSITORY}/tests/cases/diagnostics")).unwrap();
    for case in cases.map(|it| it.unwrap().path()) {
        let project = Project::empty();
        for file in walkdir::WalkDir::new(&case)
            .into_iter()
            .map(Result::unwrap)
            .filter(|it| it.path().is_file())
        {
            let name = file.path().strip_prefix(&case).unwrap().to_str().unwrap();
            project.write(name, std::fs::read(file.path()).unwrap());
        }
        let report = project.run(&["check", "--format", "json"]).json();
        let mut editor = Editor::on(project);
        editor.write("operations/blank.yaml", "");
        for found in report["diagnostics"].as_array().unwrap() {
            let shown = editor.until(found["file"].as_str().unwrap(), |_| true);
            let message = format!(
                "{}\nhelp: {}",
                found["message"].as_str().unwrap(),
                found["help"].as_str().unwrap()
            );
            let same = shown
                .iter()
                .find(|it| it["message"] == message && it["code"] == found["code"]);
            let line = same.map(|it| it["range"]["start"]["line"].as_u64().unwrap() + 1);
            assert_eq!(line, found["line"].as_u64(), "{found}\n{shown:?}");
        }
    }
}

#[test]
fn unsaved_text_counts_in_every_file_until_it_is_closed() {
    let mut editor = editor();
    let record =
        "id: get\nuse: [listed]\ntitle: '😀é'\r\nx-a: {😀: 1}\nbindings: {cli: 😀, rest: GTE /a}\n";
    let found = editor.write(FILE, record);
    let place = json!({"start": {"line": 4, "character": 26}, "end": {"line": 4, "character": 32}});
    assert_eq!(
        (&found[1]["code"], &found[1]["range"]),
        (&json!("unknown-value"), &place)
    );
    assert_eq!(
        editor.write(FILE, "id: get\nuse: [listed]\nbindings: {rest: GET /a}"),
        [] as [Value; 0]
    );

    let found = editor.write(
        "operations/a.yaml",
        &SAVED.replace("effect: read", "effect: reed"),
    );
    let uses = found[0]["relatedInformation"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| &it["location"]["uri"]);
    assert_eq!(
        json!(Vec::from_iter(uses)),
        json!([editor.uri("operations/a.yaml"), editor.uri(FILE)])
    );
    let closed = json!({"textDocument": {"uri": editor.uri("operations/a.yaml")}});
    editor.notify("textDocument/didClose", closed);
    editor.until("operations/a.yaml", |it| it["diagnostics"] == json!([]));
    assert!(!editor.project.path(FILE).exists() && !editor.project.path("generated").exists());

    editor.project.write("operations/a.yaml", "");
    editor.notify("workspace/didChangeWatchedFiles", json!({"changes": []}));
    editor.until(FILE, |it| it["diagnostics"][0]["code"] == "unknown-trait");
}

#[test]
fn in_a_large_project_the_emitters_findings_follow() {
    let many =
        (0..150).map(|n| format!("---\nid: a{n}\neffect: read\nbindings: {{rest: GET /a{n}}}\n"));
    let mut editor = Editor::on(Project::with(&many.collect::<String>()));
    let odd = "id: b\ndescription: B.\neffect: read\ninputSchema: {properties: {'a b': string}}\nbindings: {rest: GET /b, mcp: b}";
    assert_eq!(
        texts(&json!(editor.write(FILE, odd)), "code"),
        ["no-cli-fallback"]
    );
    let found = editor.until(FILE, |it| it["diagnostics"][1].is_object());
    assert_eq!(found[0]["code"], "tool-schema-unportable");
}

#[test]
fn a_quick_fix_ends_its_finding() {
    let mut editor = editor();
    let write =
        "id: a\neffect: mutation\ntask: immediate\napproval: never\nprogrammatic: direct_only\n";
    for (head, fault) in [
        ("id: a\n", "eff|ct: read"),
        ("id: a\n", "use: [|listd]"),
        (
            "id: a\neffect: read\n",
            "title: '😀'\noutputSchema: {x-😀: 1, $ref: '#/$defs/J|arr'}",
        ),
        ("id: a\neffect: read\n", "errors: [fu|l]"),
        ("id: a\neffect: read\n", "title: 1|2"),
        ("id: a\neffect: read\n", "deprecated: {use: jars.l|ists}"),
        (
            "id: a\neffect: read\n",
            "outputSchema: {type: [string, nu|ll]}",
        ),
        ("id: a\neffect: read\n", "co|st: 1"),
        ("id: a\nuse: [listed]\n", "secret: tr|ue"),
        ("id: a\n", "effect: mut|ation # Decide.\n\n# Later."),
        (write, "idempotency: none\ncost: |3"),
        (
            "types:\n  Used: string\n",
            "  Id|le:\n    required:\n    - a\n\n    properties: {a: string}\n---\nid: a\neffect: read\noutputSchema: Used",
        ),
    ] {
        let text = format!("{head}{fault}\nbindings: {{rest: POST /a}}\n");
        let actions = editor.ask("codeAction", FILE, &text);
        let edit = &actions[0]["edit"]["changes"][editor.uri(FILE)][0];
        assert!(edit.is_object(), "{text}{actions}");
        let mended = applied(&text.replace('|', ""), edit);
        assert_eq!(editor.write(FILE, &mended), [] as [Value; 0], "{mended}");
    }
}

#[test]
fn completion_offers_what_fits_the_place_in_text_that_is_not_yaml_yet() {
    let mut editor = editor();
    for (text, offered, withheld) in [
        ("|", "id traits", "Jar"),
        (
            "id: a\nef|\nbindings: {rest: GET /a}",
            "effect use formerly",
            "id bindings types",
        ),
        ("id: a\nbindings:\n  |\n", "rest mcp cli", "effect"),
        (
            "id: a\nbindings: {rest: {method: GET, |",
            "path status omit",
            "method",
        ),
        (
            "id: a\nbindings:\n  rest:\n    method: |",
            "GET POST",
            "path",
        ),
        ("id: a\napproval: po|", "never human_only", "effect"),
        ("id: a\nsecret: |", "true false", "never"),
        ("id: a\nuse: [|", "listed", "Jar"),
        ("id: a\nuse: [listed, l|]\n---\nid: b", "listed", "full"),
        ("id: a\nscopes:\n  - |", "jars:read", "listed"),
        ("id: a\nscopes: [\"jars:r|", "jars:read", "jars:r"),
        ("id: a\nerrors: [|]", "full not_found", "Jar"),
        ("id: a\ndeprecated: {use: |}", "jars.list", "listed"),
        (
            "id: a\noutputSchema: J|",
            "Jar Label string ops.Artifact",
            "type listed",
        ),
        (
            "id: a\ninputSchema:\n  properties:\n    jar: {type: array, items: |",
            "Jar",
            "items",
        ),
        (
            "id: a\ninputSchema:\n  $defs: {Own: string}\n  properties:\n    a: |",
            "Own Jar",
            "full",
        ),
        (
            "id: a\ninputSchema:\n  type: object\n  |",
            "properties derive",
            "type effect",
        ),
        ("id: a\nexamples:\n  - |", "input output", "id"),
        (
            "id: z\n---\ntraits:\n  new:\n    |",
            "effect scopes use",
            "id",
        ),
        ("types:\n  Patch: {derive: |", "Jar", "pick"),
    ] {
        let items = editor.ask("completion", FILE, text);
        assert!(items.is_array(), "{text}");
        let labels = texts(&items, "label");
        assert!(
            offered.split(' ').all(|it| labels.contains(&it)),
            "{text}: {labels:?}"
        );
        assert!(
            !withheld.split(' ').any(|it| labels.contains(&it)),
            "{text}: {labels:?}"
        );
    }
    let items = editor.ask("completion", FILE, "id: a\nef|f\n");
    let effect = items
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["label"] == "effect")
        .unwrap();
    assert_eq!(
        applied("id: a\neff\n", &effect["textEdit"]),
        "id: a\neffect: \n"
    );
    assert!(
        texts(
            &editor.ask("completion", "opgen.yaml", "name: a\nun|"),
            "label"
        )
        .contains(&"unknownMembers")
    );
}

#[test]
fn a_name_leads_to_its_definition_and_to_its_uses() {
    let mut editor = editor();
    let mut lines = |method, text: &str| {
        let found = editor.ask(method, FILE, &format!("id: a\n{text}"));
        let place = |it: &Value| {
            let file = if it["uri"] == editor.uri(FILE) {
                "new"
            } else {
                "saved"
            };
            format!("{file}:{}", it["range"]["start"]["line"])
        };
        Vec::from_iter(found.as_array().unwrap().iter().map(place)).join(" ")
    };
    assert_eq!(lines("definition", "outputSchema: J|ar"), "saved:1");
    assert_eq!(lines("definition", "use: [listed|]"), "saved:6");
    assert_eq!(lines("definition", "errors: [|full]"), "saved:4");
    assert_eq!(
        lines("definition", "deprecated: {use: jars.l|ist}"),
        "saved:11"
    );
    assert_eq!(
        lines(
            "definition",
            "outputSchema:\n  $defs: {Jar: string}\n  $ref: '#/$defs/J|ar'"
        ),
        "new:2"
    );
    assert_eq!(
        lines("references", "outputSchema: J|ar\ntitle: Jar"),
        "saved:1 saved:2 saved:13 new:1"
    );
    assert_eq!(lines("references", "scopes: [jars:|read]"), "saved:8 new:1");
}

#[test]
fn hover_shows_an_operation_with_its_traits_and_a_type_as_derived() {
    let mut editor = editor();
    let mut hover = |text: &str| {
        editor.ask("hover", FILE, text)["contents"]["value"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let rest = "use: [listed]\nscopes: [own]\ninputSchema: {properties: {word: string}}\nbindings: {rest: GET /a}";
    let shown = hover(&format!("id: f|ind\n{rest}"));
    for line in [
        "```yaml\nid: find\n",
        "effect: read\n",
        "scopes: [jars:read, own]\n",
        "    limit: integer\n    word: string\n",
    ] {
        assert!(shown.contains(line), "{shown}");
    }
    assert!(
        hover(&format!(
            "id: find\n{}",
            rest.replace("word: string", "word: L|abel")
        ))
        .contains("label: string")
    );
    assert!(hover(&format!("id: find\nse|cret: maybe\n{rest}")).contains("shown once"));
}

#[test]
fn odd_messages_get_an_answer_and_exit_says_whether_it_was_shut_down() {
    let mut editor = editor();
    assert_eq!(
        editor
            .request("workspace/symbol", json!({}))
            .unwrap_err()
            .code,
        -32601
    );
    editor.write(FILE, "é");
    for uri in [
        json!(editor.uri(FILE)),
        json!("untitled:1"),
        json!(editor.uri("README.md")),
        json!(7),
    ] {
        for method in ["hover", "completion", "definition", "codeAction"] {
            let params =
                json!({"textDocument": {"uri": uri}, "position": {"line": 9, "character": 9}});
            editor
                .request(&format!("textDocument/{method}"), params)
                .unwrap();
        }
    }
    assert_eq!(
        editor.request("shutdown", Value::Null).unwrap(),
        Value::Null
    );
    editor.notify("exit", Value::Null);
    assert_eq!(editor.server.wait().unwrap().code(), Some(0));
    let mut hasty = self::editor();
    hasty.notify("exit", Value::Null);
    assert_eq!(hasty.server.wait().unwrap().code(), Some(1));
}
