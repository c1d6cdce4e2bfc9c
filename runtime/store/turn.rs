//! Whom a transaction takes turns with, and how soon its turn comes.

#[derive(Clone)]
pub(crate) struct Turn {
    pub(super) scope: Scope,
    pub(super) purpose: Purpose,
}

#[derive(Clone, PartialEq)]
pub(super) enum Scope {
    Whole,
    /// No two groups hold one `lock`. Within a group, the transactions of one `topic` run in order.
    Part {
        lock: String,
        topic: String,
    },
    Nothing,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    /// It goes before all that waits.
    Finish,
    /// It is refused when the store is nearly full.
    Admit,
    Other,
}

impl Turn {
    pub(super) fn new(scope: Scope) -> Self {
        let purpose = Purpose::Other;
        Self { scope, purpose }
    }

    /// It overlaps no other and holds up every server, so it is for what is rare.
    pub fn whole() -> Self {
        Self::new(Scope::Whole)
    }

    /// It takes turns with the others about `topic`, such as a table, and holds up no caller.
    pub fn about(topic: &str) -> Self {
        let (lock, topic) = (topic.to_owned(), topic.to_owned());
        Self::new(Scope::Part { lock, topic })
    }

    /// It waits for no turn, and has a connection to itself.
    pub fn for_leases() -> Self {
        Self::new(Scope::Nothing)
    }

    /// For one of an owner that reads and changes only the run with this key or id. It then runs
    /// beside the owner's others. If two add one key, the group fails and they go alone.
    pub fn only(mut self, run: &str) -> Self {
        if let Scope::Part { topic, .. } = &mut self.scope {
            topic.extend(["\n", run]);
        }
        self
    }

    /// For one that records what a handler has done.
    pub fn finishing(mut self) -> Self {
        self.purpose = Purpose::Finish;
        self
    }

    /// For one that takes on new work.
    pub fn admitting(mut self) -> Self {
        self.purpose = Purpose::Admit;
        self
    }

    pub(super) fn lock(&self) -> Option<&str> {
        match &self.scope {
            Scope::Part { lock, .. } => Some(lock),
            Scope::Whole | Scope::Nothing => None,
        }
    }
}
