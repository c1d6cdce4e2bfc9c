//! An operation's `rateLimit`, as one process keeps it for each caller.

use std::collections::{HashMap, VecDeque};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Instant;

use crate::contract::RateLimit;
use crate::{Caller, Problem};

/// A tenant and a name.
type Who = (Option<String>, String);

/// It keeps the time of each call, so no span as long as the period ever holds more than the limit.
/// A bucket that refills would let nearly twice as many through.
#[derive(Clone)]
pub(crate) struct Allowance {
    limit: RateLimit,
    callers: Arc<Mutex<HashMap<Who, Calls>>>,
}

#[derive(Default)]
struct Calls {
    times: VecDeque<Instant>,
    /// The places of the calls that are on their way, by their keys.
    by_key: HashMap<String, Weak<Place>>,
}

/// It is given back unless a call that holds it goes ahead.
struct Place {
    allowance: Allowance,
    who: Who,
    key: Option<String>,
    time: Instant,
    is_used: AtomicBool,
}

/// A call's hold on a place in an allowance.
#[derive(Default)]
#[must_use]
pub(crate) struct Pass(Option<Arc<Place>>);

impl Allowance {
    pub fn new(limit: RateLimit) -> Self {
        Self {
            limit,
            callers: Arc::default(),
        }
    }

    fn callers(&self) -> MutexGuard<'_, HashMap<Who, Calls>> {
        self.callers.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Racing repeats of one key share a place, or some would be told that nothing was done.
    pub fn take(&self, caller: &Caller, key: Option<&String>) -> Result<Pass, Problem> {
        let who = (caller.tenant().map(str::to_owned), caller.name().to_owned());
        let mut callers = self.callers();
        let (now, period) = (Instant::now(), self.limit.period);
        if callers.len() == callers.capacity() {
            callers.retain(|_, it| it.times.back().is_some_and(|last| now - *last < period));
            let active = callers.len();
            callers.reserve(active);
        }
        let Calls { times, by_key } = callers.entry(who.clone()).or_default();
        if let Some(shared) = key.and_then(|it| by_key.get(it)?.upgrade()) {
            return Ok(Pass(Some(shared)));
        }
        times.drain(..times.partition_point(|it| now - *it >= period));
        if let Some(oldest) = times
            .front()
            .filter(|_| times.len() >= self.limit.calls as usize)
        {
            let detail = format!(
                "One caller may call this operation at a rate of {}. Nothing was done.",
                self.limit
            );
            return Err(Problem::rate_limited(detail).for_a_while(period - (now - *oldest)));
        }
        times.push_back(now);
        let place = Arc::new(Place {
            allowance: self.clone(),
            who,
            key: key.cloned(),
            time: now,
            is_used: false.into(),
        });
        by_key.extend(key.map(|it| (it.clone(), Arc::downgrade(&place))));
        Ok(Pass(Some(place)))
    }
}

impl Pass {
    pub fn use_up(self) {
        self.0
            .inspect(|it| it.is_used.store(true, Ordering::Relaxed));
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut callers = self.allowance.callers();
        let Some(Calls { times, by_key }) = callers.get_mut(&self.who) else {
            return;
        };
        if let Some(key) = self
            .key
            .as_ref()
            .filter(|it| by_key.get(*it).is_some_and(|it| it.strong_count() == 0))
        {
            by_key.remove(key);
        }
        if let (false, Ok(position)) = (*self.is_used.get_mut(), times.binary_search(&self.time)) {
            times.remove(position);
        }
    }
}
