//! Pairs a document's examples of requests and responses, for the mock to serve.

use heck::ToSnakeCase;
use serde_json::{Value, json};

use super::Reader;
use super::media::Media;
use super::output::{Form, Output};
use super::request::{Field, Request};
use crate::import::draft::{AT, Members};
use crate::import::part::Part;
use crate::model::resolve::conjuncts;
use crate::model::schema::target;
use crate::model::{ARTIFACT, Payload, Place};

/// The examples of a parameter or a media type, each with its name.
pub fn of<'a>(holder: &Part<'a>) -> Vec<(&'a str, Part<'a>)> {
    let named = holder.get("examples");
    let named = named.members();
    let named = named.filter_map(|(name, example)| {
        let example = example.follow().ok()?;
        Some((
            name,
            example.get(if example.has("dataValue") {
                "dataValue"
            } else {
                "value"
            }),
        ))
    });
    let all = named.chain([("", holder.get("example"))]);
    all.filter(|(_, example)| !example.value.is_null())
        .collect()
}

/// The examples of a body, or else that of its schema.
fn of_body<'a>(media: Option<&Media<'a>>) -> Vec<(&'a str, Part<'a>)> {
    let Some(media) = media else {
        return Vec::new();
    };
    let mut examples = of(&media.part);
    if let (true, Ok(schema)) = (examples.is_empty(), media.part.get("schema").follow()) {
        let listed = schema.get("examples").items().next();
        let first = listed.unwrap_or(schema.get("example"));
        examples.extend((!first.value.is_null()).then_some(("", first)));
    }
    examples
}

impl<'a> Reader<'a, '_> {
    pub(super) fn examples(
        &mut self,
        request: &Request,
        sent: Option<&Media<'a>>,
        answers: &Output<'a>,
    ) -> Vec<Value> {
        let form = answers
            .forms
            .iter()
            .find(|it| it.media.is_some())
            .or(answers.forms.first());
        let answered = form
            .filter(|it| matches!(it.encoding, Payload::Json | Payload::Text) && !answers.is_stream)
            .and_then(|it| it.media.as_ref());
        let (bodies, outputs) = (of_body(sent), of_body(answered));
        if !answers.is_stream && form.is_none_or(|it| it.media.is_none()) {
            let examples = bodies.iter().map(|(_, body)| {
                let mut example =
                    json!({"input": self.input(request, body.value, &Value::Null), AT: body.at});
                if let Some(form) = form.filter(|_| answers.schema.is_some()) {
                    example["output"] = self.whole_output(answers, form, None);
                }
                example
            });
            return examples.collect();
        }
        let mut examples = Vec::new();
        let mut paired = Vec::new();
        for (name, output) in &outputs {
            let body = bodies
                .iter()
                .find(|(other, _)| other == name)
                .or(bodies.first());
            paired.extend(body.map(|(_, body)| &body.at));
            let body = body.map_or(&Value::Null, |(_, body)| body.value);
            let input = self.input(request, body, output.value);
            examples.push(json!({"input": input, "output": form.map(|it| self.whole_output(answers, it, Some(output.value))), AT: output.at}));
        }
        for (_, body) in sent.map_or(Vec::new(), |media| of(&media.part)) {
            if !paired.contains(&&body.at) {
                let what = "the example is left out: no example of a response goes with it";
                self.notes.change(&body.at, what);
            }
        }
        examples
    }

    /// An example of a body, with the fields that must travel beside it.
    fn whole_output(&self, answers: &Output, form: &Form, body: Option<&Value>) -> Value {
        let mut output = match (&form.field, body) {
            (Some(field), Some(body)) => json!({field: body}),
            (None, Some(body)) => body.clone(),
            (_, None) if answers.apart.is_empty() => Value::Null,
            (_, None) => json!({}),
        };
        let needed = answers
            .apart
            .iter()
            .filter(|(_, (.., is_needed))| *is_needed)
            .map(|(name, (schema, place, _))| {
                let value = || {
                    self.sample(
                        &Field::new(Place::Header, name, schema.clone(), true),
                        &Value::Null,
                    )
                };
                (
                    name.clone(),
                    if place["in"] == "status" {
                        form.status.into()
                    } else {
                        value()
                    },
                )
            });
        output
            .as_object_mut()
            .into_iter()
            .zip([needed])
            .for_each(|(members, needed)| members.extend(needed));
        output
    }

    fn input(&self, request: &Request, body: &Value, output: &Value) -> Members {
        let mut input = Members::new();
        let mut rest = body.as_object().filter(|_| !request.whole_body).cloned();
        for field in &request.fields {
            let given = match (field.wire.place, &mut rest) {
                (Place::Body, Some(rest)) => rest.shift_remove(&field.wire.name),
                (Place::Body, None) if request.whole_body && !body.is_null() => Some(body.clone()),
                _ => field.required.then(|| self.sample(field, output)),
            };
            input.extend(given.map(|value| (field.name.clone(), value)));
        }
        input.extend(rest.into_iter().flatten());
        input
    }

    /// A value for a required field: from its schema, from the output, or else a placeholder.
    fn sample(&self, field: &Field, output: &Value) -> Value {
        let parts = conjuncts(&field.schema, &self.schemas.types.definitions);
        let stated = parts.iter().rev().find_map(|part| {
            let listed = part["examples"].get(0).or(part["enum"].get(0));
            listed.or(part.get("const")).or(part.get("default"))
        });
        let placeholder = match () {
            () if target(&field.schema) == Some(ARTIFACT) => json!({"id": "artifact_example"}),
            () if self.is(&field.schema, "integer") || self.is(&field.schema, "number") => json!(1),
            () if self.is(&field.schema, "boolean") => json!(true),
            () if self.is(&field.schema, "array") => json!([]),
            () if self.is(&field.schema, "object") => json!({}),
            () => json!(field.name),
        };
        let mut members = output.as_object().into_iter().flatten();
        let echoed = members.find(|(name, value)| {
            std::mem::discriminant(*value) == std::mem::discriminant(&placeholder)
                && name.to_snake_case() == field.name.to_snake_case()
        });
        stated
            .or(echoed.map(|(_, value)| value))
            .cloned()
            .unwrap_or(placeholder)
    }
}
