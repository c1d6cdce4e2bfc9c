//! A module's items as source text.
//!
//! typify turns the items into Rust and boxes the recursive ones. It is given only placeholder
//! names, which it can't fold together; a `syn` pass then puts back names, documentation and the
//! wire form.

use std::collections::HashMap;

use indexmap::IndexSet;
use proc_macro2::{TokenStream, TokenTree};
use serde_json::{Map, Value, json};
use syn::visit_mut::{self, VisitMut};
use syn::{Attribute, Ident, parse_quote};
use typify::{TypeSpace, TypeSpaceSettings};

use super::items::{Body, Field, ItemId, Items, Module, Type, Union};
use super::names::{self, Case, Wish};
use super::view::doc_lines;
use super::weight::Weights;
use crate::emit::Defect;

const EXTRA_FIELD: &str = "extra";
const UNLISTED_VARIANT: &str = "Unlisted";
const OTHER_VARIANT: &str = "Other";

/// The shared types come first, since a group's items hold them.
pub fn module(items: &Items, module: Module, weights: &mut Weights) -> Result<String, Defect> {
    let mut printer = Printer {
        items,
        module,
        leaves: IndexSet::new(),
    };
    let mut skeletons = printer.skeletons()?;
    let boxes = skeletons.iter().map(|(&id, it)| (id, boxed_members(it)));
    weights.recursive.extend(boxes);
    let mut printed = Vec::new();
    for &id in items.of_module(module) {
        // One at a time, since a syntax tree is many times the size of its tokens.
        let tokens = skeletons.remove(&id).map(TokenStream::from_iter);
        let mut skeleton = tokens.map(syn::parse2).transpose()?;
        if let Some(skeleton) = &mut skeleton {
            Placeholders(&printer).visit_item_mut(skeleton);
            box_members(skeleton, weights.heavy_members(items, id));
        }
        printed.extend(printer.item(id, skeleton)?);
    }
    Ok(printed.join("\n"))
}

/// `pub struct Name {…}` or `pub enum Name {…}`
type Skeleton = [TokenTree; 4];

fn boxed_members([.., body]: &Skeleton) -> Vec<bool> {
    let members = body.to_string();
    members.split(',').map(|it| it.contains("Box")).collect()
}

fn box_members(item: &mut syn::Item, places: &[usize]) {
    let mut members: Vec<&mut syn::Field> = match item {
        syn::Item::Struct(inner) => inner.fields.iter_mut().collect(),
        syn::Item::Enum(inner) => (inner.variants.iter_mut())
            .flat_map(|it| &mut it.fields)
            .collect(),
        _ => return,
    };
    for &at in places {
        let of = &members[at].ty;
        members[at].ty = parse_quote!(Box<#of>);
    }
}

struct Printer<'a> {
    items: &'a Items,
    module: Module,
    /// The types that hold no item of this module in place, and so take no part in a cycle.
    leaves: IndexSet<String>,
}

