//! Pairs a document's examples of requests and responses, for the mock to serve.

use heck::ToSnakeCase;
use serde_json::{Value, json};

use super::Reader;
use super::media::Media;
use super::request::{Field, Request};
use crate::import::draft::{AT, Members};
use crate::import::part::Part;
use crate::model::Place;
use crate::model::resolve::conjuncts;

/// The examples of a parameter or a media type, each with its name.
pub fn of<'a>(holder: &Part<'a>) -> Vec<(&'a str, Part<'a>)> {
    let named = holder.get("examples");
    let named = named.members();
    let named =
        named.filter_map(|(name, example)| Some((name, example.follow().ok()?.get("value"))));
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
        answered: Option<&Media<'a>>,
    ) -> Vec<Value> {
        let (bodies, outputs) = (of_body(sent), of_body(answered));
        if answered.is_none() {
            let examples = bodies.iter().map(|(_, body)| {
                json!({"input": self.input(request, body.value, &Value::Null), AT: body.at})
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
            examples.push(json!({"input": input, "output": output.value, AT: output.at}));
        }
        for (_, body) in sent.map_or(Vec::new(), |media| of(&media.part)) {
            if !paired.contains(&&body.at) {
                let what = "the example is left out: no example of a response goes with it";
                self.notes.change(&body.at, what);
            }
        }
        examples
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
