//! `unknownMembers: refuse`: each object in an input gets `additionalProperties: false`.
//!
//! A type that an output has too is copied first, since a closed output could never gain a field.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Map, Value};

use super::members::{Members, Shapes, is_open, is_structured};
use super::{Types, Values, applied, in_place, walk_located};
use crate::diagnostic::Code;
use crate::load::Node;
use crate::model::resolve::conjuncts;
use crate::model::schema::{
    held_mut, list, properties, reachable, reference, references, rewrite, target,
};
use crate::model::{Contract, Definitions, Origins, Schema, Subject, leading_to};
use crate::validate::report::Report;

/// Ends a reference to the closed form of a definition, until it is known where that goes.
const MARK: &str = " closed";

/// The keywords whose schemas each describe a whole member or item.
const HOLD_VALUES: [&str; 7] = [
    "additionalProperties",
    "items",
    "patternProperties",
    "prefixItems",
    "properties",
    "unevaluatedItems",
    "unevaluatedProperties",
];

struct Closing<'a> {
    written: &'a Definitions,
    /// The definitions whose closed form is asked for.
    wanted: Vec<&'a str>,
    shapes: Shapes<'a>,
}

/// The contract as it is enforced, if that differs. Its examples and defaults are checked again.
pub fn close_inputs(
    written: &Contract,
    types: &mut Types,
    origins: &mut Origins,
    report: &mut Report,
) -> Option<Contract> {
    let definitions = &written.definitions;
    let mut closing = Closing {
        written: definitions,
        wanted: Vec::new(),
        shapes: Shapes::new(definitions),
    };
    let mut inputs = BTreeMap::new();
    let mut closed = BTreeMap::new();
    for op in written.user_operations() {
        inputs.insert(&op.id, closing.whole(&op.input_schema));
        while let Some(key) = closing.wanted.pop() {
            if let Some(schema) = definitions.get(key).filter(|_| !closed.contains_key(key)) {
                closed.insert(key, closing.whole(schema));
            }
        }
        if closing.shapes.are_too_many() {
            let at = origins.locate(&Subject::Operation(op.id.clone()), "/inputSchema")?;
            let message = "this input's objects combine in too many ways to tell what each names";
            let help = "simplify its `allOf`s, or remove `unknownMembers` from `opgen.yaml`";
            return report.refuse(Code::LimitExceeded, &at, message, help);
        }
    }
    let homes = homes(written, &inputs, &closed);
    let settle = |mut schema: Schema| {
        rewrite(&mut schema, &mut |inner| {
            if let Some(key) = target(inner).and_then(|it| it.strip_suffix(MARK)) {
                inner["$ref"] = reference(homes.get(key).map_or(key, |it| it)).into();
            }
        });
        schema
    };
    let mut contract = written.clone();
    for (key, home) in &homes {
        contract
            .definitions
            .insert(home.clone(), settle(closed.remove(key)?));
        if let Some(node) = origins
            .node(&Subject::Definition((*key).to_owned()))
            .cloned()
        {
            origins.insert(Subject::Definition(home.clone()), &node);
        }
    }
    contract.definitions.extend(closing.shapes.finish());
    let mut changed = Vec::new();
    for (at, op) in contract.operations.iter_mut().enumerate() {
        if let Some(input) = inputs.remove(&op.id) {
            let reaches = marked(&input).any(|key| homes.contains_key(key));
            let input = settle(input);
            changed.extend((reaches || input != op.input_schema).then_some(at));
            op.input_schema = input;
        }
    }
    if changed.is_empty() {
        return None;
    }
    types.definitions.clone_from(&contract.definitions);
    let mut values = Values::default();
    for op in changed.into_iter().map(|at| &contract.operations[at]) {
        let record = origins.node(&Subject::Operation(op.id.clone()))?;
        types.check_defaults(
            &op.input_schema,
            record.nearest("/inputSchema"),
            &mut values,
        );
        let slot = values.schema(&op.input_schema);
        let examples = record.get("examples").map_or(&[][..], Node::items);
        for input in examples.iter().filter_map(|it| it.get("input")) {
            values.expect(slot, input, Code::InvalidExample, "the example's input");
        }
    }
    for home in homes.values() {
        if let Some(node) = origins.node(&Subject::Definition(home.clone())) {
            types.check_defaults(&contract.definitions[home], node, &mut values);
        }
    }
    values.run(types, report);
    Some(contract)
}

impl Types {
    fn check_defaults(&self, root: &Schema, node: &Node, values: &mut Values) {
        walk_located(root, &mut String::new(), &mut |inner, pointer| {
            self.check_default(inner, &|| node.nearest(pointer), values);
        });
    }
}

fn marked(schema: &Schema) -> impl Iterator<Item = &str> {
    references(schema)
        .into_iter()
        .filter_map(|it| it.strip_suffix(MARK))
}

/// For each definition that closing changes, the key of its closed form: its own, unless something
/// needs it as it was written.
fn homes<'a>(
    written: &'a Contract,
    inputs: &BTreeMap<&String, Schema>,
    closed: &BTreeMap<&'a str, Schema>,
) -> BTreeMap<&'a str, String> {
    let definitions = &written.definitions;
    let differs = |(key, schema): &(&&str, &Schema)| {
        let mut plain = (*schema).clone();
        rewrite(&mut plain, &mut |inner| {
            if let Some(key) = target(inner).and_then(|it| it.strip_suffix(MARK)) {
                inner["$ref"] = reference(key).into();
            }
        });
        definitions.get(**key) != Some(&plain)
    };
    let edges = closed
        .iter()
        .flat_map(|(key, it)| marked(it).map(move |used| (*key, used)));
    let changed = leading_to(edges, closed.iter().filter(differs).map(|(key, _)| *key));
    let outputs = written.operations.iter().flat_map(|op| &op.output_schema);
    let data = written.errors.values().flat_map(|it| &it.data_schema);
    // A marked reference names no definition, so it is not followed.
    let roots = outputs
        .chain(data)
        .chain(inputs.values())
        .chain(closed.values());
    let needed = reachable(roots, definitions);
    let homes = closed
        .keys()
        .filter(|key| changed.contains_key(*key))
        .map(|key| {
            let mut home = (*key).to_owned();
            while needed.contains(key) && definitions.contains_key(&home) {
                home += ".closed";
            }
            (*key, home)
        });
    homes.collect()
}

