//! Reads one operation.

use indexmap::IndexMap;
use serde_json::{Value, json};

use super::binding::{self, Shape};
use super::merge::Merged;
use super::policy::Stated;
use super::read::{EXTENSION, Keys};
use super::records::{Author, Context};
use super::report::Report;
use super::schema::{ARTIFACT, Types, may_be};
use super::{errors, examples, lifecycle, rules};
use crate::diagnostic::{Code, Help, Location, quote};
use crate::load::Node;
use crate::model::names::KEY_ARGUMENT;
use crate::model::reserved::OPENAPI_KEY;
use crate::model::schema::reachable;
use crate::model::{
    Approval, Descriptor, Effect, Idempotency, Method, Pagination, Place, Rest, Schema, Stage,
    Timing,
};
use crate::validate::record_schema::keys;

/// An operation whose schemas have been read. The rest waits until all definitions are known.
pub(super) struct Record<'a> {
    pub keys: Keys<'a>,
    pub id: Option<&'a str>,
    pub input: Option<Schema>,
    input_layers: &'a [Vec<usize>],
    output: Option<Schema>,
}

impl<'a> Record<'a> {
    pub fn read(
        Merged { node, input_layers }: &'a Merged,
        author: Author,
        types: &mut Types,
        report: &mut Report,
    ) -> Option<Self> {
        let keys = report.keys(node, "an operation", keys!(Descriptor, "use", EXTENSION))?;
        if node.get("types").or(node.get("traits")).is_some() {
            types.unread.push(node.at.file.clone());
        }
        // If it is misspelt, any key may be a trait's.
        keys.optional("use", Some)?;
        let id = keys.need("id", "jars.list", report);
        let id = id.and_then(|node| {
            let id = report.text(node)?;
            report.operation_id(id, &node.at, author).map(|()| id)
        });
        let mut schema = |key, part| {
            // Without an id there is no model, so the key only has to be distinct.
            let owner = id.map_or_else(|| format!("{:?}", node.at), str::to_owned);
            Some(types.read(&format!("{owner}.{part}"), keys.get(key)?, report))
        };
        let (input, output) = (
            schema("inputSchema", "input"),
            schema("outputSchema", "output"),
        );
        Some(Self {
            keys,
            id,
            input,
            input_layers,
            output,
        })
    }

    pub fn schemas(&self) -> impl Iterator<Item = &Schema> {
        self.input.iter().chain(&self.output)
    }

    pub fn finish(self, cx: &mut Context) -> Option<Descriptor> {
        let keys = &self.keys;
        if let Some(id) = self.id {
            cx.catalog.claim_id(id, keys.at("id"), cx.report);
        }
        let title = keys.optional("title", |node| cx.report.string(node));
        let description = keys.optional("description", |node| cx.report.string(node));
        let formerly = keys.or("formerly", Vec::new(), |node| lifecycle::formerly(node, cx));
        let deprecated = keys.or("deprecated", Default::default(), |node| {
            lifecycle::deprecated(node, cx.report)
        });
        let extensions = extensions(keys.node, cx.report);
        let errors = keys.or("errors", Vec::new(), |node| errors::listed(node, cx));
        let stated = Stated::read(keys, cx.report);
        let input = self.flat_input(cx);
        if let Some((schema, node)) = self.output.as_ref().zip(keys.get("outputSchema")) {
            cx.types.check_root(schema, node, &mut cx.values, cx.report);
        }
        let shape = Shape {
            input: input.as_ref(),
            output: keys.or("outputSchema", None, |_| Some(self.output.as_ref())),
            stated: &stated,
        };
        stated.check(keys, cx.author, cx.report);
        self.check_fields(&shape, cx);
        if let (Some(written), Some(node), Some(input)) = (&stated.rules, keys.get("rules"), &input)
        {
            rules::check(written, node, input, cx);
        }
        let pagination = keys.optional("pagination", |node| pagination(node, &shape, cx));
        let examples = keys.or("examples", Vec::new(), |node| {
            examples::read(node, &shape, errors.as_deref(), cx)
        });
        let bindings = keys.need("bindings", "{rest: GET /jars}", cx.report);
        let bindings = bindings.and_then(|node| binding::read(node, &shape, cx));
        let operation = Descriptor {
            id: self.id?.to_owned(),
            formerly: formerly?,
            title: title?,
            description: description?,
            deprecated: deprecated?,
            policy: stated.complete()?,
            pagination: pagination?,
            input_schema: input?,
            output_schema: self.output,
            errors: errors?,
            examples: examples?,
            bindings: bindings?,
            extensions,
        };
        check_anonymous_files(&operation, keys, cx);
        examples::check_carried(&operation, keys.node, cx.report);
        advise(&operation, keys, cx);
        Some(operation)
    }