impl Printer<'_> {
    /// typify's structs and enums.
    fn skeletons(&mut self) -> Result<HashMap<ItemId, Skeleton>, Defect> {
        let mut schemas = Vec::new();
        for &id in self.items.of_module(self.module) {
            if let Some(schema) = self.normalised(id) {
                schemas.push((format!("T{id}"), serde_json::from_value(schema)?));
            }
        }
        let mut settings = TypeSpaceSettings::default();
        for index in 0..self.leaves.len() {
            let name = format!("L{index}");
            settings.with_replacement(&name, &name, std::iter::empty());
            schemas.push((name, serde_json::from_value(json!({}))?));
        }
        let mut space = TypeSpace::new(&settings);
        space.add_ref_types(schemas)?;
        // They stand among much that is of no use.
        let tokens = Vec::from_iter(space.to_stream());
        let named = tokens.array_windows().filter_map(|item| match item {
            [_, TokenTree::Ident(kind), name, _] if kind == "struct" || kind == "enum" => {
                let id = name.to_string().strip_prefix('T')?.parse().ok()?;
                Some((id, item.clone()))
            }
            _ => None,
        });
        Ok(named.collect())
    }

    /// An item as the plainest schema that typify makes it from. Placeholders sort as written.
    fn normalised(&mut self, id: ItemId) -> Option<Value> {
        let placeholder = |index: usize| format!("m{index:07}");
        let closed = |members: Map<String, Value>| {
            let required: Vec<&String> = members.keys().collect();
            json!({"type": "object", "required": required, "properties": members, "additionalProperties": false})
        };
        Some(match &self.items.all[id].body {
            Body::Struct { fields, .. } => {
                let fields = fields.iter().enumerate();
                closed(
                    fields
                        .map(|(at, f)| (placeholder(at), self.reference(&f.of)))
                        .collect(),
                )
            }
            Body::Enum(words) => {
                json!({"type": "string", "enum": (0..words.len()).map(placeholder).collect::<Vec<_>>()})
            }
            Body::Union(union) => {
                let other = union.open.then_some(&Type::Any);
                let types = union
                    .variants
                    .iter()
                    .map(|variant| &variant.of)
                    .chain(other);
                let variants = types.enumerate().map(|(at, of)| {
                    closed(Map::from_iter([(placeholder(at), self.reference(of))]))
                });
                json!({"oneOf": variants.collect::<Vec<_>>()})
            }
            Body::Unused | Body::Alias(_) | Body::Newtype(_) | Body::Errors => return None,
        })
    }

    fn reference(&mut self, of: &Type) -> Value {
        let mut behind = of;
        while let Type::Item(id) = behind
            && self.items.all[*id].module == self.module
        {
            match &self.items.all[*id].body {
                Body::Alias(inner) => behind = inner,
                Body::Newtype(_) => break,
                _ => return json!({"$ref": format!("#/$defs/T{id}")}),
            }
        }
        let (index, _) = self.leaves.insert_full(self.items.spell(of, self.module));
        json!({"$ref": format!("#/$defs/L{index}")})
    }

    fn item(&self, id: ItemId, skeleton: Option<syn::Item>) -> Result<Option<String>, Defect> {
        let item = &self.items.all[id];
        let name: Ident = syn::parse_str(self.items.name(id))?;
        let mut attributes = docs(item.doc.as_deref());
        let spelt = |of| syn::parse_str::<syn::Type>(&self.items.spell(of, self.module));
        let mut after = String::new();
        let printed = match (&item.body, skeleton) {
            (Body::Unused | Body::Errors, _) => return Ok(None),
            (Body::Alias(of), _) => {
                let of = spelt(of)?;
                parse_quote!(#(#attributes)* pub type #name = #of;)
            }
            (Body::Newtype(of), _) => {
                attributes.extend([
                    derive("Serialize, Deserialize")?,
                    parse_quote!(#[serde(transparent)]),
                ]);
                let of = spelt(of)?;
                parse_quote!(#(#attributes)* pub struct #name(pub #of);)
            }
            (Body::Struct { fields, extra }, Some(syn::Item::Struct(mut inner))) => {
                let default = if fields.iter().any(|f| f.required) {
                    ""
                } else {
                    "Default,"
                };
                attributes.push(derive(&format!("{default} Serialize, Deserialize"))?);
                let extra = extra.clone().map(|value| Type::Map(Box::new(value)));
                restore_fields(&mut inner, fields, extra.as_ref().map(spelt).transpose()?)?;
                syn::Item::Struct(syn::ItemStruct {
                    attrs: attributes,
                    ident: name,
                    ..inner
                })
            }
            (Body::Enum(words), Some(syn::Item::Enum(mut inner))) => {
                let default = if words.len() == 1 { "Default," } else { "" };
                let opening = self.items.opening(id);
                let copy = if opening.is_none() { "Copy," } else { "" };
                attributes.push(derive(&format!(
                    "{default} {copy} Eq, Hash, Serialize, Deserialize"
                ))?);
                restore_words(&mut inner, words, opening)?;
                after = format!("runtime::display!({name});\n");
                syn::Item::Enum(syn::ItemEnum {
                    attrs: attributes,
                    ident: name,
                    ..inner
                })
            }
            (Body::Union(union), Some(syn::Item::Enum(mut inner))) => {
                attributes.extend([derive("Serialize")?, parse_quote!(#[serde(untagged)])]);
                after = restore_variants(&mut inner, &name, union)?;
                syn::Item::Enum(syn::ItemEnum {
                    attrs: attributes,
                    ident: name,
                    ..inner
                })
            }
            _ => return Err(format!("typify made no fitting item for `{name}`").into()),
        };
        let mut file: syn::File = parse_quote!();
        file.items.push(printed);
        Ok(Some(prettyplease::unparse(&file) + &after))
    }
}

/// Replaces the placeholders of types.
struct Placeholders<'a>(&'a Printer<'a>);

impl VisitMut for Placeholders<'_> {
    fn visit_type_mut(&mut self, of: &mut syn::Type) {
        visit_mut::visit_type_mut(self, of);
        let syn::Type::Path(typed) = of else { return };
        let Some(last) = typed.path.segments.last().cloned() else {
            return;
        };
        let name = last.ident.to_string();
        let index = |prefix| name.strip_prefix(prefix)?.parse::<usize>().ok();
        let item = index('T').map(|id| self.0.items.name(id));
        let leaf = index('L').and_then(|index| self.0.leaves.get_index(index));
        match item.or(leaf.map(String::as_str)).map(syn::parse_str) {
            Some(Ok(real)) => *of = real,
            _ => typed.path = last.into(),
        }
    }
}

fn restore_fields(
    item: &mut syn::ItemStruct,
    fields: &[Field],
    extra: Option<syn::Type>,
) -> Result<(), Defect> {
    let wishes: Vec<_> = fields
        .iter()
        .map(|f| Wish::new(&f.wire, f.chosen_name.as_deref()))
        .collect();
    let reserved: &[&str] = if extra.is_some() { &[EXTRA_FIELD] } else { &[] };
    let granted = names::grant(&wishes, Case::Snake, reserved);
    for ((printed, field), name) in item.fields.iter_mut().zip(fields).zip(granted) {
        printed.attrs = docs(field.doc.as_deref());
        let of = &printed.ty;
        let (of, skipped) = match (field.required, field.nullable) {
            (true, false) => (of.clone(), None),
            (true, true) => (parse_quote!(Option<#of>), None),
            (false, false) => (
                parse_quote!(Option<#of>),
                Some("skip_serializing_if = \"Option::is_none\""),
            ),
            (false, true) => (
                parse_quote!(runtime::Maybe<#of>),
                Some("default, skip_serializing_if = \"runtime::Maybe::is_absent\""),
            ),
        };
        printed.attrs.extend(serde(&name, &field.wire, skipped)?);
        (printed.ident, printed.ty) = (Some(syn::parse_str(&name)?), of);
    }
    if let (Some(extra), syn::Fields::Named(fields)) = (extra, &mut item.fields) {
        let name: Ident = syn::parse_str(EXTRA_FIELD)?;
        fields.named.push(parse_quote! {
            /// The members that have no field of their own.
            #[serde(flatten)]
            pub #name: #extra
        });
    }
    Ok(())
}

fn restore_words(
    item: &mut syn::ItemEnum,
    words: &[(String, Option<String>)],
    opening: Option<&str>,
) -> Result<(), Defect> {
    let wishes: Vec<_> = words
        .iter()
        .map(|(word, _)| Wish::new(word, None))
        .collect();
    let granted = names::grant(
        &wishes,
        Case::Pascal,
        opening.map(|_| UNLISTED_VARIANT).as_slice(),
    );
    for ((printed, (word, doc)), name) in item.variants.iter_mut().zip(words).zip(granted) {
        printed.attrs = docs(doc.as_deref());
        printed
            .attrs
            .extend((words.len() == 1).then(|| parse_quote!(#[default])));
        printed.attrs.extend(serde(&name, word, None)?);
        printed.ident = syn::parse_str(&name)?;
    }
    if let Some(condition) = opening {
        let (condition, name) = (
            attribute(condition)?,
            syn::parse_str::<Ident>(UNLISTED_VARIANT)?,
        );
        item.variants.push(parse_quote! {
            /// A value that the records don't list.
            #condition
            #[serde(untagged)]
            #name(String)
        });
    }
    Ok(())
}

/// Names the variants, and gives the macro call that reads the union.
fn restore_variants(
    item: &mut syn::ItemEnum,
    name: &Ident,
    union: &Union,
) -> Result<String, Defect> {
    let wishes: Vec<_> = union
        .variants
        .iter()
        .map(|variant| variant.wish.clone())
        .collect();
    let granted = names::grant(&wishes, Case::Pascal, &[OTHER_VARIANT]);
    let tag = union
        .tag
        .as_ref()
        .map(|tag| format!(" by {}", names::literal(tag)));
    let mut call = format!("runtime::union!({name}{} {{\n", tag.unwrap_or_default());
    let mut printed = item.variants.iter_mut();
    for ((variant, name), printed) in union.variants.iter().zip(granted).zip(printed.by_ref()) {
        (printed.attrs, printed.ident) = (docs(variant.doc.as_deref()), syn::parse_str(&name)?);
        let tags: Vec<String> = variant.tags.iter().map(tag_literal).collect();
        let equals = if tags.is_empty() { "" } else { " = " };
        call += &format!("    {name}{equals}{},\n", tags.join(" | "));
    }
    call += "}";
    if let Some(other) = printed.next() {
        other.attrs = docs(Some("A valid value that no other variant can hold whole."));
        other.ident = syn::parse_str(OTHER_VARIANT)?;
        call += &format!(" else {OTHER_VARIANT}");
    }
    Ok(call + ");\n")
}

fn tag_literal(tag: &Value) -> String {
    match (tag.as_str(), tag.as_i64().map(i32::try_from)) {
        (Some(text), _) => names::literal(text),
        (_, Some(Err(_))) => format!("{tag}_i64"),
        (_, None) if tag.is_u64() => format!("{tag}_u64"),
        _ => tag.to_string(),
    }
}

fn docs(text: Option<&str>) -> Vec<Attribute> {
    let lines = doc_lines(text.unwrap_or_default()).into_iter();
    lines.map(|line| parse_quote!(#[doc = #line])).collect()
}

fn attribute(text: &str) -> Result<Attribute, Defect> {
    Ok(Attribute {
        pound_token: Default::default(),
        style: syn::AttrStyle::Outer,
        bracket_token: Default::default(),
        meta: syn::parse_str(text)?,
    })
}

fn derive(traits: &str) -> Result<Attribute, Defect> {
    attribute(&format!("derive(Clone, Debug, PartialEq, {traits})"))
}

fn serde(name: &str, wire: &str, more: Option<&str>) -> Result<Option<Attribute>, Defect> {
    let rename = (name != wire).then(|| format!("rename = {}", names::literal(wire)));
    let options: Vec<&str> = rename.as_deref().into_iter().chain(more).collect();
    (!options.is_empty())
        .then(|| attribute(&format!("serde({})", options.join(", "))))
        .transpose()
}
