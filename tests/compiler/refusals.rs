//! Records that a build refuses or warns about, and what it says.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::support::{Project, REPOSITORY, opgen};

const READ: &str = "id: a\neffect: read\nbindings: {rest: GET /a}\n";

/// The errors of a build that must be refused, and must leave the disk as it was.
#[track_caller]
fn errors(project: &Project) -> Vec<Value> {
    let before = project.files("");
    let report = project.run(&["build", "--format", "json"]).exits(3).json();
    assert_eq!(project.files(""), before);
    assert!(!project.path("generated").exists());
    let all = report["diagnostics"].as_array().unwrap().iter();
    all.filter(|found| found["severity"] == "error")
        .cloned()
        .collect()
}

/// Each error as `file:line:column code`.
#[track_caller]
fn places(project: &Project) -> Vec<String> {
    let place = |e: &Value| format!("{}:{}:{} {}", e["file"], e["line"], e["column"], e["code"]);
    errors(project)
        .iter()
        .map(|error| place(error).replace('"', ""))
        .collect()
}

fn is_marked(project: &Project, error: &Value, says: &str) -> bool {
    let text = project.read(error["file"].as_str().unwrap());
    let line = text
        .lines()
        .nth(error["line"].as_u64().unwrap() as usize - 1);
    let said = |key: &str| error[key].as_str().unwrap().contains(says);
    line.is_some_and(|line| line.contains("# here")) && (said("message") || said("help"))
}

#[derive(Debug, Deserialize)]
struct Case {
    says: String,
    code: Option<String>,
    settings: Option<String>,
    text: Option<String>,
    read: Option<String>,
    mutation: Option<String>,
    input: Option<String>,
    output: Option<String>,
    rest: Option<String>,
}

impl Case {
    fn all(table: &str) -> Vec<Self> {
        serde_saphyr::from_str(table).unwrap()
    }

    fn project(&self) -> Project {
        let project = Project::with(&self.records());
        if let Some(settings) = &self.settings {
            project.write("opgen.yaml", settings);
        }
        project
    }

    fn records(&self) -> String {
        if let Some(rest) = &self.rest {
            let fields = "{required: [id], properties: {id: string, tag: string, rows: array}}";
            let head = format!("id: a\neffect: read\ninputSchema: {fields}\n");
            return format!("{head}bindings:\n  rest: {rest} # here\n");
        }
        if let Some(lines) = &self.mutation {
            let policy = "idempotency: required, task: immediate, approval: never, programmatic: direct_only";
            let head = "id: a\neffect: mutation\nbindings: {rest: POST /a}\n";
            return format!("{head}<<: {{{policy}}}\n{lines}\n");
        }
        let input = self
            .input
            .iter()
            .map(|schema| format!("inputSchema: {schema} # here\n"));
        let output = self
            .output
            .iter()
            .map(|schema| format!("outputSchema: {schema} # here\n"));
        let lines: String = input.chain(output).chain(self.read.clone()).collect();
        self.text.clone().unwrap_or(format!("{READ}{lines}"))
    }
}

#[test]
fn common_mistakes_are_refused_at_their_line() {
    for case in Case::all(include_str!("../cases/records/refused.yaml")) {
        let project = case.project();
        let errors = errors(&project);
        let marked = errors
            .iter()
            .any(|error| is_marked(&project, error, &case.says));
        assert!(marked, "{case:?} gave {errors:#?}");
    }
}

