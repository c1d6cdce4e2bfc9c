//! A classified change, and the means to record one.
//!
//! In a message, whatever a user wrote stands in backticks, put there by [`code`]. So a message
//! is one line, and is safe as Markdown.

use std::collections::BTreeSet;

use opgen::json::pointer_step;
use serde_json::Value;

use super::Both;
use crate::diagnostic::{Location, excerpt};
use crate::model::{Descriptor, Model, Subject};

/// How many items of a list a message names.
const MOST_NAMED: usize = 5;

/// The worst comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Class {
    Breaking,
    Weakened,
    Risky,
    Compatible,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interface {
    Rest,
    Mcp,
    Cli,
    AgentTools,
}

pub type Interfaces = BTreeSet<Interface>;

#[derive(Debug)]
pub struct Change {
    pub class: Class,
    pub code: &'static str,
    pub subject: Subject,
    pub message: String,
    /// The ids of the operations that it reaches, sorted.
    pub operations: Vec<String>,
    pub interfaces: Interfaces,
    pub location: Option<Location>,
}

impl Class {
    pub const ALL: [Self; 4] = [
        Self::Breaking,
        Self::Weakened,
        Self::Risky,
        Self::Compatible,
    ];

    pub fn word(self) -> &'static str {
        match self {
            Self::Breaking => "breaking",
            Self::Weakened => "weakened",
            Self::Risky => "risky",
            Self::Compatible => "compatible",
        }
    }
}

impl Interface {
    pub fn word(self) -> &'static str {
        match self {
            Self::Rest => "rest",
            Self::Mcp => "mcp",
            Self::Cli => "cli",
            Self::AgentTools => "agent-tools",
        }
    }

    pub fn of(op: &Descriptor) -> Interfaces {
        let served = [
            op.rest().map(|_| Self::Rest),
            op.mcp_tool().map(|_| Self::Mcp),
            op.command().map(|_| Self::Cli),
        ];
        served.into_iter().flatten().collect()
    }
}

/// Records the changes to one part of the contract.
pub struct Entry<'e> {
    subject: Subject,
    operations: Vec<String>,
    served: Both<Interfaces>,
    model: &'e Model,
    changes: &'e mut Vec<Change>,
}

impl<'e> Entry<'e> {
    pub fn new(
        subject: Subject,
        reached: &[&Descriptor],
        model: &'e Model,
        changes: &'e mut Vec<Change>,
    ) -> Self {
        let new: Interfaces = reached.iter().flat_map(|op| Interface::of(op)).collect();
        Self {
            subject,
            operations: reached.iter().map(|op| op.id.clone()).collect(),
            served: Both {
                old: new.clone(),
                new,
            },
            model,
            changes,
        }
    }

    pub fn of(op: &Descriptor, model: &'e Model, changes: &'e mut Vec<Change>) -> Self {
        Self::new(Subject::Operation(op.id.clone()), &[op], model, changes)
    }

    pub fn served_before(&mut self, old: &Descriptor) {
        self.served.old = Interface::of(old);
    }

    /// A change on every interface. What breaks, breaks only where there were callers.
    pub fn add(&mut self, class: Class, code: &'static str, pointer: &str, message: String) {
        let Both { old, new } = &self.served;
        let served = new.iter().copied();
        let on = served.filter(|it| class != Class::Breaking || old.contains(it));
        self.add_on(&on.collect::<Vec<_>>(), class, code, pointer, message);
    }

    pub fn add_on(
        &mut self,
        interfaces: &[Interface],
        class: Class,
        code: &'static str,
        pointer: &str,
        message: String,
    ) {
        self.changes.push(Change {
            class,
            code,
            subject: self.subject.clone(),
            message,
            operations: self.operations.clone(),
            interfaces: interfaces.iter().copied().collect(),
            location: self.model.origins.locate(&self.subject, pointer),
        });
    }

    /// Reports each key of an object that differs and that no rule has `judged`.
    pub(super) fn rest(
        &mut self,
        objects: Both<&Value>,
        pointer: &str,
        judged: &[&str],
        wording: &[&str],
    ) {
        let both = [objects.old, objects.new].into_iter();
        let keys = both.filter_map(Value::as_object).flat_map(|it| it.keys());
        for key in keys.collect::<BTreeSet<_>>() {
            if judged.contains(&key.as_str()) || !objects.map(|it| it.get(key)).differ() {
                continue;
            }
            let (pointer, name) = (format!("{pointer}/{}", pointer_step(key)), code(key));
            if key.starts_with("x-") || wording.contains(&key.as_str()) {
                let message = format!("changes its {name}");
                self.add(Class::Compatible, "wording-changed", &pointer, message);
            } else {
                let message = format!("changes its {name}, which no rule of opgen judges");
                self.add(Class::Risky, "unjudged-change", &pointer, message);
            }
        }
    }
}

/// A user's text in backticks, on one line, short, and with no backtick of its own.
pub fn code(text: &str) -> String {
    match text.trim() {
        "" => format!("`{:?}`", excerpt(text, 20)),
        _ => format!("`{}`", excerpt(text, 120).replace('`', "\\u{60}")),
    }
}

/// The first few of some texts, each in backticks.
pub fn codes(texts: &[impl AsRef<str>]) -> String {
    let named = texts.iter().take(MOST_NAMED).map(|it| code(it.as_ref()));
    let more = texts.len().checked_sub(MOST_NAMED).filter(|more| *more > 0);
    let all: Vec<_> = named.chain(more.map(|n| format!("{n} more"))).collect();
    series(&all, "and")
}

/// As in "a, b and c".
pub fn series(items: &[String], word: &str) -> String {
    match items {
        [most @ .., last] if !most.is_empty() => format!("{} {word} {last}", most.join(", ")),
        _ => items.concat(),
    }
}

/// One text for all the spellings of a JSON value.
pub fn canonical(value: &Value) -> String {
    match value {
        Value::Number(number) if number.is_f64() => match number.as_f64() {
            Some(float) if float.fract() == 0.0 && float.abs() < 1e30 => {
                (float as i128).to_string()
            }
            _ => number.to_string(),
        },
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(canonical).collect();
            format!("[{}]", items.join(","))
        }
        Value::Object(members) => {
            let member = |(key, it): (&String, _)| format!("{key:?}:{}", canonical(it));
            let mut members: Vec<_> = members.iter().map(member).collect();
            members.sort();
            format!("{{{}}}", members.join(","))
        }
        _ => value.to_string(),
    }
}
