//! Resolves an operation's bindings: where it is on each interface, and where each field travels.

mod cli;
mod path;
mod response;
mod rest;
mod wire;

use serde_json::Map;

use super::names::made_of;
use super::policy::Stated;
use super::records::{Author, Context};
use super::report::Report;
use crate::diagnostic::{Code, Location, quote};
use crate::load::Node;
use crate::model::schema::{properties, required};
use crate::model::{Binding, Bindings, Descriptor, Mcp, Schema};
use crate::validate::record_schema::keys;

/// What bindings rely on. A `None` could not be read.
pub(super) struct Shape<'a> {
    /// Flat.
    pub input: Option<&'a Schema>,
    pub output: Option<Option<&'a Schema>>,
    pub stated: &'a Stated<'a>,
}

impl<'a> Shape<'a> {
    fn fields(&self) -> Option<&'a Map<String, Schema>> {
        self.input?.get("properties")?.as_object()
    }

    pub fn field(&self, name: &str) -> Option<&'a Schema> {
        self.fields()?.get(name)
    }

    fn requires(&self, name: &str) -> bool {
        let mut names = self.input.into_iter().flat_map(required);
        names.any(|required| required == name)
    }

    /// Like [`Self::field`], for a name that must be there.
    pub fn input_field(
        &self,
        name: &str,
        at: &Location,
        report: &mut Report,
    ) -> Option<&'a Schema> {
        let fields = self.fields()?;
        let names = fields.keys().map(String::as_str);
        fields
            .get(name)
            .or_else(|| no_field("input", name, names, at, report))
    }

    pub fn output_field<'c: 'a>(
        &self,
        name: &str,
        at: &Location,
        cx: &mut Context<'c>,
    ) -> Option<&'a Schema> {
        let parts = match self.output? {
            Some(output) => cx.types.parts(output)?,
            None => Vec::new(),
        };
        let found = parts
            .iter()
            .find_map(|part| part.get("properties")?.get(name));
        let names = parts.iter().flat_map(|part| properties(part));
        let names = names.map(|(name, _)| name.as_str());
        found.or_else(|| no_field("output", name, names, at, cx.report))
    }
}

fn no_field<'a, T>(
    side: &str,
    name: &str,
    fields: impl Iterator<Item = &'a str>,
    at: &Location,
    report: &mut Report,
) -> Option<T> {
    let otherwise = format!("add it to the `properties` of `{side}Schema`");
    let help = report.suggest(name, fields, &otherwise);
    let message = format!("the {side} has no field {}", quote(name));
    report.refuse(Code::UnknownField, at, message, help)
}

pub(super) fn read(node: &Node, shape: &Shape, cx: &mut Context) -> Option<Bindings> {
    let keys = cx.report.keys(node, "`bindings`", keys!(Bindings))?;
    let rest = keys.need("rest", "GET /jars", cx.report);
    let rest = rest.and_then(|node| omissible(node, cx, |cx| rest::read(node, shape, cx)));
    let mcp = keys.optional("mcp", |node| omissible(node, cx, |cx| mcp(node, cx)));
    let cli = keys.optional("cli", |node| {
        omissible(node, cx, |cx| cli::read(node, shape, cx))
    });
    Some(Bindings {
        rest: rest?,
        mcp: mcp?,
        cli: cli?,
    })
}

/// Claims again the route, the tool and the command that [`read`] has made of this node.
pub(super) fn claim(op: &Descriptor, node: &Node, cx: &mut Context) {
    let at = |pointer| &node.nearest(pointer).at;
    if let Some(rest) = op.rest()
        && let Some(path) = path::read(&rest.path, at("/rest/path"), cx.author, cx.report)
    {
        cx.catalog
            .claim_route((rest.method, path.text), &path.outline, path.at, cx.report);
    }
    if let Some(mcp) = op.bindings.mcp.as_ref().and_then(Binding::bound) {
        cx.catalog.claim_tool(&mcp.tool, at("/mcp/tool"), cx.report);
    }
    if let Some(cli) = op.command() {
        let words = Vec::from_iter(cli.path.iter().map(String::as_str));
        cx.catalog.claim_command(&words, at("/cli/path"), cx.report);
    }
}

fn omissible<'c, T>(
    node: &Node,
    cx: &mut Context<'c>,
    bound: impl FnOnce(&mut Context<'c>) -> Option<T>,
) -> Option<Binding<T>> {
    let help = "for a deliberate gap, write `{omit: \"the reason\"}`";
    let Some(reason) = node.get("omit") else {
        if !node.is_map() && node.text().is_none() {
            return cx.report.wrong_type(node, "text or a mapping", help);
        }
        return bound(cx).map(Binding::Bound);
    };
    cx.report.keys(node, "an omitted binding", &["omit"]);
    match reason.text().filter(|text| !text.trim().is_empty()) {
        Some(text) => Some(Binding::Omitted { omit: text.into() }),
        None => cx.report.refuse(
            Code::InvalidValue,
            &reason.at,
            "`omit` needs a reason",
            help,
        ),
    }
}

fn mcp(mut node: &Node, cx: &mut Context) -> Option<Mcp> {
    if node.is_map() {
        let keys = cx.report.keys(node, "an MCP binding", keys!(Mcp, "omit"))?;
        keys.optional("omit", Some)?;
        node = keys.need("tool", "list_jars", cx.report)?;
    }
    let tool = cx.report.string(node)?;
    if tool.len() > 64 || !made_of(&tool, "_-") {
        let help = "use at most 64 characters, all of them letters, digits, `_` or `-`";
        return cx
            .report
            .invalid_name(&tool, &node.at, "a tool's name", help);
    }
    if tool.starts_with("ops_") && cx.author != Author::Opgen {
        return cx
            .report
            .reserved(&tool, &node.at, "`ops_` is for the built-in tools");
    }
    cx.catalog.claim_tool(&tool, &node.at, cx.report);
    Some(Mcp { tool })
}
