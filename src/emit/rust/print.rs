//! A module's items as source text.

use serde_json::Value;

use super::boxes::Boxes;
use super::items::{Body, Field, ItemId, Items, Module, Type, Union};
use super::names::{self, Case, Wish};
use super::view::doc_lines;

const EXTRA_FIELD: &str = "extra";
const UNLISTED_VARIANT: &str = "Unlisted";
const OTHER_VARIANT: &str = "Other";
const INDENT: &str = "    ";
const WIDTH: usize = 100;

pub fn module(items: &Items, module: Module, boxes: &Boxes) -> String {
    let printed = items.of_module(module).iter().filter_map(|&id| {
        let item = &items.all[id];
        let printer = Printer { items, boxes, id };
        let name = items.name(id);
        let text = match &item.body {
            Body::Unused | Body::Errors => return None,
            Body::Alias(of) => format!("pub type {name} = {};\n", items.spell(of, module)),
            Body::Newtype(of) => format!(
                "{}#[serde(transparent)]\npub struct {name}(pub {});\n",
                derive(&["Serialize", "Deserialize"]),
                items.spell(of, module)
            ),
            Body::Struct { fields, extra } => printer.structure(fields, extra.as_ref()),
            Body::Enum(words) => printer.words(words),
            Body::Union(union) => printer.union(union),
        };
        Some(docs(item.doc.as_deref(), "") + &text)
    });
    Vec::from_iter(printed).join("\n")
}

struct Printer<'a> {
    items: &'a Items,
    boxes: &'a Boxes,
    id: ItemId,
}

