//! An operation's examples, checked against its schemas.

use serde_json::Value;

use super::binding::Shape;
use super::read::{Keys, every};
use super::records::Context;
use super::report::Report;
use super::schema::Slot;
use crate::diagnostic::{Code, quote};
use crate::load::{Data, Node};
use crate::model::{Descriptor, Example, Place};
use crate::validate::record_schema::keys;

const CODE: Code = Code::InvalidExample;

/// `errors` are the operation's, if they are known.
pub(super) fn read(
    node: &Node,
    shape: &Shape,
    errors: Option<&[String]>,
    cx: &mut Context,
) -> Option<Vec<Example>> {
    let items = cx.report.list(node)?;
    let input_slot = shape.input.map(|schema| cx.values.schema(schema));
    let output_slot = shape
        .output
        .map(|output| output.map(|schema| cx.values.schema(schema)));
    every(items.iter().map(|item| {
        let keys = cx.report.keys(item, "an example", keys!(Example))?;
        let (at, data) = (item.at.clone(), Data::Map([].into()));
        let input = keys.or("input", Node { at, data }, |node| {
            cx.report.map(node).map(|_| node.clone())
        });
        if let Some((slot, input)) = input_slot.zip(input.as_ref()) {
            cx.values.expect(slot, input, CODE, "the example's input");
        }
        let error = keys.optional("error", |node| cx.report.string(node))?;
        match &error {
            Some(name) => failure(name, &keys, errors?, cx)?,
            None => success(&keys, output_slot?, cx)?,
        }
        let Value::Object(input) = input?.to_json() else {
            return None;
        };
        Some(Example {
            input,
            output: keys.get("output").map(Node::to_json),
            error,
            data: keys.get("data").map(Node::to_json),
        })
    }))
}

fn success(keys: &Keys, output: Option<Slot>, cx: &mut Context) -> Option<()> {
    if let Some(data) = keys.get("data") {
        let message = "`data` belongs to an error, and this example has none";
        return cx
            .report
            .refuse(CODE, &data.at, message, "add `error`, or write `output`");
    }
    match (output, keys.optional("output", Some)?) {
        (Some(slot), Some(node)) => cx.values.expect(slot, node, CODE, "the example's output"),
        (None, None) => {}
        (Some(_), None) => {
            let message = "this example has no answer";
            return cx
                .report
                .refuse(CODE, &keys.node.at, message, "add `output` or `error`");
        }
        (None, Some(node)) => {
            let message = "this example has an output, and the operation has none";
            return cx
                .report
                .refuse(CODE, &node.at, message, "remove it, or add `outputSchema`");
        }
    }
    Some(())
}

fn failure(name: &str, keys: &Keys, errors: &[String], cx: &mut Context) -> Option<()> {
    if let Some(output) = keys.get("output") {
        let message = "this example has both an output and an error";
        return cx
            .report
            .refuse(CODE, &output.at, message, "make it two examples");
    }
    if !errors.iter().any(|listed| listed == name) {
        let valid = errors.iter().map(String::as_str);
        let help = cx
            .report
            .suggest(name, valid, "add it to the operation's `errors`");
        let message = format!("{} is not one of this operation's errors", quote(name));
        return cx
            .report
            .refuse(Code::UnknownError, keys.at("error"), message, help);
    }
    let schema = match cx.errors.get(name) {
        Some(error) => error.meaning.as_ref()?.data_schema.as_ref(),
        None => None,
    };
    match (schema, keys.optional("data", Some)?) {
        (Some(schema), Some(node)) => {
            let slot = cx.values.schema(schema);
            cx.values.expect(slot, node, CODE, "the example's data");
        }
        (None, None) => {}
        (Some(_), None) => {
            let message = format!("the error {} has a `dataSchema`", quote(name));
            return cx
                .report
                .refuse(CODE, keys.at("error"), message, "add `data` to the example");
        }
        (None, Some(node)) => {
            let message = format!("the error {} has no `dataSchema`", quote(name));
            return cx.report.refuse(CODE, &node.at, message, "remove `data`");
        }
    }
    Some(())
}

/// Refuses inputs that satisfy the schema, but that the server refuses since REST can't carry them.
pub(super) fn check_carried(op: &Descriptor, record: &Node, report: &mut Report) {
    let examples = record.get("examples").into_iter().flat_map(Node::items);
    let inputs = examples.filter_map(|example| example.get("input"));
    for entry in inputs.flat_map(Node::entries) {
        if let Some(fault) = uncarried(op, &entry.key, &entry.value) {
            let message = format!("this value of {} {fault}", quote(&entry.key));
            report.add(
                CODE,
                &entry.value.at,
                message,
                "give the example another value",
            );
        }
    }
}

fn uncarried(op: &Descriptor, field: &str, value: &Node) -> Option<&'static str> {
    let rest = op.rest()?;
    let wire = rest.fields.get(field)?;
    let in_json = rest.is_in_json(wire.place);
    let nothing = value.is_null() || value.is_list() && value.items().is_empty();
    let fills_segment = || {
        let parameter = format!("{{{}}}", wire.name);
        rest.path.split('/').any(|segment| segment == parameter)
    };
    match (wire.place, value.text()) {
        _ if nothing && !in_json && op.requires(field) => {
            Some("means absent outside a JSON body, and the field is required")
        }
        (Place::Path, Some("")) => Some("can't travel in a path"),
        (Place::Path, Some("." | "..")) if fills_segment() => Some("can't travel in a path"),
        (Place::Header, Some(text)) if text.contains(char::is_control) => {
            Some("can't travel in a header")
        }
        _ => None,
    }
}
