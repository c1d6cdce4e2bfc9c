//! A document's path as a template, with a field for each of its parameters.

use std::collections::HashMap;

use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use serde_json::json;

use super::parameters::{Declared, declared};
use super::request::{Field, Request};
use super::{Reader, Route};
use crate::diagnostic::quote;
use crate::model::{Place, template};

const NOT_IN_URLS: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'\\');

/// How many operations have each method and outline.
pub fn count_outlines(routes: &[Route]) -> HashMap<(String, String), usize> {
    let mut counts = HashMap::new();
    for route in routes.iter().filter(|it| declared(it).is_ok()) {
        *counts.entry(outline(route)).or_default() += 1;
    }
    counts
}

fn outline(route: &Route) -> (String, String) {
    (route.method.clone(), template::outline(route.path))
}

/// The segments that a parameter's value has, if the document says that it has several. `*` is any.
///
/// Google's APIs write `{name=shelves/*}`, and grpc-gateway the pattern `shelves/[^/]+`.
fn shape(written: &str, pattern: Option<&str>) -> Option<String> {
    let of_pattern = || {
        Some(
            pattern?
                .trim_start_matches('^')
                .trim_end_matches('$')
                .replace("[^/]+", "*")
                .replace("[^/]*", "*")
                .replace(".+", "**")
                .replace(".*", "**"),
        )
    };
    let shape = written.split_once('=').map(|(_, shape)| shape.to_owned());
    let is_plain = |it: &String| {
        it.contains('/')
            && it
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "/*_-".contains(c))
    };
    shape
        .or_else(|| of_pattern().filter(is_plain))
        .filter(|it| it.contains('/') || it == "**")
}

impl<'a> Reader<'a, '_> {
    /// Takes the path's own parameters out of `declared`.
    pub(super) fn path(
        &mut self,
        route: &Route<'a>,
        declared: &mut Declared<'a>,
        request: &mut Request,
    ) {
        // Documents add a fragment to give one path several entries. No request carries it.
        let path = route.path.split('#').next().unwrap_or_default();
        let segments = path
            .split('/')
            .map(|segment| match segment.strip_prefix(':') {
                Some(name) if declared.contains_key(&("path".to_owned(), name.to_owned())) => {
                    format!("{{{name}}}")
                }
                _ => segment.to_owned(),
            });
        let path = &segments.collect::<Vec<_>>().join("/");
        let slash = if path.starts_with('/') { "" } else { "/" };
        let escaped = |piece: &str| match piece.is_ascii() {
            true => utf8_percent_encode(piece, NOT_IN_URLS).to_string(),
            false => piece.replace(' ', "%20"),
        };
        let parameter = |name: &str, spans| format!("{{{name}{}}}", if spans { "+" } else { "" });
        let mut template = slash.to_owned() + &template::fill(path, escaped, parameter);
        if template != route.path {
            self.notes.change(
                &route.items[0].at,
                format!("the path is {}", quote(&template)),
            );
        }
        let (is_shared, mut has_spanning) = (self.outlines.get(&outline(route)) > Some(&1), false);
        for written in template::written(path) {
            let stem = written.split('=').next().unwrap_or_default();
            let name = stem.trim_matches(['+', '*']);
            let mut take =
                |name: &str| declared.shift_remove(&("path".to_owned(), name.to_owned()));
            let parameter = take(&written).or_else(|| take(name));
            let field = match &parameter {
                Some(parameter) => self.field(Place::Path, name, parameter),
                None => {
                    let what = format!(
                        "the path parameter {} is not declared, so it is a string",
                        quote(name)
                    );
                    self.notes.change(&route.operation.at, what);
                    Field::new(Place::Path, name, json!({"type": "string"}), true)
                }
            };
            let shape = shape(&written, field.schema["pattern"].as_str());
            let spelt = match (parameter.and_then(|it| it.text("style")).as_deref(), shape) {
                // Only their literal segments tell such routes apart.
                (_, Some(shape)) if is_shared || has_spanning => {
                    let what = format!(
                        "{} is a field for each `*` of {}",
                        quote(name),
                        quote(&shape)
                    );
                    self.notes.change(&route.operation.at, what);
                    template = template.replacen(
                        &format!("{{{written}}}"),
                        &segments_of(&shape, request),
                        1,
                    );
                    continue;
                }
                (Some("label"), _) => format!(".{{{name}}}"),
                (Some("matrix"), _) => format!(";{name}={{{name}}}"),
                (_, shape) if shape.is_some() || name != stem => {
                    has_spanning = true;
                    format!("{{{name}+}}")
                }
                _ => format!("{{{name}}}"),
            };
            template = template.replacen(&format!("{{{written}}}"), &spelt, 1);
            request.fields.push(Field {
                required: true,
                ..field
            });
        }
        request.path = template;
    }
}

/// The shape as a part of a template. Each parameter is named after the segment before it.
fn segments_of(shape: &str, request: &mut Request) -> String {
    let mut before = "segment";
    let spelt = shape.split('/').map(|segment| {
        if !segment.starts_with('*') {
            before = segment;
            return segment.to_owned();
        }
        let mut name = format!("{before}Id");
        while request.fields.iter().any(|it| it.name == name) {
            name.push('_');
        }
        request.fields.push(Field::new(
            Place::Path,
            &name,
            json!({"type": "string"}),
            true,
        ));
        format!("{{{name}{}}}", if segment == "**" { "+" } else { "" })
    });
    Vec::from_iter(spelt).join("/")
}
