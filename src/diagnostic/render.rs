//! A finding as text for people, as JSON, and as a GitHub Actions annotation.

use annotate_snippets::{AnnotationKind, Group, Level, Origin, Renderer, Snippet};
use serde_json::{Value, json};

use super::log::one_line;
use super::{Diagnostic, Location, Severity, excerpt};

/// How many bytes of a long line are shown on each side of a place's start.
const CONTEXT: usize = 120;
/// Up to this many bytes before a place, the renderer is left to shorten the line.
const LONG_LINE: usize = 1000;

/// The finding with its source lines, in the style of rustc. Has no line end after it.
pub fn human(diagnostic: &Diagnostic, colour: bool) -> String {
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
    };
    let title = level.primary_title(one_line(&diagnostic.message));
    let mut group = Group::with_title(title.id(diagnostic.code.name()));
    if let Some(place) = &diagnostic.location {
        group = show(group, place, AnnotationKind::Primary, None);
    }
    for (place, label) in &diagnostic.related {
        group = show(group, place, AnnotationKind::Context, Some(one_line(label)));
    }
    let help = Level::HELP.message(one_line(&diagnostic.help));
    let renderer = if colour {
        Renderer::styled()
    } else {
        Renderer::plain()
    };
    renderer.render(&[group.element(help)])
}

/// Adds the first line of a place to a report.
fn show<'a>(
    group: Group<'a>,
    place: &'a Location,
    kind: AnnotationKind,
    label: Option<String>,
) -> Group<'a> {
    let text = &place.file.text;
    let start = text.floor_char_boundary(place.bytes.start);
    let (number, line) = place.file.line_at(start);
    let from = match start - line.start {
        ..LONG_LINE => line.start,
        _ => text.floor_char_boundary(start - CONTEXT),
    };
    let to = text.floor_char_boundary((start + CONTEXT).min(line.end));
    let end = text.floor_char_boundary(place.bytes.end).clamp(start, to);
    let snippet = Snippet::source(text.get(from..to).unwrap_or_default())
        .line_start(number)
        .annotation(kind.span(start - from..end - from).label(label));
    let path = excerpt(&place.file.path, 4096);
    if from == line.start {
        return group.element(snippet.path(path));
    }
    // The snippet would count its column from the cut, so the place is stated apart from it.
    let origin = Origin::path(path).line(number).char_column(place.column());
    group.element(origin).element(snippet)
}

pub fn json(diagnostic: &Diagnostic) -> Value {
    let place = diagnostic.location.as_ref();
    let related = diagnostic.related.iter().map(|(place, label)| {
        json!({
            "message": label,
            "file": place.file.path,
            "line": place.line(),
            "column": place.column(),
        })
    });
    json!({
        "severity": diagnostic.severity.word(),
        "code": diagnostic.code.name(),
        "message": diagnostic.message,
        "file": place.map(|place| &place.file.path),
        "line": place.map(Location::line),
        "column": place.map(Location::column),
        "help": diagnostic.help,
        "related": related.collect::<Value>(),
    })
}

/// `path_prefix` leads from the repository's root to the project's: empty, or ending in `/`.
pub fn github(diagnostic: &Diagnostic, path_prefix: &str) -> String {
    let path = |place: &Location| format!("{path_prefix}{}", place.file.path);
    let mut lines = vec![diagnostic.message.clone()];
    for (place, label) in &diagnostic.related {
        lines.push(format!("{}:{}: {label}", path(place), place.line()));
    }
    lines.push(format!("help: {}", diagnostic.help));
    let place = diagnostic.location.as_ref();
    annotation(
        diagnostic.severity.word(),
        &place.map(path).unwrap_or_default(),
        place.map(|place| (place.line(), place.column())),
        diagnostic.code.name(),
        &lines.join("\n"),
    )
}

/// One workflow command. An empty `file` is left out.
pub fn annotation(
    level: &str,
    file: &str,
    line_column: Option<(usize, usize)>,
    title: &str,
    message: &str,
) -> String {
    let data = |text: &str| {
        let text = text.replace('%', "%25");
        one_line(&text.replace('\r', "%0D").replace('\n', "%0A"))
    };
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let mut properties = Vec::new();
    if !file.is_empty() {
        properties.push(format!("file={}", property(file)));
    }
    if let Some((line, column)) = line_column {
        properties.push(format!("line={line},col={column}"));
    }
    properties.push(format!("title={}", property(title)));
    format!("::{level} {}::{}", properties.join(","), data(message))
}
