//! One value as text: the plainest spelling that a server reads back unchanged, or why it has none.

use serde_json::Value;

use super::literal;
use super::slot::Slot;
use super::text::{self, Style, escape};
use crate::contract::Kinds;
use crate::json::child_pointer;
use crate::{Fault, json};

/// Whether what was read from a text is `value`, however its numbers are spelt.
fn is_same(mut read: Value, value: &Value) -> bool {
    let mut value = value.clone();
    literal::settle_value(&mut read);
    json::normalise(&mut read);
    json::normalise(&mut value);
    read == value
}

/// The escaped texts that are read back as `value`: several only for a repeated key.
pub(super) fn spell(slot: &Slot, style: Style, value: &Value) -> Option<Vec<String>> {
    let escape = |text: &str| escape(style, text);
    let plain = match text::plain_items(value).filter(|_| style != Style::Member) {
        None => vec![escape(&text::plain(value))],
        Some(items) => {
            let texts = items.iter().enumerate().map(|(index, item)| {
                let plain = text::plain(item);
                match is_same(slot.item(index).kinds().read(&plain), item) {
                    true => escape(&plain),
                    false => escape(&item.to_string()),
                }
            });
            let texts: Vec<String> = texts.collect();
            if style.joins() {
                vec![texts.join(",")]
            } else {
                texts
            }
        }
    };
    let faithful =
        |texts: &Vec<String>| text::read(slot, style, texts).is_some_and(|it| is_same(it, value));
    // Where no value is admitted, the server refuses whatever it reads.
    if faithful(&plain) || slot.kinds() == Kinds::NONE {
        return Some(plain);
    }
    Some(vec![escape(&value.to_string())]).filter(faithful)
}

/// Why a value has no spelling: a server would take the number 5 in a string's place for the
/// string. The words are the validator's, so that this is the problem that MCP gives.
pub(super) fn mistyped(pointer: String, slot: &Slot, value: &Value) -> Vec<Fault> {
    let kinds = slot.kinds();
    match value {
        _ if !kinds.has(Kinds::of(value)) => {
            let detail = match kinds.names().as_slice() {
                [] => "is not allowed".to_owned(),
                [name] => format!("is not of type \"{name}\""),
                names => format!("is not of types \"{}\"", names.join("\", \"")),
            };
            vec![Fault { pointer, detail }]
        }
        Value::Array(items) => {
            let items = items.iter().enumerate();
            items
                .flat_map(|(at, item)| mistyped(format!("{pointer}/{at}"), &slot.item(at), item))
                .collect()
        }
        Value::Object(members) => {
            let members = members.iter();
            members
                .flat_map(|(name, member)| {
                    mistyped(child_pointer(&pointer, name), &slot.member(name), member)
                })
                .collect()
        }
        _ => Vec::new(),
    }
}
