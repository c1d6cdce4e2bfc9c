//! What a sound rule is warned of.

use indexmap::IndexSet;

use super::mistake::Mistake;
use super::shape::Shape;
use crate::diagnostic::{Code, quote};
use crate::model::Kinds;

/// A test anywhere in the rule is taken to guard each use of its field.
#[derive(Default)]
pub(super) struct Doubts {
    /// The paths that are used and may be so, and those that are tested for it.
    pub absent: (IndexSet<String>, IndexSet<String>),
    pub null: (IndexSet<String>, IndexSet<String>),
    /// Comparisons that never hold, in a rule that may well work without them.
    pub idle: Vec<Mistake>,
}

impl Doubts {
    /// Notes a use that fails on `null`.
    pub fn used(&mut self, shape: &Shape) {
        let may_be_null = shape.kinds != Kinds::ANY && shape.kinds.has(Kinds::NULL);
        self.null
            .0
            .extend(shape.path.clone().filter(|_| may_be_null));
    }

    pub fn warnings(self) -> Vec<(Code, Mistake)> {
        let absent = self.absent.0.difference(&self.absent.1).map(|path| {
            let help = format!(
                "test it first with `has({path})`, or make it required, or give it a default"
            );
            Mistake::new(
                format!(
                    "this rule reads {}, and denies a call that leaves it out",
                    quote(path)
                ),
                help,
            )
        });
        let null = self.null.0.difference(&self.null.1).map(|path| {
            Mistake::new(
                format!(
                    "this rule uses {}, and denies a call in which that is null",
                    quote(path)
                ),
                format!("test it first with `{path} != null`"),
            )
        });
        let unguarded = absent.chain(null).map(|it| (Code::UnguardedRule, it));
        self.idle
            .into_iter()
            .map(|it| (Code::DeadRule, it))
            .chain(unguarded)
            .collect()
    }
}
