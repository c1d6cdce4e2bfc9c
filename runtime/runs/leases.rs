//! The runs that this process works on. It renews their leases from the store's thread, so a
//! handler that blocks its own can't lose one.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use tokio_util::sync::CancellationToken;

use crate::Problem;
use crate::app::{Progress, Watcher};
use crate::store::{Excuse, Owner, Run, Store, Turn, Tx};

pub(crate) struct Leases {
    lease: Duration,
    stopping: CancellationToken,
    state: Mutex<State>,
}

struct State {
    held: HashMap<String, Held>,
    /// The first and the last of the renewals since their last gap.
    renewals: Option<(Instant, Instant)>,
    /// Until then only a suspect may start.
    hush: Option<Instant>,
}

#[derive(Default)]
struct Held {
    /// `None` for an immediate call.
    task_of: Option<Owner>,
    /// Until then it is the likely cause of a death, since it has only just started.
    settles: Option<Instant>,
    /// Until then it is a suspect on trial, and no other task starts.
    trial_ends: Option<Instant>,
    is_crowded: bool,
    watcher: Watcher,
    attempt: Option<Attempt>,
    /// A task that blocks can't be timed out, so it loses its lease instead.
    deadline: Option<Instant>,
}

struct Attempt {
    number: u32,
    began: Instant,
    /// As the store has it.
    excuse: Excuse,
}

impl State {
    /// A death is held against a task that is alone, or a suspect beside which no other has lately
    /// started. `None` while such a trial goes on, or is being made room for.
    fn make_way(&mut self, task: &Run, lease: Duration) -> Option<Held> {
        let (now, trial) = (Instant::now(), task.trial(lease));
        let latest = |time: fn(&Held) -> Option<Instant>| self.held.values().filter_map(time).max();
        let (settles, is_hushed) = (latest(|it| it.settles), self.hush > Some(now));
        if latest(|it| it.trial_ends) > Some(now) || is_hushed && trial.is_none() {
            return None;
        }
        self.hush = settles
            .filter(|it| trial.is_some() && *it > now)
            .and_then(|it| it.checked_add(lease));
        if self.hush.is_some() {
            return None;
        }
        for other in self.held.values_mut() {
            other.is_crowded = true;
        }
        Some(Held {
            task_of: Some(task.owner.clone()),
            watcher: Watcher {
                is_of_task: true,
                ..Watcher::default()
            },
            is_crowded: trial.is_none() && settles.is_some(),
            settles: now.checked_add(lease),
            trial_ends: trial.and_then(|it| now.checked_add(it)),
            ..Held::default()
        })
    }
}

/// Marks a run as this process's own, so that it never takes the run for abandoned.
pub(super) struct Live {
    leases: Arc<Leases>,
    id: String,
    pub watcher: Watcher,
}

impl Drop for Live {
    fn drop(&mut self) {
        self.leases.state().held.remove(&self.id);
    }
}

impl Live {
    /// The time that its handler has, or `None` once that has returned.
    pub fn allow(&self, time: Option<Duration>) {
        let deadline = time.and_then(|it| Instant::now().checked_add(it));
        if let Some(held) = self.leases.state().held.get_mut(&self.id) {
            held.deadline = deadline.filter(|_| held.task_of.is_some());
        }
    }
}

