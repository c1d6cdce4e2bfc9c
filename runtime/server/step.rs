//! A handler's steps: work that a later attempt does not do again.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::context::Context;
use crate::calls::{Attempt, Deed, Occasion, Steps};
use crate::store::hash;
use crate::{Problem, runs};

const LONGEST_NAME: usize = 200;

impl Context {
    /// Runs `work` and stores its result, which a later attempt of the task gets without running it.
    ///
    /// `work` gets a context whose [`stable_key`](Self::stable_key) is the step's own. It is run
    /// again if it fails, or if the process dies before its result is stored, so tie its effect to
    /// that key. Each step of a call has a name of its own. In an immediate call nothing is stored.
    pub async fn step<T, E, R>(&self, name: &str, work: impl FnOnce(Context) -> R) -> Result<T, E>
    where
        T: Serialize + DeserializeOwned,
        E: From<Problem>,
        R: Future<Output = Result<T, E>>,
    {
        let Some(attempt) = &self.invocation.attempt else {
            return work(self.clone()).await;
        };
        let name = self
            .step_name()
            .map_or(name.to_owned(), |outer| format!("{outer}/{name}"));
        // So that its key is fit to be an idempotency key.
        let is_plain = (1..=LONGEST_NAME).contains(&name.len())
            && name.bytes().all(|it| matches!(it, b' '..=b'~'));
        let name = if is_plain { name } else { hash(&name.into()) };
        let steps = self.steps(attempt).await?;
        let earlier = locked(steps).reach(&name, self.limits())?;
        let result = match earlier {
            Some(result) => result,
            None => {
                let step_key = Some(format!("{}/{name}", attempt.key).into());
                let result = serde_json::to_string(
                    &work(Self {
                        step_key,
                        ..self.clone()
                    })
                    .await?,
                )
                .ok();
                self.deeds().insert(Deed::Step);
                let result = locked(steps).make_room(result, self.limits());
                if matches!(attempt.occasion, Occasion::Task) {
                    let call = (self.caller(), attempt);
                    runs::steps::keep(self.engine.state.runs()?, call, &name, result.as_deref())
                        .await?;
                }
                locked(steps).pass(&name, result)?
            }
        };
        // In the first attempt too, so that all get the same value. Serde's message would quote it.
        serde_json::from_str(&result).map_err(|_| {
            Problem::internal(format!(
                "the result of the step `{name}` can't be read as its type"
            ))
            .into()
        })
    }

    async fn steps(&self, attempt: &Attempt) -> Result<&Mutex<Steps>, Problem> {
        let read = async || {
            let results = match attempt.occasion {
                // `unavailable` would promise that the handler has done nothing.
                Occasion::Task | Occasion::Recovery if attempt.number > 1 => {
                    (self.engine.state.runs()?.store.steps(&attempt.key).await)
                        .map_err(Problem::internal)?
                }
                _ => HashMap::new(),
            };
            Ok(Mutex::new(Steps::new(results)))
        };
        self.invocation.steps.get_or_try_init(read).await
    }
}

fn locked(steps: &Mutex<Steps>) -> MutexGuard<'_, Steps> {
    steps.lock().unwrap_or_else(PoisonError::into_inner)
}