impl Printer<'_> {
    fn spell(&self, of: &Type) -> String {
        self.items.spell(of, self.items.all[self.id].module)
    }

    /// The type of the field or the variant at this place.
    fn member(&self, place: usize, of: &Type) -> String {
        let spelt = self.spell(
            self.items
                .in_place(self.id, of)
                .map(Type::Item)
                .as_ref()
                .unwrap_or(of),
        );
        match self.boxes.has(self.id, place) {
            true => format!("Box<{spelt}>"),
            false => spelt,
        }
    }

    fn declaration(&self, kind: &str, members: &str) -> String {
        let break_line = if members.is_empty() { "" } else { "\n" };
        format!(
            "pub {kind} {} {{{break_line}{members}}}\n",
            self.items.name(self.id)
        )
    }

    /// One with `extra` derives serde's traits, and any other has the runtime's shorter ones.
    fn structure(&self, fields: &[Field], extra: Option<&Type>) -> String {
        let wishes = fields
            .iter()
            .map(|it| Wish::new(&it.wire, it.chosen_name.as_deref()));
        let reserved = extra.map(|_| EXTRA_FIELD);
        let granted = names::grant(&Vec::from_iter(wishes), Case::Snake, reserved.as_slice());
        let (mut members, mut listed) = (String::new(), Vec::new());
        for (place, (field, name)) in fields.iter().zip(granted).enumerate() {
            let of = self.member(place, &field.of);
            let (of, skipped) = match (field.required, field.nullable) {
                (true, false) => (of, None),
                (true, true) => (format!("Option<{of}>"), None),
                (false, false) => (
                    format!("Option<{of}>"),
                    Some("skip_serializing_if = \"Option::is_none\""),
                ),
                (false, true) => (
                    format!("runtime::Maybe<{of}>"),
                    Some("default, skip_serializing_if = \"runtime::Maybe::is_absent\""),
                ),
            };
            members += &docs(field.doc.as_deref(), INDENT);
            if extra.is_some() {
                members += &serde(&name, &field.wire, skipped);
            }
            members += &format!("{INDENT}pub {name}: {of},\n");
            let mark = if field.required { "" } else { "?" };
            listed.push(match name == field.wire {
                true => format!("{name}{mark}"),
                false => format!("{name} = {}{mark}", names::literal(&field.wire)),
            });
        }
        let mut traits = Vec::from_iter(fields.iter().all(|it| !it.required).then_some("Default"));
        let Some(extra) = extra else {
            return derive(&traits)
                + &self.declaration("struct", &members)
                + &self.listing(&listed);
        };
        traits.extend(["Serialize", "Deserialize"]);
        members += &docs(Some("The members that have no field of their own."), INDENT);
        let of = self.spell(&Type::Map(Box::new(extra.clone())));
        members += &format!("{INDENT}#[serde(flatten)]\n{INDENT}pub {EXTRA_FIELD}: {of},\n");
        derive(&traits) + &self.declaration("struct", &members)
    }

    fn listing(&self, members: &[String]) -> String {
        let start = format!("runtime::object!({} {{", self.items.name(self.id));
        match format!("{start} {} }});\n", members.join(", ")) {
            _ if members.is_empty() => start + "});\n",
            line if line.len() <= WIDTH => line,
            _ => format!(
                "{start}\n{INDENT}{},\n}});\n",
                members.join(&format!(",\n{INDENT}"))
            ),
        }
    }

    fn words(&self, words: &[(String, Option<String>)]) -> String {
        let (opening, is_alone) = (self.items.opening(self.id), words.len() == 1);
        let wishes = Vec::from_iter(words.iter().map(|(word, _)| Wish::new(word, None)));
        let reserved = opening.map(|_| UNLISTED_VARIANT);
        let mut members = String::new();
        for ((word, doc), name) in
            words
                .iter()
                .zip(names::grant(&wishes, Case::Pascal, reserved.as_slice()))
        {
            members += &docs(doc.as_deref(), INDENT);
            members.extend(is_alone.then(|| format!("{INDENT}#[default]\n")));
            members += &format!("{}{INDENT}{name},\n", serde(&name, word, None));
        }
        if let Some(condition) = opening {
            members += &docs(Some("A value that the records don't list."), INDENT);
            members += &format!(
                "{INDENT}#[{condition}]\n{INDENT}#[serde(untagged)]\n{INDENT}{UNLISTED_VARIANT}(String),\n"
            );
        }
        let own = [
            is_alone.then_some("Default"),
            opening.is_none().then_some("Copy"),
        ];
        let traits = own
            .into_iter()
            .flatten()
            .chain(["Eq", "Hash", "Serialize", "Deserialize"]);
        let display = format!("runtime::display!({});\n", self.items.name(self.id));
        derive(&Vec::from_iter(traits)) + &self.declaration("enum", &members) + &display
    }

    fn union(&self, union: &Union) -> String {
        let wishes = Vec::from_iter(union.variants.iter().map(|it| it.wish.clone()));
        let granted = names::grant(&wishes, Case::Pascal, &[OTHER_VARIANT]);
        let tag = union
            .tag
            .as_ref()
            .map(|tag| format!(" by {}", names::literal(tag)));
        let mut call = format!(
            "runtime::union!({}{} {{\n",
            self.items.name(self.id),
            tag.unwrap_or_default()
        );
        let mut members = String::new();
        for (place, (variant, name)) in union.variants.iter().zip(granted).enumerate() {
            members += &docs(variant.doc.as_deref(), INDENT);
            members += &format!("{INDENT}{name}({}),\n", self.member(place, &variant.of));
            let tags = Vec::from_iter(variant.tags.iter().map(tag_literal));
            let equals = if tags.is_empty() { "" } else { " = " };
            call += &format!("{INDENT}{name}{equals}{},\n", tags.join(" | "));
        }
        call += "}";
        if union.open {
            members += &docs(
                Some("A valid value that no other variant can hold whole."),
                INDENT,
            );
            members += &format!("{INDENT}{OTHER_VARIANT}({}),\n", self.spell(&Type::Any));
            call += &format!(" else {OTHER_VARIANT}");
        }
        let declaration = self.declaration("enum", &members);
        format!(
            "{}#[serde(untagged)]\n{declaration}{call});\n",
            derive(&["Serialize"])
        )
    }
}

fn tag_literal(tag: &Value) -> String {
    match (tag.as_str(), tag.as_i64().map(i32::try_from)) {
        (Some(text), _) => names::literal(text),
        (_, Some(Err(_))) => format!("{tag}_i64"),
        (_, None) if tag.is_u64() => format!("{tag}_u64"),
        _ => tag.to_string(),
    }
}

fn docs(text: Option<&str>, indent: &str) -> String {
    let lines = text.map(doc_lines).into_iter().flatten();
    lines.map(|line| format!("{indent}///{line}\n")).collect()
}

fn derive(more: &[&str]) -> String {
    format!(
        "#[derive({})]\n",
        [&["Clone", "Debug", "PartialEq"], more].concat().join(", ")
    )
}

/// A member's attribute as a line, if it needs one.
fn serde(name: &str, wire: &str, more: Option<&str>) -> String {
    let rename = (name != wire).then(|| format!("rename = {}", names::literal(wire)));
    match Vec::from_iter(rename.as_deref().into_iter().chain(more)).join(", ") {
        options if options.is_empty() => options,
        options => format!("{INDENT}#[serde({options})]\n"),
    }
}
