//! Bounds how much runs at once, so that excess is refused before it has any effect.

use std::collections::HashMap;
use std::pin::pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use tokio::sync::{Notify, OwnedSemaphorePermit, Semaphore};
use tokio::time::{Instant, sleep_until, timeout};

use crate::{Caller, Problem};

/// A burst waits this long for room.
const WAIT: Duration = Duration::from_secs(1);

/// The bytes a second that a body must keep up, once others wait for its space.
const PACE: f64 = (256 << 10) as f64;

/// A tenant, or none, and one of its callers or all of them.
type Party = (Option<String>, Option<String>);

/// One caller gets at most half of the slots, and one tenant three quarters.
pub(crate) struct Slots {
    most: usize,
    what: &'static str,
    all: Arc<Semaphore>,
    shares: Mutex<HashMap<Party, Arc<Semaphore>>>,
}

/// Held for as long as its work runs.
pub(crate) type Slot = Vec<OwnedSemaphorePermit>;

impl Slots {
    pub fn new(most: usize, what: &'static str) -> Self {
        let most = most.min(Semaphore::MAX_PERMITS);
        Self {
            most,
            what,
            all: Arc::new(Semaphore::new(most)),
            shares: Mutex::default(),
        }
    }

    fn share(&self, party: Party, size: usize) -> Arc<Semaphore> {
        let mut shares = self.shares.lock().unwrap_or_else(PoisonError::into_inner);
        if shares.len() == shares.capacity() && shares.len() >= 1024 {
            shares.retain(|_, it| Arc::strong_count(it) > 1);
            let used = shares.len();
            shares.reserve(used);
        }
        Arc::clone(
            shares
                .entry(party)
                .or_insert_with(|| Arc::new(Semaphore::new(size))),
        )
    }

    pub async fn take(&self, caller: Option<&Caller>) -> Result<Slot, Problem> {
        let taken = timeout(WAIT, self.wait_for(caller, 1)).await;
        taken.map_err(|_| too_many(self.what))
    }

    /// More than a share counts as all of it.
    async fn wait_for(&self, caller: Option<&Caller>, count: usize) -> Slot {
        let tenant = caller.and_then(Caller::tenant).map(str::to_owned);
        let name = caller.map(|it| it.name().to_owned());
        let share = |party, size| (self.share(party, size), size);
        let own = share((tenant.clone(), name), self.most.div_ceil(2));
        let shared = tenant.map(|it| share((Some(it), None), self.most - self.most / 4));
        let (all, mut slot) = ((Arc::clone(&self.all), self.most), Slot::new());
        for (slots, size) in [Some(own), shared, Some(all)].into_iter().flatten() {
            let count = count.min(size).try_into().unwrap_or(u32::MAX);
            slot.extend(slots.acquire_many_owned(count).await);
        }
        slot
    }
}

fn too_many(what: &str) -> Problem {
    let detail = format!("The server has too many {what} at once. Repeat the same call.");
    Problem::unavailable(detail).for_a_moment()
}

/// The memory for the bodies of requests.
pub(crate) struct Room {
    kibibytes: Slots,
    wanted: Notify,
}

/// Held for as long as a body, or the input that was made of it.
#[derive(Clone, Default)]
pub(crate) struct Space(#[expect(dead_code, reason = "it is held")] Arc<Slot>);

impl Room {
    pub fn new(bytes: usize) -> Self {
        Self {
            kibibytes: Slots::new((bytes >> 10).max(1), "large requests"),
            wanted: Notify::new(),
        }
    }

    pub async fn take(&self, caller: Option<&Caller>, bytes: usize) -> Result<Space, Problem> {
        let mut taking = pin!(self.kibibytes.wait_for(caller, bytes.div_ceil(1 << 10)));
        for _ in 0..20 {
            if let Ok(slot) = timeout(WAIT / 4, &mut taking).await {
                return Ok(Space(Arc::new(slot)));
            }
            self.wanted.notify_waiters();
        }
        Err(too_many(self.kibibytes.what))
    }

    /// Ends when a body must give up the space that it took at `since`, with only `bytes` to show.
    pub async fn evicts(&self, since: Instant, bytes: usize) -> Problem {
        sleep_until(since + WAIT + Duration::from_secs_f64(bytes as f64 / PACE)).await;
        self.wanted.notified().await;
        too_many(self.kibibytes.what)
    }
}