impl Leases {
    pub(super) fn new(lease: Duration, stopping: CancellationToken) -> Arc<Self> {
        let state = Mutex::new(State {
            held: HashMap::new(),
            renewals: None,
            hush: None,
        });
        Arc::new(Self {
            lease,
            stopping,
            state,
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn period(&self) -> Duration {
        self.lease / 5
    }

    /// `None` if this process is working on the run already, or must first find a culprit.
    pub(super) fn enter(self: &Arc<Self>, run: &Run) -> Option<Live> {
        let mut state = self.state();
        if state.held.contains_key(&run.id) {
            return None;
        }
        let own = match run.is_task() {
            true => state.make_way(run, self.lease)?,
            false => Held::default(),
        };
        let (id, watcher) = (run.id.clone(), own.watcher.clone());
        state.held.insert(id.clone(), own);
        Some(Live {
            leases: Arc::clone(self),
            id,
            watcher,
        })
    }

    fn excuse(&self, held: &Held) -> Excuse {
        match held.task_of {
            Some(_) if self.stopping.is_cancelled() => Excuse::Stopping,
            Some(_) if held.is_crowded => Excuse::Crowded,
            _ => Excuse::None,
        }
    }

    /// Saves the run with its next attempt begun, whose lease is renewed from now on.
    pub(super) async fn begin_attempt(&self, tx: &mut Tx, run: &mut Run) -> Result<(), Problem> {
        if let Some(held) = self.state().held.get_mut(&run.id) {
            let excuse = self.excuse(held);
            run.begin_attempt(tx.now.plus(self.lease), excuse);
            let (number, began) = (run.attempt(), Instant::now());
            held.attempt = Some(Attempt {
                number,
                began,
                excuse,
            });
        }
        tx.step = Some(if run.is_task() { "attempt" } else { "claim" });
        Ok(tx.save(run).await?)
    }

    pub(super) fn holds(&self, id: &str) -> bool {
        self.state().held.contains_key(id)
    }

    pub(super) fn has_begun(&self, id: &str) -> bool {
        self.state()
            .held
            .get(id)
            .is_some_and(|it| it.attempt.is_some())
    }

    /// The ids and owners of its tasks.
    pub fn tasks(&self) -> Vec<(String, Owner)> {
        let task = |(id, held): (&String, &Held)| Some((id.clone(), held.task_of.clone()?));
        self.state().held.iter().filter_map(task).collect()
    }

    /// A handler in another process hears of it when its lease is renewed.
    pub(super) fn signal(&self, id: &str) {
        if let Some(held) = self.state().held.get(id) {
            held.watcher.cancellation.cancel();
        }
    }

    /// Whether a lease that has run out shows that its process is gone. It doesn't while the store
    /// keeps this process from renewing too, nor until the others have had time to catch up.
    pub(super) fn can_judge(&self) -> bool {
        let is_steady =
            |(first, last): (Instant, _)| first.elapsed() > self.lease / 2 && !self.is_gap(last);
        self.state().renewals.is_some_and(is_steady)
    }

    fn is_gap(&self, since: Instant) -> bool {
        since.elapsed() > (self.lease / 2).max(Duration::from_millis(500))
    }

    /// Whether an attempt has an excuse that the store lacks.
    pub(super) fn has_news(&self) -> bool {
        let is_news = |held: &Held| {
            held.attempt
                .as_ref()
                .is_some_and(|it| it.excuse != self.excuse(held))
        };
        self.state().held.values().any(is_news)
    }

    /// Also passes cancellations and progress on. The store is asked even with no lease, to learn that it works.
    pub(super) fn renew(
        self: &Arc<Self>,
        store: &Store,
    ) -> impl Future<Output = Result<(), Problem>> + use<> {
        let leases = Arc::clone(self);
        let renewal = store.write(Turn::for_leases(), async move |tx| {
            let (due, until) = (leases.due(), tx.now.plus(leases.lease));
            let cancelling = match leases.tasks().is_empty() {
                true => Vec::new(),
                false => tx.cancelling().await?,
            };
            for (id, number, excuse, progress) in &due {
                tx.renew((id, *number), until, *excuse, progress.as_ref())
                    .await?;
            }
            if due.is_empty() {
                tx.renew(("", 0), until, Excuse::None, None).await?;
            }
            Ok::<_, Problem>((due, cancelling))
        });
        let leases = Arc::clone(self);
        async move {
            let (renewed, cancelling) = renewal.await?;
            cancelling.iter().for_each(|id| leases.signal(id));
            let mut state = leases.state();
            for (id, _, excuse, _) in renewed {
                if let Some(attempt) = state.held.get_mut(&id).and_then(|it| it.attempt.as_mut()) {
                    attempt.excuse = excuse;
                }
            }
            let (now, steady) = (
                Instant::now(),
                state.renewals.filter(|it| !leases.is_gap(it.1)),
            );
            state.renewals = Some((steady.map_or(now, |it| it.0), now));
            Ok(())
        }
    }

    /// Most calls end before their first renewal.
    fn due(&self) -> Vec<(String, u32, Excuse, Option<Progress>)> {
        let due = |(id, held): (&String, &Held)| {
            let (attempt, excuse) = (held.attempt.as_ref()?, self.excuse(held));
            let is_due = attempt.began.elapsed() > self.period() || attempt.excuse != excuse;
            let is_in_time = held.deadline.is_none_or(|it| it > Instant::now());
            (is_due && is_in_time).then(|| {
                (
                    id.clone(),
                    attempt.number,
                    excuse,
                    held.watcher.progress.borrow().clone(),
                )
            })
        };
        self.state().held.iter().filter_map(due).collect()
    }
}
