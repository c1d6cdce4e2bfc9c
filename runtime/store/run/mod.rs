//! A run: a call that keeps state, from its admission to its answer. Its states are all here.
//!
//! ```text
//!     ┌───────── wait_for ───────▶ AwaitingApproval ─ end ─┐
//!     │   ┌────── queue ────────────┘                      │
//!   Queued ── begin_attempt ──▶ Running ─────── end ───────┤
//!     │ │ ◀────── queue ────────┘  │ await_recovery        │
//!     │ └─── await_recovery ───▶ Recovering ─── end ───────┤
//!     └─ follow ─▶ Following ────────────────── end ──▶ Ended
//! ```
//!
//! An unknown outcome is settled by ending the run once more.
//! A run is changed only in a transaction that has read it afresh, and then saved.

mod due;
mod rows;

use std::time::Duration;

pub(crate) use due::Due;
pub(super) use rows::IS_UNKNOWN;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::digest::new_id;
use super::owner::Owner;
use super::time::Time;
use crate::app::{self, Trace};
use crate::calls::Parent;
use crate::{Caller, CallerKind, Problem, TaskStatus};

#[derive(Clone)]
pub(crate) struct Run {
    pub id: String,
    pub role: Role,
    pub operation: String,
    pub owner: Owner,
    pub kind: CallerKind,
    pub credential: String,
    pub key: Option<String>,
    /// Of the request that began it.
    pub request_id: String,
    pub trace: Option<Trace>,
    pub hashes: Hashes,
    /// What its record said, since a later contract may lack the operation.
    pub mutation: bool,
    pub receipted: bool,
    pub created_at: Time,
    /// When it was last saved, and what the handler of its running attempt has last said.
    pub changed_at: Time,
    pub reported: Option<app::Progress>,
    pub price: u64,
    pub approval_id: Option<String>,
    pub approver: Option<String>,
    /// The call that enqueued it, and the end of its delay.
    pub parent: Option<Parent>,
    pub not_before: Option<Time>,
    progress: Progress,
}

#[derive(Clone, PartialEq)]
pub(crate) enum Role {
    /// Its caller waits for the answer.
    Call,
    Task,
    /// The task that applies this plan. It has no handler, and follows its nodes.
    Plan(String),
    /// A task that is a plan's node.
    Node {
        plan: String,
        node: String,
    },
}

/// Of the input as it came, with its defaults, and with its `writeOnly` values hidden too.
#[derive(Clone, Default)]
pub(crate) struct Hashes {
    pub sent: String,
    pub filled: String,
    pub shown: String,
    /// Whether they are of its numbers as they were written, and not of the nearest floats.
    pub exact: bool,
}

#[derive(Clone)]
struct Progress {
    state: State,
    /// How often a handler was started. Only the latest attempt can record a result.
    attempt: u32,
    /// How many of those attempts do not count against it.
    spared: u32,
    /// How many of them in a row ended with the death of their process.
    deaths: u32,
    /// Whether an attempt may have had an effect that no result accounts for.
    uncertain: bool,
    cancel_requested: bool,
    /// Whether every attempt was by a server with the operation's recovery. A handler from before
    /// that left nothing by which a recovery could know of its effect.
    recoverable: bool,
    /// Whether the policy has let a task's handler start.
    admitted: bool,
    /// Whether a recoverable attempt has set out to enqueue a job.
    has_jobs: bool,
    /// The credits that are reserved for it.
    held: u64,
}

#[derive(Clone)]
enum State {
    Queued {
        due: Time,
    },
    AwaitingApproval {
        until: Time,
    },
    Running {
        lease: Time,
        excuse: Excuse,
    },
    /// No further attempt is made. The application is to say what came of them.
    Recovering {
        due: Time,
        tries: u32,
    },
    Following {
        awaits_approval: bool,
    },
    Ended {
        status: TaskStatus,
        answer: Recorded,
        receipt_id: Option<String>,
        at: Time,
    },
}

/// Why a running attempt does not count if its process dies.
#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Excuse {
    #[default]
    None,
    /// Another task in the process may be to blame.
    Crowded,
    /// The process was told to stop.
    Stopping,
}

/// After this many deaths in a row a task is a suspect.
const SUSPICIOUS: u32 = 2;

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Recorded {
    Output(Value),
    Problem(Problem),
}

impl Progress {
    fn queued(due: Time) -> Self {
        Self {
            state: State::Queued { due },
            attempt: 0,
            spared: 0,
            deaths: 0,
            uncertain: false,
            cancel_requested: false,
            recoverable: false,
            admitted: false,
            has_jobs: false,
            held: 0,
        }
    }
}

