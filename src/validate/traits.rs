//! The traits that records define, and those that an operation or a trait uses.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::names::is_id;
use super::read::every;
use super::report::Report;
use super::schema::Types;
use crate::diagnostic::{Code, Location, quote};
use crate::load::{Entry, Node};

/// How many traits one `use` may bring, through others too.
const MOST_USED: usize = 64;

/// Names of traits, each after those that it uses.
type Reach = Vec<Arc<str>>;

#[derive(Default)]
pub(super) struct Traits {
    pub written: BTreeMap<Arc<str>, Entry>,
    /// Each trait's, with itself last. `None` if it or one that it uses has an error.
    reach: BTreeMap<Arc<str>, Option<Reach>>,
    /// Those that some operation has.
    pub used: BTreeSet<Arc<str>>,
}

/// A trait as one operation has it.
pub(super) struct Used<'a> {
    pub entry: &'a Entry,
    /// The item of the operation's `use` that brings it.
    pub by: &'a Location,
    /// The traits that it uses, and so overrides.
    pub over: &'a [Arc<str>],
}

impl Traits {
    pub fn read(entries: &[&Entry], types: &Types, report: &mut Report) -> Self {
        let mut traits = Self::default();
        for &entry in entries {
            if let Some(first) = traits.written.get(&entry.key) {
                let message = format!("the trait {} is defined twice", quote(&entry.key));
                let help = "rename or remove one: all the files share their definitions";
                let found = report.add(Code::DuplicateDefinition, &entry.at, message, help);
                found.also(&first.at, "first defined here");
                continue;
            }
            traits.written.insert(Arc::clone(&entry.key), entry.clone());
        }
        for entry in traits.written.clone().values() {
            traits.resolve(entry, &mut Vec::new(), types, report);
        }
        traits
    }

    /// The traits that an operation's `use` brings, each after those that it uses.
    pub fn of<'a>(
        &'a mut self,
        list: &'a Node,
        types: &Types,
        report: &mut Report,
    ) -> Option<Vec<Used<'a>>> {
        let all = self.listed(list, &mut Vec::new(), types, report)?;
        self.used
            .extend(all.iter().map(|(name, _)| Arc::clone(name)));
        let this = &*self;
        let used = all.into_iter().map(|(name, by)| {
            let (_, over) = this.reach.get(&name)?.as_ref()?.split_last()?;
            let entry = this.written.get(&name)?;
            Some(Used { entry, by, over })
        });
        used.collect()
    }

    /// `way` holds the traits that are being resolved.
    fn resolve(
        &mut self,
        entry: &Entry,
        way: &mut Vec<Entry>,
        types: &Types,
        report: &mut Report,
    ) -> Option<Reach> {
        if let Some(known) = self.reach.get(&entry.key) {
            return known.clone();
        }
        let is_sound = check(entry, report);
        way.push(entry.clone());
        let used = match entry.value.get("use") {
            Some(list) => self.listed(list, way, types, report),
            None => Some(Vec::new()),
        };
        way.pop();
        let names = is_sound
            .and(used)
            .map(|it| it.into_iter().map(|(name, _)| name));
        let reach = names.map(|it| it.chain([Arc::clone(&entry.key)]).collect());
        self.reach.insert(Arc::clone(&entry.key), reach.clone());
        reach
    }

    fn listed<'n>(
        &mut self,
        list: &'n Node,
        way: &mut Vec<Entry>,
        types: &Types,
        report: &mut Report,
    ) -> Option<Vec<(Arc<str>, &'n Location)>> {
        let mut all = Vec::<(Arc<str>, _)>::new();
        every::<_, ()>(report.names(list)?.into_iter().map(|(name, at)| {
            let entry = self.named(name, at, types, report)?;
            if !self.reach.contains_key(name)
                && let Some(start) = way.iter().position(|it| it.key == entry.key)
            {
                return refuse_cycle(&way[start..], at, report);
            }
            if way.len() > MOST_USED {
                return refuse_many(list, report);
            }
            for name in self.resolve(&entry, way, types, report)? {
                if all.len() <= MOST_USED && !all.iter().any(|(known, _)| *known == name) {
                    all.push((name, at));
                }
            }
            Some(())
        }))?;
        match all.len() > MOST_USED {
            true => refuse_many(list, report),
            false => Some(all),
        }
    }

    fn named(
        &self,
        name: &str,
        at: &Location,
        types: &Types,
        report: &mut Report,
    ) -> Option<Entry> {
        if !self.written.contains_key(name) && !types.may_hide(name) {
            let otherwise = "define it under `traits` in a document with no `id`";
            let help = report.suggest(name, self.written.keys().map(|it| &**it), otherwise);
            report.add(
                Code::UnknownTrait,
                at,
                format!("there is no trait {}", quote(name)),
                help,
            );
        }
        self.written.get(name).cloned()
    }
}

/// Its keys and values are judged as those of each operation that has it.
fn check(entry: &Entry, report: &mut Report) -> Option<()> {
    if !is_id(&entry.key) {
        let help = "use letters, digits, `_` and `-`, with a letter first, as in `paid_write`";
        report.invalid_name::<()>(&entry.key, &entry.at, "a trait's name", help);
    }
    report.map(&entry.value)?;
    let Some(id) = entry.value.entry("id") else {
        return Some(());
    };
    let (message, help) = ("a trait can't give an `id`", "write it in each operation");
    report.refuse(Code::UnknownKey, &id.at, message, help)
}

fn refuse_cycle<T>(cycle: &[Entry], at: &Location, report: &mut Report) -> Option<T> {
    let names = cycle.iter().chain(cycle.first()).map(|it| quote(&it.key));
    let message = format!(
        "a trait uses itself: {}",
        Vec::from_iter(names).join(" uses ")
    );
    let help = "move what they share into another trait, and have each use that one";
    let found = report.add(Code::ReferenceCycle, at, message, help);
    found.also(&cycle.first()?.at, "the cycle starts here");
    None
}

fn refuse_many<T>(list: &Node, report: &mut Report) -> Option<T> {
    let message = format!("this brings more than {MOST_USED} traits");
    report.refuse(
        Code::LimitExceeded,
        &list.at,
        message,
        "join some of them into one",
    )
}
