//! Whether any call can meet a condition. Where that can't be told, one can.

use std::cmp::Ordering;
use std::rc::Rc;

use indexmap::IndexMap;
use serde_json::Value;

/// How many choices of values are tried.
const MOST_TRIALS: usize = 20_000;
/// Beyond this, a float no longer tells neighbours apart.
const EXACT: f64 = (1u64 << 52) as f64;

/// As much of a condition as is about single values and what they are compared with.
#[derive(Clone, Default)]
pub(super) enum Claim {
    #[default]
    Unknown,
    Fixed(bool),
    /// That the subject stands to the value in one of these ways.
    Compares(Rc<Subject>, &'static [Ordering], Value),
    Not(Box<Claim>),
    All(Vec<Claim>),
    Any(Vec<Claim>),
}

/// A part of a call.
pub(super) struct Subject {
    pub path: String,
    pub listed: Option<Vec<Value>>,
    pub range: (f64, f64),
    pub is_whole: bool,
    /// Whether it can be anything but a number.
    pub may_be_other: bool,
}

pub(super) fn is_possible(claim: &Claim) -> bool {
    let mut subjects = IndexMap::new();
    claim.gather(&mut subjects);
    let choices: IndexMap<&str, Vec<Value>> = subjects
        .into_iter()
        .map(|(path, (subject, met))| (path, subject.trials(&met)))
        .collect();
    let count = choices
        .values()
        .fold(1usize, |count, it| count.saturating_mul(it.len()));
    let may_hold = |mut number: usize| {
        let chosen = choices.iter().map(|(path, values)| {
            let value = &values[number % values.len()];
            number /= values.len();
            (*path, value)
        });
        claim.holds(&chosen.collect()) != Some(false)
    };
    count == 0 || count > MOST_TRIALS || (0..count).any(may_hold)
}

impl Subject {
    /// A value from each stretch in which no comparison changes.
    fn trials(&self, met: &[&Value]) -> Vec<Value> {
        if let Some(listed) = &self.listed {
            return listed.clone();
        }
        let (least, most) = self.range;
        let points = met
            .iter()
            .filter_map(|it| it.as_f64())
            .chain([least, most, 0.0])
            .filter(|it| it.is_finite());
        let near = points.flat_map(|it| match self.is_whole {
            true => [it.ceil() - 1.0, it.round(), it.floor() + 1.0],
            false => [it.next_down(), it, it.next_up()],
        });
        let numbers = near
            .filter(|it| (least..=most).contains(it))
            .map(Value::from);
        let others = met
            .iter()
            .filter(|it| !it.is_number())
            .copied()
            .cloned()
            .chain([Value::Array(Vec::new())]);
        numbers
            .chain(others.filter(|_| self.may_be_other))
            .collect()
    }
}

impl Claim {
    fn gather<'c>(&'c self, found: &mut IndexMap<&'c str, (&'c Subject, Vec<&'c Value>)>) {
        match self {
            Self::Unknown | Self::Fixed(_) => {}
            Self::Compares(subject, _, value) => found
                .entry(&subject.path)
                .or_insert((subject, Vec::new()))
                .1
                .push(value),
            Self::Not(inner) => inner.gather(found),
            Self::All(parts) | Self::Any(parts) => parts.iter().for_each(|it| it.gather(found)),
        }
    }

    fn holds(&self, chosen: &IndexMap<&str, &Value>) -> Option<bool> {
        // One part that gives `decisive` settles it.
        let joined = |parts: &[Self], decisive: bool| {
            let each = Vec::from_iter(parts.iter().map(|it| it.holds(chosen)));
            match each.contains(&Some(decisive)) {
                true => Some(decisive),
                false => (!each.contains(&None)).then_some(!decisive),
            }
        };
        match self {
            Self::Unknown => None,
            Self::Fixed(it) => Some(*it),
            Self::Not(inner) => inner.holds(chosen).map(|it| !it),
            Self::All(parts) => joined(parts, false),
            Self::Any(parts) => joined(parts, true),
            Self::Compares(subject, ways, other) => {
                let own = *chosen.get(subject.path.as_str())?;
                match (own.as_f64(), other.as_f64()) {
                    (_, Some(other)) if other.abs() > EXACT => None,
                    (Some(own), Some(other)) => Some(ways.contains(&own.partial_cmp(&other)?)),
                    _ if *ways == [Ordering::Equal] => Some(own == other),
                    // With a value that is no number, the rule fails and does not match.
                    (None, Some(_)) => Some(false),
                    (_, None) => None,
                }
            }
        }
    }
}
