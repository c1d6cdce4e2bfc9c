//! What a group's template is given: its methods and their enums of errors.

use std::collections::BTreeMap;

use serde::Serialize;

use super::items::{Body, ItemId, Items, Module, Type};
use super::lower::{Lowering, Site};
use super::names::{self, Case, Wish};
use super::view::doc_lines;
use crate::model::{Contract, Descriptor, Idempotency, Subject, Timing};

#[derive(Serialize)]
pub struct Group {
    pub module: String,
    pub methods: Vec<Method>,
}

#[derive(Serialize)]
pub struct Method {
    pub id: String,
    pub name: String,
    /// Its input as any module of the crate writes it.
    pub input: Option<String>,
    constant: String,
    doc: Vec<String>,
    deprecated: bool,
    /// The type of the key that its client takes, and the `Option` that is made of it.
    key: Option<[&'static str; 2]>,
    routed: bool,
    durable: bool,
    stream: bool,
    /// The name of its recovery's method, if it has one.
    recovery: Option<String>,
    /// As the group's module writes them.
    types: Signature,
    /// As a crate that has imported the module as `api` writes them.
    outside: Signature,
    errors: Vec<ErrorVariant>,
}

#[derive(Serialize)]
struct Signature {
    input: Option<String>,
    output: String,
    /// The output, or the stream of them.
    answer: String,
    error: String,
}

#[derive(Serialize)]
struct ErrorVariant {
    name: String,
    code: String,
    doc: Vec<String>,
    data: Option<String>,
}

/// A group whose types are lowered and not yet named.
pub struct Draft<'a> {
    module: Module,
    methods: Vec<DraftMethod<'a>>,
}

struct DraftMethod<'a> {
    op: &'a Descriptor,
    name: String,
    input: Option<Type>,
    output: Type,
    errors: Option<ItemId>,
}

