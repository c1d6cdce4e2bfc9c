//! What the crate's templates are given.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use super::group::{Draft, Group};
use super::items::{Items, Module, Type};
use super::lower::{Lowering, Site};
use super::names::{self, Case, Wish};
use crate::diagnostic::Diagnostic;
use crate::emit::markdown;
use crate::model::reserved::DEVICES;
use crate::model::{Contract, Descriptor, Extra, Model, Subject, schema};

/// The module of the operations whose id has no dot.
const UNGROUPED: &str = "root";

/// Names that the crate's root, a server crate or Cargo has a use for.
const RESERVED_MODULES: &str = "alloc bin clippy core lib main new runtime rustfmt serde std types";

#[derive(Serialize)]
pub struct Crate {
    pub name: String,
    /// The stem of the crates' names as Rust writes it.
    pub stem: String,
    pub api: String,
    pub doc: Vec<String>,
    pub groups: Vec<Group>,
    pub calls: Vec<TypedCall>,
    pub interface: u32,
    pub has_llms_txt: bool,
    pub has_console: bool,
    pub has_agent_tools: bool,
    pub has_internal: bool,
}

/// A variant of the enum of calls.
#[derive(Serialize)]
pub struct TypedCall {
    name: String,
    id: String,
    input: Option<String>,
}

fn typed_calls(groups: &[Group]) -> Vec<TypedCall> {
    let methods = || {
        groups
            .iter()
            .flat_map(|group| group.methods.iter().map(move |it| (group, it)))
    };
    let wishes = methods().map(|(group, method)| {
        let group = if method.id.contains('.') {
            &group.module
        } else {
            ""
        };
        Wish {
            identity: method.id.clone(),
            ..Wish::new(&format!("{group} {}", method.name), None)
        }
    });
    let names = names::grant(&Vec::from_iter(wishes), Case::Pascal, &["BuiltIn"]);
    let calls = methods().zip(names).map(|((_, method), name)| TypedCall {
        name,
        id: method.id.clone(),
        input: method.input.clone(),
    });
    calls.collect()
}

impl Crate {
    pub fn new(model: &Model, diagnostics: &mut Vec<Diagnostic>) -> (Self, Items) {
        let contract = &model.contract;
        let mut grouped = BTreeMap::<Option<&str>, Vec<&Descriptor>>::new();
        for op in contract.user_operations() {
            grouped.entry(op.group()).or_default().push(op);
        }

        let mut lowering = Lowering::new(model, user_definitions(contract));
        let mut error_data = BTreeMap::<&str, Type>::new();
        for (name, error) in &contract.errors {
            let Some(data) = &error.data_schema else {
                continue;
            };
            let site = Site {
                module: Module::Types,
                wish: Wish::new(&format!("{name} data"), None),
                subject: Subject::Error(name.clone()),
                pointer: "/dataSchema".to_owned(),
            };
            error_data.insert(name, lowering.schema(data, site));
        }
        let drafts: Vec<Draft> = (grouped.values().enumerate())
            .map(|(index, operations)| Draft::new(contract, index, operations, &mut lowering))
            .collect();
        let (items, warnings) = lowering.finish();
        diagnostics.extend(warnings);
        let mut items = Items::named(items);
        if model.options.open_enums {
            items.open_enums(drafts.iter().flat_map(Draft::inputs));
        }

        let wishes = grouped.keys().map(|group| Wish {
            identity: group.unwrap_or_default().to_owned(),
            ..Wish::new(group.unwrap_or(UNGROUPED), None)
        });
        let reserved: Vec<&str> = RESERVED_MODULES.split(' ').chain(DEVICES).collect();
        let modules = names::grant(&wishes.collect::<Vec<_>>(), Case::Snake, &reserved);
        let groups = drafts.into_iter().zip(modules);
        let groups =
            groups.map(|(draft, module)| draft.finish(module, contract, &items, &error_data));

        let groups = Vec::from_iter(groups);
        let service = &contract.service;
        let about = format!(
            "{}\n\n{}",
            service.title,
            service.description.as_deref().unwrap_or("")
        );
        let stem = service.name.replace('-', "_");
        let view = Self {
            name: service.name.clone(),
            api: format!("{stem}_api"),
            stem,
            doc: doc_lines(&about),
            calls: typed_calls(&groups),
            groups,
            interface: opgen::generated::INTERFACE,
            has_internal: contract.has_internal(),
            has_llms_txt: model.options.emit.contains(&Extra::LlmsTxt),
            has_console: model.options.emit.contains(&Extra::Console),
            has_agent_tools: model.options.emit.contains(&Extra::AgentTools),
        };
        (view, items)
    }
}

/// A text as what follows `///` on each of its lines.
pub fn doc_lines(text: &str) -> Vec<String> {
    markdown::lines(text)
        .iter()
        .map(|line| format!(" {line}").trim_end().to_owned())
        .collect()
}

/// The user's own definitions, and the built-in ones that the user's records reach.
fn user_definitions(contract: &Contract) -> BTreeSet<&str> {
    let own = || {
        contract
            .definitions
            .iter()
            .filter(|(key, _)| !key.starts_with("ops."))
    };
    let of_operations = contract.user_operations().flat_map(Descriptor::schemas);
    let of_errors = contract
        .errors
        .values()
        .flat_map(|error| &error.data_schema);
    let roots = of_operations
        .chain(of_errors)
        .chain(own().map(|(_, schema)| schema));
    let mut keys = schema::reachable(roots, &contract.definitions);
    keys.extend(own().map(|(key, _)| key.as_str()));
    keys
}
