//! The order of a plan's nodes, and how far each has come.

use std::collections::{HashMap, HashSet};

use crate::TaskStatus;
use crate::store::Node;

/// The nodes that no cycle holds up, each after those that it depends on.
fn in_order(nodes: &[Node]) -> Vec<&Node> {
    let (mut order, mut placed) = (Vec::new(), HashSet::new());
    loop {
        let before = order.len();
        for node in nodes {
            if !placed.contains(&node.id) && node.depends_on.iter().all(|it| placed.contains(it)) {
                placed.insert(&node.id);
                order.push(node);
            }
        }
        if order.len() == before {
            return order;
        }
    }
}

/// The ids along a cycle, with the first once more at the end. Each dependency must exist.
pub(super) fn cycle(nodes: &[Node]) -> Option<Vec<&str>> {
    let free: HashSet<_> = in_order(nodes).into_iter().map(|it| &it.id).collect();
    let held = || nodes.iter().filter(|it| !free.contains(&it.id));
    let (mut node, mut path) = (held().next()?, Vec::new());
    while !path.contains(&node.id.as_str()) {
        path.push(node.id.as_str());
        node = held().find(|it| node.depends_on.contains(&it.id))?;
    }
    path.push(&node.id);
    Some(path.into_iter().skip_while(|id| *id != node.id).collect())
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Progress<'a> {
    /// Something that it depends on has not ended.
    Pending,
    /// Its turn has come, and it has no run yet.
    Ready,
    Started(TaskStatus),
    /// It will never start, because of this node, or else because the plan was cancelled.
    Skipped(Option<&'a str>),
}

impl Progress<'_> {
    pub const SUCCEEDED: Self = Self::Started(TaskStatus::Succeeded);

    pub fn has_ended(self) -> bool {
        use TaskStatus::{Cancelled, Failed, Succeeded};
        matches!(
            self,
            Self::Skipped(_) | Self::Started(Succeeded | Failed | Cancelled)
        )
    }
}

/// By node. `started` has the status of each that has a run.
pub(super) fn progress<'a>(
    nodes: &'a [Node],
    started: &HashMap<String, TaskStatus>,
    cancelled: bool,
) -> HashMap<&'a str, Progress<'a>> {
    let mut all: HashMap<&str, Progress> = HashMap::new();
    for node in in_order(nodes) {
        let before = (node.depends_on.iter()).filter_map(|it| all.get_key_value(it.as_str()));
        let mut unmet = before.filter(|(_, it)| **it != Progress::SUCCEEDED);
        let stopped = unmet.clone().find_map(|(id, it)| match it {
            Progress::Skipped(cause) => Some(*cause),
            it => it.has_ended().then_some(Some(*id)),
        });
        let own = match (started.get(&node.id), stopped) {
            (Some(status), _) => Progress::Started(*status),
            (None, Some(cause)) => Progress::Skipped(cause),
            (None, None) if cancelled => Progress::Skipped(None),
            (None, None) if unmet.next().is_some() => Progress::Pending,
            (None, None) => Progress::Ready,
        };
        all.insert(&node.id, own);
    }
    all
}