/// The transitions.
impl Run {
    /// A free read with no key, which is due at once.
    pub fn new(role: Role, operation: &str, caller: &Caller, now: Time) -> Self {
        Self {
            id: new_id(if role == Role::Call { "call" } else { "task" }),
            role,
            operation: operation.to_owned(),
            owner: Owner::of(caller),
            kind: caller.kind(),
            credential: caller.credential_id().to_owned(),
            key: None,
            request_id: String::new(),
            trace: caller.trace.clone(),
            changed_at: now,
            reported: None,
            hashes: Hashes::default(),
            mutation: false,
            receipted: false,
            created_at: now,
            price: 0,
            approval_id: None,
            approver: None,
            parent: None,
            not_before: None,
            progress: Progress::queued(now),
        }
    }

    /// Another run of the same caller and request, which is due at once.
    pub fn beget(&self, id: String, role: Role, now: Time) -> Self {
        Self {
            id,
            role,
            created_at: now,
            changed_at: now,
            reported: None,
            progress: Progress::queued(now),
            ..self.clone()
        }
    }

    pub fn queue(&mut self, due: Time) {
        (self.progress.state, self.progress.deaths) = (State::Queued { due }, 0);
    }

    /// It holds no credits meanwhile.
    pub fn wait_for(&mut self, approval_id: String, until: Time) {
        self.approval_id = Some(approval_id);
        (self.progress.state, self.progress.held) = (State::AwaitingApproval { until }, 0);
    }

    pub fn hold_price(&mut self) {
        self.progress.held = self.price;
    }

    /// Before each attempt: whether its server has the operation's recovery.
    pub fn note_recovery(&mut self, has_recovery: bool) {
        let progress = &mut self.progress;
        progress.recoverable = has_recovery && (progress.attempt == 0 || progress.recoverable);
    }

    pub fn admit(&mut self) {
        self.progress.admitted = true;
    }

    pub fn note_job(&mut self) {
        self.progress.has_jobs = true;
    }

    pub fn begin_attempt(&mut self, lease: Time, excuse: Excuse) {
        self.progress.attempt += 1;
        self.reported = None;
        self.progress.state = State::Running { lease, excuse };
    }

    /// The attempt that has just ended does not count.
    pub fn spare(&mut self) {
        self.progress.spared = (self.progress.spared + 1).min(self.progress.attempt);
    }

    /// The attempt's lease has run out.
    pub fn lapse(&mut self) {
        if let State::Running { excuse, .. } = self.progress.state {
            if excuse != Excuse::None {
                self.spare();
            }
            self.progress.deaths += u32::from(excuse != Excuse::Stopping);
            self.progress.uncertain |= self.progress.admitted;
        }
    }

    /// The running attempt has finished a step. The task is half done, and no attempt so far counts.
    pub fn advance(&mut self, lease: Time) {
        if let State::Running { excuse, .. } = self.progress.state {
            (self.progress.spared, self.progress.deaths) = (self.progress.attempt, 0);
            self.progress.state = State::Running { lease, excuse };
            self.doubt();
        }
    }

    /// It counts as an attempt, so that none before it can record a result.
    pub fn await_recovery(&mut self, due: Time) {
        self.progress.attempt += 1;
        (self.progress.state, self.reported) = (State::Recovering { due, tries: 0 }, None);
        self.doubt();
    }

    /// Counts a try of its recovery. Unless that ends the run, the next is `due`.
    pub fn begin_recovery(&mut self, due: Time) {
        let tries = self.recoveries().unwrap_or(0) + 1;
        self.progress.state = State::Recovering { due, tries };
    }

    /// The application or the operator says that no attempt has had an effect, or will. The key is free.
    pub fn dismiss(&mut self) {
        (self.progress.uncertain, self.key) = (false, None);
    }

    /// A plan's task awaits approval exactly while one of its nodes does.
    pub fn follow(&mut self, awaits_approval: bool) {
        self.progress.state = State::Following { awaits_approval };
    }

    /// An attempt has ended with no word of its effect.
    pub fn doubt(&mut self) {
        self.progress.uncertain = true;
    }

    pub fn request_cancel(&mut self) {
        self.progress.cancel_requested = true;
    }

    /// `succeeded` is not in the answer, since a secret's is a problem. It is `unknown` if nothing
    /// says what the handler did.
    pub fn end(
        &mut self,
        (succeeded, unknown): (bool, bool),
        answer: Recorded,
        receipt_id: Option<String>,
        at: Time,
    ) {
        let status = match succeeded {
            true => TaskStatus::Succeeded,
            false if self.is_cancel_requested() && !unknown => TaskStatus::Cancelled,
            false => TaskStatus::Failed,
        };
        self.progress.state = State::Ended {
            status,
            answer,
            receipt_id,
            at,
        };
        (self.progress.uncertain, self.progress.held) = (unknown && self.mutation, 0);
    }
}

