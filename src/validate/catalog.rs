//! The names that only one operation may have: its id, route, tool and command.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use super::report::Report;
use crate::diagnostic::{Code, Location, quote};
use crate::model::Method;

#[derive(Default)]
pub(super) struct Catalog {
    taken: BTreeMap<(Code, String), Location>,
}

impl Catalog {
    pub fn claim_id(&mut self, id: &str, at: &Location, report: &mut Report) {
        let clash = || (format!("the id {}", quote(id)), "rename or remove one");
        self.claim(Code::DuplicateId, id.to_owned(), at, clash, report);
    }

    pub fn claim_former_id(&mut self, id: &str, at: &Location, report: &mut Report) {
        let help = "what is stored under an id can go to only one: take it out of `formerly`";
        let clash = || (format!("the id {}", quote(id)), help);
        self.claim(Code::DuplicateId, id.to_owned(), at, clash, report);
    }

    /// `outline` is the path without its parameters' names.
    pub fn claim_route(
        &mut self,
        (method, path): (Method, &str),
        outline: &str,
        at: &Location,
        report: &mut Report,
    ) {
        let method = method.word();
        let clash = || {
            let help = "change a path or a method: a parameter's name does not tell routes apart";
            (
                format!("the route {}", quote(&format!("{method} {path}"))),
                help,
            )
        };
        self.claim(
            Code::DuplicateRoute,
            format!("{method} {outline}"),
            at,
            clash,
            report,
        );
    }

    pub fn claim_tool(&mut self, tool: &str, at: &Location, report: &mut Report) {
        let clash = || (format!("the tool {}", quote(tool)), "rename one");
        self.claim(Code::DuplicateTool, tool.to_owned(), at, clash, report);
    }

    pub fn claim_command(&mut self, words: &[&str], at: &Location, report: &mut Report) {
        let command = words.join(" ");
        let clash = || (format!("the command {}", quote(&command)), "rename one");
        self.claim(Code::DuplicateCommand, command.clone(), at, clash, report);
    }

    fn claim(
        &mut self,
        code: Code,
        name: String,
        at: &Location,
        clash: impl FnOnce() -> (String, &'static str),
        report: &mut Report,
    ) {
        match self.taken.entry((code, name)) {
            Entry::Vacant(free) => drop(free.insert(at.clone())),
            Entry::Occupied(first) => {
                let (what, help) = clash();
                let found = report.add(code, at, format!("two operations have {what}"), help);
                found.also(first.get(), "first used here");
            }
        }
    }

    /// Reports each command that is also a parent of commands.
    pub fn check_parents(&self, report: &mut Report) {
        let commands = self.taken.iter();
        let commands = commands.filter(|((code, _), _)| *code == Code::DuplicateCommand);
        // A space sorts before any character of a word, so a parent's first child follows it.
        for (((_, parent), at), ((_, next), child)) in commands.clone().zip(commands.skip(1)) {
            if next
                .strip_prefix(parent)
                .is_some_and(|rest| rest.starts_with(' '))
            {
                let (name, next) = (quote(parent), quote(next));
                let message = format!("the command {name} is also the parent of {next}");
                let help = format!(
                    "add a word to it, as in {}",
                    quote(&format!("{parent} get"))
                );
                let found = report.add(Code::DuplicateCommand, at, message, help);
                found.also(child, "the command below it");
            }
        }
    }
}