    fn flat_input(&self, cx: &mut Context) -> Option<Schema> {
        let Some((schema, node)) = self.input.as_ref().zip(self.keys.get("inputSchema")) else {
            let empty = json!({"type": "object", "properties": {}, "additionalProperties": false});
            return self.keys.lacks("inputSchema").then_some(empty);
        };
        if !self.input_layers.is_empty() {
            let joined =
                cx.types
                    .join_inputs(schema, node, self.input_layers, &mut cx.values, cx.report)?;
            return cx.types.flatten(&joined, node, &mut cx.values, cx.report);
        }
        let sound = cx.types.check(schema, node, &mut cx.values, cx.report);
        sound.then(|| cx.types.flatten(schema, node, &mut cx.values, cx.report))?
    }

    /// Checks the fields that the policy rules out.
    fn check_fields(&self, shape: &Shape, cx: &mut Context) {
        let keyed = shape.stated.idempotency.is_some_and(Idempotency::takes_key);
        if keyed && shape.field(KEY_ARGUMENT).is_some() {
            let at = field_place(self.keys.node, KEY_ARGUMENT, cx.types);
            let why = "over MCP, this argument carries the idempotency key";
            cx.report.reserved::<()>(KEY_ARGUMENT, at, why);
        }
    }
}

/// A caller with no token can't use the two routes of files, so the operation's own must carry them.
fn check_anonymous_files(op: &Descriptor, keys: &Keys, cx: &mut Context) {
    if !op.policy.anonymous || !cx.types.names_artifact {
        return;
    }
    let data = op
        .errors
        .iter()
        .filter_map(|name| cx.errors.get(name)?.data.as_ref());
    let input = Some(&op.input_schema).filter(|_| !op.rest().is_some_and(Rest::takes_files));
    let output = op
        .output_schema
        .as_ref()
        .filter(|_| !op.rest().is_some_and(Rest::gives_file));
    if reachable(data.chain(input).chain(output), &cx.types.definitions).contains(ARTIFACT) {
        let message = "an `anonymous` operation can't take or give an `ops.Artifact`";
        let help = "an artifact belongs to a caller: remove `anonymous`, or have the route itself carry the file";
        cx.report
            .add(Code::Contradiction, keys.at("anonymous"), message, help);
    }
}

/// Judges the outline of an operation that is sound by itself: its names, and what it is advised.
pub(super) fn recall(op: &Descriptor, node: &Node, cx: &mut Context) {
    let at = |pointer: &str| &node.nearest(pointer).at;
    cx.catalog.claim_id(&op.id, at("/id"), cx.report);
    for (number, id) in op.formerly.iter().enumerate() {
        cx.catalog
            .claim_former_id(id, at(&format!("/formerly/{number}")), cx.report);
    }
    binding::claim(op, node.nearest("/bindings"), cx);
    advise(op, &Keys::none(node), cx);
}

fn extensions(node: &Node, report: &mut Report) -> IndexMap<String, Value> {
    if let Some(name) = node.get("x-rust-name") {
        report.rust_name(name);
    }
    if let Some(value) = node.get(OPENAPI_KEY) {
        report.reserved::<()>(OPENAPI_KEY, &value.at, "OpenAPI holds the policy under it");
    }
    let entries = node.entries().iter();
    let own = entries.filter(|entry| entry.key.starts_with(EXTENSION));
    own.map(|entry| (entry.key.to_string(), entry.value.to_json()))
        .collect()
}

/// Where an input field is declared: in the record, or in a definition that the input names.
fn field_place<'a>(record: &'a Node, field: &str, types: &'a Types) -> &'a Location {
    let input = record.nearest("/inputSchema");
    let named = input.get("$ref").unwrap_or(input).text();
    let named = named.and_then(|name| Some(&types.written.get(name)?.value));
    let parts = input.get("allOf").into_iter().flat_map(Node::items);
    let mut holders = parts.rev().chain(named).chain([input]);
    let found = holders.find_map(|holder| holder.get("properties")?.get(field));
    found.map_or(&input.at, |node| &node.nearest("/default").at)
}