#[test]
fn one_mistake_gives_one_error() {
    let mut wrong = Vec::new();
    for case in Case::all(include_str!("../cases/records/mistakes.yaml")) {
        let project = case.project();
        let report = project.run(&["check", "--format", "json"]).json();
        let all = report["diagnostics"].as_array().unwrap().iter();
        let errors: Vec<&Value> = all.filter(|found| found["severity"] == "error").collect();
        let right = |error: &Value| {
            error["code"].as_str() == case.code.as_deref() && is_marked(&project, error, &case.says)
        };
        if !matches!(errors[..], [error] if right(error)) {
            wrong.push(format!("{}gave {}", case.records(), json!(errors)));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}

/// With `OPGEN_BLESS=1`, this writes each `expected.txt` anew.
#[test]
fn every_code_has_its_rendered_message() {
    let cases = Path::new(REPOSITORY).join("tests/cases/diagnostics");
    let folders = fs::read_dir(&cases).unwrap();
    let folders = folders.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let pages = include_str!("../../src/diagnostic/explanations.md").lines();
    let codes = pages.filter_map(|line| line.strip_prefix("# ").map(str::to_owned));
    let codes: BTreeSet<String> = codes.collect();
    assert_eq!(folders.collect::<BTreeSet<_>>(), codes);

    let mut wrong = Vec::new();
    for code in codes {
        let folder = cases.join(&code);
        let run = opgen(&folder, &["check", "--deny-warnings"]).exits(3);
        let (rendered, _summary) = run.stderr.rsplit_once("\n\n").unwrap();
        let rendered = format!("{rendered}\n");
        if std::env::var_os("OPGEN_BLESS").is_some() {
            fs::write(folder.join("expected.txt"), &rendered).unwrap();
        }
        let expected = fs::read_to_string(folder.join("expected.txt")).unwrap_or_default();
        if rendered != expected.replace("\r\n", "\n") || !rendered.contains(&format!("[{code}]")) {
            wrong.push(format!(
                "{code} gave (OPGEN_BLESS=1 accepts it):\n{rendered}"
            ));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_run_reports_every_file_in_order() {
    let project = Project::with(
        "id: a\neffect: read\ntitel: A\noutputSchema: {type: string, default: 1}\n\
         bindings: {rest: \"GET /{id}\"}\n",
    );
    project.write("operations/b/b.yml", "id: b\n  effect: read\n");
    project.write("operations/c.json", r#"{"types": {"Ä": "Nothing"}}"#);
    project.write("opgen.yaml", "auth: key\n");
    let expected = [
        "operations/a.yaml:3:1 unknown-key",
        "operations/a.yaml:4:39 invalid-default",
        "operations/a.yaml:5:18 path-parameter",
        "operations/b/b.yml:2:9 invalid-syntax",
        "operations/c.json:1:17 unknown-type",
        "opgen.yaml:1:7 unknown-value",
    ];
    assert_eq!(places(&project), expected);
}

#[test]
fn names_from_an_unreadable_file_are_not_reported_missing() {
    let project = Project::with(&format!(
        "{READ}outputSchema: Jar\nerrors: [cracked, lost]\n"
    ));
    project.write(
        "operations/b.yaml",
        "types: {Jar: string}\nerrors: {cracked: [}\n",
    );
    let expected = [
        "operations/a.yaml:5:19 unknown-error",
        "operations/b.yaml:2:19 invalid-syntax",
    ];
    assert_eq!(places(&project), expected);
}

#[test]
fn github_annotations_escape_what_would_end_them() {
    let project = Project::empty();
    project.write("operations/a,b.yaml", format!("{READ}100%: 1\n"));
    let run = project.run(&["check", "--format", "github"]).exits(3);
    let start = "::error file=operations/a%2Cb.yaml,line=4,col=1,title=unknown-key::\
                 an operation has no key `100%25`%0Ahelp: ";
    assert!(run.stdout.starts_with(start), "{}", run.stdout);
    assert_eq!(run.stdout.lines().count(), 1);
}

#[test]
fn a_finding_on_a_very_long_line_is_short() {
    let filler = "é".repeat(100_000);
    let record = format!(r#"{{"x-a": "{filler}", "odd": 1, "x-b": "{filler}"}}"#);
    let run = Project::with(&record).run(&["check"]).exits(3);
    assert!(run.stderr.len() < 2_000, "{}", run.stderr);
    run.says("operations/a.yaml:1:100013");
}

#[test]
fn input_past_a_limit_is_refused() {
    let nested = |depth| format!("{READ}x-a: {}{}\n", "[".repeat(depth), "]".repeat(depth));
    let chain = (0..70).map(|n| format!("  T{n}: T{}\n", n + 1));
    let spread = (0..20).map(|n| format!("  T{n}: {{anyOf: [T{0}, T{0}]}}\n", n + 1));
    let deep_alias = format!(
        "x-a: &a {0}{1}\nx-b: {0}*a{1}\n",
        "[".repeat(60),
        "]".repeat(60)
    );
    let long_alias = format!(
        "x-a: &a {}\nx-b: [{}]\n",
        "a".repeat(1 << 16),
        "*a,".repeat(100)
    );
    let cases = [
        (nested(100), "100 levels"),
        (nested(100_000), "100 levels"),
        (format!("{}a\n", "- ".repeat(100_000)), "100 levels"),
        (deep_alias, "100 levels"),
        (long_alias, "aliases"),
        (format!("{READ}#{}", " ".repeat(16 << 20)), "16 MiB"),
        (
            format!("types:\n{}  T70: string\n", chain.collect::<String>()),
            "references",
        ),
        (
            format!("types:\n{}  T20: string\n", spread.collect::<String>()),
            "references",
        ),
    ];
    for (records, says) in cases {
        let errors = errors(&Project::with(&records));
        assert_eq!(errors.len(), 1, "{says}");
        assert_eq!(errors[0]["code"], "limit-exceeded", "{says}");
        assert!(
            errors[0]["message"].as_str().unwrap().contains(says),
            "{}",
            errors[0]
        );
    }
    Project::built(&nested(99));
}

#[test]
fn a_pattern_that_backtracks_without_end_is_stopped() {
    let schema = format!(
        "{{pattern: '^(a|aa)+(?=b)\\1$', default: {}}}",
        "a".repeat(200)
    );
    let project = Project::with(&format!("{READ}outputSchema: {schema}\n"));
    assert_eq!(places(&project), ["operations/a.yaml:4:54 invalid-default"]);
}

#[test]
fn utf16_is_named_as_the_cause() {
    for mark in ["\u{feff}", ""] {
        let project = Project::empty();
        let text = format!("{mark}{READ}");
        let bytes: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
        project.write("operations/a.yaml", bytes);
        let errors = errors(&project);
        assert!(matches!(&errors[..], [error] if error["code"] == "invalid-encoding"));
    }
}

#[test]
fn settings_under_the_wrong_extension_are_not_ignored() {
    let project = Project::with(READ);
    project.write("opgen.yml", "auth: basic\n");
    assert_eq!(places(&project), ["opgen.yml:1:1 invalid-name"]);
}

#[test]
fn a_malformed_document_does_not_hide_the_next_ones() {
    let project = Project::with(&format!(
        "id: é\n  effect: read\n---\nid: \"b\n---\nid: [c\n--- # next\n{READ}titel: A\n"
    ));
    let found = places(&project);
    let codes = found.iter().filter_map(|place| place.split(' ').nth(1));
    let expected = ["invalid-syntax"; 3].into_iter().chain(["unknown-key"]);
    assert!(codes.eq(expected), "{found:?}");
    assert_eq!(found[3], "operations/a.yaml:11:1 unknown-key");
}

#[test]
fn allowed_warnings_stay_silent_beside_an_error() {
    let project = Project::with("id: a\neffect: read\nbindings: {rest: GET /a, mcp: a}\n---\nb: 1");
    project.write("opgen.yaml", "allow: [no-cli-fallback]\n");
    let report = project.run(&["check", "--format", "json"]).exits(3).json();
    let found = report["diagnostics"].as_array().unwrap().iter();
    let codes: Vec<&Value> = found.map(|found| &found["code"]).collect();
    assert_eq!(codes, ["missing-description", "unknown-key"]);
}
