//! What the thing under the cursor comes to: above all, an operation with its traits applied.

use serde_json::{Value, json};

use super::cursor::Cursor;
use super::symbols::{self, Kind, Symbol};
use super::workspace::Spot;
use crate::import::{short_form, yaml};
use crate::load::{Node, SETTINGS};
use crate::model::Contract;
use crate::validate;

pub(super) fn text(spot: &Spot) -> Option<Value> {
    let sources = &spot.project.sources;
    let own = sources
        .documents
        .iter()
        .filter(|it| it.at.file.path == spot.file.path);
    let cursor = Cursor::at(own, spot.offset).filter(|_| spot.file.path != SETTINGS)?;
    let mut parts = Vec::new();
    if let Some((entry, _)) = cursor.key {
        let mut keys = cursor.keys(false);
        parts.extend(
            keys.find(|it| it.0 == &*entry.key)
                .and_then(|it| it.1)
                .map(str::to_owned),
        );
    }
    let all = symbols::of(&sources.documents);
    let named = all.iter().find(|it| spot.is_in(it.at));
    let defined =
        named.and_then(|named| all.iter().find(|it| it.is_definition && it.is_like(named)));
    parts.extend(defined.and_then(|it| definition(it, spot)));
    let is_about_another = defined.is_some_and(|it| it.kind != Kind::Trait);
    if !is_about_another && !validate::defines(cursor.document()) {
        parts.extend(operation(cursor.document(), spot));
    }
    let contents = json!({"kind": "markdown", "value": parts.join("\n\n")});
    (!parts.is_empty()).then(|| json!({"contents": contents}))
}

/// With its inputs as they were written, unless the records have an error.
fn contract(spot: &Spot) -> Option<Contract> {
    let model = validate::project(&spot.project.sources).0?;
    Some(model.open.unwrap_or(model.contract))
}

fn definition(symbol: &Symbol, spot: &Spot) -> Option<String> {
    let is_derived =
        symbol.kind == Kind::Type && symbol.scope.is_none() && symbol.node.get("derive").is_some();
    let derived = is_derived.then(|| contract(spot)?.definitions.remove(symbol.name));
    let value = match (symbol.kind, derived.flatten()) {
        (Kind::Operation, _) => return operation(symbol.node, spot),
        (Kind::Type, Some(derived)) => short_form(&derived),
        _ => symbol.node.to_json(),
    };
    fenced(&json!({symbol.name: value}))
}

fn operation(record: &Node, spot: &Spot) -> Option<String> {
    let applied = validate::with_traits(record, &spot.project.sources)?;
    let mut shown = applied.to_json();
    let id = record.get("id")?.text()?;
    // The inputs that several give are an `allOf` until they are joined.
    let is_joined = applied.pointed("/inputSchema/allOf").is_some();
    let contract = is_joined.then(|| contract(spot)).flatten();
    if let Some(op) = contract.as_ref().and_then(|it| it.operation(id)) {
        shown["inputSchema"] = short_form(&op.input_schema);
    }
    let members = shown.as_object_mut()?;
    members.shift_remove("use");
    members.shift_insert(0, "id".to_owned(), id.into());
    fenced(&shown)
}

/// The fence is longer than any run of backticks in the text.
fn fenced(value: &Value) -> Option<String> {
    let text = yaml::document(value.as_object()?, None);
    let longest = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    Some(format!("{fence}yaml\n{text}{fence}"))
}
