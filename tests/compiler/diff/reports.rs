//! The four formats, and the exit status.

use serde_json::json;

use super::{CONTRACT, changes, edited, read};
use crate::support::{Project, Run};

fn diff(project: &Project, more: &[&str]) -> Run {
    project.run(&[&["diff", "--against", CONTRACT], more].concat())
}

fn reviewed() -> Project {
    let records = |values: &str, most: u8, more: &str| {
        format!("types:\n  Region: {{enum: [{values}]}}\n")
            + &read(
                "sites.list",
                &format!(
                    "outputSchema: Region\ninputSchema:\n  type: object\n  properties:\n    \
                     limit:\n      type: integer\n      maximum: {most}\n{more}"
                ),
            )
    };
    edited(
        &records("us", 50, "scopes: [sites]"),
        &records("us, eu", 20, "title: Sites"),
    )
}

#[test]
fn a_person_reads_the_worst_first() {
    let run = diff(&reviewed(), &[]).exits(1);
    let expected = "\
breaking (1)
  `sites.list`: input `limit` changes its maximum from 50 to 20
      operations/a.yaml:14 | rest, mcp, cli

weakened (1)
  `sites.list`: no longer needs the scope `sites`
      operations/a.yaml:4 | rest, mcp, cli

risky (1)
  type `Region`: gains the value `\"eu\"` (in an output)
      operations/a.yaml:2 | rest, mcp, cli | reaches `sites.list`

compatible (1)
  `sites.list`: changes its `title`
      operations/a.yaml:15 | rest, mcp, cli

";
    assert_eq!(run.stdout, expected);
    run.says("Refused: 1 breaking, 1 weakened");
}

#[test]
fn json_annotations_and_the_comment_say_the_same() {
    let project = reviewed();
    let message = "input `limit` changes its maximum from 50 to 20";
    let first = json!({
        "operation": "sites.list", "operations": ["sites.list"], "class": "breaking",
        "code": "constraint-changed", "message": message, "interfaces": ["rest", "mcp", "cli"],
        "file": "operations/a.yaml", "line": 14, "column": 16,
    });
    assert_eq!(changes(&project)[0], first);
    diff(&project, &["--format", "github"])
        .exits(1)
        .says("::error file=operations/a.yaml,line=14,col=16,title=breaking (constraint-changed)::")
        .says("::warning file=operations/a.yaml,line=2,")
        .says("::notice file=operations/a.yaml,line=15,");
    diff(&project, &["--format", "markdown"])
        .exits(1)
        .says("### API review: refused\n")
        .says(&format!(
            "(1)\n\n- `sites.list`: {message}<br><sub>`operations/a.yaml:14`"
        ))
        .says("<details><summary>Compatible (1)</summary>");
    project
        .run(&["check", "--format", "markdown"])
        .exits(2)
        .says("only `opgen diff`");
}

#[test]
fn fail_on_sets_the_classes() {
    let project = edited(&read("a", ""), &read("a", "errors: [not_found]"));
    diff(&project, &[])
        .exits(0)
        .says("1 risky. Nothing is refused");
    diff(&project, &["--fail-on", "breaking,risky"]).exits(1);
    diff(
        &project,
        &["--fail-on", "compatible", "--fail-on", "breaking"],
    )
    .exits(0);
    diff(&project, &["--fail-on", "bad"])
        .exits(2)
        .says("weakened");
    diff(&reviewed(), &["--fail-on", "none"]).exits(0);
    project.write("operations/a.yaml", "id: a");
    diff(&project, &[]).exits(3);
}

#[test]
fn a_users_text_stays_text() {
    let text = "x` @team <img src=x> [a](b) |\n::error::%0A\u{202e}\u{1b}";
    let schema = json!({"type": "object", "properties": {text: {"enum": [text]}}});
    let project = edited(
        &read("a", "outputSchema: {type: object}"),
        &read("a", &format!("outputSchema: {schema}")),
    );
    let comment = diff(&project, &["--format", "markdown"]).exits(0).stdout;
    let item = comment.lines().find(|line| line.contains("@team")).unwrap();
    let prose: String = item.split('`').step_by(2).collect();
    assert_eq!(prose, "- : output  is new<br><sub> · rest, mcp, cli</sub>");
    assert!(!comment.contains(['\u{202e}', '\u{1b}']));
    let annotations = diff(&project, &["--format", "github"]).says("%250A").stdout;
    assert_eq!(annotations.lines().count(), 1);
}

#[test]
fn a_long_comment_is_cut_to_fit() {
    let fields = (0..900).map(|n| format!("field_number_{n}: string, "));
    let schema =
        |fields: String| format!("outputSchema: {{type: object, properties: {{{fields}}}}}");
    let project = edited(
        &read("a", &schema(fields.collect())),
        &read("a", &schema(String::new())),
    );
    let run = diff(&project, &["--format", "markdown"]).says("900 breaking");
    assert!(run.says("more, which `opgen diff` lists").stdout.len() < 16_384);
}