impl Run {
    pub fn is_task(&self) -> bool {
        self.role != Role::Call
    }

    /// The plan that it applies or is a node of.
    pub fn plan_id(&self) -> Option<&str> {
        match &self.role {
            Role::Plan(plan) | Role::Node { plan, .. } => Some(plan),
            Role::Call | Role::Task => None,
        }
    }

    pub fn node_id(&self) -> Option<&str> {
        match &self.role {
            Role::Node { node, .. } => Some(node),
            Role::Call | Role::Task | Role::Plan(_) => None,
        }
    }

    pub fn status(&self) -> TaskStatus {
        match self.progress.state {
            State::Queued { .. } => TaskStatus::Queued,
            State::AwaitingApproval { .. }
            | State::Following {
                awaits_approval: true,
            } => TaskStatus::AwaitingApproval,
            State::Running { .. } | State::Recovering { .. } | State::Following { .. } => {
                TaskStatus::Running
            }
            State::Ended { status, .. } => status,
        }
    }

    /// When it next needs a worker: its turn, its recovery, or the end of its lease or of its approval.
    pub fn due_at(&self) -> Option<Time> {
        match self.progress.state {
            State::Queued { due: at }
            | State::AwaitingApproval { until: at }
            | State::Running { lease: at, .. }
            | State::Recovering { due: at, .. } => Some(at),
            State::Following { .. } | State::Ended { .. } => None,
        }
    }

    /// Once it has ended: its answer, and the id of its receipt.
    pub fn ending(&self) -> Option<(&Recorded, Option<&str>)> {
        match &self.progress.state {
            State::Ended {
                answer, receipt_id, ..
            } => Some((answer, receipt_id.as_deref())),
            _ => None,
        }
    }

    pub fn ended_at(&self) -> Option<Time> {
        match self.progress.state {
            State::Ended { at, .. } => Some(at),
            _ => None,
        }
    }

    /// While it awaits its recovery, how often that was tried.
    pub fn recoveries(&self) -> Option<u32> {
        match self.progress.state {
            State::Recovering { tries, .. } => Some(tries),
            _ => None,
        }
    }

    pub fn is_recovering(&self) -> bool {
        self.recoveries().is_some()
    }

    /// Whether its recovery is yet to be asked before its outcome counts as unknown.
    pub fn has_recovery_left(&self) -> bool {
        self.progress.recoverable && !self.is_recovering()
    }

    /// Whether the attempt of this number is the one that may record something.
    pub fn is_at(&self, attempt: u32) -> bool {
        matches!(self.progress.state, State::Running { .. }) && self.progress.attempt == attempt
    }

    pub fn is_admitted(&self) -> bool {
        self.progress.admitted
    }

    pub fn has_jobs(&self) -> bool {
        self.progress.has_jobs
    }

    pub fn has_ended(&self) -> bool {
        self.ending().is_some()
    }

    /// Whether a handler is at work, or one may have had an effect. Only a handler can stop it then.
    pub fn may_be_half_done(&self) -> bool {
        self.is_uncertain() || self.status() == TaskStatus::Running
    }

    pub fn attempt(&self) -> u32 {
        self.progress.attempt
    }

    /// The attempts that count against its limit.
    pub fn spent(&self) -> u32 {
        self.progress.attempt.saturating_sub(self.progress.spared)
    }

    /// If it is a suspect in its next attempt, how long it is watched. That grows, since a task may
    /// take long to end its process.
    pub fn trial(&self, lease: Duration) -> Option<Duration> {
        let dying = matches!(self.progress.state, State::Running { excuse, .. } if excuse != Excuse::Stopping);
        let further = (self.progress.deaths + u32::from(dying)).checked_sub(SUSPICIOUS)?;
        Some(lease.saturating_mul(2 << further.min(20)))
    }

    pub fn is_uncertain(&self) -> bool {
        self.progress.uncertain
    }

    pub fn is_cancel_requested(&self) -> bool {
        self.progress.cancel_requested
    }

    /// What it has cost: its price, once it has succeeded or may have had an effect.
    pub fn charged(&self) -> u64 {
        match self.status() == TaskStatus::Succeeded || self.is_unknown() {
            true => self.price,
            false => 0,
        }
    }

    /// Whether it has ended, and nobody can say yet if it had an effect.
    pub fn is_unknown(&self) -> bool {
        self.has_ended() && self.is_uncertain()
    }

    pub fn held(&self) -> u64 {
        self.progress.held
    }
}
