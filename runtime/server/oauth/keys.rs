//! The issuer's keys: found by discovery, kept for a while, and fetched at a bounded rate.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::time::Instant;

use super::jws::Key;
use crate::Problem;
use crate::issuer::{Endpoints, Issuer, ask};

/// From this age on they are fetched again, beside the calls.
const FRESH: Duration = Duration::from_secs(5 * 60);
/// Beyond this age they are not used, since the issuer may have withdrawn one.
const USABLE: Duration = Duration::from_secs(15 * 60);
/// After a fetch for a token that no key fits, or one that has failed, the next waits so long.
const PAUSE: Duration = Duration::from_secs(5);
const MOST_KEYS: usize = 100;

pub(super) struct Keys {
    issuer: Issuer,
    state: Mutex<State>,
    /// Held while the issuer is asked.
    fetching: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Default)]
struct State {
    known: Option<Arc<Known>>,
    /// Whether the last fetch has.
    has_failed: bool,
    fetches: u64,
    pause_ends: Option<Instant>,
}

struct Known {
    endpoints: Endpoints,
    keys: Vec<Key>,
    at: Instant,
}

fn down() -> Problem {
    Problem::unavailable("The token can't be checked, since its issuer does not answer.")
        .for_a_while(PAUSE)
}

impl Keys {
    pub fn new(issuer: Issuer) -> Arc<Self> {
        Arc::new(Self {
            issuer,
            state: Mutex::default(),
            fetching: Arc::default(),
        })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub async fn endpoints(self: &Arc<Self>) -> Result<Endpoints, Problem> {
        Ok(self.usable().await?.endpoints.clone())
    }

    /// Whether one of them `fits`. If none does, the issuer may have a new one.
    pub async fn any(self: &Arc<Self>, fits: impl Fn(&Key) -> bool) -> Result<bool, Problem> {
        let (asked, known) = (Instant::now(), self.usable().await?);
        if known.keys.iter().any(&fits) {
            return Ok(true);
        }
        if known.at < asked {
            self.fetch(true).await;
        }
        let state = self.state();
        let (latest, has_failed) = (state.known.clone(), state.has_failed);
        drop(state);
        match latest.filter(|it| !Arc::ptr_eq(it, &known)) {
            Some(newer) => Ok(newer.keys.iter().any(fits)),
            None if has_failed => Err(down()),
            None => Ok(false),
        }
    }

    async fn usable(self: &Arc<Self>) -> Result<Arc<Known>, Problem> {
        let current = || {
            self.state()
                .known
                .clone()
                .filter(|it| it.at.elapsed() < USABLE)
        };
        let Some(known) = current() else {
            self.fetch(false).await;
            return current().ok_or_else(down);
        };
        if known.at.elapsed() > FRESH
            && let Ok(turn) = Arc::clone(&self.fetching).try_lock_owned()
        {
            self.begin(turn, false);
        }
        Ok(known)
    }

    /// Waits for the fetch that is under way, or else for a new one if the pause is over.
    async fn fetch(self: &Arc<Self>, is_for_unknown: bool) {
        let seen = self.state().fetches;
        let turn = Arc::clone(&self.fetching).lock_owned().await;
        if self.state().fetches == seen
            && let Some(fetch) = self.begin(turn, is_for_unknown)
        {
            let _shows_in_the_state = fetch.await;
        }
    }

    /// On a task of its own, so that a caller who hangs up can't make room for another fetch.
    fn begin(
        self: &Arc<Self>,
        turn: tokio::sync::OwnedMutexGuard<()>,
        is_for_unknown: bool,
    ) -> Option<tokio::task::JoinHandle<()>> {
        if self.state().pause_ends > Some(Instant::now()) {
            return None;
        }
        let keys = Arc::clone(self);
        Some(tokio::spawn(async move {
            let (_turn, fetched) = (turn, keys.download().await);
            let mut state = keys.state();
            (state.fetches, state.has_failed) = (state.fetches + 1, fetched.is_err());
            state.pause_ends = (is_for_unknown || state.has_failed).then(|| Instant::now() + PAUSE);
            match fetched {
                Ok(known) => state.known = Some(Arc::new(known)),
                Err(cause) => tracing::error!(
                    issuer = keys.issuer.name,
                    cause,
                    "can't fetch the issuer's keys"
                ),
            }
        }))
    }

    async fn download(&self) -> Result<Known, String> {
        let endpoints = self.issuer.discover().await?;
        let (status, set) = ask(self.issuer.http.get(&endpoints.jwks_uri)).await?;
        let listed = set["keys"].as_array().filter(|_| status.is_success());
        let listed =
            listed.ok_or_else(|| format!("its `jwks_uri` has no keys (status {status})"))?;
        Ok(Known {
            endpoints,
            keys: listed
                .iter()
                .filter_map(Key::read)
                .take(MOST_KEYS)
                .collect(),
            at: Instant::now(),
        })
    }
}
