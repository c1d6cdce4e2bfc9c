//! Handlers that answer with a record's examples.

use serde_json::Value;

use super::context::Host;
use crate::calls::{Handler, Returned};
use crate::contract::Example;
use crate::contract::problem::Kind;
use crate::operation::OwnedDocuments;
use crate::wire::artifacts::without_artifacts;
use crate::{Context, Problem, Service, json};

/// Passes a value through each of an operation's Rust types and back.
#[derive(Clone, Copy)]
pub(crate) struct Types {
    pub input: fn(&Value) -> Returned,
    pub output: fn(&Value) -> Returned,
    pub error: fn(Problem) -> Problem,
}

pub(super) fn handler(host: &Host, types: Types) -> Handler {
    let host = host.clone();
    Box::new(move |input| {
        let input = normalised((types.input)(input)?);
        Ok(host.bind(async move |context| answer(&context, types, &input)))
    })
}

/// The mock of a contract that has no Rust types.
pub fn untyped_mock(documents: OwnedDocuments) -> Service {
    let types = Types {
        input: |it| Ok(it.clone()),
        output: |it| Ok(it.clone()),
        error: |it| it,
    };
    Service::new(documents, Host::default(), true).answered_by(|host, _| handler(host, types))
}

fn answer(context: &Context, types: Types, input: &Value) -> Returned {
    let example = choose(context, types, input).ok_or_else(Problem::not_implemented)?;
    let op = context.endpoint().descriptor();
    let of_input = op.examples.iter().filter(|it| it.input == example.input);
    let mut answers = of_input.map(|it| given(context, types, it));
    match answers.next().ok_or_else(Problem::not_implemented)? {
        // Each example with that input is one item.
        Ok(first) if op.policy.stream => {
            let items = Vec::from_iter([Ok(first)].into_iter().chain(answers));
            context.give_items(Box::pin(futures_util::stream::iter(items)))
        }
        only => only,
    }
}

fn given(context: &Context, types: Types, example: &Example) -> Returned {
    let Some(code) = &example.error else {
        let output = normalised(example.output.clone().unwrap_or_default());
        return (types.output)(&output).map_err(Problem::internal);
    };
    let mut problem = match (
        context.engine.calls.contract.errors.get(code),
        Kind::from_code(code),
    ) {
        (None, Some(kind)) => Problem::from(kind),
        _ => Problem::new(code, 0, ""),
    };
    problem.0.data = example.data.clone().map(normalised);
    Err((types.error)(problem))
}

fn choose<'a>(context: &'a Context, types: Types, input: &Value) -> Option<&'a Example> {
    let endpoint = context.endpoint();
    let examples = &endpoint.descriptor().examples;
    let as_called = |example: &Example| {
        let (mut input, _) = endpoint.as_sent(example.input.clone());
        endpoint.input.fill_defaults(&mut input);
        input
    };
    // A type may spell a value its own way, as a UUID in lower case.
    let as_typed = |example| (types.input)(&as_called(example)).map(normalised);
    let exact = examples.iter().find(|example| as_called(example) == *input);
    // An input's files have been looked up, and an uploaded one has an id that no example knows.
    let exact = [true, false].into_iter().fold(exact, |found, by_id| {
        let (contract, op) = (&*context.engine.calls.contract, endpoint.descriptor());
        let bare = |input| without_artifacts(contract, op, input, by_id);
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