fn pagination(node: &Node, shape: &Shape, cx: &mut Context) -> Option<Pagination> {
    let keys = cx.report.keys(node, "`pagination`", keys!(Pagination))?;
    let link = keys.or("link", false, |node| cx.report.boolean(node))?;
    if let Some(other) = keys.get("cursor").or(keys.get("next")).filter(|_| link) {
        let message = "the `Link` header names the next page, so there is no cursor";
        return cx.report.refuse(
            Code::Contradiction,
            &other.at,
            message,
            "remove this, or `link`",
        );
    }
    let is_list =
        |schema, cx: &Context| cx.types.parts(schema).map(|parts| may_be(&parts, "array"));
    let is_whole = link
        && shape
            .output
            .flatten()
            .is_some_and(|it| is_list(it, cx) != Some(false));
    for (key, example, is_needed) in [
        ("cursor", "cursor", !link),
        ("next", "next_cursor", !link),
        ("items", "items", !is_whole),
    ] {
        if is_needed {
            keys.need(key, example, cx.report);
        }
    }
    let cursor = keys.optional("cursor", |node| {
        let name = cx.report.string(node)?;
        shape.input_field(&name, &node.at, cx.report).map(|_| name)
    });
    let next = keys.optional("next", |node| {
        let name = cx.report.string(node)?;
        shape.output_field(&name, &node.at, cx).map(|_| name)
    });
    let items = keys.optional("items", |node| {
        let name = cx.report.string(node)?;
        if is_list(shape.output_field(&name, &node.at, cx)?, cx)? {
            return Some(name);
        }
        let message = format!("the output field {} is not a list", quote(&name));
        let help = "name the field that holds a page's items";
        cx.report
            .refuse(Code::InvalidValue, &node.at, message, help)
    });
    Some(Pagination {
        cursor: cursor?,
        next: next?,
        link,
        items: items?,
    })
}

/// The warnings about one operation.
fn advise(op: &Descriptor, keys: &Keys, cx: &mut Context) {
    let policy = &op.policy;
    let described = op
        .description
        .as_ref()
        .is_some_and(|text| !text.trim().is_empty());
    if policy.stage != Stage::Strict && !described {
        let message = format!("{} is a tool, and has no description", quote(&op.id));
        let help = "add `description`: a model chooses a tool by it";
        cx.report
            .add(Code::MissingDescription, keys.at("id"), message, help);
    }
    if let Some(tool) = op.mcp_tool().filter(|_| op.bindings.cli.is_none()) {
        let message = format!("the tool {} has no command to fall back on", quote(tool));
        let help = "add a `cli` binding, or say why there is none: `cli: {omit: \"the reason\"}`";
        let at = &keys.node.nearest("/bindings/mcp").at;
        cx.report.add(Code::NoCliFallback, at, message, help);
    }
    let may_wait = policy.task == Timing::Durable || policy.approval == Approval::PolicyMayRequire;
    if may_wait && policy.effect == Effect::Mutation && policy.idempotency == Idempotency::None {
        let message = "this mutation may wait, and a caller can't safely repeat it without a key";
        let help = Help::with(
            "set `idempotency: required`",
            keys.setting("idempotency", "required"),
        );
        cx.report
            .add(Code::UnkeyedMutation, keys.at("idempotency"), message, help);
    }
    if policy.stage != Stage::Strict && keys.get("stage").is_some() && op.examples.is_empty() {
        let message = format!(
            "`stage: {}` has no example to show for it",
            policy.stage.word()
        );
        let help = "add one under `examples`";
        cx.report
            .add(Code::StageWithoutExample, keys.at("stage"), message, help);
    }
    let Some(rest) = op.rest().filter(|it| it.method == Method::Patch) else {
        return;
    };
    for (name, schema) in op.fields() {
        let in_body = rest
            .fields
            .get(name)
            .is_some_and(|wire| wire.place == Place::Body);
        if in_body && cx.types.has_default(schema) {
            let message = format!("the PATCH body's field {} has a default", quote(name));
            let help = "remove it: a patch that leaves the field out would reset it";
            let at = field_place(keys.node, name, cx.types);
            cx.report.add(Code::PatchDefault, at, message, help);
        }
    }
}
