//! A transaction, as one member of a group that commits together.
//!
//! The members of different callers run side by side. Their reads go to the database together, and
//! their writes wait until they end. One that needs a write's effect before that has the session
//! to itself from then on, under a savepoint.

use std::cmp::Reverse;
use std::mem::take;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use tokio::sync::{Mutex, OwnedMutexGuard, oneshot};

use super::error::{StoreError, Stored};
use super::reader::Reader;
use super::sql::{Dialect, Done, Session, Sql, Statement, sql};
use super::time::Time;

type Open = Option<Box<dyn Session>>;

/// What the members share.
pub(super) struct Group {
    session: Arc<Mutex<Open>>,
    reads: Mutex<Vec<(Statement, oneshot::Sender<Done>)>>,
    /// Once a statement has failed, the database has given the whole transaction up.
    failure: OnceLock<StoreError>,
    /// The key that signs, with its id.
    pub key: OnceLock<(String, ed25519_dalek::SigningKey)>,
    pub dialect: &'static Dialect,
    now: Time,
}

impl Group {
    pub fn new(session: Box<dyn Session>, now: Time, dialect: &'static Dialect) -> Arc<Self> {
        Arc::new(Self {
            session: Arc::new(Mutex::new(Some(session))),
            reads: Mutex::default(),
            failure: OnceLock::new(),
            key: OnceLock::new(),
            dialect,
            now,
        })
    }

    fn noting<T>(&self, result: Stored<T>) -> Stored<T> {
        result.map_err(|error| self.failure.get_or_init(|| error).clone())
    }

    fn usable<'a>(&self, open: &'a mut Open) -> Stored<&'a mut Box<dyn Session>> {
        match self.failure.get() {
            Some(error) => Err(error.clone()),
            None => open.as_mut().ok_or(StoreError::Busy),
        }
    }

    async fn run(&self, open: &mut Open, statements: Vec<Statement>) -> Stored<Vec<Done>> {
        self.noting(self.usable(open)?.run(statements).await)
    }

    /// The first member to ask waits for the others, and then asks for all.
    async fn read(&self, select: Statement) -> Stored<Done> {
        let (reply, answer) = oneshot::channel();
        let mut reads = self.reads.lock().await;
        reads.push((select, reply));
        let is_first = reads.len() == 1;
        drop(reads);
        if is_first {
            tokio::task::yield_now().await;
            let mut open = self.session.lock().await;
            let mut reads = take(&mut *self.reads.lock().await);
            reads.sort_by_key(|it| it.0.text.len());
            let (selects, replies): (_, Vec<_>) = reads.into_iter().unzip();
            for (done, reply) in self.run(&mut open, selects).await?.into_iter().zip(replies) {
                let _it_waits = reply.send(done);
            }
        }
        self.noting(answer.await.map_err(StoreError::from))
    }

    /// Writes what members have left to write, so that the next ones see it.
    pub async fn flush(&self, writes: Vec<Vec<Statement>>) -> Stored<()> {
        let mut open = self.session.lock().await;
        self.run(&mut open, interleaved(writes)).await.map(drop)
    }

    pub async fn commit(&self, writes: Vec<Vec<Statement>>) -> Stored<()> {
        let mut open = self.session.lock().await;
        self.usable(&mut open)?;
        let session = open.take().ok_or(StoreError::Busy)?;
        session.commit(interleaved(writes)).await
    }
}

/// Each member's statements in their order, with those of one text side by side. A text is known
/// well enough by its length.
fn interleaved(writes: Vec<Vec<Statement>>) -> Vec<Statement> {
    // Counted from the end, since most members end by saving a run.
    let numbered = |own: Vec<Statement>| (0..own.len()).rev().zip(own);
    let mut all = Vec::from_iter(writes.into_iter().flat_map(numbered));
    all.sort_by_cached_key(|it| (Reverse(it.0), it.1.text.len()));
    all.into_iter().map(|it| it.1).collect()
}

