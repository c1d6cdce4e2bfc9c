//! Which operation of the earlier contract each one continues, whatever they are called.

use std::collections::{BTreeSet, HashMap};

use opgen::hosted::{Found, Routes};

use super::Both;
use super::change::code;
use crate::model::{Contract, Descriptor, template};

/// What two operations have in common. The strongest comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Tie {
    Id,
    Formerly,
    Route,
    Tool,
    Command,
}

/// Places among the operations of each contract.
pub(super) type Pair = (Tie, Both<usize>);

#[derive(Default)]
pub(super) struct Pairing {
    /// No operation is in two of these.
    pub same: Vec<Pair>,
    /// The other ties. What reached the old one that way now reaches the new one.
    pub taken_over: Vec<Pair>,
}

impl Tie {
    pub fn noun(self) -> &'static str {
        match self {
            Self::Id | Self::Formerly => "id",
            Self::Route => "route",
            Self::Tool => "tool",
            Self::Command => "command",
        }
    }

    pub fn clause(self, old: &Descriptor) -> String {
        format!("takes over the {} of {}", self.noun(), code(&old.id))
    }
}

/// The names by which a caller or a stored call reaches an operation.
fn names(op: &Descriptor) -> impl Iterator<Item = (Tie, String)> {
    let route = op.rest().map(|it| {
        (
            Tie::Route,
            format!("{} {}", it.method.word(), template::outline(&it.path)),
        )
    });
    let tool = op.agent_tool().map(|name| (Tie::Tool, name));
    let command = op.command().map(|cli| (Tie::Command, cli.path.join(" ")));
    op.ids()
        .map(|id| (Tie::Formerly, id.clone()))
        .chain([route, tool, command].into_iter().flatten())
}

pub(super) fn of(contracts: Both<&Contract>) -> Pairing {
    let Both { old, new } = contracts.map(|it| &it.operations);
    let mut known = HashMap::<_, Vec<usize>>::new();
    for (at, op) in old.iter().enumerate() {
        names(op).for_each(|name| known.entry(name).or_default().push(at));
    }
    let mut ties = Vec::new();
    for (is, op) in new.iter().enumerate() {
        for name in names(op) {
            for &was in known.get(&name).into_iter().flatten() {
                ties.push((
                    if old[was].id == op.id {
                        Tie::Id
                    } else {
                        name.0
                    },
                    is,
                    was,
                ));
            }
        }
    }
    ties.sort();
    let (mut pairing, mut seen) = (Pairing::default(), BTreeSet::new());
    let (mut old_paired, mut new_paired) = (BTreeSet::new(), BTreeSet::new());
    for (tie, new, old) in ties
        .into_iter()
        .filter(|(_, new, old)| seen.insert((*new, *old)))
    {
        if old_paired.contains(&old) || new_paired.contains(&new) {
            pairing.taken_over.push((tie, Both { old, new }));
        } else {
            old_paired.insert(old);
            new_paired.insert(new);
            pairing.same.push((tie, Both { old, new }));
        }
    }
    let (gone, come) = (left(old, &old_paired), left(new, &new_paired));
    let onward = reaching(&gone, &come).map(|(old, new)| (new, old));
    for (new, old) in BTreeSet::from_iter(onward.chain(reaching(&come, &gone))) {
        if !seen.contains(&(new, old)) {
            pairing.taken_over.push((Tie::Route, Both { old, new }));
        }
    }
    pairing
}

/// The method and the path of each operation that has no partner, in its place.
type Left<'a> = Vec<Option<(&'a str, &'a str)>>;

fn left<'a>(operations: &'a [Descriptor], paired: &BTreeSet<usize>) -> Left<'a> {
    let routes = operations.iter().enumerate().map(|(at, op)| {
        let rest = op.rest().filter(|_| !paired.contains(&at))?;
        Some((rest.method.word(), rest.path.as_str()))
    });
    routes.collect()
}

/// Each of `from`, with the one of `to` that would answer its URLs, as `/a/{x}` does `/a/b`.
fn reaching<'a>(from: &'a Left, to: &Left) -> impl Iterator<Item = (usize, usize)> + use<'a> {
    let routes = Routes::of(to.iter().copied());
    from.iter().enumerate().filter_map(move |(at, route)| {
        let (method, path) = (*route)?;
        match routes.find(
            method,
            &template::fill(path, str::to_owned, |_, _| "~".into()),
        ) {
            Found::Operation { index, .. } => Some((at, index)),
            _ => None,
        }
    })
}
