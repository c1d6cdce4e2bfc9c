//! The transactions that wait for their turn.

use std::collections::{HashSet, VecDeque};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use tokio::sync::oneshot;
use tracing::Span;

use super::error::{StoreError, Stored};
use super::turn::{Purpose, Scope, Turn};
use super::tx::Tx;

pub(super) struct Job {
    pub turn: Turn,
    pub work: Box<dyn Work>,
    pub span: Span,
    asked: Instant,
    /// Set once its group has failed, which any member may have caused.
    pub goes_alone: bool,
    /// Set once another process has had its turn.
    pub was_passed_over: bool,
    /// What it fails with if its turn never comes.
    pub hindrance: StoreError,
}

#[async_trait(?Send)]
pub(super) trait Work: Send {
    /// Says whether its changes are to be kept. It may be run again.
    async fn run(&mut self, tx: &mut Tx) -> bool;
    fn is_wanted(&self) -> bool;
    /// Gives the result of the last run, or else the failure.
    fn answer(self: Box<Self>, committed: Stored<()>);
}

struct Typed<F, T, E> {
    body: F,
    result: Option<Result<T, E>>,
    reply: oneshot::Sender<Stored<Result<T, E>>>,
}

#[async_trait(?Send)]
impl<F, T: Send, E: Send> Work for Typed<F, T, E>
where
    F: AsyncFn(&mut Tx) -> Result<T, E> + Send,
{
    async fn run(&mut self, tx: &mut Tx) -> bool {
        let result = (self.body)(tx).await;
        self.result.insert(result).is_ok()
    }

    fn is_wanted(&self) -> bool {
        !self.reply.is_closed()
    }

    fn answer(self: Box<Self>, committed: Stored<()>) {
        let Self {
            body,
            result,
            reply,
        } = *self;
        // First, since it may hold the store open.
        drop(body);
        let _unwanted = (reply).send(committed.and_then(|()| result.ok_or(StoreError::Busy)));
    }
}

impl Job {
    pub fn new<T: Send + 'static, E: Send + 'static>(
        turn: Turn,
        body: impl AsyncFn(&mut Tx) -> Result<T, E> + Send + 'static,
        reply: oneshot::Sender<Stored<Result<T, E>>>,
    ) -> Self {
        let result = None;
        Self {
            turn,
            work: Box::new(Typed {
                body,
                result,
                reply,
            }),
            span: Span::current(),
            asked: Instant::now(),
            goes_alone: false,
            was_passed_over: false,
            hindrance: StoreError::Busy,
        }
    }

    fn is_solitary(&self) -> bool {
        self.goes_alone || self.turn.scope == Scope::Whole
    }

    pub fn go_alone(&mut self) {
        (self.goes_alone, self.asked) = (true, Instant::now());
    }
}

#[derive(Default)]
pub(super) struct Queue {
    leases: VecDeque<Job>,
    finishing: VecDeque<Job>,
    others: VecDeque<Job>,
}

impl Queue {
    fn lanes(&mut self) -> [&mut VecDeque<Job>; 3] {
        [&mut self.leases, &mut self.finishing, &mut self.others]
    }

    fn lane(&mut self, turn: &Turn) -> &mut VecDeque<Job> {
        match (&turn.scope, turn.purpose) {
            (Scope::Nothing, _) => &mut self.leases,
            (_, Purpose::Finish) => &mut self.finishing,
            (_, Purpose::Admit | Purpose::Other) => &mut self.others,
        }
    }

    pub fn push(&mut self, job: Job) {
        self.lane(&job.turn).push_back(job);
    }

    /// They keep their place.
    pub fn put_back(&mut self, jobs: Vec<Job>) {
        for job in jobs.into_iter().rev() {
            self.lane(&job.turn).push_front(job);
        }
    }

    pub fn is_empty(&mut self) -> bool {
        self.lanes().iter().all(|it| it.is_empty())
    }

    /// Fails those that have waited too long.
    pub fn expire(&mut self, patience: Duration) {
        let now = Instant::now();
        let is_overdue = |job: &Job| now.duration_since(job.asked) > patience;
        for lane in self.lanes() {
            if lane.iter().any(is_overdue) {
                let (overdue, rest) = lane.drain(..).partition(is_overdue);
                *lane = rest;
                for Job {
                    work, hindrance, ..
                } in overdue
                {
                    work.answer(Err(hindrance));
                }
            }
        }
    }

    pub fn next_for_leases(&mut self) -> Option<Job> {
        self.leases.pop_front()
    }

    /// The first jobs, up to `most`, that need none of the locks that are `taken`.
    pub fn next_group(&mut self, most: usize, taken: &HashSet<&str>) -> Vec<Job> {
        let mut group = Vec::<Job>::new();
        for lane in [&mut self.finishing, &mut self.others] {
            let mut at = 0;
            while let Some(job) = lane.get(at) {
                if job.turn.lock().is_some_and(|it| taken.contains(it)) {
                    at += 1;
                    continue;
                }
                let is_whole = |first: &Job| first.is_solitary() || job.is_solitary();
                if group.len() == most || group.first().is_some_and(is_whole) {
                    return group;
                }
                group.extend(lane.remove(at).filter(|it| it.work.is_wanted()));
            }
        }
        group
    }
}
