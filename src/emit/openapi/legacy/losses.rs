//! The warnings about what OpenAPI 3.0 can't say.

use opgen::json::pointer_step;
use serde_json::Value;

use super::respell::{LOST, Loose, backfires, judges};
use crate::diagnostic::{Code, Diagnostic, quote};
use crate::model::schema::{self, Schema};
use crate::model::{Method, Model, Place, Subject};

pub fn warn(model: &Model, loose: &Loose, found: &mut Vec<Diagnostic>) {
    let mut report = |subject: &Subject, pointer: &str, what: &str| {
        // What is built in has no place, and is nothing that a user could change.
        if let Some(at) = model.origins.locate(subject, pointer) {
            let message = format!("OpenAPI 3.0 can't say {what}");
            let help =
                "the server still enforces it; to accept that, add `openapi-30-lossy` to `allow`";
            found.push(Diagnostic::new(
                Code::OpenApi30Lossy,
                Some(at),
                message,
                help,
            ));
        }
    };
    let contract = &model.contract;
    let mut roots = Vec::new();
    for op in contract.user_operations() {
        let subject = Subject::Operation(op.id.clone());
        let Some(rest) = op.rest() else { continue };
        if !op.policy.scopes.is_empty() || !op.policy.any_scopes.is_empty() {
            report(
                &subject,
                "/scopes",
                "which scopes a token needs, outside OAuth",
            );
        }
        if rest.method == Method::Delete && rest.fields.values().any(|f| f.place == Place::Body) {
            report(
                &subject,
                "/bindings/rest",
                "that a DELETE has a body: readers may ignore it",
            );
        }
        roots.extend(
            op.output_schema
                .iter()
                .map(|s| (subject.clone(), "/outputSchema", s)),
        );
        roots.push((subject, "/inputSchema", &op.input_schema));
    }
    for (name, error) in &contract.errors {
        let subject = Subject::Error(name.clone());
        roots.extend(
            error
                .data_schema
                .iter()
                .map(|s| (subject.clone(), "/dataSchema", s)),
        );
    }
    let definitions = contract.definitions.iter();
    roots.extend(definitions.map(|(key, s)| (Subject::Definition(key.clone()), "", s)));
    for (subject, pointer, root) in roots {
        losses(root, pointer, loose, &mut |at, what| {
            report(&subject, at, what)
        });
    }
}

fn losses(schema: &Schema, at: &str, loose: &Loose, report: &mut impl FnMut(&str, &str)) {
    for (keyword, value) in schema.as_object().into_iter().flatten() {
        let (keyword, at) = (keyword.as_str(), format!("{at}/{}", pointer_step(keyword)));
        // One warning stands for the keywords that go with it.
        let follows = matches!(keyword, "then" | "else" | "minContains" | "maxContains");
        let is_bound = keyword.to_lowercase().ends_with("imum");
        if LOST.contains(&keyword) && judges(schema, keyword) && !follows {
            report(&at, &quote(keyword));
        } else if backfires(schema, keyword, loose) {
            report(
                &at,
                &format!(
                    "this {}, since it can't say all that it holds",
                    quote(keyword)
                ),
            );
        } else if keyword == "default" && value.is_null() {
            report(&at, "a default of `null`");
        } else if is_bound && value.is_u64() && !value.is_i64() {
            report(&at, "a bound above 2^63 exactly");
        }
        match value {
            Value::Array(items) if schema::HOLDS_LIST.contains(&keyword) => {
                for (index, item) in items.iter().enumerate() {
                    losses(item, &format!("{at}/{index}"), loose, report);
                }
            }
            _ if LOST.contains(&keyword) => {}
            Value::Object(named) if keyword == "properties" => {
                for (name, member) in named {
                    losses(
                        member,
                        &format!("{at}/{}", pointer_step(name)),
                        loose,
                        report,
                    );
                }
            }
            _ if schema::HOLDS_ONE.contains(&keyword) => losses(value, &at, loose, report),
            _ => {}
        }
    }
}
