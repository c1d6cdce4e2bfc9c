//! Turns the facts about schemas into changes: one for each, with the operations that it reaches.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use indexmap::IndexMap;

use super::Both;
use super::change::{Change, Class, Interface, Interfaces};
use super::schema::{Direction, Fact, Graph};
use super::spot::{Spot, input_sources};
use crate::model::schema::reachable;
use crate::model::{Contract, Descriptor, Model, Schema, Subject};

/// A root of the graph, and the operation that it belongs to.
struct Use<'a> {
    root: usize,
    direction: Direction,
    by: Option<Both<&'a Descriptor>>,
}

/// All that is known of one edit.
#[derive(Default)]
struct Reach<'a> {
    /// The class, with its direction and reason.
    verdicts: BTreeSet<(Class, Direction, &'static str)>,
    operations: BTreeSet<&'a str>,
    interfaces: Interfaces,
}

pub fn compare(
    contracts: Both<&Contract>,
    kept: &[Both<&Descriptor>],
    model: &Model,
    changes: &mut Vec<Change>,
) {
    let mut graph = Graph::new(contracts.old, contracts.new);
    let mut uses = Vec::new();
    for &op in kept {
        let shared = op.new.errors.iter().filter(|it| op.old.errors.contains(it));
        let data = shared.map(|name| contracts.map(|it| error_data(it, name)));
        let outputs = data.chain([op.map(|it| it.output_schema.as_ref())]);
        let input = (op.map(|it| Some(&it.input_schema)), Direction::Input);
        for (schemas, direction) in outputs.map(|it| (it, Direction::Output)).chain([input]) {
            uses.extend(schemas.old.zip(schemas.new).map(|(old, new)| Use {
                root: graph.root(old, new),
                direction,
                by: Some(op),
            }));
        }
    }
    uses.extend(unused(contracts, model).map(|(old, new)| Use {
        root: graph.root(old, new),
        direction: Direction::Output,
        by: None,
    }));

    let findings = graph.finish();
    let is_strict = !contracts.new.service.unknown_members.are_allowed();
    let mut edits = IndexMap::<(Spot, &str, &str), Reach>::new();
    let mut edit_of = HashMap::<*const Fact, usize>::new();
    for used in &uses {
        let served = used
            .by
            .map(|op| &Interface::of(op.old) & &Interface::of(op.new));
        for fact in findings.of(used.root) {
            let edit = *edit_of.entry(fact).or_insert_with(|| {
                let at = fact
                    .at
                    .as_written(&model.origins, &contracts.old.definitions);
                let entry = edits.entry((at, fact.code, &fact.text));
                let index = entry.index();
                entry.or_default();
                index
            });
            if let Some(op) = used.by {
                let (class, why) = match used.direction {
                    Direction::Input if is_strict && fact.text == Fact::OPENED => {
                        (Class::Weakened, ", despite `unknownMembers: refuse`")
                    }
                    _ => fact.verdict(used.direction),
                };
                let reach = &mut edits[edit];
                reach.verdicts.insert((class, used.direction, why));
                reach.operations.insert(&op.new.id);
                reach.interfaces.extend(served.iter().flatten());
            }
        }
    }
    for ((at, code, text), reach) in edits {
        changes.push(reach.change(&at, code, text, model));
    }
}

impl Reach<'_> {
    /// A type that is used both ways is judged by the worse.
    fn change(&self, at: &Spot, code: &'static str, text: &str, model: &Model) -> Change {
        let worst = self.verdicts.first();
        let class = worst.map_or(Class::Compatible, |(class, ..)| *class);
        let worst_ways = self.verdicts.iter().filter(|it| it.0 == class);
        let ways: BTreeSet<Direction> = worst_ways.map(|it| it.1).collect();
        let shared = matches!(at.subject, Subject::Definition(_));
        let role = match Vec::from_iter(ways).as_slice() {
            [] => " (no operation uses it)",
            _ if !shared || class == Class::Compatible => "",
            [Direction::Input] => " (in an input)",
            [Direction::Output] => " (in an output)",
            _ => "",
        };
        let why = worst.map_or("", |(.., why)| why);
        let message = format!("{} {text}{role}{why}", at.name());
        let pointer = format!("{}{}", at.pointer, at.keyword);
        Change {
            class,
            code,
            subject: at.subject.clone(),
            message: message.trim_start().to_owned(),
            operations: self.operations.iter().map(|id| (*id).to_owned()).collect(),
            interfaces: self.interfaces.clone(),
            location: model.origins.locate(&at.subject, &pointer),
        }
    }
}

fn error_data<'a>(contract: &'a Contract, name: &str) -> Option<&'a Schema> {
    contract.errors.get(name)?.data_schema.as_ref()
}

/// Both versions of each definition, and of each error's data, that no operation uses now.
fn unused<'a>(
    Both { old, new }: Both<&'a Contract>,
    model: &Model,
) -> impl Iterator<Item = (&'a Schema, &'a Schema)> {
    let mut errors: BTreeMap<_, _> = new.errors.iter().collect();
    let (mut roots, mut flattened) = (Vec::new(), BTreeSet::new());
    for op in &new.operations {
        roots.extend(op.output_schema.iter().chain([&op.input_schema]));
        let raised = op.errors.iter().filter_map(|name| errors.remove(name));
        roots.extend(raised.filter_map(|error| error.data_schema.as_ref()));
        let sources = input_sources(&Subject::Operation(op.id.clone()), &model.origins);
        flattened.extend(sources.into_iter().map(|(place, _)| place.subject));
    }
    let used = reachable(roots, &new.definitions);
    let idle = new.definitions.iter().filter(move |(key, _)| {
        !used.contains(key.as_str()) && !flattened.contains(&Subject::Definition((*key).clone()))
    });
    let types = idle.filter_map(move |(key, schema)| Some((old.definitions.get(key)?, schema)));
    let errors = errors.into_keys();
    types.chain(errors.filter_map(move |name| error_data(old, name).zip(error_data(new, name))))
}