impl<'a> Draft<'a> {
    pub fn new(
        contract: &Contract,
        index: usize,
        operations: &[&'a Descriptor],
        lowering: &mut Lowering<'a>,
    ) -> Self {
        let module = Module::Group(index);
        let wishes = operations.iter().map(|op| {
            let verb = op
                .id
                .split_once('.')
                .map_or(op.id.as_str(), |(_, verb)| verb);
            Wish::new(
                verb,
                op.extensions
                    .get("x-rust-name")
                    .and_then(|name| name.as_str()),
            )
        });
        let granted = names::grant(&wishes.collect::<Vec<_>>(), Case::Snake, &[]);
        let methods = operations.iter().zip(granted).map(|(&op, name)| {
            let site = |word: &str| Site {
                module,
                wish: Wish::new(&format!("{name} {word}"), None),
                subject: Subject::Operation(op.id.clone()),
                pointer: format!("/{word}Schema"),
            };
            let no_input = op.fields().next().is_none()
                && op.input_schema["additionalProperties"] == false
                && op.input_schema.get("patternProperties").is_none();
            let input = (!no_input).then(|| lowering.input(&op.input_schema, site("input")));
            let output = op
                .output_schema
                .as_ref()
                .map(|schema| lowering.schema(schema, site("output")));
            let declares = op
                .errors
                .iter()
                .any(|name| contract.errors.contains_key(name));
            let errors = declares.then(|| lowering.declare(&site("error"), Body::Errors));
            DraftMethod {
                op,
                name,
                input,
                output: output.unwrap_or(Type::path("()")),
                errors,
            }
        });
        Self {
            module,
            methods: methods.collect(),
        }
    }

    pub fn inputs(&self) -> impl Iterator<Item = &Type> {
        self.methods.iter().flat_map(|it| &it.input)
    }

    pub fn finish(
        self,
        name: String,
        contract: &Contract,
        items: &Items,
        error_data: &BTreeMap<&str, Type>,
    ) -> Group {
        let wishes: Vec<Wish> = self
            .methods
            .iter()
            .map(|m| Wish::new(&m.name, None))
            .collect();
        let constants = names::grant(&wishes, Case::Shouty, &[]);
        // An operation keeps its name, so a recovery is the one to give way.
        let taken = Vec::from_iter(self.methods.iter().map(|it| it.name.as_str()));
        let wishes = self
            .methods
            .iter()
            .filter(|it| it.op.policy.recover)
            .map(|it| {
                let mut name = format!("recover_{}", it.name);
                while taken.contains(&name.as_str()) {
                    name.push('_');
                }
                Wish::new(&it.op.id, Some(&name))
            });
        let mut recoveries = names::grant(&Vec::from_iter(wishes), Case::Snake, &taken).into_iter();
        let inside = |of: &Type| items.spell(of, self.module);
        let from = |root: &str, of: &Type| {
            items.spell_with(of, &|id| match items.all[id].module {
                Module::Types => format!("{root}::types::{}", items.name(id)),
                Module::Group(_) => format!("{root}::{name}::{}", items.name(id)),
            })
        };
        let methods = self
            .methods
            .iter()
            .zip(constants)
            .map(|(method, constant)| {
                let op = method.op;
                Method {
                    id: names::literal(&op.id),
                    name: method.name.clone(),
                    constant,
                    doc: doc_lines(&about(op)),
                    deprecated: !op.deprecated.is_unset(),
                    key: match op.policy.idempotency {
                        Idempotency::None => None,
                        Idempotency::Optional => Some(["Option<&str>", "key"]),
                        Idempotency::Required => Some(["&str", "Some(key)"]),
                    },
                    routed: op.rest().is_some(),
                    durable: op.policy.task == Timing::Durable,
                    stream: op.policy.stream,
                    recovery: op.policy.recover.then(|| recoveries.next()).flatten(),
                    types: method.signature(inside),
                    outside: method.signature(|it| from("api", it)),
                    input: method.input.as_ref().map(|it| from("crate", it)),
                    errors: error_variants(op, contract, |name| error_data.get(name).map(inside)),
                }
            });
        let methods = methods.collect();
        Group {
            module: name,
            methods,
        }
    }
}

impl DraftMethod<'_> {
    fn signature(&self, spell: impl Fn(&Type) -> String) -> Signature {
        let (output, error) = (
            spell(&self.output),
            spell(
                &self
                    .errors
                    .map_or(Type::path("runtime::Problem"), Type::Item),
            ),
        );
        Signature {
            input: self.input.as_ref().map(&spell),
            answer: match self.op.policy.stream {
                true => format!("runtime::Items<{output}, {error}>"),
                false => output.clone(),
            },
            output,
            error,
        }
    }
}

fn about(op: &Descriptor) -> String {
    let notice = op.deprecated.notice(|_| None);
    let texts = [
        notice.as_deref(),
        op.title.as_deref(),
        op.description.as_deref(),
    ];
    texts.into_iter().flatten().collect::<Vec<_>>().join("\n\n")
}

fn error_variants(
    op: &Descriptor,
    contract: &Contract,
    data: impl Fn(&str) -> Option<String>,
) -> Vec<ErrorVariant> {
    let declared: Vec<_> = op
        .errors
        .iter()
        .filter_map(|name| contract.errors.get_key_value(name))
        .collect();
    let wishes: Vec<Wish> = declared
        .iter()
        .map(|(code, _)| Wish::new(code, None))
        .collect();
    let granted = names::grant(&wishes, Case::Pascal, &["Other"]);
    let variants = declared
        .into_iter()
        .zip(granted)
        .map(|((code, error), name)| ErrorVariant {
            name,
            code: names::literal(code),
            doc: doc_lines(&error.title),
            data: match error.covers {
                Some(_) => Some(format!(
                    "runtime::WithStatus<{}>",
                    data(code).as_deref().unwrap_or("()")
                )),
                None => data(code),
            },
        });
    variants.collect()
}