impl<'a> Closing<'a> {
    /// The closed form of a schema that alone describes a value.
    fn whole(&mut self, schema: &'a Schema) -> Schema {
        let mut closed = schema.clone();
        let Some(keywords) = closed.as_object_mut() else {
            return closed;
        };
        let parts = applied(vec![schema], self.written);
        if !parts.iter().any(|part| is_structured(part)) {
            return closed;
        }
        let adds_nothing = Members::of(&[schema]).is_empty();
        if let Some(key) = target(schema).filter(|_| adds_nothing && in_place(schema).is_empty()) {
            self.wanted.push(key);
            keywords["$ref"] = reference(&format!("{key}{MARK}")).into();
        } else if let Some(keyword) = self.alternatives(schema).filter(|_| adds_nothing) {
            keywords[keyword] = list(schema, keyword)
                .iter()
                .map(|it| self.whole(it))
                .collect();
        } else if self.says_all(schema, &parts) {
            self.close_members(schema, keywords);
            if is_open(&parts) {
                for name in Members::of(&[schema]).named.keys() {
                    let fields = keywords.entry("properties").or_insert(Map::new().into());
                    fields
                        .as_object_mut()
                        .map(|it| it.entry(*name).or_insert(true.into()));
                }
                keywords.insert("additionalProperties".to_owned(), false.into());
            }
        } else if let Some(shape) = self.shapes.of(vec![schema]) {
            let others = list(schema, "allOf").iter().cloned();
            keywords.insert("allOf".to_owned(), others.chain([shape]).collect());
        }
        closed
    }

    fn close_members(&mut self, schema: &'a Schema, closed: &mut Map<String, Value>) {
        for keyword in HOLD_VALUES {
            let written: Vec<&Schema> = match (keyword, &schema[keyword]) {
                ("properties" | "patternProperties", Value::Object(named)) => {
                    named.values().collect()
                }
                (_, Value::Array(items)) => items.iter().collect(),
                (_, one) => vec![one],
            };
            let places = closed.get_mut(keyword).and_then(|it| held_mut(keyword, it));
            for (place, written) in places.into_iter().flatten().zip(written) {
                *place = self.whole(written);
            }
        }
    }

    /// The keyword of a schema that only lists others, no two of which describe one value's members.
    fn alternatives(&self, schema: &'a Schema) -> Option<&'a str> {
        let inner = in_place(schema);
        let keyword = inner.first()?.0;
        if target(schema).is_some() || inner.iter().any(|(other, _)| *other != keyword) {
            return None;
        }
        let branches = list(schema, keyword);
        let having = |test: fn(&Schema) -> bool| {
            let passes = |it: &&'a Schema| applied(vec![*it], self.written).into_iter().any(test);
            Vec::from_iter(branches.iter().filter(passes))
        };
        let objects = having(|it| {
            is_open(&[it])
                || it.get("required").is_some()
                || it.get("additionalProperties").is_some()
        });
        let lists = having(|it| !Members::of(&[it]).items.is_empty());
        let are_apart = match keyword {
            "oneOf" => true,
            "anyOf" => lists.len() < 2 && (objects.len() < 2 || self.are_tagged(&objects)),
            _ => keyword == "allOf" && lists.len() + objects.len() < 2,
        };
        (are_apart && (!is_structured(schema) || having(is_structured).len() == branches.len()))
            .then_some(keyword)
    }

    /// Whether some field has a constant of its own in each.
    fn are_tagged(&self, branches: &[&'a Schema]) -> bool {
        let mut tags = BTreeMap::<&String, BTreeSet<String>>::new();
        for branch in branches {
            let fields = conjuncts(branch, self.written)
                .into_iter()
                .flat_map(properties);
            let constants = fields.filter_map(|(name, field)| {
                let only = |it: &'a Schema| match list(it, "enum") {
                    [only] => Some(only),
                    _ => it.get("const"),
                };
                Some((
                    name,
                    conjuncts(field, self.written).into_iter().find_map(only)?,
                ))
            });
            for (name, constant) in BTreeMap::from_iter(constants) {
                tags.entry(name).or_default().insert(constant.to_string());
            }
        }
        tags.values()
            .any(|constants| constants.len() == branches.len())
    }

    /// Whether nothing that a schema applies names another member, or looks into one.
    fn says_all(&self, schema: &'a Schema, parts: &[&'a Schema]) -> bool {
        let looks_in = |all: &Vec<&'a Schema>| {
            applied(all.clone(), self.written)
                .into_iter()
                .any(is_structured)
        };
        let (own, others) = (Members::of(&[schema]), Members::of(&parts[1..]));
        let may_overlap = own.patterns.len() + own.named.len().min(1) > 1;
        others
            .named
            .iter()
            .all(|(name, all)| own.named.contains_key(name) && !looks_in(all))
            && others.patterns.is_empty()
            && !looks_in(&others.others)
            && !looks_in(&others.items)
            && !(may_overlap && own.patterns.values().any(looks_in))
    }
}
