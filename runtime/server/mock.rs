//! Handlers that answer with a record's examples.

use serde_json::Value;

use super::Context;
use super::table::{Handler, Returned};
use crate::contract::Example;
use crate::problem::Kind;
use crate::{Problem, json};

/// Passes a value through each of an operation's Rust types and back.
#[derive(Clone, Copy)]
pub(crate) struct Types {
    pub input: fn(&Value) -> Returned,
    pub output: fn(&Value) -> Returned,
    pub error: fn(Problem) -> Problem,
}

pub(crate) fn handler(types: Types) -> Handler {
    Box::new(move |input| {
        let input = normalised((types.input)(input)?);
        Ok(Box::new(move |context| {
            Box::pin(async move { answer(&context, types, &input) })
        }))
    })
}

fn answer(context: &Context, types: Types, input: &Value) -> Returned {
    let example = choose(context, types, input).ok_or_else(Problem::not_implemented)?;
    let Some(code) = &example.error else {
        let output = normalised(example.output.clone().unwrap_or_default());
        return (types.output)(&output).map_err(Problem::internal);
    };
    let mut problem = match (
        context.engine().contract.errors.get(code),
        Kind::from_code(code),
    ) {
        (None, Some(kind)) => Problem::from(kind),
        _ => Problem::new(code, 0, ""),
    };
    problem.0.data = example.data.clone().map(normalised);
    Err((types.error)(problem))
}

fn choose(context: &Context, types: Types, input: &Value) -> Option<&'static Example> {
    let endpoint = context.endpoint();
    let examples = &endpoint.descriptor.examples;
    let as_called = |example: &Example| {
        let (mut input, _) = endpoint.as_sent(example.input.clone());
        endpoint.input.fill_defaults(&mut input);
        input
    };
    // A type may spell a value its own way, as a UUID in lower case.
    let as_typed = |example| (types.input)(&as_called(example)).map(normalised);
    let exact = examples.iter().find(|example| as_called(example) == *input);
    // An input's files have been looked up, and an uploaded one has an id that no example knows.
    #[cfg(feature = "artifacts")]
    let exact = [true, false].into_iter().fold(exact, |found, by_id| {
        let (contract, op) = (context.engine().contract, endpoint.descriptor);
        let bare = |input| super::artifacts::without_artifacts(contract, op, input, by_id);
        found.or_else(|| {
            let input = bare(input.clone());
            examples.iter().find(|it| bare(as_called(it)) == input)
        })
    });
    exact
        .or_else(|| (examples.iter()).find(|example| as_typed(*example).as_ref() == Ok(input)))
        .or(examples.first())
}

fn normalised(mut value: Value) -> Value {
    json::normalise(&mut value);
    value
}
