//! Finds every fault of a plan that can be known before it runs.

use std::collections::HashSet;

use serde_json::Value;

use super::{bind, graph};
use crate::calls::{Calls, Endpoint};
use crate::json::{LONGEST_NAME, LONGEST_TEXT, MOST_FAULTS, child_pointer, clip};
use crate::store::{Node, Source};
use crate::validator::Budget;
use crate::{Caller, Fault, Problem};

const MOST_NODES: usize = 100;
const MOST_BINDINGS: usize = 100;

/// The faults so far, and the node that further ones are about.
struct Check<'e, 'n> {
    service: &'e Calls,
    caller: &'n Caller,
    nodes: &'n [Node],
    /// All the nodes share these two, since they came in one request.
    budget: &'n Budget,
    room: usize,
    index: usize,
    faults: Vec<Fault>,
}

/// Gives each node's endpoint, and its input with a stand-in for each bound value.
pub(super) fn check<'e>(
    service: &'e Calls,
    caller: &Caller,
    nodes: &[Node],
    budget: &Budget,
) -> Result<Vec<(&'e Endpoint, Value)>, Problem> {
    let mut check = Check {
        service,
        caller,
        nodes,
        budget,
        room: service.app.limits.room_for_defaults(),
        index: MOST_NODES,
        faults: Vec::new(),
    };
    if nodes.len() > MOST_NODES {
        check.fault("", &format!("is past the limit of {MOST_NODES} nodes"));
        return Err(Problem::faults(check.faults));
    }
    check.graph();
    let mut calls = Vec::new();
    for (index, node) in nodes.iter().enumerate() {
        check.index = index;
        match check.endpoint(node) {
            Ok(endpoint) => calls.push((endpoint, check.input(node, endpoint)?)),
            Err(why) => check.fault("/operation", &why),
        }
    }
    match check.faults.is_empty() {
        true => Ok(calls),
        false => Err(Problem::faults(check.faults)),
    }
}

impl<'e> Check<'e, '_> {
    fn fault(&mut self, pointer: &str, why: &str) {
        let id = self.nodes.get(self.index).map_or("", |it| &it.id);
        if self.faults.len() < MOST_FAULTS {
            self.faults.push(Fault {
                pointer: format!("/nodes/{}{}", self.index, clip(pointer, LONGEST_TEXT)),
                detail: format!("node `{id}`: {}", clip(why, LONGEST_TEXT)),
            });
        }
    }

    fn graph(&mut self) {
        let nodes = self.nodes;
        let ids: HashSet<_> = nodes.iter().map(|it| &it.id).collect();
        let mut seen = HashSet::new();
        for (index, node) in nodes.iter().enumerate() {
            self.index = index;
            if !seen.insert(&node.id) {
                self.fault("/id", "an earlier node has this id");
            }
            let unknown = node.depends_on.iter().filter(|it| !ids.contains(it));
            for id in unknown.take(MOST_FAULTS) {
                let bound = node.bind.iter().find(|(_, source)| source.from == *id);
                let at = bound.map_or("/after".into(), |(to, _)| {
                    child_pointer("/bind", to) + "/from"
                });
                let id = clip(id, LONGEST_NAME);
                self.fault(
                    &at,
                    &format!("depends on `{id}`, which is no node of the plan"),
                );
            }
        }
        if self.faults.is_empty()
            && let Some(cycle) = graph::cycle(nodes)
        {
            let first = nodes.iter().position(|it| cycle.first() == Some(&&*it.id));
            self.index = first.unwrap_or(0);
            self.fault("", &format!("is in a cycle: {}", cycle.join(" waits for ")));
        }
    }

    fn endpoint(&self, node: &Node) -> Result<&'e Endpoint, String> {
        let id = clip(&node.operation, LONGEST_NAME);
        let endpoint = self.service.endpoint(&node.operation);
        match endpoint.filter(|it| self.caller.may_know(it.descriptor())) {
            Some(endpoint) if endpoint.duties.may_be_planned => Ok(endpoint),
            Some(_) => Err(format!(
                "`{id}` can't be in a plan, since its record lacks `workflow: true`"
            )),
            None => Err(format!("no operation has the id `{id}`")),
        }
    }

    fn input(&mut self, node: &Node, endpoint: &Endpoint) -> Result<Value, Problem> {
        let mut input = node.input.clone();
        if node.bind.len() > MOST_BINDINGS {
            self.fault("/bind", &format!("has more than {MOST_BINDINGS} bindings"));
            return Ok(input);
        }
        for (to, source) in bind::in_order(node) {
            if let Err(why) = self.binding(node, endpoint, &mut input, to, source) {
                self.fault(&child_pointer("/bind", to), &why);
            }
        }
        let Value::Object(members) = input else {
            return Ok(input);
        };
        let (mut input, mut faults) = endpoint.as_sent(members);
        (endpoint.input).make_room_for_defaults(&input, &mut self.room)?;
        faults.extend(endpoint.input.faults(&input, self.budget)?);
        if node.bind.is_empty() && faults.is_empty() {
            faults = (endpoint.bind(&mut input).err()).map_or(faults, |it| it.0.errors);
        }
        for Fault { pointer, detail } in faults {
            if !bind::touches(node, &pointer) {
                self.fault(&format!("/input{pointer}"), &detail);
            }
        }
        endpoint.input.fill_defaults(&mut input);
        Ok(input)
    }

    fn binding(
        &self,
        node: &Node,
        endpoint: &Endpoint,
        input: &mut Value,
        to: &str,
        Source { from, pointer }: &Source,
    ) -> Result<(), String> {
        let path = |pointer| {
            let path =
                bind::path(pointer).filter(|it| it.len() < self.service.app.limits.max_depth);
            path.ok_or_else(|| format!("`{pointer}` is no JSON pointer such as `/id`"))
        };
        let (target, source) = (path(to)?, path(pointer)?);
        let wanted = endpoint.input.shape_at(&target).filter(|_| !to.is_empty());
        let wanted = wanted.ok_or_else(|| format!("`{to}` is no field of `{}`", node.operation))?;
        if let Some(outer) = (node.bind.keys()).find(|it| *it != to && bind::is_within(to, it)) {
            return Err(format!("`{to}` lies inside `{outer}`, which is bound too"));
        }
        let mut examples = endpoint.descriptor().examples.iter();
        let example = examples.find_map(|it| Value::from(it.input.clone()).pointer(to).cloned());
        let stand_in = example.unwrap_or_else(|| wanted.stand_in());
        bind::place(&endpoint.input, input, &target, stand_in)
            .map_err(|why| format!("`{to}` {why}"))?;

        // A giver that is unknown or not allowed has a fault of its own.
        let giver = self.nodes.iter().find(|it| it.id == *from);
        let Some(giver) = giver.and_then(|it| self.endpoint(it).ok()) else {
            return Ok(());
        };
        let given = giver.output.as_ref().and_then(|it| it.shape_at(&source));
        let given =
            given.ok_or_else(|| format!("the output of `{from}` has nothing at `{pointer}`"))?;
        match given.misfit(&wanted) {
            Some(why) => Err(format!(
                "`{pointer}` of `{from}` does not fit `{to}`: {why}"
            )),
            None => Ok(()),
        }
    }
}
