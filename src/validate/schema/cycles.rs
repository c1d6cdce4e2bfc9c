//! Finds definitions that would make checking a value endless, or too long, and cuts them out.

use std::collections::{BTreeMap, BTreeSet};

use super::{Types, broken, in_place};
use crate::diagnostic::{Code, excerpt, quote};
use crate::model::schema::{list, required, target, type_names, walk};
use crate::model::{self, Definitions, Schema};
use crate::validate::report::Report;

/// How many references may apply to one value in a row.
const CHAIN_LIMIT: usize = 64;
/// How many references may apply to one value in all.
const SPREAD_LIMIT: usize = 100_000;

type Graph<'a> = BTreeMap<&'a str, Vec<&'a str>>;
/// A definition's key, and the finding about it.
type Fault = (String, Code, String, &'static str);

pub(super) fn cut(types: &mut Types, report: &mut Report) {
    for find in [endless_checks, long_checks, endless_values] {
        for (key, code, message, help) in find(&types.definitions) {
            if let Some(entry) = types.written.get(&key) {
                report.add(code, &entry.at, message, help);
            }
            types.definitions.insert(key, broken());
        }
    }
}

fn endless_checks(definitions: &Definitions) -> Vec<Fault> {
    let help = "a type can hold itself only as a member or an item";
    let (_, cycles) = search(&graph(definitions, same_value));
    let faults = cycles.into_iter().map(|(key, way)| {
        let message = format!("{} is defined by itself: {way}", quote(key));
        (key.to_owned(), Code::ReferenceCycle, message, help)
    });
    faults.collect()
}

fn long_checks(definitions: &Definitions) -> Vec<Fault> {
    let graph = graph(definitions, same_value);
    let mut costs = BTreeMap::<&str, (usize, usize)>::new();
    let mut faults = Vec::new();
    for key in search(&graph).0 {
        let targets = graph.get(key).into_iter().flatten();
        let inner = targets.filter_map(|target| costs.get(target));
        let mut cost = inner.fold((0, 0), |(chain, spread), (links, reach)| {
            (chain.max(links + 1), spread + reach + 1)
        });
        if cost.0 > CHAIN_LIMIT || cost.1 > SPREAD_LIMIT {
            let message = format!("{} applies too many references to one value", quote(key));
            let help = "use at most 64 in a row and 100,000 in all: merge some of the definitions";
            faults.push((key.to_owned(), Code::LimitExceeded, message, help));
            cost = (0, 0);
        }
        costs.insert(key, cost);
    }
    faults
}

fn endless_values(definitions: &Definitions) -> Vec<Fault> {
    let help = "let it end: make a member optional or nullable, or let a list be empty";
    let (_, cycles) = search(&graph(definitions, always_held));
    let faults = cycles.into_iter().map(|(key, way)| {
        let message = format!("{} must contain itself without end: {way}", quote(key));
        (key.to_owned(), Code::EmptySchema, message, help)
    });
    faults.collect()
}

/// The definitions that judge the very value that this schema does.
fn same_value<'a>(schema: &'a Schema, found: &mut Vec<&'a str>) {
    found.extend(target(schema));
    for (_, inner) in in_place(schema) {
        same_value(inner, found);
    }
}

/// The definitions that every value of this schema is, or has inside it.
fn always_held<'a>(schema: &'a Schema, found: &mut Vec<&'a str>) {
    found.extend(target(schema));
    let mut inner: Vec<&Schema> = list(schema, "allOf").iter().collect();
    if type_names(schema).eq(["object"]) {
        inner.extend(required(schema).filter_map(|name| schema.get("properties")?.get(name)));
    }
    let filled = schema["minItems"].as_u64() > Some(0) && schema.get("prefixItems").is_none();
    if filled && type_names(schema).eq(["array"]) {
        inner.extend(schema.get("items"));
    }
    inner
        .into_iter()
        .for_each(|inner| always_held(inner, found));
}

/// The keys, each after those that it refers to, as far as cycles allow.
pub(super) fn referred_first(definitions: &Definitions) -> Vec<String> {
    let graph = graph(definitions, |schema, found| {
        walk(schema, &mut |inner| found.extend(target(inner)));
    });
    search(&graph).0.into_iter().map(str::to_owned).collect()
}

/// The definitions that are `marked`, and those that lead to one by the targets that it lists.
pub(super) fn leading_to<'a>(
    definitions: &'a Definitions,
    marked: fn(&'a Schema, &mut Vec<&'a str>) -> bool,
) -> BTreeSet<&'a str> {
    let (mut edges, mut ends) = (Vec::new(), Vec::new());
    for (key, schema) in definitions {
        let mut targets = Vec::new();
        ends.extend(marked(schema, &mut targets).then_some(key.as_str()));
        edges.extend(targets.into_iter().map(|used| (key.as_str(), used)));
    }
    model::leading_to(edges, ends).into_keys().collect()
}

fn graph<'a>(definitions: &'a Definitions, edges: fn(&'a Schema, &mut Vec<&'a str>)) -> Graph<'a> {
    let nodes = definitions.iter().map(|(key, schema)| {
        let mut targets = Vec::new();
        edges(schema, &mut targets);
        (key.as_str(), targets)
    });
    nodes.collect()
}

/// The keys, each after those that it leads to, and keys that cut every cycle, each with its way.
///
/// Keeps its own stack, since a chain of definitions can be of any length.
fn search<'a>(graph: &Graph<'a>) -> (Vec<&'a str>, BTreeMap<&'a str, String>) {
    let (mut order, mut cycles) = (Vec::new(), BTreeMap::new());
    // A key's depth while it is on the stack, and `None` once it is done.
    let mut depths = BTreeMap::<&str, Option<usize>>::new();
    let mut stack: Vec<(&str, std::slice::Iter<&str>)> = Vec::new();
    let mut starts = graph.keys();
    loop {
        let next = match stack.last_mut() {
            Some((_, targets)) => targets.next(),
            None => starts.next(),
        };
        let Some(&key) = next else {
            let Some((done, _)) = stack.pop() else {
                return (order, cycles);
            };
            depths.insert(done, None);
            order.push(done);
            continue;
        };
        match (depths.get(key), graph.get(key)) {
            (Some(&Some(depth)), _) => {
                let way = stack.iter().skip(depth).take(20).map(|(key, _)| *key);
                let way: Vec<&str> = way.chain([key]).collect();
                cycles.entry(key).or_insert(excerpt(&way.join(" → "), 120));
            }
            (None, Some(targets)) => {
                depths.insert(key, Some(stack.len()));
                stack.push((key, targets.iter()));
            }
            _ => {}
        }
    }
}
