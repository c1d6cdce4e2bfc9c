//! The store's own thread, which runs the transactions in groups. No handler can hold it up.

use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};
use tokio::sync::mpsc::UnboundedReceiver;
use tokio::time::{MissedTickBehavior, interval, sleep};
use tracing::Instrument;

use super::error::{StoreError, Stored};
use super::queue::{Job, Queue};
use super::sql::Database;
use super::turn::{Purpose, Scope};
use super::tx::{Group, Tx};

/// With fewer groups at a time, each is larger. More begin only while all are this old.
const EAGER: usize = 2;
const STUCK: Duration = Duration::from_millis(50);

/// A group that has begun.
struct Busy {
    since: Instant,
    locks: Vec<String>,
}

/// Ends when the store is dropped.
pub(super) async fn write(
    database: &dyn Database,
    mut asked: UnboundedReceiver<Job>,
    patience: Duration,
) {
    let (mut queue, mut groups) = (Queue::default(), FuturesUnordered::new());
    let (mut busy, mut count, mut is_renewing) = (HashMap::<u64, Busy>::new(), 0, false);
    let mut tick = interval(STUCK);
    tick.set_missed_tick_behavior(MissedTickBehavior::Delay);
    let begin = |id: Option<u64>, jobs| attend(database, jobs).map(move |left| (id, left));
    loop {
        while let Ok(job) = asked.try_recv() {
            queue.push(job);
        }
        if !is_renewing && let Some(job) = queue.next_for_leases() {
            is_renewing = true;
            groups.push(begin(None, vec![job]));
        }
        let all_stuck = || busy.values().all(|it| it.since.elapsed() > STUCK);
        if busy.len() < database.writers() && (busy.len() < EAGER || all_stuck()) {
            let taken = busy.values().flat_map(|it| &it.locks).map(String::as_str);
            let jobs = queue.next_group(database.dialect().largest_group, &taken.collect());
            if !jobs.is_empty() {
                let locks = jobs.iter().filter_map(|it| it.turn.lock().map(Into::into));
                let (since, locks) = (Instant::now(), locks.collect());
                count += 1;
                busy.insert(count, Busy { since, locks });
                groups.push(begin(Some(count), jobs));
            }
        }
        tokio::select! {
            biased;
            Some((id, left)) = groups.next() => {
                match id {
                    Some(id) => drop(busy.remove(&id)),
                    None => is_renewing = false,
                }
                queue.put_back(left);
                queue.expire(patience);
            }
            job = asked.recv() => match job {
                Some(job) => queue.push(job),
                None => return,
            },
            _ = tick.tick(), if !queue.is_empty() => queue.expire(patience),
        }
    }
}

/// Answers the jobs, but for those that must wait on, which it gives back.
async fn attend(database: &dyn Database, mut jobs: Vec<Job>) -> Vec<Job> {
    let turns = Vec::from_iter(jobs.iter().map(|it| &it.turn));
    let may_wait = jobs.first().is_some_and(|it| it.was_passed_over);
    let begun = match database.begin(&turns, may_wait).await {
        Ok(begun) => begun,
        Err(error) => {
            if !matches!(error, StoreError::Busy) {
                sleep(STUCK).await;
            }
            jobs.iter_mut().for_each(|it| it.hindrance = error.clone());
            return jobs;
        }
    };
    let (mut members, mut left) = (Vec::new(), Vec::new());
    for (mut job, is_held) in jobs.into_iter().zip(begun.held) {
        match is_held {
            true if begun.is_full && job.turn.purpose == Purpose::Admit => {
                job.work.answer(Err(StoreError::Full));
            }
            true => members.push(job),
            false => {
                job.was_passed_over = true;
                left.push(job);
            }
        }
    }
    let group = Group::new(begun.session, begun.now, database.dialect());
    let committed = commit(&group, &mut members).await;
    drop(group);
    match committed {
        Ok(true) => {
            if let Err(error) = database.scrub().await {
                tracing::warn!(%error, "could not empty the store's log");
            }
        }
        Ok(false) | Err(StoreError::Unconfirmed(_)) => {}
        Err(_) if members.len() > 1 => {
            members.iter_mut().for_each(Job::go_alone);
            members.append(&mut left);
            return members;
        }
        Err(_) => {}
    }
    // Only now, since even a refusal may rest on what another member wrote.
    for job in members {
        job.work.answer(committed.clone().map(drop));
    }
    left
}

/// Says whether a secret was erased.
async fn commit(group: &Arc<Group>, members: &mut [Job]) -> Stored<bool> {
    let (mut writes, mut steps, mut erased_secret) = (Vec::new(), Vec::new(), false);
    for wave in waves(members) {
        if !writes.is_empty() {
            group.flush(std::mem::take(&mut writes)).await?;
        }
        let run = async |job: &mut Job| {
            let mut tx = Tx::join(group);
            let running = job.work.run(&mut tx).instrument(job.span.clone());
            let is_kept = AssertUnwindSafe(running)
                .catch_unwind()
                .await
                .unwrap_or(false);
            let marks = is_kept.then_some((tx.step, tx.erased_secret));
            (tx.end(is_kept).await, marks.unwrap_or_default())
        };
        for (unwritten, (step, erased)) in join_all(wave.into_iter().map(run)).await {
            writes.push(unwritten);
            steps.extend(step);
            erased_secret |= erased;
        }
    }
    steps
        .iter()
        .for_each(|it| tracing::trace!("committing {it}"));
    group.commit(writes).await?;
    steps
        .iter()
        .for_each(|it| tracing::trace!("committed {it}"));
    Ok(erased_secret)
}

/// The first job of each topic, then the second of each, and so on.
fn waves(jobs: &mut [Job]) -> Vec<Vec<&mut Job>> {
    let (mut waves, mut counts) = (Vec::<Vec<_>>::new(), HashMap::new());
    for job in jobs {
        let topic = match &job.turn.scope {
            Scope::Part { topic, .. } => Some(topic.clone()),
            Scope::Whole | Scope::Nothing => None,
        };
        let at = *counts.entry(topic).and_modify(|it| *it += 1).or_insert(0);
        match waves.get_mut(at) {
            Some(wave) => wave.push(job),
            None => waves.push(vec![job]),
        }
    }
    waves
}