struct Member {
    group: Arc<Group>,
    progress: Mutex<Progress>,
}

#[derive(Default)]
struct Progress {
    unwritten: Vec<Statement>,
    session: Option<OwnedMutexGuard<Open>>,
}

impl Member {
    /// Takes the session for good, and runs what is unwritten and then `next`.
    async fn alone(&self, progress: &mut Progress, next: Option<Statement>) -> Stored<Done> {
        let mut statements = take(&mut progress.unwritten);
        statements.extend(next);
        let open = match &mut progress.session {
            Some(open) => open,
            none => {
                statements.insert(0, sql!("SAVEPOINT member"));
                none.insert(Arc::clone(&self.group.session).lock_owned().await)
            }
        };
        let mut done = self.group.run(open, statements).await?;
        Ok(done.pop().unwrap_or_default())
    }
}

#[async_trait]
impl Sql for Member {
    async fn run(&self, statement: Statement) -> Stored<Done> {
        let mut progress = self.progress.lock().await;
        match statement.only_reads() && progress.unwritten.is_empty() && progress.session.is_none()
        {
            true => self.group.read(statement).await,
            false => self.alone(&mut progress, Some(statement)).await,
        }
    }
}

/// A transaction that writes. See [`Store::write`](super::Store::write).
pub(crate) struct Tx {
    member: Arc<Member>,
    reader: Reader,
    /// When it began, by the database's clock.
    pub now: Time,
    /// Whether it deleted a value that must leave no trace in the files.
    pub(super) erased_secret: bool,
    /// The step of the call path that it is. The crash test kills the process around its commit.
    pub step: Option<&'static str>,
}

impl Deref for Tx {
    type Target = Reader;
    fn deref(&self) -> &Reader {
        &self.reader
    }
}

impl Tx {
    pub(super) fn join(group: &Arc<Group>) -> Self {
        let member = Arc::new(Member {
            group: Arc::clone(group),
            progress: Mutex::default(),
        });
        Self {
            reader: Reader::new(member.clone()),
            member,
            now: group.now,
            erased_secret: false,
            step: None,
        }
    }

    pub(super) fn group(&self) -> &Group {
        &self.member.group
    }

    /// Says how many rows it wrote.
    pub(super) async fn change(&mut self, statement: Statement) -> Stored<u64> {
        Ok(self.member.run(statement).await?.changed)
    }

    /// If the statement fails, so does a later one or the commit.
    pub(super) async fn execute(&mut self, statement: Statement) -> Stored<()> {
        self.member.progress.lock().await.unwritten.push(statement);
        Ok(())
    }

    /// Runs several statements that have no parameters.
    pub(super) async fn script(&mut self, text: &str) -> Stored<()> {
        self.exclude_others().await?;
        let mut progress = self.member.progress.lock().await;
        let open = progress.session.as_mut().ok_or(StoreError::Busy)?;
        self.group()
            .noting(self.group().usable(open)?.script(text).await)
    }

    /// Makes a tenant's callers take turns from here on, so that what they share is not given out
    /// twice. Other groups have no caller of this tenant.
    pub(super) async fn exclude_others(&mut self) -> Stored<()> {
        let mut progress = self.member.progress.lock().await;
        self.member.alone(&mut progress, None).await.map(drop)
    }

    /// Gives what is left to write. A failure shows in the group.
    pub(super) async fn end(self, is_kept: bool) -> Vec<Statement> {
        let mut progress = take(&mut *self.member.progress.lock().await);
        if !is_kept {
            progress.unwritten.clear();
        }
        if progress.session.is_some() {
            (progress.unwritten).extend((!is_kept).then(|| sql!("ROLLBACK TO SAVEPOINT member")));
            let release = Some(sql!("RELEASE SAVEPOINT member"));
            let _noted = self.member.alone(&mut progress, release).await;
        }
        progress.unwritten
    }
}
